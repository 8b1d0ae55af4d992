"""The memory and threads that a fit may use. A model too large is refused before it is begun."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, setting

# A container's limit under control groups 2 and 1. psutil reports the host's memory.
CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)
_BLAS_LIMIT = threading.RLock()


def available() -> int:
    """The bytes that this process can still take."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS"):
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - used.vms)
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            room.append(int(path.read_text()) - used.rss)
    return max(0, int(min(room)))


def require(needed: float, scorer: str, data: Dataset, instead: str) -> None:
    if needed > (room := available()):
        raise InputError(
            f"The scorer {scorer} needs about {needed / 1e9:,.1f} GB for {len(data.users):,} users "
            f"and {len(data.items):,} items, and {room / 1e9:,.1f} GB is free. "
            f"Use {setting('scorer', instead)}, which needs less."
        )


def cores() -> int:
    """How many threads are worth running."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, since its rounding depends on how many it has.

    The limit applies to the whole process, so a lock keeps two fits from resetting each other's.
    """
    from threadpoolctl import threadpool_limits

    with _BLAS_LIMIT, threadpool_limits(1, "blas"):
        yield
