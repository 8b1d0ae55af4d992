"""Sparse rows and their products, summed in float64 in a fixed order.

SciPy has the same, but importing it would take longer than answering from a saved model.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core.arrays import (
    Arrays,
    Floats,
    Ints,
    aligned,
    offsets_of,
    owners_of,
    stable_order,
    take_ragged,
)
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.compute.simd import prefetch
from evenhand.core.compute.simd_rows import SQUARE, add_rows, transpose
from evenhand.core.lazy import cached_property

_NARROW, _WIDE = 8, 64
"""How many columns `add_rows` keeps in registers."""
_ROWS_AT_ONCE = 64
_CACHE_BYTES = 2**20
_AHEAD = 128


@dataclass(frozen=True, eq=False)
class Rows:
    """A matrix in compressed sparse rows."""

    offsets: Ints
    column: Ints
    value: Floats
    width: int

    @classmethod
    def of(cls, row: Ints, column: Ints, value: Floats, shape: tuple[int, int]) -> "Rows":
        """Build from cells that are sorted by row."""
        offsets = offsets_of(np.bincount(row, minlength=shape[0]))
        return cls(offsets, column.astype(np.int32, copy=False), value, shape[1])

    @classmethod
    def from_state(cls, state: Arrays, name: str, width: int) -> "Rows":
        return cls(state[f"{name}_offsets"], state[f"{name}_column"], state[f"{name}_value"], width)

    @classmethod
    def single(cls, values: Floats) -> "Rows":
        """One row, from all of its values."""
        column = np.flatnonzero(values)
        return cls(np.array([0, len(column)]), column.astype(np.int32), values[column], len(values))

    def to_state(self, name: str) -> Arrays:
        parts = {"offsets": self.offsets, "column": self.column, "value": self.value}
        return {f"{name}_{part}": array for part, array in parts.items()}

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.value, self.column, self.offsets), shape=(len(self), self.width))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def row(self) -> Ints:
        return owners_of(self.offsets)

    @cached_property
    def transposed(self) -> "Rows":
        order = stable_order(self.column)
        shape = (self.width, len(self))
        return Rows.of(self.column[order], self.row[order], self.value[order], shape)

    def take(self, rows: Ints) -> "Rows":
        offsets, cells = take_ragged(self.offsets, rows)
        return Rows(offsets, self.column[cells], self.value[cells], self.width)

    def with_values(self, value: Floats) -> "Rows":
        return Rows(self.offsets, self.column, value, self.width)

    def nonzero(self) -> "Rows":
        if self.value.all():
            return self
        kept = np.flatnonzero(self.value != 0)
        offsets = np.searchsorted(kept, self.offsets)
        return Rows(offsets, self.column[kept], self.value[kept], self.width)

    def sums(self, values: Floats) -> Floats:
        """Each row's total of one number per cell."""
        return totals(self.row, values, len(self))

    def unit(self) -> "Rows":
        """Each row divided by its length."""
        lengths = np.sqrt(self.sums(self.value**2))
        return self.with_values(ratio(self.value, lengths[self.row]))

    def times(self, other: "Rows | Floats") -> Floats:
        """The matrix product, as a new dense array."""
        if isinstance(other, Rows):
            product = np.empty((len(self), other.width))
            _times_sparse(*self.arrays, *other.arrays, product)
        else:
            product = np.zeros((len(self), other.shape[1]))
            _times_dense(*self.arrays, read_only(other), product)
        return product

    def rough_times(self, other: Floats) -> Floats:
        """The product with a float32 matrix, in float32. It pays from a few dozen rows."""
        product = np.empty((len(self), other.shape[1]), dtype=np.float32)
        strip, value = aligned(len(other), _WIDE), self.value.astype(np.float32)
        _times_strips(*self.arrays[:2], value, read_only(other), strip, product)
        return product

    def against(self, vectors: Floats) -> Floats:
        """Vectors x rows: each vector's dot product with each row, in the vectors' precision."""
        (used, narrow), kind = self._without_empty_columns, vectors.dtype
        wide = 2 * len(vectors) > _WIDE and len(used) * _WIDE * kind.itemsize <= _CACHE_BYTES
        together, value = (
            _WIDE if wide else _NARROW,
            read_only(narrow.value.astype(kind, copy=False)),
        )
        product = np.empty((len(vectors), len(self)), kind)
        columns, sums = (aligned(rows, together, kind=kind) for rows in (len(used), _ROWS_AT_ONCE))
        columns[:] = 0
        for start in range(0, len(vectors), together):
            some = slice(start, start + together)
            columns[:, : len(product[some])] = vectors[some].take(used, axis=1).T
            _against(*narrow.arrays[:2], value, columns, sums, product[some])
        return product

    def dots(self, rows: Ints, vectors: Floats, which: Ints) -> Floats:
        """For each pair of `rows` and `which`, that row's dot product with that vector."""
        rows, which = (each.astype(np.int64) for each in np.broadcast_arrays(rows, which))
        out = np.empty(rows.shape)
        _dots(*self.arrays, vectors, rows.ravel(), which.ravel(), out.ravel())
        return out

    @cached_property
    def _without_empty_columns(self) -> "tuple[Ints, Rows]":
        used = np.bincount(self.column, minlength=self.width) > 0
        column = (np.cumsum(used, dtype=np.int32) - 1)[self.column]
        return np.flatnonzero(used), Rows(self.offsets, column, self.value, int(used.sum()))

    @property
    def arrays(self) -> tuple[Ints, Ints, Floats]:
        """The offsets, columns and values, as a kernel takes them."""
        column, value = np.ascontiguousarray(self.column), np.ascontiguousarray(self.value, float)
        return read_only(self.offsets), read_only(column), read_only(value)


