"""Intervals for a mean over groups, when the same people recur across groups.

Two groups that share a member are not independent, so the variance of the mean is the sum of
e(g) e(h) over all pairs of groups with a member in common, e being a group's residual. With groups
that never overlap this is the cluster-robust variance, and with pairs it is the dyadic one.
"""

import math
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.groups import Groups
from evenhand.core.merging import fingerprints

LEVEL = 0.95
_MOST_PAIRS = 4_000_000
_MOST_LEVERAGE = 0.9
_FEWEST_UNANIMOUS = 6
"""Fewer groups than this all agree by chance more than one time in twenty."""
_NOISE = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A mean with its interval; all NaN if no group has a value."""

    mean: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > _NOISE or self.high < -_NOISE

    def to_dict(self) -> dict[str, float | None]:
        return {name: json_number(value) for name, value in vars(self).items()}


def json_number(value: float) -> float | None:
    return round(float(value), 9) + 0.0 if math.isfinite(value) else None


class Overlap:
    """Which of some groups share members. Build it once, and ask it about any number of means."""

    def __init__(self, groups: Groups) -> None:
        from scipy.sparse import csr_array

        _, first, self._set = np.unique(fingerprints(groups), True, True)
        sets = groups.take(first)
        people, seats = np.unique(sets.members, return_inverse=True)
        self._sizes = sets.sizes
        self._seats = csr_array(
            (np.ones(len(seats)), seats, sets.offsets), (len(sets), len(people))
        )
        self._neighbours = None
        if (np.bincount(seats).astype(np.float64) ** 2).sum() <= _MOST_PAIRS:
            self._neighbours = self._seats @ self._seats.T
            self._neighbours.data[:] = 1
        self._whole = self._design(np.bincount(self._set).astype(np.float64))

    @classmethod
    def independent(cls, cases: int) -> "Overlap":
        """As if every case had people of its own."""
        alone = np.arange(cases + 1, dtype=np.int64)
        return cls(Groups(alone, alone[:-1], np.zeros(cases, np.int64), np.full(cases, np.nan)))

    @property
    def separate(self) -> float:
        """About how many groups with no member in common these people would make."""
        return self._whole.separate

    def mean(self, values: Floats, ceiling: float = 1.0) -> Estimate:
        """For one value per group from 0 to `ceiling`, or NaN to leave the group out."""
        mean, width, separate = self._half_width(values / ceiling, LEVEL)
        share = min(max(mean, 0.0), 1.0)
        if not math.isfinite(width):
            return Estimate(mean * ceiling, mean * 0, mean * 0 + ceiling)
        # Wilson's interval at the effective sample size, which stays honest near 0 and 1.
        spread = share * (1 - share)
        pull = width**2 / spread if spread > _NOISE else 1.96**2 / separate
        half = math.sqrt(pull * spread + pull**2 / 4)
        low, high = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
        bounds = share, max(min(low, share), 0.0), min(max(high, share), 1.0)
        return Estimate(*(ceiling * bound for bound in bounds))

    def difference(self, values: Floats, ceiling: float = 1.0, level: float = LEVEL) -> Estimate:
        """For each group's difference between two values from 0 to `ceiling`."""
        mean, width, separate = self._half_width(values, level)
        if width < _NOISE < abs(mean) and separate < _FEWEST_UNANIMOUS:
            width = math.inf
        return Estimate(mean, max(mean - width, -ceiling), min(mean + width, ceiling))

    def _half_width(self, values: Floats, level: float) -> tuple[float, float, float]:
        """The mean, half the interval's width, and the number of separate groups."""
        design, missing = self._whole, np.isnan(values)
        if missing.all():
            return math.nan, math.nan, 0.0
        if missing.any():
            design = self._design(np.bincount(self._set, ~missing).astype(np.float64))
            values = np.where(missing, 0.0, values)
        sums = np.bincount(self._set, values) / design.cases
        mean = float(sums.sum())
        residuals = sums - mean * design.shares
        # Residuals are taken about the mean that they helped to make, which shrinks them.
        restored = residuals / np.sqrt(1 - design.leverage)
        alone = (residuals**2 / (1 - np.minimum(design.shares, _MOST_LEVERAGE))).sum()
        paired = max((restored * self._sum_over_neighbours(restored)).sum(), alone)
        # Where most groups overlap, that sum is too noisy to use. Summing person by person counts
        # a pair once for each member that it shares, which is too much but steady.
        by_person = ((self._seats.T @ residuals) ** 2 / (1 - design.presence)).sum()
        widths = (
            _quantile(level, design.unlinked - 1) * math.sqrt(paired + 1e-300),
            _quantile(level, design.separate - 1) * math.sqrt(max(by_person, alone) + 1e-300),
        )
        return mean, min(widths), design.separate

    def _sum_over_neighbours(self, values: Floats) -> Floats:
        """For each set of members, the sum of the values of all sets that overlap it."""
        if self._neighbours is not None:
            return np.asarray(self._neighbours @ values)
        return np.asarray(self._seats @ (self._seats.T @ values) - (self._sizes - 1) * values)

    def _design(self, counts: Floats | Ints) -> "_Design":
        shares = counts / counts.sum()
        leverage, presence = self._sum_over_neighbours(shares), self._seats.T @ shares
        return _Design(
            float(counts.sum()),
            shares,
            np.minimum(leverage, _MOST_LEVERAGE),
            np.minimum(presence, _MOST_LEVERAGE),
            unlinked=float(1 / (shares * leverage).sum()),
            separate=float(presence.sum() / (presence**2).sum()),
        )


@dataclass(frozen=True)
class _Design:
    cases: float
    shares: Floats
    """The share of the cases that each set of members has."""
    leverage: Floats
    """The share of the cases that overlap each set."""
    presence: Floats
    """The share of the cases that each person is in."""
    unlinked: float
    """One over the chance that two cases overlap."""
    separate: float


def _quantile(level: float, degrees: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + level) / 2)) if degrees > 1 - _NOISE else math.inf
