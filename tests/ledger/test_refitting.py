"""A refit equals a fit from files, knows what it holds, and changes nothing that it need not."""

import json

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.recommender import storage
from evenhand.recommender.refitting import refit
from tests.household import SCORERS, film_tables, films, listed, survey, utilities

MARCH = 1_773_521_100


def live_through_a_month(home):
    home.put_items(
        {"g1": {"title": "Gale", "attributes": {"genres": ["Drama", "War"], "year": 2026}}}
    )
    home.put_item("f03", "Film Three", {"genres": "Comedy"})
    home.remove_item("f05")
    home.put_person("noor", ["genres!=War"])
    home.put_group("club", ["noor", "p1"])
    home.rate("noor", {"g1": 2, "f00": 5, "f02": 3}, timestamp=MARCH)
    home.rate("noor", {"f02": 4}, timestamp=MARCH + 60)
    home.rate("p1", {"g1": 5, home.ratings("p1")[0]["item"]: 3}, timestamp=MARCH)
    home.rate("p2", {home.ratings("p2")[0]["item"]: None})
    home.choose(["noor", "p1", "p3"], "f04", at=MARCH)
    home.undo(home.choose(["p1", "p2"], "f06").id)
    home.erase("p3")


def the_same_month_as_files():
    feedback, tables = film_tables()
    user, item = pl.col("user"), pl.col("item")
    gone = (user == "p3") | (item == "f05")
    own = {n: feedback.filter(user == n, ~gone)["item"].min() for n in ("p1", "p2")}
    changed = ((user == "p1") & (item == own["p1"])) | ((user == "p2") & (item == own["p2"]))
    new = [("noor", "g1", 2, MARCH), ("noor", "f00", 5, MARCH), ("noor", "f02", 4, MARCH + 60)]
    new += [("p1", "g1", 5, MARCH), ("p1", own["p1"], 3, MARCH)]
    new = pl.DataFrame(new, ["user", "item", "rating", "timestamp"], orient="row")
    items = [("g1", "Gale", "Drama|War", 2026), ("f03", "Film Three", "Comedy", None)]
    items = pl.DataFrame(items, tables["items"].schema, orient="row")
    noor = pl.DataFrame({"user": "noor", "limits": ["genres!=War"]})
    return eh.read(
        pl.concat([feedback.filter(~gone, ~changed), new], how="diagonal"),
        scale=(1, 5),
        items=pl.concat([tables["items"].filter(~item.is_in(["f03", "f05"])), items]),
        users=pl.concat([tables["users"].filter(user != "p3"), noor], how="diagonal"),
        opinions=tables["opinions"].filter(~gone),
        groups=pl.DataFrame({"group": "club", "user": ["noor", "p1"]}),
        choices=pl.DataFrame({"members": "noor|p1", "item": "f04", "timestamp": [MARCH]}),
    )


@pytest.mark.parametrize("scorer", SCORERS)
def test_a_refit_equals_a_fit_on_the_same_rows_from_files(scorer, tmp_path):
    home = eh.fit(films(), "popular").remembering(tmp_path / "ledger.db")
    live_through_a_month(home)
    ours, theirs = (
        refit(films(), home.ledger, scorer, 3),
        eh.fit(the_same_month_as_files(), scorer, 3),
    )
    for part in ("users", "items", "titles", "named_groups", "limits", "contexts"):
        assert getattr(ours.data, part) == getattr(theirs.data, part), part
    for part in ("feedback", "choices", "item_attributes", "user_attributes", "opinions"):
        assert storage.digest(getattr(ours.data, part)) == storage.digest(
            getattr(theirs.data, part)
        )
    np.testing.assert_equal(ours.scorer.state, theirs.scorer.state)
    question = {"members": ["noor", "p1", "p2"], "strategy": "fargo"}
    assert ours.recommend(**question).to_dict() == theirs.recommend(**question).to_dict()


@pytest.mark.parametrize("scorer", ["ease", "svd", "given"])
def test_a_model_holds_its_entries_once_however_often_it_is_refitted(scorer, where, tmp_path):
    with eh.Ledger(where) as ledger:
        live_through_a_month(eh.fit(films(), scorer).remembering(ledger))
        refit(films(), ledger, scorer).save(tmp_path / "model")
        once = eh.load(tmp_path / "model")
        assert storage.fingerprint(refit(once, ledger).scorer) == storage.fingerprint(once.scorer)
        home = once.remembering(ledger)
        assert all(utilities(home, name) == utilities(once, name) for name in ("noor", "p1", "p2"))
        question = {"members": ["noor", "p1"], "strategy": "fargo:prior=1"}
        assert home.recommend(**question).weights == once.recommend(**question).weights


