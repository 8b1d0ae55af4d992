"""Which items a group may be given. Each rule has a name, so that why-not can say which applied."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, owners_of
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


def drop_seen(eligible: Bools, preferences: Preferences, groups: Groups, seen: Seen) -> None:
    """Clear the items that any member, or every member, already knows."""
    if seen == "any":
        preferences.clear_seen(eligible, groups.members, groups.owners)
    elif seen == "all":
        eligible &= np.logical_or.reduceat(preferences.unseen(groups.members), groups.offsets[:-1])


def _veto(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    if rules.veto is not None:
        eligible[:, rules.veto] = False


def _shortlist(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    if rules.only is not None:
        eligible &= np.isin(np.arange(eligible.shape[1]), rules.only)
    if batch.candidates is not None:
        shortlisted = np.zeros_like(eligible)
        shortlisted[owners_of(batch.candidates[0]), batch.candidates[1]] = True
        eligible &= shortlisted


def _availability(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    if preferences.data.availability is not None:
        eligible &= preferences.data.available(batch.groups.time)


def _seen(eligible: Bools, preferences: Preferences, batch: Batch, rules: Rules) -> None:
    drop_seen(eligible, preferences, batch.groups, rules.seen)


RULES: dict[str, EligibilityRule] = {
    "veto": _veto,
    "shortlist": _shortlist,
    "availability": _availability,
    "seen": _seen,
}
PERSONAL_RULES = ("seen",)
"""Rules that tell something of a member, and that a basic answer therefore does not name."""
