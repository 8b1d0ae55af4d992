"""Items, people, limits, groups and keys count in the very next answer, on every replica."""

import json
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.explain import EXPLAINERS
from evenhand.ledger.errors import ConflictError, NotFoundError, RepeatError
from evenhand.recommender.live import LiveModel
from tests.household import SCORERS, film_tables, films, first, listed, ratings, utilities


@pytest.fixture
def replicas(model, where):
    with eh.Ledger(where) as one, eh.Ledger(where) as other:
        yield model.remembering(one), model.remembering(other)


def test_an_empty_start_leads_to_a_pick(where):
    with LiveModel(None, where) as live:
        home = live.current
        assert live.created and (len(home.data.users), len(home.data.items)) == (0, 0)
        assert home.put_person("ana") and not home.put_person("ana")
        home.put_items({name: {"title": name.title()} for name in ("pizza", "sushi", "thai")})
        assert sorted(listed(home, ["ana"])) == ["pizza", "sushi", "thai"]
        home.rate("ana", {"pizza": 5, "sushi": 1, "thai": 4})
        home.rate("bo", {"Pizza": 1, "Sushi": 5, "Thai": 4})
        assert first(home, ["ana", "bo"]) == "thai" and len(home.scorer.data.feedback) == 6
        assert home.choose(["ana", "bo"], "thai").satisfaction == {"ana": 0.75, "bo": 0.75}


def test_items_come_change_and_go(replicas):
    one, other = replicas
    assert "v" not in listed(other, ["ana"])
    facts = {"genres": ["Drama", "Comedy"], "year": 1999, "score": 7.5, "note": "🍿"}
    assert one.put_item("v", "The Vault", facts)
    assert other.item("v") == {"item": "v", "title": "The Vault", "attributes": facts}
    assert listed(other, ["ana"], where=["genres=comedy", "year<2000"]) == ["v"]
    assert not one.put_item("v", "Vault", {"year": 2005})
    assert listed(other, ["ana"], where="year<2000") == []
    assert other.recommend(["ana"], only=["v"]).items[0].title == "Vault"
    one.choose(["ana", "bo"], "x")
    assert one.remove_item("x")["item"] == "x"
    decision = other.recommend(["ana", "bo"])
    assert "x" not in [pick.item for pick in decision.items]
    assert not any("do not fit" in notice for notice in decision.notices)
    for call in (other.item, other.remove_item):
        with pytest.raises(NotFoundError):
            call("x")
    one.put_item("x")
    assert utilities(other, "ana")["x"] == 1


def test_a_fitted_item_is_described_with_its_attributes(tmp_path):
    home = eh.fit(films(), "popular").remembering(tmp_path / "ledger.db")
    assert home.describe_items(["f00", "gone"]) == [
        {"item": "f00", "title": "Film 0", "attributes": {"genres": "Comedy", "year": 1990}},
        {"item": "gone", "title": None, "attributes": {}},
    ]


@pytest.mark.parametrize("scorer", SCORERS)
def test_a_new_item_is_rated_chosen_and_recommended_before_any_refit(scorer, tmp_path):
    model = eh.fit(films(), scorer)
    home, before = model.remembering(tmp_path / "ledger.db"), utilities(model, "p1")
    home.put_item("a-new", "New", {"genres": "Comedy"})
    home.remove_item("f07")
    assert listed(home, ["p1", "p2"], only=["a-new"]) == ["a-new"]
    home.rate("p0", {"a-new": 5})
    home.rate("noor", {"a-new": 5, "f01": 1})
    for name in ("p0", "noor"):
        own = utilities(home, name)
        assert own["a-new"] == max(value for value in own.values() if value is not None)
    assert home.choose(["p0", "noor"], "New").satisfaction == {"noor": 1, "p0": 1}
    assert "a-new" not in listed(home, ["p0", "p1"], seen="any")
    decision = home.recommend(["p0", "p1", "noor"], seen="keep", guests={"gil": {"a-new": 4}}, k=30)
    for item in ("a-new", "f02"):
        assert decision.explain(item).to_dict()
    for strategy in ("fargo", "learned"):
        assert listed(home, ["p0", "noor"], strategy=strategy)
    home.put_item("f07", "Film 7", {"genres": "Drama"})
    after = utilities(home, "p1")
    assert {item: after[item] for item in before} == pytest.approx(before)


