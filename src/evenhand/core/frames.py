"""Long columns in Polars, which shares their memory and works on every core.

Short ones stay in NumPy, which is done sooner and spares a small job the import of Polars.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core.arrays import Bools, Ints
from evenhand.core.threads import BLOCK


def rows_of(columns: Sequence[NDArray[Any]], rows: Ints | Bools) -> list[NDArray[Any]]:
    """`column[rows]` for each column, perhaps read-only. `rows` is a mask, or places from 0."""
    if len(rows) <= BLOCK:
        return [column[rows] for column in columns]
    import polars as pl

    frame = pl.DataFrame(list(columns), orient="col")
    found = frame.filter(rows) if rows.dtype == np.bool_ else frame[rows.astype(np.uint32)]
    return [column.to_numpy() for column in found]
