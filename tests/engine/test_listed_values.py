"""A limit holds however people wrote several values into one cell."""

import polars as pl
import pytest

import evenhand as eh

WRITTEN = ["soy|peanuts", "soy, Peanuts", "peanuts;soy", "soy / peanuts", "soy and peanuts"]


def listed(model, **query):
    return {pick.item for pick in model.recommend(["ana"], seen="keep", **query).items}


def menu(allergens):
    items = pl.DataFrame({"item": list(allergens), "allergens": list(allergens.values())})
    return eh.fit(eh.read(items.select("item", user=pl.lit("ana"), rating=4), items=items))


@pytest.mark.parametrize("written", WRITTEN)
def test_in_a_table(written):
    model = menu({"Satay": written, "Brittle": "peanuts", "Dal": "none"})
    assert listed(model, limits={"ana": "allergens!=peanuts"}) == {"Dal"}
    assert listed(model, where="allergens=soy") == {"Satay"}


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


def test_the_whole_cell_is_still_one_value():
    model = menu({"A": "Portland, Maine", "B": "Portland, Oregon", "C": "1,500", "D": "500"})
    assert listed(model, where="allergens=Portland, Maine") == {"A"}
    assert listed(model, where="allergens=500") == {"D"}


def test_people_and_no_items_get_an_empty_answer(tmp_path):
    with eh.LiveModel(None, tmp_path / "club.db") as live:
        live.current.put_person("ana")
        assert live.current.recommend(["ana"]).to_dict()["items"] == []
