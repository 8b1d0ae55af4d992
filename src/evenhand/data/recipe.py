"""Everything that decides how a data set is read, before any of it is."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.feedback import Scale
from evenhand.tables.columns import SHAPES, Wanted
from evenhand.tables.limits import LARGEST_NUMBER
from evenhand.tables.source import Source, TableLike
from evenhand.tables.table import Conventions


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`. None means "not set"."""

    choices: TableLike
    groups: TableLike
    users: TableLike
    items: TableLike
    tags: TableLike
    availability: TableLike
    opinions: TableLike
    context: Iterable[str] | None
    columns: Mapping[str, str] | None
    scale: Scale | Sequence[float] | str | None
    timezone: str | None
    hierarchy: Mapping[str, Mapping[str, Iterable[str]]] | None
    encoding: str | None
    date_order: str | None
    decimal: str | None
    criteria: Iterable[str] | None
    reviews: str | None
    folder: TableLike


@dataclass
class Recipe:
    name: str
    tables: dict[str, Source] = field(default_factory=dict)
    context: tuple[str, ...] = ()
    guess_contexts: Literal["any", "likely", "none"] = "likely"
    """Which other columns may be contexts too; "likely" ones need a choices table."""
    columns: dict[str, str] = field(default_factory=dict)
    """Role, or table.role, to header."""
    scale: Scale | None = None
    hierarchy: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    conventions: Conventions = field(default_factory=Conventions)
    criteria: tuple[str, ...] = ()
    reviews: str | None = None
    generated: bool = False
    unread: tuple[str, ...] = ()
    """Files in the folder that look like tables but have no known name."""

    def apply(self, settings: Mapping[str, Any]) -> None:
        """Check settings from keywords or a dataset.toml, and lay them over the present ones."""
        conventions = dict(vars(self.conventions))
        for name, value in settings.items():
            if value is None:
                continue
            if name in SHAPES:
                self.tables[name] = value if isinstance(value, Source) else Source(value)
            elif name in ("context", "criteria"):
                both = (*getattr(self, name), *_texts(name, value))
                setattr(self, name, tuple({text.casefold(): text for text in both}.values()))
            elif name == "columns":
                self.columns |= _columns(value)
            elif name == "scale":
                self.scale = _scale(value)
            elif name == "hierarchy":
                self.hierarchy |= _hierarchy(value)
            elif name == "reviews":
                self.reviews = _text(name, value)
            elif name in conventions:
                conventions[name] = _convention(name, _text(name, value))
            else:
                known = ReadOptions.__annotations__
                raise InputError(
                    f"There is no setting {quoted(name)}.{did_you_mean(name, known)} "
                    f"The settings are: {', '.join(known)}."
                )
        self.conventions = Conventions(**conventions)

    def wanted(self, table: str, main: bool = False) -> Wanted:
        """Plain `columns` must be in the main table, and apply to the others where they can."""
        shape = SHAPES[table]
        plain = {role: self.columns[role] for role in shape.roles if role in self.columns}
        own = {
            role: self.columns[f"{table}.{role}"]
            for role in shape.roles
            if f"{table}.{role}" in self.columns
        }
        reserved = (*self.context, *self.criteria, *filter(None, [self.reviews]))
        logged = table in ("feedback", "choices")
        return Wanted(shape, (plain if main else {}) | own, plain, reserved if logged else ())

    def named_headers(self, table: str) -> dict[str, str]:
        """Role to header, wherever that was said."""
        wanted, source = self.wanted(table), self.tables.get(table)
        return {**wanted.hints, **(source.columns if source else {}), **wanted.columns}

    def spelling(self) -> dict[str, dict[str, str]]:
        """The conventions, and each log's named headers: what a test table is read by too."""
        said = {"conventions": {name: c for name, c in vars(self.conventions).items() if c}}
        return said | {name: self.named_headers(name) for name in ("feedback", "choices")}


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"The setting {name} takes text, not {quoted(value)}.")
    return value.strip()


def _texts(name: str, value: object) -> tuple[str, ...]:
    values = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    texts = tuple(_text(name, str(each) if type(each) is int else each) for each in values)
    if not all(texts):
        raise InputError(f"The setting {name} holds an empty name. Remove it.")
    return texts


def _pairs(name: str, value: object, example: str) -> list[tuple[str, Any]]:
    if not isinstance(value, Mapping):
        raise InputError(f"The setting {name} takes pairs such as {example}, not {quoted(value)}.")
    return list(zip(_texts(name, list(value)), value.values(), strict=True))


def _columns(value: object) -> dict[str, str]:
    roles = list(dict.fromkeys(role for shape in SHAPES.values() for role in shape.roles))
    known = [*roles, *(f"{table}.{role}" for table in SHAPES for role in SHAPES[table].roles)]
    columns = {}
    for role, header in _pairs("columns", value, 'user = "Viewer"'):
        if role.casefold() not in known:
            raise InputError(
                f"No column has the role {quoted(role)}.{did_you_mean(role, known)} "
                f"The roles are: {', '.join(roles)}."
            )
        columns[role.casefold()] = _text(role, str(header) if type(header) is int else header)
    return columns


def _hierarchy(value: object) -> dict[str, dict[str, tuple[str, ...]]]:
    example = 'weekend = ["saturday", "sunday"]'
    return {
        dimension.casefold(): {
            parent: _texts(f"hierarchy.{dimension}", children)
            for parent, children in _pairs(f"hierarchy.{dimension}", tree, example)
        }
        for dimension, tree in _pairs("hierarchy", value, f"day.{example}")
    }


def _scale(value: Any) -> Scale:
    if isinstance(value, Scale):
        value = (value.low, value.high)
    try:
        low, high = map(float, value.split(",") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if not -LARGEST_NUMBER <= low < high <= LARGEST_NUMBER:
        raise InputError(
            f"A scale is the lowest and the highest rating, as in 1,5, not {quoted(value)}."
        )
    return Scale(low, high)


def _convention(name: str, value: str) -> str:
    if name == "timezone":
        return _timezone(value)
    allowed = {"date_order": ("dmy", "mdy", "ymd"), "decimal": ("point", "comma")}.get(name)
    if allowed is None:
        return value
    if (chosen := {".": "point", ",": "comma"}.get(value, value.casefold())) not in allowed:
        raise InputError(f"The setting {name} is {' or '.join(allowed)}, not {quoted(value)}.")
    return chosen


def _timezone(zone: str) -> str:
    try:
        ZoneInfo(zone)
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(zone)
    except (KeyError, ValueError, OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"There is no time zone {quoted(zone)}.{did_you_mean(zone, available_timezones())} "
            "Write it as Europe/Rome."
        ) from error
    return zone
