"""The feedback table: its values, its scale, and the merging of repeated ratings."""

from collections.abc import Sequence

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.contexts import Contexts
from evenhand.core.errors import InputError, setting
from evenhand.core.feedback import Feedback, Kind, Scale
from evenhand.core.merging import merged_ratings, sorted_feedback
from evenhand.core.words import counted
from evenhand.tables.numbers import numbers
from evenhand.tables.table import Table

SET_SCALE = setting("scale", "LO,HI")


def kind_of(table: Table) -> Kind:
    return "rating" if "rating" in table else "amount" if "amount" in table else "count"


def feedback_values(table: Table) -> Floats:
    """Each row's value, after skipping the rows that cannot be used."""
    table.require("user", "item")
    kind = kind_of(table)
    if kind == "count":
        return np.ones(len(table))
    values = numbers(table, kind, amounts=kind == "amount")
    if (blank := np.isnan(values)).any():
        table.skip(blank, f"with no {kind}")
        values = values[~blank]
    if kind == "amount" and values.min(initial=1) <= 0:
        table.refuse(values < 0, kind, "is negative. Amounts, such as minutes, are 0 or more.")
        # Every row of amounts counts as a like, so a row of 0 minutes must not stay.
        table.skip(values == 0, "with an amount of 0")
        values = values[values > 0]
    return values


def scale_of(given: Scale | None, rated: Sequence[tuple[Table, Floats]]) -> Scale:
    """The given scale if every rating is on it, else the smallest usual one that fits."""
    known = np.concatenate([[], *(values[~np.isnan(values)] for _, values in rated)])
    if given is None and len(known):
        if doubt := rated[0][0].doubt:
            raise InputError(f"{rated[0][0].name}: {doubt} If all are ratings, set {SET_SCALE}.")
        if (usual := Scale.usual(known.min(), known.max())) is not None:
            rated[0][0].note(
                f"ratings are taken to run from {usual.low:g} to {usual.high:g}. "
                f"If not, set {SET_SCALE}."
            )
            return usual
        for table, values in rated:
            table.refuse(
                (values < 0) | (values > 100),
                "rating",
                f"is on no usual rating scale. Correct it, set {SET_SCALE}, or, for minutes or "
                f"plays, use {setting('columns', {'amount': table.header('rating')})}.",
            )
    scale = given or Scale(0, 1)
    for table, values in rated:
        refuse_off_scale(table, "rating", values, scale)
    return scale


def refuse_off_scale(table: Table, column: str, values: Floats, scale: Scale) -> None:
    table.refuse(
        (values < scale.low) | (values > scale.high),
        column,
        f"is outside the scale {scale.low:g} to {scale.high:g}. Correct it, or set {SET_SCALE}.",
    )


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
