"""Matching one catalogue's titles to another's, against reading a million ratings."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import evenhand as eh
from benchmarks.harness import Row, interleaved
from evenhand.core.matching import UNMATCHED, TitleIndex
from evenhand.core.titles import natural
from tests import real_data

CATALOGUE, ASKED, STRANGERS, RATINGS = 100_000, 5_000, 1_000, 1_000_000


def titles(count, random):
    """Different titles in the shapes and years of MovieLens's, with each long word drawn anew."""
    real = pl.read_csv(real_data.folder("ml-latest-small") / "movies.csv")["title"].to_list()
    shapes = [title.split() for title in real]
    words = sorted({word for shape in shapes for word in shape if word.isalpha() and len(word) > 3})
    known, made = set(words), {}
    while len(made) < count:
        drawn = iter(random.integers(len(words), size=40).tolist())
        shape = shapes[random.integers(len(shapes))]
        made[" ".join(words[next(drawn)] if word in known else word for word in shape)] = None
    return list(made)


def measure():
    random = np.random.default_rng(0)
    made = random.permutation(titles(CATALOGUE + STRANGERS, random)).tolist()
    catalogue, shared = made[:CATALOGUE], ASKED - STRANGERS
    asked = [natural(title) for title in (*catalogue[:shared], *made[CATALOGUE:])]

    def match():
        return TitleIndex(catalogue).match(TitleIndex(asked)).rows

    rows = match()
    assert np.mean(rows[:shared] == np.arange(shared)) > 0.97
    assert np.mean(rows[shared:] == UNMATCHED) > 0.8

    pairs = random.choice(6_000 * 4_000, RATINGS, replace=False)
    ratings = {
        "user": pairs // 4_000,
        "item": pairs % 4_000,
        "rating": random.integers(1, 6, RATINGS),
        "timestamp": random.integers(10**9, 2 * 10**9, RATINGS),
    }
    with tempfile.TemporaryDirectory() as scratch:
        pl.DataFrame(ratings).write_csv(path := Path(scratch, "ratings.csv"))
        assert len(eh.read(path).feedback) == RATINGS
        times = interleaved(match, lambda: eh.read(path))
    yield Row(
        "Matching 5,000 titles to 100,000, index included",
        "Reading a million ratings",
        *times,
        at_most=1,
        note="A fifth are not in the catalogue; reading uses both cores",
    )
