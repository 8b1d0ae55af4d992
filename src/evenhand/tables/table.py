"""A table that remembers where its rows came from, so that every complaint can name a line."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from evenhand.core.arrays import Bools, Ints
from evenhand.core.errors import InputError, quoted
from evenhand.core.threads import each, filled, taken
from evenhand.core.words import counted, some
from evenhand.tables.columns import is_total, key

Text = TypeVar("Text", pl.Series, pl.Expr)

# How programs write a missing number, time, context or attribute. Ids are exempt.
_NOTHING = [
    *("", "-", "NA", "na", "Na", "N/A", "n/a", "N/a", "#N/A", "<NA>", "\\N", "?"),
    *("NULL", "null", "Null", "NaN", "nan", "NAN", "NaT"),
]
_MOST_LINES_NAMED = 5
_PADDING = " \t\r\n\0\u200b\u3000\ufeff"
_RULE = r"^[-\u2013\u2014]+$"
_UNDER_TOTALS = re.compile(r"rank(ing)?|place|position|count|votes|m(in|ax)imum|winner|std?dev")
_MOST_FOOT_ROWS = 20


@dataclass(frozen=True)
class Conventions:
    """How the user's files spell things, where the files cannot say so themselves."""

    encoding: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    timezone: str = "UTC"
    missing: tuple[str, ...] = ()
    """Values that stand for a blank: in any column, or as HEADER=VALUE in one."""
    values: Mapping[str, float] = field(default_factory=dict)
    """Words, in lower case, that stand for numbers."""
    ranks: bool = False
    """Whether numbers are places, with 1 the best."""


@dataclass(frozen=True, eq=False)
class Labels:
    """A column as its few different values, so that work on text is done once for each."""

    values: pl.Series
    """Trimmed text, null for a blank. Two values may be equal once trimmed."""
    codes: Ints
    present: Bools
    """Which values are in some row."""

    @classmethod
    def of(cls, column: pl.Series) -> "Labels":
        if isinstance(column.dtype, pl.Enum):
            return cls.coded(column, column.dtype.categories).take(slice(None))
        categories = pl.Categories.random()
        return cls.coded(as_text(column).cast(pl.Categorical(categories)), categories.to_series())

    @classmethod
    def coded(cls, column: pl.Series, distinct: pl.Series) -> "Labels":
        """From a column of categories, given as `distinct`, that are all in some row."""
        codes = column.to_physical()
        if blanks := column.has_nulls():
            codes = codes.cast(pl.UInt32).fill_null(len(distinct))
        present = np.append(np.ones(len(distinct), np.bool_), blanks)
        return cls(trimmed(distinct).extend_constant(None, 1), as_array(codes, np.int32), present)

    def take(self, rows: Bools | slice) -> "Labels":
        codes, present = self.codes[rows], np.zeros_like(self.present)
        present[codes] = True
        return Labels(self.values, codes, present)

    def blank(self) -> Bools:
        return self.rows_with(self.values.is_null())

    def rows_with(self, values: pl.Series) -> Bools:
        """The rows that hold one of the marked values."""
        marked = np.flatnonzero(values.fill_null(False).to_numpy() & self.present)
        return np.isin(self.codes, marked) if len(marked) else np.zeros(len(self.codes), np.bool_)

    def find(self, vocabulary: pl.Series) -> Ints:
        """Each row's position in a sorted vocabulary that holds all the values."""
        return taken(positions(self.values, vocabulary), self.codes)


def as_array(column: pl.Series, dtype: DTypeLike) -> NDArray[Any]:
    """A column of numbers in one copy, however many pieces Polars holds it in. Null is NaN."""
    return filled(lambda block: column[block].to_numpy(), len(column), dtype)


def positions(ids: pl.Series, vocabulary: pl.Series) -> Ints:
    return vocabulary.search_sorted(ids.fill_null("")).cast(pl.Int32).to_numpy()


def trimmed(text: pl.Series) -> pl.Series:
    """Without outer spaces, with accents composed as a keyboard types them, and null if blank.

    A column of nothing but 1.0, 2.0 and so on has been through floats, and is 1, 2 and so on.
    """
    # Composing is slow, and ASCII needs none.
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.replace_all("[\u00a0\u202f]", " ").str.normalize("NFC")
    text = text.str.strip_chars(_PADDING).replace("", None)
    return text.str.strip_suffix(".0") if text.str.contains(r"^[0-9]+\.0$").all() else text


def is_nothing(text: Text) -> Text:
    return text.is_in(_NOTHING).fill_null(True)


def blanked(text: pl.Series) -> pl.Series:
    """With null in place of "NA" and the like."""
    return text.set(is_nothing(text), None)


def as_text(column: pl.Series) -> pl.Series:
    """Cells of any type as they would be typed: 7.0 is "7", and a list is "a|b"."""
    if isinstance(column.dtype, pl.List):
        return column.list.eval(pl.element().cast(pl.String)).list.join("|")
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


