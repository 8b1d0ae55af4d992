"""Text tables: CSV, TSV and their relatives.

Polars parses. What it will not take, such as a stray quote, goes through the `csv` module, which is
slower but either reads it or knows the line at fault.
"""

import codecs
import csv
import io
import re
from contextlib import suppress
from itertools import islice
from mmap import mmap
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from evenhand.core.errors import InputError, quoted
from evenhand.tables.columns import Wanted
from evenhand.tables.headers import Header, Rows, column_names, headers_in, likeliest_header
from evenhand.tables.limits import HEADER_ROWS
from evenhand.tables.source import Source
from evenhand.tables.table import Table

SEPARATORS = (",", ";", "\t", "::", "|")
_HEAD_BYTES = 2**18
_UNIT = "\x1f"
"""Stands in for "::", since parsers take one character."""
_BREAKS = ""
"""The name of a column of each row's line breaks. No header is blank."""

_Schema: TypeAlias = dict[str, type[pl.DataType]]


def read_delimited(
    name: str, text: bytes | mmap, path: Path | None, source: Source, wanted: Wanted
) -> Table:
    """Parse UTF-8 text. `path` is given if the file holds just these bytes."""
    if re.search(rb"\r[^\n]", text[:_HEAD_BYTES]):
        text, path = re.sub(rb"\r+\n|\r", b"\n", text[:]), None
    head = text[:_HEAD_BYTES].decode("utf-8-sig", "ignore")
    separators = [source.separator] if source.separator else SEPARATORS
    lone_column = not source.separator and not any(mark in head for mark in SEPARATORS)
    if lone_column and len(wanted.shape.needed) > 1:
        text, path, separators = re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", text[:]), None, [" "]
        head = text[:_HEAD_BYTES].decode("utf-8-sig", "ignore")
    starts = {separator: _first_rows(head, separator) for separator in separators}
    views = {separator: rows for separator, (rows, _) in starts.items()}
    if not head.strip():
        raise InputError(f"{name} is empty.")

    found = headers_in(views, wanted) if source.header is None else []
    header = found[0] if found else likeliest_header(views)
    given = source.header
    if given is None and not found and header.view == "::":
        given = wanted.shape.positional
    if given is not None:
        header = Header(header.view, -1)
    separator, (rows, ends) = header.view, starts[header.view]
    if not rows:
        raise InputError(f"{name} does not start with a table. Its first line is too long.")
    if given is None:
        cells = list(rows[header.row])
    else:
        width = max(map(len, rows))
        cells = [*given, *[""] * width][:width]
    names, above = column_names(name, cells), ends[header.row] if header.row >= 0 else 0

    if separator == "::":
        text, path = text[:].replace(b"::", _UNIT.encode()), None
    mark = _UNIT if separator == "::" else separator
    quoting = source.quoting and separator != "::" and text.find(b'"') >= 0
    table = None
    if not (quoting and _has_padded_quotes(text, mark)):
        schemas: list[_Schema] = [dict.fromkeys(names, pl.String)]
        ids: list[str] = []
        if len(text) > _HEAD_BYTES:
            roles = {role: headers[0] for role, (_, headers) in wanted.candidates(names).items()}
            numeric = [roles[role] for role in roles if wanted.shape.role(role).numeric]
            schemas.insert(0, schemas[0] | _number_types(names, rows[header.row + 1 :], numeric))
            # A published layout is reshaped as text, before its columns have roles.
            ids = [roles[role] for role in ("user", "item") if role in roles and not source.reshape]
        table = _with_polars(name, path or text[:], mark, quoting, above, schemas, ids)
    if table is None:
        table = Table(name, *_with_csv(name, text[:], mark, quoting, above, names))
    table.separator = separator
    _note_short_rows(table, text, mark.encode())
    return table


def _note_short_rows(table: Table, text: bytes | mmap, separator: bytes) -> None:
    """Warn of rows with too few cells, whose values may be shifted, unless most are short."""
    last = table.frame[:, -1]
    if not 0 < last.null_count() < len(table) / 2:
        return
    lines, needed = text[:].split(b"\n"), table.frame.width - 1
    rows = np.flatnonzero(last.is_null().to_numpy())
    written = [lines[line - 1] for line in table.lines[rows].tolist()]
    # An odd number of quotes means that the row goes on in the next line.
    short = rows[
        [0 < row.count(separator) < needed and row.count(b'"') % 2 == 0 for row in written]
    ]
    if len(short):
        table.note(f"cells are missing in {table.where(short)}, and are taken to be the last ones.")


