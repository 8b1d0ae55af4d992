"""How a strategy runs on a shortlist of a large catalogue and proves that nothing was missed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.core.compute.ranking import rounded
from evenhand.core.panel import Panel, Slates


@dataclass(frozen=True, eq=False)
class RemainderBounds:
    """What is known of the eligible items that a panel of finalists leaves out."""

    ceilings: Floats
    """None has a higher utility for each seat."""
    limits: Floats
    """None has a higher key for each group."""


def beats_the_key(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
    """The proof for a rule that never scores an item above its key."""
    return beats(slates.scores.min(axis=1), rest.limits)


def beats(values: Floats | float, bounds: Floats | float) -> Bools:
    """Whether a value is ahead of all that are within a bound, with no help from the tie rule."""
    return np.asarray(rounded(values) > rounded(bounds) + 1)


def holds_favourites(panel: Panel, count: int, rest: RemainderBounds) -> Bools:
    """Whether each member's first favourites among the finalists are those of the catalogue."""
    if count > panel.width:
        return np.zeros(len(panel), dtype=np.bool_)
    last = panel.pick(panel.favourites(count)[:, -1:])[:, 0]
    return panel.for_all(beats(last, rest.ceilings))


def highest_sum(
    panel: Panel, slopes: Floats, rest: RemainderBounds, keyed: Floats | float = 1.0
) -> Floats:
    """A bound on Σ keyed x slope x utility for any other item, where the key is Σ keyed x utility.

    For any price m ≥ 0, that is at most m x limit + Σ keyed x ceiling x max(0, slope − m).
    """
    usual = panel.per_group(slopes) / panel.sizes
    bounds = [
        price * np.maximum(rest.limits, 0)
        + panel.per_group(keyed * rest.ceilings * np.maximum(slopes - price[panel.owners], 0))
        for price in (np.maximum.reduceat(slopes, panel.offsets[:-1]), usual)
    ]
    return np.asarray(np.minimum(*bounds))


def picks_favourites(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
    """With fewer than k items taken, a member's first choice is among their k favourites."""
    picked_on_merit = rounded(slates.scores.min(axis=1)) > 0
    return holds_favourites(panel, slates.items.shape[1], rest) & picked_on_merit


@dataclass(frozen=True)
class ShortlistPlan:
    """The finalists are each member's k favourites and the group's best items by a key."""

    key: Literal["mean", "sum", "min"] = "mean"
    """Of the members' utilities. The mean is weighted."""
    finalists: int = 0
    """How many items by the key are usually enough. Too few cost time, never the answer."""
    favourites: int = 0
    """How many favourites of each member the rule reads, if more than k."""
    proof: Callable[[Panel, Slates, RemainderBounds], Bools] = beats_the_key
    """For each group, whether no other item could have changed its list or its scores."""
    checks_slates: bool = False
    """Whether a rule's own proof checks each place of the list that it is given against the bounds,
    as `beats_the_key` does, and so also holds where list rules barred some items."""
    never_negative: bool = False
    """Whether no score is below 0. Variety raises all by the lowest, which no shortlist knows."""

    def __post_init__(self) -> None:
        if self.proof is beats_the_key:
            object.__setattr__(self, "checks_slates", True)
