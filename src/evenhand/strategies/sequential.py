"""Fairness over time: the past becomes members' weights."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, owners_of
from evenhand.core.compute.ranking import rounded
from evenhand.core.panel import Panel, Slates
from evenhand.strategies.aggregates import Average
from evenhand.strategies.balanced import FLOOR, Balanced, floors
from evenhand.strategies.base import STRATEGIES, Greedy, Strategy
from evenhand.strategies.fair_lists import due_gains, with_utilities
from evenhand.strategies.shortlist_proofs import (
    RemainderBounds,
    ShortlistPlan,
    beats,
    highest_sum,
    picks_favourites,
)
from evenhand.strategies.welfare import Welfare

_LARGEST_EXPONENT = 20.0


@dataclass(frozen=True)
class Pace:
    """How `balanced` repays whoever has been giving way."""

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

    def take(self, seats: Ints) -> "Past":
        return Past(*(column[seats] for column in vars(self).values()))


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
    strategy: Strategy, past: Past, offsets: Ints, pace: Pace = PACE, taken: int = 1
) -> tuple[Strategy, Floats | None]:
    """The rule and the seats' weights after this past. No weights: the past changes nothing.

    `taken` is how many items the group took each time. A ledger records one.
    """
    ranker = strategy.ranker
    if np.isnan(past.last).all():
        return strategy, None
    if isinstance(ranker, Ltp) and ranker is strategy:
        return _LtpAfterPast(), _claims(past, offsets)
    if isinstance(ranker, PeriodicFai):
        return strategy, _next_in_turn(past, offsets, taken)
    if not isinstance(ranker, Balanced | Sequential):
        return strategy, None
    if isinstance(ranker, Sequential):
        return strategy, ranker.weights(past, offsets)
    # Someone counts as owed if their balance is above zero or above their company's mean.
    # The exponent follows `fairness`, so that 0 stays "best on average" whatever the past.
    even = np.minimum(_group_mean(past.balance, offsets), 0)
    exponent = pace.rate * ranker.fairness * (past.balance - even)
    # Scaled rather than cut off, so that the larger of two large balances still counts for more.
    steepest = np.maximum.reduceat(np.abs(exponent), offsets[:-1])[owners_of(offsets)]
    weights = np.exp(exponent / np.maximum(steepest / _LARGEST_EXPONENT, 1.0))
    return _repaying(ranker.fairness, pace.horizon) if ranker is strategy else strategy, weights


@dataclass(frozen=True)
class Repaying(Balanced):
    """Choose the list that serves everyone well, counting most whoever has been giving way.

    The first place is the turn. A shortfall can be made up later, so one pick need not be even on
    its own: insisting on that buys the same lukewarm compromise every evening. It bears only
    1 / (1 + horizon) of the aversion to inequality, and the weights do the rest.

    The other places keep that turn from costing anyone else who is owed. Each member is measured
    against what they would have got with no past, and all who are owed, with a weight of 1 or more,
    count alike. So whoever has been getting their way pays.
    """

    name: ClassVar[str] = Balanced.name
    horizon: float = PACE.horizon

    @property
    def spec(self) -> str:
        return _balanced(self.fairness).spec

    def screen(self, k: int) -> ShortlistPlan:
        plan = super().screen(k)

        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            (equal, usual), keyed = self._without_past(panel, k), np.ones(len(panel.rows))
            proven = _balanced(self.fairness)._proven(equal, usual, keyed, rest)
            return proven & self._proven(panel, slates, keyed, rest)

        return plan if k == 1 else replace(plan, key="sum", proof=proof)

    def _of_first(self, panel: Panel) -> Welfare:
        alpha = self.fairness / (1 + self.horizon)
        return Welfare.of(panel, panel.weights, floors(panel, 1), alpha, 1)

    def _of_list(self, panel: Panel, k: int) -> Welfare:
        usual = np.fmax(panel.satisfaction(self._without_past(panel, k)[1].items, k), 0)
        # Doubled aversion keeps one member's gain from excusing another's loss. Even the lowest
        # weight leaves a member's level at about 70% of the others'.
        weights = np.minimum(np.maximum(panel.weights, 2**-self.fairness), 1.0)
        return Welfare.of(panel, weights, FLOOR + 1 - usual, 2 * self.fairness, k)

    def _without_past(self, panel: Panel, k: int) -> tuple[Panel, Slates]:
        """The panel with equal weights, and its lists."""

        def decided() -> tuple[Panel, Slates]:
            equal = panel.reweighted(np.ones(len(panel.rows)))
            return equal, _balanced(self.fairness).select(equal, k)

        return panel.once((Repaying, self.fairness, k), decided)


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


@STRATEGIES.register
@dataclass(frozen=True)
class Ltp(Greedy):
    """Keep the members' shares in step across lists and within each (Dokoupil, Peska 2026)."""

    name: ClassVar[str] = "ltp"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "anonymity")

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        scaled = _as_satisfaction(panel, k, panel.weights)
        return due_gains(scaled, scaled.totals(above))

    def screen(self, k: int) -> ShortlistPlan:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            # No member gains more from an item than its utility over their best total.
            best = panel.best_totals(k)
            most = highest_sum(panel, 1 / np.where(best > 0, best, np.inf), rest)
            return beats(slates.scores.min(axis=1), most)

        return ShortlistPlan("sum", 40 * k + 100, proof=proof)


