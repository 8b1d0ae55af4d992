"""Long columns in Polars, which shares their memory and works on every core.

Short ones stay in NumPy, which is done sooner and spares a small job the import of Polars.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core.arrays import Bools, Ints
from evenhand.core.threads import BLOCK

if TYPE_CHECKING:
    import polars as pl


def rows_of(columns: Sequence[NDArray[Any]], rows: Ints | Bools) -> list[NDArray[Any]]:
    """`column[rows]` for each column. `rows` is a mask, or places from 0."""
    if len(rows) <= BLOCK:
        return [column[rows] for column in columns]
    import polars as pl

    frame = pl.DataFrame(list(columns), orient="col")
    found = frame.filter(rows) if rows.dtype == np.bool_ else frame[rows.astype(np.uint32)]
    return [taken_over(new, old) for new, old in zip(found, columns, strict=True)]


def taken_over(result: "pl.Series", source: NDArray[Any]) -> NDArray[Any]:
    """What Polars made from `source` as an array of its own. Nothing else may hold the result.

    Polars lends its memory read-only, which some libraries that a scorer may use refuse, and a
    copy would cost what Polars saved.
    """
    lent = result.to_numpy()
    if np.may_share_memory(lent, source):  # Polars had nothing to do.
        return lent.copy()
    writable = {**lent.__array_interface__, "data": (lent.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=writable, owner=lent))
