"""The ledger as the tables that `evenhand fit` reads."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.core.errors import InputError, quoted
from evenhand.data.writing import inert, write_table
from evenhand.ledger.records import SEEN, WISH, Choice, Rating, in_force, written_time


def export_table(
    table: str, rows: list[Any], path: str | os.PathLike[str], ledger: Path | None
) -> int:
    if Path(path).resolve() == ledger:
        raise InputError(f"{quoted(Path(path).name)} is the ledger itself. Name another file.")
    frame = _choices(rows) if table == "choices" else _feedback(rows)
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


def _feedback(entries: list[Rating]) -> pl.DataFrame:
    ratings = [entry for entry in in_force(entries) if entry.kind not in (SEEN, WISH)]
    kinds = {rating.kind for rating in ratings}
    if len(kinds) > 1:
        raise InputError(f"The ledger mixes {' and '.join(sorted(kinds))}, which no table can.")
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
