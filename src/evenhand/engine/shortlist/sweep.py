"""Kernels that pass over a catalogue in float32 tiles, keeping only what could matter.

The product is computed here, in registers, rather than by BLAS: a tile is then sifted while it is
in the first cache, nothing is repacked, and each group stops as soon as its own bound allows.
"""

from typing import Any, NamedTuple

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel_helper, lean_kernel
from evenhand.core.compute.simd import (
    BLOCK,
    ROWS,
    STRIP,
    STRIPS,
    TILE,
    above,
    multiply,
    ones,
    prefetch,
    reaching,
    trailing_zeros,
)
from evenhand.core.compute.simd_rows import add_rows

BAND = 12
"""About how many people are multiplied before their scores are sifted."""
_HALVINGS = 24
_SMALL = 1e-4


class PackedItems(NamedTuple):
    vectors: Floats
    """Items x factors, as the scorer gave them."""
    tiles: Floats
    """Tiles x STRIPS x factors x STRIP in float32, the items farthest from the centre first."""
    order: Ints
    """Tiles x TILE: the item at each place, or -1 in the padding."""
    radii: Floats
    """No item in or after each tile is farther than this from the centre."""


class Seats(NamedTuple):
    vectors: Floats
    rough: Floats
    """The vectors in float32, perhaps without last factors that are 0."""
    central: Floats
    """Each raw score for the centre."""
    lengths: Floats
    errors: Floats
    """No float32 score is farther than this from the true one."""
    best: Floats
    """What raw scores are divided by. Where that is the best of them, a sweep raises it."""
    power: Ints
    """What the quotient is raised to: a whole number from 1 to 7."""


class Pools(NamedTuple):
    """One row per seat or group: every item so far whose value is above its floor."""

    values: Floats
    items: Ints
    counts: Ints
    checked: Ints
    """How many of the first items are known to be eligible."""
    floors: Floats
    keep: int


@kernel_helper
def _score_tile(people: Floats, who: Ints, tile: Floats, out: Floats) -> None:
    """`who` and `out` have room to be read and written up to the next multiple of ROWS."""
    for strip in range(STRIPS):
        for row in range(0, len(who), ROWS):
            multiply(people, who[row:], tile[strip], out[row, strip * STRIP :])


@kernel_helper
def _exact(person: Floats, item: Floats) -> float:
    total = 0.0
    for factor in range(len(person)):
        total += person[factor] * item[factor]
    return total


@kernel_helper
def _thin(pools: Pools, pool: int, eligible: Bools) -> None:
    """Raise a pool's floor until about `keep` items are left, or fewer where many of them tie."""
    values, items, count = pools.values[pool], pools.items[pool], pools.checked[pool]
    # Eligibility is looked up in a loop of its own, so that the cache misses overlap.
    fresh = items[count : pools.counts[pool]]
    for place in range(len(fresh)):
        fresh[place] |= np.int32(eligible[fresh[place]]) - 1
    for place in range(count, pools.counts[pool]):
        item = items[place]
        values[count], items[count] = values[place], item
        count += item >= 0
    values, pools.counts[pool], pools.checked[pool] = values[:count], count, count
    if count <= pools.keep:
        return
    low = high = values[0]
    for value in values:
        low, high = (value if value < low else low), (value if value > high else high)
    for _ in range(_HALVINGS):
        middle, over = np.float32((low + high) / 2), np.int32(0)
        for place in range(len(values)):
            over = np.int32(over + (values[place] > middle))
        if over < pools.keep:
            high = middle
        elif over > pools.keep + pools.keep // 8:
            low = middle
        else:
            high = middle
            break
    count = 0
    for place in range(len(values)):
        value = values[place]
        values[count], items[count] = value, items[place]
        count += value > high
    pools.counts[pool], pools.checked[pool], pools.floors[pool] = count, count, high


