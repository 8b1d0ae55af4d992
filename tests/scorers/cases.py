"""Small data sets for the scorers' tests."""

from dataclasses import replace

import numpy as np

from evenhand.core.contexts import Contexts, Dimension
from evenhand.core.dataset import Attribute, Dataset, Opinions
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.ids import Vocabulary
from evenhand.core.people import People
from evenhand.scorers import Situation

CONTEXTS = Contexts(
    (
        Dimension.of("day", ["mon", "sat", "sun"], {"weekend": ["sat", "sun"]}),
        Dimension.of("place", ["home", "out"]),
    )
)
SAT, SUN, MON, WEEKEND = (CONTEXTS.encode({"day": day}) for day in ("sat", "sun", "mon", "weekend"))
SAT_HOME = CONTEXTS.encode({"day": "sat", "place": "home"})
SAT_OUT = CONTEXTS.encode({"day": "sat", "place": "out"})
SITUATIONS = [Situation(), Situation(SAT_HOME), Situation(WEEKEND, shrink=False)]
USERS, ITEMS = 40, 24


def ids(prefix, count):
    return Vocabulary.of(f"{prefix}{index:07}" for index in range(count))


def written(rows, kind="rating", scale=(0, 10)):
    """A data set from (user, item, value, context) rows."""
    user, item, value, context = zip(*rows, strict=True)
    users, items = Vocabulary.of(user), Vocabulary.of(item)
    feedback = Feedback.of(users.find_all(user), items.find_all(item), value, np.array(context))
    return Dataset(users, items, feedback, kind, Scale(*scale), CONTEXTS)


def two_camps(kind="rating", order=0):
    """Even users prefer even items, and odd ones odd. The last user and item have no feedback."""
    random = np.random.default_rng(0)
    codes = np.array([0, MON, SUN, SAT, SAT_HOME, SAT_OUT])
    user, item, context = np.indices((USERS - 1, ITEMS - 1, len(codes))).reshape(3, -1)
    own = user % 2 == item % 2
    kept = random.random(len(user)) < np.where(own, 0.16, 0.03)
    user, item, context, own = user[kept], item[kept], codes[context[kept]], own[kept]
    if kind == "rating":
        value = np.where(own, 4, 1) + random.integers(2, size=len(user))
    else:
        value = random.integers(1, 90, len(user)) if kind == "amount" else np.ones(len(user))
    feature = random.integers(6, size=len(user))
    sentiment = np.where(own, 1, -1) * random.random(len(user))
    rows = np.random.default_rng(order).permutation(len(user))
    genres = [[f"camp{i % 2}", f"shelf{i % 5}"] for i in range(ITEMS)]
    return Dataset(
        ids("u", USERS),
        ids("i", ITEMS),
        Feedback.of(user[rows], item[rows], value[rows], context[rows]),
        kind,
        Scale(1, 5),
        CONTEXTS,
        item_attributes={"genre": Attribute.of(genres)},
        tags=Attribute.of([["old"] if i < 4 else [f"only{i}"] for i in range(ITEMS)]),
        opinions=Opinions(ids("f", 6), user[rows], item[rows], feature[rows], sentiment[rows]),
    )


def all_of(data):
    return People.of(data, np.arange(len(data.users)))


def guest(data, values, context=0):
    """Someone new with the given item → value history."""
    history = Feedback.of(np.zeros(len(values)), list(values), list(values.values()), context)
    return People.of(data, np.array([len(data.users)]), {len(data.users): history})


def as_fresh(data, user, keep=lambda rows: np.ones(len(rows), dtype=bool)):
    """A member whose history is handed over again, with only the rows that `keep` marks."""
    rows = data.feedback.take(data.feedback.user == user)
    return People.of(data, np.array([user]), {user: rows.take(keep(rows))})


def without_features(data):
    return replace(data, item_attributes={}, tags=None, opinions=None)
