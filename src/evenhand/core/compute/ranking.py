"""The tie rule: higher score at 9 decimals, then higher sum of utilities, then lower id."""

from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel, kernel_helper, lean_kernel
from evenhand.core.compute.simd import BLOCK, kth_peak, reaching, trailing_zeros

_GRID = 1e9
# Slightly off one half, so that no short decimal or binary fraction sits on a rounding boundary,
# where the order of a sum could tip it either way.
_HALF = 0.50137
_HUGE = 1e38
_RECENT = 256
_LANES_USED = 3 * BLOCK // 4


def rounded(values: Floats | float) -> Floats:
    """Values as whole numbers of billionths: the form in which they are compared."""
    keys = np.asarray(np.multiply(values, _GRID))
    keys += _HALF
    np.floor(keys, out=keys)
    return keys


def lowest_with(keys: Floats) -> Floats:
    """The lowest values that are rounded to these keys."""
    return (keys - _HALF) / _GRID


def top_items(
    values: Floats, among: Bools, table: Floats, rows: Ints, offsets: Ints, k: int
) -> tuple[Ints, Floats]:
    """Each group's k best items and their values, padded with -1 and NaN."""
    items, scores = np.full((len(values), k), -1, np.int32), np.full((len(values), k), np.nan)
    if k:
        _top_items(values, among, table, rows, offsets, _Room.of(values.shape[1], k), items, scores)
    return items, scores


def favourites(
    table: Floats, known: Bools, rows: Ints, owners: Ints, eligible: Bools, k: int
) -> Ints:
    """Each seat's k best known and eligible items, ties by id, padded with -1."""
    items, recent = np.full((len(rows), k), -1, dtype=np.int32), np.full(_RECENT, -1)
    _favourites(table, known, rows, owners, eligible, _Room.of(table.shape[1], k), recent, items)
    return items


def mid_ranks(table: Floats, rows: Ints, owners: Ints, eligible: Bools) -> Floats:
    """Each seat's ranks of the items from 0 up, with ties averaged and the ineligible on top."""
    packed = np.empty((len(rows), table.shape[1]), dtype=np.int64)
    _pack(table, rows, owners, eligible, packed)
    packed.sort(axis=1)
    found = np.empty(packed.shape)
    _unpack_ranks(packed, found)
    return found


class _Room(NamedTuple):
    """Working space for ranking one row at a time."""

    rough: Floats
    contenders: Ints
    keys: Floats
    sums: Floats

    @classmethod
    def of(cls, width: int, k: int) -> "_Room":
        rough = np.full(width + 2 * BLOCK, np.nan, dtype=np.float32)
        return cls(rough, np.empty(width, dtype=np.int32), np.empty(k), np.empty(k))


