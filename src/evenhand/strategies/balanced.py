"""The default strategy: each place goes to the item that most raises an inequality-averse mean."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.groups import Groups
from evenhand.core.options import option
from evenhand.core.panel import Panel, Slates
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.base import STRATEGIES, Greedy
from evenhand.strategies.knapsack import spend
from evenhand.strategies.list_rules import ListRules
from evenhand.strategies.shortlist_proofs import RemainderBounds, ShortlistPlan
from evenhand.strategies.welfare import Welfare

FLOOR = 0.05
"""Added to each satisfaction, so that one member at zero does not make every list equally bad."""
_DOUBT = 3.0
"""Where every utility is a guess, the floor rises by this many ideal items. A guess of 0 is no
proof of dislike, and a lukewarm item that only avoids such guesses is seldom liked by anyone."""


@STRATEGIES.register
@dataclass(frozen=True)
class Balanced(Greedy):
    """Choose the list that serves everyone well, counting most whoever it serves least.

    The first item is the best single pick. Each later one most raises the power mean of the
    members' satisfaction with the whole list. Stated ratings get the full aversion to inequality,
    and guessed ones less.

    Examples:
        >>> import evenhand as eh
        >>> scores = {"ana": {"x": 5, "y": 3}, "bo": {"x": 5, "y": 3}, "cy": {"x": 1, "y": 4}}
        >>> eh.aggregate(scores, k=1, strategy=eh.Balanced()).items[0].item
        'y'
        >>> eh.aggregate(scores, k=1, strategy=eh.Balanced(fairness=0)).items[0].item
        'x'
    """

    name: ClassVar[str] = "balanced"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "anonymity")
    fairness: float = option(
        5.0, "0 is best on average, 1 is Nash welfare, and large values serve the worst off", 0, 100
    )

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        return panel.with_signal(preferences.share_guessed(groups, panel.eligible))

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        welfare = self._of_list(panel, k) if above.shape[1] else self._of_first(panel)
        return welfare.gains(panel, above)

    def select(self, panel: Panel, k: int) -> Slates:
        slates, free = Slates.empty(len(panel), k), panel.eligible.copy()
        for start, welfare in self._stages(panel, k):
            welfare.fill(panel, slates, start, free)
        return slates

    def select_within(self, panel: Panel, k: int, rules: ListRules) -> Slates:
        welfare, gains = partial(self.welfare, k=k), partial(self.gains, k=k)
        return spend(panel, k, rules, welfare, gains, partial(self.select, panel, k))

    def welfare(self, panel: Panel, totals: Floats, k: int) -> Floats:
        """Judge whole lists, as a search under a budget must.

        Args:
            panel: A chunk of groups.
            totals: Seats x lists: each seat's total utility for each candidate list.
            k: The length against which satisfaction is measured.

        Returns:
            Groups x lists: how far each list raises the welfare above that of an empty one.
        """
        return self._stages(panel, k)[-1][1].of_totals(panel, totals)

    def item_scores(self, panel: Panel, k: int) -> Floats:
        return self.gains(panel, np.empty((len(panel), 0), dtype=np.int32), k)

    def screen(self, k: int) -> ShortlistPlan:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            return self._proven(panel, slates, panel.shares, rest)

        return ShortlistPlan(
            "mean", 12 * k + 40, proof=proof, checks_slates=True, never_negative=True
        )

    def _proven(self, panel: Panel, slates: Slates, keyed: Floats, rest: RemainderBounds) -> Bools:
        proven = np.ones(len(panel), dtype=np.bool_)
        for start, welfare in self._stages(panel, slates.items.shape[1]):
            proven &= welfare.beats_the_rest(panel, slates, start, keyed, rest)
        return proven

    def _stages(self, panel: Panel, k: int) -> list[tuple[int, Welfare]]:
        """Each welfare that fills the list, with the place at which it takes over."""

        def stages() -> list[tuple[int, Welfare]]:
            later = [(1, self._of_list(panel, k))] if k > 1 else []
            return [(0, self._of_first(panel)), *later]

        return panel.once((self, k), stages)

    def _of_first(self, panel: Panel) -> Welfare:
        return Welfare.of(panel, panel.weights, floors(panel, 1), self.fairness, 1)

    def _of_list(self, panel: Panel, k: int) -> Welfare:
        return Welfare.of(panel, panel.weights, floors(panel, k), self.fairness, k)


def floors(panel: Panel, k: int) -> Floats:
    """Each seat's floor. The share of guesses is squared, so that a few blanks change little."""
    guessed = np.zeros(len(panel)) if panel.signal is None else panel.signal
    return np.asarray(FLOOR + _DOUBT * guessed**2 / k).repeat(panel.sizes)
