"""Members' records, put in the indices of one model."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from evenhand.core import calendar
from evenhand.core.contexts import Contexts, folded
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.feedback import Feedback
from evenhand.core.groups import Groups
from evenhand.ledger.records import Choice, Rating, Record
from evenhand.preferences.log import ChoiceLog
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.sequential import Past


@dataclass(frozen=True, eq=False)
class LedgerOverlay:
    histories: dict[int, Feedback]
    recent: ChoiceLog
    past: Past
    foreign: bool
    """Whether some entry names an item, a context or a scale that the model lacks."""

    @classmethod
    def of(
        cls, fitted: Preferences, records: tuple[Record, ...], users: tuple[int, ...]
    ) -> "LedgerOverlay":
        data, seats = fitted.data, list(zip(records, users, strict=True))
        usable = {user: [r for r in record.ratings if _fits(data, r)] for record, user in seats}
        choices = {choice.id: choice for record in records for choice in record.choices}
        known = [choice for _, choice in sorted(choices.items()) if choice.item in data.items]
        return cls(
            {user: _history(data, user, ratings) for user, ratings in usable.items() if ratings},
            _log(fitted, known, {record.name: user for record, user in seats if record}),
            Past.together([record.past for record in records]),
            len(known) < len(choices)
            or any(len(usable[user]) < len(record.ratings) for record, user in seats),
        )


def _log(fitted: Preferences, choices: list[Choice], users: dict[str, int]) -> ChoiceLog:
    """The choices that the model was not fitted on. A fitted one has the same item and second."""
    data, log = fitted.data, fitted.log.choices
    asked = np.array(list(users.values()), dtype=np.int32)
    place, row = fitted.log.attended(asked)
    columns = asked[place], log.item[row], log.groups.time[row]
    unmatched = Counter(zip(*(column.tolist() for column in columns), strict=True))
    members, items, contexts, times = [], [], [], []
    for choice in choices:
        item = data.items.find(choice.item)
        keys = [(users[name], item, choice.time) for name in choice.members if name in users]
        if any(unmatched[key] > 0 for key in keys):
            unmatched.subtract(keys)
            continue
        present = (users.get(name, data.users.find(name)) for name in choice.members)
        members.append(sorted(user for user in present if user >= 0))
        items.append(item)
        contexts.append(data.contexts.encode(_known_part(data.contexts, choice.context)))
        times.append(choice.time if choice.timed else math.nan)
    groups, unrated = Groups.of(members, contexts, times), np.full(len(items), math.nan)
    return ChoiceLog(Choices(groups, np.array(items, np.int32), unrated, np.isnan(unrated)))


def _history(data: Dataset, user: int, ratings: list[Rating]) -> Feedback:
    """The fitted rows with the new ones: a later rating replaces, and amounts add up."""
    span = data.user_offsets[user : user + 2] if user < len(data.users) else (0, 0)
    old = data.feedback.take(np.arange(*span))
    rows: dict[int, list[tuple[float, int, float]]] = {}
    columns = (column.tolist() for column in (old.item, old.value, old.context, old.time))
    for item, *row in zip(*columns, strict=True):
        rows.setdefault(item, []).append(tuple(row))
    unmatched = Counter((item, value, time) for item in rows for value, _, time in rows[item])
    for rating in ratings:
        item, context = data.items.find(rating.item), data.contexts.encode(rating.context)
        held = rows.setdefault(item, [])
        if data.kind == "rating":
            same = [row for row in held if _same_context(data.contexts, context, *row[1:])]
            if any(time > rating.time for _, _, time in same):
                continue
            held[:] = [row for row in held if row not in same]
        elif unmatched[item, rating.value, rating.time]:
            unmatched[item, rating.value, rating.time] -= 1
            continue
        held.append((rating.value, context, rating.time))
    flat = [(user, item, *row) for item, held in rows.items() for row in held]
    return Feedback.of(*map(np.array, zip(*flat, strict=True)))


def _same_context(contexts: Contexts, new: int, old: int, time: float) -> bool:
    """A day and slot that merely follow from the old row's timestamp do not set it apart."""
    if new == old or math.isnan(time):
        return new == old
    implied = calendar.situation(time, contexts).items()
    stated, given = contexts.decode(old).items(), contexts.decode(new).items()
    return stated - implied <= given <= stated


def _known_part(contexts: Contexts, values: dict[str, str]) -> dict[str, str]:
    dimensions = {folded(dimension.name): dimension for dimension in contexts.dimensions}
    return {
        name: value
        for name, value in values.items()
        if folded(name) in dimensions and dimensions[folded(name)].has(value)
    }


def _fits(data: Dataset, rating: Rating) -> bool:
    in_scale = data.kind != "rating" or data.scale.low <= rating.value <= data.scale.high
    in_context = _known_part(data.contexts, rating.context) == rating.context
    return rating.kind == data.kind and rating.item in data.items and in_scale and in_context
