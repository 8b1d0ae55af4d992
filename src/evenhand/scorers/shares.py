"""The thesis's utility for viewing logs: an item's share of a person's time (eq. 5.1)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Situation
from evenhand.scorers.history import ItemValues
from evenhand.scorers.popular import PopularityFallback
from evenhand.scorers.sparse import ratio, totals
from evenhand.scorers.weighting import PRIOR, weighted_totals


@SCORERS.register
@dataclass(frozen=True)
class Shares(PopularityFallback):
    """Each item's share of what a person consumed in the context (thesis eq. 5.1)."""

    name: ClassVar[str] = "shares"
    keeps_seen: ClassVar[bool] = True

    min_amount: float = option(0.0, "Only rows with more than this amount count", low=0)
    prior: float = option(5.0, PRIOR, low=0)

    def score(self, people: People, situation: Situation) -> Floats:
        shares, blank = self._shares(people, situation)
        if len(blank):
            # Inside a hybrid, people have backed off without regard to `min_amount`.
            shares[blank], unknown = self._shares(people.take(blank), Situation())
            if len(unknown):
                shares[blank[unknown]] = self._usual_best * self._popular.newcomer(situation)
        return shares

    def stated(self, people: People, situation: Situation) -> bool:
        return True

    @property
    def value_threshold(self) -> float:
        return self._zero + self.min_amount

    def uses_popularity_fallback(
        self, people: People, situation: Situation, utilities: Floats
    ) -> Bools:
        return ~np.isin(np.arange(len(people)), people.owners[people.value > self.value_threshold])

    def contributions(self, people: People, situation: Situation, item: int) -> Floats:
        above = people.value - self._zero
        weights = ItemValues.of(self.data, people, situation, self.prior).weights
        amounts = weights * above * (above > self.min_amount)
        whole = totals(people.owners, amounts, len(people))
        return ratio(amounts * (people.item == item), whole[people.owners])

    def _shares(self, people: People, situation: Situation) -> tuple[Floats, Ints]:
        """The shares, and the people who have none."""
        shares = weighted_totals(
            self.data, people, situation, self.prior, self._zero, self.min_amount
        )
        wholes = shares.sum(axis=1)
        _divide(shares, wholes)
        return shares, np.flatnonzero(wholes == 0)

    @property
    def _zero(self) -> float:
        """A rating's amount is its height above the bottom of the scale."""
        return self.data.scale.low if self.data.kind == "rating" else 0.0

    @cached_property
    def _usual_best(self) -> float:
        """The mean share of a person's favourite, which sets the scale for a newcomer."""
        history = ItemValues.whole(self.data)
        cells, above = history.relevance, history.people.value - self._zero
        amounts = history.total(above * (above > self.min_amount))
        best = np.zeros(len(cells))
        np.maximum.at(best, cells.row, ratio(amounts, cells.sums(amounts)[cells.row]))
        return float(best[best > 0].mean()) if best.any() else 1.0


@kernel
def _divide(amounts: Floats, wholes: Floats) -> None:
    for person in range(len(amounts)):
        own, whole = amounts[person], wholes[person]
        for item in range(len(own)):
            own[item] = own[item] / whole if own[item] > 0 else np.nan
