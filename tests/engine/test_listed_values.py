"""A limit holds however people wrote several values into one cell."""

import polars as pl
import pytest

import evenhand as eh

WRITTEN = ["soy|peanuts", "soy, Peanuts", "peanuts;soy", "soy / peanuts", "soy and peanuts"]
WRITTEN += ["Peanut", "soy, peanut"]


def listed(model, **query):
    return {pick.item for pick in model.recommend(["ana"], seen="keep", **query).items}


def menu(allergens, **tables):
    items = pl.DataFrame({"item": list(allergens), "allergens": list(allergens.values())})
    ratings = items.select("item", user=pl.lit("ana"), rating=4)
    return eh.fit(eh.read(ratings, items=items, **tables))


@pytest.mark.parametrize("written", WRITTEN)
def test_in_a_table(written):
    model = menu({"Satay": written, "Brittle": "peanuts", "Dal": "none"})
    assert listed(model, limits={"ana": "allergens!=peanuts"}) == {"Dal"}
    assert "soy" not in written or listed(model, where="allergens=soy") == {"Satay"}


@pytest.mark.parametrize("written", WRITTEN)
def test_in_an_item_that_is_put_later(written, tmp_path):
    with eh.Ledger(tmp_path / "home.db") as ledger:
        home = menu({"Brittle": "peanuts", "Dal": "none"}).remembering(ledger)
        home.put_item("Satay", attributes={"allergens": written})
        home.put_person("ana", limits=["allergens!=peanuts"])
        assert listed(home) == {"Dal"}


@pytest.mark.parametrize("written", WRITTEN)
def test_in_a_rooms_options(written):
    room = eh.Room({"Satay": {"allergens": written}, "Dal": {"allergens": "none"}})
    room.join("ana")
    assert [pick.item for pick in room.decide(k=2, where="allergens!=peanuts").items] == ["Dal"]


@pytest.mark.parametrize("pair", ["egg eggs", "anchovy anchovies", "peach peaches"])
def test_ruling_out_either_form_of_a_word_rules_out_both(pair):
    model = menu(dict(zip("AB", pair.split(), strict=True)) | {"C": "none"})
    for word, item in zip(pair.split(), "AB", strict=True):
        assert listed(model, where=f"allergens!={word}") == {"C"}
        assert listed(model, where=f"allergens={word}") == {item}


def test_short_codes_have_no_plural():
    assert listed(menu({"A": "US", "B": "U", "C": "UK"}), where="allergens!=US") == {"B", "C"}


@pytest.mark.parametrize("held", ["soy|peanuts", "tree nuts", "roasted hazelnut"])
def test_a_standing_limit_that_names_part_of_a_value_is_refused(held, tmp_path):
    dishes, name = {"Satay": held, "Dal": "none", "Bun": "nutmeg"}, held.split("|")[-1]
    refusal = rf'let "{name}" through.*allergens!=nuts\|{name}'
    with pytest.raises(eh.InputError, match=refusal):
        menu(dishes, users=pl.DataFrame({"user": ["ana"], "limits": "allergens!=nuts"}))
    with eh.Ledger(tmp_path / "home.db") as ledger:
        home = menu(dishes).remembering(ledger)
        with pytest.raises(eh.InputError, match=refusal):
            home.put_person("ana", "allergens!=nuts")
        home.put_person("ana", [f"allergens!=nuts|{name}", "allergens!=sesame"])
        assert listed(home) == {"Dal", "Bun"}


def test_a_limit_under_another_header_is_refused_and_other_signs_are_text():
    dishes = {"Satay": "peanuts", "Dal": "none"}
    with pytest.raises(eh.InputError, match="head the column limits"):
        menu(dishes, users=pl.DataFrame({"user": ["ana"], "limit": "allergens!=peanuts"}))
    model = menu(dishes, users=pl.DataFrame({"user": ["ana"], "band": "age<25"}))
    assert listed(model) == set(dishes)


def test_the_whole_cell_is_still_one_value():
    model = menu({"A": "Portland, Maine", "B": "Portland, Oregon", "C": "1,500", "D": "500"})
    assert listed(model, where="allergens=Portland, Maine") == {"A"}
    assert listed(model, where="allergens=500") == {"D"}


def test_people_and_no_items_get_an_empty_answer(tmp_path):
    with eh.LiveModel(None, tmp_path / "club.db") as live:
        live.current.put_person("ana")
        assert live.current.recommend(["ana"]).to_dict()["items"] == []
