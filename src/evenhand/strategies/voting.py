"""Rules from social choice, which read the order of a member's utilities rather than their size."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, offsets_of
from evenhand.core.compute.kernels import kernel, lean_kernel
from evenhand.core.compute.ranking import rounded
from evenhand.core.options import option
from evenhand.core.panel import Panel, Slates
from evenhand.core.time_limit import check_time
from evenhand.strategies.base import ORDERLY, STRATEGIES, Greedy, ItemWise, Weighting
from evenhand.strategies.shortlist_proofs import (
    RemainderBounds,
    ShortlistPlan,
    beats,
    picks_favourites,
)


@STRATEGIES.register
@dataclass(frozen=True)
class Approval(ItemWise):
    """Rank items by how many members put them above a threshold (Masthoff 2004)."""

    name: ClassVar[str] = "approval"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY
    threshold: float = option(0.5, "A member approves of utilities above this", 0, 1)

    def values(self, panel: Panel) -> Floats:
        return panel.count(rounded(panel.utilities) > rounded(self.threshold))

    def backers(self, panel: Panel, above: Ints, item: int, k: int) -> Bools:
        return np.asarray(rounded(panel.table[panel.rows, item]) > rounded(self.threshold))

    def screen(self, k: int) -> ShortlistPlan:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            # Each approval takes more than the threshold out of an item's sum of utilities.
            approvals = np.floor(np.maximum(rest.limits, 0) / max(self.threshold, 1e-300) + 1e-6)
            heaviest = np.maximum.reduceat(panel.weights, panel.offsets[:-1])
            could = panel.weights * ~beats(self.threshold, rest.ceilings)
            votes = np.minimum(
                panel.per_group(could), np.minimum(approvals, panel.sizes) * heaviest
            )
            last, total = slates.scores[:, -1], panel.per_group(panel.totals(slates.items[:, -1:]))
            wins_tie = (rounded(last) >= rounded(votes)) & beats(total, rest.limits)
            return np.asarray(beats(last, votes) | wins_tie)

        return ShortlistPlan("sum", 10 * k + 30, proof=proof)


@STRATEGIES.register
@dataclass(frozen=True)
class Borda(ItemWise):
    """Each member gives an item a point for every item below it, and half for every equal one."""

    name: ClassVar[str] = "borda"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY

    def values(self, panel: Panel) -> Floats:
        return panel.weighted_sum(panel.weights, panel.mid_ranks())


@STRATEGIES.register
@dataclass(frozen=True)
class Copeland(ItemWise):
    """Rank items by their wins minus their losses in majority votes between two items."""

    name: ClassVar[str] = "copeland"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY
    shortlist: int = option(
        2000, "The work is quadratic, so only this many items, the best on average, compete", 2
    )

    def values(self, panel: Panel) -> Floats:
        running = panel.eligible
        if panel.width > self.shortlist:
            running = panel.mask(panel.top(panel.mean(), self.shortlist).items)
        values = np.full(running.shape, np.nan)
        for group, entrants in enumerate(map(np.flatnonzero, running)):
            seats = slice(panel.offsets[group], panel.offsets[group + 1])
            keys = rounded(panel.table[np.ix_(panel.rows[seats], entrants)])
            values[group, entrants] = _net_wins(keys, panel.shares[seats])
        return values

    def notices(self, panel: Panel) -> list[str]:
        eligible = int(panel.eligible.sum(axis=1).max())
        if eligible <= self.shortlist:
            return []
        return [
            f"copeland compared a shortlist: the {self.shortlist:,} items with the highest mean "
            f"utility, of {eligible:,}. Raise its shortlist option to compare more."
        ]


@STRATEGIES.register
@dataclass(frozen=True)
class Plurality(Greedy):
    """Take the item that is most members' first choice, remove it, and vote again."""

    name: ClassVar[str] = "plurality"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "anonymity")
    looks_back: ClassVar[bool] = False

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        return panel.count(self._votes(panel, above))

    def select(self, panel: Panel, k: int) -> Slates:
        # With fewer than k items taken, every first choice is among its member's k favourites or
        # ties with the last of them. So the vote is held among those alone.
        keys = np.where(panel.eligible[panel.owners], rounded(panel.utilities), -np.inf)
        depth = min(k, panel.width)
        cutoff = np.partition(keys, -depth, axis=1)[:, -depth]
        seats, items = np.nonzero((keys >= cutoff[:, None]) & np.isfinite(keys))
        order = np.lexsort((-keys[seats, items], seats))
        seats, items = seats[order], items[order]
        ballots = offsets_of(np.bincount(seats, minlength=len(keys))), items, keys[seats, items]
        starts, heard = ballots[0][:-1].copy(), panel.known[panel.rows[seats], items]
        slates, unused = Slates.empty(len(panel), k), panel.eligible.copy()
        for place in range(depth):
            check_time()
            votes = np.zeros(unused.shape)
            _tally(*ballots, heard, starts, panel.owners, panel.weights, unused, votes)
            best = panel.top(votes, 1, unused)
            slates.items[:, place], slates.scores[:, place] = best.items[:, 0], best.scores[:, 0]
            growing = np.flatnonzero(best.items[:, 0] >= 0)
            unused[growing, best.items[growing, 0]] = False
        return slates

    def backers(self, panel: Panel, above: Ints, item: int, k: int) -> Bools:
        return self._votes(panel, above[None])[:, item]

    def _votes(self, panel: Panel, above: Ints) -> Bools:
        running: Bools = (panel.eligible & ~panel.mask(above))[panel.owners]
        keys = rounded(panel.utilities)
        first = keys.max(axis=1, where=running, initial=-np.inf, keepdims=True)
        return np.asarray((keys == first) & panel.known[panel.rows])

    def screen(self, k: int) -> ShortlistPlan:
        return ShortlistPlan(proof=picks_favourites)


