"""The default scorer, which picks another by the shape of the data."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.dataset import Dataset
from evenhand.core.people import People
from evenhand.scorers import machine
from evenhand.scorers.als import Als
from evenhand.scorers.base import SCORERS, Scorer, Situation
from evenhand.scorers.ease import Ease
from evenhand.scorers.given import Given
from evenhand.scorers.history import ItemValues
from evenhand.scorers.item_knn import ItemKnn
from evenhand.scorers.shares import Shares

SURVEY_FILLED = 0.5
SMALL_CATALOGUE = 500
# Rows per person and item from which a log without amounts is one of habits, like viewing.
HABIT = 2
# The side of EASE's matrix at which a fit takes a few seconds. Twice the side takes 8 times that.
LARGEST_EASE = 5_000
# Mean rows per person. docs/results/scorers.md compares the scorers on either side of it.
SHORT_HISTORY = 20
# Fitting item-knn visits every pair of items in every history.
MOST_PAIRS = 5e9


@SCORERS.register
@dataclass(frozen=True)
class Auto(Scorer):
    """Chooses a scorer by the shape of the data, and says which."""

    name: ClassVar[str] = "auto"

    def choose(self, data: Dataset, seed: int = 0) -> tuple[Scorer, list[str]]:
        scorer, why = _suited(data)
        return scorer, [f"Scoring with {scorer.spec}: {why}."]

    def score(self, people: People, situation: Situation) -> Floats:
        raise TypeError("Auto does not score: its fit returns the scorer that does.")


def _suited(data: Dataset) -> tuple[Scorer, str]:
    users, items, rows = len(data.users), len(data.items), len(data.feedback)
    if data.kind == "rating" and rows > 0:
        lengths = np.diff(data.user_offsets)
        # Someone who has not answered yet does not make the survey any less of one.
        cells = np.count_nonzero(lengths) * items
        if rows > SURVEY_FILLED * cells:
            filled = len(ItemValues.whole(data).relevance.value) / cells
            if filled > SURVEY_FILLED:
                return Given(), f"people rated {filled:.0%} of the items themselves"
    if data.kind != "rating" and items <= SMALL_CATALOGUE:
        if data.kind == "amount":
            return Shares(), f"the data has amounts over a small catalogue ({items:,} items)"
        if rows >= HABIT * len(ItemValues.whole(data).relevance.value) > 0:
            return Shares(), f"people keep coming back to a small catalogue ({items:,} items)"
    if Ease.side(data) > LARGEST_EASE:
        too_large = f"ease would be slow on {users:,} users and {items:,} items"
    elif Ease.bytes_needed(data) > machine.available():
        too_large = "ease would not fit in the free memory"
    else:
        return Ease(), "it predicts what people like among items that are new to them"
    lengths = np.diff(data.user_offsets).astype(np.float64)
    if rows < SHORT_HISTORY * np.count_nonzero(lengths) and lengths @ lengths < MOST_PAIRS:
        return ItemKnn(centred=False), f"{too_large}, and neighbours suit short histories"
    return Als(), f"{too_large}, and factors suit long histories"
