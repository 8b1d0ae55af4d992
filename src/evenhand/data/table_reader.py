"""Read one table of any shape, from any file or frame."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from evenhand.data.answers import find_answer_column
from evenhand.data.shapes import FEEDBACK, shape
from evenhand.data.survey import from_survey
from evenhand.data.timestamps import resolve_timestamp
from evenhand.tables.columns import Wanted
from evenhand.tables.files import read_file
from evenhand.tables.frames import read_frame
from evenhand.tables.headers import unnamed
from evenhand.tables.numbers import numbers
from evenhand.tables.source import Source, TableLike
from evenhand.tables.table import Conventions, Table
from evenhand.tables.times import times


def read_table(
    source: TableLike,
    needed: Collection[str],
    optional: Collection[str] = (),
    *,
    name: str = "input",
    columns: Mapping[str, str] | None = None,
    conventions: Conventions | None = None,
) -> tuple[pl.DataFrame, list[str]]:
    """A frame with a column for each role found, and notices for the user.

    Roles are found by their usual headers (`shapes.ROLES`), or as `columns` maps them. Ratings,
    amounts, predictions and times are Float64; the rest is trimmed text. A row that leaves a
    needed role blank is skipped with a notice, and any other bad cell is an error with its line.

        frame, notices = read_table(path, ["user", "item", "rating", "prediction"])
    """
    roles = shape(name, tuple(needed), tuple(optional))
    table = open_table(source, Wanted(roles, hints=columns or {}), conventions or Conventions())

    def typed(role: str) -> pl.Series:
        if not roles.role(role).numeric:
            return table.text(role)
        timed = role in ("timestamp", "start", "end")
        values = times(table, role).seconds if timed else numbers(table, role, role == "amount")
        return pl.Series(values, nan_to_null=True)

    frame = pl.DataFrame({role: typed(role) for role in table.roles})
    for role in needed:
        if role in table:
            blank = frame[role].is_null().to_numpy()
            table.skip(blank, f"with no {role}")
            frame = frame.filter(~blank)
    return frame, table.notices


def open_table(
    given: Source | TableLike, wanted: Wanted, conventions: Conventions, layout: str | None = None
) -> Table:
    """The table with its roles assigned, and without blank rows."""
    source = given if isinstance(given, Source) else Source(given)
    wanted = replace(wanted, columns={**source.columns, **wanted.columns})
    said = [header for header in wanted.columns.values() if header]
    if len(said) > 1 and all(header.isdecimal() and len(header) < 5 for header in said):
        # Columns that are named by number have no header row.
        columns = {role: at and unnamed(int(at)) for role, at in wanted.columns.items()}
        if isinstance(source.content, str | os.PathLike):
            source, wanted = replace(source, header=()), replace(wanted, columns=columns)
    return _open(source, wanted, conventions, layout)


def _open(source: Source, wanted: Wanted, conventions: Conventions, layout: str | None) -> Table:
    if isinstance(source.content, str | os.PathLike):
        table = read_file(Path(source.content), source, wanted, conventions.encoding)
    else:
        table = read_frame(f"the {wanted.shape.name} frame", source.content)
    table.conventions = conventions
    width = table.frame.width
    padding = [
        column.name
        for number, column in enumerate(table.frame, 1)
        if column.name == unnamed(number) and table.text(column.name).is_null().all()
    ]
    table.frame = table.frame.drop(padding)
    if source.reshape:
        table = source.reshape(table, Path(source.content).parent)
    headers = table.frame.columns
    found = wanted.candidates(headers)
    said = all(role in found for role, header in wanted.columns.items() if header)
    wide = wanted.shape is FEEDBACK and said and source.header is None and layout != "rows"
    attempt = replace(table, notices=[*table.notices])
    if wide and (survey := from_survey(attempt, wanted, told=layout == "survey")):
        return survey
    table.roles = wanted.roles(table.name, headers)
    if source.header is None and (last := unnamed(width)) in table.extras():
        table.note(f"{last} has values but no header. Does a cell hold the separator?")
    table.code("user", "item")
    table.tidy("user", "item")
    named = {**wanted.hints, **wanted.columns}
    resolve_timestamp(table, chosen="timestamp" in named)
    if wanted.shape.name in ("feedback", "choices") and not named.keys() & {"rating", "amount"}:
        find_answer_column(table, wanted.reserved)
    return table
