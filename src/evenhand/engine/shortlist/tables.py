"""Shortlists for a scorer without factors. It scores every item once, and the strategy is spared
its own passes over the catalogue.
"""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute import ranking
from evenhand.core.panel import Panel
from evenhand.engine.shortlist.vectors import Finalists, marked_columns, united


@dataclass(frozen=True, eq=False)
class MemberTable:
    """One group's utilities, all of them known. It stands in for `MemberVectors`."""

    panel: Panel

    def select(self, groups: Ints) -> "MemberTable":
        return self

    def shortlist(
        self, eligible: Bools, weights: Floats | None, finalists: int, favourites: int
    ) -> Finalists:
        """Each seat's favourites, and about so many items with the highest key."""
        panel, own = self.panel, self.panel.favourites(favourites)
        # An item that ties at 9 decimals with a member's last favourite may be a hair above it.
        ceilings = ranking.lowest_with(ranking.rounded(panel.pick(own[:, -1:])[:, 0]) + 1)
        keys = panel.minimum() if weights is None else panel.weighted_sum(weights)
        np.copyto(keys, -np.inf, where=~eligible)
        limit = _bar(keys[0], finalists)
        columns = united(own, marked_columns(keys > limit), panel.owners, np.arange(len(own)))
        return Finalists(columns, panel.pick(columns[panel.owners]), ceilings, limit, 1.0)

    def every_eligible(self, eligible: Bools) -> Finalists:
        """Finalists that leave nothing out."""
        columns, seats = marked_columns(eligible), self.panel.owners
        bounds = np.zeros(len(seats)), np.array([-np.inf])
        return Finalists(columns, self.panel.pick(columns[seats]), *bounds, 1.0)

    def reaching(self, eligible: Bools, keys: Floats) -> Ints:
        """How many eligible items' rounded utilities reach each of the seats x keys."""
        counts = []
        for row, cuts in zip(self.panel.rows, ranking.lowest_with(keys), strict=True):
            # Few items reach a positive cut, so only those are sorted.
            own, floor = self.panel.table[row], cuts.min(initial=np.inf, where=cuts > 0)
            high = np.sort(own[(own >= floor) & eligible])
            below = high.searchsorted(cuts)
            counts.append(np.where(cuts > 0, len(high) - below, np.count_nonzero(eligible)))
        return np.array(counts)


def _bar(keys: Floats, count: int) -> Floats:
    """One value that about `count` keys are above, or -inf where few are eligible.

    The keys are dealt into lanes, and few of the best share a lane.
    """
    lanes = 4 * count + 1
    peaks = keys[: len(keys) // lanes * lanes].reshape(-1, lanes).max(axis=0)
    return np.asarray(np.sort(peaks)[[-1 - count]])
