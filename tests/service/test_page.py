"""The page in Chromium, against a real server."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

import evenhand as eh
from tests.household import ratings
from tests.services import Server, running_chromium

pytestmark = pytest.mark.slow

TOKEN = "a-token-for-this-test"
MARKUP = "<img src=x onerror=alert(1)>"
TITLES = {"x": "Ex Marks", "y": "Why Oh Why", "z": MARKUP, "w": "Middle Way" + "y" * 60}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    rows = pl.concat(ratings().with_columns(mood=pl.lit(mood)) for mood in ("calm", "wild"))
    items = pl.DataFrame({"item": list(TITLES), "title": list(TITLES.values())})
    eh.fit(eh.read(rows, context=["mood"], items=items), "given").save(folder / "model")
    expect.set_options(timeout=60_000)
    with running_chromium() as browser, Server(folder / "model", folder / "l.db", TOKEN) as server:
        yield browser, server.url, eh.Ledger(folder / "l.db")


@pytest.fixture
def page(site):
    """A phone's page, past the token. It must raise nothing and load nothing from elsewhere."""
    browser, url, _ = site
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
    page.on("request", lambda r: r.url.startswith(url) or faults.append(r.url))
    page.goto(url)
    for token in ("wrong", TOKEN):
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#unlock-hint")).to_contain_text("not right")
    expect(press_target(page, "Add ana")).to_be_visible()
    yield page
    page.close()
    assert not faults


def press_target(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, *names):
    for name in names:
        press_target(page, name).click()


def fits_the_screen(page):
    return page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")


def test_an_evening(page, site):
    titles = page.locator("#list h3")
    press(page, "Add ana", "Add bo")
    page.get_by_label("mood").select_option("calm")
    expect(titles).to_have_text([TITLES[item] for item in "xywz"])
    expect(page.locator("#list img, .bars")).to_have_count(0)
    page.get_by_role("switch", name="Details").check()
    expect(page.locator("#list .bars").first).to_have_text("ana100%bo0%")
    press(page, "Why? Ex Marks")
    expect(page.locator("#list .why").first).to_contain_text("ana")
    assert fits_the_screen(page)

    press_target(page, "We chose this: Ex Marks").dblclick()
    expect(titles.first).to_have_text("Why Oh Why")
    expect(page.locator("#list")).to_contain_text(re.compile("giv.* way"))
    [choice] = site[2].choices("bo")
    assert (choice.item, choice.context) == ("x", {"mood": "calm"})
    page.get_by_role("slider").press("Home")
    expect(titles.first).to_have_text("Ex Marks")

    press(page, "Veto Ex Marks")
    expect(titles).to_have_count(3)
    page.get_by_label("Had something else in mind?").fill("marks")
    press(page, "Why not? Ex Marks")
    expect(page.locator("#others .why")).to_contain_text("veto")
    press(page, "Allow Ex Marks again", "Add a guest")
    page.get_by_label("Name", exact=True).fill("cy")
    page.get_by_role("group", name=MARKUP).get_by_text("Love it").click()
    press(page, "Join the group")
    expect(page.locator("#guest-problem")).to_contain_text("already has")
    page.get_by_label("Name", exact=True).fill("<b>Gil")
    press(page, "Join the group")
    expect(page.locator(".pick", has_text=MARKUP).locator(".bars")).to_contain_text("<b>Gil100%")

    page.get_by_role("tab", name="Compare").click()
    page.get_by_label("Strategy 2").select_option("least-misery")
    expect(page.locator(".column").nth(1).locator("ol li").first).to_have_text(TITLES["w"])
    assert fits_the_screen(page)
    page.get_by_role("tab", name="Balance").click()
    expect(page.locator(".scales li")).to_have_text(["anagetting their way", "bogiving way"])
    expect(page.get_by_role("img", name="balance over 1 choice")).to_be_visible()
    page.get_by_label("How was Ex Marks for bo?").select_option(label="Loved it")
    expect(page.locator(".scales li")).to_have_text(["anaeven", "boeven"])
    assert fits_the_screen(page)
    page.once("dialog", lambda question: question.accept())
    press(page, "Undo Ex Marks")
    expect(page.locator("#balance")).to_contain_text("All even so far")


def test_the_company_is_remembered_but_not_someone_erased(page, site):
    press(page, "Add ana", "Add cy")
    site[2].erase("cy")
    page.reload()
    expect(page.locator("#company li")).to_have_text(["aana"])
    expect(page.locator("#list h3")).to_have_count(4)


def test_by_keyboard_alone_and_a_retry_after_a_lost_reply(page, site):
    def tab_to(target):
        for _ in range(40):
            if target.evaluate("node => node === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}.")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    tab_to(page.get_by_label("Find a person or a group"))
    page.keyboard.type("zel\n")
    chooser = page.get_by_role("button", name="We chose this: Middle Way")
    tab_to(chooser)
    page.route("**/v1/choices", lose_the_reply, times=1)
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("did not answer")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Recorded")
    expect(page.locator("#problem")).to_be_empty()
    expect(chooser).to_be_focused()
    assert len(site[2].choices("zelda")) == 1
    page.get_by_role("tab", name="Picks").press("ArrowLeft")
    expect(page.get_by_role("heading", name="Over time")).to_be_visible()


def test_what_was_seen_can_be_kept(site, tmp_path):
    eh.fit(eh.read(ratings()), "ease").save(tmp_path / "model")
    with Server(tmp_path / "model", tmp_path / "l.db") as server, site[0].new_page() as page:
        page.set_default_timeout(60_000)
        page.goto(server.url)
        press(page, "Add ana")
        expect(page.locator("#notices")).to_have_text(re.compile("seen would allow more"))
        page.get_by_role("switch", name="Keep what we have seen").check()
        expect(page.locator("#list h3")).to_have_count(4)
