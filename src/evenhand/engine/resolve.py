"""Turn a question in users' ids and words into the engine's indices, or say what is wrong."""

import math
import numbers
import typing
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from evenhand.core import calendar
from evenhand.core.arrays import Floats, Ints
from evenhand.core.calendar import Moment
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.feedback import Feedback
from evenhand.core.groups import Groups
from evenhand.core.ids import as_id
from evenhand.core.words import some
from evenhand.engine.case import Case
from evenhand.engine.request import Batch, Rules, Seen
from evenhand.preferences.filling import FILLS, Fill
from evenhand.preferences.utilities import Backoff, Preferences
from evenhand.strategies import STRATEGIES
from evenhand.strategies.base import Strategy

Id: TypeAlias = str | int
Guests: TypeAlias = Mapping[Any, Mapping[Any, float]] | Iterable[Id]

DEFAULT_K = 5
DEFAULT_STRATEGY = "balanced"
LONGEST_LIST = 10_000
_LARGEST_WEIGHT = 1e12
_SLIPS_COMPARED = 5


class Settings(TypedDict, total=False):
    """What can be set alike for one group and for a batch."""

    k: int
    strategy: str | Strategy
    fill: str | Fill | None
    backoff: Backoff
    seen: Seen | None
    only: Iterable[Id] | None
    veto: Iterable[Id] | None


def ask(
    preferences: Preferences,
    members: Iterable[Id],
    *,
    context: Mapping[str, str] | None = None,
    at: Moment | None = None,
    guests: Guests | None = None,
    weights: Mapping[Any, float] | None = None,
    erased: Container[str] = (),
    **settings: Unpack[Settings],
) -> tuple[Case, list[str]]:
    """One group's case, with notices about how the question was understood.

    An erased person is treated exactly like one who was never known.
    """
    data = preferences.data
    preferences, rules, notices = resolve_settings(preferences, **settings)
    visitors = _guest_histories(data, guests, erased)
    named = listed_ids(members)
    names = list(dict.fromkeys([*named, *visitors]))
    if repeated := [name for name, times in Counter(named).items() if times > 1]:
        notices.append(f"{some(map(quoted, repeated))} was named more than once and counts once.")
    if not names:
        known = islice((quoted(name) for name in data.users if name not in erased), 8)
        raise InputError(f"Name at least one member, such as {', '.join(known)}.")
    # A guest's index lies past every index in use, so it has no fitted history.
    first_free = max([len(data.users) - 1, *preferences.histories]) + 1
    indices = {name: first_free + place for place, name in enumerate(visitors)}
    users = [indices[name] if name in indices else find_user(data, name, erased) for name in names]
    preferences = preferences.with_histories({indices[name]: visitors[name] for name in visitors})
    groups = Groups.of([users], *situation(data, context, at))
    batch = Batch(groups, _seat_weights(names, by_id(weights, "weights", '{"ana": 2}')))
    return Case(preferences, batch, rules, tuple(names)), notices


def resolve_settings(
    preferences: Preferences, **settings: Unpack[Settings]
) -> tuple[Preferences, Rules, list[str]]:
    """Check the settings and fill in their defaults."""
    data = preferences.data
    if unknown := sorted(set(settings) - set(Settings.__annotations__)):
        raise TypeError(f"There is no setting {quoted(unknown[0])}.")
    k = settings.get("k", DEFAULT_K)
    if not isinstance(k, numbers.Integral) or k < 1 or min(k, len(data.items)) > LONGEST_LIST:
        raise InputError(f"k is a whole number from 1 to {LONGEST_LIST:,}, not {quoted(k)}.")
    seen = settings.get("seen") or ("keep" if preferences.scorer.keeps_seen else "any")
    backoff = settings.get("backoff", "member")
    for name, value, kind in (("seen", seen, Seen), ("backoff", backoff, Backoff)):
        if value not in (valid := typing.get_args(kind)):
            raise InputError(f"{name} is one of: {', '.join(valid)}; not {quoted(value)}.")
    fill, notices = settings.get("fill"), list[str]()
    rules = Rules(
        strategy=STRATEGIES.parse(settings.get("strategy", DEFAULT_STRATEGY)),
        k=min(int(k), len(data.items)),
        seen=seen,
        fill=None if fill is None else FILLS.parse(fill),
        only=_find_items(data, settings.get("only"), "shortlist", notices),
        veto=_find_items(data, settings.get("veto"), "veto", notices),
    )
    return replace(preferences, backoff=backoff), rules, notices


def situation(
    data: Dataset, context: Mapping[str, str] | None, at: Moment | None
) -> tuple[int, float]:
    """The context code and the time. A time implies a day and slot unless they are given."""
    values, time = {}, math.nan
    if at is not None:
        values = calendar.situation(at, data.contexts)
        time = calendar.moment(at, data.contexts).timestamp()
    stated = by_id(context, "context", '{"day": "saturday"}')
    given = {name: as_id(value) for name, value in stated.items() if value is not None}
    return data.contexts.encode({**values, **given}), time


