"""A tiny survey in which each person has one clear favourite, and fixtures for ledgers on it."""

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from tests.services import running_postgres

ITEMS = ("x", "y", "z", "w")
SCORES = {"ana": (5, 1, 1, 2), "bo": (1, 5, 1, 2), "cy": (1, 1, 5, 2), "zelda": (3, 4, 2, 5)}
_NEEDS = {"fair-mf": "fair-mf:by=gender"}
SCORERS = [_NEEDS.get(kind.name, kind.name) for kind in eh.SCORERS if kind.name != "external"]


def ratings(scores=SCORES, items=ITEMS):
    rows = [(user, *cell) for user, row in scores.items() for cell in zip(items, row, strict=True)]
    return pl.DataFrame(rows, schema=["user", "item", "rating"], orient="row")


def survey(scores=SCORES, items=ITEMS, **tables):
    return eh.fit(eh.read(ratings(scores, items), scale=(1, 5), **tables), "given")


def film_tables(seed=0, people=30):
    """Generated ratings of 24 films: even people like comedies, and odd people dramas."""
    random = np.random.default_rng(seed)
    rows = [
        (
            f"p{person}",
            f"f{film:02}",
            int(random.integers(2)) + (4 if (person + film) % 2 == 0 else 1),
        )
        for person in range(people)
        for film in random.choice(24, 9, replace=False).tolist()
    ]
    feedback = pl.DataFrame(rows, schema=["user", "item", "rating"], orient="row")
    described = [
        (f"f{film:02}", f"Film {film}", ("Comedy", "Drama")[film % 2], 1990 + film)
        for film in range(24)
    ]
    users = [(f"p{person}", "fm"[person % 3 == 0]) for person in range(people)]
    said = feedback.select(
        "user", "item", feature=pl.lit("plot"), sentiment=pl.col("rating") / 2 - 1.5
    )
    return feedback, {
        "items": pl.DataFrame(described, ["item", "title", "genres", "year"], orient="row"),
        "users": pl.DataFrame(users, ["user", "gender"], orient="row"),
        "opinions": said,
    }


def films(**options):
    feedback, tables = film_tables(**options)
    return eh.read(feedback, scale=(1, 5), **tables)


def listed(model, members, **settings):
    return [pick.item for pick in model.recommend(members, **{"k": 99} | settings).items]


def utilities(model, member, **settings):
    picks = model.recommend([member], k=99, seen="keep", **settings).items
    return {pick.item: pick.utilities[member] for pick in picks}


def first(model, members, **settings):
    return model.recommend(members, **{"k": 1} | settings).items[0].item


def balances(model, members):
    return [standing["balance"] for standing in model.balance(members)]


@pytest.fixture(scope="session")
def model():
    return survey(groups=pl.DataFrame({"group": "flat", "user": ["ana", "bo", "zelda"]}))


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def where(request, tmp_path):
    """The place of a ledger that does not exist yet, on each kind of database."""
    if request.param == "sqlite":
        return str(tmp_path / "ledger.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def home(model, tmp_path):
    with eh.Ledger(tmp_path / "ledger.db") as ledger:
        yield model.remembering(ledger)


@pytest.fixture
def anywhere(model, where):
    with eh.Ledger(where) as ledger:
        yield model.remembering(ledger)
