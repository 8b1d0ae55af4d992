"""The flags of a query. They are made from `Query`'s fields, by each field's form."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from evenhand.cli.flags import flag
from evenhand.cli.options.common import number, pairs
from evenhand.cli.options.reading import ReadingOptions
from evenhand.core.errors import InputError, quoted
from evenhand.engine.query import FIELDS, GROUP_FIELDS, Form, Query

if TYPE_CHECKING:
    from evenhand.recommender.base import Recommender

_BY_HAND = ("members", "guests", "context")
"""Members are arguments, guests take two flags, and --context also names a column to read."""


def _numbers(entries: list[str], name: str) -> dict[str, float]:
    written = pairs(entries, flag(name), FIELDS[name].metavar, last=True)
    return {key: number(value, flag(name)) for key, value in written.items()}


def _counts(entries: list[str], name: str) -> dict[str, float]:
    return {key: int(n) if n.is_integer() else n for key, n in _numbers(entries, name).items()}


def _lists(entries: list[str], name: str) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for entry in entries:
        # A name may hold a colon, and so may a value: split at the last one before the sign.
        if not (found := re.fullmatch(r"([^<>=]+):([^<>=:]+[<>=].*)", entry, re.DOTALL)):
            raise InputError(f"Write {flag(name)} as {FIELDS[name].metavar}, not {quoted(entry)}.")
        lists.setdefault(found[1].strip(), []).append(found[2])
    return lists


_TYPES: dict[Form, Any] = {"whole": int, "share": float, "text": str, "time": str}
"""Any other form is a flag that repeats."""
_PARSERS: dict[Form, Callable[[list[str], str], object]] = {
    "numbers": _numbers,
    "counts": _counts,
    "lists": _lists,
}


class _Flags:
    def settings(self) -> dict[str, Any]:
        """The flags as keywords of `Query`."""
        given = {name: value for name, value in vars(self).items() if name in FIELDS}
        for name, value in given.items():
            if value == []:
                given[name] = None
            elif value and (parse := _PARSERS.get(FIELDS[name].form)):
                given[name] = parse(value, name)
        return given

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def query_flags(*without: str) -> Any:
    """A dataclass of flags for a command to take, with `settings()` to turn them into keywords."""
    declared = []
    for name, about in FIELDS.items():
        if name not in (*without, *_BY_HAND):
            kind: Any = (
                Literal[about.choices] if about.choices else _TYPES.get(about.form, list[str])
            )
            default = getattr(Query, name)
            option = Option(flag(name), metavar=about.metavar or None, help=about.summary)
            annotation: Any = Annotated[kind | None if default is None else kind, option]
            declared.append((name, annotation, field(default=default)))
    return make_dataclass("QueryFlags", declared, bases=(_Flags,), frozen=True)


if TYPE_CHECKING:
    SharedFlags = _Flags
    _AllFlags = _Flags
else:
    SharedFlags, _AllFlags = query_flags(*GROUP_FIELDS), query_flags()


@dataclass(frozen=True)
class GroupOptions(_AllFlags):
    """One group's whole query."""

    member: Annotated[list[str] | None, Argument(metavar="MEMBER", help="The members' ids.")] = None
    group: Annotated[str | None, Option(metavar="ID", help="Add a named group's members.")] = None
    guest: Annotated[
        list[str] | None, Option(metavar="NAME", help="A member whom the data lacks.")
    ] = None
    rate: Annotated[
        list[str] | None, Option(metavar="GUEST:ITEM=RATING", help="A guest's rating.")
    ] = None

    def query(self, model: "Recommender", reading: ReadingOptions) -> Query:
        if self.group is not None and not model.data.named_groups:
            raise InputError(
                f"{model.data.name} names no groups. Name the members, or read a table of group "
                "and user with --group-table FILE."
            )
        members = [*(() if self.group is None else model.group(self.group)), *(self.member or ())]
        return Query(members, context=reading.valued(), guests=self._guests(), **self.settings())

    def _guests(self) -> dict[str, dict[str, float]]:
        rated: dict[str, dict[str, float]] = {name: {} for name in self.guest or ()}
        for key, rating in pairs(self.rate, "--rate", "GUEST:ITEM=RATING", last=True).items():
            name, _, item = key.partition(":")
            if name not in rated:
                raise InputError(f"--rate names {quoted(name)}, who was not given with --guest.")
            rated[name][item] = number(rating, "--rate")
        return rated
