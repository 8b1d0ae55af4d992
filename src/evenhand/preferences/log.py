"""A log of group choices, looked up by member."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Ints, distinct, offsets_of, owners_of, stable_order, take_ragged
from evenhand.core.contexts import Contexts
from evenhand.core.dataset import Choices
from evenhand.core.lazy import cached_property


@dataclass(frozen=True, eq=False)
class ChoiceLog:
    choices: Choices

    def attended(self, users: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `users` and a row of the log at which that user was present."""
        return _looked_up(*self._rows_by_user, users)

    def chosen_in(self, users: Ints, context: int, contexts: Contexts) -> tuple[Ints, Ints]:
        """As `attended`, but only the rows that were chosen, in a context that this one covers."""
        offsets, rows = self._rows_by_user
        place, positions = _positions(offsets, users)
        covered = np.flatnonzero(contexts.covers(context, self._contexts_by_user.take(positions)))
        place, row = place.take(covered), rows.take(positions.take(covered))
        chosen = self.choices.chosen[row]
        return place[chosen], row[chosen]

    def chosen_items(self, users: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `users` and an item that one of that user's groups chose."""
        if not len(self.choices):
            return np.empty(0, np.int32), np.empty(0, np.int32)
        return _looked_up(*self._items_by_user, users)

    @cached_property
    def _rows_by_user(self) -> tuple[Ints, Ints]:
        groups = self.choices.groups
        return _offsets(groups.members), groups.owners[stable_order(groups.members)]

    @cached_property
    def _contexts_by_user(self) -> Ints:
        """In the order of `_rows_by_user`, so that each user's are read in one stretch."""
        return self.choices.groups.context[self._rows_by_user[1]]

    @cached_property
    def _items_by_user(self) -> tuple[Ints, Ints]:
        """Each pair once, so that a lookup does not grow with repeated choices."""
        groups, width = self.choices.groups, int(self.choices.item.max()) + 1
        pairs = distinct(groups.members * np.int64(width) + self.choices.item[groups.owners])
        return _offsets(pairs // width), (pairs % width).astype(np.int32)


def _offsets(users: Ints) -> Ints:
    """The last ragged row is empty, and stands for everyone past the log's highest user."""
    return offsets_of(np.append(np.bincount(users), 0))


def _looked_up(offsets: Ints, values: Ints, users: Ints) -> tuple[Ints, Ints]:
    place, positions = _positions(offsets, users)
    return place, values[positions]


def _positions(offsets: Ints, users: Ints) -> tuple[Ints, Ints]:
    taken, positions = take_ragged(offsets, np.minimum(users, len(offsets) - 2))
    return owners_of(taken), positions
