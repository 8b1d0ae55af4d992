"""Trakt's JSON as a flat table."""

import json
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.tables.table import Table

_ENTRY = ("rating", "rated_at", "watched_at", "last_watched_at", "listed_at")
_ITEM = ("title", "year", "runtime", "genres")
_IDS = ("trakt", "imdb", "tmdb")


def trakt_table(name: str, text: bytes) -> Table:
    """A row for each entry, with the film or the show that it is about, if any."""
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). Export it again."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a Trakt export.") from error
    rows = [_flat(_object(entry)) for entry in entries]
    schema = dict.fromkeys(("type", *_ENTRY, *_ITEM, *_IDS), pl.String)
    frame = pl.DataFrame(rows, schema, orient="row")
    return Table(name, frame, np.arange(1, len(rows) + 1), unit="entry")


def _flat(entry: dict[str, Any]) -> list[str | None]:
    about = "movie" if entry.get("movie") else "show"
    item = _object(entry.get(about))
    cells = (
        # What an entry holds tells its type in every kind of file, and some have no "type".
        next((kind for kind in ("movie", "episode", "season") if entry.get(kind)), about),
        *map(entry.get, _ENTRY),
        *map(item.get, _ITEM),
        *map(_object(item.get("ids")).get, _IDS),
    )
    return [None if cell is None else _text(cell) for cell in cells]


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(cell: object) -> str:
    text = "|".join(map(str, cell)) if isinstance(cell, list) else str(cell)
    return text.encode(errors="replace").decode()
