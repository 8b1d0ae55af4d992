"""Ranked ballots: 1 is best, and what a voter leaves out comes last."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.errors import setting
from evenhand.data.answers import answers
from evenhand.data.coding import ids_in
from evenhand.tables.table import Table

MOST_OPTIONS = 100
"""Past this, rows of user, item and rank are people's top lists, which say nothing of the rest."""

ARE_RANKS = f"the answers look like ranks. If 1 is best, set {setting('ranks', True)}."


def share_of_rankings(person: Ints, values: Floats) -> float:
    """Of the people with several answers, the share who gave each of 1 to n once."""
    count = np.bincount(person).astype(np.float64)
    ranking = np.ones(len(count), np.bool_)
    # The sums of the first n numbers, of their squares and of their cubes.
    total = count * (count + 1) / 2
    for power, expected in enumerate((total, total * (2 * count + 1) / 3, total**2), 1):
        if ranking[count > 1].any():
            ranking &= np.bincount(person, values**power) == expected
    return float(ranking[count > 1].mean()) if (count > 1).any() else 0.0


def rank_values(table: Table, last: float | None = None) -> tuple[Floats, float]:
    """Each row's rating, from 1 for the last place up, and the number of places.

    Rows are added for the options that a voter leaves out.
    """
    options = ids_in(table, "item").unique().sort()
    ballots = len(options) <= MOST_OPTIONS or bool(table.also_known)
    if ballots and last is None and not table.also_known:  # A survey has its blanks as rows.
        _add_unranked(table, options)
    place = answers(table, "rating")
    last = last or max(2, len(options) if ballots else np.fmax.reduce(place, initial=2))
    table.refuse(
        (place < 1) | (place > last),
        "rating",
        f"is not a place from 1 to {last:g}. Correct it, or name it with {setting('missing')}.",
    )
    if ballots and "user" in table:
        voter = table.labels("user").codes
        place = np.where(np.isnan(place) & np.isin(voter, voter[~np.isnan(place)]), last, place)
    return last + 1 - place, last


def _add_unranked(table: Table, options: pl.Series) -> None:
    user, item = table.header("user"), table.header("item")
    rows = table.frame.with_columns(table.text("user"), table.text("item"))
    first = rows[user].is_first_distinct()
    blank = rows.filter(first).drop(item).with_columns(pl.lit(None).alias(table.header("rating")))
    blank = blank.with_columns(pl.Series("\0row", first.arg_true()))
    blank = blank.join(options.to_frame(item), how="cross").join(rows, [user, item], "anti")
    origins = np.concatenate([np.arange(len(rows)), blank["\0row"].to_numpy()])
    table.set_rows(pl.concat([rows, blank[rows.columns]], how="vertical_relaxed"), origins)
