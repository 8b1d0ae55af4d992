"""Lean any strategy toward a segment of members, or of items."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from evenhand.auditing.measured_lists import MeasuredLists
from evenhand.auditing.minorities import side_means
from evenhand.auditing.mitigation.base import Target
from evenhand.auditing.providers import exposure_shares
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.errors import InputError
from evenhand.core.groups import Groups
from evenhand.core.panel import Panel, Slates
from evenhand.core.segments import Segments, segments
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.base import Strategy
from evenhand.strategies.list_rules import ListRules

HEAVIEST = 100.0
_HALVINGS = 11


@dataclass(frozen=True, eq=False)
class Wrapper(Strategy):
    """A strategy that leaves to another whatever it does not change."""

    inner: Strategy

    @property
    def ranker(self) -> Strategy:
        return self.inner.ranker

    @property
    def spec(self) -> str:
        return f"{self.name} {self.inner.spec}"

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        return self.inner.prepare(panel, groups, preferences)

    def select(self, panel: Panel, k: int) -> Slates:
        return self.inner.select(panel, k)

    def select_within(self, panel: Panel, k: int, rules: ListRules) -> Slates:
        return self.inner.select_within(panel, k, rules)

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        return self.inner.gains(panel, above, k)


@dataclass(frozen=True, eq=False)
class Tilted(Wrapper):
    name: ClassVar[str] = "tilted"

    members: Bools | None = None
    weight: float = 1.0
    """Multiplies the weight of the marked users."""
    items: Bools | None = None
    bonus: float = 0.0
    """Added to everyone's utility for the marked items."""

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        if self.members is not None:
            factors = np.where(self.members[groups.members], self.weight, 1.0)
            panel = replace(panel, weights=panel.weights * factors)
        if self.items is not None and self.bonus:
            table = (panel.utilities + self.bonus * self.items) / (1 + self.bonus)
            seats = np.arange(len(table), dtype=np.int32)
            panel = replace(
                panel, table=table, known=panel.known[panel.rows] | self.items, rows=seats
            )
        return super().prepare(panel, groups, preferences)


def require_weights(strategy: Strategy) -> None:
    if strategy.ranker.default_weights == "none":
        raise InputError(
            f"{strategy.ranker.name} treats members alike, so no weight can help a segment. "
            "Use a strategy such as balanced or average."
        )


def marked(target: Target, preferences: Preferences) -> tuple[Bools, Bools]:
    """Who, or what, is in the target segment of the fitted data, and whose segment is known."""

    def find() -> tuple[Bools, Bools]:
        divided = segments(preferences.data, target.by)
        return divided.classes[divided.find(target.segment)], divided.known

    return preferences.shared.get(target, find)


def satisfaction_gaps(judged: MeasuredLists, inside: Bools, known: Bools) -> Floats:
    """In each group that has both: the segment's satisfaction minus the other known members'."""
    members = judged.groups.members
    counted = np.where(known[members], judged.members["satisfaction"], np.nan)
    own, others = side_means(judged.groups, counted, inside[members])
    return own - others


def worst_served(divided: Segments, names: list[str], judged: MeasuredLists) -> str:
    """The least satisfied segment of users, or the segment of items least exposed for its size."""

    def served(name: str) -> float:
        inside = divided.classes[name]
        if divided.side == "items":
            return mean_of(exposure_shares(judged.slates.items, inside)) - float(inside.mean())
        return mean_of(satisfaction_gaps(judged, inside, divided.known))

    return min(names, key=served)


def mean_of(values: Floats) -> float:
    """Without the NaNs, and 0 if that is all there is."""
    had = values[~np.isnan(values)]
    return round(float(had.mean()), 9) if len(had) else 0.0


def least(enough: Callable[[float], bool], low: float, high: float) -> float:
    """About the least value above `low` that is enough, or `high` if none is."""
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
