"""Vector instructions for kernels, where the compiler does not find them in a plain loop.

They are written in LLVM's own terms, which it maps to any processor. Kernels in other files have
them compiled in, so delete the cached kernels (*.nbi) after changing this file.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

BLOCK = 32


def vector_at(builder: Any, start: Any, offset: Any, lanes: int) -> Any:
    kind = ir.VectorType(ir.FloatType(), lanes)
    return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())


def spread(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), lanes)(None))


def _comparison(operator: str) -> Any:
    def marks(_: Any, values: Any, start: Any, floor: Any) -> Any:
        """A bit for each of the BLOCK float32 values from `start` that passes. NaN never does."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
            block = builder.load(vector_at(builder, data, arguments[1], BLOCK), align=4)
            passed = builder.fcmp_ordered(operator, block, spread(builder, arguments[2], BLOCK))
            return builder.zext(builder.bitcast(passed, ir.IntType(BLOCK)), ir.IntType(64))

        return types.int64(values, types.intp, types.float32), generate

    return intrinsic(marks)


above, reaching = _comparison(">"), _comparison(">=")


@intrinsic  # type: ignore[untyped-decorator]
def ones(_: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])
