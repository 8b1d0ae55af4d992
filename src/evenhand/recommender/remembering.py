"""A model with a ledger: it records what groups choose, and its answers follow."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id
from evenhand.core.lazy import cached_property
from evenhand.engine import resolve
from evenhand.engine.case import Case
from evenhand.engine.notices import notices_of
from evenhand.engine.query import LIST_FIELDS, Id, Query, listed_ids, takes_query
from evenhand.ledger.errors import NotFoundError
from evenhand.ledger.ledger import Ledger, Retry, State
from evenhand.ledger.records import Choice, Rating, Record, check_storable
from evenhand.recommender.decision import Decision
from evenhand.recommender.model import Model
from evenhand.recommender.overlay import LedgerOverlay
from evenhand.recommender.turns import take_turns
from evenhand.strategies.sequential import Past

_GROUPS_KEPT = 1024
_YEARS = (1900, 3000)


@dataclass(frozen=True, eq=False, repr=False)
class Remembering(Model):
    ledger: Ledger = field(kw_only=True)

    def decide(self, query: Query) -> Decision:
        """As `Model.decide`, counting everything in the ledger. It writes nothing."""
        case, notices, past = self._ask(self.ledger.state(), query)
        case, overruled, turn = take_turns(case, past)
        notices += [*overruled, *notices_of(case, query.k)]
        gave_way = bool((past.balance[np.isin(case.names, turn)] > 0).all())
        return Decision(case, notices, turn, gave_way and bool(turn))

    @takes_query(*LIST_FIELDS)
    def choose(
        self, members: Iterable[Id], item: Id, *, key: str | None = None, **query: Any
    ) -> Choice:
        """Record what a group chose. A repeat with the same `key` returns the first record.

        Each member's satisfaction is the item's utility over that of their best eligible item, so
        pass the conditions that the group chose under. Nothing about a guest is recorded.
        """
        asked = Query(members, **query)
        question = {n: value for n, value in asked.to_dict().items() if n not in LIST_FIELDS}
        named, visitors = question.pop("members"), question.pop("guests") or {}
        # Keys never expire, so this must spell a request as every earlier release did.
        question["veto"] = question["veto"] or None
        retry = _retry(key, sorted({*named, *visitors}), as_id(item), visitors, question)
        if earlier := self.ledger.receipt(retry):
            return self._titled(self.ledger.choice(earlier))
        # What the members missed is judged against the shortlist, and is recorded for good.
        resolve.reject_typos(self.data, question["only"] or [], "shortlist")
        state = self.ledger.state()
        case = self._ask(state, asked)[0]
        chosen = resolve.find_item(self.data, item)
        eligible = case.plain.eligible.copy()
        eligible[0, chosen] = True
        shares = replace(case.plain, eligible=eligible).satisfaction(np.array([[chosen]]), 1)
        predicted = {
            name: None if math.isnan(share) else round(min(share, 1.0), 9)
            for name, share in zip(case.names, shares.tolist(), strict=True)
            if name not in visitors
        }
        if not predicted:
            raise InputError("Guests are not remembered, so name at least one member.")
        groups = case.batch.groups
        where, when = self.data.contexts.decode(groups.context[0]), _second(groups.time[0])
        choice = Choice(self.data.items[chosen], where, when, asked.at is not None, predicted)
        return self._titled(self.ledger.choice(self.ledger.add_choice(choice, state, retry)))

    def choices(
        self, member: Id | None = None, *, before: int | None = None, limit: int | None = None
    ) -> list[Choice]:
        """Newest first: everyone's or one member's, with ids below `before`."""
        name = None if member is None else as_id(member)
        return list(map(self._titled, self.ledger.choices(name, before=before, limit=limit)))

    def undo(self, choice: int) -> Choice:
        """Take back a choice that was recorded by mistake, and return it."""
        return self._titled(self.ledger.undo(choice))

    def rate(
        self,
        member: Id,
        ratings: Mapping[Any, float],
        *,
        context: Mapping[str, str] | None = None,
        key: str | None = None,
    ) -> int:
        """Record ratings or amounts by item, and count them. A new id makes a new person."""
        name, data = as_id(member), self.data
        retry = _retry(key, name, ratings, {"context": context})
        if self.ledger.receipt(retry):
            return len(ratings)
        check_storable(name)
        if "|" in name and name not in data.users:
            raise InputError(f"A new person's id cannot hold a |, as {quoted(name)} does.")
        rows = resolve.history_of(data, ratings)
        if not len(rows) or len(rows) < len(ratings):
            raise InputError(f"Give at least one {data.kind}, and name each item once.")
        if data.kind == "count" and (rows.value != 1).any():
            raise InputError(f"{data.name} only counts what people used. Give 1 for each item.")
        where, now = data.contexts.decode(resolve.situation(data, context, None)[0]), _second()
        new = [
            Rating(name, data.items[item], where, now, data.kind, value)
            for item, value in zip(rows.item.tolist(), rows.value.tolist(), strict=True)
        ]
        self.ledger.add_ratings(new, self.ledger.state(), retry)
        return len(new)

    def report(
        self, choice: int, member: Id, satisfaction: float, *, key: str | None = None
    ) -> Choice:
        """Record how satisfied a member says they were with a choice, from 0 to 1."""
        retry = _retry(key, "report", choice, member, satisfaction)
        return self._titled(self.ledger.report(choice, as_id(member), satisfaction, retry))

    def balance(self, members: Iterable[Id]) -> list[dict[str, Any]]:
        """Each member's standing. A positive balance means that they have been giving way."""
        return [record.standing() for record in self.records(members)]

    def records(self, members: Iterable[Id]) -> list[Record]:
        """What the ledger holds on each member. Someone unknown is an error."""
        state = self.ledger.state()
        records = self.ledger.records(list(dict.fromkeys(listed_ids(members))), state)
        for record in records:
            if not record:
                resolve.find_user(self.data, record.name, state.erased)
        return records

    def erase(self, member: Id) -> dict[str, int]:
        """Remove a person from the ledger and from every later answer. It cannot be undone."""
        name, state = as_id(member), self.ledger.state()
        if not (name in self.data.users or name in state.erased or self._is_new(name, state)):
            raise NotFoundError(f"Neither {self.data.name} nor the ledger has {quoted(name)}.")
        removed = self.ledger.erase(name)
        self.__dict__.pop("_recollect", None)
        return removed

    def group(self, name: str) -> tuple[str, ...]:
        erased = self.ledger.state().erased
        return tuple(member for member in super().group(name) if member not in erased)

    def __repr__(self) -> str:
        return f"{super().__repr__()} with {self.ledger!r}"

    def _ask(self, state: State, query: Query) -> tuple[Case, list[str], Past]:
        named, visitors = listed_ids(query.members), dict(query.to_dict()["guests"] or {})
        names = list(dict.fromkeys([*named, *visitors]))
        records = tuple(self.ledger.records(names, state))
        for name in names:
            if self._is_new(name, state):
                if name in visitors:
                    raise InputError(
                        f"The ledger already has a person {quoted(name)}. "
                        "Name them as a member, or give the guest another name."
                    )
                # The engine seats them like a guest; their history comes with the recollection.
                visitors[name] = {}
        seated = replace(query, guests=visitors)
        case, notices = resolve.resolve(self.preferences, seated, state.erased)
        recalled = self._recollect(records, tuple(case.batch.groups.members.tolist()))
        if recalled.foreign:
            notices.append("Some entries of the ledger do not fit this model's items or contexts.")
        histories = {**case.preferences.histories, **recalled.histories}
        preferences = replace(case.preferences, histories=histories, recent=recalled.recent)
        return replace(case, preferences=preferences), notices, recalled.past

    def _titled(self, choice: Choice) -> Choice:
        item = self.data.items.find(choice.item)
        return replace(choice, title=self.data.title(item)) if item >= 0 else choice

    def _is_new(self, name: str, state: State) -> bool:
        """Whether the ledger alone knows this person."""
        fitted = name in self.data.users and name not in state.erased
        return not fitted and bool(self.ledger.records([name], state)[0])

    @cached_property
    def _recollect(self) -> Callable[[tuple[Record, ...], tuple[int, ...]], LedgerOverlay]:
        """Records are read anew after any write, so a kept translation is never out of date."""
        return lru_cache(_GROUPS_KEPT)(partial(LedgerOverlay.of, self.preferences))


def _retry(key: str | None, *request: object) -> Retry | None:
    return None if key is None else Retry(key, _plain(request))


def _plain(value: object) -> object:
    """A request in one spelling: text for every value, and nothing for what was left out."""
    if isinstance(value, Mapping):
        return {as_id(name): _plain(part) for name, part in value.items() if part not in (None, {})}
    return [_plain(part) for part in value] if isinstance(value, list | tuple) else as_id(value)


def _second(moment: float = math.nan) -> int:
    """The whole second of a moment, or of now."""
    second = math.floor(time.time() if math.isnan(moment) else moment)
    if not _YEARS[0] <= 1970 + second / 31_556_952 < _YEARS[1]:
        raise InputError(f"A choice's time lies between the years {_YEARS[0]} and {_YEARS[1]}.")
    return second
