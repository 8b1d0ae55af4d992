"""Inside groups: how members of a segment fare where the others outnumber them.

Groups are formed without regard to labels, and labels are shuffled among people. Shuffling within
each group would treat one person's many seats as independent, and find gaps that are not there.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.auditing.findings import MEASURES
from evenhand.auditing.statistic import Observed, Statistic, layers
from evenhand.core.arrays import Bools, Floats, Ints, offsets_of
from evenhand.core.compute.kernels import kernel
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.evaluation.intervals import Overlap
from evenhand.metrics.outcome import ratio


@dataclass(frozen=True, eq=False)
class Minorities(Statistic):
    """The mean over groups of the minority's mean minus the majority's, or of that gap's size."""

    measures: tuple[str, ...]
    groups: Groups
    values: Floats
    """One for each seat. A seat with NaN counts toward who is outnumbered, and nothing else."""

    @cached_property
    def units(self) -> Ints:  # type: ignore[override]
        return np.unique(self.groups.members)

    def among(self, pool: Bools) -> Self:
        groups, kept = self.groups, pool[self.groups.members]
        sizes = np.bincount(groups.owners[kept], minlength=len(groups))
        left = sizes > 0
        offsets, members = offsets_of(sizes[left]), groups.members[kept]
        fewer = Groups(offsets, members, groups.context[left], groups.time[left])
        return replace(self, groups=fewer, values=self.values[kept])

    def draw(self, inside: Floats) -> Floats:
        total, count = _gap_sums(
            self.groups.offsets, self._person, self.values, inside, self._folded
        )
        return layers(ratio(total, count)[None], spread=ratio(np.ones(1), np.sqrt(count)))

    def observe(self, inside: Bools, random: np.random.Generator) -> list[Observed]:
        own, others = side_means(self.groups, self.values, inside[self._person])
        mixed = self._outnumbered(inside) & ~np.isnan(own - others)
        gaps = np.abs(own - others) if self._folded else own - others
        widest = max(float(np.nanmax(self.values)), 1.0)
        gap = Overlap(self.groups.take(np.flatnonzero(mixed))).difference(gaps[mixed], widest)
        low = max(gap.low, 0.0) if self._folded else gap.low
        return [Observed(low, gap.high, own[mixed].mean(), others[mixed].mean())]

    def compared(self, inside: Bools) -> tuple[int, int]:
        own, others = side_means(self.groups, self.values, inside[self._person])
        mixed = self._outnumbered(inside) & ~np.isnan(own - others)
        seats = mixed[self.groups.owners] & ~np.isnan(self.values)
        return super().compared(inside[np.unique(self._person[seats])])

    def _outnumbered(self, inside: Bools) -> Bools:
        seated = np.bincount(self.groups.owners, inside[self._person], len(self.groups))
        return 2 * seated < self.groups.sizes

    @cached_property
    def _person(self) -> Ints:
        return np.searchsorted(self.units, self.groups.members)

    @property
    def _folded(self) -> bool:
        return MEASURES[self.measures[0]].folded


def side_means(groups: Groups, values: Floats, seated: Bools) -> tuple[Floats, Floats]:
    """Each group's mean over the marked seats and over the rest; NaN where there are none."""
    own, others = (group_means(groups, np.where(s, values, np.nan)) for s in (seated, ~seated))
    return own, others


def group_means(groups: Groups, values: Floats) -> Floats:
    return means_by(groups.owners, values, len(groups))


def means_by(owners: Ints, values: Floats, count: int) -> Floats:
    """The mean of each owner's values that are not NaN; NaN where there are none."""
    had = ~np.isnan(values)
    totals = np.bincount(owners[had], values[had], count).astype(np.float64)
    return ratio(totals, np.bincount(owners[had], minlength=count))


@kernel
def _gap_sums(offsets: Ints, person: Ints, values: Floats, inside: Floats, folded: bool) -> Floats:
    """For each labelling, the sum of the gaps in groups where the segment is outnumbered, and
    the number of such groups."""
    width = inside.shape[1]
    sums, sides = np.zeros((2, width)), np.empty((3, width))
    seated, counted, own = sides[0], sides[1], sides[2]
    for group in range(len(offsets) - 1):
        size, count, total = offsets[group + 1] - offsets[group], 0.0, 0.0
        for draw in range(width):
            seated[draw] = counted[draw] = own[draw] = 0.0
        for seat in range(offsets[group], offsets[group + 1]):
            label, had = inside[person[seat]], 0.0 if np.isnan(values[seat]) else 1.0
            value = values[seat] if had else 0.0
            count, total = count + had, total + value
            for draw in range(width):
                seated[draw] += label[draw]
                counted[draw] += label[draw] * had
                own[draw] += label[draw] * value
        for draw in range(width):
            if 0 < counted[draw] < count and 2 * seated[draw] < size:
                gap = own[draw] / counted[draw] - (total - own[draw]) / (count - counted[draw])
                sums[0, draw] += abs(gap) if folded else gap
                sums[1, draw] += 1
    return sums
