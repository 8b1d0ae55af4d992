"""What a feature adds to the plain call, where it has no peer and no goal of its own."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

import evenhand as eh
from benchmarks import catalogues
from benchmarks.harness import Row, interleaved
from evenhand.core.dataset import Attribute
from tests.real_data import folder

CHECKED = 20
FEATURES = {
    "`at_most` 2 of a genre": {"at_most": {"genres": 2}},
    "a `budget`": {"budget": {"cost": 100}},
    "`variety`": {"variety": 0.3},
    "basic reasons": {"reasons": "basic"},
    "reasons that name members": {"reasons": True},
}


def measure():
    yield from in_a_batch(eh.read(folder("ml-100k")), "auto", 2_000, "MovieLens 100K")
    yield from in_a_batch(catalogues.log(10_000, 100_000), "als", 100, "100,000 items")
    yield tolerance()
    yield from evaluating()


def in_a_batch(data, scorer, groups, name):
    random, items = np.random.default_rng(0), len(data.items)
    attributes = {
        "genres": Attribute.of(random.integers(20, size=(items, 2)).astype(str).tolist()),
        **data.item_attributes,
        "cost": Attribute.of(random.integers(5, 40, (items, 1)).astype(str).tolist()),
    }
    model = eh.fit(replace(data, item_attributes=attributes), scorer)
    seats = catalogues.random_groups(len(data.users), groups).members.reshape(groups, -1)
    members = [[data.users[user] for user in group] for group in seats]
    table = pl.DataFrame({"group": range(groups), "members": map("|".join, members)})

    def checked(reasons=False, **query):
        work = partial(eh.batch, model, table, reasons=reasons, threads=1, **query)
        alone = [
            pick.item for own in members[:CHECKED] for pick in model.recommend(own, **query).items
        ]
        assert work()["item"][: len(alone)].to_list() == alone
        return work

    plain, *times = interleaved(checked(), *(checked(**own) for own in FEATURES.values()), rounds=3)
    work = f"`batch` for {groups:,} groups of 4 on {name}, k = 5"
    for feature, seconds in zip(FEATURES, times, strict=True):
        yield Row(f"{work}: {feature}", "The bare lists", seconds, plain)
        work = "The same"


def tolerance():
    data = eh.sample(2_000, 100, viewings=500_000, events=30_000)

    def first(strategy):
        assert eh.fit(data).recommend(data.users.ids[:3], strategy=strategy).items

    works = (
        partial(first, "fargo:tolerance=auto"),
        lambda: eh.evaluate(data, ["fargo"], metrics=["recall"]),
    )
    for warm in works:
        warm()
    work = "The first answer of `fargo:tolerance=auto`, from 30,000 choices"
    note = "It replays every choice with 7 factors, once for a model"
    return Row(
        work, "Evaluating `fargo` on a fifth of them", *interleaved(*works, rounds=3), note=note
    )


def evaluating():
    jokes = eh.read(folder("jester5k") / "ratings.csv.gz", scale=(-10, 10))
    plain = partial(eh.evaluate, jokes, ["balanced"])
    asking = partial(plain, ask=5)
    replayed = asking().to_dict()
    assert replayed["results"] == plain().to_dict()["results"]
    note = "Both cores; it plays 1,000 rooms in each of several ways"
    yield Row(
        "`evaluate --ask 5` on Jester", "Without", *interleaved(asking, plain, rounds=3), note=note
    )

    films = eh.read(folder("ml-100k"))
    scorers = ["ease", "als"]

    def apart():
        return [eh.evaluate(films, ["balanced"], scorer=scorer) for scorer in scorers]

    together = partial(eh.evaluate, films, ["balanced"], scorer=scorers)
    both, each = (
        [own["metrics"]["ndcg"] for result in results for own in result.to_dict()["results"]]
        for results in ([together()], apart())
    )
    assert both == each
    times = interleaved(together, apart, rounds=3)
    yield Row("`evaluate` comparing two scorers on MovieLens 100K", "Each on its own", *times)
