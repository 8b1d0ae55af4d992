"""The page of a live service: starting from nothing, wishes and limits, and one's own things."""

import json
import re

import pytest
from playwright.sync_api import expect
from starlette.responses import Response

from evenhand.recommender.live import LiveModel
from evenhand.service.access import Access
from tests.service.clients import TOKEN, on_a_socket
from tests.service.pages import button, check_screen, press, rate, titles, turn_to

pytestmark = pytest.mark.slow

MENU = {
    "Satay": {"cuisine": "Thai", "price": 15, "allergens": ["peanuts", "soy"]},
    "Curry": {"cuisine": "Thai", "price": 22, "allergens": ["soy"]},
    "Pho": {"cuisine": "Vietnamese", "price": 12, "allergens": ["fish"]},
    "Tart": {"cuisine": "French, mostly", "price": 9},
}


@pytest.fixture
def live(tmp_path):
    with LiveModel(None, tmp_path / "ledger.db") as model:
        yield model


@pytest.fixture
def diner(live):
    live.current.put_items({name: {"attributes": facts} for name, facts in MENU.items()})
    for name in ("ivo", "una"):
        live.current.rate(name, dict(zip(MENU, (5, 4, 3, 2), strict=True)))
    return live


def seated(page):
    press(page, "Add ivo", "Add una")
    expect(titles(page)).to_have_text(list(MENU))
    return page


def facet(within, name):
    within.locator("summary", has_text=name).click()
    return within.get_by_role("group", name=name)


def test_an_empty_service_leads_a_newcomer_to_a_first_pick(visit, live):
    page = visit(live)
    page.get_by_label("Options, one on each line").fill("Pizza\n Sushi \n\nThai\npizza")
    check_screen(page)
    press(page, "Next")
    page.get_by_label("Name").fill("ivo")
    press(page, "Next")
    expect(page.locator("#welcome").get_by_role("alert")).to_have_text("Add at least two people.")
    page.get_by_label("Name").fill("una")
    press(page, "Next", "Rate as ivo")
    rate(page, Pizza="Love it", Sushi="Not for me", Thai="Good")
    check_screen(page)
    press(page, "Done", "Rate as una")
    expect(page.locator(".rating")).to_have_count(3)
    expect(page.locator(".grades [aria-pressed=true]")).to_have_count(0)
    rate(page, Pizza="Not keen", Sushi="Love it", Thai="Good")
    press(page, "Done", "Show our pick")
    expect(titles(page).first).to_have_text("Thai")
    expect(titles(page).first).to_be_in_viewport()
    page.reload()
    expect(titles(page)).to_have_count(3)


def test_wishes_are_chips_and_ranges_from_the_catalogue(visit, diner):
    page = seated(visit(diner))
    page.get_by_text("Any wishes?").click()
    cuisine = facet(page, "cuisine")
    press(cuisine, "Thai", "Vietnamese")
    expect(titles(page)).to_have_text(["Satay", "Curry", "Pho"])
    price = facet(page, "price")
    price.get_by_label("At most: price").fill("20")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Satay", "Pho"])
    press(facet(page, "allergens"), "None of these", "fish")
    expect(titles(page)).to_have_text(["Satay"])
    check_screen(page)
    page.reload()
    expect(titles(page)).to_have_text(["Satay"])
    expect(page.locator("#wished")).to_have_text("3 set")
    expect(page.locator("#notices")).to_contain_text(re.compile("(allergens|price|cuisine): "))
    page.get_by_text("Any wishes?").click()
    press(page, "Drop allergens: not fish", "Drop price: at most 20")
    press(page, "Drop cuisine: Thai or Vietnamese")
    facet(page, "cuisine").get_by_role("switch", name="At most one of each").check()
    expect(titles(page)).to_have_text(["Satay", "Pho", "Tart"])
    facet(page, "price").get_by_label("Budget for the whole list").fill("27")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Satay", "Pho"])


def test_a_person_sets_a_standing_limit_and_changes_their_ratings(visit, diner):
    page = seated(visit(diner))
    press(page, "una: ratings and limits")
    own = page.get_by_role("dialog")
    own.get_by_text("Limits", exact=True).click()
    press(facet(own, "allergens"), "peanuts")
    expect(own.locator(".grades [aria-pressed=true]")).to_have_count(0)
    own.get_by_role("switch", name="Show my earlier ratings").check()
    expect(own.locator(".grades [aria-pressed=true]")).to_have_count(4)
    check_screen(page)
    press(own.get_by_role("group", name="Tart"), "Not keen")
    press(page, "Done")
    expect(titles(page)).to_have_text(["Curry", "Pho"])
    assert "una" not in page.locator("#picks").inner_text()
    assert diner.current.person("una")["limits"] == ["allergens!=peanuts"]
    assert {rating["item"] for rating in diner.current.ratings("una")} == set(MENU) - {"Tart"}


