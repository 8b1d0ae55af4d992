"""A limit on the time that explaining may take, for a process that others are waiting on.

What a trial costs depends on the strategy, which may be a user's own, so the work is timed rather
than estimated. The clock is the thread's processor time, which a busy machine does not run down.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import thread_time

from evenhand.core.errors import InputError

_limit: ContextVar[tuple[float, float] | None] = ContextVar("start and seconds", default=None)


@contextmanager
def within(seconds: float) -> Iterator[None]:
    token = _limit.set((thread_time(), seconds))
    try:
        yield
    finally:
        _limit.reset(token)


def check_time() -> None:
    """Call it before each step of a loop that grows with the question."""
    if (limit := _limit.get()) and thread_time() - limit[0] > limit[1]:
        raise InputError(
            f"Explaining this takes more than the limit of {limit[1]:g} seconds. Ask about one "
            "item, a shorter list or fewer members, or use another method."
        )
