"""A survey's export: a row for each person and a column for each item, or the other way round."""

import re

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.feedback import USUAL_SCALES
from evenhand.core.words import counted
from evenhand.data.columns import CHOSEN, COMMON, WEAK, Wanted, key, listed, named
from evenhand.data.numbers import numbers
from evenhand.data.table import Table, is_nothing

_NOT_ITEMS = re.compile(
    r"id|index|column\d+|(response|respondent)id|age|yourage|howoldareyou|year|total|sum|average"
    r"|mean|zip(code)?|postcode|phone|progress|finished|(start|end|completion)(time|date)"
)
_NAME_QUESTION = re.compile(r"\bname\b", re.IGNORECASE)
_MOST_RESPONDENTS_GUESSED = 1_000
_HIGHEST_RATING = max(high for _, high in USUAL_SCALES)


def from_survey(table: Table, wanted: Wanted) -> Table | None:
    """The ratings, one to a row, or None if the table does not look like a survey."""
    found = wanted.candidates(table.frame.columns)
    sure = {role for role, (fit, _) in found.items() if fit < WEAK}
    if "user" in found and "item" in sure and _is_an_answer(table, *found["item"]):
        sure.remove("item")
    long = "user" in found and "item" in found and ("item" in sure or found["item"][0] == WEAK)
    if long or sure & {"rating", "amount"} or not len(table):
        return None
    down, across = ("item", "user") if "item" in sure else ("user", "item")
    kept = [name for header in wanted.reserved if (name := named(header, table.frame.columns))]
    stamps = found["timestamp"][1][:1] if "timestamp" in found else []
    free = [name for name in table.frame.columns if name not in (*kept, *stamps)]
    if down in found:
        who = found[down][1][0]
    else:
        words = [name for name in free if not _holds_numbers(table, name)]
        asked = [name for name in words if _NAME_QUESTION.search(name)]
        ids = [name for name in free[:1] if _NOT_ITEMS.fullmatch(key(name))]
        if not (choices := asked or [name for name in words if name == free[0]] or ids or words):
            return None
        who = choices[0]
    others = [name for name in free if name != who]
    answers = [n for n in others if not _NOT_ITEMS.fullmatch(key(n)) and _holds_numbers(table, n)]
    headless = down not in found and any(
        name[0].isdigit() and not key(name).strip("0123456789") for name in answers
    )
    if len(answers) < 2 or (headless and not _NOT_ITEMS.fullmatch(key(who))):
        return None

    table.roles = {down: who}
    table.tidy()
    table.require(down)
    people = table.text(who).n_unique()
    chosen = down in found and found[down][0] == CHOSEN
    if people <= len(table) / 2 and not (kept or chosen):
        return None
    ratings = np.column_stack([numbers(table, name) for name in answers])
    if not chosen and np.nanmax(ratings, initial=0) > _HIGHEST_RATING:
        return None
    names = _item_names(table.name, answers)

    # When the form was filled in matters only if somebody answered twice.
    carried = [*kept, *(stamps if people < len(table) and not kept else [])]
    row, column = np.nonzero(~np.isnan(ratings))
    frame = pl.DataFrame(
        {down: table.text(who).gather(row), across: names.gather(column)}
        | {"rating": ratings[row, column]}
        | {name: table.column(name).gather(row) for name in carried}
    )
    table.note(f"read as a survey of {counted(people, down)} by {counted(len(names), across)}.")
    if unread := [name for name in others if name not in answers]:
        table.note(f"these columns are not read as ratings: {listed(unread)}.")
    survey = table.with_rows(frame, row)
    survey.roles = {role: role for role in ("user", "item", "rating")}
    if stamps and stamps[0] in carried:
        survey.roles["timestamp"] = stamps[0]
    survey.also_known = {down: table.text(who), across: names}
    return survey


def _is_an_answer(table: Table, fit: int, headers: list[str]) -> bool:
    """Whether a column such as "Film" holds ratings of going to one, rather than films."""
    if fit != COMMON or key(headers[0]).endswith("id") or len(table) > _MOST_RESPONDENTS_GUESSED:
        return False
    return _holds_numbers(table, headers[0])


def _holds_numbers(table: Table, header: str) -> bool:
    """True of an unanswered question too, and of one with a few slips that must be reported."""
    text = table.text(header)
    filled = text.filter(~is_nothing(text))
    if filled.is_empty():
        return not re.search("comment|note|mail|name|else", header, re.IGNORECASE)
    return 2 * filled.str.contains(r"^[+-]?[\d.,]+([eE][+-]?\d+)?$").sum() >= len(filled)


def _item_names(table: str, headers: list[str]) -> pl.Series:
    """A form writes "How much do you like these? [Pizza]" above the answers about Pizza."""
    for header in headers:
        if (copy := re.fullmatch(r"(.*) \(2\)", header)) and copy[1] in headers:
            raise InputError(f"{table} has two columns {listed([copy[1]])}. Rename one.")
    grid = [re.fullmatch(r".*\[(.+)\]", header) for header in headers]
    names = [row[1].strip() if row else header for row, header in zip(grid, headers, strict=True)]
    distinct = len(set(names)) == len(names) and all(names)
    return pl.Series(names if distinct else headers).str.normalize("NFC")
