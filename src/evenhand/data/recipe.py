"""Everything that decides how a data set is read, before any of it is."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.feedback import Scale
from evenhand.core.ids import as_id
from evenhand.data.settings import SETTINGS, SettingForm
from evenhand.data.shapes import SHAPES
from evenhand.tables.columns import Wanted
from evenhand.tables.limits import LARGEST_NUMBER
from evenhand.tables.source import Source, TableLike
from evenhand.tables.table import Conventions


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
    layout: str | None = None
    community: TableLike | None = None
    includes_together: bool | None = None
    zone_set: bool = False
    origin: tuple[Path, ...] = ()
    """The files or folders that were given, in which to look for exports."""
    generated: bool = False
    unread: tuple[str, ...] = ()
    """Files in the folder that look like tables but have no known name."""

    def apply(self, settings: Mapping[str, Any]) -> None:
        """Check settings from keywords or a dataset.toml, and lay them over the present ones."""
        for name, given in settings.items():
            if given is None:
                continue
            if name in SHAPES:
                self.tables[name] = given if isinstance(given, Source) else Source(given)
                continue
            if name not in SETTINGS:
                raise InputError(
                    f"There is no setting {quoted(name)}.{did_you_mean(name, SETTINGS)} "
                    f"The settings are: {', '.join(SETTINGS)}."
                )
            value = (_CHECKS.get(name) or _FORMS[SETTINGS[name].form])(name, given)
            self.zone_set |= name == "timezone"
            conventional = hasattr(self.conventions, name)
            before = getattr(self.conventions if conventional else self, name)
            if isinstance(before, dict):
                value = before | value
            elif isinstance(before, tuple):
                value = tuple({text.casefold(): text for text in (*before, *value)}.values())
            if conventional:
                self.conventions = replace(self.conventions, **{name: value})
            else:
                setattr(self, name, value)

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

    def spelling(self) -> dict[str, dict[str, Any]]:
        """The conventions, and each log's named headers: what a test table is read by too."""
        # A test table tells its own encoding: it was often saved by another program.
        shared = vars(replace(self.conventions, encoding=None))
        said = {"conventions": {name: value for name, value in shared.items() if value}}
        said["conventions"] |= {"layout": self.layout} if self.layout in ("rows", "survey") else {}
        return said | {name: self.named_headers(name) for name in ("feedback", "choices")}


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{setting(name)} takes text, not {quoted(value)}.")
    return value.strip()


def _texts(name: str, value: object) -> tuple[str, ...]:
    values = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    texts = tuple(
        _text(name, as_id(each) if type(each) in (int, float) else each) for each in values
    )
    if not all(texts):
        raise InputError(f"{setting(name)} holds an empty name. Remove it.")
    return texts


def _pairs(name: str, value: object, example: str) -> list[tuple[str, Any]]:
    if not isinstance(value, Mapping):
        raise InputError(f"{setting(name)} takes pairs such as {example}, not {quoted(value)}.")
    return list(zip(_texts(name, list(value)), value.values(), strict=True))


def _columns(name: str, value: object) -> dict[str, str]:
    roles = list(dict.fromkeys(role for shape in SHAPES.values() for role in shape.roles))
    known = [*roles, *(f"{table}.{role}" for table in SHAPES for role in SHAPES[table].roles)]
    columns = {}
    for role, header in _pairs(name, value, 'user = "Viewer"'):
        if role.casefold() not in known:
            raise InputError(
                f"No column has the role {quoted(role)}.{did_you_mean(role, known)} "
                f"The roles are: {', '.join(roles)}."
            )
        columns[role.casefold()] = _text(role, str(header) if type(header) is int else header)
    return columns


def _values(name: str, value: object) -> dict[str, float]:
    numbers = {}
    for word, number in _pairs(name, value, "Love = 5"):
        try:
            counts = float(number)
        except (TypeError, ValueError, OverflowError):
            counts = math.nan
        if not abs(counts) <= LARGEST_NUMBER:
            raise InputError(
                f"{setting(name)} needs a number for {quoted(word)}, not {quoted(number)}."
            )
        numbers[unicodedata.normalize("NFKC", word).lower().removesuffix(".")] = counts
    return numbers


def _hierarchy(name: str, value: object) -> dict[str, dict[str, tuple[str, ...]]]:
    example = 'weekend = ["saturday", "sunday"]'
    return {
        dimension.casefold(): {
            parent: _texts(name, children) for parent, children in _pairs(name, tree, example)
        }
        for dimension, tree in _pairs(name, value, f"day.{example}")
    }


def _scale(name: str, value: Any) -> Scale:
    if isinstance(value, Scale):
        value = (value.low, value.high)
    try:
        low, high = map(float, value.split(",") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if not -LARGEST_NUMBER <= low < high <= LARGEST_NUMBER:
        raise InputError(
            f"A scale is the lowest and the highest rating, as in 1,5, not {quoted(value)}.", name
        )
    return Scale(low, high)


def _choice(name: str, value: object) -> str:
    text, allowed = _text(name, value), SETTINGS[name].choices
    chosen = {".": "point", ",": "comma"}.get(text, text.casefold())
    if allowed and chosen not in allowed:
        raise InputError(f"{setting(name)} is {' or '.join(allowed)}, not {quoted(value)}.")
    return chosen if allowed else text


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{setting(name)} is true or false, not {quoted(value)}.")
    return value


def _timezone(name: str, value: object) -> str:
    zone = _text(name, value)
    try:
        ZoneInfo(zone)
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(zone)
    except (KeyError, ValueError, OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"There is no time zone {quoted(zone)}.{did_you_mean(zone, available_timezones())} "
            "Write it as Europe/Rome.",
            name,
        ) from error
    return zone


_Check = Callable[[str, Any], Any]
_FORMS: dict[SettingForm, _Check] = {
    "text": _choice,
    "data": lambda name, value: value,
    "flag": _switch,
    "switch": _switch,
    "texts": _texts,
    "scale": _scale,
    "tree": _hierarchy,
}
_CHECKS: dict[str, _Check] = {"columns": _columns, "values": _values, "timezone": _timezone}
"""Settings that need more than the check of their form."""
