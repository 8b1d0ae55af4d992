"""Gaps between two segments' means, where a person or an item is the unit of chance."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from evenhand.auditing.findings import MEASURES
from evenhand.auditing.statistic import Observed, Statistic, layers
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.evaluation.intervals import LEVEL
from evenhand.metrics.outcome import ratio


@dataclass(frozen=True, eq=False)
class Means(Statistic):
    """A side's mean is the sum of its units' totals over the sum of their counts."""

    measures: tuple[str, ...]
    units: Ints
    totals: Floats
    """Measures x units."""
    counts: Floats

    @classmethod
    def of(cls, people: Ints, values: dict[str, Floats]) -> "Means":
        """One value for each person and measure. Whoever has a NaN is left out."""
        table = np.array(list(values.values()))
        kept = ~np.isnan(table).any(axis=0)
        return cls(tuple(values), people[kept], table[:, kept], np.ones(kept.sum()))

    def among(self, pool: Bools) -> Self:
        kept = pool[self.units]
        totals, counts = self.totals[:, kept], self.counts[kept]
        return replace(self, units=self.units[kept], totals=totals, counts=counts)

    def draw(self, inside: Floats) -> Floats:
        (own, others), variances = self._sides(inside)
        folded = np.array([[MEASURES[name].folded] for name in self.measures])
        gap, error = own - others, np.sqrt(variances.sum(axis=0)) + 1e-9
        value = np.where(folded, np.abs(gap), gap)
        return layers(value, level=error)

    def mirrored(self, drawn: Floats) -> Floats:
        signs = np.array([[1 if MEASURES[name].folded else -1] for name in self.measures])
        return layers(signs * drawn[0], drawn[1], drawn[2])

    def observe(self, inside: Bools, random: np.random.Generator) -> list[Observed]:
        """Welch's interval. For a folded measure it is folded too, and so may start at 0."""
        from scipy.special import stdtrit

        (own, others), variances = (side[..., 0] for side in self._sides(1.0 * inside[:, None]))
        variances += 1e-100
        degrees = np.array(self.compared(inside))[:, None] - 1
        welch = variances.sum(axis=0) ** 2 / (variances**2 / degrees).sum(axis=0)
        reaches = stdtrit(welch, (1 + LEVEL) / 2) * np.sqrt(variances.sum(axis=0))
        observed = []
        for name, mean, other, reach in zip(self.measures, own, others, reaches, strict=True):
            gap, floor = (
                (abs(mean - other), 0.0) if MEASURES[name].folded else (mean - other, -np.inf)
            )
            observed.append(Observed(max(gap - reach, floor), gap + reach, mean, other))
        return observed

    def _sides(self, inside: Floats) -> tuple[Floats, Floats]:
        """Means and their variances, each as sides x measures x labellings."""
        count = np.broadcast_to(self.counts, self.totals.shape)
        # About the overall mean, so that the sums of squares lose no digits.
        overall = self.totals.sum(axis=1, keepdims=True) / self.counts.sum()
        total = self.totals - overall * count
        terms = np.stack([total, count, total**2, total * count, count**2, np.ones(count.shape)])
        own = (terms.reshape(-1, len(inside)) @ inside).reshape(len(terms), len(total), -1)
        x, w, xx, xw, ww, n = np.stack([own, terms.sum(axis=2, keepdims=True) - own], axis=1)
        mean = ratio(x, w)
        scatter = np.maximum(xx - 2 * mean * xw + mean**2 * ww, 0)
        # A few people who happen to agree are no proof of a small variance, so each side is
        # given two more degrees of freedom at the scatter of everyone.
        prior = 2 * (total**2).mean(axis=1, keepdims=True)
        return mean + overall, ratio((scatter + prior) * n / (n + 1), w**2)


@dataclass(frozen=True, eq=False)
class ExposureShares(Statistic):
    """A segment's share of exposure, minus its share of what would merit it."""

    measures: tuple[str, ...]
    units: Ints
    exposure: Floats
    merit: Floats

    def among(self, pool: Bools) -> Self:
        kept = pool[self.units]
        if not (self.exposure[kept].any() and self.merit[kept].any()):
            kept[:] = False
        exposure, merit = self.exposure[kept], self.merit[kept]
        return replace(self, units=self.units[kept], exposure=exposure, merit=merit)

    def draw(self, inside: Floats) -> Floats:
        return layers((self._surplus @ inside)[None])

    def observe(self, inside: Bools, random: np.random.Generator) -> list[Observed]:
        # The surpluses sum to 0, so the segment's sum is this multiple of a gap between means.
        factor = inside.sum() * (~inside).sum() / len(inside)
        means = Means(self.measures, self.units, factor * self._surplus[None], np.ones(len(inside)))
        (gap,) = means.observe(inside, random)
        # A few items hold most exposure. A small segment that has none of them looks steady, so
        # its interval is at least as wide as the scatter of all the items makes it.
        value = self._surplus[inside].sum()
        reach = NormalDist().inv_cdf((1 + LEVEL) / 2) * np.sqrt(factor) * self._surplus.std(ddof=1)
        low, high = min(gap.low, value - reach), max(gap.high, value + reach)
        own, merited = (part[inside].sum() / part.sum() for part in (self.exposure, self.merit))
        return [Observed(max(low, -merited), min(high, 1 - merited), own, merited)]

    @property
    def _surplus(self) -> Floats:
        return np.asarray(self.exposure / self.exposure.sum() - self.merit / self.merit.sum())
