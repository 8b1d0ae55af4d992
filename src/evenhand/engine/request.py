"""A query in the engine's indices: rules that hold for a whole batch, and the groups in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evenhand.core.arrays import Floats, Ints, take_ragged
from evenhand.core.cuts import Cut
from evenhand.core.groups import Groups
from evenhand.engine.query import Seen
from evenhand.preferences.filling import Fill
from evenhand.strategies.base import Strategy
from evenhand.strategies.list_rules import ListRules


@dataclass(frozen=True, eq=False)
class Rules:
    strategy: Strategy
    k: int
    seen: Seen
    fill: Fill | None = None
    only: Ints | None = None
    veto: Ints | None = None
    where: tuple[Cut, ...] = ()
    limits: Mapping[int, tuple[Cut, ...]] = field(default_factory=dict)
    """By user: what the query asks on their behalf. Their standing limits are in the data."""
    list_rules: ListRules = field(default_factory=ListRules)


@dataclass(frozen=True, eq=False)
class OwnConditions:
    """What one group of a batch asks, on top of the batch's rules."""

    where: tuple[Cut, ...] = ()
    only: Ints | None = None
    veto: Ints | None = None


@dataclass(frozen=True, eq=False)
class Batch:
    groups: Groups
    weights: Floats | None = None
    """One for each seat, in place of the strategy's own; NaN leaves that seat's as it is."""
    candidates: tuple[Ints, Ints] | None = None
    """Offsets and items: a shortlist of its own for each group."""
    own: Sequence[OwnConditions] = field(default=(), kw_only=True)
    """One for each group, or none at all."""
    until: Floats | None = field(default=None, kw_only=True)
    """For a group that gave a date alone, the end of that day. NaN where its time is an instant."""

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        """Single groups with no conditions of their own, of which all have weights or none does."""
        groups = Groups.joined([part.groups for part in parts])
        weights = [part.weights for part in parts if part.weights is not None]
        until = np.array([np.nan if part.until is None else part.until[0] for part in parts])
        return cls(groups, np.concatenate(weights) if weights else None, until=until)

    def __len__(self) -> int:
        return len(self.groups)

    def take(self, groups: Ints) -> "Batch":
        weights, candidates = self.weights, self.candidates
        if weights is not None:
            weights = weights[take_ragged(self.groups.offsets, groups)[1]]
        if candidates is not None:
            offsets, positions = take_ragged(candidates[0], groups)
            candidates = offsets, candidates[1][positions]
        own = [self.own[group] for group in groups.tolist()] if self.own else ()
        until = None if self.until is None else self.until[groups]
        return Batch(self.groups.take(groups), weights, candidates, own=own, until=until)
