"""The contract of a strategy, and the two drivers that own eligibility, ties and short lists."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.groups import Groups
from evenhand.core.options import Configured, Registry
from evenhand.core.panel import Panel, Slates
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.shortlist_proofs import ShortlistPlan

GUARANTEES = {
    "unanimity": "An item that every member strictly prefers to all others comes first.",
    "pareto": "No unlisted item is as good as a listed one for everyone and better for someone.",
    "anonymity": "The order in which members are named changes nothing.",
    "monotonicity": "A listed item stays listed when one member likes it more.",
    "proportionality": "Every like-minded minority large enough for a seat has one (EJR+).",
}
ORDERLY = ("unanimity", "pareto", "anonymity", "monotonicity")
"""What a rule guarantees if no member's higher utility can lower an item's score."""

Weighting: TypeAlias = Literal["none", "equal", "influence", "activity"]
_RULE = frozenset({"select", "gains", "values", "prepare"})


class Strategy(Configured, ABC):
    """A frozen dataclass of options that turns members' utilities into each group's list."""

    guarantees: ClassVar[tuple[str, ...]] = ()
    """Which of GUARANTEES hold with default options, equal weights and known utilities."""
    reads_histories: ClassVar[bool] = False
    """Whether it reads more than utilities, so that its other guarantees depend on the data."""
    default_weights: ClassVar[Weighting] = "equal"
    """Where members' weights come from unless given; "none" if the rule has no use for them."""

    def __init_subclass__(cls) -> None:
        # A proof, and the name that explanations go by, hold for one rule and not for another.
        if _RULE.isdisjoint(vars(cls)):
            return
        if "screen" not in vars(cls):
            cls.screen = Strategy.screen  # type: ignore[method-assign]
        if "name" not in vars(cls):
            cls.name = cls.__name__

    @abstractmethod
    def select(self, panel: Panel, k: int) -> Slates:
        """At most k eligible items for each group."""

    @abstractmethod
    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        """Groups x items: each item's score, were it to follow `above` in a list of k."""

    @property
    def ranker(self) -> "Strategy":
        """The strategy that scores the items: this one, unless it wraps another."""
        return self

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        """Put whatever the rule needs beyond utilities and weights in the panel's `signal`."""
        return panel

    def screen(self, k: int) -> ShortlistPlan | None:
        """How to run on a shortlist of a large catalogue, if the rule can prove that exact."""
        return None

    def notices(self, panel: Panel) -> list[str]:
        """What a decision on this panel should say about how it was made."""
        return []


class ItemWise(Strategy):
    """A rule that scores each item on its own."""

    @abstractmethod
    def values(self, panel: Panel) -> Floats:
        """Groups x items; NaN rules an item out."""

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        return self.values(panel)

    def select(self, panel: Panel, k: int) -> Slates:
        return panel.top(self.values(panel), k)


class Greedy(Strategy):
    """A rule that adds the unused item with the best gain, k times."""

    def select(self, panel: Panel, k: int) -> Slates:
        slates, unused = Slates.empty(len(panel), k), panel.eligible.copy()
        for place in range(k):
            best = panel.top(self.gains(panel, slates.items[:, :place], k), 1, unused)
            slates.items[:, place], slates.scores[:, place] = best.items[:, 0], best.scores[:, 0]
            growing = np.flatnonzero(best.items[:, 0] >= 0)
            if not len(growing):
                break
            unused[growing, best.items[growing, 0]] = False
        return slates


STRATEGIES: Registry[Strategy] = Registry("strategy")
