"""What a strategy sees of a chunk of groups, and what it answers."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, owners_of, picked, take_ragged
from evenhand.core.compute import ranking, statistics
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property

Value = TypeVar("Value")

_FAINT = 1e-3
"""Below this total, which of two items that tie at 9 decimals is counted can show in a ratio."""


@dataclass(frozen=True, eq=False)
class Slates:
    """One list for each group of a panel.

    Attributes:
        items: Groups x k: the panel's columns, best first, padded with -1.
        scores: Groups x k, padded with NaN.
    """

    items: Ints
    scores: Floats

    @classmethod
    def empty(cls, groups: int, k: int) -> "Slates":
        """Make lists with nothing in them.

        Args:
            groups: How many lists.
            k: How many places each has.

        Returns:
            Slates that are all padding.
        """
        return cls(np.full((groups, k), -1, dtype=np.int32), np.full((groups, k), np.nan))

    def take(self, groups: Ints) -> "Slates":
        """Pick out some lists.

        Args:
            groups: The groups' places.

        Returns:
            Their lists, in that order.
        """
        return Slates(self.items.take(groups, axis=0), self.scores.take(groups, axis=0))

    @property
    def lengths(self) -> Ints:
        """How many items each list has."""
        return np.asarray((self.items >= 0).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Panel:
    """What a strategy sees of a chunk of groups. A seat is one member of one group.

    Columns are items in id order. Seats point into a table that may hold many other people, so
    read `utilities` or the statistics rather than `table`.

    Attributes:
        offsets: Group g has seats `offsets[g]` to `offsets[g + 1]`.
        rows: Each seat's row of `table` and `known`.
        table: Utilities from 0 to 1. An unknown one is 0.
        known: Which utilities are known.
        eligible: Groups x items: what may be listed.
        weights: One for each seat, not rescaled, and never all zero within a group.
        filled: Seats x items: utilities with unknowns filled, for the consensus term alone.
        signal: What `Strategy.prepare` worked out. Its first axis is the group.
        expected_best: One for each seat: what the member's best item is expected to be worth,
            where someone who has been asked about only a few has probably not met it yet.
    """

    offsets: Ints
    rows: Ints
    table: Floats
    known: Bools
    eligible: Bools
    weights: Floats
    filled: Floats | None = None
    signal: Floats | None = None
    expected_best: Floats | None = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _own: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    """Each member's favourites and best totals, which no weight changes."""

    @classmethod
    def single(cls, utilities: Floats, weights: Floats | None = None) -> "Panel":
        """Make a panel of one group, with every item eligible.

        Args:
            utilities: Members x items, NaN where unknown.
            weights: One for each member; equal by default.

        Returns:
            The panel.
        """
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
        """How many items there are."""
        return int(self.table.shape[1])

    @cached_property
    def sizes(self) -> Ints:
        """How many members each group has."""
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
        """Sum over each group's seats.

        Args:
            values: An array whose first axis is the seat.

        Returns:
            An array whose first axis is the group.
        """
        return np.add.reduceat(values, self.offsets[:-1], axis=0)

    def for_all(self, marks: Bools) -> Bools:
        """Test whether all of a group agree.

        Args:
            marks: One for each seat.

        Returns:
            For each group, whether every seat is marked.
        """
        return np.logical_and.reduceat(marks, self.offsets[:-1])

    def weighted_sum(self, weights: Floats, values: Floats | None = None) -> Floats:
        """Sum weight x utility over each group's seats.

        Args:
            weights: One for each seat.
            values: Seats x items, in place of the utilities.

        Returns:
            Groups x items.

        Raises:
            InputError: An array has the wrong shape.
        """
        require_shape(weights, "Weights", seat=len(self.rows))
        if values is None:
            return statistics.weighted_sum(self.table, self.rows, self.offsets, weights)
        require_shape(values, "Values to sum", seat=len(self.rows), item=self.width)
        table = np.ascontiguousarray(values, dtype=np.float64)
        return statistics.weighted_sum(table, self._seats, self.offsets, weights)

    def count(self, votes: Bools, weighted: bool = True) -> Floats:
        """Count votes.

        Args:
            votes: Seats x items.
            weighted: Whether a vote counts by its member's weight.

        Returns:
            Groups x items.

        Raises:
            InputError: The votes have the wrong shape.
        """
        require_shape(votes, "Votes", seat=len(self.rows), item=self.width)
        weights = self.weights if weighted else np.ones(len(self.rows))
        return statistics.weighted_sum(votes, self._seats, self.offsets, weights)

    def mean(self) -> Floats:
        """Groups x items: the members' mean utility, by their weights."""
        return self.weighted_sum(self.shares)

    def minimum(self) -> Floats:
        """Groups x items: the lowest member's utility."""
        return statistics.extreme(self.table, self.rows, self.offsets, False)

    def maximum(self) -> Floats:
        """Groups x items: the highest member's utility."""
        return statistics.extreme(self.table, self.rows, self.offsets, True)

    def consensus(self, sample: bool = True, exponents: Floats | None = None) -> Floats:
        """Measure agreement as 1 - the variance of the members' utilities (eq. 3.12).

        Args:
            sample: Whether the variance divides by n - 1, and not by n.
            exponents: A power to raise it to, for each group.

        Returns:
            Groups x items.
        """
        table, rows = (self.table, self.rows) if self.filled is None else (self.filled, self._seats)
        exponents = np.ones(len(self)) if exponents is None else exponents
        require_shape(exponents, "Exponents", group=len(self))
        return statistics.consensus(table, rows, self.offsets, None, exponents, sample)

    def mean_by_consensus(self, sample: bool, exponents: Floats) -> Floats:
        """Multiply the mean by the consensus (eq. 3.14), in one pass.

        Args:
            sample: As for `consensus`.
            exponents: As for `consensus`.

        Returns:
            Groups x items.
        """
        if self.filled is not None:
            return self.mean() * self.consensus(sample, exponents)
        require_shape(exponents, "Exponents", group=len(self))
        seats = self.table, self.rows, self.offsets
        return statistics.consensus(*seats, self.shares, exponents, sample)

    def top(self, values: Floats, k: int, among: Bools | None = None) -> Slates:
        """Rank items by value, then by the sum of utilities, then by id.

        Args:
            values: Groups x items. NaN rules an item out.
            k: How many to take.
            among: Groups x items: the candidates. By default, the eligible items.

        Returns:
            Each group's k best.

        Raises:
            InputError: An array has the wrong shape.
        """
        require_shape(values, "A strategy's scores", group=len(self), item=self.width)
        values = np.ascontiguousarray(values, dtype=np.float64)
        among = self.eligible if among is None else among
        require_shape(among, "The items to choose among", group=len(self), item=self.width)
        return Slates(*ranking.top_items(values, among, self.table, self.rows, self.offsets, k))

    def favourites(self, k: int) -> Ints:
        """Find each member's best eligible, known items. Ties go by id.

        Args:
            k: How many to take.

        Returns:
            Seats x k, padded with -1.
        """
        arrays = self.table, self.known, self.rows, self.owners, self.eligible
        longest = self._own.get("favourites")
        if longest is None or longest.shape[1] < k:
            longest = self._own["favourites"] = ranking.favourites(*arrays, k)
        return np.ascontiguousarray(longest[:, :k])

    def mid_ranks(self) -> Floats:
        """Count, for each member and item, the eligible items that are worth less to them.

        Returns:
            Seats x items. Each other item of equal worth adds a half. One that is not eligible
            ranks above all that are.
        """
        return ranking.mid_ranks(self.table, self.rows, self.owners, self.eligible)

    def mask(self, lists: Ints) -> Bools:
        """Mark the items on lists.

        Args:
            lists: Rows of items, padded with -1.

        Returns:
            Lists x items.
        """
        mask = np.zeros((len(lists), self.width), dtype=np.bool_)
        row, place = np.nonzero(lists >= 0)
        mask[row, lists[row, place]] = True
        return mask

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Work something out once for this panel, such as for all the rounds of a greedy rule.

        Args:
            key: What to remember it under.
            compute: Called if it is not yet known.

        Returns:
            What `compute` returned.
        """
        if key not in self._memo:
            self._memo[key] = compute()
        return cast("Value", self._memo[key])

    def pick(self, items: Ints) -> Floats:
        """Look up each seat's utilities for items of its own.

        Args:
            items: A row for each seat, padded with -1.

        Returns:
            The utilities in the same shape, with 0 for the padding.
        """
        if not self.width:
            return np.zeros(items.shape)
        return picked(self.table, self.rows[:, None], items)

    def totals(self, lists: Ints) -> Floats:
        """Add up what lists give their members.

        Args:
            lists: A row of items for each group, padded with -1.

        Returns:
            Each seat's total utility.

        Raises:
            InputError: The lists have the wrong shape.
        """
        require_shape(lists, "Lists", group=len(self), place=lists.shape[-1])
        return statistics.totals(self.table, self.rows, lists, self.owners)

    def best_totals(self, k: int) -> Floats:
        """Add up what the best list for each member alone would give them.

        Args:
            k: The list's length.

        Returns:
            Each seat's total. It is 0 where every utility is 0 at 9 decimals, so that nothing
            is divided by rounding noise.
        """
        if k not in self._own:
            self._own[k] = self._best_totals(k)
        return cast("Floats", self._own[k])

    def _best_totals(self, k: int) -> Floats:
        favourites, seats = self.favourites(k), self._seats
        totals = statistics.totals(self.table, self.rows, favourites, seats)
        if self.expected_best is None and not np.count_nonzero(totals < _FAINT):
            return totals
        best = self.pick(favourites[:, :1])[:, 0]
        if self.expected_best is not None:
            hoped = np.maximum(self.expected_best - best, 0)
            totals, best = totals + hoped, best + hoped
        if (faint := totals < _FAINT).any():
            totals[faint] = 0.0
            seats = seats[faint & (ranking.rounded(best) > 0)]
            offered = self.table[self.rows[seats]] * self.eligible[self.owners[seats]]
            totals[seats] = np.sort(offered, axis=1)[:, -k:].sum(axis=1)
        return totals

    def satisfaction(self, lists: Ints, k: int) -> Floats:
        """Divide each member's total by that of the best list for them alone (eq. 2.3).

        Args:
            lists: A row of items for each group, padded with -1.
            k: The length of that best list.

        Returns:
            One share for each seat; NaN for a member to whom no eligible item is worth anything.
        """
        best = self.best_totals(k)
        return np.asarray(self.totals(lists) / np.where(best > 0, best, np.nan))

    def take(self, groups: Ints) -> "Panel":
        """Pick out some groups.

        Args:
            groups: The groups' places.

        Returns:
            Their panel, which shares this table.
        """
        offsets, seats = take_ragged(self.offsets, groups)
        return replace(
            self,
            offsets=offsets,
            rows=self.rows[seats],
            eligible=self.eligible[groups],
            weights=self.weights[seats],
            filled=None if self.filled is None else self.filled[seats],
            signal=None if self.signal is None else self.signal[groups],
            expected_best=None if self.expected_best is None else self.expected_best[seats],
        )

    def reweighted(self, weights: Floats) -> "Panel":
        """Change the weights alone.

        Args:
            weights: One for each seat.

        Returns:
            A panel that shares what this one has found of each member's favourites.
        """
        return self._changed(weights=weights)

    def with_signal(self, signal: Floats) -> "Panel":
        """Change the signal alone, as `Strategy.prepare` does.

        Args:
            signal: An array whose first axis is the group.

        Returns:
            A panel that shares what this one has found of each member's favourites.
        """
        return self._changed(signal=signal)

    def _changed(self, **fields: Floats) -> "Panel":
        """A copy that keeps what was worked out, unless a weight or a signal could bear on it."""
        other = object.__new__(type(self))
        kept = {name: value for name, value in vars(self).items() if name in _KEPT}
        vars(other).update(kept, _memo={}, **fields)
        return other

    def narrowed(self, columns: Ints) -> "Panel":
        """Keep only some items.

        Args:
            columns: Groups x places: each group's items in id order, with -1 for none.

        Returns:
            A panel of those alone, with no filling. A signal by item would no longer fit it.
        """
        cells = self.rows[:, None], columns[self.owners]
        return replace(
            self,
            rows=self._seats,
            table=self.pick(cells[1]),
            known=self.known[cells],
            eligible=(columns >= 0) & np.take_along_axis(self.eligible, columns, axis=1),
            filled=None,
        )

    @cached_property
    def _seats(self) -> Ints:
        return np.arange(len(self.rows), dtype=np.int32)


_KEPT = {*Panel.__dataclass_fields__, "sizes", "owners", "utilities", "_seats"}


def require_shape(array: Floats | Bools | Ints, what: str, **axes: int) -> None:
    """Kernels do not check bounds, and a user's own strategy can hand them any array."""
    if np.shape(array) != (shape := tuple(axes.values())):
        raise InputError(
            f"{what} need a row for each {' and a column for each '.join(axes)}: the shape "
            f"{shape} here, not {getattr(array, 'shape', type(array).__name__)}. "
            "A panel holds many groups, and panel.per_group sums seats into groups."
        )
