"""Large generated catalogues, and factor models of them."""

import numpy as np

import evenhand as eh
from evenhand.core.arrays import offsets_of, owners_of
from evenhand.core.dataset import Dataset
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.ids import Vocabulary
from evenhand.preferences.utilities import Preferences
from evenhand.recommender.model import Model

TOPICS = 100
TOPICS_PER_USER = 3
MAINSTREAM = 0.25
"""The share of a history that follows popularity alone."""
ZIPF = 0.9


def ids(prefix, count):
    return Vocabulary(tuple(f"{prefix}{number:07d}" for number in range(count)))


def log(users, items, history=50, seed=0):
    """Clustered and long-tailed: each item has a topic and a Zipf popularity, unrelated to its id,
    and each user draws a log-normal number of items, mostly from three topics.
    """
    random = np.random.default_rng(seed)
    lengths = np.ceil(random.lognormal(np.log(history) - 0.32, 0.8, users)).astype(np.int64)
    user = owners_of(offsets_of(lengths))
    # Items are laid out topic by topic, so one search of the running total draws from any topic.
    ladder = np.cumsum((random.permutation(items) + 10.0) ** -ZIPF)
    edges = np.append(0, ladder)[np.linspace(0, items, TOPICS + 1).astype(int)]
    liked = random.integers(TOPICS, size=(users, TOPICS_PER_USER))
    topic = liked[user, random.integers(TOPICS_PER_USER, size=len(user))]
    rung = random.random(len(user))
    within = edges[topic] + rung * np.diff(edges)[topic]
    rung = np.where(random.random(len(user)) < MAINSTREAM, rung * ladder[-1], within)
    item = random.permutation(items)[np.searchsorted(ladder, rung).clip(max=items - 1)]
    user, item = np.divmod(np.unique(user * np.int64(items) + item), items)
    feedback = Feedback.of(user, item, np.ones(len(user)))
    return Dataset(ids("u", users), ids("i", items), feedback, kind="count", generated=True)


def ratings(users, items, count, seed=0):
    """Ratings from 1 to 5 with a few hidden tastes, and some items far more rated than others."""
    random, drawn = np.random.default_rng(seed), int(1.3 * count)
    user = random.integers(users, size=drawn)
    item = (items * random.random(drawn) ** 2.5).astype(np.int64)
    user, item = np.divmod(random.permutation(np.unique(user * items + item))[:count], items)
    tastes, traits = (random.normal(0, 0.6, (size, 4)) for size in (users, items))
    value = 3.5 + tastes[user, 0] / 2 + traits[item, 0] + random.normal(0, 0.7, count)
    value += np.einsum("cf,cf->c", tastes[user, 1:], traits[item, 1:])
    feedback = Feedback.of(user, item, value.round().clip(1, 5))
    return Dataset(ids("u", users), ids("i", items), feedback, scale=Scale(1, 5), generated=True)


def fitted(users, items):
    """`als` with its default settings, which give 64 factors."""
    return eh.fit(log(users, items), "als")


def gaussian(model, seed=0):
    """The same model with random factors: no long tail, and nothing that members share."""
    random, state = np.random.default_rng(seed), dict(model.scorer.state)
    state["users"] = random.standard_normal(state["users"].shape, dtype=np.float32)
    state["items"] = state["items"].copy()
    state["items"][:, :-1] = random.standard_normal(state["items"][:, :-1].shape)
    return Model(Preferences.of(model.scorer.restore(model.data, state)))


def random_groups(users, count, size=4, seed=0):
    """Strangers, who are the hardest to find a compromise for. No one recurs until all have sat."""
    random = np.random.default_rng(seed)
    per_lap = users // size
    laps = [random.permutation(users)[: per_lap * size] for _ in range(-(-count // per_lap))]
    return Groups.of(np.concatenate(laps).reshape(-1, size)[:count])