def _has_padded_quotes(text: bytes | mmap, separator: str) -> bool:
    """Whether a space comes before a cell's opening quote, which Polars would keep as text."""
    opening = rb' "[^"]'
    padded = re.escape(separator.encode()) + b" *" + opening
    return bool(re.search(opening, text) and re.search(padded, text))


def _first_rows(head: str, separator: str) -> tuple[Rows, list[int]]:
    """The first rows, and the line on which each ends."""
    if separator == "::":
        head, separator = head.replace("::", _UNIT), _UNIT
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    with suppress(csv.Error):
        for row in islice(reader, HEADER_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def _number_types(names: list[str], rows: Rows, numeric: list[str]) -> _Schema:
    """Columns that start with plain numbers, which a large file should not hold as text."""
    types: _Schema = {}
    for header in numeric:
        at = names.index(header)
        cells = [row[at] for row in rows if len(row) > at]
        if "".join(cells).replace(".", "").isdigit():
            if not any("." in cell for cell in cells):
                types[header] = pl.Int64
            elif any(re.search(r"\.(?!\d{3}\b)", cell) for cell in cells):  # Unlike 1.234.
                types[header] = pl.Float64
    return types


def _with_polars(
    name: str,
    text: Path | bytes,
    separator: str,
    quoting: bool,
    above: int,
    schemas: list[_Schema],
    ids: list[str],
) -> Table | None:
    """The table under the first schema that fits. The `ids` are coded as each piece is parsed."""
    for schema in schemas:
        with suppress(pl.exceptions.PolarsError, OSError):
            scan = pl.scan_csv(
                text,
                has_header=False,
                separator=separator,
                quote_char='"' if quoting else None,
                skip_lines=above,
                schema=schema,
                glob=False,
            )
            if quoting:
                inside = pl.col(pl.String).str.count_matches("\n", literal=True)
                scan = scan.with_columns(pl.sum_horizontal(inside).alias(_BREAKS))
            # Asking the parser itself for categoricals takes half as long again.
            categories = {header: pl.Categories.random() for header in ids}
            coded = (pl.col(header).cast(pl.Categorical(own)) for header, own in categories.items())
            frame = scan.with_columns(coded).collect(engine="streaming")
            lines = np.arange(above + 1, above + 1 + len(frame), dtype=np.int32)
            if quoting:
                lines[1:] += np.cumsum(frame.drop_in_place(_BREAKS).to_numpy()[:-1], dtype=np.int32)
            table = Table(name, frame, lines)
            for header, own in categories.items():
                table.adopt(header, own)
            return table
    return None


def _with_csv(
    name: str, text: bytes, separator: str, quoting: bool, above: int, names: list[str]
) -> tuple[pl.DataFrame, np.ndarray]:
    decoded = text.removeprefix(codecs.BOM_UTF8).decode()
    if quoting:
        decoded = re.sub(rf'" +(?={re.escape(separator)}|\r?$)', '"', decoded, flags=re.MULTILINE)
    reader = csv.reader(
        islice(io.StringIO(decoded, newline=None), above, None),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    columns: list[list[str | None]] = [[] for _ in names]
    lines, line = [], above + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row[len(names) :]):
                raise InputError(
                    f"{name}, line {line}: {quoted(separator.join(row))} has {len(row)} cells, but "
                    f"the table has {len(names)} columns. Put quotes around a value that holds "
                    "the separator."
                )
            if row:
                for column, cell in zip(columns, row + [""] * len(names), strict=False):
                    column.append(cell or None)
                lines.append(line)
            line = above + reader.line_num + 1
    except csv.Error as error:
        if quoting and separator == "\t":
            # Tab-separated files often do not quote at all, so a quote in them is just text.
            return _with_csv(name, text, separator, False, above, names)
        raise InputError(
            f"{name}, line {line}: a quote is not closed where its cell ends, or the cell is too "
            f'long ({error}). Put quotes around the whole cell, and double those inside it: "".'
        ) from error
    frame = pl.DataFrame(dict(zip(names, columns, strict=True)), dict.fromkeys(names, pl.String))
    return frame, np.array(lines, dtype=np.int32)
