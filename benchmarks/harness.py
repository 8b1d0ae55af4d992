"""Time two pieces of work against each other in one run, interleaved, and report the ratio."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    ours: float
    """Seconds."""
    theirs: float
    faster: float | None = None
    """The goal as: at least this many times faster."""
    at_most: float | None = None
    """The goal as: at most this many times the other's cost."""
    note: str = ""

    @property
    def met(self) -> bool:
        if self.faster is not None:
            return self.theirs / self.ours >= self.faster
        return self.at_most is None or self.ours / self.theirs <= self.at_most

    def cells(self) -> list[str]:
        if self.faster is not None:
            goal, ratio = f"{self.faster:g}× faster", f"{self.theirs / self.ours:.3g}× faster"
        else:
            goal = "" if self.at_most is None else f"at most {self.at_most:g}×"
            ratio = f"{self.ours / self.theirs:.3g}×"
        verdict = ratio if self.met else f"**{ratio}, missed**"
        times = f"{duration(self.ours)} / {duration(self.theirs)}"
        return [self.work, self.against, goal, verdict, times, self.note]


def interleaved(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each work's median seconds. Call each once beforehand, to warm it and check its answer."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def peak_bytes(work: Callable[[], object]) -> int:
    """The most that Python and NumPy hold at once for this work."""
    tracemalloc.start()
    work()
    highest = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return highest


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
