"""Choosing together on the page."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

import evenhand as eh
from evenhand.service.access import Access
from tests.household import ratings
from tests.service.clients import TOKEN
from tests.service.pages import button, check_screen, press, rate, titles, turn_to

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
TITLES = {"x": "Ex Marks", "y": "Why Oh Why", "z": MARKUP, "w": "Middle Way" + "y" * 60}
PAIR = ["ana", "bo"]


@pytest.fixture(scope="module")
def model():
    rows = pl.concat(ratings().with_columns(mood=pl.lit(mood)) for mood in ("calm", "wild"))
    items = pl.DataFrame({"item": list(TITLES), "title": list(TITLES.values())})
    return eh.fit(eh.read(rows, context=["mood"], items=items), "given")


@pytest.fixture(scope="module")
def television():
    return eh.fit(eh.sample())


def together(page, *names):
    for name in names or PAIR:
        page.get_by_label("Find a person or a group").fill(name)
        press(page, f"Add {name}")
    expect(titles(page).first).to_be_visible()
    expect(page.locator("#busy")).to_be_hidden()
    return page


@pytest.fixture
def page(visit, home):
    return together(visit(home))


def test_an_evening(visit, home):
    page = visit(home, Access(token=TOKEN))
    for token in ("wrong", TOKEN):
        page.get_by_label("Token or key").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#unlock-hint")).to_contain_text("not right")
    together(page).get_by_label("mood").select_option("calm")
    expect(titles(page)).to_have_text([p.title for p in home.recommend(PAIR).items])
    expect(page.locator("#list img, .bars")).to_have_count(0)
    page.get_by_role("switch", name="Details").check()
    expect(page.locator(".pick", has_text="Ex Marks").locator(".bars")).to_have_text("ana100%bo0%")
    press(page, "Why? Ex Marks")
    expect(page.locator(".pick", has_text="Ex Marks").locator(".why")).to_contain_text("ana")
    check_screen(page)

    press(page, "We chose this: Ex Marks", "Done")
    expect(page.locator("#list")).to_contain_text(re.compile("giv.* way"))
    [choice] = home.choices("bo")
    assert (choice.item, choice.context) == ("x", {"mood": "calm"})
    page.get_by_role("slider").press("Home")
    expect(titles(page).first).to_have_text("Ex Marks")

    press(page, "Veto Ex Marks")
    expect(titles(page)).to_have_count(3)
    page.get_by_label("Search by title").fill("marks")
    press(page, "Why not? Ex Marks")
    expect(page.locator("#others .why")).to_contain_text("veto")
    press(page, "Allow Ex Marks again", "Add a guest")
    page.get_by_label("Name", exact=True).fill("cy")
    rate(page, **{MARKUP: "Love it"})
    press(page, "Join the group")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("already has")
    page.get_by_label("Name", exact=True).fill("<b>Gil")
    press(page, "Join the group")
    expect(page.locator(".pick", has_text=MARKUP).locator(".bars")).to_contain_text("<b>Gil100%")

    turn_to(page, "Compare")
    page.get_by_label("Strategy 2").select_option("least-misery")
    expect(page.locator(".column").nth(1).locator("ol li").first).to_have_text(TITLES["w"])
    check_screen(page)
    turn_to(page, "Balance")
    expect(page.locator(".scales li")).to_have_text(["anagetting their way", "bogiving way"])
    expect(page.get_by_role("img", name="balance over 1 choice")).to_be_visible()
    page.get_by_label("How was Ex Marks for bo?").select_option(label="Loved it")
    expect(page.locator(".scales li")).to_have_text(["anaeven", "boeven"])
    check_screen(page)
    page.once("dialog", lambda question: question.accept())
    press(page, "Undo Ex Marks")
    expect(page.locator("#balance")).to_contain_text("All even so far")


def test_by_keyboard_alone_and_a_retry_after_a_lost_reply(page, home):
    def tab_to(target):
        for _ in range(60):
            if target.evaluate("node => node === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}.")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    tab_to(page.get_by_label("Find a person or a group"))
    page.keyboard.type("zel\n")
    expect(page.locator("#company li")).to_have_count(3)
    expect(page.locator("#busy")).to_be_hidden()
    tab_to(page.get_by_role("button", name="We chose this: Middle Way"))
    page.route("**/v1/choices", lose_the_reply, times=1)
    page.keyboard.press("Enter")
    expect(page.locator("#list").get_by_role("alert")).to_contain_text("did not answer")
    page.keyboard.press("Enter")
    expect(page.locator("#list")).to_contain_text("Recorded")
    tab_to(button(page, "Done"))
    page.keyboard.press("Enter")
    assert len(home.choices("zelda")) == 1
    page.get_by_role("tab", name="Picks").press("ArrowLeft")
    expect(page.get_by_role("heading", name="Everything to choose from")).to_be_visible()


def test_without_details_the_balance_says_only_whose_turn_it_is(page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    press(page, "We chose this: Ex Marks", "Done")
    turn_to(page, "Balance")
    expect(page.locator("#balance .turn")).to_have_text("bo")
    expect(page.locator("#balance").locator(".bars, svg, select")).to_have_count(0)
    assert not any("v1/balance" in url for url in asked)


def test_without_details_there_is_no_list_for_one_person(page):
    press(page, "Remove bo", "Add a guest")
    page.get_by_label("Name", exact=True).fill("Someone who rates nothing")
    press(page, "Join the group")
    for view in ("Compare", "Picks"):
        turn_to(page, view)
        expect(page.get_by_text("This list would be one person's")).to_be_visible()
        expect(page.get_by_text("Ex Marks").filter(visible=True)).to_have_count(0)
    page.get_by_role("switch", name="Details").check()
    expect(titles(page).first).to_be_visible()


def test_a_second_tap_on_the_same_spot_records_nothing(page, home):
    before = titles(page).all_text_contents()
    target = button(page, "We chose this: Ex Marks")
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    for _ in range(3):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(page.get_by_text("Recorded: Ex Marks")).to_be_visible()
        page.wait_for_timeout(1000)
    press(page, "We chose this: Why Oh Why")
    assert titles(page).all_text_contents() == before
    press(page, "Done")
    expect(titles(page)).not_to_have_text(before)
    assert [choice.item for choice in home.choices()] == ["x"]
    press(page, "We chose this: Why Oh Why", "Undo")
    expect(page.locator("#news")).to_contain_text("Taken back")
    assert [choice.item for choice in home.choices()] == ["x"]


def test_a_second_device_is_asked_whether_it_is_a_repeat(page, visit, home):
    other = together(visit())
    press(page, "We chose this: Ex Marks", "Done")
    press(other, "We chose this: Ex Marks", "No, that was it")
    assert len(home.choices()) == 1
    press(other, "We chose this: Ex Marks", "Yes, record it again", "Done")
    assert len(home.choices()) == 2


def test_searches_ignore_accents_and_punctuation_and_show_more(page, home):
    wanted = {"creperie": "La Crêperie", "schindler’s list": "Schindler's List", "wall-e": "WALL·E"}
    wanted |= {"spiderman": "Spider-Man", "schindlers list": "Schindler's List"}
    home.put_items({title: {} for title in [*wanted.values(), *(f"Part {n}" for n in range(7))]})
    home.put_person("Zoë")
    found = page.locator("#others strong")
    for typed, title in wanted.items():
        page.get_by_label("Search by title").fill(typed)
        expect(found).to_have_text([title])
    page.get_by_label("Search by title").fill("part")
    expect(found).to_have_count(5)
    press(page, "Show more")
    expect(found).to_have_count(7)
    page.get_by_label("Find a person or a group").fill("zoe")
    expect(page.locator("#suggestions li")).to_have_text(["Zoë"])


def test_why_without_details_gives_real_reasons_that_name_nobody(visit, television, tmp_path):
    page = together(visit(television.remembering(tmp_path / "l.db")), "ana", "bo", "cy")
    names = titles(page).all_text_contents()
    unlisted = next(name for name in television.data.items if name not in names)
    page.get_by_label("Search by title").fill(unlisted)
    press(page, *(f"Why? {name}" for name in names), f"Why not? {unlisted}")
    expect(page.locator(".why", has_text="Working it out")).to_have_count(0)
    said = page.locator(".why:not(:empty)").all_text_contents()
    assert not re.search(r"\b(ana|bo|cy)\b", " ".join(said))
    reasons = [text.replace(name, "") for text, name in zip(said, [*names, unlisted], strict=True)]
    assert len(set(reasons)) > len(reasons) / 2


def test_a_slow_answer_shows_a_busy_sign_and_never_the_old_list(page):
    held = []
    page.clock.install()
    page.route("**/v1/recommendations", lambda route: held.append(route), times=2)
    press(page, "Veto Ex Marks")
    expect(page.get_by_text("Working it out")).to_be_visible()
    expect(titles(page).first).to_be_hidden()
    held[0].continue_()
    expect(titles(page)).to_have_count(3)
    expect(page.get_by_text("Working it out")).to_be_hidden()

    press(page, "Allow Ex Marks again")
    expect(page.get_by_text("Working it out")).to_be_visible()
    page.clock.fast_forward("02:00")
    expect(page.locator("#problem")).to_contain_text("did not answer")
    expect(titles(page).first).to_be_hidden()
    press(page, "Try again")
    expect(titles(page)).to_have_count(4)


def test_older_choices_can_be_reached_and_one_undone_elsewhere_goes(page, home):
    oldest = home.choose(PAIR, "y")
    for _ in range(5):
        home.choose(PAIR, "x")
    turn_to(page, "Balance")
    expect(page.locator(".evening")).to_have_count(5)
    press(page, "Show older")
    expect(page.locator(".evening")).to_have_count(6)
    home.undo(oldest.id)
    page.once("dialog", lambda question: question.accept())
    press(page, "Undo Why Oh Why")
    expect(page.locator(".evening")).to_have_count(5)
    expect(page.locator("#problem")).to_be_empty()


def test_a_reload_keeps_the_evenings_settings_but_not_someone_erased_or_details(page, home):
    together(page, "cy").get_by_label("mood").select_option("wild")
    page.get_by_role("switch", name="Details").check()
    press(page, "Veto Ex Marks")
    expect(titles(page)).to_have_count(3)
    home.erase("cy")
    page.reload()
    expect(page.locator("#company .who")).to_have_text(["aana", "bbo"])
    expect(titles(page)).to_have_count(3)
    expect(page.get_by_label("mood")).to_have_value("wild")
    expect(button(page, "Allow Ex Marks again")).to_be_visible()
    expect(page.get_by_role("switch", name="Details")).not_to_be_checked()


def test_the_guest_dialog_fits_a_phone_and_a_guest_can_dislike(visit, television, tmp_path):
    home = television.remembering(tmp_path / "l.db")
    home.put_items({f"A very long title {n} " * 5: {} for n in range(9)})
    page = together(visit(home))
    first = titles(page).first.text_content()
    press(page, "Add a guest")
    page.get_by_label("Name", exact=True).fill("Maximiliana" * 9)
    search = page.get_by_label("Find something to rate")
    search.fill("very long")
    expect(page.locator(".rating")).to_have_count(9)
    for name in ("Cancel", "Join the group"):
        expect(button(page, name)).to_be_in_viewport(ratio=1)
    check_screen(page)
    search.fill("no such thing")
    expect(page.get_by_role("dialog")).to_contain_text("Nothing has that title")
    search.fill(first)
    rate(page, **{first: "Not for me"})
    press(page, "Join the group")
    expect(titles(page).first).not_to_have_text(first)
    assert first not in titles(page).all_text_contents()
    check_screen(page)


def test_the_page_speaks_in_hours_and_plain_words(visit, television, tmp_path):
    page = together(visit(television.remembering(tmp_path / "l.db")))
    page.get_by_label("slot").select_option(label="20:30 to 22:30")
    expect(page.get_by_label("slot")).to_have_value("prime-time")
    assert not re.search("graveyard|fringe", page.get_by_label("slot").inner_text())
    turn_to(page, "Compare")
    for name, words in (("consensus", "agree"), ("learned", "chosen")):
        page.get_by_label("Strategy 2").select_option(name)
        expect(page.locator(".column").nth(1)).to_contain_text(words)
        assert "eq." not in page.locator("#compare").inner_text()


def test_what_was_seen_can_be_kept_and_the_page_says_how(visit, tmp_path):
    page = visit(eh.fit(eh.read(ratings()), "ease").remembering(tmp_path / "l.db"))
    press(page, "Add ana", "Add bo")
    page.get_by_role("switch", name="Details").check()
    expect(page.locator("#notices")).to_contain_text("seen")
    page.get_by_label("Search by title").fill("x")
    press(page, "Why not? x")
    expect(page.locator("#others .why")).to_contain_text("already know it")
    assert not re.search('set seen|[`"]seen', page.locator("#picks").inner_text())
    page.get_by_role("switch", name="Keep what we have seen").check()
    expect(titles(page)).to_have_count(4)
