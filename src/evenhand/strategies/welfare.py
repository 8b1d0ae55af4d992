"""A group's welfare as a power mean of its members' levels, and the greedy search for it.

The mean is M = (Σ w x^(1−α))^(1/(1−α)), or the geometric mean at α = 1. It orders lists as
Σ w x^(1−α) / (1−α) does, but stays on the scale of satisfaction. M is concave and grows in
proportion to x, so at any point p its tangent Σ w (p / M(p))^−α x is never below it.
"""

from typing import Any, NamedTuple

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel, kernel_helper, lean_kernel
from evenhand.core.compute.ranking import _GRID as GRID
from evenhand.core.compute.ranking import _HALF as HALF
from evenhand.core.panel import Panel, Slates, require_shape
from evenhand.strategies.shortlist_proofs import RemainderBounds

_HOPE = 0.5
"""While the list is partial, its empty places count as this share of a member's best."""
_RUN = 64


class Welfare(NamedTuple):
    """A seat's level is its floor, plus the hope for the empty places, plus its satisfaction."""

    shares: Floats
    """Each seat's weight. They sum to 1 over the members who can be served."""
    per_best: Floats
    """One over each seat's best total for k items; 0 for a member whom nothing can serve."""
    floors: Floats
    alpha: float
    k: int

    @classmethod
    def of(cls, panel: Panel, weights: Floats, floors: Floats, alpha: float, k: int) -> "Welfare":
        require_shape(weights := np.asarray(weights, np.float64), "Weights", seat=len(panel.rows))
        shares, per_best = np.empty(len(weights)), np.empty(len(weights))
        _share_out(panel.offsets, weights, panel.best_totals(k), shares, per_best)
        return cls(shares, per_best, floors, float(alpha), int(k))

    def of_totals(self, panel: Panel, totals: Floats) -> Floats:
        """Groups x lists, from each seat's total utility for each of some whole lists."""
        seats = np.arange(len(totals), dtype=np.int32)
        totals = np.ascontiguousarray(totals, dtype=np.float64)
        return _rises(totals, seats, panel.offsets, self, self.floors)

    def gains(self, panel: Panel, above: Ints) -> Floats:
        """Groups x items: how far each item would raise the welfare of the list so far."""
        hope = _HOPE * max(self.k - 1 - above.shape[1], 0) / self.k
        levels = self.floors + hope + panel.totals(above) * self.per_best
        return _rises(panel.table, panel.rows, panel.offsets, self, levels)

    def fill(self, panel: Panel, slates: Slates, start: int, free: Bools) -> None:
        """Fill places `start` to k with the free items of the highest gain, and mark them taken."""
        room = np.empty(panel.width), np.empty((2, len(panel.rows)))
        lists = slates.items, slates.scores, start
        _fill(panel.table, panel.rows, panel.offsets, self, *lists, free, *room)

    def beats_the_rest(
        self, panel: Panel, slates: Slates, start: int, keyed: Floats, rest: RemainderBounds
    ) -> Bools:
        """Whether places `start` to k each gain more than any item outside the shortlist could.

        `keyed` holds the seats' weights in the sum that `rest.limits` bounds.
        """
        proven, room = np.ones(len(panel), dtype=np.bool_), np.empty((4, len(panel.rows)))
        lists = slates.items, slates.scores, start
        bounds = keyed, rest.ceilings, rest.limits
        _prove(panel.table, panel.rows, panel.offsets, self, *lists, *bounds, room, proven)
        return proven


@lean_kernel
def _share_out(
    offsets: Ints, weights: Floats, best: Floats, shares: Floats, per_best: Floats
) -> None:
    for group in range(len(offsets) - 1):
        whole = 0.0
        for seat in range(offsets[group], offsets[group + 1]):
            whole += weights[seat] if best[seat] > 0 else 0.0
        for seat in range(offsets[group], offsets[group + 1]):
            shares[seat] = weights[seat] / whole if best[seat] > 0 and whole > 0 else 0.0
            per_best[seat] = 1 / best[seat] if shares[seat] > 0 else 0.0


@kernel_helper
def _term(level: float, alpha: float) -> float:
    if alpha == 5:  # The default needs no call to pow, and so is vectorised.
        return 1 / ((level * level) * (level * level))
    if abs(1 - alpha) >= 1e-3:
        return float(level ** (1 - alpha))
    # Near 1, every power is so close to 1 that the differences would be lost.
    return float(np.log(level) if alpha == 1 else np.expm1((1 - alpha) * np.log(level)))


