"""Read a table of groups a piece at a time."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from evenhand.core.contexts import Contexts
from evenhand.core.errors import InputError
from evenhand.data.batch_groups import read_requests
from evenhand.tables.source import TableLike

PIECE_GROUPS = 50_000


@dataclass(frozen=True)
class Pieces:
    groups: int
    read: Callable[[int], pl.DataFrame]
    """The requests of one piece, by its number."""
    digest: Callable[[], str]
    notices: list[str]

    def __len__(self) -> int:
        return max(1, -(-self.groups // PIECE_GROUPS))


def pieces_of(source: TableLike, contexts: Contexts, **conventions: str | None) -> Pieces:
    """Parquet with a `members` column is streamed. Any other table is read whole."""
    notices: list[str] = []

    def read(table: TableLike) -> pl.DataFrame:
        return read_requests(table, contexts, notices=notices, **conventions)

    if files := _parquet_files(source):
        try:
            scan = pl.scan_parquet(files, glob=False)
            columns, groups = scan.collect_schema(), scan.select(pl.len()).collect().item()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{source} cannot be read as Parquet: {error}") from error
        if "members" in columns and "group" in columns:
            return Pieces(
                groups,
                lambda piece: read(scan.slice(piece * PIECE_GROUPS, PIECE_GROUPS).collect()),
                lambda: " ".join(map(_digest, files)),
                notices,
            )
        source = scan.collect()
    requests = read(source)
    return Pieces(
        len(requests),
        lambda piece: requests.slice(piece * PIECE_GROUPS, PIECE_GROUPS),
        lambda: hashlib.sha256(requests.write_csv().encode()).hexdigest(),
        notices,
    )


def _parquet_files(source: TableLike) -> list[Path]:
    if not isinstance(source, str | os.PathLike):
        return []
    path = Path(source)
    if path.is_dir():
        return sorted(path.glob("*.parquet"))
    return [path] if path.suffix.casefold() == ".parquet" and path.exists() else []


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
