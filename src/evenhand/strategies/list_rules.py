"""Rules on a list as a whole: caps on an attribute's values, budgets, and variety."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.panel import Panel, Slates
from evenhand.core.time_limit import check_time

Gains: TypeAlias = Callable[[Panel, Ints], Floats]
"""From a panel and the items listed so far to each item's score, as `Strategy.gains`."""

_ROUNDING = 1e-12
"""The share by which a sum may pass a budget, so that 0.1 + 0.2 fits in 0.3."""
_MARGIN = 1e-6
"""Variety divides scores by the best, so two that are this close may tie at 9 decimals."""
_FEW_ITEMS = 2000
"""In a larger catalogue an item that a cap shuts out has a near substitute, so greed does well."""


@dataclass(frozen=True, eq=False)
class Cap:
    """At most `most` listed items share any one value of an attribute."""

    attribute: str
    most: int
    offsets: Ints
    """Item i holds `values[offsets[i]:offsets[i + 1]]`."""
    values: Ints
    distinct: int

    def allows(self, items: Ints, listed: Ints) -> Bools:
        allowed = np.ones((len(listed), items.shape[1]), dtype=np.bool_)
        counts = np.zeros(self.distinct, dtype=np.int32)
        _clear_capped(self.offsets, self.values, self.most, items, listed, counts, allowed)
        return allowed


@dataclass(frozen=True, eq=False)
class Budget:
    """The sum of an attribute over the list stays within a total."""

    attribute: str
    total: float
    costs: Floats
    """One for each item; NaN, which never fits, where it has none."""

    def allows(self, items: Ints, listed: Ints) -> Bools:
        spent = np.sum(self.costs[listed], axis=1, where=listed >= 0, keepdims=True)
        return np.asarray(spent + self.costs[items] <= self.total * (1 + _ROUNDING))


@dataclass(frozen=True, eq=False)
class ListRules:
    """The rules of one query. Methods take and give a panel's columns."""

    caps: tuple[Cap, ...] = ()
    budgets: tuple[Budget, ...] = ()
    variety: float = 0.0
    similarity: Callable[[Ints, Ints | None], Floats] | None = None
    """From some items to how like each of them every item is, or a row of items, from 0 to 1."""
    columns: Ints | None = None
    """Groups x columns: the item in each, where a panel holds only some of the catalogue."""

    def __bool__(self) -> bool:
        return bool(self.caps or self.budgets or self.variety)

    @property
    def worth_searching(self) -> bool:
        """Whether a search may well find a better list than adding the best item that fits."""
        few = any(len(cap.offsets) <= _FEW_ITEMS for cap in self.caps)
        return not self.variety and (few or bool(self.budgets))

    def allows(self, panel: Panel, above: Ints) -> Bools:
        """Groups x columns: the eligible, unlisted items that may join each list."""
        allowed, listed = panel.eligible & ~panel.mask(above), self.items_of(above)
        for cap in self.caps:
            allowed &= cap.allows(self.items(panel), listed)
        for budget in self.budgets:
            allowed &= budget.allows(self.items(panel), listed)
        return allowed

    def novelty(self, panel: Panel, above: Ints) -> Floats | float:
        """Groups x columns: 1 - variety x the similarity to the most similar listed item."""
        if self.similarity is None or not above.shape[1]:
            return 1.0
        similarity = self.similarity

        def closest(length: int) -> Floats:
            last = similarity(self.items_of(above)[:, length - 1], self.columns)
            return np.maximum(last, remembered(length - 1)) if length > 1 else last

        def remembered(length: int) -> Floats:
            # Only the latest is kept, since a list grows one place at a time.
            memo: dict[bytes, Floats] = panel.once(self, dict)
            if (key := above[:, :length].tobytes()) not in memo:
                found = closest(length)
                memo.clear()
                memo[key] = found
            return memo[key]

        return 1 - self.variety * remembered(above.shape[1])

    def discounted(self, slates: Slates) -> Floats:
        """A hair under each listed item's score times its novelty when it was picked."""
        if self.similarity is None:
            return slates.scores
        closest = np.zeros(slates.scores.shape)
        for place in range(1, slates.items.shape[1]):
            alike = self.similarity(slates.items[:, place], slates.items[:, :place])
            closest[:, place] = alike.max(axis=1)
        return slates.scores * (1 - self.variety * closest) - _MARGIN

    def items(self, panel: Panel) -> Ints:
        """The item in each column: a row for each group, or one row for them all."""
        return (
            np.arange(panel.width, dtype=np.int32)[None] if self.columns is None else self.columns
        )

    def items_of(self, lists: Ints) -> Ints:
        """Padded lists of columns as lists of items."""
        if self.columns is not None:
            lists = np.where(lists >= 0, np.take_along_axis(self.columns, lists, axis=1), -1)
        return np.ascontiguousarray(lists, dtype=np.int32)


