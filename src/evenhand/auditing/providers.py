"""The providers' side: how exposure is spread over items."""

from dataclasses import dataclass

import numpy as np

from evenhand.auditing.means import ExposureShares
from evenhand.auditing.statistic import Statistic
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.metrics.outcome import discounts


@dataclass(frozen=True, eq=False)
class Exposure:
    of_items: Floats
    likes: Floats
    """How many held-out likes each item has."""

    @classmethod
    def of(cls, lists: Ints, liked: Ints, items: int) -> "Exposure":
        """Rank r of a list, padded with -1, gives its item 1 / log2(1 + r)."""
        row, place = np.nonzero(lists >= 0)
        exposure = np.bincount(lists[row, place], discounts(lists.shape[1])[place], items)
        return cls(1.0 * exposure, 1.0 * np.bincount(liked, minlength=items))

    def statistics(self) -> list[Statistic]:
        items = np.arange(len(self.of_items))
        merits = {"exposure-share": np.ones(len(items)), "exposure-relevance": self.likes}
        return [
            ExposureShares((name,), items, self.of_items, merit) for name, merit in merits.items()
        ]

    def summary(self, long_tail: Bools) -> dict[str, float]:
        """Gini is 0 where all items get the same, and coverage the share that are ever listed."""
        ordered, count = np.sort(self.of_items), len(self.of_items)
        total, liked = ordered.sum() or np.nan, self.likes.sum() or np.nan
        return {
            "gini": float((2 * np.arange(count) + 1 - count) @ ordered / count / total),
            "coverage": float((ordered > 0).mean()),
            "long_tail_exposure": float(self.of_items[long_tail].sum() / total),
            "long_tail_likes": float(self.likes[long_tail].sum() / liked),
        }


def exposure_shares(lists: Ints, inside: Bools) -> Floats:
    """For each list, the share of its exposure that goes to the marked items."""
    worth = (lists >= 0) * discounts(lists.shape[1])
    totals = worth.sum(axis=1)
    return np.asarray((worth * inside[lists]).sum(axis=1) / np.where(totals > 0, totals, np.nan))
