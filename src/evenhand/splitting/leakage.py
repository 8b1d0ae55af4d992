"""Members' feedback that came out of a group's choice, and so was not known before it."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Ints, offsets_of, owners_of, take_ragged
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property

_DAY = 86_400.0
_ROWS_IF_EACH_MEMBER_HAS_ONE = 1.5
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Leakage:
    data: Dataset

    def of(self, hidden: Ints, later: bool = True) -> Bools:
        """A mask of the feedback rows that would give these rows of the log away.

        Without `later`, it leaves out those that only their time connects with a choice.
        """
        groups = self.data.choices.groups
        seats = take_ragged(groups.offsets, hidden)[1]
        leaking = np.isin(self.data.feedback.choice, hidden)
        if later:
            leaking[self._later(seats)] = True
        if self._copies is not None:
            copy, each_member = self._copies
            seats = seats[copy[seats] >= 0]
            if not each_member:
                seats = seats[np.unique(groups.owners[seats], return_index=True)[1]]
            leaking[copy[seats]] = True
        return leaking

    def _later(self, seats: Ints) -> Ints:
        """The members' rows on the chosen item that are dated at or after the choice."""
        feedback, groups = self.data.feedback, self.data.choices.groups
        seats = seats[~np.isnan(groups.time[groups.owners[seats]])]
        # Searches in order read the rows in order, which is several times quicker.
        seats = seats[np.argsort(self._seat_pairs[seats])]
        start, stop = (
            np.searchsorted(self._row_pairs, self._seat_pairs[seats], side)
            for side in ("left", "right")
        )
        offsets = offsets_of(stop - start)
        place = owners_of(offsets)
        row = np.arange(offsets[-1]) + (start - offsets[:-1])[place]
        delay = feedback.time[row] - groups.time[groups.owners[seats[place]]]
        # Someone rates an item once, but plays it again on other days of their own accord.
        longest = np.inf if self.data.kind == "rating" else _DAY
        return np.asarray(row[(delay >= 0) & (delay < longest) & (feedback.choice[row] < 0)])

    @cached_property
    def _copies(self) -> tuple[Ints, bool] | None:
        """Each seat's copy in the feedback or -1, and whether all members of a choice have one.

        With no times or sessions to tell, the log counts as a copy of the feedback only where it
        repeats most of its members' rows or nearly every seat has its row, and they have too few
        rows for that to be chance.
        """
        feedback, choices, groups = self.data.feedback, self.data.choices, self.data.choices.groups
        if not (np.isnan(feedback.time).any() or np.isnan(groups.time).any()):
            return None
        rows = np.flatnonzero(np.isin(feedback.user, groups.members) & (feedback.choice < 0))
        room = len(np.unique(groups.members)) * len(self.data.items)
        if not 0 < 2 * len(np.unique(self._row_pairs[rows])) < room:
            return None
        keys = np.concatenate([self._row_pairs[rows], self._seat_pairs])
        if self.data.kind == "rating" and not np.isnan(choices.rating).all():
            ratings = np.concatenate([feedback.value[rows], choices.rating[groups.owners]])
            levels, level = np.unique(ratings, return_inverse=True)
            keys = np.unique(keys, return_inverse=True)[1] * len(levels) + level
        _, first, key = np.unique(keys, return_index=True, return_inverse=True)
        match = first[key[len(rows) :]]
        copy = np.where(match < len(rows), rows[np.minimum(match, len(rows) - 1)], -1)
        copy[~np.isnan(feedback.time[copy] - groups.time[groups.owners])] = -1
        repeated = np.isin(key[: len(rows)], key[len(rows) :][copy >= 0]).sum()
        # An amount may be a total, of which the choice is only a part.
        seated = self.data.kind != "amount" and (copy >= 0).mean() >= _NEARLY_ALL
        if 2 * repeated <= len(rows) and not seated:
            return None
        copied_choices = len(np.unique(groups.owners[copy >= 0]))
        return copy, bool(seated or repeated > _ROWS_IF_EACH_MEMBER_HAS_ONE * copied_choices)

    def _pairs(self, users: Ints, items: Ints) -> Ints:
        return np.ravel_multi_index((users, items), (len(self.data.users), len(self.data.items)))

    @cached_property
    def _row_pairs(self) -> Ints:
        return self._pairs(self.data.feedback.user, self.data.feedback.item)

    @cached_property
    def _seat_pairs(self) -> Ints:
        choices = self.data.choices
        return self._pairs(choices.groups.members, choices.item[choices.groups.owners])
