"""The smallest change in one member's utility for an item that puts the item on the list.

Being listed need not be monotone: under consensus it can take a fall, or hold only in a window. So
every member's values are tried outward from where they stand, nearest first, and only the gap
between the last miss and the first hit is narrowed.

Where a list is long and the catalogue large, trials run among the item's close rivals alone, and
the result is then confirmed on the whole catalogue.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.engine.case import Case
from evenhand.engine.decide import select
from evenhand.explain.seen_items import tried
from evenhand.explain.trials import altered, at_once, rerated, varied

Trial: TypeAlias = Callable[[Ints | int, Floats], Bools]
"""For each seat and utility, whether that change lists the item."""

DECIMALS = 6
_STEPS = 1000
_FEWEST_STEPS = 8
_MOST_CELLS = 2**28
"""Members x items over all trials."""
_FIRST_BATCH = 64
_LARGEST_BATCH = 512
_PLACES_AT_ONCE = 512
"""Over the lists of one call on the strategy, which no time limit can interrupt."""
_CUTS = 8
_COSTLY = 2**15
"""From this many places x items, deciding again is too slow to do thousands of times."""
_COSTLY_STEPS = 16
_RERATED_STEPS = 40
_MOST_RERATED = 12


@dataclass(frozen=True)
class Tip:
    seat: int
    utility: float


def rerates(case: Case) -> bool:
    """Whether each trial is a whole new decision with the member's rating changed.

    Where utilities are ratings, one rating also moves estimated blanks, fillings, influence and a
    pooled profile. With none of those in play, changing the panel is the same and far cheaper.
    """

    def has_side_effects() -> bool:
        complete = tried(case).all() and not case.data.contexts.dimensions
        logged = len(case.preferences.log.choices) + len(case.preferences.recent.choices) > 0
        return not complete or logged or case.rules.strategy.ranker.reads_histories

    small = case.quoted_scale is not None and len(case.names) <= _MOST_RERATED
    return small and case.from_histories and case.panel.once("rerates", has_side_effects)


def steps(case: Case) -> int:
    """How finely a member's range is scanned; 0 if even a coarse scan is too much work."""
    affordable = _MOST_CELLS // (len(case.names) ** 2 * case.panel.width)
    if affordable < _FEWEST_STEPS:
        return 0
    if _is_costly(case):
        return min(_COSTLY_STEPS, affordable)
    return min(_RERATED_STEPS if rerates(case) else _STEPS, affordable)


def _is_costly(case: Case) -> bool:
    return case.rules.k * case.panel.width >= _COSTLY and not rerates(case)


