"""Turn a question in users' ids and words into the engine's indices, or say what is wrong."""

import math
import numbers
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, cast

import numpy as np

from evenhand.core import calendar
from evenhand.core.arrays import Floats
from evenhand.core.calendar import Moment
from evenhand.core.conditions import check_conditions
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, blaming, did_you_mean, quoted, setting
from evenhand.core.feedback import Feedback
from evenhand.core.groups import Groups
from evenhand.core.ids import as_id
from evenhand.core.words import some
from evenhand.engine.case import Case
from evenhand.engine.item_names import find_item, find_items
from evenhand.engine.query import Query
from evenhand.engine.request import Batch, Rules
from evenhand.engine.resolve_conditions import resolve_limits, resolve_list_rules
from evenhand.preferences.filling import FILLS
from evenhand.preferences.utilities import Preferences
from evenhand.strategies import STRATEGIES

LONGEST_LIST = 10_000
_LARGEST_WEIGHT = 1e12


def resolve(preferences: Preferences, query: Query) -> tuple[Case, list[str]]:
    """One group's case, with notices about how the query was understood."""
    data = preferences.data
    notices: list[str] = []
    visitors = _guest_histories(data, cast("Any", query.guests) or {})
    named = cast("tuple[str, ...]", query.members)
    names = list(dict.fromkeys([*named, *visitors]))
    if repeated := [name for name, times in Counter(named).items() if times > 1]:
        notices.append(f"{some(map(quoted, repeated))} was named more than once and counts once.")
    if not names:
        known = ", ".join(map(quoted, islice(data.members, 8)))
        raise InputError(f"Name at least one member{known and ', such as '}{known}.", "members")
    # A guest's index lies past every index in use, so it has no fitted history.
    first_free = max([len(data.users) - 1, *preferences.histories]) + 1
    indices = {name: first_free + place for place, name in enumerate(visitors)}
    users = [indices[name] if name in indices else find_user(data, name) for name in names]
    preferences = preferences.with_histories({indices[name]: visitors[name] for name in visitors})
    seats = dict(zip(names, users, strict=True))
    preferences, rules, more = resolve_rules(preferences, query, seats)
    groups = Groups.of([users], *situation(data, query.context, query.at))
    until = None if query.at is None else np.array([calendar.day_end(query.at, data.contexts)])
    batch = Batch(groups, _seat_weights(seats, query.weights), until=until)
    return Case(preferences, batch, rules, tuple(names)), [*more, *notices]


def resolve_rules(
    preferences: Preferences, query: Query, seats: Mapping[str, int] | None = None
) -> tuple[Preferences, Rules, list[str]]:
    """The part of a query that holds for any group: checked, and with its defaults filled in.

    With `seats`, the members of one group by name, a limit for anyone else is an error.
    """
    data, notices = preferences.data, list[str]()
    with blaming("strategy"):
        strategy = STRATEGIES.parse(query.strategy)
    with blaming("fill"):
        fill = None if query.fill is None else FILLS.parse(query.fill)
    with blaming("where"):
        where = check_conditions(data, query.where or ())
    # What a household has all seen is why it brought in a community's ratings.
    keeps_seen = preferences.scorer.keeps_seen and len(data.members) == len(data.users)
    find = partial(find_user, data) if seats is None else partial(_seat, seats, "limit")
    rules = Rules(
        strategy=strategy,
        k=list_length(data, query.k),
        seen=query.seen or ("keep" if keeps_seen else "any"),
        fill=fill,
        only=find_items(data, query.only, "only", notices),
        veto=find_items(data, query.veto, "veto", notices),
        where=where,
        limits=resolve_limits(data, query.limits, find),
        list_rules=resolve_list_rules(preferences, query, notices),
    )
    if query.backoff != preferences.backoff:
        preferences = replace(preferences, backoff=query.backoff)
    return preferences, rules, notices


def resolve_settings(
    preferences: Preferences, **query: Any
) -> tuple[Preferences, Rules, list[str]]:
    """`resolve_rules`, for a query given as keywords."""
    return resolve_rules(preferences, Query(**query))


def list_length(data: Dataset, k: Any) -> int:
    """The k that was asked for, or the catalogue's size if that is less."""
    if not isinstance(k, numbers.Integral) or k < 1 or min(int(k), len(data.items)) > LONGEST_LIST:
        valid = f"a whole number from 1 to {LONGEST_LIST:,}"
        raise InputError(f"{setting('k')} is {valid}, not {quoted(k)}.")
    return min(int(k), max(len(data.items), 1))


def situation(
    data: Dataset, context: Mapping[str, str] | None, at: Moment | None
) -> tuple[int, float]:
    """The context code and the time. A time implies a day and slot unless they are given."""
    values, time = {}, math.nan
    if at is not None:
        with blaming("at"):
            values = calendar.situation(at, data.contexts)
            time = calendar.moment(at, data.contexts).timestamp()
    stated = Query(context=context).context or {} if context is not None else {}
    given = {name: as_id(value) for name, value in stated.items() if value is not None}
    with blaming("context"):
        return data.contexts.encode({**values, **given}), time


def find_user(data: Dataset, name: str) -> int:
    if (user := data.users.find(name)) < 0:
        near = did_you_mean(name, data.members)
        if name in data.items and not name.isdigit():
            near = " It is an item. If the people are a survey's columns, head column 1 'item'."
        raise InputError(
            f"{data.name} has no user {quoted(name)}.{near} "
            f"Someone new can join as a guest, with {setting('guests')}.",
            "members",
        )
    return user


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
    data: Dataset, rated: Mapping[str, Mapping[str, float]]
) -> dict[str, Feedback]:
    for name in rated:
        if not name:
            raise InputError("A guest needs a name.", "guests")
        if name in data.users:
            raise InputError(
                f"{data.name} already has a user {quoted(name)}. "
                "Name them as a member, or give the guest another name.",
                "guests",
            )
    return {name: history_of(data, ratings) for name, ratings in rated.items()}


def _seat(seats: Mapping[str, int], what: str, name: str) -> int:
    if name not in seats:
        near = did_you_mean(name, seats)
        raise InputError(f"There is a {what} for {quoted(name)}, who is not in the group.{near}")
    return seats[name]


def _seat_weights(names: Mapping[str, int], given: Mapping[str, Any] | None) -> Floats | None:
    if not given:
        return None
    for name, weight in given.items():
        with blaming("weights"):
            _seat(names, "weight", name)
        if not isinstance(weight, numbers.Real) or not 0 <= float(weight) <= _LARGEST_WEIGHT:
            raise InputError(
                f"The weight of {quoted(name)} is a number from 0 to {_LARGEST_WEIGHT:g}, "
                f"not {quoted(weight)}.",
                "weights",
            )
    return np.array([given.get(name, math.nan) for name in names], dtype=np.float64)
