"""Items that are named by title, where a year column tells two of one title apart."""

from collections.abc import Collection

import polars as pl

from evenhand.core.words import some
from evenhand.tables.columns import key
from evenhand.tables.table import Table

_YEARS = ("year", "releaseyear", "released")
_LEAST_GAP = 3
"""Remakes come years apart, while the years in which one film was watched follow one another."""


def remakes_in(table: Table) -> list[str]:
    """Ids such as "The Lantern (1978)" for the titles that have several years."""
    if (rows := _dated_titles(table)) is None:
        return []
    title, year = pl.col("title"), pl.col("year")
    several = rows.drop_nulls().unique().filter(pl.len().over(title) > 1, title.str.contains(r"\D"))
    gap = several.sort("id").select(year.diff().over(title).median()).item()
    if gap is None or gap < _LEAST_GAP:
        return []
    ids = several["id"].sort().to_list()
    table.note(f"one title with several years is several items: {some(ids, 4)}.")
    return ids


def name_remakes(table: Table, ids: Collection[str]) -> None:
    """Where a row's title and year make one of these ids, that is its item."""
    if ids and (rows := _dated_titles(table)) is not None:
        known = pl.col("id").is_in(list(ids))
        named = rows.select(pl.when(known).then("id").otherwise("title")).to_series()
        table.set_rows(table.frame.with_columns(named.alias(table.header("item"))))


def _dated_titles(table: Table) -> pl.DataFrame | None:
    header = next((name for name in table.ignored() if key(name) in _YEARS), None)
    if header is None or "item" not in table or key(table.header("item")).endswith("id"):
        return None
    year = table.text(header).str.extract(r"^([0-9]{4})$").cast(pl.Int32)
    rows = pl.DataFrame({"title": table.text("item"), "year": year})
    return rows.with_columns(id=pl.format("{} ({})", "title", "year"))
