"""The method of equal shares (Peters and Skowron 2020), completed by sequential Phragmén."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.core.panel import Panel, Slates
from evenhand.strategies.base import STRATEGIES, Strategy
from evenhand.strategies.shortlist_proofs import RemainderBounds, ShortlistPlan, holds_favourites

_SLACK = 1e-9


@STRATEGIES.register
@dataclass(frozen=True)
class EqualShares(Strategy):
    """Members spend equal budgets on their own top k, so every large enough minority is seated.

    An item's score is the number of members who have it in their top k.
    """

    name: ClassVar[str] = "equal-shares"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "anonymity", "proportionality")

    def select(self, panel: Panel, k: int) -> Slates:
        approves = panel.mask(panel.favourites(k)) & (panel.shares > 0)[:, None]
        seats = np.minimum(panel.eligible.sum(axis=1), k)
        # Money is counted per head, and a member of weight w stands for w heads.
        budgets, loads = seats[panel.owners].astype(np.float64), np.zeros(len(approves))
        votes = self.gains(panel, np.empty((len(panel), 0), dtype=np.int32), k)
        slates, unused = Slates.empty(len(panel), k), panel.eligible.copy()
        backers, backed = np.nonzero(approves)
        cells, pairs = np.unique(
            panel.owners[backers] * np.int64(panel.width) + backed, return_inverse=True
        )
        starts = np.append(0, np.cumsum(np.bincount(pairs)))
        backers = backers[np.argsort(pairs, kind="stable")]
        buying = np.ones(len(panel), dtype=np.bool_)
        for place in range(int(seats.max())):
            prices = np.full(unused.shape, np.inf)
            prices.flat[cells] = _prices(starts, backers, panel.shares, budgets)
            ending = buying & ~(unused & np.isfinite(prices)).any(axis=1)
            buying &= ~ending
            # Phragmén starts with what is left of each budget as credit.
            loads = np.where(ending[panel.owners], -budgets, loads)
            support = np.add.reduceat(panel.shares[backers], starts[:-1])
            burden = np.add.reduceat((panel.shares * loads)[backers], starts[:-1])
            completing = ~buying[cells // panel.width]
            with np.errstate(over="ignore"):
                prices.flat[cells[completing]] = ((burden + 1) / support)[completing]
            # What no one approves comes last, in the order of the tie rule.
            best = panel.top(-np.minimum(prices, 1e100), 1, unused)
            growing = np.flatnonzero(best.items[:, 0] >= 0)
            items = best.items[growing, 0]
            slates.items[growing, place], slates.scores[growing, place] = (
                items,
                votes[growing, items],
            )
            unused[growing, items] = False
            paying = approves[np.arange(len(approves)), best.items[panel.owners, 0]]
            price = -best.scores[panel.owners, 0]
            budgets = np.where(paying & buying[panel.owners], np.fmax(budgets - price, 0), budgets)
            loads = np.where(paying, price, loads)
        return slates

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        return panel.count(panel.mask(panel.favourites(k)))

    def backers(self, panel: Panel, above: Ints, item: int, k: int) -> Bools:
        return np.asarray((panel.favourites(k) == item).any(axis=1))

    def screen(self, k: int) -> ShortlistPlan:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            # One member alone approves k items, so no place is left for one that no one approves.
            return holds_favourites(panel, k, rest)

        return ShortlistPlan(proof=proof)


@kernel
def _prices(starts: Ints, backers: Ints, shares: Floats, budgets: Floats) -> Floats:
    """For each item, the least q at which its backers' min(budget, q) add up to 1, or infinity."""
    prices = np.empty(len(starts) - 1)
    for item in range(len(prices)):
        price = -1.0
        # Those who cannot pay the price pay all they have, which raises it for the rest.
        while True:
            paid = rich = 0.0
            for backer in backers[starts[item] : starts[item + 1]]:
                if budgets[backer] < price - _SLACK:
                    paid += shares[backer] * budgets[backer]
                else:
                    rich += shares[backer]
            raised = (1 - paid) / rich if rich > 0 else np.inf
            if raised <= price or rich == 0:
                break
            price = raised
        prices[item] = raised
    return prices
