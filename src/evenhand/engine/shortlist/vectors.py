"""A factor model's utilities over a large catalogue, without a members x items table."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, aligned, owners_of, take_ragged
from evenhand.core.compute.ranking import lowest_with
from evenhand.core.compute.simd import BLOCK, ROWS, STRIP, STRIPS, TILE
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.engine.shortlist import sweep
from evenhand.engine.shortlist.sweep import BAND
from evenhand.preferences.utilities import Preferences, by_context
from evenhand.scorers.rough import LARGEST_FACTOR, ROUNDING, describes_score, product_errors
from evenhand.scorers.sparse import read_only

_PACKED_AT_ONCE = 32
_TAIL = 0.6


@dataclass(frozen=True, eq=False)
class ItemTiles:
    """Item vectors laid out for a sweep. Those of a long tail are short, come last, and are
    seldom read.
    """

    source: Floats
    catalogue: sweep.PackedItems
    centre: Floats

    @classmethod
    def of(cls, source: Floats) -> "ItemTiles":
        vectors = read_only(np.ascontiguousarray(source))
        (items, rank), step = vectors.shape, _PACKED_AT_ONCE * TILE
        centre = vectors.mean(axis=0, dtype=np.float64)
        parts = (vectors[start : start + step] - centre for start in range(0, items, step))
        radii = np.sqrt(np.concatenate([np.einsum("if,if->i", part, part) for part in parts]))
        order = np.full((-(-items // TILE), TILE), -1, dtype=np.int32)
        order.flat[:items] = np.argsort(-radii)
        tiles = aligned(len(order), STRIPS, rank, STRIP)
        for start in range(0, len(order), _PACKED_AT_ONCE):
            part = slice(start, start + _PACKED_AT_ONCE)
            tiles[part] = vectors[order[part].reshape(-1, STRIPS, STRIP)].swapaxes(2, 3)
        return cls(source, sweep.PackedItems(vectors, tiles, order, radii[order[:, 0]]), centre)

    @cached_property
    def longest(self) -> float:
        return float(np.linalg.norm(self.centre) + self.catalogue.radii[0])

    @property
    def has_tail(self) -> bool:
        """Whether most items are much nearer to the centre than the first, unlike unit vectors."""
        radii = self.catalogue.radii
        return bool(radii[len(radii) // 2] < _TAIL * radii[0])

    @cached_property
    def places(self) -> Ints:
        """Each item's place in the tiles."""
        order = self.catalogue.order.ravel()[: len(self.source)]
        places = np.empty(len(order), dtype=np.int64)
        places[order] = np.arange(len(order))
        return places

    def seat(self, people: Floats, best: Floats, power: Ints) -> sweep.Seats:
        lengths = np.sqrt(np.einsum("pf,pf->p", people, people))
        errors = product_errors(people.shape[1], lengths, self.longest) * people.any(axis=1)
        central = people @ self.centre + errors
        # Last factors that nobody here has, such as the one for newcomers, are not multiplied.
        rough = people[:, : 1 + np.flatnonzero(people.any(axis=0)).max(initial=0)].astype(
            np.float32
        )
        return sweep.Seats(people, rough, central, lengths, errors, best, power)


@dataclass(frozen=True, eq=False)
class Finalists:
    columns: Ints
    """Groups x columns: eligible items in id order, each once, with gaps of -1."""
    table: Floats
    """Seats x columns of utilities."""
    ceilings: Floats
    """No eligible item outside the columns has a higher utility for each seat."""
    limits: Floats
    """Nor a higher key for each group. It is -inf where there is no such item."""
    share_read: float
    """How much of the catalogue the groups had to read."""


