"""Generated people with labels that mean nothing, and biases to plant on them."""

from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.feedback import Feedback, Scale
from tests.auditing.blocks import names


def ratings(people=160, items=80, seed=0):
    """Two factors of taste, items of unequal popularity, and histories of unequal length."""
    random = np.random.default_rng(seed)
    tastes, traits = random.normal(size=(people, 2)), random.normal(size=(items, 2))
    liking = 0.7 * tastes @ traits.T + random.normal(0, 0.4, (people, 1))
    appeal = random.uniform(0.3, 1.5, (people, 1)) / (1 + np.arange(items) / 12)
    seen = random.random((people, items)) < appeal / (1 + np.exp(-liking))
    values = np.clip(np.round(3.4 + liking + random.normal(0, 0.5, seen.shape)), 1, 5)
    genres = Attribute.of([[f"g{int(a > 0)}{int(b > 0)}"] for a, b in traits])
    data = Dataset(
        names("person-", people),
        names("item-", items),
        Feedback.of(*np.nonzero(seen), values[seen]),
        scale=Scale(1, 5),
        item_attributes={"genre": genres},
    )
    return labelled(
        data,
        coin=np.where(random.random(people) < 0.35, "heads", "tails"),
        taste=np.where(tastes[:, 0] > 0.6, "odd", "usual"),
        age=random.integers(15, 80, people),
    )


def two_camps(people=160, items=200):
    """Everyone rates a little of everything; a third of the people love what the rest do not."""
    random = np.random.default_rng(1)
    odd = np.arange(people) % 3 == 0
    liking = np.where(odd[:, None] == (np.arange(items) % 2 == 0), 1.0, 0.0)
    appeal = 0.1 + 0.2 / (1 + np.arange(items) / 20)
    seen = random.random(liking.shape) < appeal * (0.4 + liking)
    values = np.clip(np.round(3 + 1.5 * liking + random.normal(0, 0.7, seen.shape)), 1, 5)
    rows = Feedback.of(*np.nonzero(seen), values[seen])
    data = Dataset(names("person-", people), names("item-", items), rows, scale=Scale(1, 5))
    return labelled(data, taste=np.where(odd, "odd", "usual"))


def labelled(data, **columns):
    more = {
        name: Attribute.of([[str(value)] if str(value) else [] for value in values])
        for name, values in columns.items()
    }
    return replace(data, user_attributes={**data.user_attributes, **more})


def predictions(data, errors):
    """The table of a system whose error on each feedback row is given."""
    rows = data.feedback
    users, items = np.array(data.users.ids), np.array(data.items.ids)
    table = {"user": users[rows.user], "item": items[rows.item], "rating": rows.value}
    return pl.DataFrame(table | {"prediction": rows.value + errors})