@kernel_helper
def _root(terms: float, alpha: float) -> float:
    """The mean, from the weighted sum of `_term`s."""
    if alpha == 5:
        return float(1 / np.sqrt(np.sqrt(terms)))
    if abs(1 - alpha) >= 1e-3:
        return float(terms ** (1 / (1 - alpha)))
    return float(np.exp(terms if alpha == 1 else np.log1p(terms) / (1 - alpha)))


@kernel_helper
def _mean(welfare: Welfare, levels: Floats, first: int, last: int) -> float:
    """One group's welfare, or NaN if no member can be served."""
    terms = served = 0.0
    for seat in range(first, last):
        terms += welfare.shares[seat] * _term(levels[seat], welfare.alpha)
        served += welfare.shares[seat]
    return _root(terms, welfare.alpha) if served > 0 else np.nan


@kernel_helper
def _slope(welfare: Welfare, seat: int, relative: float) -> float:
    """The mean's derivative by a seat's level, where that level is `relative` times the mean."""
    power = _term(relative, 5.0) / relative if welfare.alpha == 5 else relative**-welfare.alpha
    return float(welfare.shares[seat] * power)


@kernel
def _rises(table: Floats, rows: Ints, offsets: Ints, welfare: Welfare, levels: Floats) -> Floats:
    rises, alpha = np.zeros((len(offsets) - 1, table.shape[1])), welfare.alpha
    for group in range(len(rises)):
        out, before = rises[group], _mean(welfare, levels, offsets[group], offsets[group + 1])
        if np.isnan(before):
            continue
        for seat in range(offsets[group], offsets[group + 1]):
            row, level = table[rows[seat]], levels[seat]
            share, scale = welfare.shares[seat], welfare.per_best[seat]
            for item in range(len(out)):
                out[item] += share * _term(level + row[item] * scale, alpha)
        for item in range(len(out)):
            out[item] = _root(out[item], alpha) - before
    return rises


@kernel_helper
def _set_levels(
    table: Floats, rows: Ints, first: int, last: int, welfare: Welfare, above: Ints, levels: Floats
) -> None:
    hope = _HOPE * (welfare.k - 1 - len(above)) / welfare.k
    for seat in range(first, last):
        total = 0.0
        for item in above:
            total += table[rows[seat], item]
        levels[seat] = welfare.floors[seat] + hope + total * welfare.per_best[seat]


@lean_kernel
def _fill(
    table: Floats,
    rows: Ints,
    offsets: Ints,
    welfare: Welfare,
    items: Ints,
    scores: Floats,
    start: int,
    unused: Bools,
    bounds: Floats,
    room: Floats,
) -> None:
    levels, point = room[0], room[1]
    for group in range(len(items)):
        first, last, free = offsets[group], offsets[group + 1], unused[group]
        for place in range(start, welfare.k):
            if place and items[group, place - 1] < 0:
                break
            _set_levels(table, rows, first, last, welfare, items[group, :place], levels)
            before = _mean(welfare, levels, first, last)
            # One weighted sum, the tangent at a likely outcome, bounds every item's gain. Only
            # the items whose bound reaches the best gain so far pay for the powers.
            for seat in range(first, last):
                point[seat] = levels[seat] + 0.6 / welfare.k
            centre, intercept = _mean(welfare, point, first, last), 0.0
            for item in range(len(bounds)):
                bounds[item] = 0.0 if free[item] else -np.inf
            for seat in range(first, last):
                if welfare.shares[seat] > 0:
                    slope, row = _slope(welfare, seat, point[seat] / centre), table[rows[seat]]
                    intercept += slope * levels[seat]
                    slope *= welfare.per_best[seat]
                    for item in range(len(bounds)):
                        bounds[item] += slope * row[item]
            item, searched, needed = _highest(bounds), np.int64(0), 0.0
            best, best_key, best_sum = -1, -np.inf, 0.0
            while item < len(bounds):
                terms = total = 0.0
                for seat in range(first, last):
                    utility = table[rows[seat], item]
                    level = levels[seat] + utility * welfare.per_best[seat]
                    terms += welfare.shares[seat] * _term(level, welfare.alpha)
                    total += utility
                gain = 0.0 if np.isnan(before) else _root(terms, welfare.alpha) - before
                key, total = np.floor(gain * GRID + HALF), np.floor(total * GRID + HALF)
                wins_tie = total > best_sum or (total == best_sum and item < best)
                if key > best_key or (key == best_key and wins_tie):
                    best, best_key, best_sum, scores[group, place] = item, key, total, gain
                    needed = 0.0 if np.isnan(before) else before + gain - intercept - 3 / GRID
                item = _first_reaching(bounds, searched, needed)
                searched = np.int64(item + 1)
            if best >= 0:
                items[group, place], free[best] = best, False


