"""Held-out ratings of real data, for the tests and for `studies.scorers`."""

from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.feedback import Feedback
from evenhand.core.people import People
from evenhand.data.reader import read
from evenhand.scorers import Situation
from evenhand.splitting.splits import split


def movielens_u1(folder):
    """The published fold: training data and test rows, with the same ids."""
    data = read(folder)
    test = pl.read_csv(folder / "u1.test", separator="\t", has_header=False, infer_schema=False)
    users, items = data.users.find_all(test[:, 0]), data.items.find_all(test[:, 1])
    rows, width = data.feedback, len(data.items)
    held = np.isin(rows.user * width + rows.item, users * width + items)
    return replace(data, feedback=rows.take(~held)), rows.take(held)


def instrument_reviews(folder):
    held = split(read(folder / "reviews.csv.gz", reviews="review"), "random")
    return held.train, held.feedback


def predictions(scorer, rows: Feedback):
    users, person = np.unique(rows.user, return_inverse=True)
    return scorer.predict(People.of(scorer.data, users), Situation())[person, rows.item]


def rmse(predicted, rows: Feedback):
    return float(np.sqrt(np.mean((np.asarray(predicted) - rows.value) ** 2)))
