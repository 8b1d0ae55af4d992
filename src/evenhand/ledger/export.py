"""The ledger as the tables that `evenhand fit` reads."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from evenhand.core.errors import InputError, quoted
from evenhand.data.writing import inert, write_table
from evenhand.ledger.records import Choice, Rating, written_time

if TYPE_CHECKING:
    from evenhand.ledger.ledger import Ledger


def export(ledger: "Ledger", path: str | os.PathLike[str], table: str) -> int:
    if table not in ("choices", "feedback"):
        raise InputError(f"A ledger exports choices or feedback, not {quoted(table)}.")
    if Path(path).resolve() == ledger.database.path:
        raise InputError(f"{quoted(Path(path).name)} is the ledger itself. Name another file.")
    frame = _choices(ledger.choices()[::-1]) if table == "choices" else _feedback(ledger.ratings())
    if Path(path).suffix.casefold() == ".csv" and not inert(frame).equals(frame):
        raise InputError(
            "An id begins like a spreadsheet formula, and marking it as text would make it "
            "another id. Export to a .parquet file instead."
        )
    write_table(frame, path)
    return len(frame)


def _choices(choices: list[Choice]) -> pl.DataFrame:
    for name in {name for choice in choices for name in choice.members if "|" in name}:
        raise InputError(f"The id {quoted(name)} holds a |, which parts members in this table.")
    return _frame(choices, {"members": ["|".join(choice.members) for choice in choices]}, {})


def _feedback(ratings: list[Rating]) -> pl.DataFrame:
    kinds = {rating.kind for rating in ratings}
    if len(kinds) > 1:
        raise InputError(f"The ledger mixes {' and '.join(sorted(kinds))}, which no table can.")
    if kinds == {"rating"}:
        # Two ratings within a second would be averaged by a reader, so only the last is written.
        ratings = list(
            {(r.member, r.item, *sorted(r.context.items())): r for r in ratings}.values()
        )
    values = {kind: [rating.value for rating in ratings] for kind in kinds - {"count"}}
    return _frame(ratings, {"user": [rating.member for rating in ratings]}, values)


def _frame(
    rows: list[Choice] | list[Rating], who: dict[str, list[str]], values: dict[str, list[float]]
) -> pl.DataFrame:
    columns: dict[str, list[Any]] = {**who, "item": [row.item for row in rows], **values}
    columns["timestamp"] = [written_time(row.time) for row in rows]
    for name in sorted({name for row in rows for name in row.context}):
        if name in columns:
            raise InputError(f"The context {quoted(name)} has the name of another column.")
        columns[name] = [row.context.get(name) for row in rows]
    schema = {name: pl.Float64 if name in values else pl.String for name in columns}
    return pl.DataFrame(columns, schema=schema)
