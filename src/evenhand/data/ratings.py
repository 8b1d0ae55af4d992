"""The feedback table's values, and the merging of repeated ratings."""

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.contexts import Contexts
from evenhand.core.errors import InputError, setting
from evenhand.core.feedback import Feedback, Kind, Scale
from evenhand.core.merging import merged_ratings, sorted_feedback
from evenhand.core.words import counted
from evenhand.data.answers import YES_NO, AnswerShares, answers
from evenhand.data.ranks import rank_values
from evenhand.tables.table import Table


def kind_of(table: Table) -> Kind:
    return "rating" if "rating" in table else "amount" if "amount" in table else "count"


def feedback_values(table: Table, scale: Scale | None) -> tuple[Floats, Scale | None]:
    """Each row's value, after skipping the rows that cannot be used, and the scale if known."""
    table.require("user", "item")
    kind = kind_of(table)
    if table.conventions.ranks:
        if kind != "rating":
            cure = setting("columns", {"rating": "HEADER"})
            raise InputError(f"{table.name} has no column of ranks. Name it with {cure}.")
        values, places = rank_values(table, scale.high if scale else None)
        scale = Scale(1, places)
    elif kind == "count":
        values = np.ones(len(table))
    else:
        # Among ratings from 1 to 5, an "x" or a "no" is a slip and not a 1 or a 0.
        words = kind == "rating" and not table.column(kind).dtype.is_numeric()
        shares = AnswerShares.of(table, kind) if words and scale in (None, Scale(0, 1)) else None
        yes_no = shares is not None and shares.figures == 0 < shares.yes_no
        values = answers(table, kind, YES_NO if yes_no else {}, amounts=kind == "amount")
        scale = Scale(0, 1) if yes_no else scale
    if (blank := np.isnan(values)).any():
        table.skip(blank, f"with no {kind}")
        values = values[~blank]
    if kind == "amount" and values.min(initial=1) <= 0:
        most = float(np.abs(values).max())
        table.refuse(
            values < 0,
            kind,
            "is negative, which an amount such as minutes cannot be. If that is a dislike, set "
            f"{setting('columns', {'rating': table.header(kind)})} and "
            f"{setting('scale', f'{-most:g},{most:g}')}.",
        )
        # Every row of amounts counts as a like, so a row of 0 minutes must not stay.
        table.skip(values == 0, "with an amount of 0")
        values = values[values > 0]
    return values, scale


def ordered(table: Table, rows: Feedback, contexts: Contexts) -> Feedback:
    """Rows in file order become sorted `Feedback`, with a notice of the ratings that merged."""
    if not len(rows):
        why = "".join(f" {notice}" for notice in table.notices if "skipped" in notice)
        raise InputError(f"{table.name} has no rows of feedback under its header.{why}")
    if kind_of(table) != "rating":
        return sorted_feedback(rows)
    rows, replaced, averaged = merged_ratings(rows, contexts)
    for gone, fate in ((replaced, "replaced by a later one"), (averaged, "averaged with another")):
        if count := len(gone):
            table.merged += count
            table.note(
                f"merged {counted(count, 'repeated rating')}, {'each ' * (count > 1)}{fate} "
                f"({table.where(gone)})."
            )
    return rows