@kernel_helper
def _collect(pools: Pools, pool: int, values: Floats, items: Ints, eligible: Bools) -> None:
    for start in range(0, TILE, BLOCK):
        marks = above(values, start, pools.floors[pool])
        if marks != 0:
            count = pools.counts[pool]
            while marks:
                place = start + trailing_zeros(marks)
                marks &= marks - 1
                pools.values[pool, count], pools.items[pool, count] = values[place], items[place]
                count += 1
            pools.counts[pool] = count
            if count + BLOCK > pools.values.shape[1]:
                _thin(pools, pool, eligible)


@lean_kernel
def sweep(
    catalogue: PackedItems,
    seats: Seats,
    relative: bool,
    offsets: Ints,
    eligible: Bools,
    weights: Floats,
    least: bool,
    favourites: Pools,
    finalists: Pools,
    live: Ints,
    who: Ints,
    scores: Floats,
) -> int:
    """Pool each seat's best raw scores and each group's best keys; count the tiles x groups read.

    A key is the least of the members' utilities, or their weighted sum. Until a member's best is
    found, their utilities come out too high, so an item that is turned away is rightly so.
    """
    keys, alive, read = scores[-1], len(live), 0
    for tile in range(len(catalogue.tiles)):
        items, radius, count = catalogue.order[tile], catalogue.radii[tile], 0
        for group in live[:alive]:
            key, wanted = 1.0 if least else 0.0, False
            for seat in range(offsets[group], offsets[group + 1]):
                # Cauchy and Schwarz: no item from here on has a higher raw score.
                reach, best = seats.central[seat] + seats.lengths[seat] * radius, seats.best[seat]
                wanted |= reach > favourites.floors[seat] or (relative and reach > best)
                utility = 0.0 if reach <= 0 else reach / best if reach < best else 1.0
                utility = _raised(utility, seats.power[seat], 1.0)
                key = (
                    (utility if utility < key else key) if least else key + weights[seat] * utility
                )
            live[count] = group
            count += wanted or key > finalists.floors[group]
        alive, read, first = count, read + count, 0
        while first < alive:
            last, height = first, 0
            while last < alive and height < BAND:
                for seat in range(offsets[live[last]], offsets[live[last] + 1]):
                    who[height], height = seat, height + 1
                last += 1
            _score_tile(seats.rough, who[:height], catalogue.tiles[tile], scores)
            row = 0
            for group in live[first:last]:
                for place in range(TILE):
                    keys[place] = least
                for seat in range(offsets[group], offsets[group + 1]):
                    raw, row = scores[row], row + 1
                    near = seats.best[seat] - seats.errors[seat] if relative else np.inf
                    floor, marks = favourites.floors[seat], 0
                    for start in range(0, TILE, BLOCK):
                        marks |= above(raw, start, near if near < floor else floor)
                    if marks:
                        _collect(favourites, seat, raw, items, eligible[group])
                        if relative:
                            _raise_best(catalogue.vectors, seats, seat, raw, items)
                    if not finalists.keep:
                        continue
                    scale = np.float32(1 / (seats.best[seat] + 1e-30))
                    weight = np.float32(weights[seat])
                    _add_to_keys(keys, raw, scale, seats.power[seat], weight, least)
                _collect(finalists, group, keys, items, eligible[group])
            first = last
    for group in range(len(live)):
        _thin(finalists, group, eligible[group])
        for seat in range(offsets[group], offsets[group + 1]):
            _thin(favourites, seat, eligible[group])
    return read


@kernel_helper
def _raised(value: Any, power: int, one: Any) -> Any:
    """`value ** power` for a power up to 7, in a form that is vectorised."""
    square = value * value
    low = (value if power & 1 else one) * (square if power & 2 else one)
    return low * (square * square if power & 4 else one)