def grow_within(panel: Panel, k: int, rules: ListRules, gains: Gains) -> Slates:
    """Add the best item that still fits, until there are k or none does."""
    slates = Slates.empty(len(panel), k)
    for place in range(k):
        check_time()
        above = slates.items[:, :place]
        allowed = rules.allows(panel, above) & (above >= 0).all(axis=1, keepdims=True)
        values = gains(panel, above)
        best = _best(panel, values, allowed, rules.novelty(panel, above))
        # A strategy that makes a first cut may have cut all that still fits. Let it cut again.
        if (stuck := (best < 0) & allowed.any(axis=1)).any():
            again = gains(replace(panel, eligible=allowed), above)
            values = np.where(stuck[:, None], again, values)
            best = _best(panel, values, allowed, rules.novelty(panel, above))
        if not len(growing := np.flatnonzero(best >= 0)):
            break
        slates.items[:, place], slates.scores[growing, place] = best, values[growing, best[growing]]
    return slates


def keeps_rules(panel: Panel, slates: Slates, rules: ListRules) -> Bools:
    """For each group, whether its list breaks no cap and no budget."""
    kept, groups = np.ones(len(panel), dtype=np.bool_), np.arange(len(panel))
    for place, item in enumerate(slates.items.T):
        kept &= (item < 0) | rules.allows(panel, slates.items[:, :place])[groups, item]
    return kept


def unless_needless(free: Slates, ruled: Slates, panel: Panel, rules: ListRules) -> Slates:
    """The ruled lists, but for groups whose list without the rules already keeps them."""
    kept = keeps_rules(panel, free, rules) & (not rules.variety)
    items = np.where(kept[:, None], free.items, ruled.items)
    return Slates(items, np.where(kept[:, None], free.scores, ruled.scores))


def _best(panel: Panel, values: Floats, allowed: Bools, novelty: Floats | float) -> Ints:
    if isinstance(novelty, np.ndarray):
        # Strategies score on scales of their own, some below 0. Each is first brought to 0 to 1.
        scored = np.where(allowed & np.isfinite(values), values, np.nan)
        low = np.fmin.reduce(scored, axis=1, initial=0.0, keepdims=True)
        span = np.fmax.reduce(scored, axis=1, initial=-np.inf, keepdims=True) - low
        spread = span[:, 0] > 1e-9
        values = np.subtract(values, low, out=scored)
        with np.errstate(invalid="ignore"):
            values[~spread] = 1 + 0 * values[~spread]
        values /= np.where(spread[:, None], span, 1.0)
        values *= novelty
    return panel.top(values, 1, allowed).items[:, 0]


@lean_kernel
def _clear_capped(
    offsets: Ints, values: Ints, most: int, items: Ints, listed: Ints, counts: Ints, allowed: Bools
) -> None:
    for group in range(len(listed)):
        reached = False
        for item in listed[group]:
            if item >= 0:
                for value in values[offsets[item] : offsets[item + 1]]:
                    counts[value] += 1
                    reached |= counts[value] >= most
        if reached:
            for column, item in enumerate(items[group % len(items)]):
                if item >= 0:
                    for value in values[offsets[item] : offsets[item + 1]]:
                        allowed[group, column] &= counts[value] < most
        for item in listed[group]:
            if item >= 0:
                for value in values[offsets[item] : offsets[item + 1]]:
                    counts[value] = 0
