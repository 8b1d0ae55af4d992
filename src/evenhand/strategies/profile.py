"""Profile aggregation: the group as one person."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Floats, offsets_of
from evenhand.core.feedback import Feedback
from evenhand.core.groups import Groups
from evenhand.core.panel import Panel
from evenhand.core.people import People
from evenhand.preferences.utilities import Preferences, by_context
from evenhand.strategies.base import STRATEGIES, ItemWise, Weighting


@STRATEGIES.register
@dataclass(frozen=True)
class Profile(ItemWise):
    """Merge the members' feedback into one pseudo-user, and rank by that user's utilities.

    Ratings of the same item in the same context are averaged, and amounts add up. On a panel
    without histories, the utilities stand in for them.
    """

    name: ClassVar[str] = "profile"
    guarantees: ClassVar[tuple[str, ...]] = ("anonymity",)
    reads_histories: ClassVar[bool] = True
    pools_members: ClassVar[bool] = True
    default_weights: ClassVar[Weighting] = "none"

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        merged = _merged(groups, preferences)
        scores = np.empty(panel.eligible.shape)
        for context, places in by_context(preferences.group_contexts(groups)):
            used = preferences.scorer.backed_off(merged.take(places), context)
            for wider, among in by_context(used):
                people, situation = merged.take(places[among]), preferences.situation(wider)
                scores[places[among]] = preferences.scorer.score(people, situation)
        return panel.with_signal(np.nan_to_num(scores))

    def values(self, panel: Panel) -> Floats:
        return panel.mean() if panel.signal is None else panel.signal


def _merged(groups: Groups, preferences: Preferences) -> People:
    people = preferences.people(groups.members)
    times = np.nan if people.time is None else people.time
    rows = Feedback.of(
        groups.owners[people.owners], people.item, people.value, people.context, times
    )
    if preferences.data.kind == "rating" and len(rows):
        keys = np.stack([rows.user, rows.item, rows.context])
        starts = np.flatnonzero(np.append(True, np.diff(keys).any(axis=0)))
        means = np.add.reduceat(rows.value, starts) / np.diff(starts, append=len(rows))
        rows = replace(rows.take(starts), value=means)
    offsets = offsets_of(np.bincount(rows.user, minlength=len(groups)))
    guests = np.full(len(groups), -1, dtype=np.int32)
    return People(guests, guests < 0, offsets, rows.item, rows.value, rows.context, rows.time)
