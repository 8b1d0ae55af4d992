"""evenhand room"""

import os
import secrets
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.query import query_flags
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import notify
from evenhand.cli.serve import ServingOptions
from evenhand.core.errors import InputError, import_extra, setting

if TYPE_CHECKING:
    from evenhand.cli.options.query import SharedFlags as RoomFlags
    from evenhand.service.state import Service
else:
    RoomFlags = query_flags("k", "strategy", "weights", "only", "backoff", "fill")


def room(
    options: Annotated[
        list[str] | None,
        Argument(metavar="OPTION", help="What to choose from; with --source, a shortlist."),
    ] = None,
    source: Annotated[
        str | None,
        Option("--source", metavar="SOURCE", help="Choose from this data's, or model's, items."),
    ] = None,
    title: Annotated[str, Option(metavar="TEXT", help="Shown at the top of every phone.")] = "",
    questions: Annotated[
        int, Option(metavar="N", min=1, max=100, help="The most that one person is asked.")
    ] = 10,
    lan: Annotated[bool, Option("--lan", help="Let phones on the same network join.")] = False,
    host: Annotated[
        str | None, Option(metavar="H", help="With --lan: listen on this address instead.")
    ] = None,
    new: Annotated[
        bool, Option("--new", help="Start afresh, though the same command left a room open.")
    ] = False,
    *,
    rules: RoomFlags,
    serving: ServingOptions,
    reading: ReadingOptions,
    fitting: FittingOptions,
) -> None:
    """Open a room: friends answer a few questions on their phones, and get one fair pick."""
    if not options and source is None:
        raise InputError(
            "Name some options, as in: evenhand room Pizza Sushi Thai. "
            f"Or choose from your data's items with {setting('source')}."
        )
    settings = {name: value for name, value in rules.settings().items() if value}
    if settings and source is None:
        raise InputError(
            f"{setting(next(iter(settings)))} narrows a catalogue. Give one: {setting('source')}."
        )
    if host and not lan:
        raise InputError(
            f"{setting('host')} opens the room to others, so it needs {setting('lan')}."
        )
    server = import_extra("evenhand.service.server", "serve")
    from evenhand.cli.views.room import RoomTerminal
    from evenhand.service.rooms.opening import open_or_resume
    from evenhand.service.rooms.requests import NewRoom
    from evenhand.service.rooms.streams import Hub

    typed = {"options": options} if source is None else {"only": options or None, **settings}
    context = reading.situation() if source else None
    # Typer has checked the types, and `setup` checks the rest.
    setup = NewRoom.model_construct(
        None, title=title, questions=questions, context=context, **typed
    ).setup()
    token = os.environ.get("EVENHAND_TOKEN") or None
    if lan:
        access = serving.access(host or _lan_address(), token or secrets.token_urlsafe(32))
    else:
        access = serving.access("127.0.0.1", token)

    def ready(service: "Service", port: int) -> None:
        hosted = open_or_resume(service.once(Hub).store, service.model, setup, new)
        address = f"[{access.host}]" if ":" in access.host else access.host
        base = access.public_url or f"http://{address}:{port}"
        RoomTerminal(service, hosted).start(base.rstrip("/") + "/", lan or bool(access.public_url))

    server.run(serving.open(source, reading, fitting), access, serving.port, ready)


def _lan_address() -> str:
    from evenhand.service.rooms.lan import lan_addresses

    best, *others = lan_addresses()
    if others:
        notify(
            [f"If phones cannot reach {best}, try {setting('host')} with {' or '.join(others)}."]
        )
    return best
