"""What the command line prints. Users' text is never read as markup or as terminal codes."""

import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evenhand.cli.flags import with_flags

_PIPED_WIDTH = 160
_REORDERING = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def console(stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = _PIPED_WIDTH if piped else None
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def can_show(characters: str) -> bool:
    """Whether standard output's encoding has these characters."""
    encoding = console().encoding
    return characters.encode(encoding, "ignore").decode(encoding) == characters


def text(value: object, style: str = "") -> Text:
    """A value with its control characters spelled out."""
    return Text("".join(map(_harmless, str(value))), style=style)


def say(value: object = "", style: str = "") -> None:
    """A paragraph on standard output, wrapped only on a terminal."""
    screen = console()
    screen.print(text(value, style), soft_wrap=not screen.is_terminal)


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        console(stderr=True).print(text(f"Note: {with_flags(notice)}", "dim"), soft_wrap=True)


def fail(message: object) -> None:
    console(stderr=True).print(
        Text.assemble(("Error: ", "bold red"), text(with_flags(str(message)))), soft_wrap=True
    )


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def conclude(lead: str, *points: str) -> None:
    say()
    say(lead, "bold")
    for point in points:
        say(f"- {point}")


def print_table(
    headers: Iterable[object], rows: Iterable[Iterable[object]], stacked: bool = False
) -> None:
    """A report's cell has its detail in brackets or, if `stacked`, on a second line."""
    table = Table(box=None, header_style="bold", pad_edge=False)
    for header in headers:
        table.add_column(text(getattr(header, "text", header)), overflow="fold")
    for row in rows:
        table.add_row(*(_shown(cell, stacked) for cell in row))
    screen = console()
    with screen.capture() as drawn:
        screen.print(table)
    # Rich pads the last column, which leaves trailing spaces in a file.
    print(*(line.rstrip(" ") for line in drawn.get().splitlines()), sep="\n")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total) that moves a bar, where standard error is a terminal."""
    from rich.progress import Progress

    screen = console(stderr=True)
    with Progress(console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _shown(cell: Any, stacked: bool) -> Text:
    if not hasattr(cell, "detail"):
        return cell if isinstance(cell, Text) else text(cell)
    shown = text(cell.text, "red" if cell.tone == "bad" else "")
    if cell.detail and stacked:
        return shown + "\n" + text(cell.detail, "dim")
    return shown + text(f" ({cell.detail})", "dim") if cell.detail else shown


def _harmless(character: str) -> str:
    unsafe = unicodedata.category(character) in ("Cc", "Cs") or character in _REORDERING
    return character.encode("unicode_escape").decode() if unsafe else character
