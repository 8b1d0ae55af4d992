"""What most people like, which is also where someone with no history starts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Scorer, Situation, divide_floored, relative_to_best
from evenhand.scorers.history import SIGNAL, Signal, endorsement
from evenhand.scorers.sparse import totals
from evenhand.scorers.weighting import row_weights

CACHED_SITUATIONS = 32


@SCORERS.register
@dataclass(frozen=True)
class Popular(Scorer):
    """The same for everyone: how often each item is endorsed in the context."""

    name: ClassVar[str] = "popular"

    signal: Signal = option("likes", SIGNAL)
    prior: float = option(20.0, "Rows per item that the next wider context is worth", low=0)

    def score(self, people: People, situation: Situation) -> Floats:
        return np.tile(self._popularity(situation), (len(people), 1))

    def newcomer(self, situation: Situation) -> Floats:
        """Give utilities for someone of whom nothing is known.

        Args:
            situation: The context.

        Returns:
            One for each item, from a half to 1. Popularity itself is near 0 for most items, which
            would hand a newcomer a veto.
        """
        return 0.5 + 0.5 * self._popularity(situation)

    @cached_property
    def _popularity(self) -> Callable[[Situation], Floats]:
        data, signal, prior = self.data, self.signal, self.prior * len(self.data.items)
        rows = data.feedback

        @lru_cache(CACHED_SITUATIONS)
        def popularity(situation: Situation) -> Floats:
            one_history = np.array([0, len(rows)])
            weights = row_weights(data.contexts, situation, one_history, rows.context, prior)
            weights *= endorsement(data, rows.value, signal)
            return relative_to_best(totals(rows.item, weights, len(data.items))[None]).ravel()

        return popularity


class PopularityFallback(Scorer):
    """A scorer that uses popularity for people whose history gives every item a score of 0."""

    @cached_property
    def popular(self) -> Popular:
        return Popular().fit(self.data)

    def utilities(self, raw: Floats, situation: Situation) -> Floats:
        """Unbounded scores relative to each person's best, in place."""
        best = raw.max(axis=1, initial=0.0)
        divide_floored(raw, best)
        if (blank := best <= 1e-12).any():
            raw[blank] = self.popular.newcomer(situation)
        return raw

    def uses_popularity_fallback(
        self, people: People, situation: Situation, utilities: Floats
    ) -> Bools:
        fell_back: Bools = utilities.min(axis=1) > 0
        if fell_back.any():
            fell_back &= (utilities == self.popular.newcomer(situation)).all(axis=1)
        return fell_back | super().uses_popularity_fallback(people, situation, utilities)
