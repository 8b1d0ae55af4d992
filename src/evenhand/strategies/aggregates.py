"""Rules that summarise the members' utilities for one item at a time."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.core.compute.ranking import rounded
from evenhand.core.options import option
from evenhand.core.panel import Panel, Slates
from evenhand.strategies.base import ORDERLY, STRATEGIES, ItemWise, Weighting
from evenhand.strategies.shortlist_proofs import (
    RemainderBounds,
    ShortlistPlan,
    beats,
    beats_the_key,
)


@STRATEGIES.register
@dataclass(frozen=True)
class Average(ItemWise):
    """Rank items by the members' mean utility (Masthoff 2004)."""

    name: ClassVar[str] = "average"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY

    def values(self, panel: Panel) -> Floats:
        return panel.mean()

    def screen(self, k: int) -> ShortlistPlan:
        return ShortlistPlan("mean", k + 2, never_negative=True)


@STRATEGIES.register
@dataclass(frozen=True)
class LeastMisery(ItemWise):
    """Rank items by their least happy member (Masthoff 2004)."""

    name: ClassVar[str] = "least-misery"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY
    default_weights: ClassVar[Weighting] = "none"

    def values(self, panel: Panel) -> Floats:
        return panel.minimum()

    def screen(self, k: int) -> ShortlistPlan:
        return ShortlistPlan("min", k + 2, never_negative=True)


@STRATEGIES.register
@dataclass(frozen=True)
class MostPleasure(ItemWise):
    """Rank items by their happiest member (Masthoff 2004)."""

    name: ClassVar[str] = "most-pleasure"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY
    default_weights: ClassVar[Weighting] = "none"

    def values(self, panel: Panel) -> Floats:
        return panel.maximum()

    def screen(self, k: int) -> ShortlistPlan:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            return panel.for_all(beats(slates.scores[panel.owners, -1], rest.ceilings))

        return ShortlistPlan(proof=proof)


@STRATEGIES.register
@dataclass(frozen=True)
class Multiplicative(ItemWise):
    """Rank items by the geometric mean of the members' utilities (Masthoff 2004)."""

    name: ClassVar[str] = "multiplicative"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY

    def values(self, panel: Panel) -> Floats:
        with np.errstate(divide="ignore"):
            return np.exp(panel.weighted_sum(panel.shares, np.log(panel.utilities)))

    def screen(self, k: int) -> ShortlistPlan:
        # A geometric mean is at most the arithmetic one.
        return ShortlistPlan("mean", 20 * k + 50, never_negative=True)


@STRATEGIES.register
@dataclass(frozen=True)
class WithoutMisery(ItemWise):
    """Rank by the mean, leaving out items that anyone puts below a threshold (Masthoff 2004)."""

    name: ClassVar[str] = "without-misery"
    guarantees: ClassVar[tuple[str, ...]] = ("pareto", "anonymity", "monotonicity")
    threshold: float = option(0.4, "An item is out if any member's utility is below this", 0, 1)

    def values(self, panel: Panel) -> Floats:
        return np.where(rounded(panel.minimum()) < rounded(self.threshold), np.nan, panel.mean())

    def objectors(self, panel: Panel, item: int) -> Bools:
        return np.asarray(rounded(panel.utilities[:, item]) < rounded(self.threshold))

    def screen(self, k: int) -> ShortlistPlan:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            # Where the mean is below the threshold, so is some member.
            return beats_the_key(panel, slates, rest) | beats(self.threshold, rest.limits)

        return ShortlistPlan("mean", 10 * k + 30, proof=proof)


@STRATEGIES.register
@dataclass(frozen=True)
class Expertise(Average):
    """Rank by the mean, weighting each member by their number of feedback rows."""

    name: ClassVar[str] = "expertise"
    default_weights: ClassVar[Weighting] = "activity"


@STRATEGIES.register
@dataclass(frozen=True)
class Disagreement(ItemWise):
    """Blend the mean utility with how little the members disagree (Amer-Yahia et al. 2009)."""

    name: ClassVar[str] = "disagreement"
    guarantees: ClassVar[tuple[str, ...]] = ORDERLY
    weight: float = option(0.8, "The share of the score that the mean makes up", 0, 1)
    measure: Literal["pairwise", "variance"] = option(
        "pairwise", "Disagreement as the mean gap between two members, or as the variance"
    )

    def values(self, panel: Panel) -> Floats:
        if self.measure == "variance":
            agreement = replace(panel, filled=None).consensus(sample=False)
        else:
            agreement = 1 - _mean_gaps(panel.table, panel.rows, panel.offsets)
        return self.weight * panel.mean() + (1 - self.weight) * agreement

    def screen(self, k: int) -> ShortlistPlan | None:
        def proof(panel: Panel, slates: Slates, rest: RemainderBounds) -> Bools:
            # Agreement is at most 1.
            return beats(slates.scores.min(axis=1), self.weight * rest.limits + 1 - self.weight)

        # Where agreement counts for more, an item that nobody likes can win.
        return ShortlistPlan("mean", 20 * k + 50, proof=proof) if self.weight > 0.5 else None


@kernel
def _mean_gaps(table: Floats, rows: Ints, offsets: Ints) -> Floats:
    gaps = np.zeros((len(offsets) - 1, table.shape[1]))
    for group in range(len(gaps)):
        gap, size = gaps[group], offsets[group + 1] - offsets[group]
        for seat in range(offsets[group], offsets[group + 1]):
            for other in range(offsets[group], seat):
                one, two, share = table[rows[seat]], table[rows[other]], 2 / (size * (size - 1))
                for item in range(len(gap)):
                    gap[item] += share * abs(one[item] - two[item])
    return gaps
