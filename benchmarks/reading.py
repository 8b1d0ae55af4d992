"""Changing a data set, and reading a wide survey, against reading plain rows."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import evenhand as eh
from benchmarks.harness import Row, interleaved

RATINGS, ADDED = 1_000_000, 1_000
VOTERS, OPTIONS = 20_000, 50


def measure():
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        yield _appending(random, Path(scratch, "ratings.csv"))
        yield _ballots(random, Path(scratch, "ballots.csv"), Path(scratch, "rows.csv"))


def _appending(random, path):
    size = RATINGS + ADDED
    rows = pl.DataFrame(
        {
            "user": random.integers(0, 50_000, size),
            "item": random.integers(0, 20_000, size),
            "rating": random.integers(1, 6, size),
            "timestamp": 1_700_000_000 + 7 * np.arange(size),
        }
    )
    rows.write_csv(path)
    base, new = eh.read(rows.head(RATINGS)), rows.tail(ADDED).to_dict(as_series=False)

    def appended():
        columns = new["user"], new["item"], new["rating"]
        return eh.DatasetBuilder(base).add_feedback(*columns, times=new["timestamp"]).build()

    _check_same(appended(), eh.read(path))
    ours, theirs = interleaved(appended, partial(eh.read, path), rounds=3)
    return Row("Adding 1,000 ratings to a million", "Reading them all again", ours, theirs)


def _ballots(random, wide, long):
    places = random.permuted(np.tile(np.arange(1, OPTIONS + 1), (VOTERS, 1)), axis=1)
    ballots = pl.DataFrame(places, [f"option {n}" for n in range(OPTIONS)])
    ballots = ballots.with_row_index("user")
    ballots.write_csv(wide)
    rows = ballots.unpivot(index="user", variable_name="item", value_name="rating")
    rows.with_columns(rating=OPTIONS + 1 - pl.col("rating")).write_csv(long)
    works = partial(eh.read, wide, ranks=True), partial(eh.read, long, scale=(1, OPTIONS))
    _check_same(*(work() for work in works))
    work = "Reading 20,000 ranked ballots of 50 options"
    return Row(work, "The same as rows of ratings", *interleaved(*works, rounds=3))


def _check_same(one, other):
    assert (one.users, one.items, one.scale) == (other.users, other.items, other.scale)
    for name, column in vars(one.feedback).items():
        np.testing.assert_array_equal(column, getattr(other.feedback, name))
