"""Options that several commands share, and what they are turned into."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from evenhand.cli.output import notify
from evenhand.core.errors import InputError, quoted

if TYPE_CHECKING:
    from evenhand.core.dataset import Dataset
    from evenhand.engine.asking import Settings
    from evenhand.recommender.decision import Decision
    from evenhand.recommender.model import Model

_DATA = (
    "A feedback file, a folder of tables, a dataset.toml, sample, movielens-100k or movielens-1m"
)

Data = Annotated[str, Argument(metavar="DATA", help=f"{_DATA}.")]
Source = Annotated[str, Argument(metavar="SOURCE", help=f"{_DATA}; or a fitted model's folder.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Threads = Annotated[int | None, Option(metavar="N", help="Threads to use. Default: one per core.")]


def _reading(metavar: str, summary: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=summary, rich_help_panel="Reading data")


@dataclass(frozen=True)
class Reading:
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


@dataclass(frozen=True)
class Fitting:
    scorer: Annotated[
        str | None, Option(metavar="SPEC", help="How utilities are learned. Default: auto.")
    ] = None
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="Seeds all chance.")] = 0

    def open(self, source: str, reading: Reading) -> "Model":
        """Load a saved model, or read data and fit one."""
        from evenhand.recommender import model, storage

        if not storage.is_model(source):
            fitted = model.fit(reading.read(source), self.scorer or "auto", self.seed)
            notify(fitted.notices)
            return fitted
        fixed = {"scorer": self.scorer, **vars(reading)}
        # These also describe the question, or a table of groups.
        fixed |= dict.fromkeys(["context", "encoding", "date_order"])
        if given := [name for name, value in fixed.items() if value is not None]:
            raise InputError(
                f"{source} is a fitted model, so --{given[0].replace('_', '-')} cannot apply. "
                "Give that option to evenhand fit."
            )
        return model.load(source)


@dataclass(frozen=True)
class Deciding:
    k: Annotated[int, Option("-k", metavar="N", help="The list's length.")] = 5
    strategy: Annotated[str, Option(metavar="SPEC", help="See evenhand strategies.")] = "balanced"
    fill: Annotated[
        str | None,
        Option(metavar="SPEC", help="Fill unknowns: similar, popular, constant or combined."),
    ] = None
    at: Annotated[
        str | None, Option(metavar="TIME", help="Sets the day and slot, and what is available.")
    ] = None
    backoff: Annotated[
        Literal["member", "group"],
        Option(help="Who falls back to a wider context when a member has no feedback in this one."),
    ] = "member"
    seen: Annotated[
        Literal["keep", "any", "all"] | None,
        Option(help="Keep known items, or drop those that any, or all, members know."),
    ] = None
    only: Annotated[list[str] | None, Option(metavar="ID", help="Shortlist an item.")] = None
    veto: Annotated[list[str] | None, Option(metavar="ID", help="Rule an item out.")] = None

    def settings(self) -> "Settings":
        return {
            "k": self.k,
            "strategy": self.strategy,
            "fill": self.fill,
            "backoff": self.backoff,
            "seen": self.seen,
            "only": self.only or None,
            "veto": self.veto or None,
        }


@dataclass(frozen=True)
class Spreading:
    threads: Threads = None
    workers: Annotated[
        int | None, Option(metavar="N", help="Run on this many new local Dask workers.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on an existing Dask cluster.")
    ] = None


@dataclass(frozen=True)
class Company:
    members: Annotated[list[str] | None, Argument(metavar="MEMBER", help="The members' ids.")] = (
        None
    )
    group: Annotated[str | None, Option(metavar="ID", help="Add a named group's members.")] = None
    guest: Annotated[
        list[str] | None, Option(metavar="NAME", help="A member whom the data lacks.")
    ] = None
    rate: Annotated[
        list[str] | None, Option(metavar="GUEST:ITEM=RATING", help="A guest's rating.")
    ] = None
    weight: Annotated[list[str] | None, Option(metavar="NAME=W", help="A member's weight.")] = None

    def names(self, model: "Model") -> list[str]:
        if self.group is not None and not model.data.named_groups:
            raise InputError(
                f"{model.data.name} names no groups. Name the members, or read a table of group "
                "and user with --group-table FILE."
            )
        return [*(() if self.group is None else model.group(self.group)), *(self.members or ())]

    def guests(self) -> dict[str, dict[str, float]]:
        rated: dict[str, dict[str, float]] = {name: {} for name in self.guest or ()}
        for key, rating in pairs(self.rate, "--rate", "GUEST:ITEM=RATING", last=True).items():
            name, _, item = key.partition(":")
            if name not in rated:
                raise InputError(f"--rate names {quoted(name)}, who was not given with --guest.")
            rated[name][item] = number(rating, "--rate")
        return rated

    def ask(self, model: "Model", reading: Reading, deciding: Deciding) -> "Decision":
        weights = pairs(self.weight, "--weight", "NAME=W", last=True)
        return model.recommend(
            self.names(model),
            context=reading.valued(),
            at=deciding.at,
            guests=self.guests(),
            weights={name: number(weight, "--weight") for name, weight in weights.items()},
            **deciding.settings(),
        )


def refuse_model(source: str) -> None:
    from evenhand.recommender.storage import is_model

    if is_model(source):
        raise InputError(
            f"{source} is a fitted model, and this command needs the data that it was fitted on."
        )


def pairs(entries: list[str] | None, flag: str, form: str, last: bool = False) -> dict[str, str]:
    """Split each entry at its first, or last, equals sign."""
    split: dict[str, str] = {}
    for entry in entries or ():
        key, equals, value = map(str.strip, entry.rpartition("=") if last else entry.partition("="))
        if not equals or not key:
            raise InputError(f"Write {flag} as {form}, not {quoted(entry)}.")
        if split.setdefault(key, value) != value:
            raise InputError(f"{flag} gives {quoted(key)} two values. Keep one.")
    return split


def number(written: str, flag: str) -> float:
    try:
        return float(written)
    except ValueError as error:
        raise InputError(f"{flag} needs a number, not {quoted(written)}.") from error
