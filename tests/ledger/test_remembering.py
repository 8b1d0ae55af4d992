"""Choices and ratings count at once, outlive a refit, and never count twice."""

import polars as pl
import pytest

import evenhand as eh
from tests.household import SCORES, balances, first, ratings, survey, utilities


def influence(model, **settings):
    return model.recommend(["ana", "bo"], k=1, strategy="fargo", **settings).weights


def test_an_empty_ledger_changes_no_answer_and_asking_creates_nothing(model, tmp_path):
    home = model.remembering(tmp_path / "folder" / "ledger.db")
    question = {"members": ["bo", "ana", "bo"], "guests": {"gil": {"x": 5}}, "k": 2}
    assert home.recommend(**question).to_dict() == model.recommend(**question).to_dict()
    assert (balances(home, ["ana"]), home.ledger.choices()) == ([0], [])
    assert not list(tmp_path.iterdir())


def test_asking_leaves_the_file_as_it_was(home, model, tmp_path):
    home.choose(["ana", "bo"], "x")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    model.remembering(tmp_path / "ledger.db").recommend(["ana", "cy"]).explain()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_choice_counts_for_influence_in_its_context_at_once(tmp_path):
    rows = pl.concat(ratings().with_columns(day=pl.lit(day)) for day in ("saturday", "monday"))
    home = eh.fit(eh.read(rows, context=["day"]), "given").remembering(tmp_path / "ledger.db")
    for item, day in (("x", "saturday"), ("x", "saturday"), ("w", "saturday"), ("y", "monday")):
        home.choose(["ana", "bo"], item, context={"day": day})
    assert influence(home) == {"ana": 0.5, "bo": 0.25}
    assert influence(home, context={"day": "weekend"}) == pytest.approx({"ana": 2 / 3, "bo": 0})
    # A model without that context still counts the choices, in general.
    assert influence(survey().remembering(home.ledger)) == {"ana": 0.5, "bo": 0.25}


def test_what_was_chosen_is_seen(base_csv, tmp_path):
    home = eh.fit(eh.read(base_csv), "ease").remembering(tmp_path / "ledger.db")
    home.choose([1, 2], "d")
    assert [pick.item for pick in home.recommend(["1", "2"]).items] == ["e"]


def test_satisfaction_is_against_what_could_have_been_chosen(home):
    assert home.choose(["ana", "bo"], "w", veto=["x"]).satisfaction == {"ana": 1, "bo": 0.25}
    assert home.choose(["ana", "bo"], "x", only=["z"]).satisfaction == {"ana": 1, "bo": None}


def test_new_ratings_count_as_a_refit_would(anywhere):
    anywhere.rate("ana", {"y": 2, "x": 3})
    anywhere.rate("ana", {"y": 4})
    assert utilities(anywhere, "ana") == utilities(survey(SCORES | {"ana": (3, 4, 1, 2)}), "ana")


def test_a_rating_replaces_one_whose_day_only_came_from_its_timestamp(base_csv, tmp_path):
    home = eh.fit(eh.read(base_csv), "given").remembering(tmp_path / "ledger.db")
    home.rate(1, {"a": 1})
    assert utilities(home, "1")["a"] == utilities(home, "1", at=1)["a"] == 0


def test_a_rating_leaves_other_contexts_and_later_ratings_alone(tmp_path):
    rows = pl.concat(ratings().with_columns(mood=pl.lit(mood)) for mood in ("calm", "wild"))
    home = eh.fit(eh.read(rows, context=["mood"]), "given").remembering(tmp_path / "ledger.db")
    home.rate("ana", {"x": 1}, context={"mood": "calm"})
    assert [utilities(home, "ana", context={"mood": m})["x"] for m in ("calm", "wild")] == [0, 1]
    later = eh.read(rows.with_columns(timestamp=pl.lit("2999-01-01")), context=["mood"])
    refitted = eh.fit(later, "given").remembering(home.ledger)
    assert utilities(refitted, "ana", context={"mood": "calm"})["x"] == 1


def test_someone_new_joins_by_rating(anywhere):
    with pytest.raises(eh.InputError, match='no user "noor"'):
        anywhere.recommend(["ana", "noor"])
    anywhere.rate("noor", {"z": 5, "x": 1})
    anywhere.choose(["noor", "ana"], "x", guests={"gil": {"y": 5}})
    decision = anywhere.recommend(["noor", "ana"], guests=["gil"], k=1)
    assert (decision.members, decision.items[0].item) == (["noor", "ana", "gil"], "z")
    with pytest.raises(eh.InputError, match="already has"):
        anywhere.recommend(["ana"], guests=["noor"])


def test_nothing_of_a_guest_is_kept(home, tmp_path):
    assert home.choose(["ana", "bo"], "x", guests={"gilgamesh": {"y": 5}}).members == ["ana", "bo"]
    assert b"gilgamesh" not in (tmp_path / "ledger.db").read_bytes()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda home: home.choose(["ana", "anna"], "x"), 'Did you mean "ana"'),
        (lambda home: home.choose(["ana"], "nothing"), "no item"),
        (lambda home: home.choose([], "x", guests=["gil"]), "at least one member"),
        (lambda home: home.choose(["ana"], "x", context={"day": "monday"}), "no context"),
        (lambda home: home.choose(["ana"], "x", at="0001-01-02"), "years"),
        (lambda home: home.choose(["ana"], "x", key=""), "key"),
        (lambda home: home.rate("ana", {"x": 4, "y": 6}), "from 1 to 5"),
        (lambda home: home.rate("ana", {}), "at least one"),
        (lambda home: home.rate("a|b", {"x": 4}), "cannot hold"),
        (lambda home: home.rate("a\0", {"x": 4}), "cannot hold"),
        (lambda home: home.erase("nobody"), "Neither"),
    ],
)
def test_bad_input_writes_nothing(home, tmp_path, call, message):
    with pytest.raises(eh.InputError, match=message):
        call(home)
    assert not list(tmp_path.iterdir())


def test_the_ledger_outlives_a_model_with_other_people_and_items(home):
    home.choose(["ana", "bo"], "x")
    home.rate("bo", {"x": 5})
    other = survey({"al": (1, 1), "ana": (1, 5), "bo": (5, 1)}, items=("a", "b"))
    decision = other.remembering(home.ledger).recommend(["ana", "bo"], k=1)
    assert decision.items[0].item == "a"
    assert "do not fit" in decision.notices[0]


@pytest.mark.parametrize("name", ["choices.csv", "choices.parquet"])
def test_an_exported_choice_counts_once_after_a_refit(home, tmp_path, name):
    for item in "xxy":
        home.choose(["ana", "bo"], item, at="2026-03-14T20:45:00.5")
    assert home.ledger.export(tmp_path / name) == 3
    refitted = survey(choices=tmp_path / name)
    assert influence(refitted) == influence(home) == pytest.approx({"ana": 2 / 3, "bo": 1 / 3})
    home.choose(["ana", "bo"], "x", at="2026-03-14T20:45:00")
    again = refitted.remembering(home.ledger)
    assert influence(again) == {"ana": 0.75, "bo": 0.25}
    assert again.recommend(["ana", "bo"]).weights == home.recommend(["ana", "bo"]).weights


def test_amounts_add_up_once_under_retries_and_refits(tmp_path):
    log = pl.DataFrame({"user": "ana", "item": ["x", "y"], "amount": 30.0})
    log = log.with_columns(timestamp=pl.lit("2026-01-01T10:00:00Z"))
    home = eh.fit(eh.read(log), "shares").remembering(tmp_path / "ledger.db")
    for key in ("one", "one", "two"):
        home.rate("ana", {"y": 30}, key=key)
    assert utilities(home, "ana") == {"x": 0.25, "y": 0.75}
    home.ledger.export(tmp_path / "new.parquet", "feedback")
    both = pl.concat([log, pl.read_parquet(tmp_path / "new.parquet")])
    for rows in (both, pl.concat([both, pl.read_parquet(tmp_path / "new.parquet")])):
        refitted = eh.fit(eh.read(rows), "shares").remembering(home.ledger)
        assert utilities(refitted, "ana") == {"x": 0.25, "y": 0.75}


def test_an_id_like_a_formula_is_exported_unchanged_or_not_at_all(tmp_path):
    home = survey({"=1+1": (5, 1, 1, 1), "007": (1, 5, 1, 1)}).remembering(tmp_path / "ledger.db")
    home.choose(["=1+1"], first(home, ["007"]))
    with pytest.raises(eh.InputError, match="parquet"):
        home.ledger.export(tmp_path / "out.csv")
    home.ledger.export(tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["members"].to_list() == ["=1+1"]
    assert not (tmp_path / "out.csv").exists()
