"""Checkpoints in long work, at which a service can stop it or make it wait.

What a question costs depends on the strategy, which may be a user's own, so work is timed rather
than estimated. The clock is the thread's processor time, which a busy machine does not run down.
It stands still while kernels compile, or a first request would be refused for the machine's sake.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from time import thread_time

from evenhand.core.errors import InputError

_checks: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("checks", default=())


class WorkClock(threading.local):
    """Each thread's processor time, less its pauses. Pauses may be nested."""

    _pauses = 0
    _paused_seconds = 0.0

    def now(self) -> float:
        return thread_time() - self._paused_seconds

    def pause(self) -> None:
        self._paused_seconds -= 0.0 if self._pauses else thread_time()
        self._pauses += 1

    def resume(self) -> None:
        self._pauses -= 1
        self._paused_seconds += 0.0 if self._pauses else thread_time()


CLOCK = WorkClock()


def check_time() -> None:
    """Call it before each step of a loop that grows with the question. It may raise, or pause."""
    for check in _checks.get():
        check()


@contextmanager
def checked_by(check: Callable[[], None]) -> Iterator[None]:
    """Have `check_time` call `check` too, in this thread and block."""
    token = _checks.set((*_checks.get(), check))
    try:
        yield
    finally:
        _checks.reset(token)


def within(seconds: float) -> AbstractContextManager[None]:
    """Have `check_time` raise an InputError once the block has used this much processor time."""
    start = CLOCK.now()

    def check() -> None:
        if CLOCK.now() - start > seconds:
            raise InputError(
                f"This takes more than the limit of {seconds:g} seconds. Ask for a shorter list, "
                "fewer members or one item's explanation, or use another strategy or method."
            )

    return checked_by(check)
