"""The method of equal shares (Peters and Skowron 2020), completed by sequential Phragmén."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.panel import Panel, Slates
from evenhand.core.time_limit import check_time
from evenhand.strategies.base import STRATEGIES, Strategy
from evenhand.strategies.list_rules import ListRules
from evenhand.strategies.shortlist_proofs import RemainderBounds, ShortlistPlan, holds_favourites

_SLACK = 1e-9


@STRATEGIES.register
@dataclass(frozen=True)
class EqualShares(Strategy):
    """Members spend equal budgets on their own top k, so every large enough minority is seated.

    An item's score is the number of members who have it in their top k. Under a budget, they
    share that money out and each item has its own cost; an item is worth what it costs.
    """

    name: ClassVar[str] = "equal-shares"
    guarantees: ClassVar[tuple[str, ...]] = ("unanimity", "anonymity", "proportionality")

    def select(self, panel: Panel, k: int) -> Slates:
        return self.select_within(panel, k, ListRules())

    def select_within(self, panel: Panel, k: int, rules: ListRules) -> Slates:
        approves = panel.mask(panel.favourites(k)) & (panel.shares > 0)[:, None]
        # Money is counted per head, and a member of weight w stands for w heads.
        money = np.minimum(panel.eligible.sum(axis=1), k)[panel.owners].astype(np.float64)
        costs: Floats = np.ones(panel.width)
        if rules.budgets:
            # In units that keep prices near 1, since they are compared at 9 decimals.
            money[:], costs = k, rules.budgets[0].costs * k / (rules.budgets[0].total or 1.0)
        votes, loads = panel.count(approves), np.zeros(len(approves))
        # A cell is an item that someone in a group approves. Its backers lie together.
        backed, backers = np.nonzero(np.ascontiguousarray(approves.T))
        keys = panel.owners[backers] * np.int64(panel.width) + backed
        starts = np.append(np.flatnonzero(np.diff(keys, prepend=-1)), len(keys))
        cells, cost, backers = keys[starts[:-1]], costs[backed[starts[:-1]]], backers.copy()
        group, support = cells // panel.width, np.add.reduceat(panel.shares[backers], starts[:-1])
        slates, buying = Slates.empty(len(panel), k), np.ones(len(panel), dtype=np.bool_)
        for place in range(k):
            check_time()
            above = slates.items[:, :place]
            unused, prices = rules.allows(panel, above), np.full(votes.shape, np.inf)
            on_sale = unused.flat[cells] & buying[group]
            with np.errstate(over="ignore"):
                asked = np.where(on_sale, cost / support, np.inf)
            _raise_prices(starts, backers, panel.shares, money, cost, asked)
            prices.flat[cells] = asked
            ending = buying & ~(unused & np.isfinite(prices)).any(axis=1)
            buying &= ~ending
            # Phragmén starts with what is left of each member's money as credit.
            loads = np.where(ending[panel.owners], -money, loads)
            if (completing := ~buying[group]).any():
                burden = np.add.reduceat((panel.shares * loads)[backers], starts[:-1])
                with np.errstate(over="ignore"):
                    prices.flat[cells[completing]] = ((burden + cost) / support)[completing]
            worth = np.where(buying[:, None], costs, 1.0) * rules.novelty(panel, above)
            # What no one approves comes last, in the order of the tie rule.
            best = panel.top(-np.minimum(prices, 1e100) / np.fmax(worth, _SLACK), 1, unused)
            if not len(growing := np.flatnonzero((item := best.items[:, 0]) >= 0)):
                break
            slates.items[:, place] = item
            slates.scores[growing, place] = votes[growing, item[growing]]
            paying = approves[np.arange(len(approves)), item[panel.owners]]
            price = prices[panel.owners, item[panel.owners]]
            money = np.where(paying & buying[panel.owners], np.fmax(money - price, 0), money)
            loads = np.where(paying, np.minimum(price, 1e100), loads)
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


@lean_kernel
def _raise_prices(
    starts: Ints, backers: Ints, shares: Floats, budgets: Floats, costs: Floats, prices: Floats
) -> None:
    """From an even split to the least q at which backers' min(budget, q) cover a cost, or inf."""
    for item in range(len(prices)):
        # Those who cannot pay the price pay all they have, which raises it for the rest.
        while prices[item] < np.inf:
            price, paid, rich = prices[item], 0.0, 0.0
            for backer in backers[starts[item] : starts[item + 1]]:
                share, budget = shares[np.uint64(backer)], budgets[np.uint64(backer)]
                paid += share * budget * (budget < price - _SLACK)
                rich += share * (budget >= price - _SLACK)
            prices[item] = (costs[item] - paid) / rich if rich > 0 else np.inf
            if prices[item] <= price:
                break
