"""The question that a group asks, declared once.

Python's keywords, the command line's flags, the HTTP body, a batch's resume digest and the
idempotency key of a choice all derive from `Query`. The command line imports this file to build its
help, so it must not import NumPy.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast

from evenhand.core.errors import InputError, did_you_mean, quoted, setting

if TYPE_CHECKING:
    from evenhand.core.calendar import Moment
    from evenhand.preferences.filling import Fill
    from evenhand.strategies.base import Strategy

Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])

Id: TypeAlias = str | int
Guests: TypeAlias = Mapping[Any, Mapping[Any, float]] | Iterable[Id]
Seen: TypeAlias = Literal["keep", "any", "all"]
Form: TypeAlias = Literal[
    "whole",
    "share",
    "text",
    "time",
    "ids",
    "texts",
    "values",
    "numbers",
    "counts",
    "lists",
    "ratings",
]
"""The shape of a field's value. Each door knows how to read each form, and no field by name."""

DEFAULT_K = 5
DEFAULT_STRATEGY = "balanced"


@dataclass(frozen=True)
class QueryField:
    """What the doors need to know of one field of `Query`."""

    summary: str
    form: Form
    metavar: str = ""
    choices: tuple[str, ...] = ()
    shapes_list: bool = False
    """It only affects how a list is put together, so it means nothing for a recorded choice."""
    one_group: bool = False
    """It names members of one group, so it means nothing for a batch or an evaluation."""


def query_field(default: Value, *about: Any, **more: Any) -> Value:
    """Declare a field of `Query`: its default, then the parts of a `QueryField`."""
    return dataclasses.field(default=default, metadata={"about": QueryField(*about, **more)})


@dataclass(frozen=True)
class Query:
    """One group's question. Ids are text, and an item may be named by its id or its title.

    `Model.recommend` takes the same fields as keywords, and `Model.decide` takes a query.

    Args:
        {query}

    Raises:
        InputError: A value has the wrong shape. Whether the data has an id is checked on deciding.

    Examples:
        >>> import evenhand as eh
        >>> query = eh.Query(["ana", "bo"], k=2, veto="News 24")
        >>> len(eh.fit(eh.sample()).decide(query).items)
        2
    """

    members: Iterable[Id] = query_field(
        (), "Who decides. A repeated member counts once.", "ids", "MEMBER", one_group=True
    )
    _: KW_ONLY
    k: int = query_field(DEFAULT_K, "The list's length.", "whole", "N", shapes_list=True)
    strategy: "str | Strategy" = query_field(
        DEFAULT_STRATEGY,
        "How members' utilities become a list, as in balanced:fairness=1.",
        "text",
        "SPEC",
        shapes_list=True,
    )
    context: Mapping[str, str] | None = query_field(
        None, "The situation: a value for each dimension, such as day and saturday.", "values"
    )
    at: "Moment | None" = query_field(
        None,
        "ISO 8601, or seconds since 1970. It sets the day and slot, and what is available.",
        "time",
        "TIME",
    )
    guests: Guests | None = query_field(
        None,
        "People whom the data lacks, each with any ratings by item. They are never stored.",
        "ratings",
        one_group=True,
    )
    weights: Mapping[Any, float] | None = query_field(
        None,
        "A member's weight, in place of the strategy's own.",
        "numbers",
        "NAME=W",
        shapes_list=True,
        one_group=True,
    )
    only: Iterable[Id] | None = query_field(
        None, "A shortlist: no other item is eligible.", "ids", "ID"
    )
    veto: Iterable[Id] | None = query_field(None, "Items that are ruled out.", "ids", "ID")
    where: str | Iterable[str] | None = query_field(
        None,
        "Only items that meet these conditions, such as genres=Comedy|Drama or year>=2000.",
        "texts",
        "COND",
    )
    limits: Mapping[Any, str | Iterable[str]] | None = query_field(
        None, "Conditions on behalf of a member. Nothing overrides one.", "lists", "NAME:COND"
    )
    at_most: Mapping[str, int] | None = query_field(
        None,
        "At most so many listed items share any one value of an attribute.",
        "counts",
        "ATTRIBUTE=N",
        shapes_list=True,
    )
    budget: Mapping[str, float] | None = query_field(
        None,
        "The list's sum of an attribute stays within a total. k is then a ceiling.",
        "numbers",
        "ATTRIBUTE=TOTAL",
        shapes_list=True,
    )
    variety: float = query_field(
        0.0,
        "From 0 to 1: how much to prefer items unlike those already listed.",
        "share",
        "X",
        shapes_list=True,
    )
    seen: Seen | None = query_field(
        None,
        "Keep known items, or drop those that any, or all, members know. Default: by the scorer.",
        "text",
        choices=("keep", "any", "all"),
    )
    backoff: Literal["member", "group"] = query_field(
        "member",
        "Who falls back to a wider context when a member has no feedback in this one.",
        "text",
        choices=("member", "group"),
    )
    fill: "str | Fill | None" = query_field(
        None,
        "Estimates for unknown utilities: similar, popular, constant or combined.",
        "text",
        "SPEC",
        shapes_list=True,
    )

    def __post_init__(self) -> None:
        for name, about in FIELDS.items():
            if (value := getattr(self, name)) is None:
                continue
            if about.choices and value not in about.choices:
                valid = ", ".join(about.choices)
                raise InputError(f"{setting(name)} is one of: {valid}; not {quoted(value)}.")
            if about.form in _NORMALISERS:
                object.__setattr__(self, name, _NORMALISERS[about.form](value, name))

    def to_dict(self) -> dict[str, Any]:
        """The question as plain values in one spelling, from which digests are made.

        Returns:
            Every field by name. Lists of ids are sorted, and what was left out is None.
        """
        return {name: _plain(getattr(self, name), about) for name, about in FIELDS.items()}


