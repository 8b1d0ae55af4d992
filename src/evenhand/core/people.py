"""The people that a scorer is asked about, with their histories."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, offsets_of, owners_of, take_ragged
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.contexts import Contexts
from evenhand.core.dataset import Dataset
from evenhand.core.feedback import Feedback
from evenhand.core.lazy import cached_property


@dataclass(frozen=True, eq=False)
class People:
    """The people that a scorer is asked about, with their histories.

    Attributes:
        user: Each person's index in the fitted data, or -1 for a guest.
        fresh: Whether the history differs from the fitted one, so that the scorer must fold it in.
        offsets: Person p's history, sorted by item, is rows `offsets[p]` to `offsets[p + 1]`.
        item: Each row's item.
        value: Each row's rating or amount.
        context: Each row's context.
        time: Each row's time in seconds since 1970, or NaN.
    """

    user: Ints
    fresh: Bools
    offsets: Ints
    item: Ints
    value: Floats
    context: Ints
    time: Floats | None = None

    @classmethod
    def of(
        cls, data: Dataset, users: Ints, histories: Mapping[int, Feedback] | None = None
    ) -> "People":
        """Look users up.

        Args:
            data: The fitted data set.
            users: Their indices. One past the data's users is a guest's.
            histories: Whole histories that replace the fitted ones, by index.

        Returns:
            Those people, in that order.
        """
        histories = histories or {}
        fitted = users < len(data.users)
        fresh = ~fitted | np.isin(users, list(histories)) if histories else ~fitted
        if not fresh.any():
            return _Fitted(data, users.astype(np.int32), fresh)
        offsets, rows = take_ragged(data.user_offsets, users[~fresh])
        parts = [(np.flatnonzero(~fresh)[owners_of(offsets)], data.feedback.take(rows))]
        for person in np.flatnonzero(fresh):
            if (history := histories.get(int(users[person]))) is not None:
                parts.append((np.full(len(history), person), history))
        owner = np.concatenate([owner for owner, _ in parts])
        order = np.argsort(owner, kind="stable") if len(parts) > 1 else slice(None)
        return cls(
            np.where(fitted, users, -1).astype(np.int32),
            fresh,
            offsets_of(np.bincount(owner, minlength=len(users))),
            np.concatenate([part.item for _, part in parts])[order],
            np.concatenate([part.value for _, part in parts])[order],
            np.concatenate([part.context for _, part in parts])[order],
            np.concatenate([part.time for _, part in parts])[order],
        )

    def __len__(self) -> int:
        return len(self.user)

    @cached_property
    def owners(self) -> Ints:
        """The person of each history row."""
        return owners_of(self.offsets)

    @property
    def lengths(self) -> Ints:
        """How many rows each history has."""
        starts, stops, _ = self.stored()
        return stops - starts

    def backed_off(self, contexts: Contexts, context: int, least: float) -> Ints:
        """Widen a context for each person until it covers some of their feedback.

        Args:
            contexts: The data's contexts.
            context: The context to start from.
            least: Rows whose value is not above this do not count.

        Returns:
            A context for each person.
        """
        starts, stops, rows = self.stored(in_place=contexts.few)
        codes, steps, wider = contexts.backoff_steps(context, rows.context)
        fewest = np.full(len(self), len(wider) - 1)
        _fewest_steps(starts, stops, codes, steps, rows.value, least, fewest)
        return wider.take(fewest)

    def take(self, people: Ints) -> "People":
        """Select some of the people.

        Args:
            people: Their places here.

        Returns:
            Those people, in that order.
        """
        offsets, rows = take_ragged(self.offsets, people)
        history = (self.item[rows], self.value[rows], self.context[rows])
        times = None if self.time is None else self.time[rows]
        return People(self.user[people], self.fresh[people], offsets, *history, times)

    def stored(self, in_place: bool = True) -> "tuple[Ints, Ints, People | Feedback]":
        """Locate the histories, if possible without copying them.

        Args:
            in_place: Whether the rows may be those of the whole data set, which saves the copy.

        Returns:
            Where each person's rows start and stop, and the table that holds them.
        """
        return self.offsets[:-1], self.offsets[1:], self


class _Fitted(People):
    """People with the histories that were fitted. Their rows are copied only if they are read."""

    _data: Dataset

    def __init__(self, data: Dataset, user: Ints, fresh: Bools) -> None:
        vars(self).update(_data=data, user=user, fresh=fresh)

    @cached_property
    def _rows(self) -> tuple[Ints, Ints]:
        return take_ragged(self._data.user_offsets, self.user)

    @cached_property
    def offsets(self) -> Ints:
        return self._rows[0]

    @cached_property
    def item(self) -> Ints:
        return self._data.feedback.item[self._rows[1]]

    @cached_property
    def value(self) -> Floats:
        return self._data.feedback.value[self._rows[1]]

    @cached_property
    def context(self) -> Ints:
        return self._data.feedback.context[self._rows[1]]

    @cached_property
    def time(self) -> Floats:
        return self._data.feedback.time[self._rows[1]]

    def take(self, people: Ints) -> People:
        return _Fitted(self._data, self.user[people], self.fresh[people])

    def stored(self, in_place: bool = True) -> tuple[Ints, Ints, People | Feedback]:
        if not in_place:
            return super().stored()
        offsets = self._data.user_offsets
        return offsets[self.user], offsets[self.user + 1], self._data.feedback


@lean_kernel
def _fewest_steps(
    starts: Ints, stops: Ints, codes: Ints, steps: Ints, values: Floats, least: float, fewest: Ints
) -> None:
    for person in range(len(fewest)):
        for row in range(starts[person], stops[person]):
            if steps[codes[row]] < fewest[person] and values[row] > least:
                fewest[person] = steps[codes[row]]
                if not fewest[person]:
                    break