@dataclass(eq=False)
class Table:
    """Columns are asked for by role or by their own header."""

    name: str
    frame: pl.DataFrame
    lines: Ints
    unit: str = "line"
    roles: dict[str, str] = field(default_factory=dict)
    conventions: Conventions = field(default_factory=Conventions)
    separator: str | None = None
    has_numbers: bool = False
    """Whether cells that were stored as numbers are among the text, written with a point."""
    notices: list[str] = field(default_factory=list)
    skipped: int = 0
    merged: int = 0
    used: dict[str, str] = field(default_factory=dict)
    """What became of the columns without a role, such as "context", by header."""
    also_known: dict[str, pl.Series] = field(default_factory=dict)
    """For a role, ids that the file names in no row, such as an unanswered question."""
    doubt: str | None = None
    """Why its numbers may not mean what they seem to. Whoever reads them decides on it."""
    _labels: dict[str, Labels] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return self.frame.height

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def header(self, role: str) -> str:
        return self.roles.get(role, role)

    def column(self, role: str) -> pl.Series:
        return self.frame[self.header(role)]

    def extras(self) -> list[str]:
        """The headers of the columns that have no role."""
        return [name for name in self.frame.columns if name not in self.roles.values()]

    def ignored(self) -> list[str]:
        return [name for name in self.extras() if name not in self.used]

    def code(self, *roles: str) -> None:
        """Work out the labels of several columns at once, a thread for each."""
        each(self.labels, [role for role in roles if role in self], len(self))

    def adopt(self, header: str, categories: pl.Categories) -> None:
        """Take a column's labels from the categories that parsing it gave."""
        self._labels[header] = Labels.coded(self.frame[header], categories.to_series())

    def text(self, role: str) -> pl.Series:
        return trimmed(as_text(self.column(role)))

    def labels(self, role: str) -> Labels:
        header = self.header(role)
        if header not in self._labels:
            self._labels[header] = Labels.of(self.column(role))
        return self._labels[header]

    def refuse(self, rows: Bools | pl.Series, role: str, problem: str) -> None:
        """Raise for the first of `rows`, if there is one."""
        if rows.any():
            self.fail(int(np.argmax(np.asarray(rows))), role, problem)

    def fail(self, row: int, role: str, problem: str) -> NoReturn:
        value = as_text(self.column(role).slice(row, 1))[0] or ""
        raise InputError(
            f"{self.name}, {self.unit} {self.lines[row]}: {quoted(value)} in the column "
            f"{quoted(self.header(role))} {problem}"
        )

    def note(self, sentence: str) -> None:
        self.notices.append(f"{self.name}: {sentence}")

    def where(self, rows: Ints | Bools) -> str:
        """Such as "line 4" or "lines 4, 9"."""
        lines = np.unique(self.lines[rows])
        return f"{self.unit}{'s' if len(lines) > 1 else ''} {some(lines, _MOST_LINES_NAMED)}"

    def keep(self, rows: Bools) -> None:
        self.frame, self.lines = self.frame.filter(rows), self.lines[rows]
        self._labels = {header: labels.take(rows) for header, labels in self._labels.items()}

    def set_rows(self, frame: pl.DataFrame, origins: Ints | slice = slice(None)) -> None:
        """Hold another arrangement of this table, whose rows came from the given ones."""
        self.frame, self.lines, self._labels = frame, self.lines[origins], {}

    def tidy(self, *ids: str) -> None:
        """Drop what is not data: blank rows, rules, the header again, and totals at the foot.

        A row whose value in one of the `ids` roles recurs is data, even if it starts with "Total".
        """
        first = next(iter(self.roles))
        labels = self.labels(first)
        odd = labels.values.is_null() | (labels.values == self.header(first))
        suspects = np.flatnonzero(labels.rows_with(odd | labels.values.str.contains(_RULE)))
        if len(suspects):
            cells = [trimmed(as_text(column)) for column in self.frame[suspects]]
            blank, ruled, repeated = np.zeros((3, len(self)), np.bool_)
            blank[suspects] = np.all([cell.is_null() for cell in cells], axis=0)
            dashes = [cell.str.contains(_RULE).fill_null(True) for cell in cells]
            ruled[suspects] = np.all(dashes, axis=0)
            same = [
                cell.eq_missing(cell.name) for cell in cells if cell.name in self.roles.values()
            ]
            repeated[suspects] = np.all(same, axis=0)
            self.keep(~blank)
            self.skip(ruled[~blank], "with nothing but dashes")
            self.skip(repeated[~ruled], "repeating the header")
        self.skip(self._foot([self.header(role) for role in ids if role in self]), "below the data")

    def _foot(self, ids: list[str]) -> Bools:
        """The last rows from a word such as "Total" that starts no other row, with any notes."""
        foot = np.zeros(len(self), np.bool_)
        for row in range(len(self) - 1, max(0, len(self) - _MOST_FOOT_ROWS), -1):
            cells = {cell.name: as_text(cell)[0] or "" for cell in self.frame[row]}
            filled = {name: cell for name, cell in cells.items() if cell.strip()}
            column, start = next(iter(filled.items()), ("", ""))
            closes = is_total(start) or start.strip() == "```"
            leads = column in (self.frame.columns[0], next(iter(self.roles.values())))
            if closes and leads and self._are_unique(cells, [column, *ids]):
                foot[row:] = True
            elif len(filled) > 1 and not _UNDER_TOTALS.fullmatch(key(start)):
                break
        return foot

    def _are_unique(self, cells: dict[str, str], headers: list[str]) -> bool:
        """Whether no other row shares one of this row's cells under these headers."""
        named = (name for name in headers if cells[name])
        return all(as_text(self.frame[name]).eq(cells[name]).sum() == 1 for name in named)

    def skip(self, rows: Bools, reason: str) -> None:
        """Drop rows, and tell the user which."""
        if count := int(np.count_nonzero(rows)):
            self.note(f"skipped {counted(count, 'row')} {reason} ({self.where(rows)}).")
            self.skipped += count
            self.keep(~rows)

    def require(self, *roles: str) -> None:
        """Skip the rows that leave one of these blank."""
        for role in roles:
            if role in self:
                self.skip(self.labels(role).blank(), f"with no {role}")