def test_a_new_item_starts_from_the_items_that_it_resembles(tmp_path):
    model = eh.fit(films(), "svd")
    home = model.remembering(tmp_path / "ledger.db")
    home.put_items({"joke": {"attributes": {"genres": "Comedy"}}, "plain": {}})
    fitted, now = utilities(model, "p0"), utilities(home, "p0")
    comedies = [fitted[f"f{number:02}"] for number in range(0, 24, 2)]
    assert now["joke"] == pytest.approx(np.mean(comedies))
    assert now["plain"] == pytest.approx(np.mean(list(fitted.values())))


def test_a_limit_holds_whenever_its_person_is_there(replicas):
    one, other = replicas
    one.put_items({item: {"attributes": {"nuts": item == "x"}} for item in "xyzw"})
    one.put_person("noor", "nuts=false")
    assert other.person("noor") == {"user": "noor", "limits": ["nuts=false"]}
    assert first(other, ["ana"]) == "x" and "x" not in listed(other, ["ana", "noor"])
    one.put_person("noor")
    assert "x" not in listed(other, ["ana", "noor"])
    one.put_person("noor", [])
    assert "x" in listed(other, ["ana", "noor"])


def test_groups_come_change_and_go(replicas):
    one, other = replicas
    one.put_person("noor")
    assert one.put_group("club", ["noor", "cy"]) and not one.put_group("flat", ["bo"])
    assert other.data.named_groups == {"club": ("cy", "noor"), "flat": ("bo",)}
    assert one.remove_group("flat") == ("bo",)
    with pytest.raises(NotFoundError, match="no group"):
        other.group("flat")
    one.erase("noor")
    one.put_person("noor")
    assert other.group("club") == ("cy",)


def test_keys_are_stored_as_hashes_and_can_be_revoked(replicas, tmp_path):
    one, other = replicas
    keys = [one.add_key(name) for name in ("ana", "ana", "bo")]
    assert [other.ledger.key_owner(key) for key in keys] == ["ana", "ana", "bo"]
    assert not any(key[4:].encode() in f.read_bytes() for f in tmp_path.iterdir() for key in keys)
    assert one.revoke_keys("ana") == 2
    one.erase("bo")
    assert [other.ledger.key_owner(key) for key in [*keys, "ehp_\0\ud800", ""]] == [None] * 5


def test_ratings_are_backdated_and_withdrawn(replicas):
    one, other = replicas

    def own():
        return {row["item"]: (row["value"], row["time"]) for row in other.ratings("ana")}

    one.rate("ana", {"y": 4}, timestamp="2020-05-01T10:00:00Z")
    one.rate("ana", {"y": 2}, timestamp="2019-01-01")
    assert own()["y"] == (4, "2020-05-01T10:00:00Z") and own()["x"] == (5, None)
    assert one.rate("ana", {"x": None, "y": None}, key="gone") == 2
    assert own().keys() == {"z", "w"} and listed(other, ["ana"], seen="any") in (
        ["x", "y"],
        ["y", "x"],
    )
    with pytest.raises(ConflictError):
        one.rate("ana", {"z": None, "w": None}, key="gone")
    one.rate("ana", {"y": 3}, timestamp="2018-01-01")
    assert own()["y"][0] == 3


