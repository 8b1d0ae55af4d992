"""Where one table comes from."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.tables.table import Table

TableLike: TypeAlias = str | os.PathLike[str] | Any
"""A path, or a pandas or Polars frame."""


@dataclass(frozen=True, eq=False)
class Source:
    content: TableLike
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role to header."""
    header: tuple[str, ...] | None = None
    """For a file with no header row, the names of its first columns."""
    separator: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    quoting: bool = True
    reshape: Callable[[Table, Path], Table] | None = None
    """Turns a published layout into a plain table, given the file's folder. Roles come after it."""
