"""Times as programs and people write them, as seconds since 1970."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.calendar import DAY, Times, to_local
from evenhand.core.ordering import span
from evenhand.tables.dates import parse_dates
from evenhand.tables.table import Table, as_array, as_text, blanked, is_nothing

_LATEST = 1e11
"""Seconds end in the year 5138, so a larger number is in a finer unit."""
_SPREADSHEET_DAYS = (25_569, 73_051)
"""1970 and 2100 as a spreadsheet counts days."""
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:T?([0-2]\d)([0-5]\d)([0-5]\d)?)?(Z?)$"
_DAY_NUMBER = r"^[2-7]\d{4}$"
_ISO_DAY = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$"
_STORED_DATE = r"^\d{4}-\d\d-\d\d( 00:00:00(\.0+)?)?$"
_NOT_A_TIME = "is not a time. Write it as 2026-03-14 20:45 or as seconds since 1970."


def times(table: Table, role: str, strict: bool = True) -> Times:
    """Times without an offset are in the table's zone. Unless strict, what is no time is NaN."""
    column = table.column(role)
    zone = table.conventions.timezone
    if column.dtype == pl.Date:
        column = column.cast(pl.Datetime)
    if isinstance(column.dtype, pl.Datetime):
        seconds = column.dt.epoch("us").to_numpy() / 1e6
        if own := column.dtype.time_zone:
            read = Times(
                seconds, offsets=None if own == "UTC" else to_local(seconds, own) - seconds
            )
        else:
            read = Times(from_local(seconds, zone))
    elif column.dtype.is_numeric() and not _is_compact(column):
        read = Times(_from_numbers(table, role, as_array(column, np.float64)))
    else:
        read = _from_text(table, role, strict)
    low, high = span(read.seconds)
    if low > -_LATEST / 2 and high < _LATEST:
        return read
    late, early = read.seconds >= _LATEST, read.seconds <= -_LATEST / 2
    # Databases write "no end" as 9999-12-31, and "no start" as 0001-01-01.
    if strict:
        table.refuse(late & (role != "end") | early & (role != "start"), role, _NOT_A_TIME)
    beyond = late | early
    return read._replace(seconds=np.where(beyond, np.nan, read.seconds)) if beyond.any() else read


def only_dates(table: Table, role: str) -> bool:
    """Whether a column holds days. Spreadsheets and pandas store a day as its first moment."""
    stored = f"|{_STORED_DATE}" if table.unit == "row" else ""
    text = table.text(role)
    return bool((text.str.contains(_DAY_NUMBER + stored) | is_nothing(text)).all())


def from_local(local: Floats, zone: str) -> Floats:
    """A time that occurs twice is the earlier one; a skipped one keeps the offset before it."""
    if zone == "UTC":
        return local

    def placed(clock: Floats) -> Floats:
        there = datetimes(clock).dt.replace_time_zone(
            zone, ambiguous="earliest", non_existent="null"
        )
        return np.array(there.dt.epoch("us").to_numpy() / 1e6)

    seconds = placed(local)
    skipped = np.isnan(seconds) & ~np.isnan(local)
    seconds[skipped] = placed(local[skipped] - DAY) + DAY
    return seconds


def datetimes(seconds: Floats) -> pl.Series:
    micros = pl.Series(np.round(seconds * 1e6), nan_to_null=True)
    return micros.cast(pl.Int64).cast(pl.Datetime("us"))


def _is_compact(column: pl.Series) -> bool:
    """Whether half of the numbers or more are dates such as 20260314."""
    filled = column.drop_nulls()
    if not as_text(filled.head(100)).str.contains(_COMPACT).any():
        return False
    return 2 * as_text(filled).str.contains(_COMPACT).sum() >= len(filled)


def _from_numbers(table: Table, role: str, values: Floats) -> Floats:
    low, high = span(values)
    if _SPREADSHEET_DAYS[0] <= low and high < _SPREADSHEET_DAYS[1]:
        table.note(f"read {table.header(role)} as a spreadsheet's day numbers.")
        local = np.round((values - _SPREADSHEET_DAYS[0]) * DAY)
        return from_local(local, table.conventions.timezone)
    if high >= _LATEST:
        table.note(f"read large numbers in {table.header(role)} as milliseconds or finer.")
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            values = np.where(values >= _LATEST, values / 1000, values)
    return values


def _from_text(table: Table, role: str, strict: bool) -> Times:
    zone = table.conventions.timezone
    text = as_text(table.column(role))
    for layout in ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.fZ"):
        if (local := _all_like(text, layout)) is not None:
            return Times(local if layout.endswith("Z") else from_local(local, zone))
    if (local := _all_like(text, "%Y-%m-%d")) is not None and text.str.contains(_ISO_DAY).all():
        return Times(from_local(local, zone), ~np.isnan(local))

    text = blanked(text.str.strip_chars().str.normalize("NFKC"))
    if _is_compact(text):
        other = text.str.contains(r"^\d+$") & ~text.str.contains(_COMPACT)
        table.refuse(other.fill_null(False), role, "is not a date as the others are. Correct it.")
        text = text.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6$7")
        text = text.str.replace(" ::$|:(Z?)$", "$1")
    plain = (
        text.str.replace(r"^(\d+),(\d+)$", "$1.$2").cast(pl.Float64, strict=False).fill_nan(None)
    )
    seconds = np.array(_from_numbers(table, role, plain.to_numpy()))
    dated, offsets = np.zeros(len(text), np.bool_), np.zeros(len(text))
    rows = np.flatnonzero((text.is_not_null() & plain.is_null()).to_numpy())
    if len(rows):
        parts = parse_dates(text.gather(rows), table, role, rows)
        local, offset = parts["local"].to_numpy(), parts["offset"].to_numpy()
        if strict and np.isnan(local).any():
            table.fail(rows[np.argmax(np.isnan(local))], role, _NOT_A_TIME)
        offsets[rows] = np.nan_to_num(offset)
        seconds[rows] = np.where(np.isnan(offset), from_local(local, zone), local - offset)
        dated[rows] = parts["dated"].to_numpy()
    return Times(seconds, dated if dated.any() else None, offsets if offsets.any() else None)


def _all_like(text: pl.Series, layout: str) -> Floats | None:
    """The column parsed in one pass, or None unless every cell has this layout."""
    for part in (text.head(10), text):
        parsed = part.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
        if parsed.null_count() > part.null_count():
            return None
    seconds = np.asarray(parsed.dt.epoch("us").to_numpy() / 1e6)
    # Polars takes 03-04-26 for a date in the year 3.
    return None if (seconds < -_LATEST / 4).any() else seconds
