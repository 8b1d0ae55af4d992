"""Run a batch in chunks on a thread pool, so that memory is bounded by the chunk."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.errors import InputError, setting
from evenhand.core.panel import Slates
from evenhand.engine.attempts import exact_lists
from evenhand.engine.chunks import chunks, shortlist_chunks
from evenhand.engine.panels import is_large, shortlist_plan
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.machine import cores

Part = TypeVar("Part")
Result = TypeVar("Result")

MOST_THREADS = 256


def select(
    preferences: Preferences, batch: Batch, rules: Rules, threads: int | None = None
) -> Slates:
    """Every group's list, in the batch's order."""
    items = len(preferences.data.items)
    if shortlist_plan(preferences, rules, len(batch.groups.members)) is None:
        parts = chunks(batch.groups, items)
    else:
        parts = shortlist_chunks(batch.groups, items, thread_count(threads), is_large(preferences))
    decided = _map(partial(exact_lists, preferences, rules=rules), batch, parts, threads)
    return _in_order([(np.empty(0, dtype=np.int64), Slates.empty(0, rules.k)), *decided])


def _in_order(decided: list[tuple[Ints, Slates]]) -> Slates:
    places = np.concatenate([places for places, _ in decided])
    order = np.empty_like(places)
    order[places] = np.arange(len(places))
    items = np.concatenate([lists.items for _, lists in decided], dtype=np.int32)
    return Slates(items, np.concatenate([lists.scores for _, lists in decided])).take(order)


def map_chunks(
    work: Callable[[Batch], Result], batch: Batch, items: int, threads: int | None = None
) -> Iterator[tuple[Ints, Result]]:
    """Yield each chunk's places in the batch, and what `work` made of that chunk."""
    return _map(work, batch, chunks(batch.groups, items, roomy=True), threads)


def _map(
    work: Callable[[Batch], Result], batch: Batch, parts: list[Ints], threads: int | None
) -> Iterator[tuple[Ints, Result]]:
    return in_threads(lambda part: (part, work(batch.take(part))), parts, thread_count(threads))


def in_threads(
    work: Callable[[Part], Result], parts: Sequence[Part], threads: int
) -> Iterator[Result]:
    """Yield what `work` makes of each part, in order."""
    if len(parts) <= 1:
        yield from map(work, parts)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        # The parts are the parallelism; threads inside BLAS would only compete with them.
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield from pool.map(work, parts)
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _thread_pools() -> Any:
    """Finding the loaded libraries takes longer than a small batch does."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def thread_count(threads: int | None) -> int:
    if threads is None:
        return min(cores(), MOST_THREADS)
    if not 1 <= threads <= MOST_THREADS:
        raise InputError(f"{setting('threads')} is from 1 to {MOST_THREADS}, not {threads}.")
    return threads
