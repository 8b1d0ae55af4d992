"""Long columns as a Polars frame, which shares their memory and filters or gathers them together.

Short ones stay in NumPy, which is done sooner and spares a small job the import of Polars.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core.arrays import Bools, Ints, offsets_of
from evenhand.core.threads import BLOCK, by_block


def rows_of(columns: Sequence[NDArray[Any]], rows: Ints | Bools) -> list[NDArray[Any]]:
    """`column[rows]` for each column. `rows` is a mask, or places from 0."""
    if len(rows) <= BLOCK:
        return [column[rows] for column in columns]
    import polars as pl

    frame, masked = pl.DataFrame(list(columns), orient="col"), rows.dtype == np.bool_
    blocks = (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK))
    starts = offsets_of([int(np.count_nonzero(own)) if masked else len(own) for own in blocks])
    found = [np.empty(starts[-1], column.dtype) for column in columns]

    # A block at a time into NumPy's memory, whose pages are larger and so far cheaper to get.
    def fill(block: slice) -> None:
        own, start = rows[block], starts[block.start // BLOCK]
        part = frame[block].filter(own) if masked else frame[own.astype(np.uint32)]
        for column, values in zip(found, part, strict=True):
            column[start : start + len(part)] = values.to_numpy()

    by_block(fill, len(rows))
    return found
