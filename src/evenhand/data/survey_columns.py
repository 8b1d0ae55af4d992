"""Which columns of a survey rate an item, and which answer some other question."""

import re
from collections import defaultdict
from itertools import dropwhile

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.tables.columns import is_total, key, listed
from evenhand.tables.table import Table, is_nothing

_NOT_ITEMS = re.compile(
    r"id|index|(column|unnamed)\d+|(response|respondent)id|(what(i?s))?(your)?age|howoldareyou|year"
    r"|zip(code)?|postcode|phone|progress|finished"
    r"|(start|end|completion|lastmodified)(time|date)"
)
_ROW_NUMBER = re.compile(r"#|n[or]\.?|num(ber)?|row", re.IGNORECASE)
_NOT_ASKED_IN_NUMBERS = re.compile(r"comment|note|mail|name|else|\?$", re.IGNORECASE)
_IN_GRID = re.compile(r"(.*)\[([^\[\]]+)\]")
_EDITION = re.compile(r"\d{4}|(part|vol(ume)?|chapter|season)\b.*", re.IGNORECASE)
_ASKS = re.compile(r"\b(rate|rating|rank|score|these|each)\b|\?", re.IGNORECASE)
_STATISTIC = re.compile(r"m(in|ax)(imum|\.)?|count|votes|std?[ .]?dev\.?|sd", re.IGNORECASE)
_RANKS = re.compile(r"\brank(s|ing)?\b", re.IGNORECASE)
_SMALL_SCALE = 10
_FEWEST_SUMMED = 3


def in_grids(headers: list[str]) -> dict[str, str]:
    """A form writes "How about these? [Pizza]" and so on. Each such header, with its item."""
    grids = defaultdict[str, dict[str, str]](dict)
    for header in headers:
        if row := _IN_GRID.fullmatch(header):
            grids[row[1].strip()][header] = row[2].strip()
    return {
        header: item
        for stem, grid in grids.items()
        # "Dune [1984]" and "Dune [Part Two]" are two films.
        if len(grid) > 1 and (_ASKS.search(stem) or not all(map(_EDITION.fullmatch, grid.values())))
        for header, item in grid.items()
    }


def answers_among(table: Table, headers: list[str]) -> list[str]:
    """Where a form has a grid of items, its other questions are not about an item."""
    after_totals = dropwhile(lambda header: not is_total(header), headers)
    statistics = set(filter(_STATISTIC.fullmatch, after_totals))
    asked = (h for h in headers if h not in statistics and not is_bookkeeping(table, h))
    numeric = [header for header in asked if holds_numbers(table, header)]
    return list(in_grids(numeric)) or numeric


def is_bookkeeping(table: Table, header: str) -> bool:
    first = header == table.frame.columns[0]
    numbering = first and _ROW_NUMBER.fullmatch(header)
    derived = is_total(header) or _RANKS.fullmatch(header)
    return bool(numbering or derived or _NOT_ITEMS.fullmatch(key(header)))


def filled(table: Table, header: str) -> pl.Series:
    text = table.text(header)
    return text.filter(~is_nothing(text))


def holds_numbers(table: Table, header: str) -> bool:
    """True of an unanswered item too, and of one with a few slips that must be reported."""
    if (cells := filled(table, header)).is_empty():
        return not _NOT_ASKED_IN_NUMBERS.search(header)
    return 2 * cells.str.contains(r"^[+-]?[\d.,]+([eE][+-]?\d+)?$").sum() >= len(cells)


def item_names(table: Table, headers: list[str]) -> pl.Series:
    for header in headers:
        if (copy := re.fullmatch(r"(.*) \(2\)", header)) and copy[1] in headers:
            raise InputError(f"{table.name} has two columns {listed([copy[1]])}. Rename one.")
    names = list(in_grids(headers).values())
    distinct = len(set(names)) == len(headers) and all(names)
    return pl.Series(names if distinct else headers).str.normalize("NFC")


def doubt_about(rows: list[str], headers: list[str], ratings: Floats) -> str | None:
    """Why rows x headers of numbers may not all be ratings."""
    given = np.sort(ratings, axis=1)
    placed = (np.isnan(given) | (given == np.arange(1, len(headers) + 1))).all(axis=1)
    if 2 * placed.sum() >= len(rows) and all(map(_RANKS.search, headers)):
        return "the answers look like ranks. Turn them round, so that the best is the highest."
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
