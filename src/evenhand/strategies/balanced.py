"""The default strategy: the list with the best inequality-averse welfare that swaps can reach."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel, lean_kernel
from evenhand.core.options import option
from evenhand.core.panel import Panel, Slates
from evenhand.strategies.base import STRATEGIES, Strategy
from evenhand.strategies.shortlist_proofs import RemainderBounds, ShortlistPlan

_FLOOR = 0.05
"""Added to each satisfaction, so that one member at zero does not make every list equally bad."""
_MOST_LAPS = 1000
"""Only a cycle of near ties could last this long."""
_HOPE = 0.5
"""While the list is partial, its empty places count as this share of a member's best."""
_LAPS_RECORDED = 8
_RUN = 64


@STRATEGIES.register
@dataclass(frozen=True)
class Balanced(Strategy):
    """Choose the list that serves everyone well, counting most whoever it serves least.

    Maximises the sum of w f(.05 + satisfaction) with f(x) = x^(1 - a) / (1 - a), or log x at
    a = 1: greedily, then by single swaps until none helps.
    """

    name: ClassVar[str] = "balanced"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "anonymity")
    fairness: float = option(
        5.0, "0 is best on average, 1 is Nash welfare, and large values serve the worst off", 0, 100
    )

    def select(self, panel: Panel, k: int) -> Slates:
        per_best = _per_best(panel, k)
        # The list is ordered on a panel of its own few columns, in id order as ties need.
        chosen = np.sort(self._searched(panel, k)[0], axis=1)
        listed = replace(
            panel,
            table=panel.pick(chosen[panel.owners]),
            rows=np.arange(len(panel.rows), dtype=np.int32),
            eligible=chosen >= 0,
        )
        order = listed.top(_mean_relative(listed, per_best), k)
        items = np.take_along_axis(chosen, order.items, axis=1)
        return Slates(np.where(order.items >= 0, items, order.items), order.scores)

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        return _mean_relative(panel, _per_best(panel, k))

    def item_scores(self, panel: Panel, k: int) -> Floats:
        return self.gains(panel, np.empty((len(panel), 0), dtype=np.int32), k)

    def screen(self, k: int) -> ShortlistPlan:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            seats = panel.table, panel.rows, panel.offsets, panel.shares, _per_best(panel, k)
            picks, proven = self._searched(panel, k)[1], np.empty(len(panel), dtype=np.bool_)
            bounds = rest.ceilings, rest.limits, np.empty((2, len(panel.rows)))
            _replay(*seats, self.fairness, picks, k, *bounds, proven)
            return proven

        return ShortlistPlan("mean", 24 * k + 60, proof=proof)

    def _searched(self, panel: Panel, k: int) -> tuple[Ints, Ints]:
        """Each group's items, and the item that won each step of the first laps."""

        def search() -> tuple[Ints, Ints]:
            chosen = np.full((len(panel), k), -1, dtype=np.int32)
            picks = np.full((len(panel), _LAPS_RECORDED * k), -1, dtype=np.int32)
            arrays = panel.table, panel.rows, panel.offsets, panel.eligible.copy()
            _search(*arrays, panel.shares, _per_best(panel, k), self.fairness, chosen, picks)
            return chosen, picks

        return panel.once((Balanced, self.fairness, k), search)


def _per_best(panel: Panel, k: int) -> Floats:
    """One over each member's best total; 0 leaves out a member whom nothing can serve."""
    best = panel.best_totals(k)
    return np.asarray(np.divide(1.0, best, out=np.zeros_like(best), where=best > 0))


def _mean_relative(panel: Panel, per_best: Floats) -> Floats:
    return panel.weighted_sum(per_best / panel.sizes[panel.owners])


@kernel
def _search(
    table: Floats,
    rows: Ints,
    offsets: Ints,
    unused: Bools,
    shares: Floats,
    per_best: Floats,
    alpha: float,
    chosen: Ints,
    picks: Ints,
) -> None:
    bounds, levels = np.empty(table.shape[1]), np.empty(len(rows))
    for group in range(len(chosen)):
        first, last = offsets[group], offsets[group + 1]
        listed, free, length = chosen[group], unused[group], 0
        for item in range(len(free)):
            length += free[item]
        length = length if length < len(listed) else len(listed)
        # The first lap fills the places; later laps reconsider them until a whole lap is calm.
        step = calm = 0
        while calm < length and step < _MOST_LAPS * length:
            place, held = step % length, listed[step % length]
            hope = _HOPE * (length - 1 - step) / length if step < length else 0.0
            for seat in range(first, last):
                total = 0.0
                for other in range(length):
                    if other != place and listed[other] >= 0:
                        total += table[rows[seat], listed[other]]
                levels[seat] = _FLOOR + hope + total * per_best[seat]
            seats = rows[first:last], shares[first:last], per_best[first:last], levels[first:last]
            best = _best_item(table, *seats, alpha, free, np.int64(held), length, bounds)
            calm = calm + 1 if best == held else 1
            if held >= 0:
                free[held] = True
            listed[place], free[best] = best, False
            if step < picks.shape[1]:
                picks[group, step] = best
            step += 1


