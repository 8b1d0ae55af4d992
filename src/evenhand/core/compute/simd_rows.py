"""Products of a vector with chosen rows of a matrix, for kernels.

A plain loop keeps its sums in memory. These keep a block of columns in registers while they go
down the rows. Each sum is taken in a fixed order, so every processor gives the same bits.

Nothing is checked: all values have one type, and vectors and the matrix's rows are contiguous.
Kernels in other files have these compiled in, so delete the cached kernels (*.nbi) after changing
this file.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evenhand.core.compute.simd import broadcast, reduced, vector_at

_BLOCKS = (64, 8, 1)
"""Columns are taken so many at a time, while enough are left."""
SQUARE = 8


class _Rows:
    """Writes the loops over blocks of columns and over the chosen rows."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.matrix, self.rows, self.given, self.out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )

    def each_block(self, vector: Any, write: Callable[[Any, int], None]) -> None:
        builder, start = self.builder, cgutils.intp_t(0)
        for lanes in _BLOCKS:
            step = cgutils.intp_t(lanes)
            stop = builder.sub(vector.nitems, builder.urem(vector.nitems, step))
            with cgutils.for_range_slice(builder, start, stop, step) as (column, _):
                write(column, lanes)
            start = stop

    def each_row(self, column: Any, lanes: int, write: Callable[[Any, Any], None]) -> None:
        """`write` gets the row's place among the chosen, and its block."""
        builder = self.builder
        with cgutils.for_range(builder, self.rows.nitems) as loop:
            row = builder.load(builder.gep(self.rows.data, [loop.index]))
            start = _row_start(builder, self.matrix, builder.zext(row, cgutils.intp_t))
            block = builder.load(vector_at(builder, start, column, lanes), align=4)
            write(loop.index, block)


@intrinsic  # type: ignore[untyped-decorator]
def add_rows(_: Any, matrix: Any, rows: Any, weights: Any, out: Any) -> Any:
    """out += weights @ matrix[rows, :len(out)]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Rows(context, builder, signature, arguments)

        def block(column: Any, lanes: int) -> None:
            target = vector_at(builder, code.out.data, column, lanes)
            total = cgutils.alloca_once_value(builder, builder.load(target, align=4))

            def add(place: Any, values: Any) -> None:
                weight = builder.load(builder.gep(code.given.data, [place]))
                term = builder.fmul(values, broadcast(builder, weight, lanes))
                builder.store(builder.fadd(builder.load(total), term), total)

            code.each_row(column, lanes, add)
            builder.store(builder.load(total), target, align=4)

        code.each_block(code.out, block)

    return types.void(matrix, rows, weights, out), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_dots(_: Any, matrix: Any, rows: Any, vector: Any, out: Any) -> Any:
    """out[:len(rows)] += matrix[rows, :len(vector)] @ vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Rows(context, builder, signature, arguments)

        def block(column: Any, lanes: int) -> None:
            part = builder.load(vector_at(builder, code.given.data, column, lanes), align=4)

            def add(place: Any, values: Any) -> None:
                target = builder.gep(code.out.data, [place])
                dot = reduced(builder, builder.fmul(values, part), builder.fadd)
                builder.store(builder.fadd(builder.load(target), dot), target)

            code.each_row(column, lanes, add)

        code.each_block(code.given, block)

    return types.void(matrix, rows, vector, out), generate


@intrinsic  # type: ignore[untyped-decorator]
def transpose(_: Any, source: Any, target: Any) -> Any:
    """target[:SQUARE, :SQUARE] = source[:SQUARE, :SQUARE].T."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def rows(place: int) -> list[Any]:
            matrix = context.make_array(signature.args[place])(context, builder, arguments[place])
            starts = (_row_start(builder, matrix, cgutils.intp_t(row)) for row in range(SQUARE))
            return [vector_at(builder, start, cgutils.intp_t(0), SQUARE) for start in starts]

        vectors, half = [builder.load(row, align=4) for row in rows(0)], SQUARE // 2
        zipped = [lane + side for lane in range(SQUARE) for side in (0, SQUARE)]
        masks = [ir.VectorType(ir.IntType(32), SQUARE)(zipped[at:][:SQUARE]) for at in (0, SQUARE)]
        # Zipping the upper rows with the lower ones, log2(SQUARE) times over, transposes them.
        for _ in range(half.bit_length()):
            pairs = zip(vectors[:half], vectors[half:], strict=True)
            vectors = [builder.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        for vector, row in zip(vectors, rows(1), strict=True):
            builder.store(vector, row, align=4)

    return types.void(source, target), generate


def _row_start(builder: Any, matrix: Any, row: Any) -> Any:
    skipped = builder.mul(row, builder.extract_value(matrix.strides, 0))
    start = builder.gep(builder.bitcast(matrix.data, cgutils.voidptr_t), [skipped])
    return builder.bitcast(start, matrix.data.type)
