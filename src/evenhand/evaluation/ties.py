"""Where a held-out item stands on a list when ties are settled by lot.

The tie rule prefers the higher sum and then the lower id. With fixed candidates that would give
a scorer credit, or blame, for how items happen to be named.
"""

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.panel import Panel, Slates
from evenhand.strategies.base import Greedy, ItemWise, Strategy


def place_chances(strategy: Strategy, panel: Panel, slates: Slates, chosen: Ints) -> Floats:
    """Groups x k: the chance that each place holds the group's chosen item."""
    k = slates.items.shape[1]
    if isinstance(strategy.ranker, ItemWise):
        return _among_equal_scores(_keys(strategy, panel, slates.items[:, :0], k), chosen, k)
    if isinstance(strategy.ranker, Greedy):
        return _pick_by_pick(strategy, panel, chosen, k)
    # A rule that chooses the list as a whole has no score to tie on. But it could have listed
    # any twin of an item in that item's place.
    twins = _twins(panel, chosen, _keys(strategy, panel, slates.items[:, :0], k))
    listed = np.take_along_axis(twins, slates.items, axis=1) & (slates.items >= 0)
    return np.asarray(listed / np.maximum(twins.sum(axis=1, keepdims=True), 1))


def _keys(strategy: Strategy, panel: Panel, above: Ints, k: int) -> Floats:
    return np.where(panel.eligible, rounded(strategy.gains(panel, above, k)), np.nan)


def _among_equal_scores(keys: Floats, chosen: Ints, k: int) -> Floats:
    own = np.take_along_axis(keys, chosen[:, None], axis=1)
    ahead, level = (keys > own).sum(axis=1, keepdims=True), (keys == own).sum(axis=1, keepdims=True)
    places = np.arange(k)
    return np.asarray(((ahead <= places) & (places < ahead + level)) / np.maximum(level, 1))


def _pick_by_pick(strategy: Strategy, panel: Panel, chosen: Ints, k: int) -> Floats:
    """Follow the list on which the chosen item loses every draw, and add up its chances."""
    groups, chances = np.arange(len(panel)), np.zeros((len(panel), k))
    above, unused = np.full((len(panel), k), -1, dtype=np.int32), panel.eligible.copy()
    unlisted = np.ones(len(panel))
    for place in range(k):
        keys = np.where(unused, _keys(strategy, panel, above[:, :place], k), np.nan)
        best = panel.top(keys, 1, unused).items[:, 0]
        tied = (keys == keys[groups, best][:, None]) | _twins(panel, best, keys)
        tied &= unused & (best >= 0)[:, None]
        chances[:, place] = unlisted * tied[groups, chosen] / np.maximum(tied.sum(axis=1), 1)
        unlisted -= chances[:, place]
        tied[groups, chosen] = False
        rival = panel.top(keys, 1, tied).items[:, 0]
        above[:, place] = np.where(rival >= 0, rival, best)
        unused[groups[best >= 0], above[best >= 0, place]] = False
    return chances


def _twins(panel: Panel, items: Ints, keys: Floats) -> Bools:
    """Groups x items: the eligible items that the strategy can tell from one only by their id."""
    seats, own = np.arange(len(panel.rows)), items[panel.owners]
    same = np.ones((len(seats), panel.width), dtype=np.bool_)
    for table in (panel.utilities, panel.known[panel.rows], panel.filled):
        if table is not None:
            same &= np.abs(table - table[seats, own][:, None].astype(np.float64)) < 5e-10
    twins = np.logical_and.reduceat(same, panel.offsets[:-1], axis=0) & panel.eligible
    if panel.signal is not None and panel.signal.ndim > 1:
        twins &= keys == np.take_along_axis(keys, items[:, None], axis=1)
    return np.asarray(twins)
