"""Utilities that mean much the same for everyone, from scorers that only rank.

Their scores are far from proportional to liking: an item at half of a person's best score is liked
much less than half as often. A power corrects that, and keeps each person's order.
"""

from dataclasses import replace
from typing import ClassVar

from evenhand.core.dataset import Dataset
from evenhand.scorers.base import Scorer
from evenhand.scorers.validation import Validation

CALIBRATION = "The power to which utilities are raised; 0 fits it on a validation cut"
_ROWS, _SHARE = 100_000, 0.1
"""The cut has so many rows, or this share of them if that is more."""


class RankingScorer(Scorer):
    """A scorer whose `choose` fits the option `calibration`.

    Where it is still 0 after that, with too little data or in a model of format 1, the power is 1.
    """

    calibration: int
    needs_attributes: ClassVar[bool] = False

    @property
    def power(self) -> int:
        return max(self.calibration, 1)

    def choose(self, data: Dataset, seed: int = 0) -> tuple[Scorer, list[str]]:
        if self.calibration or not self._ranks(data):
            return self, []
        self._check_memory(data)
        most_rows = max(_ROWS, _SHARE * len(data.feedback))
        if (cut := Validation.of(data, seed, most_rows, self.needs_attributes)) is None:
            return self, []
        power = cut.best_power(cut.fitted(self, seed))
        return replace(self, calibration=power), []  # type: ignore[call-arg]

    def _ranks(self, data: Dataset) -> bool:
        """False where the scorer predicts ratings, which their scale already calibrates."""
        return True

    def _check_memory(self, data: Dataset) -> None:
        """Refuse a model that is too large before any time goes into validating it."""
