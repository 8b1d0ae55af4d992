"""Coupled measures: lists judged by held-out group choices, or by members' held-out likes."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.metrics.base import METRICS, Metric
from evenhand.metrics.outcome import Hits, Outcome, discounts, ratio


def _hits(outcome: Outcome) -> Hits:
    if outcome.hits is None:
        raise TypeError("This measure needs an outcome with held-out data.")
    return outcome.hits


def _likes(outcome: Outcome) -> Hits:
    return outcome.likes or _hits(outcome)


def _ndcg(hits: Hits) -> Floats:
    worth = discounts(k := hits.found.shape[1])
    ideal = np.append(0, np.cumsum(worth))[np.minimum(hits.relevant, k)]
    return ratio(hits.found @ worth, ideal)


@METRICS.register
@dataclass(frozen=True)
class Recall(Metric):
    """The share of held-out choices, or of a member's held-out likes, that are listed (eq. 2.2)."""

    name, about, coupled = "recall", "accuracy", True

    def values(self, outcome: Outcome) -> Floats:
        hits = _hits(outcome)
        return ratio(hits.found @ np.ones(outcome.k), hits.relevant)


@METRICS.register
@dataclass(frozen=True)
class Ndcg(Metric):
    """Held-out hits, worth less further down the list, against the best possible list."""

    name, about, coupled = "ndcg", "accuracy", True

    def values(self, outcome: Outcome) -> Floats:
        return _ndcg(_hits(outcome))


class OfLikes(Metric):
    """A measure of each member's own held-out likes.

    Without any, the group's one choice stands for them, and it only repeats recall or nDCG.
    """

    coupled = True


@METRICS.register
@dataclass(frozen=True)
class WorstOffNdcg(OfLikes):
    """The held-out nDCG of the member whom the list is predicted to satisfy least.

    Members who tie for last are averaged. A group is left out if they have no held-out like.
    """

    name = "worst-off-ndcg"

    def values(self, outcome: Outcome) -> Floats:
        ndcg = _ndcg(_likes(outcome))
        if _likes(outcome).chosen is not None:
            return ndcg
        satisfaction = outcome.satisfaction.round(9)
        least = satisfaction == outcome.group_minimum(satisfaction)[outcome.panel.owners]
        return outcome.group_mean(np.where(least, ndcg, np.nan))


@METRICS.register
@dataclass(frozen=True)
class ZeroRecall(OfLikes):
    """The share of members who find none of their held-out likes on the list."""

    name, better = "zero-recall", "lower"

    def values(self, outcome: Outcome) -> Floats:
        hits = _likes(outcome)
        return np.where(hits.relevant > 0, np.maximum(1 - hits.found.sum(axis=1), 0), np.nan)


@METRICS.register
@dataclass(frozen=True)
class MinNdcg(OfLikes):
    """The nDCG of the member whose held-out likes the list serves worst."""

    name = "min-ndcg"

    def values(self, outcome: Outcome) -> Floats:
        ndcg = _ndcg(_likes(outcome))
        return outcome.group_minimum(ndcg) if _likes(outcome).chosen is None else ndcg


@METRICS.register
@dataclass(frozen=True)
class FirstHit(OfLikes):
    """How early each member finds a held-out like: 1 / log2(1 + rank), or 0 without one."""

    name = "first-hit"

    def values(self, outcome: Outcome) -> Floats:
        hits = _likes(outcome)
        if hits.chosen is not None:
            return _ndcg(_likes(outcome))
        return np.where(hits.relevant > 0, (hits.found * discounts(outcome.k)).max(axis=1), np.nan)


@METRICS.register
@dataclass(frozen=True)
class LostToZeros(Metric):
    """The share of choices that were missed and that some member had no utility for (Table 4.2).

    Zeros are counted after filling, as in Tables 4.3 to 4.5.
    """

    name, better, about, coupled = "lost-to-zeros", "lower", "diagnosis", True

    def applies(self, outcome: Outcome) -> bool:
        return outcome.hits is not None and outcome.hits.chosen is not None

    def values(self, outcome: Outcome) -> Floats:
        panel, chosen = outcome.panel, np.asarray(_hits(outcome).chosen)
        own, filled = chosen[panel.owners], outcome.filled
        if filled is None:
            utilities = panel.table[panel.rows, own]
        else:
            utilities = filled[np.arange(len(own)), own]
        zeros = outcome.group_sum(1.0 * (utilities <= 0))
        return (1 - Recall().values(outcome)) * (zeros > 0)
