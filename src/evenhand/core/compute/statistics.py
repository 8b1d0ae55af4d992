"""Kernels that reduce each group's rows of a utility table to one row."""

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, aligned
from evenhand.core.compute.kernels import kernel, lean_kernel
from evenhand.core.compute.simd import prefetch

_AHEAD, _ROW_START = 12, 256
"""A short row is read before the processor sees it coming, so later seats' rows are asked for."""


@kernel
def weighted_sum(table: Floats | Bools, rows: Ints, offsets: Ints, weights: Floats) -> Floats:
    sums = np.empty((len(offsets) - 1, table.shape[1]))
    for group in range(len(sums)):
        total = sums[group]
        for item in range(len(total)):  # Here, so that the row is in the cache for the sums.
            total[item] = 0.0
        for seat in range(offsets[group], offsets[group + 1]):
            row, weight = table[rows[seat]], weights[seat]
            if weight != 0:
                for item in range(len(total)):
                    total[item] += weight * row[item]
    return sums


@kernel
def extreme(table: Floats, rows: Ints, offsets: Ints, highest: bool) -> Floats:
    extremes = np.empty((len(offsets) - 1, table.shape[1]))
    for group in range(len(extremes)):
        best, first = extremes[group], table[rows[offsets[group]]]
        for item in range(len(best)):
            best[item] = first[item]
        for seat in range(offsets[group] + 1, offsets[group + 1]):
            row = table[rows[seat]]
            for item in range(len(best)):
                best[item] = row[item] if (row[item] > best[item]) == highest else best[item]
    return extremes


def totals(table: Floats, rows: Ints, lists: Ints, owners: Ints) -> Floats:
    """Each seat's total utility for its owner's list, which is padded with -1."""
    found = np.empty(len(rows))
    if not _totals(table, rows, lists.astype(np.int32, "C", "same_kind"), owners, found):
        raise IndexError(f"A list holds an item past the last of {table.shape[1]}.")
    return found


@lean_kernel
def _totals(table: Floats, rows: Ints, lists: Ints, owners: Ints, found: Floats) -> bool:
    for seat in range(len(rows)):
        total = 0.0
        for place in range(lists.shape[1]):
            item = lists[owners[seat], place]
            if item >= table.shape[1]:
                return False
            total += table[rows[seat], item] if item >= 0 else 0.0
        found[seat] = total
    return True


def consensus(
    table: Floats,
    rows: Ints,
    offsets: Ints,
    weights: Floats | None,
    exponents: Floats,
    sample: bool,
) -> Floats:
    """(1 - variance) to each group's exponent, times the weighted sum if there are weights."""
    values: Floats = aligned(len(exponents), table.shape[1], kind=np.float64)
    room = aligned(3, table.shape[1], kind=np.float64)
    base, weights = (1.0, np.zeros(len(rows))) if weights is None else (0.0, weights)
    _consensus(table, rows, offsets, base, weights, exponents, int(sample), room, values)
    return values


@lean_kernel
def _consensus(
    table: Floats,
    rows: Ints,
    offsets: Ints,
    base: float,
    weights: Floats,
    exponents: Floats,
    ddof: int,
    room: Floats,
    values: Floats,
) -> None:
    weighted, sums, squares, width = room[0], room[1], room[2], table.shape[1]
    for group in range(len(values)):
        first, last, value = offsets[group], offsets[group + 1], values[group]
        for seat in range(first + _AHEAD, min(last + _AHEAD, len(rows))):
            prefetch(table[rows[seat]][:_ROW_START])
        # Two members at a time, because the loop is bound by loads and stores of the totals.
        for seat in range(first, last, 2):
            paired, begun = seat + 1 < last, seat > first
            one, two = table[rows[seat]], table[rows[seat + paired]]
            p, q = weights[seat], weights[seat + paired]
            for item in range(width):
                a, b = one[item], two[item] if paired else 0.0
                weighted[item] = (weighted[item] if begun else base) + p * a + q * b
                sums[item] = (sums[item] if begun else 0.0) + a + b
                squares[item] = (squares[item] if begun else 0.0) + a * a + b * b
        size, whole, agreement = last - first, int(exponents[group]), squares
        per_member, per_degree = 1.0 / size, 1.0 / (size - ddof) if size > 1 else 0.0
        # Squaring vectorises, where a call to pow does not. One pass serves exponents up to 7.
        for item in range(width):
            agreed = 1.0 - (squares[item] - sums[item] * sums[item] * per_member) * per_degree
            twice, agreement[item] = agreed * agreed, agreed
            power = (agreed if whole & 1 else 1.0) * (twice if whole & 2 else 1.0)
            value[item] = weighted[item] * power * (twice * twice if whole & 4 else 1.0)
        fraction = exponents[group] - whole
        for item in range(width if fraction else 0):
            value[item] *= agreement[item] ** fraction
        bit = 1
        while whole >= max(2 * bit, 8):
            bit *= 2
            for item in range(width):
                agreement[item] *= agreement[item]
                value[item] *= agreement[item] if bit > 4 and whole & bit else 1.0
