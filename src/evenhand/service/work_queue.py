"""Blocking jobs of one event loop, which a thread takes one after another.

Side by side, short jobs would spend most of their time on handing Python's interpreter lock over.
Going back to the event loop after each is slow too, as each switch of threads leaves the
processor's caches cold. So a thread takes all that are waiting, for a turn, and their results go
back together. A slow job keeps its thread, and the rest go to another.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, TypeVar

Returned = TypeVar("Returned")

_TURN = 0.025
"""A thread takes no new job after so many seconds, so that no result is held back for longer."""
_SLOW = 0.005
"""After this long, a job holds up no other. It may be heavy, or waiting for the database."""


class WorkQueue:
    def __init__(self, threads: Executor) -> None:
        self._threads = threads
        self._waiting: deque[tuple[Callable[[], Any], asyncio.Future[Any]]] = deque()
        self._finished: deque[tuple[asyncio.Future[Any], Callable[[], None]]] = deque()
        self._serving: asyncio.Task[None] | None = None
        self._slow_at = 0.0
        """When the latest job will have proved slow."""

    def submit(self, job: Callable[[], Returned]) -> asyncio.Future[Returned]:
        """Call it on the event loop. A job whose future is cancelled in time never starts."""
        loop = asyncio.get_running_loop()
        self._waiting.append((job, future := loop.create_future()))
        if self._serving is None:
            self._serving = loop.create_task(self._serve())
        return future

    async def _serve(self) -> None:
        try:
            while self._waiting:
                self._slow_at = monotonic() + _SLOW
                turn = asyncio.get_running_loop().run_in_executor(self._threads, self._take_turn)
                turn.add_done_callback(self._deliver)
                while not turn.done() and (patience := self._slow_at - monotonic()) > 0:
                    await asyncio.wait([turn], timeout=patience)
                self._deliver()
        finally:
            self._serving = None

    def _take_turn(self) -> None:
        ends = slow_at = monotonic() + _TURN
        with suppress(IndexError):  # Nothing is waiting.
            while monotonic() < min(ends, slow_at):
                job, future = self._waiting.popleft()
                self._slow_at = slow_at = monotonic() + _SLOW
                if not future.cancelled():
                    self._finished.append((future, _outcome(job, future)))

    def _deliver(self, _: object = None) -> None:
        while self._finished:
            future, settle = self._finished.popleft()
            if not future.cancelled():
                settle()


def _outcome(job: Callable[[], Returned], future: asyncio.Future[Returned]) -> Callable[[], None]:
    try:
        return partial(future.set_result, job())
    except BaseException as error:
        return partial(future.set_exception, error)
