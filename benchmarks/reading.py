"""Changing a data set, and reading surveys, exports and scores, against reading plain rows."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import evenhand as eh
from benchmarks.harness import Row, interleaved
from tests.real_data import folder

RATINGS, ADDED = 1_000_000, 1_000
VOTERS, OPTIONS = 20_000, 50
PEOPLE, FILMS = 8, 2_000


def measure():
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        yield _appending(random, Path(scratch, "ratings.csv"))
        yield _ballots(random, Path(scratch, "ballots.csv"), Path(scratch, "rows.csv"))
        yield _scores(Path(scratch, "ratings.csv"), Path(scratch, "scores.csv"))
        yield from _exports(random, Path(scratch))
        yield _community(Path(scratch, "own.csv"))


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


def _scores(ratings, scores):
    rows = pl.read_csv(ratings).unique(["user", "item"])
    rows.select("user", "item", score=pl.col("timestamp") % 997 / 997).write_csv(scores)
    works = partial(eh.read, ratings, scores=scores), partial(eh.read, ratings)
    assert len(works[0]().external.score) == len(rows)
    work = "Reading a million ratings with as many scores of another model"
    return Row(work, "Without the scores", *interleaved(*works, rounds=3))


def _exports(random, scratch):
    def written(films):
        (exports := scratch / f"exports-{films}").mkdir()
        everyone = []
        for name in (letter * 3 for letter in "abcdefgh"[:PEOPLE]):
            own = pl.DataFrame({"film": random.choice(3 * films, films, replace=False)}).select(
                Date=pl.lit("2026-01-05"),
                Name=pl.format("Film {}x", "film"),
                Year=1950 + pl.col("film") % 70,
                **{"Letterboxd URI": pl.format("https://boxd.it/x{}", "film")},
                Rating=random.integers(1, 11, films) / 2,
            )
            own.write_csv(exports / f"{name}.csv")
            item = pl.format("{} ({})", "Name", "Year")
            everyone.append(
                own.select(user=pl.lit(name), item=item, rating="Rating", timestamp="Date")
            )
        pl.concat(everyone).write_csv(rows := scratch / f"rows-{films}.csv")
        works = partial(eh.read, exports), partial(eh.read, rows, scale=(0.5, 5))
        _check_same(*(work() for work in works))
        return works

    (usual, rows), (large, _) = written(FILMS), written(10 * FILMS)
    usual, rows, large = interleaved(usual, rows, large, rounds=3)
    work = f"Reading {PEOPLE} Letterboxd exports of {FILMS:,} ratings"
    yield Row(work, "The same as rows of ratings", usual, rows)
    yield Row("The same with ten times the ratings", "A tenth of that", large, usual, at_most=12)


def _community(path):
    films = eh.read(source := folder("ml-100k"))
    titles = list(dict.fromkeys(map(films.label, range(1_000))))
    pl.DataFrame({"user": "ivo", "item": titles, "rating": 4}).write_csv(path)
    works = partial(eh.read, path, scale=(1, 5), community=source), partial(eh.read, source)
    joined = works[0]()
    assert len(joined.users) == len(films.users) + 1
    assert len(joined.items) < len(films.items) + len(titles) // 50
    work = "Reading 1,000 ratings with MovieLens 100K as their community"
    return Row(work, "Reading MovieLens 100K", *interleaved(*works, rounds=3))


def _check_same(one, other):
    assert (one.users, one.items, one.scale) == (other.users, other.items, other.scale)
    for name, column in vars(one.feedback).items():
        np.testing.assert_array_equal(column, getattr(other.feedback, name))
