"""Excel workbooks: the sheet that has the table's columns."""

import io
import re
import zipfile
from collections.abc import Mapping
from datetime import date

import numpy as np
import polars as pl

from evenhand.core.arrays import Ints
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.tables.columns import Wanted, key, listed, named
from evenhand.tables.headers import Header, Rows, column_names, headers_in, likeliest_header
from evenhand.tables.limits import HEADER_ROWS, MOST_SHEET_CELLS
from evenhand.tables.source import Source
from evenhand.tables.table import Table

_DAY_ZERO, _MAC_DAY_ZERO = date(1899, 12, 31), date(1904, 1, 1)
_CLOCK = r"^(?<day>1899-12-31|190[04]-\d\d-\d\d) (?<hour>\d\d)(?<rest>:\d\d:\d\d)(?:\.\d+)?$"
_NEW_CENTURY = "1900-01-01 00:00:00"
"""A placeholder for a date more often than a duration of just one day."""


def read_workbook(name: str, content: bytes, room: int, source: Source, wanted: Wanted) -> Table:
    """`room` is how many bytes the workbook may unpack to."""
    sheets = _sheets(name, content, room)
    if source.sheet is not None:
        if (sheet := named(source.sheet, list(sheets))) is None:
            raise InputError(
                f"{name} has no sheet {quoted(source.sheet)} with anything in it."
                f"{did_you_mean(source.sheet, sheets)} Its sheets are {listed(list(sheets))}."
            )
        sheets = {sheet: sheets[sheet]}
    views = {sheet: cells.head(HEADER_ROWS).fill_null("").rows() for sheet, cells in sheets.items()}
    sheet, row = _header(name, views, wanted)
    cells = sheets[sheet]
    if source.header is None:
        names = list(views[sheet][row])
    else:
        row, names = -1, [*source.header, *[""] * cells.width][: cells.width]
    frame = _unmerged(name, cells, content, sheet, row).slice(row + 1)
    frame.columns = column_names(name, names)
    title = f"{name}, sheet {quoted(sheet)}" if len(sheets) > 1 else name
    return Table(title, frame, np.arange(row + 2, len(cells) + 1), unit="row", has_numbers=True)


def _header(name: str, views: Mapping[str, Rows], wanted: Wanted) -> Header:
    found = headers_in(views, wanted)
    if not found:
        return likeliest_header(views)
    for header in found:
        if key(header.view) == wanted.shape.name:
            return header

    def roles(header: Header) -> int:
        return len(wanted.candidates([cell.strip() for cell in views[header.view][header.row]]))

    rivals = [header for header in found if roles(header) == max(map(roles, found))]
    if len(rivals) > 1:
        raise InputError(
            f"{name} has several sheets that could be the {wanted.shape.name} table: "
            f"{listed([header.view for header in rivals])}. Rename one to {wanted.shape.name}, "
            "or name it with `sheet` in a dataset.toml."
        )
    return rivals[0]


def _sheets(name: str, content: bytes, room: int) -> dict[str, pl.DataFrame]:
    import fastexcel

    try:
        if content.startswith(b"PK"):
            _refuse_if_huge(name, content, room)
        book = fastexcel.read_excel(content)
        sheets = {
            sheet: book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for sheet in book.sheet_names
        }
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in as many ways as it has layers.
        raise InputError(
            f"{name} is not a workbook that can be opened. Unpack it if it is an archive; else "
            "save it again, without a password, as .xlsx or .csv."
        ) from error
    if all(cells.is_empty() for cells in sheets.values()):
        raise InputError(f"{name} is empty.")
    return {
        sheet: pl.DataFrame(list(map(_with_clocks, cells)))
        for sheet, cells in sheets.items()
        if not cells.is_empty()
    }


def _unmerged(
    name: str, cells: pl.DataFrame, content: bytes, sheet: str, header: int
) -> pl.DataFrame:
    """A cell that is merged down a column holds its value in each of those rows.

    Cells that are merged across are titles and notes, which must not fill a row.
    """
    if not any(column.has_nulls() for column in cells.slice(header + 1)):
        return cells
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        found = book.get_sheet_by_name(sheet, load_merged_cells=True)
    except MergedCellsNotSupported as error:  # OpenDocument.
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
                raise InputError(f"{name} has merged cells. Save it as .xlsx.") from error
        return cells
    first_column = found.start[1] if found.start else 0
    origins: dict[int, Ints] = {}
    for (top, left), (bottom, _) in found.merged_cell_ranges or ():
        if header < top < bottom and 0 <= (column := left - first_column) < cells.width:
            if column not in origins:
                origins[column] = np.arange(len(cells))
            origins[column][top : bottom + 1] = top
    return cells.with_columns(cells[:, column].gather(rows) for column, rows in origins.items())


def _with_clocks(column: pl.Series) -> pl.Series:
    """Times of day and durations as typed.

    They come as moments that long after the workbook's day 0, which is in 1900 or in 1904.
    """
    clocks = column.str.contains(_CLOCK)
    dates = column.str.contains(r"^\d{4}-\d\d-\d\d ") & ~clocks
    if dates.any() or not (clocks & (column != _NEW_CENTURY)).any():
        return column
    parts = column.str.extract_groups(_CLOCK).struct.unnest()
    day = parts["day"].str.to_date("%F", strict=False)
    mac = (day >= _MAC_DAY_ZERO).any()
    days = (day - (_MAC_DAY_ZERO if mac else _DAY_ZERO)).dt.total_days()
    if not mac:  # Excel counts a 29 February 1900, which never was.
        days += (days >= 60).cast(pl.Int64)
    hours = 24 * days + parts["hour"].cast(pl.Int64)
    return (hours.cast(pl.String) + parts["rest"]).fill_null(column).alias(column.name)


def _refuse_if_huge(name: str, content: bytes, room: int) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > room:
            raise InputError(f"{name} unpacks to more than {room >> 20:,} MiB. Save it as CSV.")
        # A sheet is held as a full rectangle, however few of its cells are filled.
        for part in archive.namelist():
            with archive.open(part) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                width = sum((c - 64) * 26**n for n, c in enumerate(reversed(corner[1])))
                if width * int(corner[2]) > MOST_SHEET_CELLS:
                    raise InputError(
                        f"{name} has a sheet of {int(corner[2]):,} rows by {width:,} columns. The "
                        f"most is {MOST_SHEET_CELLS:,} cells: delete stray ones, or use CSV."
                    )
