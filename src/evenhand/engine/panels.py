"""Build what a strategy sees: eligible items, utilities, weights and fillings."""

from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.panel import Panel
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.influence import influences
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.base import Scorer
from evenhand.strategies.shortlist_proofs import ShortlistPlan

LARGE_CATALOGUE = 8_000
FEWEST_TABLE_CELLS = 400_000
_FEWEST_ITEMS = 1_000
MOST_CELLS = 2**28
"""The most members x items that one group may take: 2 GB of utilities."""
_FOR_VARIETY = 10
"""Further finalists for each place, among which to find an item unlike those above."""
_SLIGHT = 1e-6
"""Votes are compared at 9 decimals, so a group whose weights are all below this is scaled up."""


def check_size(members: int, items: int) -> None:
    if members * items > MOST_CELLS:
        raise InputError(
            f"A group of {members:,} is too large for a catalogue of {items:,} items. "
            f"The limit here is {MOST_CELLS // items:,} members."
        )


def shortlist_plan(preferences: Preferences, rules: Rules, seats: int = 0) -> ShortlistPlan | None:
    """How to decide from a shortlist, where the catalogue or the number of seats makes that pay."""
    scorer, lists, items = preferences.scorer, rules.list_rules, len(preferences.data.items)
    suited = scorer.knows_all or type(scorer).factors is not Scorer.factors
    large = is_large(preferences) or (items >= _FEWEST_ITEMS and suits_table(preferences, seats))
    # A wish lifts a utility above its dot product, and no bound covers a budget.
    bounded = preferences.data.wishes is None and not lists.budgets
    plan = rules.strategy.screen(rules.k) if suited and large and bounded else None
    if plan is None or not lists:
        return plan
    # Where a search starts depends on every item, so no proof covers its result.
    if lists.worth_searching or not plan.checks_slates:
        return None
    if lists.variety and not plan.never_negative:
        return None
    # Either passes over good items, so the list reaches further down.
    return replace(
        plan, finalists=2 * plan.finalists + _FOR_VARIETY * rules.k * bool(lists.variety)
    )


def is_large(preferences: Preferences) -> bool:
    return len(preferences.data.items) >= LARGE_CATALOGUE


def suits_table(preferences: Preferences, seats: int) -> bool:
    """Whether a shortlist pays even where every item must be scored first."""
    cells = seats * len(preferences.data.items)
    return preferences.scorer.knows_all and cells >= FEWEST_TABLE_CELLS


def plain_panel(preferences: Preferences, batch: Batch, rules: Rules) -> Panel:
    """Unfilled utilities and equal weights: what measures read, whichever the strategy."""
    check_size(int(batch.groups.sizes.max()), len(preferences.data.items))
    return preferences.panel(batch.groups, eligible_items(preferences, batch, rules))


def strategy_panel(preferences: Preferences, batch: Batch, rules: Rules, plain: Panel) -> Panel:
    """The plain panel with the strategy's weights, the filling and the strategy's signal."""
    panel = plain.reweighted(seat_weights(preferences, batch, rules))
    if rules.fill is not None:
        panel = rules.fill.apply(panel, batch.groups, preferences)
    return rules.strategy.prepare(panel, batch.groups, preferences)


def seat_weights(preferences: Preferences, batch: Batch, rules: Rules) -> Floats:
    weights = asked_weights(preferences, batch, rules)
    if weights.min(initial=1) > 0:
        return weights
    owners = batch.groups.owners
    return np.where((np.bincount(owners, weights) > 0)[owners], weights, 1.0)


def asked_weights(preferences: Preferences, batch: Batch, rules: Rules) -> Floats:
    """Each seat's weight. Where a group's are all zero or unknown, it gets equal ones instead."""
    ranker, groups = rules.strategy.ranker, batch.groups
    asked = None if ranker.default_weights == "none" else batch.weights
    if asked is not None and asked.min(initial=1) >= _SLIGHT:
        return asked.copy()  # Everyone has one, since NaN fails that test too.
    if ranker.default_weights == "influence":
        weights = influences(preferences, groups, rules.k, getattr(ranker, "prior", 0.0))
    elif ranker.default_weights == "activity":
        weights = preferences.people(groups.members).lengths.astype(np.float64)
    else:
        weights = np.ones(len(groups.members))
    if asked is None:
        return weights
    given = ~np.isnan(asked)
    # Beside a given weight, a member with no record counts as 1 rather than voiding the group's.
    any_given = np.logical_or.reduceat(given, groups.offsets[:-1])[groups.owners]
    weights = np.where(given, asked, np.where(any_given & np.isnan(weights), 1.0, weights))
    largest = np.maximum.reduceat(weights, groups.offsets[:-1])[groups.owners]
    return weights / np.where((largest > 0) & (largest < _SLIGHT), largest, 1.0)
