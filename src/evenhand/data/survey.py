"""A survey's export: a row for each person and a column for each item, or the other way round."""

import re

import numpy as np
import polars as pl

from evenhand.core.feedback import USUAL_SCALES
from evenhand.core.words import counted
from evenhand.data.survey_columns import (
    answers_among,
    doubt_about,
    filled,
    holds_numbers,
    in_grids,
    is_bookkeeping,
    item_names,
)
from evenhand.tables.columns import CHOSEN, COMMON, WEAK, Wanted, key, listed, named
from evenhand.tables.numbers import numbers
from evenhand.tables.table import Table

_NAME_QUESTION = re.compile(r"\bname\b", re.IGNORECASE)
_MOST_RESPONDENTS_GUESSED = 1_000
_HIGHEST_RATING = max(high for _, high in USUAL_SCALES)


def from_survey(table: Table, wanted: Wanted) -> Table | None:
    """The ratings, one to a row, or None if the table does not look like a survey."""
    found = _roles(table, wanted)
    sure = {role for role, (fit, _) in found.items() if fit < WEAK}
    long = "user" in found and "item" in found
    if long or sure & {"rating", "amount"} or not len(table):
        return None
    down, across = ("item", "user") if "item" in sure else ("user", "item")
    kept = [name for header in wanted.reserved if (name := named(header, table.frame.columns))]
    stamps = found["timestamp"][1][:1] if "timestamp" in found else []
    free = [name for name in table.frame.columns if name not in (*kept, *stamps)]
    if (who := found[down][1][0] if down in found else _respondents(table, free)) is None:
        return None
    others = [name for name in free if name != who]
    answers = answers_among(table, others)
    headless = down not in found and any(
        name[0].isdigit() and not key(name).strip("0123456789") for name in answers
    )
    if len(answers) < 2 or (headless and not is_bookkeeping(table, who)):
        return None

    table.roles = {down: who}
    table.tidy(down)
    table.require(down)
    people = table.text(who).n_unique()
    chosen = down in found and found[down][0] == CHOSEN
    if people <= len(table) / 2 and not (kept or chosen):
        return None
    ratings = np.column_stack([numbers(table, name) for name in answers])
    if not chosen and np.nanmax(ratings, initial=0) > _HIGHEST_RATING:
        return None
    names = item_names(table, answers)

    # When the form was filled in matters only if somebody answered twice.
    carried = [*kept, *(stamps if people < len(table) and not kept else [])]
    row, column = np.nonzero(~np.isnan(ratings))
    frame = pl.DataFrame(
        {down: table.text(who).gather(row), across: names.gather(column)}
        | {"rating": ratings[row, column]}
        | {name: table.column(name).gather(row) for name in carried}
    )
    size = f"{counted(people, down)} by {counted(len(names), across)}"
    table.note(f"read as a survey of {size}: {listed(names.to_list())}.")
    if unread := [name for name in others if name not in answers]:
        table.note(f"these columns are not read as ratings: {listed(unread)}.")
    survey = table.with_rows(frame, row)
    survey.roles = {role: role for role in ("user", "item", "rating")}
    if stamps and stamps[0] in carried:
        survey.roles["timestamp"] = stamps[0]
    survey.also_known = {down: table.text(who), across: names}
    survey.doubt = doubt_about(table.text(who).to_list(), answers, ratings) if len(table) else None
    return survey


def _roles(table: Table, wanted: Wanted) -> dict[str, tuple[int, list[str]]]:
    """Map headers to roles, dropping a role whose cells have the wrong type."""
    grids = in_grids(table.frame.columns)
    found = wanted.candidates([name for name in table.frame.columns if name not in grids])
    if len(table) > _MOST_RESPONDENTS_GUESSED:
        return found

    def all_like(header: str, pattern: str) -> bool:
        cells = filled(table, header)
        return len(cells) > 0 and bool(cells.str.contains(pattern).all())

    def mistyped(role: str, fit: int, header: str) -> bool:
        if role == "item":  # A column "Film" may hold ratings of going to one, rather than films.
            answer = fit == COMMON and not key(header).endswith("id")
            return answer and "user" in found and holds_numbers(table, header)
        if role == "timestamp":  # "Time" may be a film.
            return fit == WEAK and all_like(header, r"^\d\d?$")
        if role == "rating":  # A quiz has a score such as "0 / 0".
            return fit == COMMON and all_like(header, " / ")
        return role == "user" and fit == WEAK and filled(table, header).is_empty()

    return {role: each for role, each in found.items() if not mistyped(role, each[0], each[1][0])}


def _respondents(table: Table, headers: list[str]) -> str | None:
    """The column that tells who answered, where no header says so."""
    words = [h for h in headers if len(filled(table, h)) and not holds_numbers(table, h)]
    asked = [name for name in words if _NAME_QUESTION.search(name)]
    first = [name for name in headers[:1] if name in words or is_bookkeeping(table, name)]
    return next(iter(asked or first or words), None)
