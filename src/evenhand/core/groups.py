"""Many groups in flat arrays. One group is a batch of one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core.arrays import Floats, Ints, offsets_of, owners_of, take_ragged
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Groups:
    offsets: Ints
    """Group g is `members[offsets[g]:offsets[g + 1]]`: at least one user, each once."""
    members: Ints
    context: Ints
    time: Floats
    """Seconds since 1970, or NaN where availability does not apply."""

    @classmethod
    def of(
        cls,
        members: Sequence[Sequence[int]] | Ints,
        context: ArrayLike = UNIVERSAL,
        time: ArrayLike = np.nan,
    ) -> "Groups":
        return cls(
            offsets_of([len(group) for group in members]),
            np.array([user for group in members for user in group], dtype=np.int32),
            np.full(len(members), context, dtype=np.int64),
            np.full(len(members), time, dtype=np.float64),
        )

    @classmethod
    def joined(cls, parts: Sequence["Groups"]) -> "Groups":
        columns = [(part.sizes, part.members, part.context, part.time) for part in parts]
        sizes, *rest = map(np.concatenate, zip(*columns, strict=True))
        return cls(offsets_of(sizes), *rest)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def owners(self) -> Ints:
        """The group of each entry of `members`."""
        return owners_of(self.offsets)

    def members_of(self, group: int) -> Ints:
        return self.members[self.offsets[group] : self.offsets[group + 1]]

    def take(self, groups: Ints) -> "Groups":
        offsets, seats = take_ragged(self.offsets, groups)
        members = self.members.take(seats)
        return Groups(offsets, members, self.context.take(groups), self.time.take(groups))
