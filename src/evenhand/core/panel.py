"""What a strategy sees of a chunk of groups, and what it answers."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, owners_of, take_ragged
from evenhand.core.compute import ranking, statistics
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property

Value = TypeVar("Value")

_FAINT = 1e-3
"""Below this total, which of two items that tie at 9 decimals is counted can show in a ratio."""


@dataclass(frozen=True, eq=False)
class Slates:
    """One list per group, padded with item -1 and score NaN."""

    items: Ints
    scores: Floats

    @classmethod
    def empty(cls, groups: int, k: int) -> "Slates":
        return cls(np.full((groups, k), -1, dtype=np.int32), np.full((groups, k), np.nan))

    def take(self, groups: Ints) -> "Slates":
        return Slates(self.items.take(groups, axis=0), self.scores.take(groups, axis=0))

    @property
    def lengths(self) -> Ints:
        return np.asarray((self.items >= 0).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Panel:
    """A seat is one member of one group; group g has seats `offsets[g]` to `offsets[g + 1]`.

    Columns are items in id order. Seats point into a table that may hold many other people, so
    read `utilities` or the statistics below rather than `table`.
    """

    offsets: Ints
    rows: Ints
    """Each seat's row of `table` and `known`."""
    table: Floats
    """Utilities from 0 to 1. An unknown one is 0."""
    known: Bools
    eligible: Bools
    """Groups x items."""
    weights: Floats
    """One for each seat, not rescaled, and never all zero within a group."""
    filled: Floats | None = None
    """Seats x items: utilities with unknowns filled, for the consensus term alone."""
    signal: Floats | None = None
    """What `Strategy.prepare` worked out. Its first axis is the group."""
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def single(cls, utilities: Floats, weights: Floats | None = None) -> "Panel":
        """One group from a members x items array, NaN where unknown, with every item eligible."""
        members, items = utilities.shape
        return cls(
            offsets=np.array([0, members], dtype=np.int64),
            rows=np.arange(members, dtype=np.int32),
            table=np.ascontiguousarray(np.nan_to_num(utilities), dtype=np.float64),
            known=np.ascontiguousarray(~np.isnan(utilities)),
            eligible=np.ones((1, items), dtype=np.bool_),
            weights=np.ones(members) if weights is None else np.asarray(weights, dtype=np.float64),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def width(self) -> int:
        return int(self.table.shape[1])

    @cached_property
    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def owners(self) -> Ints:
        """The group of each seat."""
        return owners_of(self.offsets)

    @cached_property
    def utilities(self) -> Floats:
        """Seats x items."""
        return self.table[self.rows]

    @cached_property
    def shares(self) -> Floats:
        """The weights, rescaled to sum to 1 in each group."""
        return self.weights / self.per_group(self.weights).repeat(self.sizes)

    def per_group(self, values: Floats) -> Floats:
        """Sum an array whose first axis is the seat over each group."""
        return np.add.reduceat(values, self.offsets[:-1], axis=0)

    def for_all(self, marks: Bools) -> Bools:
        """Whether each group has a mark for every seat."""
        return np.logical_and.reduceat(marks, self.offsets[:-1])

    def weighted_sum(self, weights: Floats, values: Floats | None = None) -> Floats:
        """Groups x items: the sum over seats of weight x utility, or of weight x `values`."""
        _require(weights, "Weights", seat=len(self.rows))
        if values is None:
            return statistics.weighted_sum(self.table, self.rows, self.offsets, weights)
        _require(values, "Values to sum", seat=len(self.rows), item=self.width)
        table = np.ascontiguousarray(values, dtype=np.float64)
        return statistics.weighted_sum(table, self._seats, self.offsets, weights)

    def count(self, votes: Bools, weighted: bool = True) -> Floats:
        """Groups x items: the weight, or the number, of the members who vote for each item."""
        _require(votes, "Votes", seat=len(self.rows), item=self.width)
        weights = self.weights if weighted else np.ones(len(self.rows))
        return statistics.weighted_sum(votes, self._seats, self.offsets, weights)

    def mean(self) -> Floats:
        return self.weighted_sum(self.shares)

    def minimum(self) -> Floats:
        return statistics.extreme(self.table, self.rows, self.offsets, False)

    def maximum(self) -> Floats:
        return statistics.extreme(self.table, self.rows, self.offsets, True)

    def consensus(self, sample: bool = True, exponents: Floats | None = None) -> Floats:
        """Groups x items: 1 - variance (eq. 3.12), to each group's exponent."""
        table, rows = (self.table, self.rows) if self.filled is None else (self.filled, self._seats)
        exponents = np.ones(len(self)) if exponents is None else exponents
        _require(exponents, "Exponents", group=len(self))
        return statistics.consensus(table, rows, self.offsets, None, exponents, sample)

    def mean_by_consensus(self, sample: bool, exponents: Floats) -> Floats:
        """The product of the two (eq. 3.14)."""
        if self.filled is not None:
            return self.mean() * self.consensus(sample, exponents)
        _require(exponents, "Exponents", group=len(self))
        seats = self.table, self.rows, self.offsets
        return statistics.consensus(*seats, self.shares, exponents, sample)

    def top(self, values: Floats, k: int, among: Bools | None = None) -> Slates:
        """Each group's k highest values under the tie rule. A value of NaN rules its item out."""
        _require(values, "A strategy's scores", group=len(self), item=self.width)
        values = np.ascontiguousarray(values, dtype=np.float64)
        among = self.eligible if among is None else among
        _require(among, "The items to choose among", group=len(self), item=self.width)
        return Slates(*ranking.top_items(values, among, self.table, self.rows, self.offsets, k))

    def favourites(self, k: int) -> Ints:
        """Seats x k: each member's best eligible, known items, ties by id, padded with -1."""
        arrays = self.table, self.known, self.rows, self.owners, self.eligible
        return self.once(("favourites", k), lambda: ranking.favourites(*arrays, k))

    def mask(self, lists: Ints) -> Bools:
        """Which items each padded list holds."""
        mask = np.zeros((len(lists), self.width), dtype=np.bool_)
        row, place = np.nonzero(lists >= 0)
        mask[row, lists[row, place]] = True
        return mask

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Work something out once for this panel, such as for all the rounds of a greedy rule."""
        if key not in self._memo:
            self._memo[key] = compute()
        return cast("Value", self._memo[key])

    def pick(self, items: Ints) -> Floats:
        """Each seat's utilities for its own row of `items`; 0 for the padding."""
        return np.where(items >= 0, self.table[self.rows[:, None], items], 0.0)

    def totals(self, lists: Ints) -> Floats:
        """Each seat's total utility over its group's list."""
        return np.asarray(self.pick(lists[self.owners]).sum(axis=1))

    def best_totals(self, k: int) -> Floats:
        """Each seat's total utility over its own best k eligible items.

        It is 0 where they are all 0 at 9 decimals, so that nothing is divided by rounding noise.
        """
        return self.once(("best", k), lambda: self._best_totals(k))

    def _best_totals(self, k: int) -> Floats:
        favourites = self.pick(self.favourites(k))
        totals: Floats = favourites.sum(axis=1)
        if (faint := totals < _FAINT).any():
            totals[faint] = 0.0
            seats = np.flatnonzero(faint & (ranking.rounded(favourites[:, 0]) > 0))
            offered = self.table[self.rows[seats]] * self.eligible[self.owners[seats]]
            totals[seats] = np.sort(offered, axis=1)[:, -k:].sum(axis=1)
        return totals

    def satisfaction(self, lists: Ints, k: int) -> Floats:
        """Eq. 2.3 for each seat; NaN for a member whom no eligible item is worth anything to."""
        best = self.best_totals(k)
        return np.asarray(self.totals(lists) / np.where(best > 0, best, np.nan))

    def take(self, groups: Ints) -> "Panel":
        offsets, seats = take_ragged(self.offsets, groups)
        return replace(
            self,
            offsets=offsets,
            rows=self.rows[seats],
            eligible=self.eligible[groups],
            weights=self.weights[seats],
            filled=None if self.filled is None else self.filled[seats],
            signal=None if self.signal is None else self.signal[groups],
        )

    @property
    def _seats(self) -> Ints:
        return np.arange(len(self.rows), dtype=np.int32)


def _require(array: Floats | Bools, what: str, **axes: int) -> None:
    """Kernels do not check bounds, and a user's own strategy can hand them any array."""
    if np.shape(array) != (shape := tuple(axes.values())):
        raise InputError(
            f"{what} need a row for each {' and a column for each '.join(axes)}: the shape "
            f"{shape} here, not {getattr(array, 'shape', type(array).__name__)}. "
            "A panel holds many groups, and panel.per_group sums seats into groups."
        )
