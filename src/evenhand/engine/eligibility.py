"""Which items a group may be given. Each rule has a name, so that why-not can say which applied."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, owners_of
from evenhand.core.conditions import items_meeting, parse_conditions
from evenhand.core.cuts import Cut
from evenhand.core.dataset import Dataset
from evenhand.core.groups import Groups
from evenhand.engine.query import Seen
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.utilities import Preferences

EligibilityRule: TypeAlias = Callable[[Bools, Preferences, Batch, Rules], None]
"""Clears, in a groups x items mask, what the rule shuts out."""


def eligible_items(preferences: Preferences, batch: Batch, rules: Rules, *names: str) -> Bools:
    """Groups x items: what passes the named rules, or else all of them."""
    eligible = np.ones((len(batch), len(preferences.data.items)), dtype=np.bool_)
    for name in names or RULES:
        RULES[name](eligible, preferences, batch, rules)
    return eligible


def excluding_rules(preferences: Preferences, batch: Batch, rules: Rules, item: int) -> list[str]:
    """The names of the rules that shut an item out for the first group."""
    return [name for name in RULES if not eligible_items(preferences, batch, rules, name)[0, item]]


def standing_limits(data: Dataset, user: int) -> tuple[Cut, ...]:
    """The conditions that hold whenever this person is in a group. A guest has none."""
    return parse_conditions(data.limits.get(data.users[user], ())) if user < len(data.users) else ()


def limits_of(data: Dataset, rules: Rules, user: int) -> tuple[Cut, ...]:
    """A member's standing limits, and those that the query gives for them."""
    return (*standing_limits(data, user), *rules.limits.get(user, ()))


def drop_seen(eligible: Bools, preferences: Preferences, groups: Groups, seen: Seen) -> None:
    """Clear the items that any member, or every member, already knows."""
    if seen == "any":
        preferences.clear_seen(eligible, groups.members, groups.owners)
    elif seen == "all":
        eligible &= np.logical_or.reduceat(preferences.unseen(groups.members), groups.offsets[:-1])


def _veto(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    if rules.veto is not None:
        eligible[:, rules.veto] = False
    for row, own in zip(eligible, batch.own, strict=False):
        if own.veto is not None:
            row[own.veto] = False


def _shortlist(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    if rules.only is not None:
        eligible &= np.isin(np.arange(eligible.shape[1]), rules.only)
    for row, own in zip(eligible, batch.own, strict=False):
        if own.only is not None:
            kept = own.only[row[own.only]]
            row[:], row[kept] = False, True
    if batch.candidates is not None:
        shortlisted = np.zeros_like(eligible)
        shortlisted[owners_of(batch.candidates[0]), batch.candidates[1]] = True
        eligible &= shortlisted


def _availability(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    times, items = batch.groups.time, eligible.shape[1]
    if (schedule := preferences.data.availability) is None or np.isnan(times).all():
        return
    available = schedule.at(times, items)
    for end in () if batch.until is None else np.unique(batch.until[~np.isnan(batch.until)]):
        same_day = batch.until == end
        available[same_day] = schedule.during(times[same_day][0], end, items)
    eligible &= available


def _where(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    if rules.where:
        eligible &= items_meeting(preferences.data, rules.where)
    _keep_meeting(eligible, preferences.data, enumerate(own.where for own in batch.own))


def _limit(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    data, groups = preferences.data, batch.groups
    if rules.limits or data.limits:
        limits = (limits_of(data, rules, user) for user in groups.members.tolist())
        _keep_meeting(eligible, data, zip(groups.owners.tolist(), limits, strict=True))


def _keep_meeting(
    eligible: Bools, data: Dataset, asked: Iterable[tuple[int, tuple[Cut, ...]]]
) -> None:
    """Apply each group's conditions. Those that several groups share are worked out once."""
    askers: dict[Cut, list[int]] = {}
    for group, conditions in asked:
        for condition in conditions:
            askers.setdefault(condition, []).append(group)
    for condition, groups in askers.items():
        met = items_meeting(data, [condition])
        for group in groups:
            eligible[group] &= met


def _budget(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    for budget in rules.list_rules.budgets:
        eligible &= budget.costs <= budget.total


def _seen(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    drop_seen(eligible, preferences, batch.groups, rules.seen)


RULES: dict[str, EligibilityRule] = {
    "veto": _veto,
    "shortlist": _shortlist,
    "availability": _availability,
    "where": _where,
    "limit": _limit,
    "budget": _budget,
    "seen": _seen,
}
PERSONAL_RULES = ("seen",)
"""Rules that tell something of a member, and that a basic answer therefore does not name."""
