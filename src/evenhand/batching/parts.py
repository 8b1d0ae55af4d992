"""A folder of Parquet parts. Each is written whole and stamped, so that a rerun can resume."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from evenhand.core.atomic import SCRATCH_PREFIX, replacing
from evenhand.core.errors import InputError
from evenhand.data.writing import inert

_PART = re.compile(r"part-\d{6,}\.parquet")
_STAMP = "evenhand"
_FINISHED = "_SUCCESS"


@dataclass(frozen=True)
class Parts:
    folder: Path
    stamp: str
    """A digest of the model, the groups and the settings."""

    def path(self, piece: int) -> Path:
        return self.folder / f"part-{piece:06d}.parquet"

    def missing(self, pieces: int) -> list[int]:
        """The pieces still to do. Refuses a folder that holds anything but this run's parts."""
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file. Name a folder, or a .csv or .parquet file.")
        entries = sorted(self.folder.iterdir()) if self.folder.exists() else []
        for entry in entries:
            if _PART.fullmatch(entry.name):
                self._check_stamp(entry)
            elif not entry.name.startswith((".", _FINISHED)):
                raise InputError(
                    f"{self.folder} holds {entry.name}, which is not a part of a batch. "
                    "Choose a new or empty folder."
                )
        for entry in entries:
            if entry.name.startswith(SCRATCH_PREFIX):
                shutil.rmtree(entry)
        if missing := [piece for piece in range(pieces) if not self.path(piece).exists()]:
            (self.folder / _FINISHED).unlink(missing_ok=True)
        return missing

    def write(self, piece: int, lists: pl.DataFrame) -> None:
        with replacing(self.path(piece)) as draft:
            lists.write_parquet(draft, metadata={_STAMP: self.stamp})

    def finish(self) -> None:
        (self.folder / _FINISHED).touch()

    def scan(self, pieces: int) -> pl.LazyFrame:
        return pl.scan_parquet([self.path(piece) for piece in range(pieces)], glob=False)

    def join_into(self, file: Path, pieces: int) -> None:
        """Write all the parts as one .csv or .parquet file."""
        if file.suffix.casefold() == ".parquet":
            self.scan(pieces).sink_parquet(file)
            return
        with file.open("wb") as out:
            for piece in range(pieces):
                lists = pl.read_parquet(self.path(piece), glob=False)
                inert(lists).write_csv(out, include_header=piece == 0)

    def _check_stamp(self, part: Path) -> None:
        try:
            stamp = pl.read_parquet_metadata(part).get(_STAMP)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{part} is damaged. Delete it and run again.") from error
        if stamp != self.stamp:
            raise InputError(
                f"{part} was made with another model, other groups, other settings, or a ledger "
                "that has changed since. "
                f"Choose a new folder, or delete {self.folder} to start over."
            )
