"""One group's question with the numbers that answered it: what explanations and checks read."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.dataset import Dataset
from evenhand.core.feedback import Scale
from evenhand.core.lazy import cached_property
from evenhand.core.panel import Panel, Slates
from evenhand.engine.decide import Decided, select
from evenhand.engine.panels import plain_panel, shortlist_plan, strategy_panel
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.utilities import Preferences, by_context
from evenhand.scorers.base import Scorer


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
    from_histories: ClassVar[bool] = True
    """Whether the utilities are the scorer's. In a room they come from the members' answers."""

    @property
    def data(self) -> Dataset:
        return self.preferences.data

    @cached_property
    def plain(self) -> Panel:
        """Every item's unfilled utilities. On a large catalogue, deciding does without it."""
        return plain_panel(self.preferences, self.batch, self.rules)

    @cached_property
    def panel(self) -> Panel:
        """Every item as the strategy sees it."""
        return strategy_panel(self.preferences, self.batch, self.rules, self.plain)

    @cached_property
    def decided(self) -> Decided:
        """From a shortlist where that is proven to change nothing, else from every item."""
        if self.from_histories and (plan := shortlist_plan(self.preferences, self.rules)):
            from evenhand.engine.shortlist.search import shortlists

            for shortlist in shortlists(self.preferences, self.batch, self.rules, plan):
                if shortlist.proven[0]:
                    return shortlist
        slates = select(self.panel, self.rules)
        return Decided(self.plain, self.panel, slates, slates, self.plain.eligible)

    @property
    def slates(self) -> Slates:
        return self.decided.slates

    @cached_property
    def listed(self) -> Ints:
        return self.slates.items[0, : self.slates.lengths[0]]

    @cached_property
    def has_history(self) -> Bools:
        """Which members have feedback that the scorer can go on."""
        preferences, groups, plain = self.preferences, self.batch.groups, self.decided.scored
        own = preferences.people(groups.members).lengths > 0
        # The popularity fallback is above 0 for every item, which few real tastes are. Testing
        # that first spares most requests the lookup of contexts.
        if plain.width == len(self.data.items) > 0 and plain.utilities.min(axis=1).any():
            for context, seats in by_context(preferences.contexts_used(groups)):
                people = preferences.people(groups.members[seats])
                scored = preferences.situation(context), plain.utilities[seats]
                own[seats] = ~preferences.scorer.uses_popularity_fallback(people, *scored)
        return own

    @cached_property
    def without_evidence(self) -> Bools:
        """Which listed items are there by default: no member's own feedback speaks for them."""
        preferences, members = self.preferences, self.batch.groups.members
        blank = (rounded(self.utilities) == 0) | ~self.has_history[:, None]
        other_evidence = self.rules.strategy.ranker.reads_histories or not self.from_histories
        if other_evidence or not blank.all(axis=0).any():
            return np.zeros(len(self.listed), dtype=np.bool_)
        # A lowest rating is also a utility of 0, but it is evidence.
        return np.asarray(
            blank.all(axis=0) & ~np.isin(self.listed, preferences.people(members).item)
        )

    def estimated(self, items: Ints) -> Bools:
        """Members x these items: which utilities stand in for a blank."""
        preferences, groups = self.preferences, self.batch.groups
        marks = np.zeros((len(self.names), len(items)), dtype=np.bool_)
        if type(preferences.scorer).estimated is Scorer.estimated:
            return marks
        for context, seats in by_context(preferences.contexts_used(groups)):
            people = preferences.people(groups.members[seats])
            blanks = preferences.scorer.estimated(people, preferences.situation(context))
            if blanks is not None:
                marks[seats] = blanks[:, items]
        return marks

    @property
    def quoted_scale(self) -> Scale | None:
        """The rating scale, where utilities are the members' own ratings and best said as such."""
        own = self.preferences.scorer.name == "given" and self.data.kind == "rating"
        return self.data.scale if own else None

    @property
    def weights(self) -> Floats:
        """Each member's weight, as used."""
        return self.decided.panel.weights

    @property
    def eligible(self) -> Bools:
        """One for each item of the catalogue."""
        return np.asarray(self.decided.eligible[0])

    @cached_property
    def utilities(self) -> Floats:
        """Members x listed items, unfilled."""
        return self.decided.plain.table[self._listed_cells]

    @property
    def known(self) -> Bools:
        """Members x listed items."""
        return self.decided.plain.known[self._listed_cells]

    @property
    def best_totals(self) -> Floats:
        return self.decided.plain.best_totals(self.rules.k)

    @cached_property
    def satisfaction(self) -> Floats:
        return self.decided.plain.satisfaction(self._listed_cells[1][None], self.rules.k)

    @cached_property
    def ranks(self) -> tuple[Ints, Ints]:
        """Members x listed items, twice: the best and the worst rank that ties allow, from 1."""
        keys = rounded(self.utilities)
        reaching = self.decided.count_reaching(np.concatenate([keys + 1, keys], axis=1))
        return reaching[:, : len(self.listed)] + 1, reaching[:, len(self.listed) :]

    @property
    def _listed_cells(self) -> tuple[Ints, Ints]:
        return self.decided.plain.rows[:, None], self.decided.columns.items[0, : len(self.listed)]
