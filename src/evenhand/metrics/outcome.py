"""What a measure reads: a chunk of groups, their lists, and what was held out."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, Ints, picked
from evenhand.core.lazy import cached_property
from evenhand.core.panel import Panel, Slates


@dataclass(frozen=True, eq=False)
class Hits:
    """Lists against held-out data: a row for each group's choice, or for each member's likes."""

    found: Floats
    """Rows x k: the chance that each place holds a held-out item; 0 or 1 unless ties are shared."""
    relevant: Ints
    """How many held-out items each row has."""
    chosen: Ints | None = None
    """The item that each group chose, where the rows are groups."""


@dataclass(frozen=True, eq=False)
class Genres:
    """Rows that sum to 1, or to 0 where nothing is known."""

    of_items: Floats
    of_members: Floats
    """Seats x genres, over each member's history."""


@dataclass(frozen=True, eq=False)
class Outcome:
    panel: Panel
    """The plain panel: unfilled utilities, whatever the strategy saw."""
    slates: Slates
    k: int
    hits: Hits | None = None
    influence: Floats | None = None
    """Each seat's influence (eq. 3.5). NaN or None counts as 0."""
    genres: Genres | None = None
    filled: Floats | None = None
    """Seats x items: the utilities after filling, where a filling was asked for."""
    likes: Hits | None = None
    """Where `hits` are of groups' choices: the lists against each member's own held-out likes."""

    # Places come first in these arrays, so that sums over a short list run along whole rows.
    @cached_property
    def lists(self) -> Ints:
        """Places x seats: each member's copy of their group's list."""
        return self.slates.items.T.take(self.panel.owners, axis=1)

    @cached_property
    def utilities(self) -> Floats:
        """Places x seats; 0 past the end of a short list."""
        return self._utilities_of(self.lists)

    @property
    def favourites(self) -> Ints:
        """Places x seats: each member's own top k."""
        return self.panel.once(
            ("own lists", self.k), lambda: self.panel.favourites(self.k).T.copy()
        )

    @property
    def best(self) -> Floats:
        """Places x seats: the utilities of each member's own top k."""
        return self.panel.once(
            ("own utilities", self.k), lambda: self._utilities_of(self.favourites)
        )

    @cached_property
    def satisfaction(self) -> Floats:
        """Each member's total utility for the list over that of their own best list (eq. 2.3).

        It is NaN for a member whose best possible total is 0.
        """
        return ratio(self.utilities.sum(axis=0), self.best.sum(axis=0))

    @cached_property
    def own_ranks(self) -> Ints:
        """Places x seats: each listed item's rank in the member's own top k, from 1, else k + 1."""
        ranks = np.full(self.lists.shape, self.k + 1, dtype=np.int32)
        for place, favourite in enumerate(self.favourites):
            ranks -= ((self.lists == favourite) & (favourite >= 0)) * np.int32(self.k - place)
        return ranks

    @cached_property
    def overlap(self) -> Floats:
        """Eq. 2.5 for each seat: the share of their own top k that is on the list."""
        return np.asarray((self.own_ranks <= self.k).sum(axis=0) / self.k)

    def group_sum(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.panel.owners, values, len(self.panel)))

    def group_mean(self, values: Floats) -> Floats:
        """The mean over each group's seats, leaving out NaN."""
        missing = np.isnan(values)
        if not missing.any():
            return self.group_sum(values) / self.panel.sizes
        counted = self.group_sum(1.0 - missing)
        return ratio(self.group_sum(np.where(missing, 0.0, values)), counted)

    def group_minimum(self, values: Floats) -> Floats:
        return np.asarray(np.fmin.reduceat(values, self.panel.offsets[:-1]))

    def _utilities_of(self, items: Ints) -> Floats:
        return picked(self.panel.table, self.panel.rows, items)


def ratio(above: Floats, below: Floats | Ints) -> Floats:
    """NaN where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.nan)


def discounts(places: int) -> Floats:
    return np.asarray(1 / np.log2(np.arange(places) + 2.0))
