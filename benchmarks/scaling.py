"""Time and memory at ten times the users, items, groups or members: python -m benchmarks.scaling"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import evenhand as eh
from benchmarks import catalogues
from benchmarks.harness import duration, interleaved
from benchmarks.processes import peak_gigabytes, python
from evenhand.engine import run
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings

BASE = {"users": 10_000, "items": 20_000, "groups": 1_000, "members": 4}


def main():
    print("| Job | Fit `als` | Peak | Decide | Peak |\n| --- | --- | --- | --- | --- |")
    base = figures(BASE)
    cells = (f"{duration(base[at])} | {base[at + 1]:.2f} GB" for at in (0, 2))
    print(
        "|",
        ", ".join(f"{size:,} {name}" for name, size in BASE.items()),
        "|",
        " | ".join(cells),
        "|",
    )
    for name, size in BASE.items():
        ratios = (f"{ratio:.1f}×" for ratio in figures(BASE | {name: 10 * size}) / base)
        print(f"| 10× the {name} | {' | '.join(ratios)} |", flush=True)


def figures(sizes):
    """Each stage runs in a process of its own, so that its peak is its own."""
    with tempfile.TemporaryDirectory() as scratch:
        words = Path(scratch, "model"), json.dumps(sizes)
        printed = [python("-m", "benchmarks.scaling", stage, *words) for stage in ("fit", "decide")]
    return np.array(" ".join(printed).split(), dtype=float)


def fit(folder, users, items, **_):
    catalogues.fitted(100, 100)
    data, start = catalogues.log(users, items), time.perf_counter()
    model = eh.fit(data, "als")
    seconds = time.perf_counter() - start
    model.save(folder)
    return seconds


def decide(folder, users, groups, members, **_):
    preferences, rules, _ = resolve_settings(eh.load(folder).preferences, k=10)
    batch = Batch(catalogues.random_groups(users, groups, members))
    run.select(preferences, batch.take(np.arange(20)), rules, threads=1)
    return interleaved(lambda: run.select(preferences, batch, rules, threads=1), rounds=3)[0]


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        with threadpool_limits(1, "blas"):
            stage = {"fit": fit, "decide": decide}[sys.argv[1]]
            print(stage(sys.argv[2], **json.loads(sys.argv[3])), peak_gigabytes())
