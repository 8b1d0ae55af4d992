"""When items can be chosen."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel


@dataclass(frozen=True, eq=False)
class Availability:
    """An item is available from `start` up to but not at `end`; open ends are infinite.

    An item with no row is always available.
    """

    item: Ints
    start: Floats
    end: Floats

    def at(self, times: Floats, items: int) -> Bools:
        """Times x items. Everything is available at a time of NaN."""
        available = np.ones((len(times), items), dtype=np.bool_)
        if count := np.count_nonzero(~np.isnan(times)):
            timed, always = np.argsort(times)[:count], np.ones(items, dtype=np.bool_)
            always[self.item] = False
            available[timed] = always
            ordered = times[timed]
            near = np.flatnonzero((self.start <= ordered[-1]) & (self.end > ordered[0]))
            first = np.searchsorted(ordered, self.start[near])
            last = np.searchsorted(ordered, self.end[near])
            _open_windows(available, timed, self.item[near], first, last)
        return available

    def during(self, start: float, end: float, items: int) -> Bools:
        """The items that are available at some time from `start` up to `end`."""
        available = np.ones(items, dtype=np.bool_)
        available[self.item] = False
        available[self.item[(self.start < end) & (self.end > start)]] = True
        return available


@kernel
def _open_windows(available: Bools, order: Ints, item: Ints, first: Ints, last: Ints) -> None:
    for window in range(len(item)):
        for position in range(first[window], last[window]):
            available[order[position], item[window]] = True
