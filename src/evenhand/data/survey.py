"""A survey's export: a row for each person and a column for each item, or the other way round."""

from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.errors import InputError, setting
from evenhand.core.words import counted
from evenhand.data.answers import answers, poll_words
from evenhand.data.ranks import with_option_columns
from evenhand.data.remakes import name_remakes, remakes_in
from evenhand.data.survey_checks import doubt_about, is_doubtful_layout
from evenhand.data.survey_columns import answer_columns, item_names, respondents, roles_by_content
from evenhand.data.survey_tools import with_one_header
from evenhand.tables.columns import CHOSEN, WEAK, Wanted, listed, named
from evenhand.tables.table import Table


def from_survey(table: Table, wanted: Wanted, told: bool) -> Table | None:
    """The ratings, one to a row. Unless `told` that it is a survey, None if it may not be one."""
    table = with_one_header(table)
    found = roles_by_content(table, wanted)
    sure = {role for role, (fit, _) in found.items() if fit < WEAK}
    if not told and ({"user", "item"} <= set(found) or sure & {"rating", "amount"}):
        return None
    table = with_option_columns(table)
    by_item = "item" in sure and "user" not in found
    down, across = ("item", "user") if by_item else ("user", "item")
    kept = [name for header in wanted.reserved if (name := named(header, table.frame.columns))]
    stamps = found["timestamp"][1][:1] if "timestamp" in found else []
    free = [name for name in table.frame.columns if name not in (*kept, *stamps)]
    who = found[down][1][0] if down in found else respondents(table, free)
    if free:
        table.roles = {down: who} if who else {"rating": free[0]}
        table.tidy(down)
        table.require(down)
    if by_item and not (told or named("year", kept)):
        name_remakes(table, remakes_in(table))
    others = [name for name in free if name != who]
    columns, yes_no = answer_columns(table, others)
    if not len(table) or len(columns) < (1 if told else 2):
        if told:
            raise InputError(
                f"{table.name} has no column of answers. Its columns are {listed(others)}. Answers "
                f"in words need {setting('values', {'WORD': 'NUMBER'})}."
            )
        return None
    people = table.text(who) if who else pl.Series(np.arange(len(table)) + 1).cast(pl.String)
    told = told or (down in found and found[down][0] == CHOSEN)
    if not told and people.n_unique() <= len(table) / 2 and not kept:
        return None
    words = poll_words(table, columns) if yes_no else {}
    ratings = np.column_stack([answers(table, name, words) for name in columns])
    if not told and is_doubtful_layout(table, who, down in found, columns, ratings):
        return None
    if yes_no and np.nanmin(ratings, initial=1) > 0:
        table.note("nobody answered no, so these are ticks, and a blank counts as no.")
        ratings = np.nan_to_num(ratings)

    # When the form was filled in matters only if somebody answered twice.
    carried = [*kept, *(stamps if people.n_unique() < len(table) and not kept else [])]
    names = item_names(table, columns)
    row, column = np.nonzero(~np.isnan(ratings) | table.conventions.ranks)
    frame = pl.DataFrame(
        {down: people.gather(row), across: names.gather(column), "rating": ratings[row, column]}
        | {name: table.column(name).gather(row) for name in carried}
    )
    size = f"{counted(people.n_unique(), down)} by {counted(len(names), across)}"
    table.note(f"read as a survey of {size}: {listed(names.to_list())}.")
    if not who:
        table.note("no column names the people, so they are numbered by row, from 1.")
    if unread := [name for name in others if name not in columns]:
        table.note(f"these columns are not read as ratings: {listed(unread)}.")
    doubt = None if yes_no else doubt_about(people.to_list(), columns, ratings)
    table.set_rows(frame, row)
    table.roles = {role: role for role in ("user", "item", "rating")}
    table.roles |= {"timestamp": stamps[0]} if stamps and stamps[0] in carried else {}
    table.also_known, table.doubt = {down: people, across: names}, doubt
    # The answers are numbers now, and must not be translated a second time.
    table.conventions = replace(table.conventions, missing=(), values={})
    return table
