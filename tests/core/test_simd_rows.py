"""The vector instructions for rows, against NumPy, at every kind of block and remainder."""

import numba
import numpy as np
import pytest

from evenhand.core.compute.simd_rows import add_dots, add_rows


@numba.njit
def both(matrix, rows, weights, vector, combined, dots):
    add_rows(matrix, rows, weights, combined)
    add_dots(matrix, rows, vector, dots)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [0, 1, 37])
@pytest.mark.parametrize("width", [0, 1, 7, 8, 63, 64, 65, 139])
def test_products_with_chosen_rows_are_numpys(width, count, dtype):
    random = np.random.default_rng(width)
    matrix, rows = random.random((20, width + 3), dtype), random.integers(20, size=count)
    weights, vector = random.random(count, dtype), random.random(width, dtype)
    combined, dots = np.ones(width + 1, dtype), np.ones(count + 1, dtype)
    both(matrix, rows.astype(np.int32), weights, vector, combined[:width], dots)
    np.testing.assert_allclose(combined, [*(1 + weights @ matrix[rows, :width]), 1], rtol=1e-5)
    np.testing.assert_allclose(dots, [*(1 + matrix[rows, :width] @ vector), 1], rtol=1e-5)