@kernel_helper
def _contenders(values: Floats, allowed: Bools, known: Bools, room: _Room) -> int:
    """Put in the room, in id order, the few items that could be among the k best; count them.

    Items are dealt into BLOCK lanes. At least k items reach the kth highest of the lanes' peaks,
    and usually few more. Unlike a running top k, finding it takes no unpredictable branch. For a
    long list the row is cut into parts, and each supplies its share.
    """
    rough, width = room.rough, len(values)
    for item in range(width):
        value = np.float32(values[item])
        rough[item] = value if allowed[item] & known[item] else np.float32(np.nan)
    parts, blocks, bar = -(-len(room.keys) // _LANES_USED), -(-width // BLOCK), np.float32(np.inf)
    for part in range(parts):
        start, stop = part * blocks // parts * BLOCK, (part + 1) * blocks // parts * BLOCK
        own = kth_peak(rough[start:], stop - start, -(-len(room.keys) // parts))
        bar = own if own < bar else bar
    # The margin covers float32 and the 9 decimals.
    floor, count = bar - 1e-6 * abs(bar) - 4 / _GRID if bar < _HUGE else _HUGE / 2, 0
    for start in range(0, width, 2 * BLOCK):
        marks = reaching(rough, start, floor) | reaching(rough, start + BLOCK, floor) << BLOCK
        while marks:
            room.contenders[count], count = start + trailing_zeros(marks), count + 1
            marks &= marks - 1
    return count


@kernel_helper
def _enter(
    listed: Ints, count: np.int64, item: int, key: float, total: float, room: _Room
) -> np.int64:
    """Put an item in its place on a list of `count` items with lower ids; give the new count."""
    keys, sums, place = room.keys, room.sums, count
    while place and (key > keys[place - 1] or (key == keys[place - 1] and total > sums[place - 1])):
        if place < len(listed):
            keys[place], sums[place] = keys[place - 1], sums[place - 1]
            listed[place] = listed[place - 1]
        place -= 1
    if place < len(listed):
        keys[place], sums[place], listed[place] = key, total, item
    return count + (count < len(listed))


@lean_kernel
def _top_items(
    values: Floats,
    among: Bools,
    table: Floats,
    rows: Ints,
    offsets: Ints,
    room: _Room,
    items: Ints,
    scores: Floats,
) -> None:
    for group in range(len(values)):
        value, listed, count = values[group], items[group], np.int64(0)
        for item in room.contenders[: _contenders(value, among[group], among[group], room)]:
            key, total = np.floor(value[item] * _GRID + _HALF), 0.0
            if count < len(listed) or key >= room.keys[count - 1]:
                for seat in range(offsets[group], offsets[group + 1]):
                    total += table[rows[seat], item]
                count = _enter(listed, count, item, key, np.floor(total * _GRID + _HALF), room)
        for place in range(count):
            scores[group, place] = value[listed[place]]


@lean_kernel
def _favourites(
    table: Floats,
    known: Bools,
    rows: Ints,
    owners: Ints,
    eligible: Bools,
    room: _Room,
    recent: Ints,
    items: Ints,
) -> None:
    for seat in range(len(rows)):
        # A household sits down many times, and mostly to the same choice of items.
        earlier, recent[rows[seat] % _RECENT] = recent[rows[seat] % _RECENT], seat
        if earlier >= 0 and rows[earlier] == rows[seat]:
            before, now, differs = eligible[owners[earlier]], eligible[owners[seat]], False
            for item in range(len(now)):
                differs |= before[item] != now[item]
            if not differs:
                for place in range(items.shape[1]):
                    items[seat, place] = items[earlier, place]
                continue
        row, count = table[rows[seat]], np.int64(0)
        found = _contenders(row, eligible[owners[seat]], known[rows[seat]], room)
        for item in room.contenders[:found]:
            key = np.floor(row[item] * _GRID + _HALF)
            count = _enter(items[seat], count, item, key, np.float64(0), room)


@kernel
def ranks(table: Floats, known: Bools, rows: Ints, among: Bools, items: Ints) -> Floats:
    """How many of a person's known items come before the given one; infinite if it is not one."""
    places = np.empty(len(rows))
    for case in range(len(rows)):
        row, knows, allowed, target = table[rows[case]], known[rows[case]], among[case], items[case]
        key, ahead = np.floor(row[target] * _GRID + _HALF), 0
        for item in range(len(row)):
            # An item with a lower id need only tie.
            before = row[item] * _GRID + _HALF >= (key if item < target else key + 1)
            ahead += before & knows[item] & allowed[item]
        places[case] = ahead if knows[target] and allowed[target] else np.inf
    return places


@lean_kernel
def _pack(table: Floats, rows: Ints, owners: Ints, eligible: Bools, packed: Ints) -> None:
    """A rounded utility above its item in one integer, which sorts far faster than an argsort."""
    for seat, own in enumerate(packed):
        row, allowed = table[rows[seat]], eligible[owners[seat]]
        for item in range(len(own)):
            key = np.floor(row[item] * _GRID + _HALF) if allowed[item] else 2 * _GRID
            own[item] = np.int64(key) << 32 | item


@lean_kernel
def _unpack_ranks(packed: Ints, found: Floats) -> None:
    for seat, own in enumerate(packed):
        start = 0
        for stop in range(1, len(own) + 1):
            if stop == len(own) or own[stop] >> 32 != own[start] >> 32:
                for place in range(start, stop):
                    found[seat, own[place] & 0xFFFFFFFF] = (start + stop - 1) / 2
                start = stop
