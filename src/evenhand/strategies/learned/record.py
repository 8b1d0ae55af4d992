"""What a data set says about items, and what its log says about one chunk of groups."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Arrays, Bools, Floats, Ints, distinct
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.groups import Groups
from evenhand.core.merging import fingerprints
from evenhand.preferences.log import ChoiceLog
from evenhand.preferences.utilities import Preferences, by_context
from evenhand.scorers.history import endorsement
from evenhand.scorers.sparse import ratio, totals
from evenhand.splitting.pairs import pair_codes
from evenhand.strategies.learned.links import Links


def identities(groups: Groups) -> Ints:
    """One number for each distinct set of members, whatever the order of rows and members."""
    return np.unique(fingerprints(groups), return_inverse=True)[1]


def enjoyment(data: Dataset, choices: Choices) -> Floats:
    """1 for a chosen row. A row that was rated lower counts by its rating."""
    return np.where(choices.chosen, 1.0, np.nan_to_num(data.scale.utility(choices.rating)))


@dataclass(frozen=True, eq=False)
class ChoiceRecord:
    data: Dataset
    among_groups: Links
    among_people: Links
    audience: Floats
    """For each item, how many people have feedback on it."""

    @classmethod
    def of(cls, data: Dataset) -> "ChoiceRecord":
        choices, rows, items = data.choices, data.feedback, len(data.items)
        pairs = distinct(pair_codes(data, rows.user, rows.item))
        return cls(
            data,
            Links.of(identities(choices.groups), choices.item, enjoyment(data, choices), items),
            Links.of(rows.user, rows.item, endorsement(data, rows.value, "graded"), items),
            totals(pairs % items, np.ones(len(pairs)), items),
        )

    def times_chosen(self, contexts: Ints) -> Floats:
        """Contexts x items: the logged choices that each context covers."""
        choices = self.data.choices
        counts = np.empty((len(contexts), len(self.data.items)))
        for context, places in by_context(contexts):
            covered = choices.chosen & self.data.contexts.covers(context, choices.groups.context)
            counts[places] = np.bincount(choices.item[covered], minlength=counts.shape[1])
        return counts


@dataclass(frozen=True, eq=False)
class GroupHistory:
    """The rows of the fitted and the recent log at which a member of each group was present.

    There is one entry for each seat and row.
    """

    groups: Groups
    items: int
    seat: Ints
    item: Ints
    enjoyment: Floats
    chosen: Bools
    own: Bools
    """Whether exactly this group made the choice."""
    here: Bools
    """Whether the group's context covers the row's."""
    fitted: Bools

    @classmethod
    def of(cls, preferences: Preferences, groups: Groups) -> "GroupHistory":
        fitted, recent = (
            _entries(preferences.data, log, groups) for log in (preferences.log, preferences.recent)
        )
        columns = {name: np.concatenate([fitted[name], recent[name]]) for name in fitted}
        columns["fitted"] = np.arange(len(columns["seat"])) < len(fitted["seat"])
        return cls(groups, len(preferences.data.items), **columns)

    @property
    def established(self) -> Bools:
        """Which groups have a past of their own."""
        return np.isin(np.arange(len(self.groups)), self.groups.owners[self.seat[self.own]])

    def together(self, values: Floats | Bools) -> Floats:
        """Groups x items: the sum of one value per entry over the group's own rows, each once."""
        first_seat = self.seat == self.groups.offsets[self.groups.owners[self.seat]]
        return self._table(self.own & first_seat, values)

    def elsewhere(self) -> Floats:
        """Groups x items: the sum over members of each one's shares of their other groups' rows."""
        strength = self.enjoyment * ~self.own
        per_seat = totals(self.seat, strength, len(self.groups.members))
        return self._table(~self.own, ratio(strength, per_seat[self.seat]))

    def _table(self, kept: Bools, values: Floats | Bools) -> Floats:
        cell = self.groups.owners[self.seat[kept]].astype(np.int64) * self.items + self.item[kept]
        sums = totals(cell, values[kept].astype(np.float64), len(self.groups) * self.items)
        return sums.reshape(len(self.groups), self.items)


def _entries(data: Dataset, log: ChoiceLog, groups: Groups) -> Arrays:
    choices = log.choices
    seat, row = log.attended(groups.members)
    group = groups.owners[seat].astype(np.int64)
    _, pair, shared = np.unique(group * len(choices) + row, return_inverse=True, return_counts=True)
    own = (shared[pair] == groups.sizes[group]) & (shared[pair] == choices.groups.sizes[row])
    here = np.zeros(len(row), dtype=np.bool_)
    for context, places in by_context(groups.context[group]):
        here[places] = data.contexts.covers(context, choices.groups.context[row[places]])
    return {
        "seat": seat,
        "item": choices.item[row],
        "enjoyment": enjoyment(data, choices)[row],
        "chosen": choices.chosen[row],
        "own": own,
        "here": here,
    }