@lean_kernel
def _best_item(
    table: Floats,
    rows: Ints,
    shares: Floats,
    per_best: Floats,
    levels: Floats,
    alpha: float,
    free: Bools,
    held: np.int64,
    length: int,
    bounds: Floats,
) -> int:
    """The best item for one place, given the members' levels from the other places."""
    # f is concave, so its tangent bounds the welfare of every item from above with one weighted
    # sum. Only items whose bound reaches the best so far pay for the powers.
    intercept = 0.0
    for item in range(len(bounds)):
        bounds[item] = 0.0 if free[item] else -np.inf
    for seat in range(len(rows)):
        if per_best[seat] > 0:
            row = table[rows[seat]]
            guess = row[held] * per_best[seat] if held >= 0 else 0.6 / length
            slope = shares[seat] * (levels[seat] + guess) ** -alpha
            intercept += shares[seat] * _concave(levels[seat] + guess, alpha) - slope * guess
            slope *= per_best[seat]
            for item in range(len(bounds)):
                bounds[item] += slope * row[item]
    # The likeliest winner goes first, so that few others reach its welfare.
    item, highest, searched = int(held), -np.inf, 0
    for other in range(len(bounds) if held < 0 else 0):
        if bounds[other] > highest:
            item, highest = other, bounds[other]
    best, most, largest, noise, needed = -1, -np.inf, 0.0, 0.0, 0.0
    while item < len(bounds):
        welfare = total = 0.0
        for seat in range(len(rows)):
            utility = table[rows[seat], item]
            total += utility
            if per_best[seat] > 0:
                welfare += shares[seat] * _concave(levels[seat] + utility * per_best[seat], alpha)
        ahead = total > largest + 5e-10 or (total >= largest - 5e-10 and item < best)
        if welfare > most + noise or (welfare >= most - noise and ahead):
            # On a tie the higher welfare stays the mark, so that ties cannot drift downwards.
            best, largest, most = item, total, welfare if welfare > most else most
            noise = 5e-10 + 1e-13 * abs(most)
            needed = most - intercept - 2 * noise - 1e-12 * abs(intercept)
        item = _first_reaching(bounds, searched, needed)
        searched = item + 1
    return best


@lean_kernel
def _first_reaching(values: Floats, start: int, floor: float) -> int:
    """The first place from `start` with at least that value, or the end. Few have it."""
    while start + _RUN <= len(values):
        run, reached = values[start : start + _RUN], 0
        for place in range(len(run)):
            reached += run[place] >= floor
        if reached:
            break
        start += _RUN
    while start < len(values) and not values[start] >= floor:
        start += 1
    return start


@lean_kernel
def _replay(
    table: Floats,
    rows: Ints,
    offsets: Ints,
    shares: Floats,
    per_best: Floats,
    alpha: float,
    picks: Ints,
    k: int,
    ceilings: Floats,
    limits: Floats,
    room: Floats,
    proven: Bools,
) -> None:
    """Whether each step's winner beat any item within the ceilings and the limit on the mean.

    For any price m ≥ 0, such an item's welfare is at most m x limit + Σ w max(f(level + r / best)
    - m r). The least of these bounds pours the limit into the lowest levels, like water.
    """
    levels, depths = room[0], room[1]
    for group in range(len(picks)):
        seats, won, steepest = range(offsets[group], offsets[group + 1]), picks[group], 0.0
        for seat in seats:
            steepest = per_best[seat] if per_best[seat] > steepest else steepest
        for seat in seats:
            depths[seat] = (per_best[seat] / steepest) ** (1 / (alpha + 1e-3))
        step, proven[group] = 0, won[-1] < 0 and steepest > 0
        while proven[group] and won[step] >= 0:
            for seat in seats:
                levels[seat] = _FLOOR + (_HOPE * (k - 1 - step) / k if step < k else 0.0)
                for before in range(step - k + 1 if step >= k else 0, step):
                    levels[seat] += table[rows[seat], won[before]] * per_best[seat]
            water = span = 2.0
            for _ in range(16):
                poured, span = 0.0, span / 2
                for seat in seats:
                    rise = depths[seat] * water - levels[seat]
                    if rise > 0:
                        utility = rise / per_best[seat]
                        poured += shares[seat] * min(utility, ceilings[seat])
                water += span if poured < limits[group] else -span
            price = steepest * water**-alpha
            bound, welfare = price * limits[group], 0.0
            for seat in seats:
                level, scale, most = levels[seat], per_best[seat], ceilings[seat]
                if scale > 0:
                    r = min(max((depths[seat] * water - level) / scale, 0.0), most)
                    # The tangent makes up for an r that is not quite the best.
                    slope = scale * (level + r * scale) ** -alpha - price
                    slack = slope * (most - r if slope > 0 else -r) - price * r
                    bound += shares[seat] * (_concave(level + r * scale, alpha) + slack)
                    reached = level + table[rows[seat], won[step]] * scale
                    welfare += shares[seat] * _concave(reached, alpha)
            proven[group] = bound < welfare - 1e-8 - 1e-10 * (abs(welfare) + price)
            step += 1


@lean_kernel
def _concave(level: float, alpha: float) -> float:
    """f, up to a constant. Near 1 that constant, 1 / (1 - alpha), would drown every difference."""
    if alpha == 1:
        return float(np.log(level))
    if abs(1 - alpha) < 1e-3:
        return float(np.expm1((1 - alpha) * np.log(level)) / (1 - alpha))
    return float(level ** (1 - alpha) / (1 - alpha))
