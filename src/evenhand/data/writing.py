"""Write a table whole or not at all."""

import filecmp
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from evenhand.core.atomic import replacing
from evenhand.core.errors import InputError, quoted

_ENOUGH_TO_TELL = 2**20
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
    with writing(target), replacing(target) as draft:
        if suffix == ".csv":
            inert(frame).write_csv(draft)
        else:
            frame.write_parquet(draft)


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Raise a failure of the disk as an OSError that names the file, however Polars reports it."""
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        if not (found := re.search(r"\(os error (\d+)\)", str(error))):
            raise
        raise OSError(int(found[1]), os.strerror(int(found[1])), str(target)) from error


def write_new_table(frame: pl.DataFrame, target: Path) -> None:
    """For rows that look like the user's own: a file that exists must hold the very same."""
    if not target.is_file() or not target.stat().st_size:
        write_table(frame, target)
        return
    with TemporaryDirectory() as scratch:
        write_table(frame, draft := Path(scratch, target.name))
        if not filecmp.cmp(draft, target, shallow=False):
            raise InputError(
                f"{quoted(target.name)} holds other rows, so it was left as it is. Delete it, or "
                "name another file."
            )


def refuse_replacing_data(target: Path, what: str, *own: Sequence[str]) -> None:
    """Refuse a table unless it has one of these headers. Any other may be the user's data."""
    if not target.is_file():
        return
    with target.open("rb") as table:
        start = table.read(_ENOUGH_TO_TELL)
    lines = start.splitlines()
    foreign = len(lines) > 1 and lines[0] not in [",".join(header).encode() for header in own]
    if start.startswith(b"PAR1"):
        with suppress(pl.exceptions.PolarsError):
            foreign = [*pl.scan_parquet(target, glob=False).collect_schema()] not in map(list, own)
    if foreign:
        raise InputError(
            f"{quoted(target.name)} holds something other than earlier {what}, so it was left "
            "as it is. Choose another output."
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
