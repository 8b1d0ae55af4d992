"""Shortlists from a table of every utility, as a scorer without factors gives and an evaluation
needs anyway. The strategy is then spared its own passes over the catalogue.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute import ranking
from evenhand.core.panel import Panel
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.request import Batch, Rules
from evenhand.engine.shortlist.table_sweep import Workspace, sweep
from evenhand.engine.shortlist.vectors import Finalists, marked_columns
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.rough import RoughScores, rough_utilities


@dataclass(frozen=True, eq=False)
class MemberTable:
    """Some groups' utilities, all of them known. It stands in for `MemberVectors`."""

    panel: Panel

    def select(self, groups: Ints) -> Self:
        whole = len(groups) == len(self.panel)
        return self if whole else replace(self, panel=self.panel.take(groups))

    def shortlist(
        self, eligible: Bools, weights: Floats | None, finalists: int, favourites: int
    ) -> Finalists:
        """Each seat's favourites, and about so many items with each group's highest key."""
        panel, seats, least = self.panel, len(self.panel.rows), weights is None
        room = min(panel.width + 1, 3 * (finalists + favourites * int(panel.sizes.max())) // 2 + 4)
        columns, table = np.full((len(panel), room), -1, dtype=np.int32), np.empty((seats, room))
        bounds = np.empty(seats), np.full(len(panel), np.inf)
        weights = np.ones(seats) if weights is None else weights
        question = panel.table, panel.rows, panel.offsets, eligible, weights, least
        out = Workspace.of(panel.width), columns, table, *bounds
        used = sweep(*question, favourites, finalists, *out)
        return Finalists(columns[:, :used].copy(), table[:, :used].copy(), *bounds, 1.0)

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


@dataclass(frozen=True, eq=False)
class RoughTable(MemberTable):
    """The same in float32, with each person scored once. Only finalists are scored in float64."""

    scores: RoughScores

    @classmethod
    def of(cls, preferences: Preferences, batch: Batch, rules: Rules) -> "RoughTable | None":
        """None unless the scorer has such scores, and all members are scored in one context."""
        groups, contexts = batch.groups, preferences.contexts_used(batch.groups)
        if np.ptp(contexts):
            return None
        users, rows = np.unique(groups.members, return_inverse=True)
        asked = preferences.people(users), preferences.situation(int(contexts[0]))
        if (scores := rough_utilities(preferences.scorer, *asked)) is None:
            return None
        table = rows.astype(np.int32), scores.table, np.broadcast_to(True, scores.table.shape)
        eligible = eligible_items(preferences, batch, rules)
        return cls(Panel(groups.offsets, *table, eligible, np.ones(len(rows))), scores)

    def shortlist(
        self, eligible: Bools, weights: Floats | None, finalists: int, favourites: int
    ) -> Finalists:
        short = self._rescored(super().shortlist(eligible, weights, finalists, favourites))
        errors = self.scores.errors[self.panel.rows]
        margins = self.panel.per_group(errors if weights is None else weights * errors)
        return replace(short, ceilings=short.ceilings + errors, limits=short.limits + margins)

    def every_eligible(self, eligible: Bools) -> Finalists:
        return self._rescored(super().every_eligible(eligible))

    def _rescored(self, short: Finalists) -> Finalists:
        items = np.maximum(short.columns, 0)[self.panel.owners]
        return replace(short, table=self.scores.exact(self.panel.rows, items))
