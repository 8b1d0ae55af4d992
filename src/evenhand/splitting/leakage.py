"""Members' feedback that came out of a group's choice, and so was not known before it."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Ints, offsets_of, owners_of, take_ragged
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.lazy import cached_property
from evenhand.splitting.pairs import among, marked, pair_codes

_DAY = 86_400.0
_ROWS_IF_EACH_MEMBER_HAS_ONE = 1.5
NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Leakage:
    data: Dataset

    def of(self, hidden: Ints, later: bool = True) -> Bools:
        """A mask of the feedback rows that would give these rows of the log away.

        Without `later`, it leaves out those that only their time connects with a choice.
        """
        groups = self.data.choices.groups
        seats = take_ragged(groups.offsets, hidden)[1]
        leaking = marked(hidden, len(groups) + 1)[self.data.feedback.choice]
        if later:
            leaking[self._later(seats)] = True
        if self.data.includes_together:
            leaking[undated_copies(self.data, self.data.choices.take(hidden))[0]] = True
        elif self.data.includes_together is None and self._copies is not None:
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
        if not has_undated_rows(self.data, choices):
            return None
        rows = np.flatnonzero(np.isin(feedback.user, groups.members) & (feedback.choice < 0))
        if not len(rows) or not is_sparse(self.data, groups.members):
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
        seated = (copy >= 0).mean() >= NEARLY_ALL
        if 2 * repeated <= len(rows) and not seated:
            return None
        copied_choices = len(np.unique(groups.owners[copy >= 0]))
        return copy, bool(seated or repeated > _ROWS_IF_EACH_MEMBER_HAS_ONE * copied_choices)

    @cached_property
    def _row_pairs(self) -> Ints:
        return pair_codes(self.data, self.data.feedback.user, self.data.feedback.item)

    @cached_property
    def _seat_pairs(self) -> Ints:
        choices = self.data.choices
        return pair_codes(self.data, choices.groups.members, choices.item[choices.groups.owners])


def has_undated_rows(data: Dataset, choices: Choices) -> bool:
    return bool(np.isnan(data.feedback.time).any() or np.isnan(choices.groups.time).any())


def is_sparse(data: Dataset, people: Ints) -> bool:
    """Whether these people have rows of their own on under half of the catalogue."""
    rows, chosen = data.feedback, marked(people, len(data.users))
    own = chosen[rows.user] & (rows.choice < 0)
    distinct = np.count_nonzero(
        np.diff(pair_codes(data, rows.user[own], rows.item[own]), prepend=-1)
    )
    return bool(2 * distinct < chosen.sum() * len(data.items))


def undated_copies(data: Dataset, choices: Choices) -> tuple[Ints, Bools]:
    """Members' rows on a chosen item that no time or session sets apart from the choice.

    Returns one row for each member and choice, as far as there are rows, and which seats have any.
    Of several rows it takes the largest, so that no more of the choice can remain than was taken.
    """
    rows, groups = data.feedback, choices.groups
    seats = pair_codes(data, groups.members, choices.item[groups.owners])
    pairs, dated = pair_codes(data, rows.user, rows.item), ~np.isnan(groups.time[groups.owners])
    free, found = rows.choice < 0, np.zeros(len(seats), dtype=np.bool_)
    # A dated choice can hide only in an undated row, and an undated one in any row that is left.
    for own, able in ((dated, np.isnan(rows.time)), (~dated, True)):
        left = np.flatnonzero(free & able)
        left = left[np.isin(pairs[left], seats[own])]
        left = left[np.lexsort((-rows.value[left], pairs[left]))]
        wanted, times = np.unique(seats[own], return_counts=True)
        start, stop = (np.searchsorted(pairs[left], wanted, side) for side in ("left", "right"))
        offsets = offsets_of(np.minimum(times, stop - start))
        free[left[np.arange(offsets[-1]) + (start - offsets[:-1])[owners_of(offsets)]]] = False
        found[own] = among(pairs[left], seats[own])
    return np.flatnonzero(~free & (rows.choice < 0)), found


def same_events(data: Dataset, choices: Choices) -> Bools:
    """The feedback rows with the very member, item and time of one of these choices."""
    rows, groups = data.feedback, choices.groups
    if np.isnan(groups.time).all():
        return np.zeros(len(rows), dtype=np.bool_)
    seats = pair_codes(data, groups.members, choices.item[groups.owners])
    events = seats + 1j * groups.time[groups.owners]
    return np.isin(pair_codes(data, rows.user, rows.item) + 1j * rows.time, events)
