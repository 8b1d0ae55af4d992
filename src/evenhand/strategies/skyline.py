"""Iterative skyline filtering (thesis 4.1), by SaLSa (Bartolini, Ciaccia and Patella 2006)."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.core.compute.ranking import rounded
from evenhand.core.errors import InputError
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.panel import Panel, Slates
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.base import STRATEGIES, Strategy


@STRATEGIES.register
@dataclass(frozen=True)
class Skyline(Strategy):
    """Keep the first Pareto layers of the items, then rank those by another strategy."""

    name: ClassVar[str] = "skyline"
    guarantees: ClassVar[tuple[str, ...]] = ("anonymity",)
    layers: int = option(2, "How many layers to keep; more are peeled until there are k items", 1)
    rank: str = option("fargo", "The strategy that ranks what is kept")
    order: Literal["sum", "volume", "min"] = option(
        "sum", "SaLSa's sort order, which changes the work and never the result"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.ranker, Skyline):
            raise InputError("skyline cannot rank by skyline. Raise its layers option instead.")

    @cached_property
    def ranker(self) -> Strategy:
        return STRATEGIES.parse(self.rank)

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        return self.ranker.prepare(panel, groups, preferences)

    def select(self, panel: Panel, k: int) -> Slates:
        return self.ranker.select(self.filtered(panel, k), k)

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        kept = self.filtered(panel, k)
        return np.where(kept.eligible, self.ranker.gains(kept, above, k), np.nan)

    def notices(self, panel: Panel) -> list[str]:
        return self.ranker.notices(panel)

    def filtered(self, panel: Panel, k: int) -> Panel:
        return panel.once((self, k), lambda: replace(panel, eligible=self._peeled(panel, k)))

    def _peeled(self, panel: Panel, k: int) -> Bools:
        points = rounded(panel.utilities)
        running = panel.eligible & (panel.count(panel.known[panel.rows], weighted=False) > 0)
        # Each order puts a point after all that dominate it; exact sums settle its ties.
        keys = [-panel.per_group(points)]
        if self.order == "min":
            keys.append(-rounded(panel.minimum()))
        elif self.order == "volume":
            keys.append(-panel.per_group(np.log1p(points)))
        kept = np.zeros_like(running)
        orders = np.lexsort(keys, axis=-1) if len(keys) > 1 else np.argsort(keys[0])
        for group, order in enumerate(orders):
            items = order[running[group, order]]
            own = points[panel.offsets[group] : panel.offsets[group + 1]].take(items, axis=1)
            extremes = own.min(axis=0), own.max(axis=0)
            kept[group, items] = _peel(np.ascontiguousarray(own.T), *extremes, self.layers, k)
        return kept


@kernel
def _peel(points: Floats, lows: Floats, highs: Floats, layers: int, k: int) -> Bools:
    """Which of the sorted points lie in the first layers."""
    count, members = points.shape
    kept, window = np.zeros(count, dtype=np.bool_), np.empty(count, dtype=np.int64)
    unread_high, layer, total = np.empty(count), 0, 0
    while total < count and (layer < layers or total < k):
        high = -np.inf
        for point in range(count - 1, -1, -1):
            if not kept[point] and highs[point] > high:
                high = highs[point]
            unread_high[point] = high
        size, stop = 0, -np.inf
        for point in range(count):
            # SaLSa's early stop: one kept point beats, for everyone, the best that is left.
            if stop > unread_high[point]:
                break
            dominated, rival = kept[point], 0
            while not dominated and rival < size:
                better, member = False, 0
                while member < members and points[window[rival], member] >= points[point, member]:
                    better |= points[window[rival], member] > points[point, member]
                    member += 1
                dominated, rival = better and member == members, rival + 1
            if not dominated:
                window[size], size = point, size + 1
                stop = lows[point] if lows[point] > stop else stop
        for rival in range(size):
            kept[window[rival]] = True
        layer, total = layer + 1, total + size
    return kept