def find_user(data: Dataset, name: str, erased: Container[str] = ()) -> int:
    if (user := data.users.find(name)) < 0 or name in erased:
        near = did_you_mean(name, (known for known in data.users if known not in erased))
        if name in data.items and not name.isdigit() and name not in erased:
            near = " It is an item. If the people are a survey's columns, head column 1 'item'."
        raise InputError(
            f"{data.name} has no user {quoted(name)}.{near} "
            f"Someone new can join as a guest, with {setting('guests')}.",
            "members",
        )
    return user


def find_item(data: Dataset, name: Id) -> int:
    """An item by id or by title."""
    if (item := data.find_item(as_id(name))) < 0:
        raise InputError(f"{data.name} has no item {quoted(name)}.{_near_items(data, as_id(name))}")
    return item


def _near_items(data: Dataset, name: str) -> str:
    return did_you_mean(name, [*data.items, *filter(None, data.titles)])


def listed_ids(values: Iterable[Id] | Id) -> list[str]:
    """Ids as text. A lone id is a list of one, not of its letters."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [as_id(value) for value in (values if several else [values])]  # type: ignore[union-attr]


def by_id(pairs: Any, name: str, example: str) -> dict[str, Any]:
    """A mapping or a pandas Series as a dict with ids as text. None is an empty one."""
    if pairs is not None and not hasattr(pairs, "items"):
        raise InputError(f"Give {name} as pairs such as {example}, not {quoted(pairs)}.")
    return {} if pairs is None else {as_id(key): value for key, value in pairs.items()}


def guest_ratings(guests: Guests | None) -> dict[str, dict[str, Any]]:
    """Each guest's ratings by item, whether guests come with ratings or by name alone."""
    if not isinstance(guests, Mapping):
        return {name: {} for name in listed_ids(() if guests is None else guests)}
    return {as_id(name): by_id(own, "ratings", '{"Pizza": 5}') for name, own in guests.items()}


def history_of(data: Dataset, ratings: Mapping[Any, float]) -> Feedback:
    """Ratings or amounts by item, checked against the data's scale."""
    low, high = (data.scale.low, data.scale.high) if data.kind == "rating" else (0, _LARGEST_WEIGHT)
    for item, value in ratings.items():
        if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
            raise InputError(
                f"The {data.kind} {quoted(value)} for {quoted(item)} is not a number "
                f"from {low:g} to {high:g}."
            )
    values = {find_item(data, item): value for item, value in ratings.items()}
    nobody = np.zeros(len(values), dtype=np.int32)
    return Feedback.of(nobody, np.array(list(values)), np.array(list(values.values())))


def _guest_histories(
    data: Dataset, guests: Guests | None, erased: Container[str]
) -> dict[str, Feedback]:
    rated = guest_ratings(guests)
    for name in rated:
        if not name:
            raise InputError("A guest needs a name.")
        if name in data.users and name not in erased:
            raise InputError(
                f"{data.name} already has a user {quoted(name)}. "
                "Name them as a member, or give the guest another name."
            )
    return {name: history_of(data, ratings) for name, ratings in rated.items()}


def _seat_weights(names: list[str], given: dict[str, Any]) -> Floats | None:
    if not given:
        return None
    for name, weight in given.items():
        if name not in names:
            raise InputError(
                f"There is a weight for {quoted(name)}, who is not in the group."
                f"{did_you_mean(name, names)}"
            )
        if not isinstance(weight, numbers.Real) or not 0 <= float(weight) <= _LARGEST_WEIGHT:
            raise InputError(
                f"The weight of {quoted(name)} is a number from 0 to {_LARGEST_WEIGHT:g}, "
                f"not {quoted(weight)}."
            )
    return np.array([given.get(name, math.nan) for name in names], dtype=np.float64)


def _find_items(
    data: Dataset, names: Iterable[Id] | None, role: str, notices: list[str]
) -> Ints | None:
    if names is None:
        return None
    found = {name: data.find_item(name) for name in listed_ids(names)}
    if unknown := [name for name, item in found.items() if item < 0]:
        if role == "veto":  # A slip would leave in the very item that it was meant to rule out.
            reject_typos(data, unknown, "veto")
        notices.append(f"Unknown item in the {role}, ignored: {some(map(quoted, unknown))}.")
    return np.array([item for item in found.values() if item >= 0], dtype=np.int32)


def reject_typos(data: Dataset, names: list[str], verb: str) -> None:
    """Refuse what looks like a mistyped item, where passing over it would do harm.

    An app may well name items that are newer than the model, and numbered ids all look alike.
    """
    worded = (n for n in names if not any(map(str.isdigit, n)) and data.find_item(n) < 0)
    for name in islice(worded, _SLIPS_COMPARED):
        if near := _near_items(data, name):
            raise InputError(f"{data.name} has no item {quoted(name)} to {verb}.{near}")
