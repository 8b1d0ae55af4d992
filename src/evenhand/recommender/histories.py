"""A person's entries in a ledger, set against their rows in a data set.

Answers between refits and the refit itself both go through `reconcile`. An entry that the data
already has changes nothing, so each counts once, however it got there.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.core import calendar
from evenhand.core.arrays import Ints
from evenhand.core.contexts import Contexts, folded
from evenhand.core.dataset import Dataset
from evenhand.core.feedback import Feedback
from evenhand.ledger.records import SEEN, WISH, WITHDRAWAL, Rating, in_force


class Changes(NamedTuple):
    dropped: list[int]
    """Rows of the data's feedback that were replaced or withdrawn."""
    added: list[Rating]
    """Entries that the data lacks."""


def usable(data: Dataset, entry: Rating) -> bool:
    """Whether the data has the entry's item, and feedback of its kind and scale."""
    on_scale = entry.kind != "rating" or data.scale.low <= entry.value <= data.scale.high
    return (
        entry.kind in (data.kind, SEEN, WISH, WITHDRAWAL) and on_scale and entry.item in data.items
    )


def known_part(contexts: Contexts, values: dict[str, str]) -> dict[str, str]:
    """The part of a context that these contexts can express."""
    if not values:
        return values
    dimensions = {folded(dimension.name): dimension for dimension in contexts.dimensions}
    return {
        name: value
        for name, value in values.items()
        if folded(name) in dimensions and dimensions[folded(name)].has(value)
    }


def own_rows(data: Dataset, user: int) -> Ints:
    """A user's rows of feedback. Someone whom the data lacks has none."""
    fitted = 0 <= user < len(data.users)
    return np.arange(*(data.user_offsets[user : user + 2] if fitted else (0, 0)))


def reconcile(data: Dataset, user: int, entries: Sequence[Rating]) -> Changes:
    """What one person's usable entries, in the order of recording, change in their rows."""
    fitted, rows = data.feedback, own_rows(data, user)
    items = {name: data.items.find(name) for name in {entry.item for entry in entries}}
    unmatched: dict[int, list[int]] = {item: [] for item in items.values()}
    for row in rows[np.isin(fitted.item[rows], list(unmatched))].tolist():
        unmatched[int(fitted.item[row])].append(row)

    def in_its_context(entry: Rating) -> list[int]:
        theirs = unmatched[items[entry.item]]
        return [row for row in theirs if _same_context(data, row, entry.context)]

    def same_event(entry: Rating) -> list[int]:
        if entry.kind != data.kind:
            return []
        theirs = in_its_context(entry) if entry.kind == "rating" else unmatched[items[entry.item]]
        return [
            r for r in theirs if fitted.time[r] == entry.time and fitted.value[r] == entry.value
        ]

    changes, pending, matched = Changes([], []), [], []
    for entry in in_force(entries):
        if same := same_event(entry):
            unmatched[items[entry.item]].remove(same[0])
            matched += [entry] if len(same) > 1 else []
        else:
            pending.append(entry)
    # Each export holds the earlier ones' rows again, so data that was given two has them twice.
    for entry in matched:
        for row in same_event(entry):
            unmatched[items[entry.item]].remove(row)
            changes.dropped.append(row)
    for entry in (entry for entry in entries if entry.kind == WITHDRAWAL):
        theirs = unmatched[items[entry.item]]
        for row in in_its_context(entry) if entry.context else list(theirs):
            if not fitted.time[row] > entry.time:
                theirs.remove(row)
                changes.dropped.append(row)
    for entry in pending:
        replaced = in_its_context(entry) if entry.kind == "rating" else []
        if not any(fitted.time[row] > entry.time for row in replaced):
            changes.dropped.extend(replaced)
            changes.added.append(entry)
    return changes


def history(data: Dataset, user: int, changes: Changes) -> Feedback:
    """The person's rows after the changes. The data must know the new entries' contexts."""
    old = data.feedback.take(np.setdiff1d(own_rows(data, user), changes.dropped))
    new = [entry for entry in changes.added if entry.kind == data.kind]
    item = np.append(old.item, data.items.find_all(entry.item for entry in new))
    contexts = np.array([data.contexts.encode(entry.context) for entry in new], np.int64)
    return Feedback.of(
        np.full(len(item), user),
        item,
        np.append(old.value, [entry.value for entry in new]),
        np.append(old.context, contexts),
        np.append(old.time, [entry.time for entry in new]),
    )


def _same_context(data: Dataset, row: int, context: dict[str, str]) -> bool:
    """A day and slot that merely follow from the row's timestamp do not set it apart."""
    code, time = data.feedback.context[row], float(data.feedback.time[row])
    stated, given = _pairs(data.contexts.decode(code)), _pairs(context)
    if given == stated or math.isnan(time) or not given <= stated:
        return given == stated
    incidental = {pair for pair in stated if pair[0] in data.contexts.incidental}
    if stated - incidental <= given:
        return True
    return stated - incidental - _pairs(calendar.situation(time, data.contexts)) <= given


def _pairs(context: dict[str, str]) -> set[tuple[str, str]]:
    return {(folded(name), folded(value)) for name, value in context.items()}
