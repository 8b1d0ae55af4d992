"""Pictures of the page on the sample: python -m studies.screenshots [FOLDER]"""

import sys
import tempfile
from pathlib import Path

import evenhand as eh
from tests.services import Server, running_chromium

MEMBERS = ["ana", "bo", "cy"]
CONTEXT = {"day": "saturday", "slot": "evening"}
SCREENS = {"desktop": (1200, 912), "phone": (390, 844)}


def some_evenings(ledger):
    """Bo gets his way three times; from then on the group takes the first pick."""
    home = eh.fit(eh.sample()).remembering(ledger)
    for evening in range(9):
        pick = home.recommend(["bo"] if evening < 3 else MEMBERS, context=CONTEXT, k=1)
        home.choose(MEMBERS, pick.items[0].item, context=CONTEXT)


def photograph(page, name):
    def shot(view):
        page.wait_for_timeout(600)
        page.screenshot(path=f"{name}-{view}.png", full_page=view not in ("picks", "guest"))

    shot("empty")
    for member in MEMBERS:
        page.get_by_label("Find a person or a group").fill(member)
        page.get_by_role("button", name=f"Add {member}", exact=True).click()
    for dimension, value in CONTEXT.items():
        page.get_by_label(dimension, exact=True).select_option(value)
    page.get_by_role("heading", name="Evenhand").click()
    shot("plain")
    page.get_by_role("switch", name="Details").check()
    shot("picks")
    page.get_by_role("button", name="Why?").first.click()
    shot("why")
    for view in ("Compare", "Balance"):
        page.get_by_role("tab", name=view).click()
        shot(view.lower())
    page.get_by_role("button", name="Add a guest").click()
    shot("guest")


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "build/screenshots")
    with tempfile.TemporaryDirectory() as scratch, running_chromium() as browser:
        some_evenings(Path(scratch, "ledger.db"))
        with Server("sample", Path(scratch, "ledger.db")) as server:
            for screen, (width, height) in SCREENS.items():
                for scheme in ("light", "dark"):
                    size = {"width": width, "height": height}
                    page = browser.new_page(viewport=size, color_scheme=scheme)
                    page.goto(server.url)
                    photograph(page, folder / f"{screen}-{scheme}")