def test_minutes_count_once_through_any_number_of_refits(cli, tmp_path):
    (tmp_path / "log.csv").write_text("user,item,amount\nana,x,40\nana,y,40\n")
    before = (tmp_path / "log.csv").read_bytes()
    assert cli("fit", "log.csv", "-o", "model")[0] == 0
    for evening, source in enumerate(["log.csv", "model", "log.csv", "model"], 2):
        with eh.Ledger("ledger.db") as ledger:
            home = eh.load("model").remembering(ledger)
            home.rate("ana", {"y": 40})
            expected = pytest.approx({"x": 1 / (evening + 1), "y": evening / (evening + 1)})
            assert utilities(home, "ana") == expected
            assert cli("fit", source, "--ledger", "ledger.db", "-o", "model")[0] == 0
            assert utilities(eh.load("model"), "ana") == expected
            assert utilities(eh.load("model").remembering(ledger), "ana") == expected
    assert (tmp_path / "log.csv").read_bytes() == before


def test_what_is_undone_after_a_refit_stops_counting(tmp_path):
    home = eh.fit(films(), "ease").remembering(tmp_path / "ledger.db")
    one, other = listed(home, ["p0", "p1"])[:2]
    choice = home.choose(["p0", "p1"], one)
    home.choose(["p0", "p1"], other)
    home.rate("noor", {"f00": 5, "f01": 4})
    model = refit(films(), home.ledger, "ease")
    home = model.remembering(home.ledger)
    assert not {one, other} & set(listed(home, ["p0", "p1"]))
    home.undo(choice.id)
    home.rate("noor", {"f00": None})
    for later in (home, refit(model, home.ledger).remembering(home.ledger)):
        assert {one, other} & set(listed(later, ["p0", "p1"])) == {one}
        assert [row["item"] for row in later.ratings("noor")] == ["f01"]


def test_someone_erased_stays_out_of_refits_and_may_return(cli, tmp_path):
    (tmp_path / "data.csv").write_text(
        "user,item,rating\nana,x,5\nzelda,x,1\nzelda,y,5\nZelda,y,2\n"
    )
    with eh.Ledger("ledger.db") as ledger:
        eh.fit(eh.read("data.csv")).remembering(ledger).erase("zelda")
        assert cli("fit", "data.csv", "--ledger", "ledger.db", "-o", "model")[0] == 0
        assert not any(b"zelda" in path.read_bytes() for path in (tmp_path / "model").iterdir())
        eh.load("model").remembering(ledger).rate("zelda", {"x": 3})
        home = refit(eh.read("data.csv"), ledger).remembering(ledger)
        assert [(row["item"], row["value"]) for row in home.ratings("zelda")] == [("x", 3)]
        home.erase("zelda")
        assert "zelda" not in home.data.users


def test_a_ledger_restored_from_a_backup_still_erases(tmp_path):
    path = tmp_path / "ledger.db"
    with eh.Ledger(path) as ledger:
        survey().remembering(ledger).choose(["ana", "bo"], "x")
        backup = path.read_bytes()
        for value in (1, 2, 3):
            survey().remembering(ledger).rate("cy", {"x": value})
        model = refit(survey(), ledger)
    path.write_bytes(backup)
    home = model.remembering(path)
    home.erase("zelda")
    home.put_item("v")
    assert "zelda" not in home.data.users and "v" in home.data.items


def test_a_refit_lets_auto_choose_again_and_keeps_a_named_scorer(home, tmp_path):
    home.put_items({f"new{number}": {} for number in range(40)})
    data = home.scorer.data
    for scorer, again in (("auto", False), ("given:blank=zero", True)):
        eh.fit(data, scorer, seed=7).save(tmp_path / "model")
        refitted = refit(eh.load(tmp_path / "model"), home.ledger)
        assert refitted.origin.seed == 7
        assert refitted.scorer.spec == (
            scorer if again else eh.fit(refitted.data, seed=7).scorer.spec
        )


