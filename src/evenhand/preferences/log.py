"""A log of group choices, looked up by member."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Ints, offsets_of, owners_of, take_ragged
from evenhand.core.dataset import Choices
from evenhand.core.lazy import cached_property


@dataclass(frozen=True, eq=False)
class ChoiceLog:
    choices: Choices

    def attended(self, users: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `users` and a row of the log at which that user was present."""
        offsets, rows = self._by_user
        # The last ragged row is empty, and stands for everyone past the log's highest user.
        taken, positions = take_ragged(offsets, np.minimum(users, len(offsets) - 2))
        return owners_of(taken), rows[positions]

    def chosen_items(self, users: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `users` and an item that one of that user's groups chose."""
        if not len(self.choices):
            return np.empty(0, np.int32), np.empty(0, np.int32)
        place, row = self.attended(users)
        return place, self.choices.item[row]

    @cached_property
    def _by_user(self) -> tuple[Ints, Ints]:
        groups = self.choices.groups
        counts = np.append(np.bincount(groups.members), 0)
        return offsets_of(counts), groups.owners[np.argsort(groups.members, kind="stable")]
