"""Shortlists for a scorer without factors. It scores every item, a few groups at a time, and the
strategy is spared its passes over the catalogue.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, owners_of
from evenhand.core.compute import ranking
from evenhand.core.groups import Groups
from evenhand.core.panel import Panel
from evenhand.engine.shortlist.vectors import Finalists, marked_columns, united
from evenhand.preferences.utilities import Preferences

_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class MemberTables:
    """The members of some groups, whose utilities are all known. It stands in for MemberVectors."""

    preferences: Preferences
    groups: Groups
    _last: list[Panel] = field(default_factory=list)

    def select(self, groups: Ints) -> "MemberTables":
        # A single group is scored only once, however often its shortlist is widened.
        alone = len(self.groups) == 1
        return self if alone else MemberTables(self.preferences, self.groups.take(groups))

    def shortlist(
        self, eligible: Bools, weights: Floats | None, finalists: int, favourites: int
    ) -> Finalists:
        """Each seat's favourites, and about so many items with each group's highest key."""
        offsets, parts = self.groups.offsets, []
        count = min(len(self.groups), -(-int(offsets[-1]) * eligible.shape[1] // _CELLS))
        for part in np.array_split(np.arange(len(self.groups)), count):
            panel = self._panel(part, eligible[part[0] : part[-1] + 1])
            own = None if weights is None else weights[offsets[part[0]] : offsets[part[-1] + 1]]
            parts.append(_finalists(panel, own, finalists, favourites))
        columns, table, ceilings, limits = zip(*parts, strict=True)
        bounds = np.concatenate(ceilings), np.concatenate(limits)
        return Finalists(_stacked(columns, -1), _stacked(table, 0), *bounds, share_read=1.0)

    def every_eligible(self, eligible: Bools) -> Finalists:
        """Finalists that leave nothing out."""
        return self.shortlist(eligible, None, int(eligible.sum(axis=1).max()), 1)

    def reaching(self, eligible: Bools, keys: Floats) -> Ints:
        """For one group: how many eligible items' rounded utilities reach each of the keys."""
        panel, counts = self._last[0], []
        for row, cuts in zip(panel.rows, ranking.lowest_with(keys), strict=True):
            # Few items reach a positive cut, so only those are sorted.
            floor = cuts.min(initial=np.inf, where=cuts > 0)
            high = np.sort(panel.table[row][(panel.table[row] >= floor) & eligible])
            counts.append(np.where(cuts > 0, len(high) - high.searchsorted(cuts), eligible.sum()))
        return np.array(counts)

    def _panel(self, part: Ints, eligible: Bools) -> Panel:
        if len(self.groups) > 1 or not self._last:
            self._last[:] = [self.preferences.panel(self.groups.take(part), eligible)]
        return self._last[0]


def _finalists(
    panel: Panel, weights: Floats | None, finalists: int, favourites: int
) -> tuple[Ints, Floats, Floats, Floats]:
    own = panel.favourites(favourites)
    ceilings = panel.pick(own[:, -1:])[:, 0]
    # An item that ties at 9 decimals with a member's last favourite may be a hair above it. Where
    # ties are many, that allowance would fail every proof, so the true ceiling is looked up.
    tied = np.flatnonzero(ceilings == panel.pick(own[:, -2:-1])[:, 0])
    ceilings = ranking.lowest_with(ranking.rounded(ceilings) + 1)
    others = panel.eligible[panel.owners[tied]] & ~panel.mask(own[tied])
    ceilings[tied] = (panel.table[panel.rows[tied]] * others).max(axis=1)
    keys = panel.minimum() if weights is None else panel.weighted_sum(weights)
    np.copyto(keys, -np.inf, where=~panel.eligible)
    limits = _bar(keys, finalists)
    shared = marked_columns(keys > limits[:, None])
    owners = owners_of(panel.offsets)
    columns = united(own, shared, owners, np.arange(len(owners)) - panel.offsets[owners])
    return columns, panel.pick(columns[owners]), ceilings, limits


def _bar(keys: Floats, count: int) -> Floats:
    """For each row, a value that about `count` keys are above, or -inf where few are eligible.

    The keys are dealt into lanes, and few of the best share a lane.
    """
    lanes = min(4 * count + 1, keys.shape[1])
    whole = keys.shape[1] // lanes * lanes
    peaks = keys[:, :whole].reshape(len(keys), -1, lanes).max(axis=1)
    place = max(lanes - 1 - count, 0)
    return np.asarray(np.partition(peaks, place, axis=1)[:, place])


def _stacked(parts: tuple[Any, ...], padding: int) -> Any:
    offsets = np.cumsum([0, *map(len, parts)])
    width = max(part.shape[1] for part in parts)
    stacked = np.full((offsets[-1], width), padding, dtype=parts[0].dtype)
    for start, part in zip(offsets, parts, strict=False):
        stacked[start : start + len(part), : part.shape[1]] = part
    return stacked