def test_a_missing_ledger_is_not_taken_for_an_empty_one(cli, base_csv, tmp_path):
    code, _, error = cli("fit", base_csv, "--ledger", "typo.db", "-o", "model")
    assert (code, "does not exist" in error) == (2, True)
    assert not (tmp_path / "typo.db").exists()


class TestOtherData:
    """Both have users p0 to p29 and items f00 to f23, who and which are not the same."""

    @pytest.fixture
    def ledger(self, tmp_path):
        with eh.Ledger(tmp_path / "ledger.db") as ledger:
            eh.fit(films(seed=0), "popular").remembering(ledger).choose(["p0", "p1"], "f00")
            yield ledger

    def test_it_is_refused_until_it_is_linked(self, ledger):
        other = eh.fit(films(seed=1), "popular")
        for call in (
            lambda: other.remembering(ledger).recommend(["p0"]),
            lambda: other.remembering(ledger).rate("p0", {"f00": 1}),
            lambda: refit(other, ledger),
        ):
            with pytest.raises(eh.InputError, match="written with other data") as refused:
                call()
            assert refused.value.setting == "link_ledger"
        other.remembering(ledger, link_ledger=True).recommend(["p0"])
        assert other.remembering(ledger).balance(["p0"])[0]["choices"] == 1

    @pytest.mark.parametrize("people", [3, 30, 600])
    def test_the_same_data_may_grow_and_shrink(self, ledger, people):
        assert eh.fit(films(people=people), "popular").remembering(ledger).recommend(["p0"]).items

    def test_the_command_line_names_the_flag(self, ledger, cli):
        film_tables(seed=1)[0].write_csv("other.csv")
        words = ["choose", "other.csv", "p0", "--item", "f00", "--ledger", "ledger.db", "--json"]
        code, _, error = cli(*words)
        assert code == 2 and "--link-ledger" in error
        assert json.loads(cli(*words, "--link-ledger")[1])["id"] == 2

    def test_movielens_and_another_set_with_its_ids(self, real, tmp_path):
        small, large = (
            eh.fit(eh.read(real(name)), "popular") for name in ("ml-100k", "ml-latest-small")
        )
        small.remembering(tmp_path / "films.db").choose([1, 2], 1)
        with pytest.raises(eh.InputError, match="written with other data"):
            large.remembering(tmp_path / "films.db").recommend([1, 2])


@pytest.mark.parametrize("scorer", SCORERS)
def test_every_saved_model_can_be_refitted_without_someone_erased(scorer, tmp_path):
    eh.fit(films(), scorer).save(tmp_path / "model")
    home = eh.load(tmp_path / "model").remembering(tmp_path / "ledger.db")
    live_through_a_month(home)
    model = refit(eh.load(tmp_path / "model"), home.ledger)
    assert "p3" not in model.data.users
    assert "g1" in listed(model, ["p0", "p4"])


def test_a_saved_fair_mf_keeps_what_it_learned_and_takes_in_the_ledger(cli, tmp_path):
    model = eh.fit(films(), "fair-mf:by=gender")
    model.save(tmp_path / "model")
    home = model.remembering(tmp_path / "ledger.db")
    home.rate("p1", {"f00": 1, "f02": 1})
    home.rate("noor", {"f01": 5})
    folded_in = {name: utilities(home, name) for name in ("p0", "p1", "noor")}
    home.erase("p3")
    code, _, err = cli("fit", "model", "--ledger", "ledger.db", "-o", "model")
    assert code == 0 and "does not hold the attribute" in err
    again = eh.load(tmp_path / "model")
    assert len(again.scorer.state["users"]) == len(again.data.users) == 30
    for name, expected in folded_in.items():
        assert utilities(again, name) == pytest.approx(expected)

    home.put_items({"hit": {}, "flop": {}})
    for name in ("p4", "p5", "p6"):
        home.rate(name, {"hit": 5, "flop": 1})
    order = listed(refit(again, home.ledger), ["p0"])
    assert order.index("hit") < order.index("flop")


def test_a_saved_model_can_be_refitted_with_another_scorer(cli, base_csv):
    cli("fit", base_csv, "-o", "model")
    cli("choose", "model", 1, 2, "--item", "d", "--ledger", "home.db")
    _, out, _ = cli("fit", "model", "--ledger", "home.db", "--scorer", "popular", "-o", "model")
    assert out.startswith("Saved popular")
