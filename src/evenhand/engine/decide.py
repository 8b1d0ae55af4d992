"""The one place where a strategy is asked for its lists."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.panel import Panel, Slates
from evenhand.core.time_limit import check_time
from evenhand.engine.panels import plain_panel, strategy_panel
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.utilities import Preferences


@dataclass(frozen=True, eq=False)
class Decided:
    """Some groups' lists, with the panels that they were chosen from."""

    plain: Panel
    """Unfilled utilities: what measures read."""
    panel: Panel
    """What the strategy saw."""
    columns: Slates
    """The lists as columns of the panels, which may hold only a shortlist of the catalogue."""
    slates: Slates
    """The lists as items of the catalogue."""
    eligible: Bools
    """Groups x items of the catalogue."""

    @property
    def scored(self) -> Panel:
        """Every item's utilities where they were worked out, else the finalists'."""
        return self.plain

    def take(self, groups: Ints) -> "Decided":
        """For some of the groups, where the panels hold every item."""
        plain, slates = self.plain.take(groups), self.slates.take(groups)
        return Decided(plain, self.panel.take(groups), slates, slates, plain.eligible)

    def count_reaching(self, keys: Floats) -> Ints:
        """For one group: how many eligible items reach each of a member's rounded utilities."""
        ascending = rounded(self.plain.utilities.compress(self.eligible[0], axis=1))
        ascending.sort(axis=1)
        below = [row.searchsorted(own) for row, own in zip(ascending, keys, strict=True)]
        return np.asarray(ascending.shape[1] - np.array(below))


def decide(
    preferences: Preferences, batch: Batch, rules: Rules, plain: Panel | None = None
) -> Decided:
    """Decide for a chunk of groups. Pass `plain` to share its utilities among several rules."""
    plain = plain_panel(preferences, batch, rules) if plain is None else plain
    panel = strategy_panel(preferences, batch, rules, plain)
    slates = select(panel, rules)
    return Decided(plain, panel, slates, slates, plain.eligible)


def select(panel: Panel, rules: Rules, columns: Ints | None = None) -> Slates:
    """The lists for a prepared panel. `columns` are its items, where it holds only some."""
    check_time()
    if not panel.width:
        return Slates.empty(len(panel), rules.k)
    if not rules.list_rules:
        return rules.strategy.select(panel, rules.k)
    return rules.strategy.select_within(panel, rules.k, replace(rules.list_rules, columns=columns))
