"""Contextual influence: how often a member's groups chose one of their favourites (eq. 3.5)."""

from functools import partial

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute import ranking
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.groups import Groups
from evenhand.preferences.log import ChoiceLog
from evenhand.preferences.utilities import Preferences, by_context

_CELLS = 2**20
# The memo holds one integer per user, so a tally is packed as (wins << _BITS) + choices.
_BITS = 32


def influences(preferences: Preferences, groups: Groups, k: int, prior: float = 0.0) -> Floats:
    """Each seat's influence; NaN throughout a group none of whose members is in the log.

    A member with no choices in the context takes their universal influence, else the mean of the
    other members'. `prior` adds that many won and that many lost choices to each tally.
    """
    contexts = preferences.group_contexts(groups).repeat(groups.sizes)
    wins, choices = tallies(preferences, groups.members, contexts, k)
    if len(retry := np.flatnonzero((choices == 0) & (contexts != UNIVERSAL))):
        universal = np.full(len(retry), UNIVERSAL, dtype=np.int64)
        wins[retry], choices[retry] = tallies(preferences, groups.members[retry], universal, k)
    logged = choices > 0
    influence: Floats = (wins + prior) / np.where(logged, choices + 2 * prior, np.nan)
    if logged.all():
        return influence
    total = np.bincount(groups.owners, weights=np.nan_to_num(influence))
    count = np.bincount(groups.owners, weights=logged)
    return np.where(logged, influence, (total / np.where(count > 0, count, np.nan))[groups.owners])


def tallies(preferences: Preferences, users: Ints, contexts: Ints, k: int) -> tuple[Ints, Ints]:
    """For each user and context: the choices that went their way, and all that they attended."""
    packed = np.zeros(len(users), dtype=np.int64)
    for context, seats in by_context(contexts):
        if len(preferences.log.choices):
            count = partial(_tally, preferences, preferences.log, context, k)
            key = ("influence", context, k, preferences.backoff)
            packed[seats] = preferences.remembered(key, users[seats], count)
        if len(preferences.recent.choices):
            packed[seats] += _tally(preferences, preferences.recent, context, k, users[seats])
    return packed >> _BITS, packed & (2**_BITS - 1)


def _tally(preferences: Preferences, log: ChoiceLog, context: int, k: int, users: Ints) -> Ints:
    data, choices = preferences.data, log.choices
    place, row = log.chosen_in(users, context, data.contexts)
    won = np.empty(len(row), dtype=np.bool_)
    step = max(1, _CELLS // len(data.items))
    for start in range(0, len(row), step):
        part = slice(start, start + step)
        who = users[place[part]]
        used = preferences.scored_in(who, np.full(len(who), context, dtype=np.int64))
        table, known, rows = preferences.utilities(who, used)
        available = data.available(choices.groups.time[row[part]])
        won[part] = ranking.ranks(table, known, rows, available, choices.item[row[part]]) < k
    wins = np.bincount(place[won], minlength=len(users))
    return (wins << _BITS) + np.bincount(place, minlength=len(users))
