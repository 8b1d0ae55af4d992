"""A log of group choices, looked up by member."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Ints, distinct, offsets_of, owners_of, take_ragged
from evenhand.core.dataset import Choices
from evenhand.core.lazy import cached_property


@dataclass(frozen=True, eq=False)
class ChoiceLog:
    choices: Choices

    def attended(self, users: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `users` and a row of the log at which that user was present."""
        return _looked_up(*self._rows_by_user, users)

    def chosen_items(self, users: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `users` and an item that one of that user's groups chose."""
        if not len(self.choices):
            return np.empty(0, np.int32), np.empty(0, np.int32)
        return _looked_up(*self._items_by_user, users)

    @cached_property
    def _rows_by_user(self) -> tuple[Ints, Ints]:
        groups = self.choices.groups
        return _offsets(groups.members), groups.owners[np.argsort(groups.members, kind="stable")]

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
    taken, positions = take_ragged(offsets, np.minimum(users, len(offsets) - 2))
    return owners_of(taken), values[positions]
