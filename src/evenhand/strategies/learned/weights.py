"""What was learned, as numbers and in words. It holds for all groups and names nobody."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.words import counted
from evenhand.strategies.learned.signals import SIGNALS

MOST_TOLD = 4
_SMALLEST_TOLD = 0.005


@dataclass(frozen=True, eq=False)
class Weights:
    values: Floats
    """For each of SIGNALS, what one step of it adds to the log of an item's odds."""
    leads: Floats
    """For each, by how many steps the chosen items led the others on average."""
    choices: int
    """How many choices they were fitted to."""

    @classmethod
    def unpacked(cls, numbers: Floats) -> "Weights":
        count = len(SIGNALS)
        return cls(numbers[:count], numbers[count : 2 * count], int(numbers[2 * count]))

    def packed(self) -> Floats:
        """One row of numbers, as a panel's signal carries it."""
        return np.concatenate([self.values, self.leads, [self.choices]])

    def factors(self) -> dict[str, float]:
        """By signal name, what one step multiplies an item's odds of being chosen by."""
        return {s.name: math.exp(value) for s, value in zip(SIGNALS, self.values, strict=True)}

    def effects(self) -> list[tuple[str, str]]:
        """Each factor and when it applies; first those that best tell chosen items from others."""
        order = np.argsort(-np.round(np.abs(self.values * self.leads), 6), kind="stable")
        return [
            (f"×{_short(math.exp(self.values[place]))}", SIGNALS[place].step)
            for place in order
            if abs(self.values[place]) >= _SMALLEST_TOLD
        ]

    def sentence(self) -> str:
        source = f"Learned from {counted(self.choices, 'group choice')}"
        if not (phrases := [" ".join(effect) for effect in self.effects()]):
            return f"{source}: no signal tells the chosen items from the others."
        rest = f" Lesser signals: {len(phrases) - MOST_TOLD}." * (len(phrases) > MOST_TOLD)
        return (
            f"{source}. Other things being equal, an item's odds of being chosen are "
            f"{'; '.join(phrases[:MOST_TOLD])}.{rest}"
        )


@dataclass(frozen=True, eq=False)
class LearnedWeights:
    first_time: Weights
    """For a set of members with no logged choice."""
    returning: Weights
    """For a set of members with a past. Without such groups in the log, the same weights."""

    @property
    def kinds(self) -> dict[str, Weights]:
        """The weights for each kind of group that the log could teach about."""
        kinds = {"groups with a past": self.returning, "first-time groups": self.first_time}
        return {kind: weights for kind, weights in kinds.items() if weights.choices}

    def to_dict(self) -> dict[str, Any]:
        return {
            kind: {"text": w.sentence(), "choices": w.choices, "factors": w.factors()}
            for kind, w in self.kinds.items()
        }

    def __str__(self) -> str:
        return "\n".join(f"For {kind}: {w.sentence()}" for kind, w in self.kinds.items())


def _short(factor: float) -> str:
    return (
        f"{factor:,.0f}" if factor >= 10 else f"{factor:.2f}" if factor >= 0.1 else f"{factor:.2g}"
    )
