"""Bounded memory of what was already worked out for a person. It never changes an answer."""

import threading
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar, cast

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, aligned
from evenhand.core.time_limit import check_time

Value = TypeVar("Value")

_VALUES_KEPT = 16
_KEYS_KEPT = 256
_ROW_BYTES = 256 * 2**20
_ABSENT = -1
_POLL_SECONDS = 0.1


class _Memo:
    """Pickles as an empty memo, since a worker can work everything out again."""

    _shape: tuple[int, ...] = ()

    def __reduce__(self) -> tuple[type, tuple[int, ...]]:
        return type(self), self._shape


class SharedMemo(_Memo):
    """Values worked out from the whole data set, once each. Only callers of one key wait for it."""

    def __init__(self) -> None:
        self._cells: Callable[[Hashable], tuple[threading.RLock, list[Any]]]
        self._cells = lru_cache(_VALUES_KEPT)(lambda _: (threading.RLock(), []))
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._lock:
            computing, cell = self._cells(key)
        # A caller that waits for another's result can still run out of time or lose its client.
        while not computing.acquire(timeout=_POLL_SECONDS):
            check_time()
        try:
            if not cell:
                cell.append(compute())
        finally:
            computing.release()
        return cast("Value", cell[0])


class NumberMemo(_Memo):
    """One non-negative whole number per key and user."""

    def __init__(self, users: int) -> None:
        self._shape = (users,)
        # Stored plus one, so that untouched memory reads as absent and costs nothing.
        self._numbers: Callable[[Hashable], Ints] = lru_cache(_KEYS_KEPT)(
            lambda _: np.zeros(users, dtype=np.int64)
        )

    def get(self, key: Hashable, users: Ints, compute: Callable[[Ints], Ints]) -> Ints:
        stored = self._numbers(key)
        found = stored.take(users) - 1
        if (absent := found == _ABSENT).any():
            missing, places = np.unique(users[absent], return_inverse=True)
            computed = compute(missing)
            stored[missing] = computed + 1
            found[absent] = computed[places]
        return found


class RowMemo(_Memo):
    """Rows of utilities in one table of bounded size, which panels point into without a copy."""

    def __init__(self, users: int, items: int) -> None:
        self._shape = users, items
        capacity = min(_ROW_BYTES // (9 * max(items, 1)), users * _KEYS_KEPT)
        self.capacity = capacity if capacity >= users else 0
        self.table: Floats = aligned(self.capacity, items, kind=np.float64)
        self.known: Bools = np.empty((self.capacity, items), dtype=np.bool_)
        self._rows = NumberMemo(users)
        self._used = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable, users: Ints, score: Callable[[Ints], Floats]) -> Ints:
        """Each user's row, or -1 once the table is full."""

        def store(missing: Ints) -> Ints:
            with self._lock:
                start, stop = self._used, self._used + len(missing)
                if stop > self.capacity:
                    return np.full(len(missing), _ABSENT)
                self._used = stop
            split_unknown(score(missing), self.table[start:stop], self.known[start:stop])
            return np.arange(start, stop)

        return self._rows.get(key, users, store)


def split_unknown(scores: Floats, table: Floats, known: Bools) -> None:
    """Write scores with NaN for unknown as zero-filled utilities and a mask."""
    np.equal(scores, scores, out=known)
    np.fmax(scores, 0.0, out=table)
