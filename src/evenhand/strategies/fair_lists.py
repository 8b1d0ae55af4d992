"""Lists that are fair as a whole: each next item makes up for those above it."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.core.compute.ranking import rounded
from evenhand.core.options import option
from evenhand.core.panel import Panel, Slates
from evenhand.strategies.base import ORDERLY, STRATEGIES, Greedy
from evenhand.strategies.shortlist_proofs import (
    RemainderBounds,
    ShortlistPlan,
    beats,
    highest_sum,
    holds_favourites,
)

_FUNCTIONS = ("min", "variance", "jain", "min-max")


@STRATEGIES.register
@dataclass(frozen=True)
class FairLin(Greedy):
    """Blend the members' mean satisfaction with how evenly it is spread (Xiao et al. 2017)."""

    name: ClassVar[str] = "fair-lin"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "anonymity")
    lambda_: float = option(0.5, "The share of the gain that mean satisfaction makes up", 0, 1)
    fairness: Literal["min", "variance", "jain", "min-max"] = option(
        "min", "Evenness as the least satisfaction, 1 - variance, Jain's index or least over most"
    )

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        seats = panel.table, panel.rows, panel.offsets, panel.shares
        function = _FUNCTIONS.index(self.fairness)
        return _blend(*seats, panel.totals(above), panel.best_totals(k), self.lambda_, function)

    def screen(self, k: int) -> ShortlistPlan | None:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            # The bound is worked out only for groups in which everyone counts.
            proven = panel.for_all(panel.best_totals(k) > 0) & (rest.limits > -np.inf)
            best = np.where(proven[panel.owners], panel.best_totals(k), 1.0)
            so_far = np.cumsum(panel.pick(slates.items[panel.owners]), axis=1)
            so_far = np.column_stack([np.zeros(len(best)), so_far[:, :-1]]) / best[:, None]
            mean, least = _highest_mean_and_least(panel, so_far, best, rest)
            bounds = self.lambda_ * mean + (1 - self.lambda_) * least
            return np.asarray(proven & beats(slates.scores, bounds).all(axis=1))

        plan = ShortlistPlan(
            "mean", 40 * k + 100, proof=proof, checks_slates=True, never_negative=True
        )
        # The other measures of evenness can rise when a member gets less.
        return plan if self.fairness == "min" else None


def _highest_mean_and_least(
    panel: Panel, so_far: Floats, best: Floats, rest: RemainderBounds
) -> tuple[Floats, Floats]:
    """Groups x places: bounds on the mean and the least satisfaction after one more item from
    outside the shortlist. `so_far` is seats x places: the satisfaction from the items above.
    """
    shares, starts, limits = panel.shares, panel.offsets[:-1], np.maximum(rest.limits, 0)
    rise = highest_sum(panel, 1 / best, rest, shares)
    mean = panel.per_group(shares[:, None] * so_far) + rise[:, None]
    # The least is at most the level to which the limit could lift any set of members together.
    least = np.minimum.reduceat(so_far + (rest.ceilings / best)[:, None], starts)
    for _ in range(3):
        cost = (shares * best)[:, None] * (so_far < least[panel.owners])
        held, whole = panel.per_group(cost * so_far) + limits[:, None], panel.per_group(cost)
        least = np.fmin(least, held / np.where(whole > 0, whole, np.nan))
    return mean, least


@dataclass(frozen=True)
class Covering(Greedy):
    """Add the item that completes the due of the most members (Serbos et al. 2017)."""

    m: int = option(1, "How many satisfying items each member is due", 1)
    fraction: float = option(0.1, "How large the top is; at least one, and ties count", 0, 1)

    @abstractmethod
    def _satisfies(self, panel: Panel) -> Bools:
        """Seats x items: whether the item counts toward the member's due."""

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        satisfies = panel.once(self, lambda: self._satisfies(panel))
        lists = above[panel.owners]
        given = (np.take_along_axis(satisfies, lists, axis=1) & (lists >= 0)).sum(axis=1)
        return panel.reweighted(panel.weights * (given == self.m - 1)).count(satisfies)

    def backers(self, panel: Panel, above: Ints, item: int, k: int) -> Bools:
        satisfies = panel.once(self, lambda: self._satisfies(panel))
        return np.asarray(satisfies[:, item] & (satisfies[:, above].sum(axis=1) == self.m - 1))

    def _top_size(self, among: Ints) -> Ints:
        return np.maximum(np.floor(self.fraction * among + 1e-9), 1).astype(np.int64)


