"""Vector instructions for kernels, where the compiler does not find them in a plain loop.

They are written in LLVM's own terms, which it maps to any processor. Kernels in other files have
them compiled in, so delete the cached kernels (*.nbi) after changing this file.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from evenhand.core.arrays import CACHE_LINE

BLOCK = 32
# 4 people x 3 vectors of items fill 12 of AVX2's 16 registers. LLVM maps them to any processor.
ROWS, _VECTORS = 4, 3
STRIP = _VECTORS * 16
"""One pass with AVX-512's vectors of 16, or two with vectors of 8."""
STRIPS = 8
TILE = STRIPS * STRIP

trailing_zeros = numbers.trailing_zeros


def vector_at(builder: Any, start: Any, offset: Any, lanes: int) -> Any:
    kind = ir.VectorType(start.type.pointee, lanes)
    return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), lanes)(None))


def reduced(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine a vector's halves until one lane is left."""
    while half := vector.type.count // 2:
        lanes = ir.VectorType(ir.IntType(32), half)
        halves = (lanes(list(range(start, start + half))) for start in (0, half))
        vector = combine(*(builder.shuffle_vector(vector, vector, part) for part in halves))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _comparison(operator: str) -> Any:
    def marks(_: Any, values: Any, start: Any, floor: Any) -> Any:
        """A bit for each of the BLOCK float32 values from `start` that passes. NaN never does."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
            block = builder.load(vector_at(builder, data, arguments[1], BLOCK), align=4)
            passed = builder.fcmp_ordered(operator, block, broadcast(builder, arguments[2], BLOCK))
            return builder.zext(builder.bitcast(passed, ir.IntType(BLOCK)), ir.IntType(64))

        return types.int64(values, types.intp, types.float32), generate

    return intrinsic(marks)


above, reaching = _comparison(">"), _comparison(">=")


@intrinsic  # type: ignore[untyped-decorator]
def ones(_: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic  # type: ignore[untyped-decorator]
def kth_peak(_: Any, values: Any, stop: Any, k: Any) -> Any:
    """Deal float32 values into BLOCK lanes, and give the kth highest of the lanes' peaks, or -inf.

    Whole blocks are read, until one reaches `stop`. NaN is passed over.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        index, count = cgutils.intp_t, ir.IntType(32)
        lowest = ir.VectorType(ir.FloatType(), BLOCK)([-np.inf] * BLOCK)

        def higher(one: Any, two: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", one, two), one, two)

        running = cgutils.alloca_once_value(builder, lowest)
        with cgutils.for_range_slice(builder, index(0), arguments[1], index(BLOCK)) as (start, _):
            block = builder.load(vector_at(builder, data, start, BLOCK), align=4)
            builder.store(higher(block, builder.load(running)), running)
        peaks, lanes = builder.load(running), builder.bitcast(running, data.type)
        counts = cgutils.alloca_once_value(builder, ir.VectorType(count, BLOCK)(None))
        with cgutils.for_range(builder, index(BLOCK)) as lane:
            other = broadcast(builder, builder.load(builder.gep(lanes, [lane.index])), BLOCK)
            reaches = builder.zext(builder.fcmp_ordered(">=", other, peaks), counts.type.pointee)
            builder.store(builder.add(builder.load(counts), reaches), counts)
        wanted = broadcast(builder, builder.trunc(arguments[2], count), BLOCK)
        bars = builder.select(
            builder.icmp_signed(">=", builder.load(counts), wanted), peaks, lowest
        )
        return reduced(builder, bars, higher)

    return types.float32(values, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, values: Any) -> Any:
    """Start loading a contiguous array into the cache, and go on without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        index, flag = cgutils.intp_t, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        load = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        start = builder.bitcast(array.data, cgutils.voidptr_t)
        size = builder.mul(array.nitems, array.itemsize)
        with cgutils.for_range_slice(builder, index(0), size, index(CACHE_LINE)) as (at, _):
            # The flags say: to read, into every level of the cache, as data.
            builder.call(load, [builder.gep(start, [at]), flag(0), flag(3), flag(1)])

    return types.void(values), generate


@intrinsic  # type: ignore[untyped-decorator]
def multiply(_: Any, people: Any, who: Any, strip: Any, out: Any) -> Any:
    """Write a strip's scores for the first ROWS of `who` to rows of `out`, TILE apart."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        people, who, strip, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        lanes = 16 if "+avx512f" in context.codegen().magic_tuple()[2] else 8
        index, vector = cgutils.intp_t, ir.VectorType(ir.FloatType(), lanes)
        add_product = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{lanes}f32"
        )
        rank = builder.extract_value(people.shape, 1)
        persons = [builder.load(builder.gep(who.data, [index(row)])) for row in range(ROWS)]
        starts = [builder.gep(people.data, [builder.mul(person, rank)]) for person in persons]
        for places in np.arange(0, STRIP, lanes).reshape(-1, _VECTORS).tolist():
            cells = [(row, at) for row in range(ROWS) for at in places]
            sums = {cell: cgutils.alloca_once_value(builder, vector(None)) for cell in cells}
            with cgutils.for_range(builder, rank) as factor:
                line = builder.gep(strip.data, [builder.mul(factor.index, index(STRIP))])
                parts = [vector_at(builder, line, index(at), lanes) for at in places]
                items = [builder.load(part, align=4) for part in parts]
                for row, start in enumerate(starts):
                    own = broadcast(
                        builder, builder.load(builder.gep(start, [factor.index])), lanes
                    )
                    for at, item in zip(places, items, strict=True):
                        total = builder.call(add_product, [own, item, builder.load(sums[row, at])])
                        builder.store(total, sums[row, at])
            for row, at in cells:
                target = vector_at(builder, out.data, index(row * TILE + at), lanes)
                builder.store(builder.load(sums[row, at]), target, align=4)

    return types.void(people, who, strip, out), generate
