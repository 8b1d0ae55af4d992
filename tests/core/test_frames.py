"""Long columns in Polars, against NumPy's indexing."""

import gc

import numpy as np
import pytest

from evenhand.core.frames import rows_of
from evenhand.core.threads import BLOCK

ROWS = BLOCK + 1000
ROW = np.arange(ROWS)
SELECTIONS = {
    "some": np.random.default_rng(0).random(ROWS) < 0.3,
    "all": ROW >= 0,
    "none": ROW < 0,
    "a stretch": ROW > 500,
    "shuffled": np.random.default_rng(0).permutation(ROWS),
    "in order": ROW,
    "one, repeated": np.zeros(ROWS, np.int32),
}


@pytest.mark.parametrize("selection", SELECTIONS)
def test_rows_are_numpy_s_and_can_be_changed_without_harm(selection):
    rows, times = SELECTIONS[selection], np.where(ROW % 7, ROW / 3, np.nan)
    columns = [ROW.astype(np.int32), ROW << 33, times, np.zeros(ROWS)]
    before = [column.copy() for column in columns]
    changed = rows_of(columns, rows)
    for column in changed:
        column += 1
    found = rows_of(columns, rows)
    gc.collect()
    for column, was, own, other in zip(columns, before, found, changed, strict=True):
        np.testing.assert_array_equal(column, was)
        np.testing.assert_array_equal(own, was[rows], strict=True)
        np.testing.assert_array_equal(other, was[rows] + 1)
        assert own.flags.c_contiguous
