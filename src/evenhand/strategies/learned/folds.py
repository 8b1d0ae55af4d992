"""Hide choices from the data, together with the feedback that would give them away."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.core.dataset import Choices, Dataset
from evenhand.preferences.log import ChoiceLog
from evenhand.preferences.memo import NumberMemo, SharedMemo
from evenhand.preferences.utilities import Preferences
from evenhand.splitting.leakage import Leakage
from evenhand.strategies.learned.record import identities

FOLDS = 5
"""A fold hides about one in this many of a group's choices, or fewer."""


def folds(
    preferences: Preferences, most: int, random: np.random.Generator
) -> Iterator[tuple[Choices, Dataset, Preferences]]:
    """At most `most` choices in folds, each with the data and preferences that lack it."""
    choices = preferences.data.choices
    identity = identities(choices.groups)
    # Sorted by content first, so that the draw does not depend on the order of the log.
    rows = np.lexsort(
        (choices.rating, choices.groups.time, choices.groups.context, choices.item, identity)
    )
    chosen = rows[choices.chosen[rows]]
    drawn = _in_turns(random.permutation(chosen), identity)[:most]
    # Dealt group by group, so that a group with a short past loses one choice at a time.
    drawn = drawn[np.argsort(identity[drawn], kind="stable")]
    share = np.mean(
        np.bincount(identity[drawn])[identity[drawn]] / np.bincount(identity)[identity[drawn]]
    )
    count = min(len(drawn), math.ceil(FOLDS * share))
    leakage = Leakage(preferences.data)
    for fold in range(count):
        hidden = drawn[fold::count]
        kept = rows[~np.isin(rows, hidden)]
        yield choices.take(hidden), *_without(preferences, kept, leakage.of(hidden))


def _in_turns(rows: Ints, identity: Ints) -> Ints:
    """Every group's first row, then every second one, so that busy groups do not fill a sample."""
    order = np.argsort(identity[rows], kind="stable")
    group = identity[rows[order]]
    turn = np.empty(len(rows), dtype=np.int64)
    turn[order] = np.arange(len(rows)) - np.searchsorted(group, group)
    return rows[np.argsort(turn, kind="stable")]


def _without(preferences: Preferences, kept: Ints, leaked: Bools) -> tuple[Dataset, Preferences]:
    data = preferences.data
    feedback = data.feedback.take(~leaked)
    feedback = replace(feedback, choice=np.full_like(feedback.choice, -1))
    data = replace(data, choices=data.choices.take(kept), feedback=feedback)
    if leaked.any() and len(feedback):
        refitted = Preferences.of(preferences.scorer.fit(data))
        return data, replace(refitted, backoff=preferences.backoff)
    # The utilities stand, but remembered influence was counted with the hidden choices.
    numbers = NumberMemo(len(data.users))
    return data, replace(
        preferences, log=ChoiceLog(data.choices), numbers=numbers, shared=SharedMemo()
    )