@STRATEGIES.register
@dataclass(frozen=True)
class FairProp(Covering):
    """Give as many members as possible an item from their own top tenth (Serbos et al. 2017)."""

    name: ClassVar[str] = "fair-prop"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "anonymity")

    def _satisfies(self, panel: Panel) -> Bools:
        keys = np.where(panel.eligible[panel.owners], rounded(panel.utilities), -np.inf)
        size = self._top_size(panel.eligible.sum(axis=1))[panel.owners]
        # One partition at the largest top leaves only that many keys to sort.
        top = np.partition(keys, -size.max(), axis=1)[:, -size.max() :]
        cutoff = np.sort(top, axis=1)[np.arange(len(keys)), -size]
        return np.asarray((keys >= cutoff[:, None]) & panel.known[panel.rows])


@STRATEGIES.register
@dataclass(frozen=True)
class EnvyFree(Covering):
    """Give as many members as possible an item that they like the most of all the members."""

    name: ClassVar[str] = "envy-free"
    guarantees: ClassVar[tuple[str, ...]] = ("anonymity",)

    def _satisfies(self, panel: Panel) -> Bools:
        keys, cutoffs = rounded(panel.utilities), rounded(panel.maximum())
        sizes = self._top_size(panel.sizes)
        for group in np.flatnonzero(sizes > 1):
            members = keys[panel.offsets[group] : panel.offsets[group + 1]]
            cutoffs[group] = np.partition(members, -sizes[group], axis=0)[-sizes[group]]
        return np.asarray((keys >= cutoffs[panel.owners]) & panel.known[panel.rows])


@STRATEGIES.register
@dataclass(frozen=True)
class Gfar(Greedy):
    """Raise each member's chance of finding something they like, early on (Kaya et al. 2020)."""

    name: ClassVar[str] = "gfar"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "anonymity")
    top: int = option(20, "How many of a member's best items have any chance", 2, 10_000)

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        cells, chances = panel.once(self, lambda: self._chances(panel))
        unmet = panel.weights.copy()
        if above.shape[1]:
            seat, place = np.divmod(np.flatnonzero(panel.mask(above).take(cells)), cells.shape[1])
            np.multiply.at(unmet, seat, 1 - chances[seat, place])
        gains = np.bincount(cells.ravel(), (chances * unmet[:, None]).ravel(), panel.eligible.size)
        return gains.astype(np.float64, copy=False).reshape(panel.eligible.shape)

    def _chances(self, panel: Panel) -> tuple[Ints, Floats]:
        """Seats x their top items: each one's cell in a groups x items table, and its chance."""
        items = panel.favourites(min(self.top, panel.width))
        points = (self.top - 1.0 - np.arange(items.shape[1])) * (items >= 0)
        cells = panel.owners[:, None] * np.int64(panel.width) + np.maximum(items, 0)
        return cells, points / np.maximum(points.sum(axis=1, keepdims=True), 1)

    def backers(self, panel: Panel, above: Ints, item: int, k: int) -> Bools:
        # The last of a member's top items is given no chance.
        chanced = panel.favourites(min(self.top, panel.width))[:, : self.top - 1]
        return np.asarray((chanced == item).any(axis=1))

    def screen(self, k: int) -> ShortlistPlan:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            # An item in no one's top gains nothing.
            return holds_favourites(panel, self.top, rest) & beats(slates.scores.min(axis=1), 0)

        return ShortlistPlan(favourites=self.top, proof=proof)


@STRATEGIES.register
@dataclass(frozen=True)
class EpFuzzda(Greedy):
    """Keep each member's share of the list's utility close to their due (Malecek, Peska 2021)."""

    name: ClassVar[str] = "ep-fuzzda"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        return due_gains(panel, panel.totals(above))

    def screen(self, k: int) -> ShortlistPlan:
        # No member gains more from an item than its utility.
        return ShortlistPlan("sum", 40 * k + 100, never_negative=True)


