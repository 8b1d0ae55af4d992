"""The contract of a statistic: fixed outcomes, which any labelling turns into measures."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Observed:
    """A measure's interval under the true labels, and the two figures that it compares."""

    low: float = math.nan
    high: float = math.nan
    own: float = math.nan
    others: float = math.nan


class Statistic(ABC):
    measures: tuple[str, ...]
    units: Ints
    """The users or items that have an outcome, in order. Labellings have a row for each."""

    @abstractmethod
    def among(self, pool: Bools) -> Self:
        """Without the units outside a mask over all users, or all items."""

    @abstractmethod
    def draw(self, inside: Floats) -> Floats:
        """3 x measures x labellings, for units x labellings of 1 in the segment and 0 outside.

        The first layer is the value. The others say what a labelling's amount of data does to it:
        to what its level is proportional, and to what its spread is.
        """

    @abstractmethod
    def observe(self, inside: Bools, random: np.random.Generator) -> list[Observed]: ...

    def mirrored(self, drawn: Floats) -> Floats | None:
        """From what `draw` gave for a segment, what it would give for everyone else; if known."""
        return None

    def compared(self, inside: Bools) -> tuple[int, int]:
        return int(inside.sum()), int((~inside).sum())


def layers(value: Floats, level: Floats | float = 1.0, spread: Floats | float = 1.0) -> Floats:
    return np.stack(np.broadcast_arrays(value, level, spread))