@kernel_helper
def _highest(values: Floats) -> int:
    """The place of about the highest value, or the end if all are negative."""
    best, highest, start = len(values), -np.inf, _first_reaching(values, np.int64(0), 0.0)
    while start < len(values):
        if values[start] > highest:
            best, highest = start, values[start]
        start = _first_reaching(values, start + 1, highest + 1e-12)
    return best


@kernel_helper
def _first_reaching(values: Floats, start: Any, floor: float) -> int:
    """The first place from `start` with at least that value, or the end. Few have it.

    A literal 0 for `start` would have Numba compile a second version.
    """
    while start + _RUN <= len(values):
        run, reached = values[start : start + _RUN], 0
        for place in range(len(run)):
            reached += run[place] >= floor
        if reached:
            break
        start += _RUN
    while start < len(values) and not values[start] >= floor:
        start += 1
    return int(start)


@lean_kernel
def _prove(
    table: Floats,
    rows: Ints,
    offsets: Ints,
    welfare: Welfare,
    items: Ints,
    scores: Floats,
    start: int,
    keyed: Floats,
    ceilings: Floats,
    limits: Floats,
    room: Floats,
    proven: Bools,
) -> None:
    """Bound the gain of any item with utilities r ≤ ceilings and Σ keyed r ≤ limit.

    Any tangent gives a bound that is linear in r, and for any price m ≥ 0 its maximum is at most
    m x limit + Σ ceiling x max(0, slope − m x keyed). The tightest tangent is at the best such r,
    which pours the limit into the lowest levels, like water.
    """
    levels, depths, point, slopes = room[0], room[1], room[2], room[3]
    for group in range(len(items)):
        first, last, limit, steepest = offsets[group], offsets[group + 1], limits[group], 0.0
        for seat in range(first, last):
            served = welfare.shares[seat] > 0
            depths[seat] = (
                welfare.shares[seat] * welfare.per_best[seat] / keyed[seat] if served else 0
            )
            steepest = depths[seat] if depths[seat] > steepest else steepest
        for seat in range(first, last):
            depths[seat] = (depths[seat] / steepest) ** (1 / (welfare.alpha + 1e-3))
        proven[group] = steepest > 0 and items[group, welfare.k - 1] >= 0
        for place in range(start, welfare.k):
            if not proven[group]:
                break
            _set_levels(table, rows, first, last, welfare, items[group, :place], levels)
            water = span = 4.0
            for _ in range(12):
                poured, span = 0.0, span / 2
                for seat in range(first, last):
                    rise = max(depths[seat] * water - levels[seat], 0.0)
                    rise = min(rise, ceilings[seat] * welfare.per_best[seat])
                    point[seat] = levels[seat] + rise
                    poured += keyed[seat] * rise / welfare.per_best[seat] if rise > 0 else 0.0
                water += span if poured < limit else -span
            centre, intercept = _mean(welfare, point, first, last), 0.0
            for seat in range(first, last):
                slope = _slope(welfare, seat, point[seat] / centre)
                intercept += slope * levels[seat]
                slopes[seat] = slope * welfare.per_best[seat]
            # The best price is 0, or one at which some seat's term just vanishes.
            most = np.inf
            for priced in range(first, last + 1):
                price = slopes[priced] / keyed[priced] if priced < last and keyed[priced] else 0.0
                bound = price * limit
                for seat in range(first, last):
                    bound += ceilings[seat] * max(slopes[seat] - price * keyed[seat], 0.0)
                most = bound if bound < most else most
            reached = _mean(welfare, levels, first, last) + scores[group, place]
            proven[group] = intercept + most < reached - 4 / GRID
