"""Numbers as people write them: 4.5, 4,5, 1,234.5, 1 234,5 and durations such as 1:30:00."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.errors import setting
from evenhand.core.ordering import span
from evenhand.tables.columns import named
from evenhand.tables.limits import LARGEST_NUMBER
from evenhand.tables.table import Table, as_array, blanked, is_nothing

_THOUSANDS = r"[1-9]\d{0,2}(?:MARK\d{3})+"
_DURATION = r"^(\d+):([0-5]\d):([0-5]\d)$"
_UNCLEAR = (
    "could have decimals or thousands, and no other row settles it. "
    f"Name the decimal mark with {setting('decimal', 'point')} or {setting('decimal', 'comma')}."
)
_STORED = (
    "could have decimals or thousands. Store the column as numbers, "
    f"and set no {setting('decimal')}."
)


def numbers(
    table: Table,
    role: str,
    amounts: bool = False,
    text: pl.Series | None = None,
    remedy: str = "Correct it, or leave it blank.",
) -> Floats:
    """A column as finite numbers, with NaN where a cell is blank.

    `amounts` may be durations, which become minutes, and may well run into the thousands.
    `text` stands in for the column's distinct values. `remedy` ends the error for a bad cell.
    """
    column = table.column(role)
    if column.dtype.is_numeric():
        values = as_array(column, np.float64)
    else:
        labels = table.labels(role)
        parsed, wrong, unclear = _parsed(labels.values if text is None else text, table, amounts)
        table.refuse(labels.rows_with(wrong), role, f"is not a number. {remedy}")
        stored = unclear & ~labels.values.str.contains(",") & table.has_numbers
        table.refuse(labels.rows_with(stored), role, _STORED)
        table.refuse(labels.rows_with(unclear), role, _UNCLEAR)
        values = parsed.to_numpy()[labels.codes]
    if max(np.abs(span(values))) > LARGEST_NUMBER:
        huge = np.abs(values) > LARGEST_NUMBER
        table.refuse(huge, role, "is infinite or too large. Correct it, or leave it blank.")
    return np.asarray(values, dtype=np.float64)


def answered(table: Table, header: str, text: pl.Series) -> pl.Series:
    """A column's values, with null for nothing and for the `missing` codes. 99 is also 99.0."""
    text = blanked(text)
    if not table.conventions.missing:
        return text
    scoped = (code.rpartition("=") for code in table.conventions.missing)
    codes = [code for only, _, code in scoped if not only or named(only, [header])]
    words = pl.Series(codes, dtype=pl.String).str.strip_chars().str.to_lowercase()

    def figures(cells: pl.Series) -> pl.Series:
        return cells.str.replace(",", ".").str.replace("−", "-").cast(pl.Float64, strict=False)

    as_word = text.str.to_lowercase().is_in(words.implode())
    as_number = figures(text).is_in(figures(words).drop_nulls().implode())
    return text.set((as_word | as_number).fill_null(False), None)


def _parsed(text: pl.Series, table: Table, amounts: bool) -> tuple[pl.Series, pl.Series, pl.Series]:
    """The values, which cells are not numbers, and which could be either of two numbers."""
    blank = is_nothing(text)
    if (
        not (text.str.contains(r"[^0-9.]|\.\d{3}$") & ~blank).any()
        and not table.conventions.decimal
    ):
        values = text.cast(pl.Float64, strict=False)
        return values, values.is_null() & ~blank, pl.repeat(False, len(text), eager=True)
    text = text.str.normalize("NFKC").str.replace("−", "-")
    point, comma = _with_mark(text, ".", ","), _with_mark(text, ",", ".")
    mark = table.conventions.decimal
    if mark is None:
        only_point = (point.is_not_null() & comma.is_null() & ~blank).any()
        only_comma = (comma.is_not_null() & point.is_null()).any()
        if only_point or only_comma:
            mark = "comma" if not only_point else "point" if not only_comma else None
    # A file parted by ; or tabs may be European, where an amount of 1.234 is over a thousand.
    doubtful = text.str.contains("[,.]" if amounts and table.separator in (";", "\t") else ",")
    unclear = (doubtful & (point != comma) & (mark is None)).fill_null(False)
    values = comma if mark == "comma" else point if mark == "point" else point.fill_null(comma)
    if table.has_numbers and mark == "comma":
        stored = ~text.str.contains(",")
        unclear = (stored & (point != comma)).fill_null(False)
        values = values.fill_null(point.set(~stored.fill_null(False), None))
    if amounts:
        parts = [text.str.extract(_DURATION, at).cast(pl.Float64, strict=False) for at in (1, 2, 3)]
        values = values.fill_null(parts[0] * 60 + parts[1] + parts[2] / 60)
    return values, values.fill_nan(None).is_null() & ~blank, unclear


def _with_mark(text: pl.Series, decimal: str, thousands: str) -> pl.Series:
    """The numbers under one convention, and null for what does not follow it."""
    grouped = _THOUSANDS.replace("MARK", f"[{thousands} '’]")
    follows = text.str.contains(rf"^[+-]?{grouped}(?:[{decimal}]\d*)?$")
    bare = text.str.replace_all(f"[{thousands} '’]", "")
    plain = text.str.replace_all(thousands, "?", literal=True)
    chosen = bare.zip_with(follows.fill_null(False), plain)
    return chosen.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
