"""The contract of a mitigation, and how before is set against after."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from evenhand.auditing.findings import FEWEST
from evenhand.auditing.measured_lists import MeasuredLists
from evenhand.auditing.minorities import group_means
from evenhand.auditing.setup import AuditSetup
from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError, setting
from evenhand.core.groups import Groups
from evenhand.core.options import Configured, Registry
from evenhand.core.segments import Segments, Side
from evenhand.engine.request import Rules
from evenhand.evaluation.intervals import Overlap, json_number
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.base import Scorer
from evenhand.strategies.base import Strategy


@dataclass(frozen=True)
class Change:
    measure: str
    before: float
    after: float
    low: float = math.nan
    """With `high`, the 95% interval of after minus before, where there is one."""
    high: float = math.nan

    @property
    def helped(self) -> bool:
        """For an aim: exposure is to rise, and any other is a gap that is to shrink."""
        if self.measure == "exposure":
            return self.after > self.before
        return abs(self.after) < abs(self.before)

    def to_dict(self) -> dict[str, object]:
        figures = ("before", "after", "low", "high")
        return {"measure": self.measure} | {n: json_number(getattr(self, n)) for n in figures}


@dataclass(frozen=True)
class Target:
    """A segment to help, by name, so that it can be found again in other data."""

    by: str
    segment: str


@dataclass(frozen=True)
class MitigationTrial:
    description: str
    changes: list[Change]
    """First the aim, then the costs."""
    targets: Mapping[Side, Target] = field(default_factory=dict)
    fitted: Mapping[str, float] = field(default_factory=dict)
    scorer: Scorer | None = None
    """To fit in place of the audited one."""


class Method(Configured, ABC):
    @abstractmethod
    def trial(self, setup: AuditSetup, divisions: Mapping[str, Segments]) -> MitigationTrial:
        """Fit the method and judge it on held-out data. `divisions` are keyed by their `by`."""

    def strategy(
        self,
        trial: MitigationTrial,
        preferences: Preferences,
        rules: Rules,
        groups: Groups,
        threads: int | None,
    ) -> Strategy:
        """The strategy that applies the method to a batch of groups."""
        return rules.strategy

    def only(self, divisions: Mapping[str, Segments], side: Side) -> tuple[str, Segments]:
        found = [(by, divided) for by, divided in divisions.items() if divided.side == side]
        if len(found) != 1:
            example = "activity" if side == "users" else "popularity"
            raise InputError(
                f"The mitigation {self.name} needs exactly one {setting('by')} that divides "
                f"{side}, as in {setting('by', example)}."
            )
        if len(found[0][1].classes) < 2:
            raise InputError(f"The mitigation {self.name} needs at least two segments of {side}.")
        return found[0]


def candidates(divided: Segments, named: str) -> list[str]:
    """The segments that may be helped: the named one, or any. None is a mere handful of people."""
    fewest, counts = FEWEST["users"] if divided.side == "users" else 1, divided.counts()
    names = [divided.find(named)] if named else list(divided.classes)
    if not (names := [name for name in names if counts[name] >= fewest]):
        raise InputError(f"A mitigation needs a segment of at least {fewest} people.")
    return names


MITIGATIONS: Registry[Method] = Registry("mitigation")


def compared(
    before: MeasuredLists, after: MeasuredLists, aims: Mapping[str, tuple[Floats, Floats]]
) -> list[Change]:
    """The aims, each as one value per group before and after, and then what they cost."""
    groups = before.groups
    pairs = dict(aims)
    for name in ("ndcg", "recall", "satisfaction"):
        old, new = (group_means(groups, judged.members[name]) for judged in (before, after))
        pairs[name] = old, new
    old, new = (
        np.fmin.reduceat(judged.members["satisfaction"], groups.offsets[:-1])
        for judged in (before, after)
    )
    pairs["min-satisfaction"] = old, new
    overlap, changes = Overlap(groups), []
    for name, (old, new) in pairs.items():
        if (both := ~np.isnan(new - old)).any():
            gap = overlap.difference(new - old, ceiling=max(1.0, np.abs(new - old)[both].max()))
            means = float(old[both].mean()), float(new[both].mean())
            changes.append(Change(name, *means, gap.low, gap.high))
    return changes
