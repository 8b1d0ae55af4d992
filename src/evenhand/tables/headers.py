"""Find the header row: under whichever separator, or on whichever sheet, shows the columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from evenhand.core.errors import InputError, quoted
from evenhand.tables.columns import WEAK, Wanted
from evenhand.tables.limits import MOST_COLUMNS

Rows: TypeAlias = Sequence[Sequence[str]]


class Header(NamedTuple):
    view: str
    """The separator or the sheet."""
    row: int


def headers_in(views: Mapping[str, Rows], wanted: Wanted) -> list[Header]:
    """For each view that has all the needed columns, its header row; the fullest first."""
    best: dict[str, tuple[int, int, int]] = {}
    for view, rows in views.items():
        for number, row in enumerate(rows):
            cells = [cell.strip() for cell in row[:MOST_COLUMNS] if cell.strip()]
            found = wanted.candidates(cells)
            if not wanted.lacking(found):
                sure = sum(fit < WEAK for fit, _ in found.values())
                best[view] = max(best.get(view, (0, 0, 0)), (sure, len(cells), -number))
    return [
        Header(view, -best[view][2]) for view in sorted(best, key=best.__getitem__, reverse=True)
    ]


def likeliest_header(views: Mapping[str, Rows]) -> Header:
    """Where no row names the columns: the first full row of the most regular view."""

    def regularity(view: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in views[view] if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    view = max(views, key=regularity)
    # A survey's corner cell may be blank, so the first cell only breaks a tie with blank rows.
    filled = [(sum(bool(cell.strip()) for cell in row[1:]), any(row)) for row in views[view]]
    row = filled.index(max(filled)) if filled else 0
    # A header of two rows has gaps in both, so the first row of data is fuller than either.
    above = [{at for at, cell in enumerate(cells) if cell.strip()} for cells in views[view][:row]]
    stacked = (
        row == 2
        and all(len(each) > 1 for each in above)
        and len(above[0] | above[1]) > filled[row][0]
    )
    return Header(view, 0 if stacked else row)


def column_names(table: str, cells: Sequence[str]) -> list[str]:
    """Different names for all columns: a blank one is "column 3", a second "a" is "a (2)"."""
    if len(cells) > MOST_COLUMNS:
        raise InputError(f"{table} has too many columns. The most is {MOST_COLUMNS:,}.")
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for number, cell in enumerate(cells, 1):
        name = first = " ".join(cell.split()) or unnamed(number)
        if name.startswith("^") and name.endswith("$"):
            raise InputError(
                f"{table}: the header {quoted(name)} would be taken for a pattern. Drop its ^ or $."
            )
        while name in names:
            copies[first] += 1
            name = f"{first} ({copies[first] + 1})"
        names[name] = None
    return list(names)


def unnamed(number: int) -> str:
    return f"column {number}"
