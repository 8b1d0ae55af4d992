"""One group's question with the numbers that answered it: what explanations and checks read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.panel import Panel, Slates
from evenhand.engine.panels import plain_panel, screen_for, strategy_panel
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.utilities import Preferences, by_context

if TYPE_CHECKING:
    from evenhand.engine.shortlist.search import Shortlist


@dataclass(frozen=True, eq=False)
class Case:
    """To decide again under other conditions, make a changed copy with `dataclasses.replace`."""

    preferences: Preferences
    batch: Batch
    """A batch of one group."""
    rules: Rules
    names: tuple[str, ...]
    """The members' ids, seat by seat."""
    carried: bool = False
    """Whether the batch's weights come from the members' past, and not from the question."""

    @property
    def data(self) -> Dataset:
        return self.preferences.data

    @cached_property
    def plain(self) -> Panel:
        return plain_panel(self.preferences, self.batch, self.rules)

    @cached_property
    def panel(self) -> Panel:
        """What the strategy saw."""
        return strategy_panel(self.preferences, self.batch, self.rules, self.plain)

    @cached_property
    def slates(self) -> Slates:
        if self._finals is not None:
            return self._finals.slates
        return self.rules.strategy.select(self.panel, self.rules.k)

    @cached_property
    def listed(self) -> Ints:
        return self.slates.items[0, : self.slates.lengths[0]]

    @cached_property
    def has_history(self) -> Bools:
        """Which members have feedback that the scorer can go on."""
        preferences, groups = self.preferences, self.batch.groups
        own = preferences.people(groups.members).lengths > 0
        # What stands in for someone's taste is above 0 for every item, which few tastes are.
        if self._finals is None and self.plain.utilities.min(axis=1).any():
            for context, seats in by_context(preferences.contexts_used(groups)):
                people = preferences.people(groups.members[seats])
                scored = preferences.situation(context), self.plain.utilities[seats]
                own[seats] = ~preferences.scorer.uses_popularity_fallback(people, *scored)
        return own

    # What follows is all that a decision and its reasons need. On a large catalogue it comes from
    # the finalists, whereas `plain` and `panel` score every item in float64.
    @property
    def weights(self) -> Floats:
        """Each member's weight, as used."""
        return self._deciding.weights

    @property
    def eligible(self) -> Bools:
        """One for each item of the catalogue."""
        return np.asarray((self._finals or self.plain).eligible[0])

    @cached_property
    def utilities(self) -> Floats:
        """Members x listed items, unfilled."""
        panel, columns = self._listing
        return panel.table[panel.rows[:, None], columns]

    @property
    def known(self) -> Bools:
        """Members x listed items."""
        panel, columns = self._listing
        return panel.known[panel.rows[:, None], columns]

    @property
    def best_totals(self) -> Floats:
        return self._listing[0].best_totals(self.rules.k)

    @cached_property
    def satisfaction(self) -> Floats:
        panel, columns = self._listing
        return panel.satisfaction(columns[None], self.rules.k)

    @cached_property
    def ranks(self) -> tuple[Ints, Ints]:
        """Members x listed items: the rank among the eligible items, from 1, if the item comes
        first among those that it ties with, and if it comes last.
        """
        keys = rounded(self.utilities)
        keys = np.concatenate([keys + 1, keys], axis=1)
        if self._finals is not None:
            reaching = self._finals.tastes.reaching(self.eligible, keys)
        else:
            ascending = rounded(self.plain.utilities.compress(self.eligible, axis=1))
            ascending.sort(axis=1)
            below = [row.searchsorted(own) for row, own in zip(ascending, keys, strict=True)]
            reaching = ascending.shape[1] - np.array(below)
        return reaching[:, : len(self.listed)] + 1, reaching[:, len(self.listed) :]

    @property
    def strategy_notices(self) -> list[str]:
        return self.rules.strategy.notices(self._deciding)

    @property
    def _deciding(self) -> Panel:
        return self.panel if self._finals is None else self._finals.panel

    @property
    def _listing(self) -> tuple[Panel, Ints]:
        """A panel of unfilled utilities, and its columns that hold the list."""
        if self._finals is None:
            return self.plain, self.listed
        return self._finals.panel, self._finals.columns.items[0, : len(self.listed)]

    @cached_property
    def _finals(self) -> "Shortlist | None":
        if (plan := screen_for(self.preferences, self.rules)) is None:
            return None
        from evenhand.engine.shortlist.search import screen

        attempts = screen(self.preferences, self.batch, self.rules, plan)
        return next((finals for finals in attempts if finals.proven[0]), None)
