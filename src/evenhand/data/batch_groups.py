"""The table of groups that `batch` recommends to."""

from datetime import datetime, timedelta, timezone

import numpy as np
import polars as pl

from evenhand.core import calendar
from evenhand.core.contexts import Contexts
from evenhand.core.errors import InputError, quoted
from evenhand.data.shapes import shape
from evenhand.data.table_reader import open_table
from evenhand.tables.columns import Wanted, named
from evenhand.tables.source import TableLike
from evenhand.tables.table import Conventions, Table, blanked
from evenhand.tables.times import datetimes, only_dates, times

_REQUESTS = shape("groups", ("members|user",), ("group", "timestamp"), also={"group": "id index"})
_JOINERS = {"where": ";", "only": "|", "veto": "|", "k": "|"}
"""A group's own columns, with what parts their entries."""
_NOT_BY_GROUP = ("limit", "limits", "vetoes", "vetos", "exclude", "budget", "at_most", "variety")


def read_requests(
    source: TableLike,
    contexts: Contexts,
    *,
    encoding: str | None = None,
    date_order: str | None = None,
    notices: list[str] | None = None,
) -> pl.DataFrame:
    """One row for each request, in the file's order, as trimmed text with null for a blank.

    The columns are `group` (the row's line if the table has none), `members` (`a|b`), one for each
    dimension of `contexts` that the table has, under the dimension's name, and `timestamp` if it
    has one. Cells are not checked, so that a bad one spoils only its own group. Times are given as
    seconds since 1970, or in ISO 8601 if they have an offset or are a date alone. One that cannot
    be read is left as written.

    Columns `where`, `only`, `veto` and `k` are passed on as text.
    A table of `group` and `user` has a row for each member. Notices are added to `notices`.
    """
    names = [dimension.name for dimension in contexts.dimensions]
    conventions = Conventions(encoding, date_order, timezone=contexts.timezone)
    table = open_table(source, Wanted(_REQUESTS, reserved=names, settable=False), conventions)
    long = "members" not in table
    if long and "group" not in table:
        raise InputError(f"{table.name} needs a members column (ana|bo), or group and user.")
    if long:
        table.require("group")
    lines = pl.Series(table.lines).cast(pl.String)
    columns = {
        "group": table.text("group").fill_null(lines) if "group" in table else lines,
        "members": table.text("user" if long else "members"),
    }
    for name in names:
        if (header := named(name, table.extras())) is not None:
            columns[name], table.used[header] = blanked(table.text(header)), "context"
    for name in _JOINERS:
        if name not in names and (header := named(name, table.extras())) is not None:
            columns[name], table.used[header] = table.text(header), name
    for name in _NOT_BY_GROUP:
        if name not in names and (header := named(name, table.extras())) is not None:
            raise InputError(
                f"{table.name} has a column {quoted(header)}, which would be ignored. "
                f"A batch reads these for each group: {', '.join(_JOINERS)}."
            )
    if "timestamp" in table:
        columns["timestamp"] = _moments(table)
    if ignored := table.ignored():
        table.note(f"ignored {', '.join(ignored)}: the data has no such context.")
    if notices is not None:
        notices += table.notices
    frame = pl.DataFrame(columns)
    if long:
        # A veto on any member's row holds for the whole group.
        cells = {n: join for n, join in _JOINERS.items() if n in columns and n not in names}
        cells["members"] = "|"
        joined = (
            pl.col(name).drop_nulls().unique(maintain_order=True).str.join(join).replace("", None)
            for name, join in cells.items()
        )
        frame = frame.group_by(pl.exclude(*cells), maintain_order=True).agg(joined).select(*columns)
    return frame


def _moments(table: Table) -> pl.Series:
    written = blanked(table.text("timestamp"))
    try:
        when = times(table, "timestamp", strict=False)
    except InputError as error:
        table.notices.append(str(error))
        return written.map_elements(calendar.written, pl.String)
    moments = pl.Series(when.seconds, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
    dated = np.ones(len(table), np.bool_) if only_dates(table, "timestamp") else when.dated
    if dated is not None:
        days = datetimes(calendar.to_local(when.seconds, table.conventions.timezone)).dt.date()
        moments = days.cast(pl.String).zip_with(pl.Series(dated), moments)
    if when.offsets is not None:
        rows = np.flatnonzero((when.offsets != 0) & ~np.isnan(when.seconds))
        zones = (timezone(timedelta(seconds=ahead)) for ahead in when.offsets[rows])
        own = map(datetime.fromtimestamp, when.seconds[rows], zones)
        moments = moments.scatter(rows, pl.Series([t.isoformat() for t in own], dtype=pl.String))
    return moments.fill_null(written)
