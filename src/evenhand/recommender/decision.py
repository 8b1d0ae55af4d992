"""One group's answer in users' ids: the one schema for Python, the command line and HTTP."""

import html
import json
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from evenhand.core.lazy import cached_property
from evenhand.engine.case import Case
from evenhand.engine.resolve import Id, find_item
from evenhand.explain.answer import Explanations, Methods, explain
from evenhand.explain.base import by_member, number, those
from evenhand.explain.checks import Checks
from evenhand.explain.member_ranks import estimated, scores_are_personal
from evenhand.explain.reasons import reasons

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Pick:
    item: str
    title: str | None
    score: float
    utilities: dict[str, float]
    reason: str
    estimated: list[str]
    """Members whose utility stands in for a blank."""
    unknown: list[str]
    """Members whose utility is unknown, and counted as 0."""

    @property
    def label(self) -> str:
        return self.title or self.item


@dataclass(frozen=True, eq=False, repr=False)
class Decision:
    case: Case
    notices: list[str] = field(default_factory=list)
    turn: tuple[str, ...] = ()
    """The members whom a ledger makes count more this time."""
    gave_way: bool = False
    """Whether each of them has a balance that shows it."""

    @property
    def members(self) -> list[str]:
        return list(self.case.names)

    @property
    def context(self) -> dict[str, str]:
        return self.case.data.contexts.decode(self.case.batch.groups.context[0])

    @property
    def strategy(self) -> str:
        return self.case.rules.strategy.spec

    @cached_property
    def items(self) -> list[Pick]:
        case = self.case
        sentences, blanks = self._reasons(True), estimated(case, case.listed)
        scores, unknown = case.slates.scores[0], ~case.known
        return [
            Pick(
                item=case.data.items[item],
                title=case.data.title(item),
                score=number(scores[place]),
                utilities=by_member(case, case.utilities[:, place]),
                reason=sentences[place],
                estimated=those(case, blanks[:, place]),
                unknown=those(case, unknown[:, place]),
            )
            for place, item in enumerate(case.listed)
        ]

    @property
    def weights(self) -> dict[str, float]:
        """As used, not rescaled: for fargo, the influences."""
        return by_member(self.case, self.case.weights)

    @property
    def satisfaction(self) -> dict[str, float | None]:
        """Eq. 2.3; None for a member to whom no eligible item is worth anything."""
        shares = by_member(self.case, self.case.satisfaction)
        return {name: None if math.isnan(share) else share for name, share in shares.items()}

    @property
    def context_used(self) -> dict[str, dict[str, str]]:
        used = self.case.preferences.contexts_used(self.case.batch.groups)
        return dict(zip(self.members, map(self.case.data.contexts.decode, used), strict=True))

    def explain(
        self, item: Id | None = None, method: Methods = None, detail: bool = True, seed: int = 0
    ) -> Explanations:
        """Explain one item, by id or title, or else the whole list.

        `method` is one explainer or several; by default, the few that suit the question. Without
        detail, nothing in the answer reveals one member's taste.
        """
        index = None if item is None else find_item(self.case.data, item)
        return explain(self.case, index, method, detail, seed)

    def why(self, item: Id, detail: bool = True) -> Explanations:
        """The most useful explanations of one item, listed or not."""
        return self.explain(item, detail=detail)

    def why_not(self, item: Id, detail: bool = True) -> Explanations:
        """What ruled an item out, or the smallest change that would put it on the list."""
        return self.explain(item, "why-not", detail)

    def check(self) -> Checks:
        """Whether the list is proportional (EJR+) and Pareto efficient, and if not, for whom."""
        return Checks.of(self.case)

    def to_dict(self, detail: bool = True) -> dict[str, Any]:
        """Without detail, nothing in it reveals one member's taste."""
        shared = {
            "members": self.members,
            "context": self.context,
            "strategy": self.strategy,
            "scorer": self.case.preferences.scorer.spec,
        }
        if not detail:
            return {**shared, "items": self._basic_items(), "notices": list(self.notices)}
        return {
            **shared,
            "items": [dict(vars(pick)) for pick in self.items],
            "weights": self.weights,
            "satisfaction": self.satisfaction,
            "context_used": self.context_used,
            "notices": list(self.notices),
        }

    def to_json(self, detail: bool = True) -> str:
        return json.dumps(self.to_dict(detail), indent=2, allow_nan=False)

    def to_frame(self) -> "pl.DataFrame":
        """One row per item, with a `utility:NAME` column for each member."""
        import polars as pl

        schema = {"rank": int, "item": str, "title": str, "score": float}
        schema |= {f"utility:{name}": float for name in self.members} | {"reason": str}
        rows = [
            (rank, pick.item, pick.title, pick.score, *pick.utilities.values(), pick.reason)
            for rank, pick in enumerate(self.items, 1)
        ]
        return pl.DataFrame(rows, schema=schema, orient="row")

    def __repr__(self) -> str:
        lines = [f"{rank}. {p.label}: {p.reason}" for rank, p in enumerate(self.items, 1)]
        heading = f"For {', '.join(self.members)}, by {self.strategy}:"
        return "\n".join([heading, *lines, *self.notices])

    def _reasons(self, detail: bool) -> list[str]:
        return reasons(self.case, detail, self.turn, self.gave_way)

    def _basic_items(self) -> list[dict[str, Any]]:
        case, personal = self.case, scores_are_personal(self.case)
        return [
            {
                "item": case.data.items[item],
                "title": case.data.title(item),
                "score": None if personal else number(case.slates.scores[0, place]),
                "reason": reason,
            }
            for place, (item, reason) in enumerate(
                zip(case.listed, self._reasons(False), strict=True)
            )
        ]

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[object]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(str(c))}</{tag}>' for c in cells)}</tr>"

        rows = [row("th", ["", "Item", *self.members, "Why"])]
        for rank, pick in enumerate(self.items, 1):
            utilities = [f"{utility:.2f}" for utility in pick.utilities.values()]
            rows.append(row("td", [rank, pick.label, *utilities, pick.reason]))
        served = ["" if share is None else f"{share:.0%}" for share in self.satisfaction.values()]
        rows.append(row("th", ["", "Satisfaction", *served, ""]))
        notices = "".join(f"<p>{html.escape(notice)}</p>" for notice in self.notices)
        return f"<table>{''.join(rows)}</table>{notices}"
