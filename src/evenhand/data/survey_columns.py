"""Which column of a survey names the people, and which columns rate an item."""

import re
from collections import Counter
from itertools import dropwhile

import polars as pl

from evenhand.core.errors import InputError
from evenhand.data.answers import AnswerShares
from evenhand.tables.columns import COMMON, WEAK, Wanted, is_total, key, listed
from evenhand.tables.table import Table

_NOT_ITEMS = re.compile(
    r"id|index|(column|unnamed)\d+|(response|respondent)id|(what(i?s))?(your)?age|howoldareyou|year"
    r"|released|releaseyear|runtime|zip(code)?|postcode|phone|progress|finished"
    r"|(start|end|completion|lastmodified)(time|date)"
)
_ROW_NUMBER = re.compile(r"#|n[or]\.?|num(ber)?|row", re.IGNORECASE)
_FREE_TEXT = re.compile(r"comment|note|remark|mail|name|else|\?$", re.IGNORECASE)
_IN_GRID = re.compile(r"(.*?)\s*\[([^\[\]]+)\]")
_EDITION = re.compile(r"\d{4}|(part|vol(ume)?|chapter|season)\b.*", re.IGNORECASE)
_ASKS = re.compile(r"\b(rate|rating|rank|score|these|each)\b|\?", re.IGNORECASE)
_STATISTIC = re.compile(r"m(in|ax)(imum|\.)?|votes|std?[ .]?dev\.?|sd", re.IGNORECASE)
_MOST_ROWS_INSPECTED = 1_000


def roles_by_content(table: Table, wanted: Wanted) -> dict[str, tuple[int, list[str]]]:
    """Map headers to roles, dropping a role whose cells have the wrong type."""
    grid = _grid(table.frame.columns)
    found = wanted.candidates([name for name in table.frame.columns if name not in grid])

    def mistyped(role: str, fit: int, header: str) -> bool:
        if (role, fit) == ("item", COMMON):  # "Film" may hold ratings of going to one.
            doubtful = "user" in found and "rating" not in found and not key(header).endswith("id")
            return doubtful and not _holds_names(table, header)
        # "Time" may be a film, a quiz has a score such as "0 / 0", and "Name" may be left blank.
        cells = {("timestamp", WEAK): r"^\d\d?$", ("rating", COMMON): " / ", ("user", WEAK): "^$"}
        return (role, fit) in cells and table.text(header).str.contains(cells[role, fit]).all()

    small = len(table) <= _MOST_ROWS_INSPECTED
    return {r: (fit, h) for r, (fit, h) in found.items() if not (small and mistyped(r, fit, h[0]))}


def respondents(table: Table, headers: list[str]) -> str | None:
    """The column that tells who answered, where no header says so."""
    grid = _grid(headers)
    words = [header for header in headers if header not in grid and _holds_names(table, header)]
    asked = [name for name in words if re.search(r"\bname\b", name, re.IGNORECASE)]
    first = [name for name in headers[:1] if name in words or is_bookkeeping(table, name)]
    rest = [name for name in words if "mail" in name.casefold() or not _FREE_TEXT.search(name)]
    return next(iter(asked or first or rest), None)


def answer_columns(table: Table, headers: list[str]) -> tuple[list[str], bool]:
    """The columns that rate an item, and whether they do so with yes and no.

    Beside a grid of items, a form's other questions are not about an item.
    """
    statistics = set(filter(_STATISTIC.fullmatch, dropwhile(lambda h: not is_total(h), headers)))
    asked = [h for h in headers if h not in statistics and not is_bookkeeping(table, h)]
    share = {header: AnswerShares.of(table, header) for header in asked}
    if grid := _grid(asked):
        questions = {header.rpartition("[")[0] for header in grid if share[header].numeric}
        asked = [h for h in grid if h.rpartition("[")[0] in questions or not questions]
    worded = [header for header in asked if share[header].yes_no + share[header].named >= 0.5]
    in_figures = sum(share[header].figures >= 0.5 for header in asked)
    yes_no = in_figures < 2 <= len(worded) and any(share[header].yes_no for header in worded)

    first = table.frame.columns[0]
    nameless = first if table.text(first).is_null().all() else None

    def is_item(header: str) -> bool:
        if header in worded if yes_no else share[header].numeric:
            return True
        # A column with no answers, or with odd ones, stays, so that no item is lost unnoticed.
        odd = not share[header].numeric and (yes_no or sum(share[header][:2]) != 0)
        return bool(grid) or (odd and not _FREE_TEXT.search(header) and header != nameless)

    return list(filter(is_item, asked)), yes_no


def _holds_names(table: Table, header: str) -> bool:
    shares = AnswerShares.of(table, header)
    return not shares.numeric and shares.yes_no + shares.named < 1


def is_bookkeeping(table: Table, header: str) -> bool:
    numbering = header == table.frame.columns[0] and _ROW_NUMBER.fullmatch(header)
    derived = is_total(header) or header.casefold() in ("rank", "ranks", "ranking")
    return bool(numbering or derived or _NOT_ITEMS.fullmatch(key(header)))


def item_names(table: Table, headers: list[str]) -> pl.Series:
    for header in headers:
        if (copy := re.fullmatch(r"(.*) \(2\)", header)) and copy[1] in headers:
            raise InputError(f"{table.name} has two columns {listed([copy[1]])}. Rename one.")
    names = list(_grid(headers).values())
    distinct = len(set(names)) == len(headers) and all(names)
    return pl.Series(names if distinct else headers).str.normalize("NFC")


def _grid(headers: list[str]) -> dict[str, str]:
    """A form writes "How about these? [Pizza]" and so on. Each such header, with its item."""
    parts = [found for header in headers if (found := _IN_GRID.fullmatch(header))]
    sizes = Counter(part[1] for part in parts)
    # "Dune [1984]" and "Dune [Part Two]" are two films.
    questions = {p[1] for p in parts if _ASKS.search(p[1]) or not _EDITION.fullmatch(p[2].strip())}
    return {p[0]: p[2].strip() for p in parts if sizes[p[1]] > 1 and p[1] in questions}
