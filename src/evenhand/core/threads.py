"""Work on long columns, two parts at a time. NumPy and Polars release the interpreter lock."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from evenhand.core.arrays import Ints

Part = TypeVar("Part")
Result = TypeVar("Result")

BLOCK = 2**17
"""So many rows of a column, and a few temporaries, stay within the processor's cache."""
_THREADS = 2
"""Each step is short and takes the lock again, so further threads would mostly wait."""


def each(work: Callable[[Part], Result], parts: Sequence[Part], rows: int) -> list[Result]:
    """`work` on every part, with the results in order. The first part that fails raises.

    `rows` is the size of the whole job: a small one is done sooner than a thread starts.
    """
    if rows <= BLOCK or len(parts) < 2:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, parts))


def side_by_side(*works: Callable[[], Any], rows: int) -> list[Any]:
    """The results of jobs that do not depend on each other."""
    return each(lambda work: work(), works, rows)


def by_block(work: Callable[[slice], Result], rows: int) -> list[Result]:
    """`work` on each block of rows."""
    return each(work, [slice(start, start + BLOCK) for start in range(0, rows, BLOCK)], rows)


def filled(work: Callable[[slice], ArrayLike], rows: int, dtype: DTypeLike) -> NDArray[Any]:
    """A column whose blocks `work` gives, so that no temporary is as long as the column."""
    column = np.empty(rows, dtype)

    def fill(block: slice) -> None:
        column[block] = work(block)

    by_block(fill, rows)
    return column


def taken(values: NDArray[Any], places: Ints) -> NDArray[Any]:
    """`values[places]`, for places that are known to be in range. -1 is the last."""
    found = np.empty(len(places), values.dtype)
    by_block(lambda block: values.take(places[block], out=found[block], mode="wrap"), len(places))
    return found
