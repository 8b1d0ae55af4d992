"""Arguments that most commands take, and how a pair such as NAME=VALUE is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from evenhand.core.errors import InputError, quoted

_DATA = (
    "A feedback file, a folder of tables, a dataset.toml, sample, movielens-small, movielens-100k "
    "or movielens-1m"
)

Data = Annotated[str, Argument(metavar="DATA", help=f"{_DATA}.")]
Source = Annotated[str, Argument(metavar="SOURCE", help=f"{_DATA}; or a fitted model's folder.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Threads = Annotated[int | None, Option(metavar="N", help="Threads to use. Default: one per core.")]


def in_panel(title: str) -> Callable[..., Any]:
    """A maker of options that --help shows together under this title."""

    def option(metavar: str, summary: str, *names: str) -> Any:
        return Option(*names, metavar=metavar, help=summary, rich_help_panel=title)

    return option


@dataclass(frozen=True)
class ParallelOptions:
    threads: Threads = None
    workers: Annotated[
        int | None, Option(metavar="N", help="Run on this many new local Dask workers.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on an existing Dask cluster.")
    ] = None


def refuse_model(source: str) -> None:
    from evenhand.recommender.storage import is_model

    if is_model(source):
        raise InputError(
            f"{source} is a fitted model, and this command needs the data that it was fitted on."
        )


def pairs(entries: list[str] | None, flag: str, form: str, last: bool = False) -> dict[str, str]:
    """Split each entry at its first, or last, equals sign."""
    split: dict[str, str] = {}
    for entry in entries or ():
        key, equals, value = map(str.strip, entry.rpartition("=") if last else entry.partition("="))
        if not equals or not key:
            raise InputError(f"Write {flag} as {form}, not {quoted(entry)}.")
        if split.setdefault(key, value) != value:
            raise InputError(f"{flag} gives {quoted(key)} two values. Keep one.")
    return split


def number(written: str, flag: str) -> float:
    try:
        return float(written)
    except ValueError as error:
        raise InputError(f"{flag} needs a number, not {quoted(written)}.") from error
