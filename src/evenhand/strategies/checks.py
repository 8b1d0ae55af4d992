"""Check any list, whichever strategy made it, for passed-over members."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.panel import Panel


@dataclass(frozen=True)
class Violation:
    check: Literal["ejr+", "pareto"]
    seats: tuple[int, ...]
    """Who was passed over."""
    item: int
    """The unlisted item that they have a claim to."""
    due: int = 0
    """EJR+: how many items of their top k their number entitles one of them to."""
    dominated: int = -1
    """Pareto: the listed item that is no better for anyone."""


def ejr_plus(panel: Panel, listed: Ints, k: int) -> list[Violation]:
    """Unlisted items with at least l x n / k approvers who each approve fewer than l listed ones.

    Members approve their own top k eligible items (Brill and Peters 2023). The panel is one group.
    """
    approves = panel.mask(panel.favourites(k))
    served = approves[:, listed].sum(axis=1)
    violations = []
    for item in np.setdiff1d(np.flatnonzero(approves.any(axis=0)), listed):
        # The j least served approvers have the best claim among groups of j.
        dues = np.sort(served[approves[:, item]]) + 1
        justified = np.arange(1, len(dues) + 1) * k >= dues * len(served)
        if justified.any():
            due = int(dues[justified].min())
            seats = np.flatnonzero(approves[:, item] & (served < due))
            violations.append(Violation("ejr+", tuple(seats.tolist()), int(item), due=due))
    return violations


def pareto(panel: Panel, listed: Ints) -> list[Violation]:
    """For each dominated listed item, the best unlisted one that dominates it. One group."""
    points = rounded(panel.utilities)
    unlisted = panel.eligible[0] & ~panel.mask(listed[None])[0]
    violations = []
    for item in listed:
        lead = points - points[:, [item]]
        dominating = unlisted & (lead >= 0).all(axis=0) & (lead > 0).any(axis=0)
        if dominating.any():
            best = int(np.argmax(lead.sum(axis=0) * dominating))
            seats = tuple(np.flatnonzero(lead[:, best] > 0).tolist())
            violations.append(Violation("pareto", seats, best, dominated=int(item)))
    return violations
