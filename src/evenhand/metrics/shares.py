"""Measures from fair division: the share of members who get what they are owed."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, row_counts
from evenhand.core.compute.kernels import kernel
from evenhand.core.compute.ranking import lowest_with, rounded
from evenhand.metrics.base import METRICS, Metric
from evenhand.metrics.outcome import Outcome

LONGEST_PARTITIONED = 16
"""The best split of k items takes 2^k steps to find."""
_NOISE = 1e-9


def _listed_keys(outcome: Outcome) -> Floats:
    """Places x seats: the listed items' utilities as they are compared; -1 where unknown."""
    panel = outcome.panel
    known = panel.known[panel.rows, outcome.lists] & (outcome.lists >= 0)
    return np.where(known, rounded(outcome.utilities), -1.0)


def _tenth(counts: Ints) -> Ints:
    return np.maximum(counts // 10, 1)


@METRICS.register
@dataclass(frozen=True)
class Proportionality(Metric):
    """The share of members who get an item from their own top tenth (Serbos et al. 2017)."""

    name = "proportionality"

    def values(self, outcome: Outcome) -> Floats:
        panel, best = outcome.panel, _listed_keys(outcome).max(axis=0)
        top = panel.once((self, "top"), lambda: _tenth(row_counts(panel.eligible)))
        # The lowest utility yet found in each member's top tenth spares other lists the count.
        lowest = panel.once((self, "lowest"), lambda: np.full(len(best), np.inf))
        seats = np.flatnonzero((best >= 0) & (best < lowest))
        rows, groups, bars = panel.rows[seats], panel.owners[seats], lowest_with(best[seats] + 1)
        inside = seats[
            _count_reaching(panel.table, rows, panel.eligible, groups, bars) < top[groups]
        ]
        lowest[inside] = best[inside]
        return np.asarray(best >= lowest, dtype=np.float64)


@METRICS.register
@dataclass(frozen=True)
class EnvyFreeness(Metric):
    """The share of members who get an item that they are among the keenest on (Serbos et al.)."""

    name = "envy-freeness"

    def values(self, outcome: Outcome) -> Floats:
        panel, keys = outcome.panel, rounded(outcome.utilities)
        # Each place's seats, group by group and the keenest first.
        order = np.lexsort((-keys, np.broadcast_to(panel.owners, keys.shape)))
        last_of_the_keenest = order[:, panel.offsets[:-1] + _tenth(panel.sizes) - 1]
        bars = np.take_along_axis(keys, last_of_the_keenest, axis=1)[:, panel.owners]
        return np.asarray((_listed_keys(outcome) >= bars).any(axis=0), dtype=np.float64)


@METRICS.register
@dataclass(frozen=True)
class MaximinShare(Metric):
    """The share of members who get at least the worst bundle of an even split of their top k."""

    name = "maximin-share"

    def applies(self, outcome: Outcome) -> bool:
        return outcome.k <= LONGEST_PARTITIONED

    def values(self, outcome: Outcome) -> Floats:
        panel, totals = outcome.panel, outcome.utilities.sum(axis=0) + _NOISE
        bundles = panel.sizes[panel.owners]
        doubtful = np.flatnonzero(
            (bundles <= outcome.k) & (totals * bundles < outcome.best.sum(axis=0))
        )
        served = np.ones(len(totals))
        own = np.ascontiguousarray(outcome.best.T[doubtful])
        served[doubtful] = ~_splits_above(own, bundles[doubtful], totals[doubtful])
        return served


@kernel
def _count_reaching(table: Floats, rows: Ints, eligible: Bools, groups: Ints, bars: Floats) -> Ints:
    """For each row of utilities, how many of its group's eligible items reach its bar."""
    counts = np.empty(len(rows), dtype=np.int64)
    for seat in range(len(rows)):
        own, allowed, bar, count = table[rows[seat]], eligible[groups[seat]], bars[seat], 0
        for item in range(len(own)):
            count += (own[item] >= bar) & allowed[item]
        counts[seat] = count
    return counts


@kernel
def _splits_above(values: Floats, bundles: Ints, totals: Floats) -> Bools:
    """Whether each row of values splits into that many bundles, all worth more than the total."""
    k = values.shape[1]
    splits = np.empty(len(values), dtype=np.bool_)
    # For each subset of the items: the most bundles that it fills, then the most left over.
    filled, spare = np.empty(1 << k, dtype=np.int64), np.empty(1 << k)
    filled[0], spare[0] = 0, 0.0
    for row in range(len(values)):
        splits[row] = False
        for subset in range(1, 1 << k):
            most, left = -1, 0.0
            for item in range(k):
                if subset >> item & 1:
                    before = subset ^ (1 << item)
                    count, rest = filled[before], spare[before] + values[row, item]
                    if rest > totals[row]:
                        count, rest = count + 1, 0.0
                    if count > most or (count == most and rest > left):
                        most, left = count, rest
            filled[subset], spare[subset] = most, left
            if most >= bundles[row]:
                splits[row] = True
                break
    return splits
