"""A kernel that reads each member's row of utilities once, and sifts it in float32."""

from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, aligned
from evenhand.core.compute.kernels import kernel_helper, lean_kernel
from evenhand.core.compute.simd import BLOCK, above, ones, trailing_zeros
from evenhand.scorers.rough import ROUNDING

_HALVINGS = 24
_LEAST = 1e-15
"""What an eligible item is worth at least here: above the others' 0, and never denormal."""


class Workspace(NamedTuple):
    """Working space for one group. A row is padded to whole blocks, and `_mark` folds it there."""

    utilities: Floats
    keys: Floats
    marks: Ints
    """A bit for each item, BLOCK to a number."""

    @classmethod
    def of(cls, items: int) -> "Workspace":
        blocks = -(-items // BLOCK)
        rows = aligned(2, (2 * blocks + blocks.bit_length()) * BLOCK)
        rows[:, items : blocks * BLOCK] = 0
        return cls(rows[0], rows[1], np.zeros(blocks, dtype=np.int64))


@kernel_helper
def _mark(values: Floats, wanted: int, marks: Ints) -> float:
    """Mark about so many of the highest values, or fewer where they tie. Give the bar they pass.

    The row is folded onto itself, keeping the higher of each pair, until it is short. Few of the
    best meet on the way, so a bar that is found for the short row suits the whole one.
    """
    start, size = 0, len(marks) * BLOCK
    while size > 6 * wanted + BLOCK:
        half = (size + BLOCK) // (2 * BLOCK) * BLOCK
        one, two, out = values[start:], values[start + half :], values[start + size :]
        for place in range(size - half):
            out[place] = one[place] if one[place] > two[place] else two[place]
        for place in range(np.uint64(size - half), np.uint64(half)):
            out[place] = one[place]
        start, size = start + size, half
    # Positive floats are ordered as their bits are, and a maximum of integers is vectorised.
    bits, peaks = np.int32(0), values[start : start + size]
    for place in range(size):
        own = np.float32(peaks[place]).view(np.int32)
        bits = own if own > bits else bits
    low, high = np.float32(0), np.int32(bits).view(np.float32)
    for _ in range(_HALVINGS):
        middle, over = (low + high) * np.float32(0.5), 0
        for block in range(0, size, BLOCK):
            over += ones(above(peaks, block, middle))
        many = over > wanted + wanted // 8 + 1
        low, high = (middle if many else low), (high if many else middle)
        if over >= wanted and not many:
            break
    for block in range(len(marks)):
        marks[block] |= above(values, block * BLOCK, high)
    return float(high)


@lean_kernel
def sweep(
    table: Floats,
    rows: Ints,
    offsets: Ints,
    eligible: Bools,
    weights: Floats,
    least: bool,
    favourites: int,
    finalists: int,
    room: Workspace,
    columns: Ints,
    picked: Floats,
    ceilings: Floats,
    limits: Floats,
) -> int:
    """Write each group's columns, its seats' utilities for them, and the bounds on the rest.

    A key is the least of the members' utilities, or their weighted sum. A group with more columns
    than there is room for gets infinite bounds. Returns the most columns that any group has.
    """
    rough, keys, marks, widest = room.utilities, room.keys, room.marks, 1
    for group in range(len(columns)):
        first, last, allowed = offsets[group], offsets[group + 1], eligible[group]
        for seat in range(first, last):
            row, weight, begun = table[rows[seat]], np.float32(weights[seat]), seat > first
            for item in range(len(row)):
                value = (np.float32(row[item]) + np.float32(_LEAST)) * np.float32(allowed[item])
                key = keys[item] if begun else np.float32(least)
                rough[item] = value
                keys[item] = (value if value < key else key) if least else key + weight * value
            ceilings[seat] = (
                _mark(rough, favourites, marks) * (1 + 4 * ROUNDING) if favourites else 1
            )
        if finalists:
            limits[group] = _mark(keys, finalists, marks) * (1 + 2 * (last - first + 4) * ROUNDING)
        own, count = columns[group], 0
        for block in range(len(marks)):
            bits, marks[block] = marks[block], 0
            while bits and count < len(own):
                own[count], count = block * BLOCK + trailing_zeros(bits), count + 1
                bits &= bits - 1
        for seat in range(first, last):
            row, out = table[rows[seat]], picked[seat]
            for place in range(len(own)):
                out[place] = row[np.uint32(own[place])] if place < count else 0.0
            if count == len(own):
                ceilings[seat] = limits[group] = np.inf
        widest = count if count > widest else widest
    return widest