@kernel_helper
def _add_to_keys(
    keys: Floats, raw: Floats, scale: Any, power: int, weight: Any, least: bool
) -> None:
    # Scores up to _SMALL count as that much, since smaller powers would be denormal and slow.
    one, small = np.float32(1), np.float32(_SMALL if power > 1 else 0)
    if least:
        for place in range(TILE):
            part = raw[place] * scale
            part = part if part > small else small
            part = _raised(part if part < one else one, power, one)
            # With the last choice LLVM emits no masked store, which is slow on some processors.
            part = part if part < keys[place] else keys[place]
            keys[place] = part if part > 0 else np.float32(0)
    else:
        for place in range(TILE):
            part = raw[place] * scale
            part = part if part > small else small
            keys[place] += weight * _raised(part if part < one else one, power, one)


@kernel_helper
def _raise_best(vectors: Floats, seats: Seats, seat: int, raw: Floats, items: Ints) -> None:
    """Whatever could be the best in float64 is worked out in float64."""
    for start in range(0, TILE, BLOCK):
        marks = above(raw, start, seats.best[seat] - seats.errors[seat])
        while marks:
            place = start + trailing_zeros(marks)
            marks &= marks - 1
            if items[place] >= 0 and raw[place] > seats.best[seat] - seats.errors[seat]:
                exact = _exact(seats.vectors[seat], vectors[items[place]])
                seats.best[seat] = exact if exact > seats.best[seat] else seats.best[seat]


@lean_kernel
def rescore(
    vectors: Floats,
    seats: Seats,
    offsets: Ints,
    columns: Ints,
    factors: Ints,
    block: Floats,
    table: Floats,
) -> None:
    """Write each seat's float64 utilities for its group's columns, in the order of `_exact`.

    `factors` counts from 0. `block` holds some items' vectors as columns, and a row for the sums.
    """
    width, raw = block.shape[1], block[-1]
    for group in range(len(columns)):
        for start in range(0, columns.shape[1], width):
            items = columns[group, start : start + width]
            ahead = columns[group, start + width :]
            for place in range(len(items)):
                prefetch(vectors[ahead[place] if place < len(ahead) else 0])
                vector = vectors[items[place]]
                for factor in range(len(vector)):
                    block[factor, place] = vector[factor]
            for seat in range(offsets[group], offsets[group + 1]):
                for place in range(width):
                    raw[place] = 0.0
                add_rows(block, factors, seats.vectors[seat], raw[: -(-len(items) // 8) * 8])
                out, best, power = table[seat][start:], seats.best[seat], seats.power[seat]
                for place in range(len(items)):
                    score = raw[place]
                    utility = 0.0 if score <= 0 else score / best if score < best else 1.0
                    out[place] = _raised(utility, power, 1.0)


@lean_kernel
def count_reaching(
    catalogue: PackedItems,
    seats: Seats,
    barred: Ints,
    cuts: Floats,
    who: Ints,
    scores: Floats,
    counts: Ints,
) -> None:
    """Count for each seat and cut the items whose raw score reaches it, but for barred places."""
    done = 0
    for tile in range(len(catalogue.tiles)):
        wanted = False
        for seat in range(len(cuts)):
            reach = seats.central[seat] + seats.lengths[seat] * catalogue.radii[tile]
            for cut in cuts[seat]:
                wanted |= cut <= reach
        if not wanted:
            return
        _score_tile(seats.rough, who[: len(cuts)], catalogue.tiles[tile], scores)
        while done < len(barred) and barred[done] < (tile + 1) * TILE:
            for seat in range(len(cuts)):
                scores[seat, barred[done] - tile * TILE] = -np.inf
            done += 1
        for seat in range(len(cuts)):
            raw, error = scores[seat], seats.errors[seat]
            for column, cut in enumerate(cuts[seat]):
                low, high, count = np.float32(cut - error), np.float32(cut + error), 0
                for start in range(0, TILE, BLOCK):
                    sure = above(raw, start, high)
                    close, count = reaching(raw, start, low) & ~sure, count + ones(sure)
                    while close:
                        item = catalogue.order[tile, start + trailing_zeros(close)]
                        count += _exact(seats.vectors[seat], catalogue.vectors[item]) >= cut
                        close &= close - 1
                counts[seat, column] += count
