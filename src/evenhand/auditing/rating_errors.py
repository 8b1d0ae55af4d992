"""Yao and Huang's measures (2017): how a model's errors differ between two segments."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evenhand.auditing.means import Means
from evenhand.auditing.statistic import Observed, Statistic, layers
from evenhand.core.arrays import Bools, Floats, Ints, offsets_of
from evenhand.core.compute.kernels import kernel
from evenhand.core.lazy import cached_property
from evenhand.evaluation.intervals import LEVEL

_RESAMPLES = 200
_MOST_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Predicted:
    """Ratings that a model did not see, beside what it predicted."""

    user: Ints
    item: Ints
    rating: Floats
    prediction: Floats

    def statistics(self) -> list[Statistic]:
        units, person = np.unique(self.user, return_inverse=True)
        errors = self.prediction - self.rating
        columns = {"non-parity": self.prediction, "mean-error": errors, "mae": np.abs(errors)}
        totals = np.array([np.bincount(person, column) for column in columns.values()], np.float64)
        order = np.argsort(self.item, kind="stable")
        return [
            ItemErrors(self.user[order], self.item[order], errors[order]),
            Means(tuple(columns), units, totals, np.bincount(person).astype(np.float64)),
        ]


@dataclass(frozen=True, eq=False)
class ItemErrors(Statistic):
    """Rows in item order. The measures average over the items that both sides rated."""

    measures = ("value", "absolute", "under", "over")

    user: Ints
    item: Ints
    error: Floats

    @cached_property
    def units(self) -> Ints:  # type: ignore[override]
        return np.unique(self.user)

    def among(self, pool: Bools) -> "ItemErrors":
        kept = pool[self.user]
        return ItemErrors(self.user[kept], self.item[kept], self.error[kept])

    def draw(self, inside: Floats) -> Floats:
        """For normal noise, E|a - b| is in proportion to its deviation s, and so are `under` and
        `over`. E||a| - |b|| is in proportion to 2s less the deviations of a and of b."""
        means, items = self._means(inside, None)
        deviation, of_sides, variance = means[4:]
        level = np.stack([deviation, 2 * deviation - of_sides, deviation, deviation])
        # The spread is that of the gap, not of the gap over its level. That is wider for a thin
        # segment, whose few rows stray further from the shuffles' mean than a shuffle's do.
        return layers(means[:4], level, spread=np.sqrt(variance / items))

    def mirrored(self, drawn: Floats) -> Floats:
        return drawn

    def observe(self, inside: Bools, random: np.random.Generator) -> list[Observed]:
        """Resampling people adds noise, which a folded measure counts as more unfairness.

        So resamples give only the interval's width, and the value itself is its middle.
        """
        side, resampled = 1.0 * inside[:, None], []
        step = min(_RESAMPLES, max(1, _MOST_CELLS // len(side)))
        for _ in range(_RESAMPLES // step):
            times = random.poisson(1.0, (len(side), step)).astype(np.float64)
            resampled.append(self._means(times * side, times * (1 - side))[0][:4])
        errors = np.nanstd(np.hstack(resampled), axis=1, ddof=1)
        reaches = NormalDist().inv_cdf((1 + LEVEL) / 2) * errors
        values = self._means(side, None)[0][:4, 0]
        return [Observed(max(v - r, 0.0), v + r) for v, r in zip(values, reaches, strict=True)]

    def compared(self, inside: Bools) -> tuple[int, int]:
        side = inside[self._person]
        shared = np.isin(self.item, np.intersect1d(self.item[side], self.item[~side]))
        return super().compared(inside[np.unique(self._person[shared])])

    @cached_property
    def _person(self) -> Ints:
        return np.searchsorted(self.units, self.user)

    @cached_property
    def _offsets(self) -> Ints:
        return offsets_of(np.bincount(self.item))

    def _means(self, own: Floats, others: Floats | None) -> tuple[Floats, Floats]:
        """Means over the items that both sides rated, and the number of those.

        Without `others`, each person's weight there is 1 minus that in `own`.
        """
        other = own[:0] if others is None else others
        sums = _item_gaps(self._offsets, self._person, self.error, own, other)
        items = np.where(sums[-1] > 0, sums[-1], np.nan)
        return sums[:-1] / items, items


@kernel
def _item_gaps(offsets: Ints, person: Ints, error: Floats, own: Floats, others: Floats) -> Floats:
    """For each column of people's weights, sums over items: of the four gaps; under noise of
    variance 1, of a gap's deviation, of the two sides' and of a gap's variance; and of 1."""
    width = own.shape[1]
    sums, sides = np.zeros((8, width)), np.empty((4, width))
    own_total, own_count, other_total, other_count = sides[0], sides[1], sides[2], sides[3]
    for item in range(len(offsets) - 1):
        if offsets[item + 1] - offsets[item] < 2:
            continue
        for draw in range(width):
            own_total[draw] = own_count[draw] = other_total[draw] = other_count[draw] = 0.0
        whole = 0.0
        for row in range(offsets[item], offsets[item + 1]):
            inside, miss = own[person[row]], error[row]
            whole += miss
            for draw in range(width):
                own_total[draw] += miss * inside[draw]
                own_count[draw] += inside[draw]
            if len(others):
                outside = others[person[row]]
                for draw in range(width):
                    other_total[draw] += miss * outside[draw]
                    other_count[draw] += outside[draw]
        if not len(others):
            for draw in range(width):
                other_total[draw] = whole - own_total[draw]
                other_count[draw] = offsets[item + 1] - offsets[item] - own_count[draw]
        for draw in range(width):
            if own_count[draw] > 0 and other_count[draw] > 0:
                per_own, per_other = 1 / own_count[draw], 1 / other_count[draw]
                a, b = own_total[draw] * per_own, other_total[draw] * per_other
                over = abs((a + abs(a)) - (b + abs(b))) / 2
                sums[0, draw] += abs(a - b)
                sums[1, draw] += abs(abs(a) - abs(b))
                sums[2, draw] += abs((abs(a) - a) - (abs(b) - b)) / 2
                sums[3, draw] += over
                sums[4, draw] += np.sqrt(per_own + per_other)
                sums[5, draw] += np.sqrt(per_own) + np.sqrt(per_other)
                sums[6, draw] += per_own + per_other
                sums[7, draw] += 1
    return sums
