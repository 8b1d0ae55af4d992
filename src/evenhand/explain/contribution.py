"""Each member's Shapley value in an item's score.

A coalition's worth is the score that the strategy would give the item for those members alone,
with the same weights, candidates and items above. A coalition with no say, like the empty one, is
worth 0.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.core.options import option
from evenhand.core.time_limit import check_time
from evenhand.engine.case import Case
from evenhand.explain.base import (
    EXPLAINERS,
    Evidence,
    Explainer,
    Finding,
    Kind,
    by_member,
    number,
    place_of,
)
from evenhand.explain.member_ranks import in_effect
from evenhand.explain.trials import at_once, coalitions
from evenhand.explain.wording.strategies import RULES
from evenhand.strategies.base import ItemWise

_MOST_CELLS = 2**29
"""Seats x items over all coalitions: about a second of work."""
_FEWEST_PAIRS = 4


@EXPLAINERS.register
@dataclass(frozen=True)
class Contribution(Explainer):
    """How much of the item's score is due to each member. The parts add up to the score."""

    name: ClassVar[str] = "contribution"
    kind: ClassVar[Kind] = "exact"
    exact: int = option(8, "The largest group for which every coalition is scored", 1, 12)
    orders: int = option(64, "Orders of arrival to sample for a larger group", 8, 10_000)

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        found = case.panel.once((self, seed), lambda: self._values(case, seed))
        if found is None:
            return Finding(withheld="too-large")
        (values, errors), place = found, place_of(case, item) or 0
        evidence: Evidence = {
            "members": by_member(case, values[:, place]),
            "score": number(case.slates.scores[0, place]),
        }
        scale, ranker = case.quoted_scale, in_effect(case).ranker.name
        if scale and ranker in RULES and RULES[ranker].scores_a_rating:
            evidence["rating"] = number(scale.rating(evidence["score"]))
        if errors is not None:
            evidence["errors"] = by_member(case, errors[:, place])
        return Finding(evidence)

    def _values(self, case: Case, seed: int) -> tuple[Floats, Floats | None] | None:
        """Members x listed items, and the half-widths of their 95% intervals if sampled."""
        members = len(case.names)
        if members <= self.exact:
            return _exact(case), None
        pairs = min(self.orders // 2, _MOST_CELLS // (members**2 * case.panel.width))
        return _sampled(case, pairs, seed) if pairs >= _FEWEST_PAIRS else None


def _exact(case: Case) -> Floats:
    n = len(case.names)
    present = (np.arange(1, 2**n)[:, None] >> np.arange(n) & 1).astype(np.bool_)
    # The chance that a member arrives to find exactly a given s of the others: s!(n-1-s)!/n!
    chance = np.array([1 / (n * math.comb(n - 1, s)) for s in range(n)] + [0.0])
    size = present.sum(axis=1, keepdims=True)
    return np.asarray(np.where(present, chance[size - 1], -chance[size]).T @ _worth(case, present))


def _sampled(case: Case, pairs: int, seed: int) -> tuple[Floats, Floats]:
    """Each order's gains add up to the score, so their means do. Each order is also reversed."""
    from scipy.special import stdtrit

    n, random = len(case.names), np.random.default_rng(seed)
    by_name = np.argsort(np.argsort(case.names))
    gains = np.zeros((pairs, n, len(case.listed)))
    for pair in range(pairs):
        drawn = random.permutation(n)[by_name]
        for arrival in (drawn, n - 1 - drawn):
            worth = _worth(case, arrival <= np.arange(n)[:, None])
            gains[pair] += np.diff(worth, axis=0, prepend=0)[arrival] / 2
    errors = stdtrit(pairs - 1, 0.975) * gains.std(axis=0, ddof=1) / math.sqrt(pairs)
    return gains.mean(axis=0), errors


def _worth(case: Case, present: Bools) -> Floats:
    """Coalitions x listed items."""
    ranker, listed, step = case.rules.strategy.ranker, case.listed, at_once(case)
    worth = np.zeros((len(present), len(listed)))
    heard = np.flatnonzero(present @ case.panel.weights > 0)
    for start in range(0, len(heard), step):
        rows = heard[start : start + step]
        panel = coalitions(case, present[rows])
        if isinstance(ranker, ItemWise):
            worth[rows] = ranker.values(panel)[:, listed]
            continue
        lists = np.tile(listed, (len(rows), 1))
        for place, item in enumerate(listed):
            check_time()
            worth[rows, place] = ranker.gains(panel, lists[:, :place], case.rules.k)[:, item]
    return np.nan_to_num(worth)
