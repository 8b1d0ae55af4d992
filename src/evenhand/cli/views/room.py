"""A room as its host's terminal shows it: the QR code, who has finished, and the pick."""

import os
import sys
import threading
from contextlib import suppress
from functools import partial

import segno
from rich.text import Text

from evenhand.cli.output import can_show, console, fail, say
from evenhand.core.errors import InputError
from evenhand.ledger.errors import LedgerUnavailableError, NotFoundError
from evenhand.service.rooms import closing
from evenhand.service.rooms.opening import Hosted
from evenhand.service.rooms.records import RoomRecord
from evenhand.service.rooms.routes import link_to
from evenhand.service.rooms.store import RoomChange
from evenhand.service.rooms.streams import POLL_SECONDS, Hub
from evenhand.service.state import Service

_HALF_BLOCKS = " ▀▄█"


def qr_code(link: str) -> Text:
    """Two rows of the code to a line, black on white whatever the terminal's own colours."""
    rows = [list(row) for row in segno.make_qr(link, error="l").matrix_iter(border=3)]
    rows.append([0] * len(rows[0]))
    lines = (
        "".join(_HALF_BLOCKS[top + 2 * bottom] for top, bottom in zip(*pair, strict=True))
        for pair in zip(rows[::2], rows[1::2], strict=True)
    )
    return Text("\n".join(lines), style="#000000 on #ffffff")


class RoomTerminal:
    """Prints only what every member can see. At a keyboard, it also takes the host's two steps."""

    def __init__(self, service: Service, hosted: Hosted) -> None:
        self.service, self.hosted = service, hosted
        self.store = service.once(Hub).store
        self.typing = sys.stdin is not None and sys.stdin.isatty()

    def start(self, base: str, reaches_phones: bool) -> None:
        room, screen = self.hosted.room, console()
        if room.members:
            say("This room was left open, so it goes on. Add --new to start afresh.")
        # Never wrapped, so that the links can be clicked.
        link, host_link = link_to(base, room.id), link_to(base, room.id, self.hosted.host_key)
        screen.print(f"Host (keep this to yourself): {host_link}\n", soft_wrap=True)
        if can_show(_HALF_BLOCKS):
            screen.print(qr_code(link), soft_wrap=True)
        screen.print(f"\nJoin: {link}", style="bold", soft_wrap=True)
        if not reaches_phones:
            say("Only this computer can open it. Add --lan to let phones on your network in.")
        threading.Thread(target=self._follow, daemon=True).start()
        if self.typing:
            threading.Thread(target=self._read_keyboard, daemon=True).start()

    def _follow(self) -> None:
        said: list[tuple[object, str]] = []
        while not self.service.stopping.wait(POLL_SECONDS):
            try:
                with suppress(LedgerUnavailableError):
                    news = self._news(self.store.load(self.hosted.room.id))
                    for _, line in (entry for entry in news if entry not in said):
                        say(line)
                    said = news
            except NotFoundError:
                return say("The room has expired, or was deleted.")
        return None

    def _news(self, room: RoomRecord) -> list[tuple[object, str]]:
        """What is true now. Each line comes with what tells it from another of the same words."""
        news: list[tuple[object, str]] = [(m.seat, f"{m.name} joined.") for m in room.members]
        if room.result is None:
            news += [(m.seat, f"{m.name} has finished.") for m in room.members if not m.waiting]
            if _is_ready(room):
                lead = "It has settled." if room.settled else "Everyone has finished."
                step = "press Enter" if self.typing else "open the host's link"
                news.append((None, f"{lead} When everyone is here, {step} to show the pick."))
            return news
        for rank, pick in enumerate(room.result, 1):
            news.append((None, f"{rank}. {pick['title']}: {pick['reason']}"))
            if pick["item"] == room.chosen:
                news.append((None, f"You went with {pick['title']}. Turns carry over."))
        if not room.result:
            news.append((None, "Every option was ruled out."))
        elif self.typing and room.chosen is None:
            news.append((None, "Type the number of the one you went with, to carry turns over."))
        return news

    def _read_keyboard(self) -> None:
        # Not input(), whose lock on stdin a daemon thread would hold as the interpreter exits.
        while line := os.read(sys.stdin.fileno(), 1024):
            typed = line.decode(errors="replace").strip()
            try:
                self.store.change(self.hosted.room.id, partial(self._obey, typed))
            except (InputError, LedgerUnavailableError) as error:
                fail(error)

    def _obey(self, typed: str, change: RoomChange) -> None:
        room = change.room
        if room.result is not None:
            items = {str(rank): pick["item"] for rank, pick in enumerate(room.result, 1)}
            if typed in items:
                closing.record(change, items[typed])
        elif typed == "pick" or (not typed and _is_ready(room)):
            closing.close(self.service, self.service.model, room)
        else:
            say('Not everyone has finished. Type "pick" to show the pick anyway.')


def _is_ready(room: RoomRecord) -> bool:
    return len(room.members) > 1 and (room.settled or not any(m.waiting for m in room.members))
