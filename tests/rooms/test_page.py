"""The phone page in Chromium, against real servers."""

import socket
import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from evenhand.service.rooms import limits
from evenhand.service.rooms.streams import Hub
from tests.rooms.friends import (
    FOOD,
    MENU,
    TASTES,
    TOKEN,
    Party,
    RoomCommand,
    bearer,
    ok,
    personal_key,
)
from tests.rooms.phones import Phone
from tests.services import running_chromium

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
# Everybody would love tacos, were it not for the veto.
FIVE = {name: taste | {"Tacos": 5} for name, taste in TASTES.items()}
FIVE["Di"] = {"Pizza": 3, "Sushi": 3, "Thai": 4, "Tacos": "veto"}
FIVE["Ed"] = {"Pizza": 2, "Sushi": 4, "Thai": 5, "Tacos": 5}


@pytest.fixture(scope="module")
def browser():
    with running_chromium() as browser:
        yield browser


def link_of(party, host=False):
    return party.get("host", f"/link?host={host}")["url"]


def test_five_phones_reach_one_pick(browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        words = (*FOOD, "--title", "Dinner", "--port", free.getsockname()[1])
    with ExitStack() as held:
        command = held.enter_context(RoomCommand(tmp_path, *words))
        link = command.link
        ana = held.enter_context(Phone(browser, command.host_link))
        ana.sees("Invite your friends")
        ana.sees("Only this computer can open that link")
        assert ana.page.url == link
        ana.check()
        ana.tap("Join in")
        bo, cy, di = (
            held.enter_context(Phone(browser, link, s)) for s in ("dark", "light", "dark")
        )
        phones = {"Ana": ana, "Bo": bo, "Cy": cy, "Di": di}
        bo.sees("Let's choose together")
        bo.check()
        for name, phone in phones.items():
            phone.join(name)
        ana.check()
        bo.check()

        bo.answer(FIVE["Bo"][bo.card()])
        asked = bo.card()
        bo.page.reload()
        assert bo.card() == asked
        bo.sees("2 of at most")

        di.page.get_by_role("button", name="See the group").tap()
        di.page.get_by_text("Your private answers").tap()
        di.check()
        di.tap("Answer: Tacos")
        di.answer("veto")
        di.card()

        waiting = cy.card()
        command.process.kill()
        cy.answer(FIVE["Cy"][waiting])
        cy.sees("No connection")
        assert held.enter_context(RoomCommand(tmp_path, *words)).link == link
        assert cy.card() != waiting

        phones["Ed"] = held.enter_context(Phone(browser, link, size=(320, 568)))
        phones["Ed"].sees("4 people are here")
        phones["Ed"].join("Ed")
        for name, phone in [*phones.items()] * 2:
            phone.answer_all(FIVE[name])
        ana.sees("It has settled")
        ana.check()
        ana.tap("Show the pick", "Show it")
        for phone in phones.values():
            expect(phone.page.locator("#pick-title")).to_have_text("Thai")
            expect(phone.page.locator("#runners-up li")).to_have_count(2)
            assert "Tacos" not in phone.page.locator("#result").inner_text()
        for phone in (ana, bo, phones["Ed"]):
            phone.check()

        ana.tap("We went with it")
        bo.sees("You went with Thai")
        ana.tap("Open the next room")
        ana.check()
        ana.tap("Open it")
        bo.page.get_by_role("link", name="Join the next room").tap()
        expect(bo.page.get_by_label("Your name")).to_have_value("Bo")
        bo.tap("Join")
        expect(ana.page.locator("#members")).to_contain_text("Bo")
        keys = "Object.keys(localStorage).map((name) => JSON.parse(localStorage[name]).key)"
        assert len(set(bo.page.evaluate(keys))) == 1


def test_a_room_starts_from_the_services_page(browser, client):
    with Phone(browser, str(client.base_url)) as phone:
        phone.page.evaluate(
            "(key) => sessionStorage.setItem('token', key)", personal_key(client, "bo")
        )
        phone.page.reload()
        phone.tap("Start a room")
        phone.page.get_by_label("What are you choosing?").fill("Lunch")
        phone.page.get_by_label("Options, one on each line").fill("Soup\n\n Salad \nsoup")
        phone.check()
        phone.tap("Open it")
        phone.sees("The options (2)")
        phone.tap("Join in", "Join as bo")
        assert phone.card() in ("Soup", "Salad")
        phone.page.goto(f"{phone.page.url}#host=room_wrong")
        phone.page.wait_for_url(lambda url: "#" not in url)
        phone.answer_all({"Soup": 2, "Salad": 4})
        phone.tap("Show the pick", "Show it")
        expect(phone.page.locator("#pick-title")).to_have_text("Salad")
        phone.page.goto(str(client.base_url))
        phone.tap("Start a room")
        expect(phone.page.get_by_role("link", name="Lunch")).to_be_visible()


def test_lost_replies_and_double_taps_double_nothing(browser, party):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    party.join("Bo")
    with Phone(browser, link_of(party)) as phone:
        phone.page.route("**/members", lose_the_reply, times=1)
        phone.join("Ana")
        phone.card()
        phone.page.route("**/answers", lose_the_reply, times=1)
        phone.answer(4)
        phone.card()
        phone.button("Fine, 3 of 5").dblclick(delay=30)
        phone.card()
        phone.page.route("**/answers", lambda route: route.abort())
        phone.answer(2)
        phone.sees("No connection")
        phone.page.goto("about:blank")
        phone.page.unroute("**/answers")
        phone.page.goto(link_of(party))
        phone.card()
    members = party.get("host")["members"]
    assert [(member["name"], member["answered"]) for member in members] == [("Bo", 0), ("Ana", 3)]


def test_a_phone_that_was_locked_catches_up(browser, party):
    lock = """(hidden) => {
        Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
    }"""
    with Phone(browser, link_of(party)) as phone:
        phone.join("Di")
        phone.page.evaluate(lock, True)
        party.tell(TASTES).close()
        phone.page.evaluate(lock, False)
        expect(phone.page.locator("#pick-title")).to_have_text("Thai")


def test_the_keyboard_is_enough_and_text_stays_text(browser, client):
    party = Party.open(client, title=MARKUP, options=[MARKUP, "W" * 100, "Soup"])
    party.join("<b>Bo</b>" + "o" * 30)
    with Phone(browser, link_of(party), size=(320, 568), reduced_motion="reduce") as phone:
        keyboard = phone.page.keyboard
        expect(phone.page.locator("#join h2")).to_be_focused()
        keyboard.press("Tab")
        keyboard.type(MARKUP + "\n")
        first = phone.card()
        expect(phone.page.locator("#card-title")).to_be_focused()
        keyboard.press("5")
        second = phone.card()
        expect(phone.page.locator("#spoken")).to_contain_text(second)
        phone.check()
        keyboard.press("u")
        assert phone.card() == first != second
        while phone.card():
            keyboard.press("s")
        expect(phone.page.locator("#group-heading")).to_be_focused()
        phone.check()
        expect(phone.page.locator("#members")).to_contain_text(MARKUP)
        expect(phone.page.locator("main img, main b, h1 *")).to_have_count(0)


def test_adding_an_option_being_removed_and_a_room_that_is_gone(browser, party):
    with (
        Phone(browser, link_of(party, True)) as host,
        Phone(browser, link_of(party), "dark") as guest,
    ):
        guest.join("Bo")
        guest.tap("Add an option")
        guest.page.get_by_label("What else could it be?").fill("Ramen")
        guest.check()
        guest.tap("Add it")
        expect(guest.page.locator("#card-title")).to_have_text("Ramen")
        host.sees("The options (5)")
        host.tap("Remove Bo", "Remove")
        guest.sees("You are no longer in this room")
        guest.check()
        ok(party.call("host", "DELETE"))
        host.sees("This room is gone")


def test_a_person_sees_pictures_and_chooses_to_keep_their_answers(browser, client):
    party = Party.open(client, only=["f1", "f2"])
    ok(client.put("/v1/users/newcomer", json={}, headers=bearer(TOKEN)))
    with Phone(browser, link_of(party)) as phone:
        phone.tap("I have a personal key")
        phone.page.get_by_label("Your personal key").fill(personal_key(client, "newcomer"))
        phone.tap("Join")
        phone.answer_all({"Night Train": 5, "Big Laugh": 2})
        party.close()
        expect(phone.page.locator("#pick img")).to_have_js_property("naturalWidth", 200)
        phone.check()
        phone.tap("Add my answers to my history", "Add them")
        phone.sees("Your answers are in your history")
    assert ok(client.get("/v1/users/newcomer/export", headers=bearer(TOKEN)))["ratings"]


def test_a_guests_limit_and_the_rooms_rules_go_on_after_it_expires(browser, client, monkeypatch):
    party = Party.open(client, options=MENU, where="price<15")
    with Phone(browser, link_of(party, True)) as phone:
        phone.tap("Join in")
        for heading in ("Anything you can't have?", "allergens"):
            phone.page.get_by_text(heading, exact=True).tap()
        phone.tap("fish")
        phone.check()
        phone.join("Kit")
        party.tell({"Di": {"Curry": 5, "Pad see ew": 4, "Pizza": 2}})
        phone.answer_all({"Pad see ew": 5, "Pizza": 4})
        assert party.close() == ["Pad see ew", "Pizza"]
        phone.tap("We went with it")
        phone.sees("You went with")
        tomorrow = time.time() + limits.ROOM_SECONDS
        monkeypatch.setattr("evenhand.service.rooms.store._now", lambda: int(tomorrow))
        monkeypatch.setattr(limits, "ROOM_SECONDS", 2 * limits.ROOM_SECONDS)
        client.service.once(Hub).store.expire()
        phone.sees("This room is gone")
        phone.tap("Open the next room", "Open it", "Join in")
        phone.sees("You have 1 limit")
        phone.tap("Join")
        phone.sees("1 of at most 3")
        phone.sees("allergens")
