"""Pictures of every screen of the page: python -m studies.screenshots [FOLDER]

`page.png` and `phone.png` are those of docs/images. The dishes, people and pictures are invented.
"""

import base64
import sys
import tempfile
from pathlib import Path

from starlette.responses import Response

import evenhand as eh
from evenhand.recommender.live import LiveModel
from evenhand.service.access import Access
from evenhand.service.app import create_app
from tests.service.clients import on_a_socket
from tests.service.pages import press, rate, turn_to
from tests.services import running_chromium

MEMBERS = ["ana", "bo", "cy"]
CONTEXT = {"day": "saturday", "slot": "evening"}
SCREENS = {"desktop": (1200, 900), "phone": (390, 800)}
DISHES = {
    "Green curry": {"cuisine": "Thai", "price": 16, "allergens": ["fish", "soy"]},
    "Margherita": {"cuisine": "Italian", "price": 11, "allergens": ["gluten", "milk"]},
    "Ramen": {"cuisine": "Japanese", "price": 14, "allergens": ["gluten", "soy", "egg"]},
    "Satay": {"cuisine": "Thai", "price": 13, "allergens": ["peanuts", "soy"]},
}
TASTES = {
    "ivo": ("Good", "Love it", "Not keen", "Fine"),
    "una": ("Good", "Not for me", "Love it", "Good"),
}


async def pictures(scope, receive, send):
    """A plate on a cloth, in the hue that the path gives."""
    hue = int(scope["path"].strip("/"))
    shapes = (
        f'<rect width="40" height="60" fill="hsl({hue} 40% 42%)"/>'
        '<circle cx="20" cy="30" r="15" fill="#fff8ec"/>'
        f'<circle cx="20" cy="30" r="10" fill="hsl({hue / 8 + 15} 75% 55%)"/>'
    )
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 60">{shapes}</svg>'
    await Response(drawing, media_type="image/svg+xml")(scope, receive, send)


def some_evenings(home):
    """Bo gets his way three times; from then on the group takes the first pick."""
    for evening in range(9):
        pick = home.recommend(["bo"] if evening < 3 else MEMBERS, context=CONTEXT, k=1)
        home.choose(MEMBERS, pick.items[0].item, context=CONTEXT)
    return home


def household(page, shot):
    shot("nobody")
    press(page, "Start a room")
    shot("room")
    press(page, "Cancel")
    for member in MEMBERS:
        page.get_by_label("Find a person or a group").fill(member)
        press(page, f"Add {member}")
    for dimension, value in CONTEXT.items():
        page.get_by_label(dimension, exact=True).select_option(value)
    page.get_by_role("button", name="Why?").first.click()
    shot("plain", whole=True)
    turn_to(page, "Balance")
    shot("turn", whole=True)
    page.get_by_role("switch", name="Details").check()
    shot("balance", whole=True)
    turn_to(page, "Compare")
    shot("compare", whole=True)
    turn_to(page, "Picks")
    page.get_by_role("heading", name="Evenhand").click()
    shot("details")
    press(page, "Add a guest")
    shot("guest")


def newcomers(page, shot, model, host):
    page.get_by_label("Options, one on each line").fill("\n".join(DISHES))
    shot("step-1")
    press(page, "Next")
    for name in TASTES:
        page.get_by_label("Name").fill(name)
        press(page, "Add")
        page.get_by_text("So far").filter(has_text=name).wait_for()
    shot("step-2")
    for place, (dish, facts) in enumerate(DISHES.items()):
        model.put_item(dish, dish, facts | {"image": f"{host}/{(150 + 95 * place) % 360}"})
    press(page, "Next")
    for name, grades in TASTES.items():
        press(page, f"Rate as {name}")
        rate(page, **dict(zip(DISHES, grades, strict=True)))
        shot("rating")
        press(page, "Done")
    shot("step-3")
    press(page, "Show our pick")
    shot("first-pick")
    page.get_by_role("button", name="We chose this").first.click()
    shot("chosen")
    press(page, "Done")
    page.locator("#wishes").evaluate("wishes => wishes.open = true")
    for name in ("allergens", "price"):
        page.locator("summary", has_text=name).click()
    press(page.get_by_role("group", name="allergens"), "None of these", "peanuts")
    page.get_by_role("heading", name="Evenhand").click()
    shot("wishes")
    press(page, "una: ratings and limits")
    for part in ("Limits", "Bring your history", "Your data"):
        page.get_by_text(part, exact=True).click()
    shot("person")
    press(page, "Done")
    turn_to(page, "Options")
    shot("options", whole=True)
    press(page, "Edit Ramen")
    shot("edit")


def photograph(browser, url, screen, scheme, folder, steps, *arguments):
    def shot(view, whole=False):
        page.locator("#busy").wait_for(state="hidden")
        page.wait_for_timeout(600)
        page.screenshot(path=folder / f"{screen}-{scheme}-{view}.png", full_page=whole)

    size = dict(zip(("width", "height"), SCREENS[screen], strict=True))
    with browser.new_page(viewport=size, color_scheme=scheme) as page:
        page.goto(url)
        steps(page, shot, *arguments)


def side_by_side(browser, paths, target):
    sources = (base64.b64encode(path.read_bytes()).decode() for path in paths)
    with browser.new_page() as page:
        images = "".join(f'<img src="data:image/png;base64,{source}">' for source in sources)
        page.set_content(
            f'<p style="display:flex;gap:12px;width:max-content;align-items:start">{images}'
        )
        page.locator("p").screenshot(path=target, omit_background=True)


def main(folder):
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_chromium() as browser,
        on_a_socket(pictures, lifespan="off") as (_, host),
    ):
        home = some_evenings(eh.fit(eh.sample()).remembering(Path(scratch, "home.db")))
        access = Access(image_hosts=(host.removeprefix("http://"),))
        for look in ((screen, scheme) for screen in SCREENS for scheme in ("light", "dark")):
            with on_a_socket(create_app(home)) as (_, url):
                photograph(browser, url, *look, folder, household)
            live = LiveModel(None, Path(scratch, "-".join(look)))
            with on_a_socket(create_app(live, access)) as (_, url):
                photograph(browser, url, *look, folder, newcomers, live.current, host)
        (folder / "page.png").write_bytes((folder / "desktop-light-details.png").read_bytes())
        views = ("light-first-pick", "dark-rating", "light-wishes")
        side_by_side(
            browser, [folder / f"phone-{view}.png" for view in views], folder / "phone.png"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "build/screenshots"))
