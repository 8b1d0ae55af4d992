"""Array types, and ragged rows stored as offsets into one flat array.

Kernels compile once per dtype, so: user and item indices are int32, offsets and context codes are
int64, and values and times are float64.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Arrays: TypeAlias = dict[str, NDArray[Any]]

CACHE_LINE = 64


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each ragged row starts, with the total at the end."""
    sizes = np.asarray(sizes, dtype=np.int64)
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def owners_of(offsets: Ints) -> Ints:
    """The ragged row that each flat position belongs to."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def take_ragged(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The offsets of the given ragged rows laid end to end, and their old flat positions."""
    starts = offsets.take(rows)
    sizes = offsets[1:].take(rows) - starts
    taken = offsets_of(sizes)
    return taken, (starts - taken[:-1]).repeat(sizes) + np.arange(taken[-1])


def picked(table: Floats, rows: Ints, columns: Ints) -> Floats:
    """`table[rows, columns]`, and 0 where a column is -1. It is quicker than that index."""
    return np.where(columns >= 0, table.take(rows * np.int64(table.shape[1]) + columns), 0.0)


def row_counts(marks: Bools) -> Ints:
    """NumPy counts a whole array of marks many times faster than along an axis."""
    return np.fromiter(map(np.count_nonzero, marks), np.int64, len(marks))


def distinct(values: Ints) -> Ints:
    """As `np.unique`, which hashes, and takes tens of times as long on a million integers."""
    ordered = np.sort(values, axis=None)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def stable_order(codes: Ints) -> Ints:
    """The stable order of numbers from 0 up. Keys of up to 16 bits are sorted by radix, and so
    several times faster.
    """
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


def aligned(*shape: int, kind: DTypeLike = np.float32) -> Any:
    """An uninitialised array that starts on a cache line, so that no vector straddles two."""
    size = np.dtype(kind).itemsize * math.prod(shape)
    memory = np.empty(size + CACHE_LINE, dtype=np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(kind).reshape(shape)
