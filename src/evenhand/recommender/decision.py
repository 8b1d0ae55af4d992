"""One group's answer in users' ids: the one schema for Python, the command line and HTTP."""

import html
import json
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NotRequired, cast

from typing_extensions import TypedDict

from evenhand.core.lazy import cached_property
from evenhand.engine.case import Case
from evenhand.engine.item_names import find_item
from evenhand.engine.query import Id
from evenhand.explain.answer import Explanations, Methods, explain
from evenhand.explain.base import by_member, number, those
from evenhand.explain.checks import Checks
from evenhand.explain.reasons import reasons

if TYPE_CHECKING:
    import polars as pl


class PickDict(TypedDict):
    """One listed item in a document. The optional fields come with full detail."""

    item: str
    title: str | None
    score: float | None
    reason: str
    utilities: NotRequired[dict[str, float]]
    estimated: NotRequired[list[str]]
    unknown: NotRequired[list[str]]


class DecisionDict(TypedDict):
    """A decision as a document. The optional fields come with full detail."""

    members: list[str]
    context: dict[str, str]
    strategy: str
    scorer: str
    items: list[PickDict]
    notices: list[str]
    weights: NotRequired[dict[str, float]]
    satisfaction: NotRequired[dict[str, float | None]]
    ideal: NotRequired[dict[str, float]]
    context_used: NotRequired[dict[str, dict[str, str]]]


@dataclass(frozen=True)
class Pick:
    """One item on a list.

    Attributes:
        item: Its id.
        title: Its title, if the data has one.
        score: The strategy's score for it, given the items above it.
        utilities: By member, from 0 to 1.
        reason: One true sentence on why it is listed.
        estimated: The members whose utility stands in for a blank.
        unknown: The members whose utility is unknown, and counted as 0.
    """

    item: str
    title: str | None
    score: float
    utilities: dict[str, float]
    reason: str
    estimated: list[str]
    unknown: list[str]

    @property
    def label(self) -> str:
        """The title, or else the id."""
        return self.title or self.item


