"""Requests' work runs in threads, and heavy work gives way to light work.

Python's threads share one interpreter lock. A light request lets go of it at every NumPy or
database call, and each time it would wait for a heavy one's whole turn to get it back. So work that
has proved heavy pauses at its checkpoints while any light request is in hand.
"""

import asyncio
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from time import thread_time
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from evenhand.core.time_limit import checked_by, within
from evenhand.service import limits
from evenhand.service.work_queue import WorkQueue

Returned = TypeVar("Returned")

_LIGHT_SECONDS = 0.02
"""Work that has used more processor time than this is heavy."""
_UNWATCHED = 0.1
"""After this many seconds, a request listens for its client's leaving. Most never pay for that."""
_PAUSE, _SLICE = 0.03, 0.01
"""Under a steady flow of light requests, heavy work still gets a slice after each pause."""
_SWITCH_INTERVALS = sys.getswitchinterval(), 0.0002
"""Without heavy work, and with it: the event loop needs the lock to notice a request at all."""


class Scheduler:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(limits.THREADS, "request")
        self._queues = WeakKeyDictionary[asyncio.AbstractEventLoop, WorkQueue]()
        self._changed = threading.Condition()
        self._light: set[object] = set()
        self._heavy: set[object] = set()

    @contextmanager
    def in_hand(self, request: object) -> Iterator[None]:
        """Count a request as light until it ends, or proves heavy."""
        self._light.add(request)
        try:
            yield
        finally:
            self._move(request, heavy=False)

    async def run(
        self, request: object, work: Callable[[], Returned], receive: Receive | None
    ) -> Returned:
        """Do a request's work in a thread, until it is done, out of time, or no longer wanted."""
        loop, wanted = asyncio.get_running_loop(), True

        async def watch(receive: Receive) -> None:
            nonlocal wanted
            while (await receive())["type"] != "http.disconnect":
                pass
            wanted = False

        def in_thread() -> Returned:
            start, slice_ends = thread_time(), 0.0

            def checkpoint() -> None:
                nonlocal slice_ends
                if not wanted:
                    raise ClientDisconnect
                if (used := thread_time() - start) < max(_LIGHT_SECONDS, slice_ends):
                    return
                if request not in self._heavy:
                    self._move(request, heavy=True)
                with self._changed:
                    if not self._changed.wait_for(lambda: not self._light, _PAUSE):
                        slice_ends = used + _SLICE

            try:
                with within(limits.WORK_SECONDS), checked_by(checkpoint):
                    return work()
            finally:
                if request in self._heavy:
                    self._move(request, heavy=False)

        if loop not in self._queues:
            self._queues[loop] = WorkQueue(self._threads)
        started: list[Any] = [running := self._queues[loop].submit(in_thread)]

        def listen(receive: Receive) -> None:
            started.append(loop.create_task(watch(receive)))

        if receive is not None:
            started.append(loop.call_later(_UNWATCHED, listen, receive))
        try:
            return await running
        finally:
            wanted = False
            for future in started:
                future.cancel()

    def _move(self, request: object, heavy: bool) -> None:
        """Take a request out of the light ones, and into or out of the heavy ones."""
        with self._changed:
            self._light.discard(request)
            (self._heavy.add if heavy else self._heavy.discard)(request)
            sys.setswitchinterval(_SWITCH_INTERVALS[bool(self._heavy)])
            self._changed.notify_all()
