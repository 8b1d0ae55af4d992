"""Tables that come with their own types: pandas and Polars frames, Parquet and JSON Lines."""

import io
import json
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import polars as pl

from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id
from evenhand.tables.headers import column_names
from evenhand.tables.limits import MOST_PARQUET_CELLS
from evenhand.tables.table import Table


def read_frame(name: str, frame: Any) -> Table:
    """Rows are counted from 1."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        headers, columns = frame.columns, frame.get_columns()
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(frame.index.names) or frame.index.dtype.kind not in "iu":
            frame = frame.reset_index(allow_duplicates=True)
        headers = [as_id(header) for header in frame.columns]
        columns = [_from_pandas(frame.iloc[:, at]) for at in range(len(headers))]
    else:
        raise InputError(
            f"A table is a path, or a pandas or Polars frame, not a {type(frame).__name__}."
        )
    plain = dict(zip(column_names(name, headers), map(_plain, columns), strict=True))
    return Table(name, pl.DataFrame(plain), np.arange(1, len(frame) + 1, dtype=np.int32), "row")


def read_parquet(name: str, content: Path | bytes) -> Table:
    try:
        scan = pl.scan_parquet(content, glob=False)
        cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
        if cells > MOST_PARQUET_CELLS:
            raise InputError(f"{name} has {cells:,} cells. The most is {MOST_PARQUET_CELLS:,}.")
        return read_frame(name, scan)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is not a whole Parquet file. Write it again.") from error


def read_json_lines(name: str, text: bytes) -> Table:
    """Read by `json`, since Polars would turn the ids 7 and 7.5, or 7 and "007", into one type."""
    records, lines = [], []
    for line, row in enumerate(io.StringIO(text.decode("utf-8-sig"), newline=None), 1):
        if row.strip():
            try:
                record = json.loads(row)
                records.append({key: _cell(value) for key, value in record.items()})
            except (ValueError, AttributeError, RecursionError) as error:
                raise InputError(
                    f"{name}, line {line}: {quoted(row.strip())} is not a JSON object. "
                    "JSON Lines has one whole object on each line."
                ) from error
            lines.append(line)
    if not records:
        raise InputError(f"{name} is empty.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    columns = {
        header: pl.Series([record.get(key) for record in records], dtype=pl.String)
        for header, key in zip(
            column_names(name, [_cell(k) or "" for k in keys]), keys, strict=True
        )
    }
    return Table(name, pl.DataFrame(columns), np.array(lines, dtype=np.int32), has_numbers=True)


def _from_pandas(column: Any) -> pl.Series:
    """Column by column through NumPy, since Polars' own conversion needs pyarrow."""
    # A zone that has no name, such as UTC-08:00, stays in the text of each time.
    if column.dtype.kind == "M" and (zone := str(column.dt.tz)) in available_timezones():
        utc = _from_pandas(column.dt.tz_convert(None)).dt.replace_time_zone("UTC")
        return utc.dt.convert_time_zone(zone)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufbMm":
        values = column.to_numpy()
        finer = values.dtype.kind in "Mm"
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]") if finer else values)
    try:
        codes, distinct = column.factorize()
    except TypeError:  # Lists cannot be hashed.
        codes, distinct = np.where(column.isna(), -1, np.arange(len(column))), column
    return pl.Series([*map(_cell, distinct), None], dtype=pl.String).gather(codes)


def _cell(value: Any) -> str | None:
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return "|".join(filter(None, map(_cell, value)))
    return None if value is None else as_id(value).encode(errors="replace").decode()


def _plain(column: pl.Series) -> pl.Series:
    """A column of a type that can be shown as text. Durations become minutes."""
    kind = column.dtype
    if kind == pl.Duration:
        return column.dt.total_milliseconds() / 60_000
    if kind in (pl.Int128, pl.UInt128):  # NumPy has no such type, and an id must keep its digits.
        return column.cast(pl.String)
    if kind == pl.Boolean:
        return column.cast(pl.Int8)
    if isinstance(kind, pl.List) and not kind.inner.is_nested() and kind.inner != pl.Binary:
        return column
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        cells = (
            v.decode(errors="replace") if isinstance(v, bytes) else v for v in column.to_list()
        )
        return pl.Series([_cell(cell) for cell in cells], dtype=pl.String)
    return column
