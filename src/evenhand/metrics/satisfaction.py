"""Decoupled measures of how well members are served, taking predicted utilities as true."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.metrics.base import METRICS, Metric
from evenhand.metrics.outcome import Outcome, discounts, ratio


@METRICS.register
@dataclass(frozen=True)
class Satisfaction(Metric):
    """What the list is worth to a member, as a share of their own best list (eq. 2.3)."""

    name, about = "satisfaction", "accuracy"

    def values(self, outcome: Outcome) -> Floats:
        return outcome.satisfaction


@METRICS.register
@dataclass(frozen=True)
class PredictedNdcg(Metric):
    """The nDCG of the list with a member's predicted utilities as the gains."""

    name, about = "predicted-ndcg", "accuracy"

    def values(self, outcome: Outcome) -> Floats:
        worth = discounts(outcome.k)
        return ratio(worth @ outcome.utilities, worth @ outcome.best)


@METRICS.register
@dataclass(frozen=True)
class MinSatisfaction(Metric):
    """The satisfaction of each group's worst-off member."""

    name = "min-satisfaction"

    def values(self, outcome: Outcome) -> Floats:
        return outcome.group_minimum(outcome.satisfaction)


@METRICS.register
@dataclass(frozen=True)
class ListConsensus(Metric):
    """One minus the variance of the members' utilities, averaged over the list (eq. 3.12)."""

    name = "consensus"

    def values(self, outcome: Outcome) -> Floats:
        sizes, utilities = outcome.panel.sizes, outcome.utilities
        squares = outcome.group_sum((utilities**2).sum(axis=0))
        squared_sums = np.sum([outcome.group_sum(place) ** 2 for place in utilities], axis=0)
        variances = (squares - squared_sums / sizes) / np.maximum(sizes - 1, 1)
        return 1 - ratio(variances, outcome.slates.lengths)
