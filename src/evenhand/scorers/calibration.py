"""Utilities that mean much the same for everyone, from scorers that only rank.

Their scores are far from proportional to liking: an item at half of a person's best score is liked
much less than half as often. A power corrects that, and keeps each person's order.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays
from evenhand.core.dataset import Dataset
from evenhand.scorers.base import Scorer
from evenhand.scorers.validation import Validation

CALIBRATION = "The power to which utilities are raised; 0 fits it on a validation cut"
_ROWS, _SHARE = 100_000, 0.1
"""The cut has so many rows, or this share of them if that is more."""


class RankingScorer(Scorer):
    """A scorer whose utilities are raised to a power, which it fits unless an option gives it."""

    calibration: int
    needs_attributes: ClassVar[bool] = False

    @property
    def knows_all(self) -> bool:
        return True

    @property
    def power(self) -> int:
        # A model of format 1 has no power in its state.
        return self.calibration or int(self.state.get("power", [1])[0])

    def learn(self, data: Dataset, seed: int) -> Arrays:
        state, power = self._learn(data, seed), max(self.calibration, 1)
        if not self.calibration and self._ranks(data):
            most_rows = max(_ROWS, _SHARE * len(data.feedback))
            if (cut := Validation.of(data, seed, most_rows, self.needs_attributes)) is not None:
                power = cut.best_power(cut.fitted(replace(self, calibration=1), seed))  # type: ignore[call-arg]
        return state | {"power": np.array([power])}

    def _learn(self, data: Dataset, seed: int) -> Arrays:
        return {}

    def _ranks(self, data: Dataset) -> bool:
        """False where the scorer predicts ratings, which their scale already calibrates."""
        return True
