"""The page in Chromium on a phone's screen, against a real server."""

from contextlib import ExitStack

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evenhand.service.app import create_app
from tests.service.clients import on_a_socket
from tests.services import running_chromium

PATIENCE = 60_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with running_chromium() as chromium:
        yield chromium


@pytest.fixture
def visit(browser):
    """Serve a model and open its page; with no model, open the last one on another device.

    A page must raise nothing, and load nothing from a host that is not allowed.
    """
    faults, allowed = [], []

    def open_page(model=None, access=None):
        if model is not None:
            hosts = access.image_hosts if access else ()
            url = stack.enter_context(on_a_socket(create_app(model, access)))[1]
            allowed[:] = [f"{url}/", f"blob:{url}/", *(f"http://{host}/" for host in hosts)]
        page = stack.enter_context(browser.new_page(viewport={"width": 360, "height": 640}))
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page.on("request", lambda r: r.url.startswith(tuple(allowed)) or faults.append(r.url))
        page.goto(allowed[0])
        return page

    with ExitStack() as stack:
        yield open_page
    assert not faults


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, *names):
    for name in names:
        button(within, name).click()


def turn_to(page, view):
    page.get_by_role("tab", name=view).click()


def rate(page, **grades):
    for title, grade in grades.items():
        press(row := page.get_by_role("group", name=title, exact=True), grade)
        expect(button(row, grade)).to_have_attribute("aria-pressed", "true")


def titles(page):
    return page.locator("#list h3")


def check_screen(page):
    """It fits the phone, and axe finds no serious fault."""
    expect(page.locator("#busy")).to_be_hidden()
    fits = "nodes => nodes.every(node => node.scrollWidth <= node.clientWidth)"
    assert page.locator("html, dialog[open], .scrolling").evaluate_all(fits)
    found = Axe().run(page, options={"preload": False}).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []
