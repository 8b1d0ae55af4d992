"""Re-ranking for consumers and providers across a batch, after CPFair (Naghiaei et al. 2022).

Total score minus a multiple of each gap is a sum over groups. So each group decides alone, given a
weight on the consumer segment and a bonus on the provider segment, and the batch sets those two:
each is the least that reaches its goal. That needs predicted utilities only, no held-out data.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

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
from evenhand.auditing.providers import exposure_shares
from evenhand.auditing.setup import AuditSetup
from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError, setting
from evenhand.core.groups import Groups
from evenhand.core.merging import fingerprints
from evenhand.core.options import option
from evenhand.core.segments import Segments, Side
from evenhand.engine.request import Rules
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.base import Strategy

_MOST_GROUPS = 5000
"""The weight and the bonus are found on this many of a batch's groups."""
_BONUSES = 1e-4, 10.0


@MITIGATIONS.register
@dataclass(frozen=True)
class Cp(Method):
    """Re-rank a batch so that a segment of items gets exposure and one of users is served alike."""

    name: ClassVar[str] = "cp"

    share: float = option(0.085, "The share of exposure that the items are to get", 0, 1)
    close: float = option(0.65, "The share of the users' satisfaction gap to close", 0, 1)
    items: str = option("", "The segment of items. Default: the least exposed for its size")
    users: str = option("", "The segment of users. Default: the worst served")

    def trial(self, setup: AuditSetup, divisions: Mapping[str, Segments]) -> MitigationTrial:
        if not divisions:
            raise InputError(
                f"The mitigation cp needs segments, as in "
                f"{setting('by', ['popularity', 'activity'])}."
            )
        before, targets = setup.together, {}
        for side in sorted({divided.side for divided in divisions.values()}):
            by, divided = self.only(divisions, side)
            named = self.users if side == "users" else self.items
            targets[side] = Target(by, worst_served(divided, candidates(divided, named), before))
        tilted = self._solved(targets, setup.preferences, setup.rules, setup.groups, setup.threads)
        after, aims, sentences = setup.measure(setup.groups, tilted), {}, []
        for side, target in targets.items():
            old, new = (_aim(side, target, setup.preferences, judged) for judged in (before, after))
            aims["exposure" if side == "items" else "satisfaction-gap"] = old, new
            sentences.append(self._sentence(side, target, tilted, mean_of(old)))
        return MitigationTrial(
            f"{' '.join(sentences)} Any other batch is solved afresh.",
            compared(before, after, aims),
            targets,
            {"weight": tilted.weight, "bonus": tilted.bonus},
        )

    def strategy(
        self,
        trial: MitigationTrial,
        preferences: Preferences,
        rules: Rules,
        groups: Groups,
        threads: int | None,
    ) -> Strategy:
        return self._solved(trial.targets, preferences, rules, groups, threads)

    def _solved(
        self,
        targets: Mapping[Side, Target],
        preferences: Preferences,
        rules: Rules,
        groups: Groups,
        threads: int | None,
    ) -> Tilted:
        # Fingerprints are as good as random, and owe nothing to the order of the rows.
        order = np.lexsort((groups.time, groups.context, fingerprints(groups)))
        groups = groups.take(order[:: -(-len(order) // _MOST_GROUPS) or 1])
        marks = {side: marked(target, preferences)[0] for side, target in targets.items()}
        tilted = Tilted(rules.strategy, members=marks.get("users"), items=marks.get("items"))

        def reached(side: Side, tried: Tilted) -> float:
            judged = MeasuredLists.of(preferences, groups, replace(rules, strategy=tried), threads)
            return mean_of(_aim(side, targets[side], preferences, judged))

        def with_weight(base: Tilted, goal: float) -> Tilted:
            def enough(weight: float) -> bool:
                return reached("users", replace(base, weight=weight)) >= goal

            return replace(base, weight=1.0 if enough(1.0) else least(enough, 1.0, HEAVIEST))

        def with_bonus(base: Tilted) -> Tilted:
            def enough(bonus: float) -> bool:
                return reached("items", replace(base, bonus=bonus)) >= self.share

            return replace(base, bonus=0.0 if enough(0.0) else least(enough, *_BONUSES))

        if "users" not in targets:
            return with_bonus(tilted)
        require_weights(rules.strategy)
        goal = (1 - self.close) * min(reached("users", tilted), 0.0)
        if "items" not in targets:
            return with_weight(tilted, goal)
        # Each moves the other's gap a little, so the bonus is found again.
        return with_bonus(with_weight(with_bonus(tilted), goal))

    def _sentence(self, side: Side, target: Target, tilted: Tilted, old: float) -> str:
        if side == "users" and tilted.weight == 1:
            return f"The segment {target.segment} needs no extra weight."
        if side == "users":
            return (
                f"Members of the segment {target.segment} weigh {tilted.weight:.3g} times as much."
            )
        if not tilted.bonus:
            return (
                f"The segment {target.segment} already has {old:.1%} of the exposure; "
                "ask for more with cp:share=."
            )
        if tilted.bonus == _BONUSES[1]:
            return f"No bonus gives the segment {target.segment} {self.share:.1%} of the exposure."
        return f"Items of the segment {target.segment} get a bonus of {tilted.bonus:.3g}."


def _aim(side: Side, target: Target, preferences: Preferences, judged: MeasuredLists) -> Floats:
    inside, known = marked(target, preferences)
    if side == "items":
        return exposure_shares(judged.slates.items, inside)
    return satisfaction_gaps(judged, inside, known)
