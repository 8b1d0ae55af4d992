"""Shortlists from a table of every utility, as a scorer without factors gives and an evaluation
needs anyway. The strategy is then spared its own passes over the catalogue.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute import ranking
from evenhand.core.panel import Panel
from evenhand.engine.shortlist.vectors import Finalists, marked_columns, united


@dataclass(frozen=True, eq=False)
class MemberTable:
    """Some groups' utilities, all of them known. It stands in for `MemberVectors`."""

    panel: Panel

    def select(self, groups: Ints) -> "MemberTable":
        return self if len(groups) == len(self.panel) else MemberTable(self.panel.take(groups))

    def shortlist(
        self, eligible: Bools, weights: Floats | None, finalists: int, favourites: int
    ) -> Finalists:
        """Each seat's favourites, and about so many items with each group's highest key."""
        panel, own = self.panel, self.panel.favourites(favourites)
        # An item that ties at 9 decimals with a member's last favourite may be a hair above it.
        ceilings = ranking.lowest_with(ranking.rounded(panel.pick(own[:, -1:])[:, 0]) + 1)
        shared, limits = np.empty((len(panel), 0), dtype=np.int32), np.full(len(panel), np.inf)
        if finalists:
            keys = panel.once(
                (MemberTable, weights is None or weights.tobytes()), partial(self._keys, weights)
            )
            limits = _bars(keys, finalists)
            shared = marked_columns(keys > limits[:, None])
        places = np.arange(len(own)) - panel.offsets[panel.owners]
        columns = united(own, shared, panel.owners, places)
        return Finalists(columns, panel.pick(columns[panel.owners]), ceilings, limits, 1.0)

    def _keys(self, weights: Floats | None) -> Floats:
        keys = self.panel.minimum() if weights is None else self.panel.weighted_sum(weights)
        np.copyto(keys, -np.inf, where=~self.panel.eligible)
        return keys

    def every_eligible(self, eligible: Bools) -> Finalists:
        """Finalists that leave nothing out."""
        columns, seats = marked_columns(eligible), self.panel.owners
        bounds = np.zeros(len(seats)), np.full(len(columns), -np.inf)
        return Finalists(columns, self.panel.pick(columns[seats]), *bounds, 1.0)

    def reaching(self, eligible: Bools, keys: Floats) -> Ints:
        """For one group: how many eligible items reach each of the seats x keys."""
        counts = []
        for row, cuts in zip(self.panel.rows, ranking.lowest_with(keys), strict=True):
            # Few items reach a positive cut, so only those are sorted.
            own, floor = self.panel.table[row], cuts.min(initial=np.inf, where=cuts > 0)
            high = np.sort(own[(own >= floor) & eligible])
            below = high.searchsorted(cuts)
            counts.append(np.where(cuts > 0, len(high) - below, np.count_nonzero(eligible)))
        return np.array(counts)


def _bars(keys: Floats, count: int) -> Floats:
    """For each row, a value that about `count` keys are above, or -inf where few are eligible.

    The keys are dealt into lanes, and few of the best share a lane.
    """
    lanes = min(3 * count + 1, keys.shape[1])
    whole = keys[:, : keys.shape[1] // lanes * lanes].reshape(len(keys), -1, lanes)
    return np.asarray(np.sort(whole.max(axis=1), axis=1)[:, -1 - count])