def read_only(array: Any) -> Any:
    """A view of the type that a memory-mapped array has, so that a kernel compiles only once."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def totals(index: Ints, values: Floats, size: int) -> Floats:
    """The sum of the values at each index."""
    return np.bincount(index, values, size).astype(np.float64, copy=False)


def ratio(above: Floats, below: Floats, otherwise: float = 0.0) -> Floats:
    """`above / below`, where `below` is positive."""
    quotient: Floats = np.divide(above, below, out=np.full(above.shape, otherwise), where=below > 0)
    return quotient


@lean_kernel
def _times_dense(offsets: Ints, column: Ints, value: Floats, other: Floats, out: Floats) -> None:
    for row in range(len(offsets) - 1):
        target, cell, end = out[row], offsets[row], offsets[row + 1]
        # Four rows at a time, because the loop is bound by loads and stores of the target.
        while cell + 4 <= end:
            a, b = other[column[cell]], other[column[cell + 1]]
            c, d = other[column[cell + 2]], other[column[cell + 3]]
            p, q, r, s = value[cell], value[cell + 1], value[cell + 2], value[cell + 3]
            for j in range(len(target)):
                target[j] += (p * a[j] + q * b[j]) + (r * c[j] + s * d[j])
            cell += 4
        for rest in range(cell, end):
            a, p = other[column[rest]], value[rest]
            for j in range(len(target)):
                target[j] += p * a[j]


@lean_kernel
def _times_strips(
    offsets: Ints, column: Ints, value: Floats, other: Floats, strip: Floats, out: Floats
) -> None:
    """A few columns of `other` are copied to `strip`, where they stay in the cache for all rows."""
    for done in range(0, out.shape[1], _WIDE):
        stop = min(done + _WIDE, out.shape[1])
        start = max(stop - _WIDE, 0)  # A whole strip is quicker than the ragged end alone.
        for row in range(len(other)):
            source, target = other[row][start:stop], strip[row]
            for place in range(len(source)):
                target[place] = source[place]
        for row in range(len(out)):
            cells, sums = slice(offsets[row], offsets[row + 1]), out[row][start:stop]
            for place in range(len(sums)):
                sums[place] = 0.0
            add_rows(strip, column[cells], value[cells], sums)


@lean_kernel
def _against(
    offsets: Ints, column: Ints, value: Floats, vectors: Floats, sums: Floats, out: Floats
) -> None:
    """`vectors` holds a few as columns, and `out` has a row for each of the first of those."""
    for start in range(0, out.shape[1], len(sums)):
        count = min(len(sums), out.shape[1] - start)
        for row in range(count):
            for place in range(sums.shape[1]):
                sums[row, place] = 0.0
        for row in range(count):
            cells = slice(offsets[start + row], offsets[start + row + 1])
            add_rows(vectors, column[cells], value[cells], sums[row])
        places, rows = len(out) // SQUARE * SQUARE, count // SQUARE * SQUARE
        for place in range(0, places, SQUARE):
            for row in range(0, rows, SQUARE):
                transpose(sums[row:, place:], out[place:, start + row :])
        for place in range(len(out)):
            for row in range(rows if place < places else 0, count):
                out[place, start + row] = sums[row, place]


@lean_kernel
def _dots(
    offsets: Ints,
    column: Ints,
    value: Floats,
    vectors: Floats,
    rows: Ints,
    which: Ints,
    out: Floats,
) -> None:
    for pair in range(len(out)):
        vector, even, odd = vectors[which[pair]], 0.0, 0.0
        # Two sums in turn, so that an addition need not wait for the one before.
        for cell in range(np.uint64(offsets[rows[pair]]), np.uint64(offsets[rows[pair] + 1])):
            even, odd = odd, even + value[cell] * vector[np.uint32(column[cell])]
        out[pair] = even + odd


@lean_kernel
def _times_sparse(
    offsets: Ints,
    column: Ints,
    value: Floats,
    other_offsets: Ints,
    other_column: Ints,
    other_value: Floats,
    out: Floats,
) -> None:
    for row, target in enumerate(out):
        for place in range(len(target)):  # Here, so that the row is in the cache for the sums.
            target[place] = 0.0
        for cell in range(offsets[row], offsets[row + 1]):
            middle, weight = column[cell], value[cell]
            after = column[min(cell + 1, len(column) - 1)]
            coming = slice(
                other_offsets[after], min(other_offsets[after] + _AHEAD, other_offsets[after + 1])
            )
            prefetch(other_column[coming])
            prefetch(other_value[coming])
            first, last = np.uint64(other_offsets[middle]), np.uint64(other_offsets[middle + 1])
            for other in range(first, last):
                target[np.uint32(other_column[other])] += weight * other_value[other]
