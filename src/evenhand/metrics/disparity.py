"""The thesis's fairness measures: two Gini coefficients, and three that weigh by influence."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.metrics.base import METRICS, Metric
from evenhand.metrics.outcome import Outcome


@METRICS.register
@dataclass(frozen=True)
class ScoreDisparity(Metric):
    """The Gini coefficient of the members' satisfaction (eq. 2.4)."""

    name, better = "score-disparity", "lower"

    def values(self, outcome: Outcome) -> Floats:
        return _gini(outcome.satisfaction, outcome.panel.offsets)


@METRICS.register
@dataclass(frozen=True)
class RecommendationDisparity(Metric):
    """The Gini coefficient of how much of their own top k the members get (eq. 2.6)."""

    name, better = "recommendation-disparity", "lower"

    def values(self, outcome: Outcome) -> Floats:
        return _gini(outcome.overlap, outcome.panel.offsets)


@METRICS.register
@dataclass(frozen=True)
class RankUnfairness(Metric):
    """How far listed items are from members' own ranks, weighed by lack of influence (eq. 4.7)."""

    name, better = "rank-unfairness", "lower"

    def values(self, outcome: Outcome) -> Floats:
        # An empty place counts as an item that nobody wanted, or a short list would look fair.
        places = np.arange(1, outcome.k + 1, dtype=np.int32)[:, None]
        return np.asarray(
            _lack_of_influence(outcome) * np.abs(outcome.own_ranks - places).sum(axis=0)
        )

    def ceiling(self, k: int) -> float:
        return float(sum(max(place - 1, k + 1 - place) for place in range(1, k + 1)))


@METRICS.register
@dataclass(frozen=True)
class MissUnfairness(Metric):
    """How many of members' own top k are left out, weighed by lack of influence (eq. 4.8)."""

    name, better = "miss-unfairness", "lower"

    def values(self, outcome: Outcome) -> Floats:
        return outcome.k * MissRateUnfairness().values(outcome)

    def ceiling(self, k: int) -> float:
        return k


@METRICS.register
@dataclass(frozen=True)
class MissRateUnfairness(Metric):
    """The share of members' own top k that is left out, weighed by lack of influence (eq. 4.9)."""

    name, better = "miss-rate-unfairness", "lower"

    def values(self, outcome: Outcome) -> Floats:
        return _lack_of_influence(outcome) * (1 - outcome.overlap)


def _lack_of_influence(outcome: Outcome) -> Floats | float:
    if (influence := outcome.influence) is None:
        return 1.0
    return 1 - np.fmax(influence, 0.0)


@kernel
def _gini(values: Floats, offsets: Ints) -> Floats:
    """Over the seats that are not NaN; 0 when they are all 0."""
    ginis = np.empty(len(offsets) - 1)
    for group in range(len(ginis)):
        count, total, gaps = 0, 0.0, 0.0
        for seat in range(offsets[group], offsets[group + 1]):
            if values[seat] >= 0:
                count, total = count + 1, total + values[seat]
                for other in range(offsets[group], seat):
                    if values[other] >= 0:
                        gaps += abs(values[seat] - values[other])
        ginis[group] = gaps / (count * total) if total > 0 else 0.0 if count else np.nan
    return ginis
