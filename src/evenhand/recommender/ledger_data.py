"""A data set with a ledger's entries in it, as if its files had held them from the start."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from evenhand.core import calendar
from evenhand.core.arrays import Bools, Ints
from evenhand.core.builder import DatasetBuilder
from evenhand.core.contexts import Contexts, folded
from evenhand.core.dataset import Dataset, Marks
from evenhand.core.reindexing import reindexed
from evenhand.ledger.records import SEEN, WISH, Choice, Erased, ItemDict, Rating
from evenhand.ledger.store import Contents
from evenhand.recommender.histories import reconcile, usable
from evenhand.recommender.origin import Held


def with_ledger(data: Dataset, contents: Contents) -> tuple[Dataset, Held]:
    """The data with every entry in it once, and which entries those are."""
    state = contents.state
    data = with_catalogue(data, state.items)
    builder = DatasetBuilder(with_ratings(data, contents.ratings)).add_users(state.people)
    builder.add_users(list(state.limits), limits=list(state.limits.values()))
    data = builder.add_groups(state.groups).build()
    choices = [choice for choice in contents.choices if choice.item in data.items]
    present = set(_choice_ids(data, choices).tolist())
    if new := [choice for choice in choices if choice.id not in present]:
        builder.add_choices(
            [choice.members for choice in new],
            [choice.item for choice in new],
            times=[choice.time for choice in new],
            contexts=[choice.context for choice in new],
        )
        data = builder.build()
    counts = state.revision, state.head.entries, state.head.ratings, state.last_item
    erasures = tuple(sorted(state.erased.tags))
    return data, Held(state.head.ledger_id, *counts, erasures, _choice_ids(data, choices))


def without_erased(data: Dataset, erased: Erased) -> Dataset:
    """The data without these people, and without the reader's notices, which may quote ids."""
    if not erased:
        return data
    if gone := [name for name in data.users if name in erased]:
        data = DatasetBuilder(data).remove(users=gone).build()
    # A file with no user column is named after its one person.
    name = Dataset.name if PurePath(data.name).stem in gone else data.name
    return replace(data, name=name, notices=())


def without_choices(data: Dataset, gone: Bools) -> Dataset:
    if not gone.any():
        return data
    place = np.append(np.where(gone, -1, np.cumsum(~gone) - 1), -1).astype(np.int32)
    feedback = replace(data.feedback, choice=place[data.feedback.choice])
    return replace(data, feedback=feedback, choices=data.choices.take(np.flatnonzero(~gone)))


def with_catalogue(data: Dataset, items: Mapping[str, ItemDict | None]) -> Dataset:
    """The data with items added, described anew and removed. Its rows are not sorted again."""
    if not items:
        return data
    described = [item for item in items.values() if item is not None]
    catalogue = replace(
        DatasetBuilder().build(),
        items=data.items,
        titles=data.titles,
        item_attributes=data.item_attributes,
    )
    builder = DatasetBuilder(catalogue).add_items(
        [item["item"] for item in described],
        titles=[item["title"] for item in described],
        attributes=[item["attributes"] for item in described],
    )
    if gone := [name for name in items if items[name] is None]:
        builder.remove(items=gone)
    catalogue = builder.build()
    data = reindexed(data, data.users, catalogue.items)
    return replace(data, titles=catalogue.titles, item_attributes=catalogue.item_attributes)


def with_ratings(data: Dataset, entries: Sequence[Rating], derive: bool = True) -> Dataset:
    """The data with everyone's feedback. With `derive`, times give day and slot, as in a file."""
    by_member = defaultdict[str, list[Rating]](list)
    for entry in entries:
        if usable(data, entry):
            by_member[entry.member].append(entry)
    kept, added = np.ones(len(data.feedback), np.bool_), list[Rating]()
    for name, own in by_member.items():
        changes = reconcile(data, data.users.find(name), own)
        kept[changes.dropped] = False
        added += changes.added
    builder = DatasetBuilder(
        _keeping_apart(replace(data, feedback=data.feedback.take(kept)), added)
    )
    builder.add_users(list(by_member))
    # An amount of 0 is no feedback, as in a file.
    if new := [e for e in added if e.kind == data.kind and (e.value or e.kind == "rating")]:
        members, items, contexts, times, _, values = zip(*new, strict=True)
        builder.add_feedback(members, items, values, times=times, contexts=contexts, derive=derive)
    data = builder.build()
    seen, wishes = ([entry for entry in added if entry.kind == kind] for kind in (SEEN, WISH))
    return replace(
        data, seen=with_marks(data, data.seen, seen), wishes=with_marks(data, data.wishes, wishes)
    )


def with_marks(data: Dataset, marks: Marks | None, entries: Sequence[Rating]) -> Marks | None:
    if not entries:
        return marks
    user = data.users.find_all(entry.member for entry in entries)
    item = data.items.find_all(entry.item for entry in entries)
    if marks is not None:
        user, item = np.append(marks.user, user), np.append(marks.item, item)
    return Marks(*np.ascontiguousarray(np.unique([user, item], axis=1)))


def _keeping_apart(data: Dataset, added: list[Rating]) -> Dataset:
    """A day or slot that an entry states keeps ratings apart, as such a column in a file does."""
    stated = {folded(name) for entry in added for name in entry.context} & set(calendar.VALUES)
    if not stated:
        return data
    incidental = tuple(name for name in data.contexts.incidental if name not in stated)
    data = replace(data, contexts=replace(data.contexts, incidental=incidental))
    named = Contexts(tuple(calendar.dimension_of(name, [], {}) for name in sorted(stated)))
    return DatasetBuilder(data).add(replace(DatasetBuilder().build(), contexts=named)).build()


def _choice_ids(data: Dataset, choices: list[Choice]) -> Ints:
    """For each of the data's choices, the id of the ledger's that it is a copy of, or 0."""
    copies = copies_of(choices, data, np.arange(len(data.choices)))
    ids = np.zeros(len(data.choices), np.int64)
    for choice, row in zip(choices, copies, strict=True):
        if row >= 0:
            ids[row] = choice.id
    return ids


def copies_of(choices: Sequence[Choice], data: Dataset, rows: Ints) -> list[int]:
    """For each choice, a row of the data's log with its item, time and members, or -1.

    Only these rows are looked at, and each stands for one choice at most.
    """
    waiting, groups, users = defaultdict[object, list[int]](list), data.choices.groups, data.users
    for row in rows[np.isin(groups.time[rows], [choice.time for choice in choices])][::-1].tolist():
        # Someone who was erased is gone from the ledger's entry too.
        members = (users[u] for u in groups.members_of(row).tolist() if users.find(users[u]) == u)
        waiting[data.items[data.choices.item[row]], groups.time[row], *sorted(members)].append(row)
    same = (waiting[choice.item, choice.time, *choice.members] for choice in choices)
    return [left.pop() if left else -1 for left in same]
