"""Member weights that close a segment's satisfaction gap inside groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.auditing.findings import FEWEST
from evenhand.auditing.measured_lists import MeasuredLists
from evenhand.auditing.mitigation.base import (
    MITIGATIONS,
    Method,
    MitigationTrial,
    Target,
    candidates,
    compared,
)
from evenhand.auditing.mitigation.tilt import (
    HEAVIEST,
    Tilted,
    least,
    marked,
    mean_of,
    require_weights,
    satisfaction_gaps,
    worst_served,
)
from evenhand.auditing.setup import AuditSetup
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.errors import InputError, setting
from evenhand.core.groups import Groups
from evenhand.core.options import option
from evenhand.core.segments import Segments
from evenhand.engine.request import Rules
from evenhand.evaluation.intervals import Estimate, Overlap
from evenhand.preferences.utilities import Preferences
from evenhand.splitting.sampling import RandomGroups
from evenhand.strategies.base import Strategy

_TOO_FEW = (
    f"Fitting a weight needs at least {2 * FEWEST['users']} people inside the segment and as many "
    "outside it, half of them to judge it on. Name a larger segment with weights:segment=NAME."
)


@MITIGATIONS.register
@dataclass(frozen=True)
class MemberWeights(Method):
    """Give a segment's members more weight, fitted on half the people and judged on the rest."""

    name: ClassVar[str] = "weights"

    segment: str = option("", "The segment to help. Default: the worst served")
    close: float = option(1.0, "The share of the gap to close, once noise is taken off", 0, 1)

    def trial(self, setup: AuditSetup, divisions: Mapping[str, Segments]) -> MitigationTrial:
        require_weights(setup.rules.strategy)
        by, divided = self.only(divisions, "users")
        halves = halves_of(setup, divided)
        ordinary = setup.measure(setup.drawing.sample(setup.train, halves[0], setup.seed))
        name = worst_served(divided, candidates(divided, self.segment), ordinary)
        inside = divided.classes[name]
        fitting, judging = (outnumbering(setup, half, inside) for half in halves)

        def judged(groups: Groups, weight: float) -> tuple[MeasuredLists, Floats]:
            lists = setup.measure(groups, Tilted(setup.rules.strategy, inside, weight))
            return lists, satisfaction_gaps(lists, inside, divided.known)

        gap, weight = Overlap(fitting).difference(judged(fitting, 1.0)[1]), 1.0
        if gap.mean < (goal := gap.mean - self.close * beyond_noise(gap)):
            weight = least(lambda tried: mean_of(judged(fitting, tried)[1]) >= goal, 1.0, HEAVIEST)
        (before, old), (after, new) = judged(judging, 1.0), judged(judging, weight)
        changes = compared(before, after, {"minority-satisfaction": (old, new)})
        # The weight also applies where the segment is not outnumbered, so that is shown too.
        mixed = setup.drawing.sample(setup.train, halves[1], setup.seed)
        (before, old), (after, new) = judged(mixed, 1.0), judged(mixed, weight)
        elsewhere = compared(before, after, {"satisfaction-gap": (old, new)})
        changes += [change for change in elsewhere if change.measure == "satisfaction-gap"]
        what = f"Members of the segment {name} weigh {weight:.3g} times as much as before."
        if weight == 1:
            what = f"The segment {name} has no gap beyond noise, so every weight stays as it is."
        return MitigationTrial(
            f"{what} That was fitted on half the people, and is judged on the other half, in "
            f"{len(judging):,} random groups of {setup.drawing.size - 1} + 1; satisfaction-gap is "
            "in groups of any mix.",
            changes,
            {"users": Target(by, name)},
            {"weight": weight},
        )

    def strategy(
        self,
        trial: MitigationTrial,
        preferences: Preferences,
        rules: Rules,
        groups: Groups,
        threads: int | None,
    ) -> Strategy:
        inside = marked(trial.targets["users"], preferences)[0]
        return Tilted(rules.strategy, inside, trial.fitted["weight"])


def beyond_noise(gap: Estimate) -> float:
    """The gap shrunk by 1 - (error / gap)², since its noise will not recur in other people."""
    error = (gap.high - gap.low) / 4
    return gap.mean - error**2 / gap.mean if abs(gap.mean) > error else 0.0


def halves_of(setup: AuditSetup, divided: Segments) -> tuple[Ints, Ints]:
    """The people to fit on and the people to judge on, each segment divided evenly."""
    people = np.random.default_rng(setup.seed).permutation(setup.people)
    people = people[divided.known[people]]
    people = people[np.lexsort([inside[people] for inside in divided.classes.values()])]
    if len(people) < 4 * FEWEST["users"]:
        raise InputError(_TOO_FEW)
    return people[0::2], people[1::2]


def outnumbering(setup: AuditSetup, people: Ints, inside: Bools) -> Groups:
    """Random groups with one member of the segment."""
    random, size, count = np.random.default_rng(setup.seed), setup.drawing.size, setup.drawing.n
    own, others = people[inside[people]], people[~inside[people]]
    if size < 2:
        raise InputError(
            f"Weights need groups of at least two, as in {setting('groups', 'random:size=4')}."
        )
    if len(own) < FEWEST["users"] or len(others) < max(FEWEST["users"], size):
        raise InputError(_TOO_FEW)
    rest = RandomGroups(size - 1, count).draw(setup.train, others, random)
    return Groups.of(np.column_stack([np.resize(own, count), rest]))
