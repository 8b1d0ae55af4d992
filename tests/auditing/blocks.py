"""Yao and Huang's block model: four kinds of user, three kinds of item, ratings of ±1."""

import numpy as np

from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.ids import Vocabulary
from evenhand.core.people import People
from evenhand.scorers.base import Situation
from evenhand.scorers.fair_mf import FairMf

LIKED = np.array([[0.8, 0.2, 0.2], [0.8, 0.8, 0.2], [0.2, 0.8, 0.8], [0.2, 0.2, 0.8]])
OBSERVED = np.array([[0.6, 0.2, 0.1], [0.3, 0.4, 0.2], [0.1, 0.3, 0.5], [0.05, 0.5, 0.35]])
USER_KIND, ITEM_KIND = np.repeat(range(4), [160, 40, 160, 40]), np.repeat(range(3), 100)
PENALTIES = ("value", "absolute", "under", "over", "non-parity")


def names(prefix, count):
    return Vocabulary(tuple(f"{prefix}{number:05}" for number in range(count)))


def five_measures(predicted, rated, counted, inside):
    """The definitions, written out over dense tables. `counted` marks the pairs that count."""
    gaps = []
    for item in range(rated.shape[1]):
        sides = [counted[:, item] & side for side in (inside, ~inside)]
        if all(side.any() for side in sides):
            a, b = (predicted[side, item].mean() - rated[side, item].mean() for side in sides)
            gaps.append([a - b, abs(a) - abs(b), max(-a, 0) - max(-b, 0), max(a, 0) - max(b, 0)])
    means = [predicted[counted & side[:, None]].mean() for side in (inside, ~inside)]
    return dict(zip(PENALTIES, [*np.abs(gaps).mean(axis=0), abs(means[0] - means[1])], strict=True))


def block_data(seed):
    random = np.random.default_rng(seed)
    cells = np.ix_(USER_KIND, ITEM_KIND)
    seen = random.random((400, 300)) < OBSERVED[cells]
    ratings = np.where(random.random((400, 300)) < LIKED[cells], 1.0, -1.0)
    gender = Attribute.of([["W" if kind < 2 else "M"] for kind in USER_KIND])
    rows = Feedback.of(*np.nonzero(seen), ratings[seen])
    users, items = names("u", 400), names("i", 300)
    return Dataset(users, items, rows, scale=Scale(-1, 1), user_attributes={"gender": gender}), seen


def on_unobserved(penalty, seed, **options):
    """The five measures and the RMSE, against expected ratings."""
    data, seen = block_data(seed)
    scorer = FairMf(by="gender", penalty=penalty, **options).fit(data, seed)
    predicted = scorer.predict(People.of(data, np.arange(400)), Situation())
    expected = 2 * LIKED[np.ix_(USER_KIND, ITEM_KIND)] - 1
    error = np.sqrt(((predicted - expected)[~seen] ** 2).mean())
    return five_measures(predicted, expected, ~seen, USER_KIND < 2) | {"rmse": error}
