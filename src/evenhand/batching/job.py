"""Decide for one piece of a batch, from a table of requests to a table of lists."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import polars as pl

from evenhand.batching.coding import Occasion, coded, coded_members
from evenhand.batching.own_conditions import COLUMNS, own_conditions, own_query
from evenhand.batching.pieces import Pieces
from evenhand.core.arrays import Ints
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.engine import run
from evenhand.engine.query import Query
from evenhand.engine.request import Batch, Rules
from evenhand.engine.resolve import resolve_rules
from evenhand.preferences.utilities import Preferences
from evenhand.recommender import storage
from evenhand.recommender.base import Recommender

if TYPE_CHECKING:
    from evenhand.batching.turns import LedgerView

Reasons: TypeAlias = bool | Literal["basic"]

OUTPUT = {"group": str, "rank": int, "item": str, "score": float, "error": str}
WITH_REASONS = OUTPUT | {"title": str, "reason": str}
_NOTHING_LISTED = "No item can be recommended: all are seen, ruled out or unavailable."


@dataclass(frozen=True, eq=False)
class Job:
    """What every piece of a batch shares. It travels once to each worker."""

    model: Recommender
    preferences: Preferences
    query: Query
    rules: Rules
    usual: Occasion
    reasons: Reasons
    threads: int
    ledger: "LedgerView | None" = None

    def decide(self, requests: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
        """The lists, and notices on the requests' own cells."""
        notices: list[str] = []
        job = self._caught_up()
        # A reason is about one group, so those are decided one at a time.
        lists = (job._one_by_one if self.reasons else job._together)(requests, notices)
        return lists, list(dict.fromkeys(notices))

    def stamp(self, pieces: Pieces) -> str:
        """A digest of all that decides the lists, so that parts of two jobs are never mixed."""
        # Two spellings of one strategy or one default give the same lists.
        resolved = {name: getattr(self.rules, name) for name in ("strategy", "fill", "seen")}
        query = replace(self.query, **resolved, **vars(self.usual)).to_dict()
        state = self.ledger and self.ledger.now.state
        ledger = state and (state.head.ledger_id, state.revision)
        model = storage.fingerprint(self.model.scorer), ledger
        inputs = model, pieces.digest(), len(pieces), query, self.reasons
        return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=repr).encode()).hexdigest()

    def _caught_up(self) -> "Job":
        """With what was written to the ledger, or erased from it, since the batch began."""
        if self.ledger is None or (ledger := self.ledger.of(self.model)).now is self.ledger.now:
            return self
        preferences, rules, _ = resolve_rules(ledger.now.preferences([]), self.query)
        return replace(self, preferences=preferences, rules=rules, ledger=ledger)

    def _together(self, requests: pl.DataFrame, notices: list[str]) -> pl.DataFrame:
        data = self.preferences.data
        batch, errors = coded(requests, data, self._users, self.usual)
        good = np.flatnonzero(errors.is_null().to_numpy())
        jobs = [(batch, self.rules, good)]
        if any(name in requests and name not in self._dimensions for name in COLUMNS):
            cells = requests.drop(self._dimensions, strict=False)[good]
            own, lengths, own_errors = own_conditions(cells, data, self.query.k, notices)
            errors, batch = errors.scatter(good, own_errors), replace(batch, own=own)
            alike = ((k, np.flatnonzero(np.equal(lengths, k))) for k in set(lengths) - {0})
            jobs = [(batch.take(at), replace(self.rules, k=k), good[at]) for k, at in alike]
        parts = [pl.DataFrame(schema={"row": int, **OUTPUT}).drop("group", "error")]
        for batch, rules, rows in jobs:
            lists, empty = self._lists(batch, rules, rows)
            parts, errors = [*parts, lists], errors.scatter(empty, _NOTHING_LISTED)
        failures = pl.DataFrame({"row": np.arange(len(errors)), "error": errors}).drop_nulls()
        table = pl.concat([*parts, failures], how="diagonal")
        table = table.sort("row", maintain_order=True) if len(failures) or len(jobs) > 1 else table
        return table.select(requests["group"].gather(table["row"]), pl.exclude("row"))

    def _lists(self, batch: Batch, rules: Rules, rows: Ints) -> tuple[pl.DataFrame, Ints]:
        """The lists of the requests in these rows, and the rows that got none."""
        if self.ledger is None:
            slates = run.select(self.preferences, batch, rules, self.threads)
        else:
            slates = self.ledger.lists(batch, rules, self.query.backoff, self.threads)
        group, place = np.nonzero(slates.items >= 0)
        lists = {
            "row": rows[group],
            "rank": place + 1,
            "item": self._items.gather(slates.items[group, place]),
            "score": slates.scores[group, place].round(9) + 0.0,
        }
        return pl.DataFrame(lists), rows[slates.lengths == 0]

    def _one_by_one(self, requests: pl.DataFrame, notices: list[str]) -> pl.DataFrame:
        rows: list[dict[str, Any]] = []
        data = self.preferences.data
        offsets, users, refusals = coded_members(requests["members"], data, self._users)
        groups = np.split(users, offsets[1:-1])
        for cells, group, refusal in zip(
            requests.iter_rows(named=True), groups, refusals, strict=False
        ):
            try:
                if refusal:
                    raise InputError(refusal)
                decision = self.model.decide(self._query(cells, [data.users[u] for u in group]))
                if not (picks := decision.to_dict(self.reasons != "basic")["items"]):
                    raise InputError(_NOTHING_LISTED)
                notices += (said for said in decision.notices if said.startswith("Unknown item"))
                rows += ({**cells, **pick, "rank": rank} for rank, pick in enumerate(picks, 1))
            except InputError as error:
                rows.append({"group": cells["group"], "error": str(error)})
        table = [tuple(map(row.get, WITH_REASONS)) for row in rows]
        return pl.DataFrame(table, WITH_REASONS, orient="row")

    def _query(self, cells: dict[str, Any], members: list[str]) -> Query:
        stated = {name: cells.pop(name, None) for name in self._dimensions}
        limits = (self.query.limits or {}).items()
        return replace(
            own_query(self.preferences.data, self.query, cells),
            members=members,
            context={**self.usual.context, **{n: cell for n, cell in stated.items() if cell}},
            at=cells.get("timestamp") or self.usual.at,
            limits={name: own for name, own in limits if name in members},
        )

    @cached_property
    def _dimensions(self) -> list[str]:
        return [dimension.name for dimension in self.preferences.data.contexts.dimensions]

    @cached_property
    def _users(self) -> pl.Enum:
        return pl.Enum(self.ledger.user_ids() if self.ledger else self.preferences.data.users.ids)

    @cached_property
    def _items(self) -> pl.Series:
        return pl.Series(self.preferences.data.items.ids, dtype=pl.String)
