"""The options that say how data is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from evenhand.cli.options.common import pairs, refuse_model
from evenhand.core.errors import InputError, quoted

if TYPE_CHECKING:
    from evenhand.core.dataset import Dataset


def _reading(metavar: str, summary: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=summary, rich_help_panel="Reading data")


@dataclass(frozen=True)
class ReadingOptions:
    context: Annotated[
        list[str] | None,
        Option(metavar="DIM[=VALUE]", help="A context column and, to recommend, its value."),
    ] = None
    column: Annotated[list[str] | None, _reading("ROLE=HEADER", "As in user=Viewer.")] = None
    scale: Annotated[str | None, _reading("LO,HI", "The rating scale.")] = None
    timezone: Annotated[str | None, _reading("ZONE", "As in Europe/Rome. Default: UTC.")] = None
    date_order: Annotated[str | None, _reading("dmy|mdy", "How to read 03/04/2026.")] = None
    decimal: Annotated[str | None, _reading("point|comma", "How to read 1,234.")] = None
    encoding: Annotated[str | None, _reading("NAME", "The files' text encoding.")] = None
    choices: Annotated[Path | None, _reading("FILE", "A table of what groups chose.")] = None
    users: Annotated[Path | None, _reading("FILE", "A table of users' attributes.")] = None
    items: Annotated[Path | None, _reading("FILE", "A table of titles and attributes.")] = None
    tags: Annotated[Path | None, _reading("FILE", "A table of items' tags.")] = None
    availability: Annotated[Path | None, _reading("FILE", "When items can be chosen.")] = None
    group_table: Annotated[Path | None, _reading("FILE", "Who is in each named group.")] = None
    opinions: Annotated[Path | None, _reading("FILE", "Sentiments on items' features.")] = None
    criteria: Annotated[list[str] | None, _reading("HEADER", "A column rating a feature.")] = None
    reviews: Annotated[str | None, _reading("HEADER", "A column of review text.")] = None
    folder: Annotated[Path | None, _reading("DIR", "Where a dataset.toml's files are.")] = None

    def arguments(self) -> dict[str, Any]:
        """Keywords for `evenhand.read`."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        given["context"] = list(dict.fromkeys([*self._bare(), *self.situation()]))
        if self.column:
            given["columns"] = pairs(given.pop("column"), "--column", "ROLE=HEADER")
        if self.group_table:
            given["groups"] = given.pop("group_table")
        return given

    def situation(self) -> dict[str, str]:
        """The values given with --context."""
        return pairs(
            [entry for entry in self.context or () if "=" in entry], "--context", "DIM=VALUE"
        )

    def valued(self) -> dict[str, str]:
        """The same, for a command that has no use for a dimension without a value."""
        if bare := self._bare():
            raise InputError(
                f"Write --context as DIM=VALUE, such as day=saturday, not {quoted(bare[0])}."
            )
        return self.situation()

    def _bare(self) -> list[str]:
        entries = [entry for entry in self.context or () if "=" not in entry]
        return [name.strip() for entry in entries for name in entry.split(",")]

    def read(self, source: str) -> "Dataset":
        from evenhand.data.reader import read

        refuse_model(source)
        return read(source, **self.arguments())