def test_a_withdrawal_in_a_context_leaves_the_others(tmp_path):
    rows = {"user": "ana", "item": "x", "rating": [1, 5], "mood": ["calm", "wild"]}
    data = eh.read(pl.DataFrame(rows), context=["mood"], scale=(1, 5))
    home = eh.fit(data, "given").remembering(tmp_path / "ledger.db")
    home.rate("ana", {"x": None}, context={"mood": "calm"})
    assert [row["context"] for row in home.ratings("ana")] == [{"mood": "wild"}]


def test_a_history_from_elsewhere_is_added_once(tmp_path):
    home = eh.fit(films(), "ease").remembering(tmp_path / "ledger.db")
    rows = [("f00", 5, 1e9), ("f01", 2, None), ("f02", None, None)]
    assert [home.add_history("noor", rows, ["f03"]) for _ in range(2)] == [4, 0]
    assert not {"f00", "f01", "f02"} & set(listed(home, ["noor"]))
    assert first(home, ["noor"]) == "f03"
    held = home.export_person("noor")
    assert (held["seen"], held["wishes"], len(held["ratings"])) == (["f02"], ["f03"], 2)


def test_the_ledger_decides_when_the_model_knows_next_to_nothing(tmp_path):
    menu = pl.DataFrame({"item": ["x", "y", "z"]})
    lone = eh.read(
        pl.DataFrame({"user": "al", "item": "x", "rating": [3]}), items=menu, scale=(1, 5)
    )
    home = eh.fit(lone).remembering(tmp_path / "ledger.db")
    for name in "abcde":
        home.rate(name, {"x": 2, "y": 1, "z": 5})
    decision = home.recommend(list("abcde"))
    assert [pick.item for pick in decision.items] == ["z", "x", "y"]
    assert not any("No feedback" in notice for notice in decision.notices)


def test_a_second_device_is_asked_whether_it_is_a_repeat(replicas):
    one, other = replicas
    choice = one.choose(["ana", "bo"], "x", repeat=False, key="first")
    assert one.choose(["ana", "bo"], "x", repeat=False, key="first") == choice
    with pytest.raises(RepeatError) as asked:
        other.choose(["bo", "ana"], "x", repeat=False)
    assert asked.value.choice == choice
    other.choose(["ana", "bo", "cy"], "x", repeat=False)
    other.choose(["ana", "bo"], "x", repeat=False, at="2020-01-01")
    other.choose(["ana", "bo"], "x")
    assert len(one.choices()) == 4


def test_an_export_holds_all_of_one_person_and_nothing_of_another(anywhere):
    anywhere.put_items({"x": {"attributes": {"genres": "Drama"}}})
    anywhere.put_person("zelda", ["genres=Drama"])
    anywhere.add_key("zelda")
    anywhere.rate("zelda", {"x": 1, "y": None})
    anywhere.report(anywhere.choose(["ana", "zelda"], "x").id, "zelda", 0.25)
    held = anywhere.export_person("zelda")
    assert (held["limits"], held["groups"], held["keys"]) == (["genres=Drama"], ["flat"], 1)
    assert {row["item"]: row["value"] for row in held["ratings"]} == {"x": 1, "z": 2, "w": 5}
    assert [entry["kind"] for entry in held["entries"]] == ["rating", "withdrawal"]
    assert held["choices"][0]["reported"] == 0.25 and held["balance"]["balance"] == 0.375
    assert '"ana"' not in json.dumps(held, allow_nan=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda home: home.put_item(""), "cannot hold"),
        (lambda home: home.put_item("v", "long" * 300), "title"),
        (lambda home: home.put_item("v", 7), "title"),
        (lambda home: home.put_item("v", None, ["genres"]), "pairs"),
        (lambda home: home.put_item("v", None, {"year": float("nan")}), "is a number"),
        (lambda home: home.put_item("v", None, {"cast": [["a"]]}), "is a number"),
        (lambda home: home.put_item("v", None, {"cast": "\ud800"}), "is a number"),
        (lambda home: home.put_item("v", None, {"Year": 1, "year": 2}), "only in case"),
        (lambda home: home.put_items({"v": {"name": "V"}}), "title and attributes"),
        (lambda home: home.put_items({}), "from 1 to"),
        (lambda home: home.put_person("a|b"), "cannot hold"),
        (lambda home: home.put_person("ana", ["no horror"]), "no horror"),
        (lambda home: home.put_group("club", ["anna"]), 'Did you mean "ana"'),
        (lambda home: home.put_group("club", []), "from 1 to"),
        (lambda home: home.add_key("nobody"), "no user"),
        (lambda home: home.rate("ana", {"x": 4}, timestamp="2999-01-01"), "future"),
        (lambda home: home.rate("ana", {"x": 4}, timestamp="soon"), "not a time"),
        (lambda home: home.choose(["ana"], "x", satisfaction={"bo": 1}), "gives members"),
        (lambda home: home.add_history("ana", [("x", 9, None)]), "from 1 to 5"),
    ],
)
def test_bad_input_writes_nothing(home, tmp_path, call, message):
    with pytest.raises(eh.InputError, match=message):
        call(home)
    assert not list(tmp_path.iterdir())


