"""Spend a budget, or a few capped places, on the best welfare that a local search can reach.

Taking the best item that fits can spend everything on one treat, and taking the best value for
money can fill the k places with trifles. So the search starts from both, and then takes one or two
items out and fills up again for as long as that helps.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.panel import Panel, Slates
from evenhand.core.time_limit import check_time
from evenhand.strategies.list_rules import Gains, ListRules, grow_within, keeps_rules

Welfare: TypeAlias = Callable[[Panel, Floats], Floats]
"""From seats x candidates of total utility to groups x candidates of welfare."""

_CANDIDATES = 48
"""Beyond k, how many items the search keeps by gain, and again by gain for the money."""
_MOST_LAPS = 8
_PAIRS_UP_TO = 6
"""Longer lists only have single items taken out, since each of theirs matters less."""
_LEAST_COST = 1e-9


def spend(
    panel: Panel,
    k: int,
    rules: ListRules,
    welfare: Welfare,
    gains: Gains,
    free: Callable[[], Slates],
) -> Slates:
    """Each group's list within the rules, in the order of `gains`. `free` gives those without."""
    if not rules.worth_searching:
        return grow_within(panel, k, rules, gains)
    if rules.budgets:
        return _spent(panel, k, rules, welfare, gains)
    slates = free()
    if len(broken := np.flatnonzero(~keeps_rules(panel, slates, rules))):
        some, among = _some(panel, rules, broken)
        searched = _spent(some, k, among, welfare, gains)
        slates.items[broken], slates.scores[broken] = searched.items, searched.scores
    return slates


def _some(panel: Panel, rules: ListRules, groups: Ints) -> tuple[Panel, ListRules]:
    """The same question for some of the groups."""
    if len(groups) == len(panel):
        return panel, rules
    columns = None if rules.columns is None else rules.columns[groups]
    return panel.take(groups), replace(rules, columns=columns)


def _spent(panel: Panel, k: int, rules: ListRules, welfare: Welfare, gains: Gains) -> Slates:
    columns = _candidates(panel, k, rules, welfare)
    few = panel.narrowed(columns)
    among = replace(rules, columns=columns)
    chosen = panel.mask(among.items_of(_searched(few, k, among, welfare)))

    def chosen_first(panel: Panel, above: Ints) -> Floats:
        # Whatever else still fits comes after them.
        waiting = (chosen & ~panel.mask(above)).any(axis=1, keepdims=True)
        return np.where(chosen | ~waiting, gains(panel, above), np.nan)

    return grow_within(panel, k, rules, chosen_first)


def _candidates(panel: Panel, k: int, rules: ListRules, welfare: Welfare) -> Ints:
    """Groups x columns in id order, with -1 for padding. They hold each member's own top k."""
    rise = _rises(panel, np.empty((len(panel), 0), dtype=np.int32), welfare)
    kept = np.logical_or.reduceat(panel.mask(panel.favourites(k)), panel.offsets[:-1])
    for prices in _prices(panel, rules):
        kept |= panel.mask(panel.top(rise / prices, min(k + _CANDIDATES, panel.width)).items)
    order = np.argsort(~kept, axis=1, kind="stable")[:, : max(1, kept.sum(axis=1).max())]
    return np.where(np.take_along_axis(kept, order, axis=1), order, -1).astype(np.int32)


def _searched(panel: Panel, k: int, rules: ListRules, welfare: Welfare) -> Ints:
    best, level = np.full((len(panel), k), -1, dtype=np.int32), np.full(len(panel), -np.inf)
    _improve(panel, rules, welfare, [()], best, level)
    going = np.arange(len(panel))
    for _ in range(_MOST_LAPS):
        lists, levels = best[going], level[going]
        places = range(int((lists >= 0).sum(axis=1).max()))
        pairs = combinations(places, 2) if k <= _PAIRS_UP_TO else ()
        moves = [*((place,) for place in places), *pairs]
        some, among = _some(panel, rules, going)
        _improve(some, among, welfare, moves, lists, levels)
        improved = levels > level[going]
        best[going], level[going] = lists, levels
        if not len(going := going[improved]):
            break
    return best


def _improve(
    panel: Panel,
    rules: ListRules,
    welfare: Welfare,
    moves: list[tuple[int, ...]],
    best: Ints,
    level: Floats,
) -> None:
    """Take each move's places out and refill, each way. Keep in place whatever is better."""
    lengths, each_way = (best >= 0).sum(axis=1), _prices(panel, rules)
    for places in moves:
        start, barred = best.copy(), panel.mask(best[:, places])
        start[:, places] = -1
        # A group tries the moves that it would try alone, however long the others' lists are.
        own = lengths > max(places, default=-1)
        for prices in each_way:
            lists = _filled(panel, start, barred, rules, welfare, prices)
            reached = rounded(welfare(panel, panel.totals(lists)[:, None])[:, 0])
            better = own & (reached > level)
            best[better], level[better] = lists[better], reached[better]


def _filled(
    panel: Panel,
    start: Ints,
    barred: Bools,
    rules: ListRules,
    welfare: Welfare,
    prices: Floats | float,
) -> Ints:
    """The lists with their gaps closed and then filled. The first addition is none of `barred`."""
    lists = np.take_along_axis(start, np.argsort(start < 0, axis=1, kind="stable"), axis=1)
    while (open_ := lists[:, -1] < 0).any():
        check_time()
        allowed = rules.allows(panel, lists) & ~barred & open_[:, None]
        item = panel.top(_rises(panel, lists, welfare) / prices, 1, allowed).items[:, 0]
        if not len(growing := np.flatnonzero(item >= 0)):
            break
        lists[growing, (lists[growing] >= 0).sum(axis=1)] = item[growing]
        barred = np.zeros_like(barred)
    return lists


def _rises(panel: Panel, lists: Ints, welfare: Welfare) -> Floats:
    totals = panel.totals(lists)[:, None]
    return welfare(panel, totals + panel.utilities) - welfare(panel, totals)


def _prices(panel: Panel, rules: ListRules) -> list[Floats | float]:
    """What to divide gains by: 1, and then each item's cost as a share of the budgets."""
    items = rules.items(panel)
    shares = [budget.costs[items] / (budget.total or 1.0) for budget in rules.budgets]
    return [1.0, np.fmax(np.sum(shares, axis=0), _LEAST_COST)] if shares else [1.0]
