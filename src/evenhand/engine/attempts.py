"""Decide for a chunk by the quickest exact way: from shortlists, and else from every item."""

from collections.abc import Iterator

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.panel import Panel, Slates
from evenhand.engine.chunks import chunks
from evenhand.engine.decide import Decided, decide
from evenhand.engine.panels import shortlist_plan
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.utilities import Preferences


def attempts(
    preferences: Preferences,
    batch: Batch,
    rules: Rules,
    plain: Panel | None = None,
    lists_only: bool = False,
) -> Iterator[tuple[Ints, Decided]]:
    """Places in the batch, with what was decided for them. A group's last attempt is exact.

    `plain` and `lists_only` are as for `shortlists`.
    """
    left = np.ones(len(batch), dtype=np.bool_)
    if plan := shortlist_plan(preferences, rules, len(batch.groups.members)):
        from evenhand.engine.shortlist.search import shortlists

        for shortlist in shortlists(preferences, batch, rules, plan, plain, lists_only):
            left[shortlist.groups[shortlist.proven]] = False
            yield shortlist.groups, shortlist
    # A part of `plain` would have to find each member's favourites again.
    if plan is None or (plain is not None and left.all()):
        yield np.arange(len(batch)), decide(preferences, batch, rules, plain)
        return
    rest = np.flatnonzero(left)
    for part in chunks(batch.groups.take(rest), len(preferences.data.items)):
        places = rest[part]
        scored = None if plain is None else plain.take(places)
        yield places, decide(preferences, batch.take(places), rules, scored)


def exact_lists(
    preferences: Preferences, batch: Batch, rules: Rules, plain: Panel | None = None
) -> Slates:
    """The lists that `decide` gives."""
    if shortlist_plan(preferences, rules, len(batch.groups.members)) is None:
        return decide(preferences, batch, rules, plain).slates
    slates = Slates.empty(len(batch), rules.k)
    for places, decided in attempts(preferences, batch, rules, plain, lists_only=True):
        slates.items[places], slates.scores[places] = decided.slates.items, decided.slates.scores
    return slates
