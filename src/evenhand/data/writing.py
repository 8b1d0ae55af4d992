"""Write a table whole or not at all."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import polars as pl

from evenhand.core.atomic import replacing
from evenhand.core.errors import InputError, quoted
from evenhand.data.columns import CHOICES, FEEDBACK, Wanted, listed

_LONGEST_HEADER = 2**16
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """As .csv or .parquet. In CSV, text that a spreadsheet would run gets a leading apostrophe."""
    target = Path(path)
    suffix = target.suffix.casefold()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"{quoted(target.name)} must end in .csv or .parquet.")
    if target.is_dir():
        raise InputError(f"{quoted(target.name)} is a folder. Name a file.")
    with replacing(target) as draft:
        if suffix == ".csv":
            inert(frame).write_csv(draft)
        else:
            frame.write_parquet(draft)


def refuse_replacing_data(target: Path, own: Collection[str]) -> None:
    """A saved model no longer knows the files that it came from, so go by the headers."""
    if not target.is_file():
        return
    with target.open("rb") as table:
        start = table.readline(_LONGEST_HEADER)
    headers = re.findall(r"[^,;\t|\"\r\n]+", start.decode("utf-8-sig", "replace"))
    if start.startswith(b"PAR1"):
        with suppress(pl.exceptions.PolarsError):
            headers = list(pl.read_parquet_schema(target))
    wanted = (Wanted(FEEDBACK), Wanted(CHOICES))
    if set(headers) != set(own) and any(each.candidates(headers) for each in wanted):
        raise InputError(
            f"{quoted(target.name)} holds a table of {listed(headers)}, not earlier lists, so it "
            "was left as it is. Choose another output."
        )


def inert(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with no header or cell that a spreadsheet would take for a formula."""
    headers = _inert(pl.Series(frame.columns, dtype=pl.String))
    texts = (pl.String, pl.Categorical, pl.Enum)
    columns = (_inert(c.cast(pl.String)) if isinstance(c.dtype, texts) else c for c in frame)
    return pl.DataFrame(dict(zip(headers, columns, strict=True)))


def _inert(text: pl.Series) -> pl.Series:
    runs = (text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)).fill_null(False)
    return ("'" + text).zip_with(runs, text) if runs.any() else text
