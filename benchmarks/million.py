"""A million users and a million items with `auto`: python -m benchmarks.million

Histories are short in one job and long in the other. Each job is one process,
which reads a Parquet file, fits, saves, loads, and answers.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import evenhand as eh
from benchmarks import catalogues
from benchmarks.harness import duration, interleaved
from benchmarks.processes import peak_gigabytes, python

MILLION, HISTORIES, GROUPS = 1_000_000, (10, 24), 100


def main():
    print("| Rows | `auto` takes | Read and fit | One group of 4 | 100 groups | Peak |")
    print("| --- | --- | --- | --- | --- | --- |")
    for history in HISTORIES:
        with tempfile.TemporaryDirectory() as scratch:
            write_log(path := Path(scratch, "log.parquet"), history)
            print(python("-m", "benchmarks.million", path), end="", flush=True)


def write_log(path, history):
    """The generated log, and one more row for each item, so that all of them occur."""
    rows, each = catalogues.log(MILLION, MILLION, history).feedback, np.arange(MILLION)
    columns = {"user": np.append(rows.user, each), "item": np.append(rows.item, each)}
    pl.DataFrame(columns).write_parquet(path)


def job(path):
    start = time.perf_counter()
    model = eh.fit(eh.read(path))
    fitting = time.perf_counter() - start
    model.save(path.with_name("model"))
    model = eh.load(path.with_name("model"))
    assert len(model.data.users) == len(model.data.items) == MILLION
    named = catalogues.random_groups(MILLION, GROUPS).members.reshape(GROUPS, -1).astype(str)
    table = pl.DataFrame({"group": range(GROUPS), "members": list(map("|".join, named))})
    lists = eh.batch(model, table)
    assert [pick.item for pick in model.recommend(named[0]).items] == lists["item"][:5].to_list()
    groups = iter(named[1:])
    times = interleaved(
        lambda: model.recommend(next(groups)).items, lambda: eh.batch(model, table), rounds=3
    )
    cells = (
        f"{len(model.data.feedback):,}",
        f"`{model.scorer.name}`",
        *map(duration, (fitting, *times)),
    )
    print(f"| {' | '.join(cells)} | {peak_gigabytes():.1f} GB |")


if __name__ == "__main__":
    job(Path(sys.argv[1])) if sys.argv[1:] else main()