def test_people_and_groups_are_added(visit, diner):
    page = seated(visit(diner))
    page.get_by_label("Find a person or a group").fill("a/b <i>")
    press(page, "Add a person", "Add")
    rate(page, Pho="Love it")
    press(page, "Done", "Save as a group")
    page.get_by_label("Name", exact=True).fill("Flat 3")
    press(page, "Save")
    expect(page.locator("#news")).to_contain_text("Saved")
    other = visit()
    other.get_by_role("button", name=re.compile("^Add Flat 3")).click()
    expect(other.locator("#company li")).to_have_count(3)
    assert sorted(diner.current.group("Flat 3")) == ["a/b <i>", "ivo", "una"]
    press(other, "Save as a group")
    other.once("dialog", lambda question: question.accept())
    press(other, "Remove Flat 3")
    expect(button(other, "Remove Flat 3")).to_have_count(0)
    assert not diner.current.data.named_groups


def test_options_are_added_edited_and_removed(visit, diner):
    page = seated(visit(diner))
    turn_to(page, "Options")
    press(page, "Add options")
    page.get_by_label("One on each line").fill("Dal\nsatay")
    press(page, "Add")
    expect(page.locator("#news")).to_have_text("Added 1 option.")
    press(page, "Edit Tart")
    page.get_by_label("Title", exact=True).fill("Plum tart")
    page.get_by_label("Fact", exact=True).last.fill("with")
    page.get_by_label("Value", exact=True).last.fill("cream, custard")
    check_screen(page)
    press(page, "Save")
    expect(page.locator("#conditions summary", has_text="with")).to_be_attached()
    page.once("dialog", lambda question: question.accept())
    press(page, "Remove Pho")
    expect(page.locator("#options strong")).to_have_count(4)
    check_screen(page)
    tart, satay = (diner.current.item(name)["attributes"] for name in ("Tart", "Satay"))
    assert (tart, satay) == (MENU["Tart"] | {"with": ["cream", "custard"]}, MENU["Satay"])
    turn_to(page, "Picks")
    expect(page.locator("#list")).to_contain_text("Plum tart")


def test_pictures_load_only_from_an_allowed_host_and_links_only_lead_to_pages(visit, diner):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="30"/>'
    host = Response(picture, media_type="image/svg+xml")
    with on_a_socket(host, lifespan="off") as (_, url):
        elsewhere = url.replace("127.0.0.1", "localhost")
        diner.current.put_item("Satay", None, {"image": f"{url}/a.svg", "url": f"{url}/satay"})
        diner.current.put_item("Curry", None, {"image": elsewhere, "url": "javascript:alert(1)"})
        page = seated(visit(diner, Access(image_hosts=(url.removeprefix("http://"),))))
        poster = page.locator("#list img")
        poster.scroll_into_view_if_needed()
        expect(poster).to_have_js_property("naturalWidth", 20)
        expect(page.locator("#list a")).to_have_attribute("href", f"{url}/satay")


def test_a_personal_key_opens_that_persons_own_things_only(visit, diner):
    key = diner.current.add_key("una")
    page = visit(diner, Access(token=TOKEN))
    page.get_by_label("Token or key").fill(key)
    page.keyboard.press("Enter")
    rate(page, Tart="Love it")
    assert "ivo" not in page.locator("body").inner_text()
    expect(button(page, "Start a room")).to_be_visible()
    page.get_by_text("Your data").click()
    check_screen(page)
    with page.expect_download() as download:
        press(page, "Download it")
    held = json.loads(download.value.path().read_text())
    assert {rating["item"]: rating["value"] for rating in held["ratings"]}["Tart"] == 5
    page.once("dialog", lambda question: question.accept())
    press(page, "Erase it")
    expect(page.get_by_label("Token or key")).to_be_visible()
    assert list(diner.current.data.members) == ["ivo"]


def test_an_uploaded_export_becomes_ratings_options_and_wishes(visit, diner):
    export = b"Date,Name,Year,Letterboxd URI,Rating\n2026-01-02,The Lantern,1978,,5\n"
    page = seated(visit(diner))
    press(page, "una: ratings and limits")
    page.get_by_text("Bring your history").click()
    file = {"name": "ratings.csv", "mimeType": "text/csv", "buffer": export}
    page.get_by_label("Your export").set_input_files(file)
    press(page, "Add it to the options")
    expect(page.get_by_role("dialog")).to_contain_text("Added 1 option")
    expect(page.locator("#conditions summary", has_text="year")).to_be_attached()
    check_screen(page)
    assert len(diner.current.ratings("una")) == len(MENU) + 1


def test_a_room_starts_from_the_page_under_its_wishes(visit, diner):
    page = seated(visit(diner))
    page.get_by_text("Any wishes?").click()
    press(facet(page, "cuisine"), "Thai")
    page.get_by_role("switch", name="At most one of each").first.check()
    page.get_by_role("button", name="Veto").first.click()
    press(page, "Start a room")
    expect(page.get_by_role("dialog")).to_contain_text("the catalogue (cuisine: Thai)")
    check_screen(page)
    with page.expect_request("**/v1/rooms") as opening:
        press(page, "Open it")
    page.wait_for_url("**/room/*")
    sent = opening.value.post_data_json
    assert (sent["where"], sent["at_most"]) == (["cuisine=Thai"], {"cuisine": 1})
    assert len(sent["veto"]) == 1
