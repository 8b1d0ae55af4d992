"""How many groups a second `batch` decides, from Parquet to parts: python -m benchmarks.batch"""

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import evenhand as eh
from tests.real_data import folder

RUN = 100_000_000
WAYS = ({"threads": 1}, {"threads": 2}, {"workers": 2})


def main() -> None:
    panel = eh.fit(eh.sample(users=8000, items=200, viewings=1_000_000))
    films = eh.fit(eh.read(folder("ml-100k")))
    jobs = [
        ("200 channels, `fargo`", panel, "fargo", 3_000_000),
        ("MovieLens 100K, `balanced`", films, "balanced", 200_000),
    ]
    print("| Job | Run on | Groups | Groups a second | 100 million groups, estimated |")
    print("| --- | --- | --- | --- | --- |")
    for label, model, strategy, count in jobs:
        with tempfile.TemporaryDirectory() as scratch:
            groups = random_groups(model, count, Path(scratch, "groups.parquet"))
            eh.batch(model, pl.read_parquet(groups, n_rows=100), strategy=strategy)
            answers = []
            for number, way in enumerate(WAYS):
                output, start = Path(scratch, f"lists-{number}"), time.perf_counter()
                eh.batch_to(output, model, groups, strategy=strategy, **way)
                rate = count / (time.perf_counter() - start)
                answers.append(pl.read_parquet(output).hash_rows().sum())
                assert answers[-1] == answers[0]
                ((kind, size),) = way.items()
                cells = label, f"`--{kind} {size}`", f"{count:,}", f"{round(rate, -2):,.0f}"
                print(f"| {' | '.join(cells)} | {RUN / rate / 60:.0f} min |", flush=True)


def random_groups(model: eh.Model, count: int, path: Path) -> Path:
    ids, random = pl.Series(model.data.users.ids), np.random.default_rng(0)
    seats = [pl.lit(ids.gather(random.integers(len(ids), size=count))) for _ in range(4)]
    members = pl.concat_str(seats, separator="|")
    pl.select(group=pl.int_range(count), members=members).write_parquet(path)
    return path


if __name__ == "__main__":
    main()
