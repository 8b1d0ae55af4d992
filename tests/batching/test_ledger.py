"""Under a ledger, a batch gives each group the list that it would get if it asked alone."""

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.batching import pieces
from evenhand.engine import panels

STRATEGIES = [kind.name for kind in eh.STRATEGIES]


@pytest.fixture(scope="module", params=["shares", "als:factors=4", "item-knn"])
def lived_in(request, tmp_path_factory):
    """A ledger with a bit of everything, and groups with a whole past, a partial one, or none."""
    model, random = eh.fit(eh.sample(users=24), request.param), np.random.default_rng(0)
    items, people = list(model.data.items), list(model.data.users)
    with eh.Ledger(tmp_path_factory.mktemp("ledger") / "home.db") as ledger:
        home = model.remembering(ledger)
        for name in ("zed", *people[:3]):
            home.rate(name, dict.fromkeys(random.choice(items, 3).tolist(), 40))
        home.put_person(people[3], limits="genre!=news")
        for _ in range(12):
            present = random.choice(["zed", *people[:8]], random.integers(1, 5), replace=False)
            home.choose(present.tolist(), str(random.choice(items)))
        for name in people[6:8]:
            home.erase(name)
        home.rate(people[7], {items[0]: 30})
        known = [*people[:6], *people[7:16], "zed"]
        groups = [random.choice(known, 1 + n % 4, replace=False).tolist() for n in range(24)]
        yield home, groups, people[6]


def assert_as_alone(home, groups, **query):
    table = pl.DataFrame({"group": range(len(groups)), "members": map("|".join, groups)})
    lists = eh.batch(home, table, **query).drop_nulls("item")
    alone = [(n, p) for n, group in enumerate(groups) for p in home.recommend(group, **query).items]
    assert lists.select("group", "item").rows() == [(str(n), pick.item) for n, pick in alone]
    assert lists["score"].to_list() == pytest.approx([pick.score for _, pick in alone], abs=2e-9)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_counts_each_groups_own_past(lived_in, strategy):
    home, groups, _ = lived_in
    assert_as_alone(home, groups, strategy=strategy, k=3, seen="keep")


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    "query",
    [
        {"k": 1},
        {"k": 2, "at_most": {"genre": 1}, "seen": "keep"},
        {
            "strategy": "fargo",
            "context": {"slot": "graveyard"},
            "backoff": "group",
        },
    ],
)
def test_settings_hold_with_shortlists_and_without(lived_in, query, large, monkeypatch):
    if large:
        monkeypatch.setattr(panels, "LARGE_CATALOGUE", 0)
        monkeypatch.setattr(panels, "FEWEST_TABLE_CELLS", 0)
    assert_as_alone(*lived_in[:2], **query)


def test_an_erased_person_is_not_found(lived_in):
    home, groups, erased = lived_in
    table = pl.DataFrame({"group": ["gone", "here"], "members": [erased, groups[0][0]]})
    errors = eh.batch(home, table, k=1, seen="keep")["error"].to_list()
    assert f"has no user {erased!r}" in errors[0].replace('"', "'") and errors[1] is None


def test_a_new_item_and_a_wish_count(tmp_path):
    home = eh.fit(eh.sample(users=24), "als:factors=4").remembering(tmp_path / "home.db")
    home.put_item("Premiere", attributes={"genre": "news"})
    home.rate("ana", {"Premiere": 500})
    home.add_history("cy", [], wishes=["Premiere"])
    home.choose(["ana", "bo"], "Cup Final")
    assert_as_alone(home, [["ana", "bo"], ["bo"], ["cy", "dee"]], k=60, seen="keep")


def test_a_choice_that_the_data_has_for_fewer_people_counts_whoever_else_asks(tmp_path):
    random, items = np.random.default_rng(0), [f"i{n}" for n in range(40)]
    rows = [(user, item, int(random.integers(1, 6))) for user in "abcd" for item in items]
    ratings = pl.DataFrame(rows, ["user", "item", "rating"], orient="row")
    liked = ratings.filter(user="c", rating=5)["item"].to_list()[:3]
    times = [f"2026-01-0{day}T20:00" for day in (1, 2, 3)]
    logged = pl.DataFrame({"members": "a|b", "item": liked, "timestamp": times})
    home = eh.fit(eh.read(ratings, choices=logged), "given").remembering(tmp_path / "home.db")
    for item, time in zip(liked, times, strict=True):
        home.choose(list("abcd"), item, at=time)
    assert_as_alone(home, [["c", "d"], ["a", "b"], ["a", "c"]], strategy="influence", k=12)


def test_someone_who_is_erased_during_a_batch_is_gone_from_its_later_parts(tmp_path, monkeypatch):
    home = eh.fit(eh.sample(users=24)).remembering(tmp_path / "home.db")
    monkeypatch.setattr(pieces, "PIECE_GROUPS", 1)
    table = pl.DataFrame({"group": ["before", "after"], "members": ["ana|bo"] * 2})
    eh.batch_to(
        tmp_path / "lists.csv", home, table, k=1, progress=lambda n, _: n == 1 and home.erase("bo")
    )
    assert pl.read_csv(tmp_path / "lists.csv")["error"].is_null().to_list() == [True, False]
