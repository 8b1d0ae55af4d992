"""The fewest of the members' past items without which an item leaves the list.

Every trial is a whole new decision, in which those items are gone from every member's history and
the model is not refitted. The candidates stay as they were: a forgotten item must not win the place
merely by counting as unseen.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from math import comb
from typing import ClassVar, TypeAlias

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.compute.ranking import rounded
from evenhand.core.feedback import Feedback
from evenhand.core.options import option
from evenhand.engine.case import Case
from evenhand.explain.base import EXPLAINERS, Explainer, Finding, Kind, named, those
from evenhand.explain.seen_items import lacks_history, tried
from evenhand.explain.trials import with_histories
from evenhand.preferences.utilities import by_context

Past: TypeAlias = tuple[int, ...]
Leaves: TypeAlias = Callable[[Past], bool]


@EXPLAINERS.register
@dataclass(frozen=True)
class History(Explainer):
    """The fewest past items of the members without which the item would leave the list."""

    name: ClassVar[str] = "history"
    kind: ClassVar[Kind] = "exact"
    rescores: ClassVar[bool] = True
    most: int = option(20, "The most past items to take away", 1, 200)
    trials: int = option(100, "Decisions to spend on finding a smaller set than the first", 0, 5000)

    def lacks(self, case: Case) -> str | None:
        if _pulls(case, 0) is None:
            scorer = case.preferences.scorer.spec
            return (
                f"a scorer whose scores are sums over the history, and {scorer} is not one. "
                "Use --scorer ease, or the post-hoc method rules."
            )
        return lacks_history(case)

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        pulls = _pulls(case, item)
        assert pulls is not None
        speaking = np.flatnonzero(pulls > 0)

        @cache
        def leaves(past: Past) -> bool:
            return item not in without(case, past).listed

        # What lifts the item matters less if it lifts the item's stand-in just as much.
        stand_ins = np.setdiff1d(_vetoed(case, item).listed, case.listed)[:2].tolist()
        leads = [pulls - other for rival in stand_ins if (other := _pulls(case, rival)) is not None]
        orders = [
            speaking[np.argsort(-rounded(lead[speaking]), kind="stable")].tolist()
            for lead in (*leads, pulls)
        ]
        sets = [(found, order) for order in orders if (found := self._greedy(order, leaves))]
        if not sets:
            return Finding(withheld="robust")
        found, fewest = self._shrunk(*min(sets, key=lambda pair: len(pair[0])), leaves)
        replacing = np.setdiff1d(without(case, found).listed, case.listed)
        evidence = {
            "items": [
                named(case.data, past) | {"members": those(case, tried(case)[:, past])}
                for past in found
            ],
            "fewest": fewest,
            "itself": found == (item,),
            "replaced_by": named(case.data, replacing[0]) if len(replacing) == 1 else None,
        }
        return Finding(evidence, length=len(found))

    def _greedy(self, order: list[int], leaves: Leaves) -> Past:
        prefixes = (tuple(order[:size]) for size in range(1, min(self.most, len(order)) + 1))
        return _irreducible(next(filter(leaves, prefixes), ()), leaves)

    def _shrunk(self, found: Past, order: list[int], leaves: Leaves) -> tuple[Past, bool]:
        """Try every smaller set of as many of the strongest items as the trials allow.

        Also says whether that was all of the items, so that no smaller set exists.
        """
        sizes, pool = range(1, len(found)), 0
        while pool < len(order) and sum(comb(pool + 1, size) for size in sizes) <= self.trials:
            pool += 1
        smaller = (past for size in sizes for past in combinations(order[:pool], size))
        found = next(filter(leaves, smaller), found)
        return found, pool == len(order) or len(found) == 1


def without(case: Case, past: Past) -> Case:
    """The same question, with these items gone from every member's history."""
    if not past:
        return case
    people = case.preferences.people(case.batch.groups.members)
    gone, histories = np.isin(people.item, past), {}
    for seat in np.unique(people.owners[gone]):
        kept = (people.owners == seat) & ~gone
        item, value, context = people.item[kept], people.value[kept], people.context[kept]
        time = np.nan if people.time is None else people.time[kept]
        histories[int(seat)] = Feedback.of(np.zeros_like(item), item, value, context, time)
    return with_histories(case, histories)


def _irreducible(past: Past, leaves: Leaves) -> Past:
    while past and (spared := next(filter(leaves, combinations(past, len(past) - 1)), None)):
        past = spared
    return past


def _vetoed(case: Case, item: int) -> Case:
    others = np.flatnonzero(case.plain.eligible[0])
    return replace(case, rules=replace(case.rules, only=others[others != item]))


def _pulls(case: Case, item: int) -> Floats | None:
    """What each past item adds to the members' weighted utility for this one."""
    preferences, groups, pulls = case.preferences, case.batch.groups, np.zeros(case.plain.width)
    worth = case.panel.shares * case.plain.table[case.plain.rows, item]
    for context, seats in by_context(preferences.contexts_used(groups)):
        people = preferences.people(groups.members[seats])
        parts = preferences.scorer.contributions(people, preferences.situation(context), item)
        if parts is None:
            return None
        raw = np.bincount(people.owners, parts, len(seats))
        per_raw = np.divide(worth[seats], raw, out=np.zeros(len(seats)), where=raw > 0)
        pulls += np.bincount(people.item, parts * per_raw[people.owners], len(pulls))
    return pulls
