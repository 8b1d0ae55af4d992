"""Fairness over time: the past becomes members' weights."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Floats, Ints, owners_of
from evenhand.core.compute.ranking import rounded
from evenhand.core.panel import Panel, Slates
from evenhand.strategies.aggregates import Average
from evenhand.strategies.balanced import Balanced
from evenhand.strategies.base import STRATEGIES, Strategy
from evenhand.strategies.shortlist_proofs import ShortlistPlan

_LARGEST_EXPONENT = 20.0


@dataclass(frozen=True)
class Pace:
    """How `balanced` repays. The defaults come from `python -m studies.rounds tune`."""

    rate: float = 0.8
    """How steeply a weight grows with the balance, for each unit of `fairness`."""
    kept: float = 0.97
    """The share of a balance that is left after one more choice."""
    horizon: float = 20.0
    """Over about how many later choices a shortfall can be made up."""


PACE = Pace()


@dataclass(frozen=True, eq=False)
class Past:
    """What earlier choices gave each seat. `mean` and `last` are NaN for someone with none."""

    balance: Floats
    """Positive for someone who has been giving way."""
    mean: Floats
    last: Floats
    count: Floats
    """How many choices counted."""

    @classmethod
    def of(cls, satisfaction: Floats, given: Floats, kept: float = PACE.kept) -> "Past":
        """From choices x seats, oldest first: satisfaction, and how far below the group's it was.

        A choice at which `given` is NaN did not count for that seat, and fades nothing.
        """
        counted = ~np.isnan(given)
        later = counted.sum(axis=0) - np.cumsum(counted, axis=0)
        count = np.where(counted.any(axis=0), counted.sum(axis=0), np.nan)
        return cls(
            balance=np.sum(given * kept**later, axis=0, where=counted),
            mean=np.sum(satisfaction, axis=0, where=counted) / count,
            last=np.sum(satisfaction, axis=0, where=counted & (later == 0)) + 0 * count,
            count=np.nan_to_num(count),
        )

    @classmethod
    def together(cls, pasts: list["Past"]) -> "Past":
        columns = zip(*(vars(past).values() for past in pasts), strict=True)
        return cls(*map(np.concatenate, columns))


def running_balance(given: Floats, kept: float = PACE.kept) -> Floats:
    """Choices x seats: `Past.balance` as it stood after each choice."""
    balances, balance = np.empty(given.shape), np.zeros(given.shape[1])
    for choice, shortfall in enumerate(given):
        balances[choice] = balance = np.where(
            np.isnan(shortfall), balance, kept * balance + shortfall
        )
    return balances


def given_way(satisfaction: Floats, offsets: Ints) -> Floats:
    """Each seat's shortfall from its group's mean; NaN unless two members can be compared."""
    known = np.add.reduceat(~np.isnan(satisfaction), offsets[:-1])[owners_of(offsets)]
    return np.where(known > 1, _group_mean(satisfaction, offsets) - satisfaction, np.nan)


def carried(
    strategy: Strategy, past: Past, offsets: Ints, pace: Pace = PACE
) -> tuple[Strategy, Floats | None]:
    """The rule and the seats' weights after this past. No weights: the past changes nothing."""
    ranker = strategy.ranker
    if not isinstance(ranker, Balanced | Sequential) or np.isnan(past.last).all():
        return strategy, None
    if isinstance(ranker, Sequential):
        return strategy, ranker.weights(past, offsets)
    # The exponent follows `fairness`, so that 0 stays "best on average" whatever the past.
    sizes = offsets[1:] - offsets[:-1]
    usual = (np.add.reduceat(past.balance, offsets[:-1]) / sizes).repeat(sizes)
    exponent = pace.rate * ranker.fairness * (past.balance - usual)
    # Scaled rather than cut off, so that the larger of two large balances still counts for more.
    steepest = np.maximum.reduceat(np.abs(exponent), offsets[:-1]).repeat(sizes)
    weights = np.exp(exponent / np.maximum(steepest / _LARGEST_EXPONENT, 1.0))
    return _repaying(ranker.fairness, pace.horizon) if ranker is strategy else strategy, weights


@dataclass(frozen=True)
class Repaying(Balanced):
    """Choose the list that serves everyone well, counting most whoever has been giving way.

    Where a shortfall can be made up later, one list need not be even on its own: insisting on it
    buys the same lukewarm compromise every evening. So the list bears only its share of the
    aversion to inequality, k / (k + horizon), and the weights do the rest. They order it too, as a
    group tends to take the first item.
    """

    name: ClassVar[str] = Balanced.name
    horizon: float = PACE.horizon

    @property
    def spec(self) -> str:
        return _balanced(self.fairness).spec

    def select(self, panel: Panel, k: int) -> Slates:
        listed = self._tonight(k)._searched(panel, k)[0]
        return panel.top(self.gains(panel, listed[:, :0], k), k, panel.mask(listed))

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        best = panel.best_totals(k)
        return panel.weighted_sum(panel.shares / np.where(best > 0, best, np.inf))

    def screen(self, k: int) -> ShortlistPlan:
        return self._tonight(k).screen(k)

    def _tonight(self, k: int) -> Balanced:
        return _balanced(self.fairness * k / (k + self.horizon))


# Options are checked on construction, which is a good part of a request's time.
_balanced, _repaying = lru_cache(Balanced), lru_cache(Repaying)


class Sequential(Average):
    """A mean whose weights come from the past. Without one it is `average`."""

    needs_past: ClassVar[bool] = True

    @abstractmethod
    def weights(self, past: Past, offsets: Ints) -> Floats:
        """Turn the past into weights.

        Args:
            past: What earlier choices gave each seat.
            offsets: Where each group's seats start.

        Returns:
            One for each seat, and never all zero within a group.
        """


@STRATEGIES.register
@dataclass(frozen=True)
class Sdaa(Sequential):
    """Lean the mean toward whoever was least satisfied last time (Stratigi et al. 2022)."""

    name: ClassVar[str] = "sdaa"

    def weights(self, past: Past, offsets: Ints) -> Floats:
        # (1 - a) x mean + a x the least satisfied member, with a last time's max - min.
        last, owners = _with_newcomers(past.last, offsets), owners_of(offsets)
        lowest = np.minimum.reduceat(last, offsets[:-1])[owners]
        gap = np.maximum.reduceat(last, offsets[:-1])[owners] - lowest
        least = (rounded(last) == rounded(lowest)).astype(np.float64)
        return np.asarray(1 - gap + gap * least / _group_mean(least, offsets))


@STRATEGIES.register
@dataclass(frozen=True)
class Siaa(Sequential):
    """Weight members by how little they got so far and last time (Stratigi et al. 2022)."""

    name: ClassVar[str] = "siaa"

    def weights(self, past: Past, offsets: Ints) -> Floats:
        mean, last = _with_newcomers(past.mean, offsets), _with_newcomers(past.last, offsets)
        highest = np.maximum.reduceat(last, offsets[:-1])[owners_of(offsets)]
        weights = (1 - mean) / 2 + (highest - last) / 2
        return np.where(rounded(_group_mean(weights, offsets)) > 0, weights, 1.0)


def _group_mean(values: Floats, offsets: Ints) -> Floats:
    """For each seat, the mean of its group's values that are not NaN; 0 where all are."""
    known = ~np.isnan(values)
    totals = np.add.reduceat(np.where(known, values, 0.0), offsets[:-1])
    means = totals / np.maximum(np.add.reduceat(known, offsets[:-1]), 1)
    return np.repeat(means, offsets[1:] - offsets[:-1])


def _with_newcomers(values: Floats, offsets: Ints) -> Floats:
    """Someone with no past counts as the mean of the others."""
    return np.where(np.isnan(values), _group_mean(values, offsets), values)
