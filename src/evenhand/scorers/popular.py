"""What most people like, which is also where someone with no history starts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Scorer, Situation, relative_to_best, to_utilities
from evenhand.scorers.history import SIGNAL, Signal, endorsement
from evenhand.scorers.sparse import read_only, totals
from evenhand.scorers.weighting import row_weights

CACHED_SITUATIONS = 32
_NOISE = 1e-12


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
    """A scorer that uses popularity for people whose history scores no item above 0."""

    @cached_property
    def _popular(self) -> Popular:
        return Popular().fit(self.data)

    def _utilities(self, raw: Floats, people: People, situation: Situation) -> Floats:
        """Unbounded scores relative to each person's best and calibrated, in place."""
        blank = nothing_new(raw, people, np.zeros(len(raw)))
        known = to_utilities(raw, self.power) > _NOISE
        # Someone whose items no one else knows has scores for those items alone. They keep them,
        # and take the rest from popularity. A model of format 1 leaves the rest at 0.
        if (blank := blank if "power" in self.state else ~known).any():
            seen = people.owners, people.item
            own, raw[blank] = raw[seen], self._popular.newcomer(situation)
            raw[seen] = np.where(known[people.owners], own, raw[seen])
        return raw

    def uses_popularity_fallback(
        self, people: People, situation: Situation, utilities: Floats
    ) -> Bools:
        fell_back = super().uses_popularity_fallback(people, situation, utilities)
        # Popularity stands in with at least a half, so few people need a closer look.
        low = np.count_nonzero(utilities < 0.5, axis=1)
        for person in np.flatnonzero(low <= people.lengths):
            new = np.ones(utilities.shape[1], dtype=np.bool_)
            new[people.take(np.array([person])).item] = False
            same = utilities[person] == self._popular.newcomer(situation)
            fell_back[person] |= same[new].all() if new.any() else same.all()
        return fell_back


def nothing_new(raw: Floats, people: People, errors: Floats) -> Bools:
    """Who has no item outside their history with a raw score that is above 0 beyond its error."""
    (starts, stops, history), blank = people.stored(), np.empty(len(raw), dtype=np.bool_)
    seen = read_only(history.item)
    _nothing_new(raw, read_only(starts), read_only(stops), seen, errors + _NOISE, blank)
    return blank


@lean_kernel
def _nothing_new(
    raw: Floats, starts: Ints, stops: Ints, seen: Ints, floors: Floats, blank: Bools
) -> None:
    for person in range(len(raw)):
        row, stop, blank[person] = starts[person], stops[person], True
        for item in range(raw.shape[1]):
            if raw[person, item] > floors[person]:
                while row < stop and seen[row] < item:
                    row += 1
                if row == stop or seen[row] != item:
                    blank[person] = False
                    break
