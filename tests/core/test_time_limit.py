"""The limit on a request's processor time."""

from time import thread_time

import numba
import pytest

from evenhand.core.compute import kernels  # noqa: F401 (it listens for the compiler)
from evenhand.core.errors import InputError
from evenhand.core.time_limit import CLOCK, check_time, within


def test_compiling_is_not_counted_and_other_work_is():
    inner = numba.njit(lambda x: x + 1)
    real, counted = thread_time(), CLOCK.now()
    assert numba.njit(lambda x: inner(x) * 2)(1) == 4
    assert 0 <= CLOCK.now() - counted < (thread_time() - real) / 2

    with within(0.01), pytest.raises(InputError, match="more than the limit"):
        for _ in range(10**8):
            check_time()
