"""Put feedback and choices in their one order, whatever order the rows came in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Ints, offsets_of, owners_of
from evenhand.core.contexts import Contexts
from evenhand.core.dataset import Choices
from evenhand.core.feedback import Feedback
from evenhand.core.frames import rows_of
from evenhand.core.groups import Groups
from evenhand.core.ordering import sorted_order
from evenhand.core.threads import taken


def sorted_feedback(rows: Feedback) -> Feedback:
    return _gathered(rows, _order(rows, rows.context))


def _gathered(rows: Feedback, order: Ints) -> Feedback:
    """The rows in an order that goes by user first."""
    user = owners_of(offsets_of(np.bincount(rows.user)))
    rest = rows.item, rows.value, rows.context, rows.time, rows.choice
    return Feedback(user, *rows_of(rest, order))


def merged_ratings(
    rows: Feedback, contexts: Contexts, batch: Ints | None = None
) -> tuple[Feedback, Ints, Ints]:
    """One rating for each user, item and context, sorted; then the rows replaced, and averaged.

    The latest rating stands, and any time is later than none. Among equally late ones, those of
    the highest `batch` stand, and are averaged.
    """
    keys = contexts.rating_keys(rows.context)
    order = _order(rows, keys)
    first = np.arange(len(rows)) == 0
    rows = _gathered(rows, order)
    first[1:] = (rows.user[1:] != rows.user[:-1]) | (rows.item[1:] != rows.item[:-1])
    if first.all():  # No context had a say in the order, so it is the final one.
        return rows, order[:0], order[:0]
    first[1:] |= np.diff(keys[order]) != 0
    if first.all():
        return sorted_feedback(rows), order[:0], order[:0]
    starts, run = np.flatnonzero(first), np.cumsum(first) - 1
    time = np.nan_to_num(rows.time, nan=-np.inf)
    standing = time == np.maximum.reduceat(time, starts)[run]
    if batch is not None:
        batch = np.where(standing, batch[order], -1)
        standing = batch == np.maximum.reduceat(batch, starts)[run]
    mean = np.bincount(run, rows.value * standing) / np.bincount(run, standing)
    stood = np.flatnonzero(standing)
    leads = np.diff(run[stood], prepend=-1) > 0
    # Rows that stand together may differ in a context that does not keep them apart.
    context = np.minimum.reduceat(np.where(standing, rows.context, 2**62), starts)
    kept = replace(rows.take(stood[leads]), value=mean, context=context)
    return sorted_feedback(kept), order[~standing], order[stood[~leads]]


def _order(rows: Feedback, context: Ints) -> Ints:
    return sorted_order([rows.user, rows.item, context], [rows.time, rows.value, rows.choice])


def joined_choices(parts: Sequence[Choices]) -> Choices:
    columns = [(part.item, part.rating, part.chosen) for part in parts]
    groups = Groups.joined([part.groups for part in parts])
    return Choices(groups, *map(np.concatenate, zip(*columns, strict=True)))


def with_sorted_choices(rows: Feedback, choices: Choices) -> tuple[Feedback, Choices]:
    """The choices in order, and the feedback pointing at their new places."""
    if not len(choices):
        return rows, choices
    order = choice_order(choices)
    place = np.full(len(order) + 1, -1, np.int32)
    place[order] = np.arange(len(order))
    return replace(rows, choice=taken(place, rows.choice)), choices.take(order)


def choice_order(choices: Choices, candidates: Groups | None = None) -> Ints:
    """By time and then by content, so that the order of a file's rows leaves no trace."""
    groups = choices.groups
    if not len(choices):
        return np.empty(0, np.int64)
    # Halved, so that the distance between two of them is an int64 too.
    sets = [fingerprints(each) >> 1 for each in (groups, candidates) if each is not None]
    first = groups.members[groups.offsets[:-1]]
    content = (groups.time, first, sets[0], choices.item, groups.context, choices.rating)
    return sorted_order([np.zeros(len(choices), np.int32)], [*content, *sets[1:]])


def fingerprints(groups: Groups) -> Ints:
    """A number for each group that depends on who is in it and on nothing else."""
    # The sum of a 64-bit mix (SplitMix64) of each member's index.
    mixed = (groups.members.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(np.add.reduceat(mixed, groups.offsets[:-1]).astype(np.int64))