FIELDS: dict[str, QueryField] = {f.name: f.metadata["about"] for f in dataclasses.fields(Query)}
LIST_FIELDS = tuple(name for name, about in FIELDS.items() if about.shapes_list)
GROUP_FIELDS = tuple(name for name, about in FIELDS.items() if about.one_group)


def takes_query(*without: str) -> Callable[[Function], Function]:
    """Give a function's `**query` the fields of `Query`, less `without` and its own parameters.

    They show in its signature, and in its docstring in place of `{query}`. Any other keyword is
    a TypeError.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        taken = [n for n in FIELDS if n not in without and n not in signature.parameters]
        known = {*taken, *(parameter.name for parameter in own)}

        added = map(inspect.signature(Query).parameters.__getitem__, taken)
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *added])
        function.__doc__ = _documented(function.__doc__, taken)

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for name in keywords.keys() - known:
                raise TypeError(f"There is no setting {quoted(name)}.{did_you_mean(name, known)}")
            return function(*arguments, **keywords)

        return cast("Function", checked)

    return decorate


def listed_ids(values: Iterable[Id] | Id, name: str = "") -> tuple[str, ...]:
    """Ids as text. A lone id is a list of one, not of its letters."""
    from evenhand.core.ids import as_id

    several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(as_id, values if several else [values]))  # type: ignore[arg-type]


def _pairs(pairs: Any, name: str) -> dict[str, Any]:
    """A mapping or a pandas Series as a dict with ids as text."""
    if not hasattr(pairs, "items"):
        raise InputError(f"Give {setting(name)} as pairs of name and value, not {quoted(pairs)}.")
    entries = dict(pairs.items())
    return dict(zip(listed_ids(entries), entries.values(), strict=True))


def _lists(lists: Any, name: str) -> dict[str, tuple[str, ...]]:
    return {key: listed_ids(own) for key, own in _pairs(lists, name).items() if own is not None}


def _ratings(guests: Any, name: str) -> dict[str, dict[str, Any]]:
    if not isinstance(guests, Mapping):
        return {guest: {} for guest in listed_ids(guests)}
    pairs = _pairs(guests, name).items()
    return {guest: {} if own is None else _pairs(own, name) for guest, own in pairs}


_NORMALISERS: dict[Form, Callable[[Any, str], object]] = {
    "ids": listed_ids,
    "texts": lambda texts, name: listed_ids(texts) or None,
    "counts": _pairs,
    "lists": _lists,
    "values": _pairs,
    "numbers": _pairs,
    "ratings": _ratings,
}


def _plain(value: Any, about: QueryField) -> Any:
    if value is not None and about.form in ("ids", "texts"):
        return sorted(value)
    if value is not None and about.form == "time":
        return listed_ids([value])[0]
    return getattr(value, "spec", value)


def _documented(docstring: str | None, names: Iterable[str]) -> str:
    lines = "\n    ".join(f"{name}: {FIELDS[name].summary}" for name in names)
    return inspect.cleandoc(docstring or "").replace("{query}", lines)


Query.__doc__ = _documented(Query.__doc__, FIELDS)
