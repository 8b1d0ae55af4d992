"""Reasons to refuse a table that looks like a survey, until a setting says what it is."""

import re

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.data.ranks import ARE_RANKS, share_of_rankings
from evenhand.data.survey_columns import is_bookkeeping
from evenhand.tables.columns import is_total, key, listed
from evenhand.tables.table import Table

_SMALL_SCALE, _LARGEST_SCALE = 10, 100
_FEWEST_SUMMED = 3


def is_doubtful_layout(
    table: Table, who: str | None, headed: bool, headers: list[str], ratings: Floats
) -> bool:
    """Whether these may as well be rows of user, item and rating under strange headers, or none.

    `who` is the people's column, and `headed` whether its header says so.
    """
    in_figures = any(name[0].isdigit() and not key(name).strip("0123456789") for name in headers)
    if in_figures and not (headed or (who and is_bookkeeping(table, who))):
        return True
    if who is None:  # The first column may be people's numbers.
        counts_up = (
            "[" not in headers[0] and len(ratings) > 2 and bool((np.diff(ratings[:, 0]) > 0).all())
        )
        return counts_up or bool(np.nanmax(ratings, initial=0) > max(_SMALL_SCALE, len(headers)))
    return bool((np.fmin.reduce(ratings, axis=0) > _LARGEST_SCALE).any())


def doubt_about(rows: list[str], headers: list[str], ratings: Floats) -> str | None:
    """Why rows x headers of numbers may not all be ratings."""
    row, column = np.nonzero(~np.isnan(ratings))
    asks_ranks = all(re.search(r"\brank(s|ing)?\b", header, re.IGNORECASE) for header in headers)
    if asks_ranks and share_of_rankings(row, ratings[row, column]) >= 1 / 2:
        return ARE_RANKS
    if totals := [name for name in rows if is_total(name)]:
        return f"the row {listed(totals)} may hold totals. Delete it and any statistics below it."
    for name, cells in ((headers[-1], ratings), (rows[-1], ratings.T)):
        if _ends_with_totals(cells):
            return f"{listed([name])} holds the sums or the means of the others. Delete it."
    apart = np.fmin.reduce(ratings, axis=0) > _SMALL_SCALE
    if 0 < 2 * apart.sum() < len(headers) and not (ratings[:, ~apart] > _SMALL_SCALE).any():
        odd = listed([headers[column] for column in np.flatnonzero(apart)])
        return f"the answers under {odd} are on a scale of their own. Delete what is not an item."
    return None


def _ends_with_totals(cells: Floats) -> bool:
    """Whether the last column sums up the others, in whatever language it is headed."""
    rest, last = np.ma.masked_invalid(cells[:, :-1]), cells[:, -1]
    varied = np.ma.filled(rest.std(axis=1) > 0, False)
    if min(rest.shape[1], varied.sum()) < _FEWEST_SUMMED:
        return False
    totals = (rest.sum(axis=1), rest.mean(axis=1))
    # A mean may be rounded to one decimal.
    return any(np.allclose(last[varied], total[varied], atol=0.051) for total in totals)
