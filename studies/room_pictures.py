"""Photograph every screen of a room, light and dark, in build/screenshots.

Four of them side by side become docs/images/room.png: python -m studies.room_pictures
"""

import base64
import tempfile
from pathlib import Path

import evenhand as eh
from tests.rooms.friends import TOKEN, Party, serving
from tests.rooms.phones import POSTERS, Phone
from tests.services import running_chromium

FOLDER = Path("build/screenshots")
OPTIONS = ["Pizza", "Sushi", "Thai", "Tacos", "Curry", "Burgers"]
KEENNESS = {"Bo": "154332", "Cy": "524433", "Di": "335241", "Ed": "244523", "Ana": "514243"}
TASTES = {name: dict(zip(OPTIONS, map(int, row), strict=True)) for name, row in KEENNESS.items()}
SHOWN = ("invitation-light", "question-light", "settled-dark", "pick-light")


def photograph(phone, name):
    phone.page.wait_for_function("() => document.getAnimations().length === 0")
    for scheme in ("dark", "light"):
        phone.page.emulate_media(color_scheme=scheme)
        phone.page.screenshot(path=FOLDER / f"room-{name}-{scheme}.png")


def page_of(party):
    return str(party.client.base_url.join(f"/room/{party.id}"))


def answer_as_asked(party, names):
    for _ in OPTIONS:
        for name in names:
            if item := party.get(name, "/question")["item"]:
                party.answer(name, item, TASTES[name][item])


def evening(browser, client):
    party = Party.open(client, title="Dinner tonight", options=OPTIONS)
    *friends, _ = TASTES
    link = f"{page_of(party)}#host={party.keys['host']}"
    with Phone(browser, link, size=(375, 790), device_scale_factor=2) as phone:
        phone.sees("/room/")
        photograph(phone, "invitation")
        party.tell({name: {} for name in friends})
        phone.tap("Join in")
        phone.sees("4 people")
        photograph(phone, "join")
        phone.join("Ana")
        for _ in range(2):
            phone.answer(TASTES["Ana"][phone.card()])
        phone.card()
        answer_as_asked(party, friends[:2])
        photograph(phone, "question")
        phone.tap("Veto")
        photograph(phone, "veto")
        phone.tap("Cancel")
        for _ in range(2):
            answer_as_asked(party, friends)
            phone.answer_all(TASTES["Ana"])
        phone.sees("It has settled")
        photograph(phone, "settled")
        phone.page.get_by_text("Your private answers").tap()
        phone.button("Leave").scroll_into_view_if_needed()
        photograph(phone, "answers")
        phone.tap("Show the pick", "Show it")
        phone.sees("Runners-up")
        photograph(phone, "pick")
        phone.tap("We went with it")
        phone.sees("You went with")
        photograph(phone, "recorded")
        phone.tap("Open the next room")
        photograph(phone, "next")
        party.call("host", "DELETE")
        phone.sees("This room is gone")
        photograph(phone, "gone")
    party = Party.open(client, title="Film night")
    with Phone(browser, page_of(party), size=(320, 568), device_scale_factor=2) as phone:
        phone.join("Ana")
        phone.card()
        photograph(phone, "catalogue")
        phone.page.evaluate("(token) => sessionStorage.setItem('token', token)", TOKEN)
        phone.page.goto(str(client.base_url))
        phone.tap("Start a room")
        photograph(phone, "start")
    film = {
        "image": f"{POSTERS}1.png",
        "year": 1999,
        "genres": ["Drama", "Mystery"],
        "url": POSTERS,
    }
    party = Party.open(client, title="Film night", options={"Night Train": film})
    with Phone(browser, page_of(party), device_scale_factor=2) as phone:
        phone.join("Ana")
        phone.card()
        photograph(phone, "picture")


def side_by_side(browser):
    look = "width:250px;border:5px solid #26221d;border-radius:24px"
    shots = (base64.b64encode((FOLDER / f"room-{name}.png").read_bytes()) for name in SHOWN)
    images = "".join(
        f'<img style="{look}" src="data:image/png;base64,{s.decode()}">' for s in shots
    )
    page = browser.new_page(device_scale_factor=1.5)
    page.set_content(f'<main style="display:flex;gap:14px;width:max-content">{images}</main>')
    page.locator("main").screenshot(path="docs/images/room.png", omit_background=True)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, running_chromium() as browser:
        model, ledger = eh.fit(eh.read("sample")), Path(scratch) / "ledger.db"
        with serving(model, ledger, public_url="https://rooms.example.org") as client:
            evening(browser, client)
        side_by_side(browser)
