"""Which known items stay eligible under evaluation, and what conditions rule out.

Dropping what members know is right where groups look for something new. Where they choose what a
member has already rated, it would rule out the very item that is held out.
"""

from dataclasses import replace

import numpy as np

from evenhand.core.arrays import offsets_of, owners_of, take_ragged
from evenhand.core.dataset import Dataset
from evenhand.core.errors import setting
from evenhand.engine.chunks import chunks
from evenhand.engine.eligibility import RULES, drop_seen, eligible_items
from evenhand.engine.request import Rules
from evenhand.evaluation.measuring import Likes, Trials
from evenhand.evaluation.protocol import Protocol
from evenhand.preferences.utilities import Preferences
from evenhand.splitting.leakage import Leakage
from evenhand.splitting.pairs import pair_codes
from evenhand.splitting.splits import choice_units

_OFTEN = 0.1
_KEEP = setting("seen", "keep")


def with_seen_rule(
    rules: Rules, asked: bool, protocol: Protocol, preferences: Preferences
) -> tuple[Rules, list[str]]:
    """The rules to evaluate under, decided from training data alone, and notices about them."""
    if protocol.kind == "sampled" or rules.seen == "keep":
        return rules, []
    keeping = replace(rules, seen="keep")
    if protocol.kind == "candidates":
        return keeping, [f"Every candidate is ranked, so {setting('seen')} has no effect."] * asked
    if not asked:
        if not protocol.train.choices.chosen.any():
            return keeping, [
                f"Items that members know stay eligible; {setting('seen', 'any')} drops them."
            ]
        if (share := familiar_share(protocol.train)) >= _OFTEN:
            return keeping, [
                f"In training, {share:.0%} of the groups' choices were of an item that a member "
                f"already knew, so known items stay eligible. Recommend with {_KEEP} to match."
            ]
    lost, trials, items = 0, protocol.trials, len(protocol.train.items)
    for part in map(trials.take, chunks(trials.groups, items)):
        eligible = np.ones((len(part), items), dtype=np.bool_)
        drop_seen(eligible, preferences, part.groups, rules.seen)
        lost += int((~eligible[np.arange(len(part)), part.chosen]).sum())
    notice = (
        f"{setting('seen', rules.seen)} rules out the chosen item in {lost:,} of "
        f"{len(trials):,} cases, which count as misses. {_KEEP} allows it."
    )
    return rules, [notice] * bool(lost)


def ruled_out(
    preferences: Preferences, rules: Rules, trials: Trials, likes: Likes | None
) -> list[str]:
    """A notice of how much of what was held out no list may hold, whatever the strategy."""
    data, lost, total = preferences.data, 0, 0
    if not (rules.where or rules.limits or data.limits) and rules.only is rules.veto is None:
        return []
    names = [name for name in RULES if name not in ("seen", "availability")]
    for part in map(trials.take, chunks(trials.groups, len(data.items))):
        cases, items = np.arange(len(part)), part.chosen
        if likes is not None:
            starts, places = take_ragged(offsets_of(likes.counts), part.groups.members)
            cases, items = (
                part.groups.owners[owners_of(starts)],
                likes.pairs[places] % len(data.items),
            )
        lost += int((~eligible_items(preferences, part, rules, *names)[cases, items]).sum())
        total += len(cases)
    what = "choices" if likes is None else "likes"
    return [
        f"The conditions rule out {lost / max(total, 1):.1%} of the held-out {what}, which count "
        "as misses for every strategy."
    ] * bool(lost)


def familiar_share(data: Dataset) -> float:
    """The share of logged choices whose item some member had met before, alone or in a group."""
    alone = data.feedback.take(~Leakage(data).of(np.arange(len(data.choices))))
    order = np.argsort(~data.choices.chosen, kind="stable")
    choices = data.choices.take(order[np.unique(choice_units(data.choices)[order], True)[1]])
    groups = choices.groups
    seats = pair_codes(data, groups.members, choices.item[groups.owners])
    pairs = np.concatenate([seats, pair_codes(data, alone.user, alone.item)])
    # Without times, feedback counts as coming before any choice.
    times = np.concatenate([groups.time[groups.owners], np.fmax(alone.time, -np.inf)])
    order = np.lexsort((times, pairs))
    again = np.zeros(len(pairs), dtype=np.bool_)
    again[order[1:]] = np.diff(pairs[order]) == 0
    familiar = np.logical_or.reduceat(again[: len(seats)], groups.offsets[:-1])
    return float(familiar[choices.chosen].mean())
