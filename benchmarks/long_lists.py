"""Long lists, large groups and `learned`, on a million ratings of 20,000 items."""

import tempfile
from dataclasses import replace
from functools import partial

import numpy as np

import evenhand as eh
from benchmarks import catalogues
from benchmarks.harness import Row, interleaved
from benchmarks.processes import python
from evenhand.core.dataset import Choices

USERS, ITEMS, RATINGS = 10_000, 20_000, 1_000_000


def measure():
    data = catalogues.ratings(USERS, ITEMS, RATINGS)
    model = eh.fit(data, "als")
    yield why_not(model)
    yield plurality(model)
    yield learned(data)


def why_not(model):
    groups = [model.data.users.ids[start : start + 4] for start in range(0, 40, 4)]
    lost = [model.recommend(group, k=120, strategy="average").items[-1].item for group in groups]

    def lists():
        return [model.recommend(group, k=50).items for group in groups]

    def explained():
        pairs = zip(groups, lost, strict=True)
        return [model.recommend(group, k=50).why_not(item)[0] for group, item in pairs]

    assert all(found.evidence["member"] or found.evidence["place"] for found in explained())
    times = (seconds / len(groups) for seconds in interleaved(explained, lists, rounds=3))
    return Row("Why-not at k = 50, mid", "The list, with its reasons", *times, at_most=10)


def plurality(model):
    def listed(strategy):
        return model.recommend(
            model.data.users.ids[:500], k=200, seen="keep", strategy=strategy
        ).items

    assert len(listed("plurality")) == len(listed("balanced")) == 200
    times = interleaved(partial(listed, "plurality"), partial(listed, "balanced"), rounds=3)
    return Row("`plurality` for 500 members at k = 200, mid", "`balanced`", *times, at_most=1)


def learned(data, choices=5000):
    groups = catalogues.random_groups(USERS, choices)
    items = np.random.default_rng(0).choice(data.feedback.item, choices)
    log = Choices(groups, items, np.full(choices, np.nan), np.ones(choices, dtype=np.bool_))
    with tempfile.TemporaryDirectory() as folder:
        eh.fit(replace(data, choices=log), "als").save(folder)
        asked = "-m", "evenhand", "recommend", folder, *data.users.ids[:4]
        works = partial(python, *asked, "--strategy", "learned"), partial(python, *asked)
        assert works[0]() != works[1]()
        times = interleaved(*works, rounds=3)
    work = "`learned` from a saved mid model, whole process"
    return Row(work, "The default strategy", *times, at_most=1.5)
