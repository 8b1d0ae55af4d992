"""Measures from fair division: the share of members who get what they are owed."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.metrics.base import METRICS, Metric
from evenhand.metrics.outcome import Outcome
from evenhand.strategies.fair_lists import Covering, EnvyFree, FairProp

LONGEST_PARTITIONED = 16
"""The best split of k items takes 2^k steps to find."""
_NOISE = 1e-9


def _covered(outcome: Outcome, rule: Covering) -> Floats:
    satisfies = outcome.panel.once(rule, lambda: rule.satisfies(outcome.panel))
    cells = np.arange(len(satisfies)) * outcome.panel.width + outcome.lists
    covered = (satisfies.take(cells) & (outcome.lists >= 0)).any(axis=0)
    return np.asarray(covered, dtype=np.float64)


@METRICS.register
@dataclass(frozen=True)
class Proportionality(Metric):
    """The share of members who get an item from their own top tenth (Serbos et al. 2017)."""

    name = "proportionality"

    def values(self, outcome: Outcome) -> Floats:
        return _covered(outcome, FairProp())


@METRICS.register
@dataclass(frozen=True)
class EnvyFreeness(Metric):
    """The share of members who get an item that they are among the keenest on (Serbos et al.)."""

    name = "envy-freeness"

    def values(self, outcome: Outcome) -> Floats:
        return _covered(outcome, EnvyFree())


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
def _splits_above(values: Floats, bundles: Ints, totals: Floats) -> Bools:
    """Whether each row of values splits into that many bundles, all worth more than the total."""
    k = values.shape[1]
    splits = np.empty(len(values), dtype=np.bool_)
    # For each subset of the items: the most bundles that it fills, then the most left over.
    filled, spare = np.zeros(1 << k, dtype=np.int64), np.zeros(1 << k)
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