@dataclass(frozen=True, eq=False)
class MemberVectors:
    """The members of some groups as vectors."""

    tiles: ItemTiles
    offsets: Ints
    seats: sweep.Seats
    relative: bool

    @classmethod
    def of(cls, preferences: Preferences, groups: Groups) -> "MemberVectors | None":
        """None unless the scorer gives factors that float32 can hold, with the same item vectors
        in every context.
        """
        if not describes_score(preferences.scorer, "factors"):
            return None
        people, power = np.empty(0), np.empty(len(groups.members), dtype=np.int64)
        for context, seats in by_context(preferences.contexts_used(groups)):
            asked = preferences.people(groups.members[seats])
            if (
                factors := preferences.scorer.factors(asked, preferences.situation(context))
            ) is None:
                return None
            tiles = preferences.shared.get(ItemTiles, lambda: ItemTiles.of(factors.items))
            if tiles.source is not factors.items:
                return None
            if not len(people):
                people = np.empty((len(groups.members), factors.people.shape[1]))
            people[seats], power[seats], relative = factors.people, factors.power, factors.relative
        # Written so that NaN fails too.
        if not (tiles.longest < LARGEST_FACTOR and np.abs(people).max() < LARGEST_FACTOR):
            return None
        best = np.full(len(people), 0.0 if relative else 1.0)
        return cls(tiles, groups.offsets, tiles.seat(people, best, power), relative)

    def select(self, groups: Ints) -> "MemberVectors":
        offsets, seats = take_ragged(self.offsets, groups)
        taken = sweep.Seats._make(column[seats] for column in self.seats)
        return MemberVectors(self.tiles, offsets, taken, self.relative)

    def shortlist(
        self, eligible: Bools, weights: Floats | None, finalists: int, favourites: int
    ) -> Finalists:
        """About so many favourites of each seat, and so many items with each group's highest key.

        The key is the weighted sum of the members' utilities or, without weights, the least one.
        """
        catalogue, seats, offsets = self.tiles.catalogue, self.seats, self.offsets
        starts, owners, least = offsets[:-1], owners_of(offsets), weights is None
        weights = np.ones(len(owners)) if weights is None else weights
        # Where little can be skipped, a second sweep costs far more than some spare finalists.
        finalists += finalists // 2 * (not self.tiles.has_tail)
        own, shared = _pools(len(owners), favourites), _pools(len(starts), finalists)
        sizes = offsets[1:] - starts
        height = BAND + int(sizes.max()) + ROWS
        room = np.arange(len(starts)), np.zeros(height, dtype=np.int64), aligned(height + 1, TILE)
        question = seats, self.relative, offsets, eligible, weights, least
        read = sweep.sweep(catalogue, *question, own, shared, *room)

        columns = _united(
            _held(own), _held(shared), owners, np.arange(len(owners)) - starts[owners]
        )
        table = self._rescored(columns)
        per_best = 1 / np.where(seats.best > 0, seats.best, np.inf)
        ceilings = (own.floors + seats.errors).clip(0, seats.best)
        ceilings = (ceilings / np.where(seats.best > 0, seats.best, np.inf)) ** seats.power
        # A key also takes a few roundings for each member. From 0 to 1, a power magnifies an
        # error by at most its exponent.
        margins = weights * seats.power * (seats.errors * per_best + (sizes[owners] + 6) * ROUNDING)
        limits = shared.floors + np.add.reduceat(margins, starts)
        limits[np.minimum.reduceat(own.floors, starts) == -np.inf] = -np.inf
        return Finalists(
            columns, table, ceilings, limits, read / len(starts) / len(catalogue.tiles)
        )

    def every_eligible(self, eligible: Bools) -> Finalists:
        """Finalists that leave nothing out."""
        # A sweep for no items still finds each member's best, by which their scores are divided.
        swept, columns = self.shortlist(eligible, None, 0, 0), marked_columns(eligible)
        table, limits = self._rescored(columns), np.full(len(columns), -np.inf)
        return Finalists(columns, table, swept.ceilings, limits, swept.share_read)

    def _rescored(self, columns: Ints) -> Floats:
        table, rank = np.empty((self.offsets[-1], columns.shape[1])), len(self.tiles.centre)
        # With 64 factors, a wider block would not fit in the first cache.
        block = aligned(rank + 1, BLOCK, kind=np.float64)
        block[:] = 0
        out = np.arange(rank), block, table
        sweep.rescore(self.tiles.catalogue.vectors, self.seats, self.offsets, columns, *out)
        return table

    def reaching(self, eligible: Bools, keys: Floats) -> Ints:
        """For one group that has been swept: how many eligible items' rounded utilities reach each
        of the seats x keys.
        """
        seats, order = self.seats, self.tiles.catalogue.order
        lowest = lowest_with(keys)
        between = (lowest > 0) & (lowest <= 1) & (seats.best > 0)[:, None]
        cuts = np.where(
            between, np.abs(lowest) ** (1 / seats.power[:, None]) * seats.best[:, None], np.inf
        )
        barred = np.append(np.sort(self.tiles.places[~eligible]), range(len(eligible), order.size))
        who = np.minimum(np.arange(len(keys) + ROWS), len(keys) - 1)
        counts = np.where(lowest > 0, 0, np.count_nonzero(eligible))
        room = who, aligned(len(who), TILE), counts
        sweep.count_reaching(self.tiles.catalogue, seats, barred.astype(np.int64), cuts, *room)
        return counts


def marked_columns(marks: Bools) -> Ints:
    """The items that each row marks, padded with -1."""
    row, item = np.divmod(np.flatnonzero(marks), marks.shape[1])
    counts = np.bincount(row, minlength=len(marks))
    columns = np.full((len(marks), max(1, counts.max())), -1, dtype=np.int32)
    columns[np.arange(columns.shape[1]) < counts[:, None]] = item
    return columns


def _pools(count: int, keep: int) -> sweep.Pools:
    shape = count, 2 * keep + BLOCK + 8
    floors = np.full(count, -np.inf if keep else np.inf, dtype=np.float32)
    values, items = np.empty(shape, dtype=np.float32), np.empty(shape, dtype=np.int32)
    counts, checked = np.zeros((2, count), dtype=np.int64)
    return sweep.Pools(values, items, counts, checked, floors, keep)


def _held(pools: sweep.Pools) -> Ints:
    width = max(1, int(pools.counts.max()))
    return np.where(np.arange(width) < pools.counts[:, None], pools.items[:, :width], np.int32(-1))


def _united(own: Ints, shared: Ints, owners: Ints, places: Ints) -> Ints:
    """Each group's columns, from its seats' items and its own. `places` count within the group."""
    by_group = np.full((len(shared), int(places.max()) + 1, own.shape[1]), -1, dtype=np.int32)
    by_group[owners, places] = own
    columns = np.concatenate([by_group.reshape(len(shared), -1), shared], axis=1)
    columns.sort(axis=1)
    columns[:, 1:][columns[:, 1:] == columns[:, :-1]] = -1
    columns.sort(axis=1)
    used = int(np.count_nonzero(columns.max(axis=0) >= 0))
    return columns[:, -max(used, 1) :].copy()