def lists_with(case: Case, item: int, seats: Ints, utilities: Floats) -> Ints:
    """The list of each trial."""
    if rerates(case):
        trials = zip(seats.tolist(), utilities.tolist(), strict=True)
        return np.concatenate([rerated(case, item, *trial).slates.items for trial in trials])
    step = min(at_once(case), max(1, _PLACES_AT_ONCE // case.rules.k))
    parts = (slice(start, start + step) for start in range(0, len(seats), step))
    panels = (altered(case, item, seats[part], utilities[part]) for part in parts)
    return np.concatenate([select(panel, case.rules).items for panel in panels])


def tips(case: Case, item: int, seats: Ints | int, utilities: Floats) -> Bools:
    lists = lists_with(case, item, np.broadcast_to(seats, len(utilities)), utilities)
    return np.asarray((lists == item).any(axis=1))


def tipping_point(case: Case, item: int) -> Tip | None:
    if _is_costly(case) and (quick := _among_rivals(case, item)):
        tip = _nearest(case, item, quick)
        if tip is None or tips(case, item, tip.seat, np.array([tip.utility]))[0]:
            return tip
    return _nearest(case, item, partial(tips, case, item))


def _among_rivals(case: Case, item: int) -> Trial | None:
    """`tips` among the listed items, the members' favourites and the next best, if the strategy
    can work on a shortlist and makes the same list from this one.
    """
    whole, rules = case.panel, case.rules
    if rules.strategy.screen(rules.k) is None or rules.list_rules or whole.filled is not None:
        return None
    next_best = whole.top(whole.mean(), min(2 * rules.k, whole.width)).items[0]
    favourites = whole.favourites(rules.k).ravel()
    columns = np.unique(np.concatenate([[item], case.listed, next_best, favourites]))
    columns = columns[columns >= 0]
    few, column = whole.narrowed(columns[None]), int(columns.searchsorted(item))
    if not np.array_equal(columns[select(few, rules).items[0]], case.listed):
        return None

    def trial(seats: Ints | int, utilities: Floats) -> Bools:
        panel = varied(few, column, np.broadcast_to(seats, len(utilities)), utilities)
        signal = None if few.signal is None else few.signal.repeat(len(utilities), axis=0)
        return np.asarray(
            (select(replace(panel, signal=signal), rules).items == column).any(axis=1)
        )

    return trial


def _nearest(case: Case, item: int, tips: Trial) -> Tip | None:
    now = case.panel.table[case.panel.rows, item]
    grids = [_grid(case, item, seat) for seat in range(len(now))]
    seats = np.repeat(np.arange(len(now)), [len(grid) for grid in grids])
    values = np.concatenate(grids)
    misses = np.concatenate([_inner(grid, start) for grid, start in zip(grids, now, strict=True)])
    # A trial's tipping point lies beyond the value before it, so that bound orders the work.
    bounds = np.abs(misses - now[seats])
    waiting, size = np.argsort(bounds, kind="stable"), _FIRST_BATCH
    found: dict[tuple[int, bool], tuple[float, str, float, int]] = {}
    while len(waiting):
        batch, waiting = waiting[:size], waiting[size:]
        size = min(2 * size, _LARGEST_BATCH)
        for trial in batch[tips(seats[batch], values[batch])]:
            seat = int(seats[trial])
            if (way := (seat, bool(values[trial] > now[seat]))) not in found:
                value = _narrowed(tips, seat, misses[trial], values[trial])
                change = round(abs(value - now[seat]), 9)
                found[way] = change, case.names[seat], -value, seat
        if found:
            waiting = waiting[bounds[waiting] <= min(found.values())[0]]
    if not found:
        return None
    _, _, lowered, seat = min(found.values())
    return Tip(seat, -lowered)


def _grid(case: Case, item: int, seat: int) -> Floats:
    """The utilities to try for one member, in ascending order."""
    panel, row = case.panel, case.panel.utilities[seat]
    if "monotonicity" in case.rules.strategy.guarantees and not rerates(case):
        return np.ones(1)
    even = np.linspace(0, 1, steps(case) + 1)
    # Shares of viewing time are all small, and need a scan of their own range as well.
    small = even * top if (top := 2 * panel.utilities.max()) < 1 else even
    # Rules that read ties and ranks change where the utility meets another.
    meetings = [
        panel.utilities[:, item],
        row[case.listed],
        row[panel.favourites(case.rules.k)[seat]],
    ]
    if _is_costly(case):
        meetings = meetings[:1]
    grid: Floats = np.unique(np.concatenate([np.append(even, small).round(DECIMALS), *meetings]))
    return grid


def _inner(grid: Floats, start: float) -> Floats:
    """For each value, its neighbour on the way back to the start."""
    below, above = np.append(start, grid[:-1]), np.append(grid[1:], start)
    return np.asarray(np.where(grid > start, np.maximum(below, start), np.minimum(above, start)))


def _narrowed(tips: Trial, seat: int, miss: float, hit: float) -> float:
    while True:
        between = np.linspace(miss, hit, _CUTS + 1)[1:-1].round(DECIMALS)
        between = between[(between - miss) * (hit - between) > 0]
        if not len(between):
            return float(hit)
        first = int(np.argmax(np.append(tips(seat, between), True)))
        miss, hit = np.concatenate([[miss], between, [hit]])[first : first + 2]