@dataclass(frozen=True, eq=False, repr=False)
class Decision:
    """One group's list. Print it, read its fields, or ask it why.

    Attributes:
        notices: What else to know, such as why the list is short. None reveals a member's taste.
        turn: The members whom a ledger makes count more this time.
        gave_way: Whether each of those has a balance that shows it.
    """

    case: Case
    notices: list[str] = field(default_factory=list)
    turn: tuple[str, ...] = ()
    gave_way: bool = False

    @property
    def members(self) -> list[str]:
        """Who decided, guests included."""
        return list(self.case.names)

    @property
    def context(self) -> dict[str, str]:
        """The situation as it was understood, with the day and slot that a time implies."""
        return self.case.data.contexts.decode(self.case.batch.groups.context[0])

    @property
    def strategy(self) -> str:
        """The strategy, with any options that differ from its defaults."""
        return self.case.rules.strategy.spec

    @cached_property
    def items(self) -> list[Pick]:
        """The list, best first."""
        case = self.case
        sentences, blanks = self._reasons(True), case.estimated(case.listed)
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
        """Each member's weight as it was used, not rescaled. For `fargo`, their influence."""
        return by_member(self.case, self.case.weights)

    @property
    def ideal(self) -> dict[str, float]:
        """The utility that fills each member's bar: the top rating, or else their best item's."""
        if self.case.quoted_scale is not None:
            return dict.fromkeys(self.members, 1.0)
        best = self.case.decided.plain.best_totals(1).round(9).tolist()
        return {name: own or 1.0 for name, own in zip(self.members, best, strict=True)}

    @property
    def satisfaction(self) -> dict[str, float | None]:
        """What the list gives each member, as a share of the best list for them alone (eq. 2.3).

        It is None for a member to whom no eligible item is worth anything.
        """
        shares = by_member(self.case, self.case.satisfaction)
        return {name: None if math.isnan(share) else share for name, share in shares.items()}

    @property
    def context_used(self) -> dict[str, dict[str, str]]:
        """By member, the context that their utilities came from after backing off."""
        used = self.case.preferences.contexts_reached(self.case.batch.groups)
        return dict(zip(self.members, map(self.case.data.contexts.decode, used), strict=True))

    def explain(
        self, item: Id | None = None, method: Methods = None, detail: bool = True, seed: int = 0
    ) -> Explanations:
        """Explain one item, or else the whole list.

        Args:
            item: An id or a title, listed or not.
            method: One explainer or several. By default, the few that suit the question.
            detail: Whether members may be named. Without it, nothing reveals one member's taste.
            seed: Seeds the explainers that sample.

        Returns:
            Sentences, each with its evidence.

        Raises:
            InputError: The item or a method is unknown, or the data lacks what a method needs.

        Examples:
            >>> import evenhand as eh
            >>> pick = eh.aggregate({"ana": {"x": 5, "y": 2}, "bo": {"x": 1, "y": 4}}, k=1)
            >>> pick.explain("y", "contribution")[0].kind
            'exact'
        """
        index = None if item is None else find_item(self.case.data, item)
        return explain(self.case, index, method, detail, seed)

    def why(self, item: Id, detail: bool = True) -> Explanations:
        """Give the most useful explanations of one item, listed or not.

        Args:
            item: An id or a title.
            detail: Whether members may be named. Without it, nothing reveals one member's taste.

        Returns:
            Sentences, each with its evidence.

        Raises:
            InputError: The item is unknown.
        """
        return self.explain(item, detail=detail)

    def why_not(self, item: Id, detail: bool = True) -> Explanations:
        """Say what ruled an item out, or the smallest change that would put it on the list.

        Args:
            item: An id or a title.
            detail: Whether members may be named. Without it, nothing reveals one member's taste.

        Returns:
            Sentences, each with its evidence.

        Raises:
            InputError: The item is unknown.
        """
        return self.explain(item, "why-not", detail)

    def check(self) -> Checks:
        """Test the list for proportionality (EJR+) and Pareto efficiency.

        Returns:
            A result that is true if both hold, and otherwise names who was passed over.
        """
        return Checks.of(self.case)

    def to_dict(self, detail: bool = True) -> DecisionDict:
        """Give the document that `--json` prints and that HTTP returns.

        Args:
            detail: Whether members may be named. Without it, nothing reveals one member's taste.

        Returns:
            Plain values, fit for JSON.
        """
        document: DecisionDict = {
            "members": self.members,
            "context": self.context,
            "strategy": self.strategy,
            "scorer": self.case.preferences.scorer.spec,
            "items": [cast("PickDict", dict(vars(pick))) for pick in self.items]
            if detail
            else self._basic_items(),
            "notices": list(self.notices),
        }
        if detail:
            document["weights"], document["satisfaction"] = self.weights, self.satisfaction
            document["ideal"], document["context_used"] = self.ideal, self.context_used
        return document

    def to_json(self, detail: bool = True) -> str:
        """Write `to_dict` as JSON.

        Args:
            detail: Whether members may be named. Without it, nothing reveals one member's taste.

        Returns:
            Indented text.
        """
        return json.dumps(self.to_dict(detail), indent=2, allow_nan=False)

    def to_frame(self) -> "pl.DataFrame":
        """Give the list as a table.

        Returns:
            A Polars frame with a row for each item and a `utility:NAME` column for each member.
        """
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

    def _basic_items(self) -> list[PickDict]:
        # From the scores and their own ratings, one of a pair could work out the other's.
        data = self.case.data
        return [
            {"item": data.items[item], "title": data.title(item), "score": None, "reason": reason}
            for item, reason in zip(self.case.listed.tolist(), self._reasons(False), strict=True)
        ]

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[object]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(str(c))}</{tag}>' for c in cells)}</tr>"

        rows = [row("th", ["", "Item", *self.members, "Why"])]
        for rank, pick in enumerate(self.items, 1):
            own = pick.utilities.items()
            utilities = ["?" if name in pick.unknown else f"{utility:.2f}" for name, utility in own]
            rows.append(row("td", [rank, pick.label, *utilities, pick.reason]))
        served = ["" if share is None else f"{share:.0%}" for share in self.satisfaction.values()]
        rows.append(row("th", ["", "Satisfaction", *served, ""]))
        notices = "".join(f"<p>{html.escape(notice)}</p>" for notice in self.notices)
        return f"<table>{''.join(rows)}</table>{notices}"
