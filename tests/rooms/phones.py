"""The room's page in a browser the size of a phone."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

LABELS = {1: "No", 2: "Rather not", 3: "Fine", 4: "Keen", 5: "Love it"}
PATIENCE_MS = 120_000
POSTERS = "https://posters.example/"
POSTER = """<svg xmlns="http://www.w3.org/2000/svg" width="200" height="300">
<path d="M0 0h200v300H0z" fill="#235"/><circle cx="130" cy="90" r="40" fill="#fd9"/></svg>"""


class Phone:
    """A browser context of its own. It must raise nothing, and load only allowed pictures."""

    def __init__(self, browser, link, scheme="light", size=(375, 667), **settings):
        expect.set_options(timeout=PATIENCE_MS)
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.context = browser.new_context(
            viewport=viewport, color_scheme=scheme, is_mobile=True, has_touch=True, **settings
        )
        self.page, self.faults = self.context.new_page(), []
        site = "/".join(link.split("/")[:3])
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", self.faults.append)
        self.page.on(
            "console", lambda m: "Content Security" in m.text and self.faults.append(m.text)
        )
        allowed = (site, POSTERS)
        self.page.on("request", lambda r: r.url.startswith(allowed) or self.faults.append(r.url))
        self.page.route(
            re.compile("^https:"), lambda r: r.fulfill(body=POSTER, content_type="image/svg+xml")
        )
        self.page.goto(link)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tap(self, *names):
        for name in names:
            self.button(name).tap()

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def join(self, name):
        self.page.get_by_label("Your name").fill(name)
        self.tap("Join")
        expect(self.page.locator("#join")).to_be_hidden()

    def card(self):
        """The title that is being asked, once the page is ready for an answer; else None."""
        expect(self.page.locator("#asking:visible, #group:visible")).to_have_count(1)
        expect(self.page.locator("#skip[aria-disabled=true]")).to_have_count(0)
        return self.page.evaluate(
            "() => document.getElementById('asking').hidden"
            " ? null : document.getElementById('card-title').textContent"
        )

    def answer(self, value):
        if value == "veto":
            self.tap("Veto", "Veto it")
        else:
            self.tap(f"{LABELS[value]}, {value} of 5")

    def answer_all(self, taste):
        while title := self.card():
            self.answer(taste[title])

    def check(self):
        """Nothing is wider than the screen, and axe finds nothing serious."""
        self.page.wait_for_function("() => document.getAnimations().length === 0")
        assert self.page.evaluate(
            "() => document.body.scrollWidth <= document.documentElement.clientWidth"
        )
        found = Axe().run(self.page).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert not [(v["id"], [node["html"] for node in v["nodes"]]) for v in serious]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.context.close()
        assert failure or self.faults == [], self.faults