@dataclass(frozen=True)
class _LtpAfterPast(Ltp):
    """`ltp` where the weights are the members' `_claims`, and everyone is due the same share."""

    name: ClassVar[str] = Ltp.name

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        scaled = _as_satisfaction(panel, k, np.ones(len(panel.rows)))
        # A member's state is their satisfaction so far over the number of past rounds. Only its
        # differences within the group matter.
        rounds = _group_mean(panel.weights, panel.offsets)
        return due_gains(scaled, (scaled.totals(above) - panel.weights) / rounds)


def _as_satisfaction(panel: Panel, k: int, weights: Floats) -> Panel:
    """Utilities over each member's best total, which is the scale on which the past is kept."""

    def scaled() -> Panel:
        best = panel.best_totals(k)
        utilities = panel.utilities / np.where(best > 0, best, np.inf)[:, None]
        return replace(with_utilities(panel, utilities), weights=weights)

    return panel.once((Ltp, k, weights is panel.weights), scaled)


def _claims(past: Past, offsets: Ints) -> Floats:
    """One for each past round, plus the member's shortfall over those rounds."""
    mean = _with_newcomers(past.mean, offsets)
    rounds = np.maximum(_group_mean(past.count, offsets), 1)
    return np.asarray(rounds * (1 + _group_mean(mean, offsets) - mean))


@STRATEGIES.register
@dataclass(frozen=True)
class PeriodicFai(Greedy):
    """Members take turns to pick, and each list goes on from where the last one stopped."""

    name: ClassVar[str] = "periodic-fai"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "monotonicity")
    takes_turns: ClassVar[bool] = True

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        return np.asarray(panel.table[panel.rows[self._pickers(panel, above.shape[1])]])

    def backers(self, panel: Panel, above: Ints, item: int, k: int) -> Bools:
        return np.asarray(np.arange(len(panel.rows)) == self._pickers(panel, len(above))[0])

    def screen(self, k: int) -> ShortlistPlan:
        return ShortlistPlan(proof=picks_favourites)

    def _pickers(self, panel: Panel, place: int) -> Ints:
        """Each group's seat that picks for a place. The first of the heaviest members starts."""
        starts = panel.offsets[:-1]
        heaviest = np.lexsort((-panel.weights, panel.owners))[starts]
        return np.asarray(starts + (heaviest - starts + place) % panel.sizes)


def _next_in_turn(past: Past, offsets: Ints, taken: int) -> Floats:
    """A weight of 2 for whoever follows the last pick that was taken, and 1 for the others."""
    owners = owners_of(offsets)
    picks = taken * np.minimum.reduceat(past.count, offsets[:-1]) % np.diff(offsets)
    return np.asarray(1.0 + (np.arange(len(owners)) == (offsets[:-1] + picks)[owners]))


def _group_mean(values: Floats, offsets: Ints) -> Floats:
    """For each seat, the mean of its group's values that are not NaN; 0 where all are."""
    known = ~np.isnan(values)
    totals = np.add.reduceat(np.where(known, values, 0.0), offsets[:-1])
    means = totals / np.maximum(np.add.reduceat(known, offsets[:-1]), 1)
    return np.repeat(means, offsets[1:] - offsets[:-1])


def _with_newcomers(values: Floats, offsets: Ints) -> Floats:
    """Someone with no past counts as the mean of the others."""
    return np.where(np.isnan(values), _group_mean(values, offsets), values)
