"""Small decisions whose right explanations can be worked out by other means."""

from functools import cache

import numpy as np
import polars as pl

import evenhand as eh

STRATEGIES = [
    *sorted(part.name for part in eh.STRATEGIES if part.__module__.startswith("evenhand")),
    "skyline:layers=1,rank=borda",
]
NAMES = ["ana", "bo", "cy", "di", "ed", "flo", "gus", "hal", "ivy", "jo"]


def decide(table, strategy="average", k=2, names=NAMES, **settings):
    """A decision from members x items utilities, NaN where unknown. Item j is called `ij`."""
    scores = {
        name: {f"i{item}": float(value) for item, value in enumerate(row)}
        for name, row in zip(names, table, strict=False)
    }
    given = {"scale": (0, 1), "scorer": "given:blank=zero"}
    return eh.aggregate(scores, strategy=strategy, k=k, **given, **settings)


def problems(count, seed=0):
    """Tables with and without ties, a list length, and weights in every other one."""
    random = np.random.default_rng(seed)
    for turn in range(count):
        members, levels = int(random.integers(2, 5)), (100, 4, 10)[turn % 3]
        table = random.integers(0, levels + 1, (members, 6)) / levels
        weights = dict(zip(NAMES, random.integers(1, 4, members).tolist(), strict=False))
        yield table, int(random.integers(1, 4)), weights if turn % 2 else None


def listed(decision):
    return [pick.item for pick in decision.items]


def evidence(decision, item, method, **options):
    (one,) = decision.explain(item, method, **options)
    return one.evidence


@cache
def cinema(scorer="ease"):
    """160 films in four genres, and 80 people who each rate their own genre 5 and others 1 or 2.

    Person p's genre is GENRES[p % 4], and so is film f's. Its colour says nothing.
    """
    random = np.random.default_rng(0)
    rows = [
        (f"p{person}", f"f{film}", 5 if film % 4 == person % 4 else int(random.integers(1, 3)))
        for person in range(80)
        for film in range(160)
        if random.random() < (0.5 if film % 4 == person % 4 else 0.15)
    ]
    items = pl.DataFrame(
        {
            "item": [f"f{film}" for film in range(160)],
            "title": [f"Film {film}" for film in range(160)],
            "genres": [GENRES[film % 4] for film in range(160)],
            "colour": random.choice(["red", "blue", "green"], 160).tolist(),
        }
    )
    feedback = pl.DataFrame(rows, schema=["user", "item", "rating"], orient="row")
    return eh.fit(eh.read(feedback, items=items), scorer)


GENRES = ["Sci-Fi", "Drama", "Comedy", "Horror"]
FANS = ["p0", "p4", "p8"]
"""Three people who like Sci-Fi."""


@cache
def sample():
    return eh.fit(eh.read("sample"))
