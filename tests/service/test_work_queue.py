"""Jobs that a thread takes in turn."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from evenhand.service.work_queue import WorkQueue


def played(scene):
    async def with_a_queue():
        await asyncio.wait_for(scene(WorkQueue(threads)), 120)

    # In a thread, since a browser that another test opened may hold this one's event loop.
    with ThreadPoolExecutor(64) as threads:
        threads.submit(asyncio.run, with_a_queue()).result()


def test_each_job_gets_its_own_result_or_error():
    async def scene(queue):
        jobs = [queue.submit(partial([10, 11].__getitem__, n % 3)) for n in range(3000)]
        results = await asyncio.gather(*jobs, return_exceptions=True)
        assert (set(results[::3]), set(results[1::3])) == ({10}, {11})
        assert {type(error) for error in results[2::3]} == {IndexError}

    played(scene)


def test_a_blocked_job_holds_up_neither_those_before_it_nor_those_after():
    released = threading.Event()

    async def scene(queue):
        before, blocked, after = map(queue.submit, [lambda: 1, released.wait, lambda: 2])
        try:
            assert (await before, await after, blocked.done()) == (1, 2, False)
        finally:
            released.set()
        assert await blocked

    played(scene)


def test_a_job_that_is_cancelled_while_it_waits_never_runs():
    async def scene(queue):
        ran = []
        first, second = (queue.submit(partial(ran.append, n)) for n in (1, 2))
        first.cancel()
        await second
        with pytest.raises(asyncio.CancelledError):
            await first
        assert ran == [2]

    played(scene)