@STRATEGIES.register
@dataclass(frozen=True)
class RoundRobin(Greedy):
    """Members take turns, in the order given, to pick their favourite of what is left."""

    name: ClassVar[str] = "round-robin"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "pareto", "monotonicity")
    default_weights: ClassVar[Weighting] = "none"
    takes_turns: ClassVar[bool] = True

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        picking: Ints = panel.rows[panel.offsets[:-1] + above.shape[1] % panel.sizes]
        return panel.table[picking]

    def backers(self, panel: Panel, above: Ints, item: int, k: int) -> Bools:
        return np.asarray(np.arange(len(panel.rows)) == len(above) % len(panel.rows))

    def screen(self, k: int) -> ShortlistPlan:
        return ShortlistPlan(proof=picks_favourites)


@lean_kernel
def _tally(
    offsets: Ints,
    items: Ints,
    keys: Floats,
    heard: Bools,
    starts: Ints,
    owners: Ints,
    weights: Floats,
    unused: Bools,
    votes: Floats,
) -> None:
    """Each seat votes for the best unused items on its ballot. `starts` moves past used ones."""
    for seat, group in enumerate(owners):
        while starts[seat] < offsets[seat + 1] and not unused[group, items[starts[seat]]]:
            starts[seat] += 1
        for entry in range(starts[seat], offsets[seat + 1]):
            if keys[entry] < keys[starts[seat]]:
                break
            votes[group, items[entry]] += weights[seat] * heard[entry]


@kernel
def _net_wins(keys: Floats, shares: Floats) -> Floats:
    items = keys.shape[1]
    wins, margins = np.zeros(items), np.empty(items)
    for item in range(items):
        for rival in range(item):
            margins[rival] = 0.0
        for seat in range(len(keys)):
            key, own, share = keys[seat], keys[seat, item], shares[seat]
            for rival in range(item):
                margins[rival] += (share if own > key[rival] else 0.0) - (
                    share if own < key[rival] else 0.0
                )
        net = 0
        for rival in range(item):
            result = int(margins[rival] > 5e-10) - int(margins[rival] < -5e-10)
            net += result
            wins[rival] -= result
        wins[item] += net
    return wins