@STRATEGIES.register
@dataclass(frozen=True)
class Rlprop(Greedy):
    """Keep each member's share of the list close to their due, by rank (Peska, Dokoupil 2022)."""

    name: ClassVar[str] = "rlprop"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "anonymity")
    normalise: Literal["quantile", "none"] = option(
        "quantile", "Replace each utility by its quantile for the member. With none it is ep-fuzzda"
    )

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        if self.normalise == "quantile":
            plain = panel
            panel = plain.once(Rlprop, lambda: with_utilities(plain, _quantiles(plain)))
        return due_gains(panel, panel.totals(above))


def due_gains(panel: Panel, totals: Floats) -> Floats:
    """Groups x items: the utility that each item gives members up to their share of the total."""
    sums = panel.once(due_gains, lambda: panel.weighted_sum(np.ones(len(panel.rows))))
    return _due_utility(panel.table, panel.rows, panel.offsets, panel.shares, totals, sums)


def with_utilities(panel: Panel, utilities: Floats) -> Panel:
    """The same groups with other utilities, seats x items."""
    seats = np.arange(len(utilities), dtype=np.int32)
    return replace(panel, table=utilities, known=panel.known[panel.rows], rows=seats)


def _quantiles(panel: Panel) -> Floats:
    """Each utility's rank among the member's eligible ones, ties averaged, over their number."""
    ranks = panel.mid_ranks()
    ranks += 1
    ranks /= np.maximum(panel.eligible.sum(axis=1), 1)[panel.owners, None]
    return ranks


@kernel
def _blend(
    table: Floats,
    rows: Ints,
    offsets: Ints,
    shares: Floats,
    totals: Floats,
    bests: Floats,
    weight: float,
    function: int,
) -> Floats:
    width = table.shape[1]
    gains = np.empty((len(offsets) - 1, width))
    sums, squares, least, most = np.empty(width), np.empty(width), np.empty(width), np.empty(width)
    for group in range(len(gains)):
        gain, members, share_sum = gains[group], 0, 0.0
        for item in range(width):
            gain[item] = sums[item] = squares[item] = most[item] = 0.0
            least[item] = np.inf
        for seat in range(offsets[group], offsets[group + 1]):
            if bests[seat] > 0:
                row, total, per_best = table[rows[seat]], totals[seat], 1 / bests[seat]
                members, share = members + 1, shares[seat]
                share_sum += share
                for item in range(width):
                    satisfaction = (total + row[item]) * per_best
                    gain[item] += share * satisfaction
                    sums[item] += satisfaction
                    squares[item] += satisfaction * satisfaction
                    least[item] = satisfaction if satisfaction < least[item] else least[item]
                    most[item] = satisfaction if satisfaction > most[item] else most[item]
        scale = weight / share_sum if share_sum > 0 else 0.0
        for item in range(width if members else 0):
            # Where no one has anything, the two ratios are 0: an empty list is not a fair one.
            if function == 0:
                evenness = least[item]
            elif function == 1:
                evenness = 1 - squares[item] / members + (sums[item] / members) ** 2
            elif most[item] == 0:
                evenness = 0.0
            elif function == 2:
                evenness = sums[item] ** 2 / (members * squares[item])
            else:
                evenness = least[item] / most[item]
            gain[item] = scale * gain[item] + (1 - weight) * evenness
    return gains


@kernel
def _due_utility(
    table: Floats, rows: Ints, offsets: Ints, shares: Floats, totals: Floats, sums: Floats
) -> Floats:
    gains = np.empty(sums.shape)
    for group in range(len(gains)):
        gain, added, first, listed = gains[group], sums[group], offsets[group], 0.0
        for seat in range(first, offsets[group + 1]):
            listed += totals[seat]
        for seat in range(first, offsets[group + 1]):
            row, total, share = table[rows[seat]], totals[seat], shares[seat]
            for item in range(len(gain)):
                due = share * (listed + added[item]) - total
                due = due if due > 0 else 0.0
                due = due if due < row[item] else row[item]
                gain[item] = due + (gain[item] if seat > first else 0.0)
    return gains
