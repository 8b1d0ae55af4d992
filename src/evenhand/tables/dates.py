"""Dates in words and figures: 2026-03-14, 14/03/2026, 3/14/26 8:45 PM, Sat 14 Mar 2026."""

import polars as pl

from evenhand.core.arrays import Ints
from evenhand.core.errors import setting
from evenhand.tables.table import Table

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:letters]: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for letters in (3, 4, 9)
}
_ZONES = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2},
    **{"eest": 3, "jst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "hst": -10},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
"""Hours ahead of UTC. The American names are those of RFC 5322."""
_DATE = r"""(?x)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,\s]+)?
    (?<first>[0-9]{4}|[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,\s]+
    (?<second>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,\s]+
    (?<third>[0-9]{4}|[0-9]{1,2})
    (?:(?:t|,?\s+(?:at\s+)?)
        (?<hour>[01]?[0-9]|2[0-4])[:.](?<minute>[0-5][0-9])
        (?:[:.](?<seconds>[0-5][0-9](?:[.,][0-9]+)?))?
        \s*(?:(?<half>[ap])\.?m\.?)?
        \s*(?<zone>[a-z]{1,4})?
        (?:(?<sign>[+-])(?<hours>[01]?[0-9])(?::?(?<minutes>[0-5][0-9]))?)?
    )?$"""


def parse_dates(text: pl.Series, table: Table, role: str, rows: Ints) -> pl.DataFrame:
    """Columns `local` (seconds on the clock; null if not a date), `offset` and `dated`."""
    parts = text.str.to_lowercase().str.extract_groups(_DATE).struct.unnest()
    first, second, third = (
        parts[part].replace(_MONTH_NUMBERS).cast(pl.Int32, strict=False)
        for part in ("first", "second", "third")
    )
    month_word = parts["first"].str.contains("[a-z]")
    words = month_word | parts["second"].str.contains("[a-z]")
    order = table.conventions.date_order
    year_first = ((first > 99) | (~words & (third < 100) & (order == "ymd"))).fill_null(False)
    figures = (~words & ~year_first).fill_null(False)
    if order in (None, "ymd") and figures.any():
        order = _settled_order(first, second, figures, table, role, rows)
    month_first = (month_word | (figures & (order == "mdy"))).fill_null(False)

    year = first.zip_with(year_first, third)
    # Two-digit years run from 1970 to 2069.
    year = ((year + 30) % 100 + 1970).zip_with((year < 100).fill_null(False), year)
    month = first.zip_with(month_first, second)
    day = third.zip_with(year_first, second.zip_with(month_first, first))
    written = year.cast(pl.String) + "-" + month.cast(pl.String) + "-" + day.cast(pl.String)
    date = written.str.to_date("%Y-%m-%d", strict=False)

    def number(part: str) -> pl.Expr:
        return pl.col(part).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    hour = (
        pl.when(pl.col("half").is_null())
        .then(number("hour"))
        .when((pl.col("half") == "p") | (number("hour") <= 12))
        .then(number("hour") % 12 + 12 * (pl.col("half") == "p"))
    )
    clock = hour * 3600 + number("minute") * 60 + number("seconds")
    ahead = number("hours") * 3600 + number("minutes") * 60
    ahead = pl.when(pl.col("sign") == "-").then(-ahead).otherwise(ahead)
    zone = pl.col("zone").replace_strict(_ZONES, default=None, return_dtype=pl.Float64) * 3600
    return parts.select(
        local=pl.when(pl.col("zone").is_null() | zone.is_not_null()).then(
            pl.lit(date.dt.epoch("s")) + clock
        ),
        offset=pl.when(pl.col("sign").is_null()).then(zone).otherwise(ahead),
        dated=pl.col("hour").is_null(),
    )


def _settled_order(
    first: pl.Series, second: pl.Series, figures: pl.Series, table: Table, role: str, rows: Ints
) -> str:
    """Day first or month first, as shown by a number that cannot be a month."""
    day_first = (figures & (first > 12)).fill_null(False).arg_true()
    month_first = (figures & (second > 12)).fill_null(False).arg_true()
    if len(day_first) and len(month_first):
        other = table.where(rows[[day_first[0]]])
        table.fail(
            rows[month_first[0]],
            role,
            f"has the month first, but {other} has the day first. Write all dates alike.",
        )
    unclear = (figures & (first != second)).fill_null(False).arg_true()
    if len(unclear) and not len(day_first) and not len(month_first):
        table.fail(
            rows[unclear[0]],
            role,
            "is ambiguous: it could have the day first or the month first, and no other row "
            f"settles it. Set {setting('date_order', 'dmy')} or {setting('date_order', 'mdy')}.",
        )
    return "mdy" if len(month_first) else "dmy"
