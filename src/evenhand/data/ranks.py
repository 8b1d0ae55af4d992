"""Ranked ballots: 1 is best, and what a voter leaves out comes last."""

import re

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.errors import InputError, setting
from evenhand.data.answers import AnswerShares, answers
from evenhand.data.coding import ids_in
from evenhand.tables.numbers import answered
from evenhand.tables.table import Table, positions

MOST_OPTIONS = 100
"""Past this, rows of user, item and rank are people's top lists, which say nothing of the rest."""

ARE_RANKS = f"the answers look like ranks. If 1 is best, set {setting('ranks', True)}."

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_CHOICE = "(?:choice|preference|pick|rank)"
_PLACE = re.compile(
    rf"\b(?:({'|'.join(_ORDINALS)})|(\d\d?)(?:st|nd|rd|th))[ _]{_CHOICE}|{_CHOICE}[ _#]*(\d\d?)$"
)


def are_rankings(person: Ints, values: Floats) -> bool:
    """Whether most people gave each of 1 to n once, or many did and the rest have ties."""
    highest = np.fmax.reduce(values)
    if highest >= 3 and (unranked := values == 0).any():
        person, values = person[~unranked], values[~unranked]
    share = _share_of_rankings(person, values)
    if share < 1 / 4:
        return False
    # Places with ties run 1, 2, 2, 4. Someone's only answer is their first place.
    rows = pl.DataFrame({"person": person, "value": values})
    fits = (pl.col("value") == pl.col("value").rank("min")).all()
    placed = rows.group_by("person").agg(fits)["value"].to_numpy()
    return bool(placed.mean() > 1 / 2 if share > 1 / 2 else highest >= 3 and placed.all())


def _share_of_rankings(person: Ints, values: Floats) -> float:
    """Of the people with several answers, the share who gave each of 1 to n once."""
    count = np.bincount(person).astype(np.float64)
    ranking = np.ones(len(count), np.bool_)
    # The sums of the first n numbers, of their squares and of their cubes.
    total = count * (count + 1) / 2
    for power, expected in enumerate((total, total * (2 * count + 1) / 3, total**2), 1):
        if ranking[count > 1].any():
            ranking &= np.bincount(person, values**power) == expected
    return float(ranking[count > 1].mean()) if (count > 1).any() else 0.0


def with_option_columns(table: Table) -> Table:
    """Ballots that name an option under "First choice" and so on, as a column for each option."""
    places = {header: place for header in table.frame.columns if (place := _place_in(header))}
    if len(places) < 2 or any(AnswerShares.of(table, header).numeric for header in places):
        return table
    if sorted(places.values()) != list(range(1, len(places) + 1)):
        return table
    if not table.conventions.ranks:
        raise InputError(f"{table.name} holds ranked ballots. Set {setting('ranks', True)}.")
    named = {header: answered(table, header, table.text(header)) for header in places}
    options = pl.concat(named.values()).drop_nulls().unique().sort()
    if len(options) > MOST_OPTIONS:
        raise InputError(
            f"{table.name} names more than {MOST_OPTIONS} options. Give it as rows of user, item "
            "and rank."
        )
    grid = np.full((len(table), len(options)), np.nan)
    for header, cells in named.items():
        filled, option = cells.is_not_null().to_numpy(), positions(cells, options)
        again = filled & ~np.isnan(grid[np.arange(len(table)), option])
        table.refuse(again, header, "is on this ballot twice. Correct it.")
        grid[filled, option[filled]] = places[header]
    ranked = pl.DataFrame(grid, [f"Rank [{option}]" for option in options], orient="row")
    table.set_rows(table.frame.drop(places).hstack(ranked.fill_nan(None)))
    return table


def _place_in(header: str) -> int | None:
    if not (found := _PLACE.search(header.casefold())):
        return None
    return _ORDINALS.index(found[1]) + 1 if found[1] else int(found[2] or found[3])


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