def test_an_empty_model_goes_on_learning_without_a_refit(tmp_path):
    feedback, tables = film_tables(people=70)
    with eh.Ledger(tmp_path / "ledger.db") as ledger:
        empty = eh.fit(eh.DatasetBuilder().build(), "ease")
        home = empty.remembering(ledger)
        home.put_items({item: {} for item in tables["items"]["item"]})
        for (name,), rows in feedback.group_by("user", maintain_order=True):
            home.rate(name, dict(rows.select("item", "rating").iter_rows()))
            picks = listed(home, [name], k=3)
        # The last person likes dramas, which have odd numbers, and is only folded in.
        assert [int(item[1:]) % 2 for item in picks] == [1, 1, 1]
        assert len(home.data.feedback) == 576 < len(feedback)
        assert listed(empty.remembering(tmp_path / "ledger.db"), [name], k=3) == picks


def test_another_models_scores_take_a_new_item_and_are_exported(tmp_path):
    scores = pl.DataFrame({"user": "ana", "item": ["x", "y"], "score": [0.25, 0.5]})
    data = eh.read(ratings(), scores=scores, scale=(1, 5))
    home = eh.fit(data).remembering(tmp_path / "ledger.db")
    home.put_item("v")
    home.rate("noor", {"v": 5})
    assert first(home, ["noor"], seen="keep") == "v"
    assert home.export_person("ana")["scores"] == {"x": 0.25, "y": 0.5}


@pytest.mark.parametrize("new_items", [False, True])
def test_someone_whom_only_the_ledger_knows_is_answered_as_a_guest_would_be(tmp_path, new_items):
    """By every strategy, filling and explainer, also beside an erased person."""
    home = eh.fit(films(), "ease").remembering(tmp_path / "ledger.db")
    own = {"f00": 5, "f01": 1, "f02": 4}
    home.erase("p3")
    if new_items:
        home.put_item("a-new", "New", {"genres": "Comedy"})
        home.remove_item("f07")

    def answers(members, **question):
        rules = [{"strategy": kind.name} for kind in eh.STRATEGIES]
        rules += [{"fill": fill} for fill in ("similar", "popular", "combined")]
        found = [home.recommend(members, **question, **rule).to_dict() for rule in rules]
        decision = home.recommend(members, **question)
        for kind in EXPLAINERS:
            with suppress(eh.InputError):
                found.append(decision.explain(decision.items[0].item, kind.name).to_dict())
        return found

    as_guest = answers(["p0"], guests={"noor": own})
    home.rate("noor", own)
    assert answers(["p0", "noor"]) == as_guest and '"p3"' not in json.dumps(as_guest)
    assert len(as_guest) > len(list(eh.STRATEGIES)) + 8
