"""The one place where external ids meet array indices."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from evenhand.core.arrays import Ints

COMMUNITY = " community "
"""Starts the ids of a community's people. `as_id` strips spaces, so nobody can name one."""


def as_id(value: object) -> str:
    """Ids are text: 7, 7.0 and "7" are one id, and "007" is another."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value).strip())


@dataclass(frozen=True)
class Vocabulary:
    """Distinct ids in code-point order, so that a tie broken by index is broken by id."""

    ids: tuple[str, ...] = ()

    @classmethod
    def of(cls, ids: Iterable[str]) -> "Vocabulary":
        return cls(tuple(sorted(dict.fromkeys(ids))))

    def find(self, name: str) -> int:
        """The index of an id, or -1."""
        index = bisect_left(self.ids, name)
        return index if index < len(self.ids) and self.ids[index] == name else -1

    def find_all(self, names: Iterable[str]) -> Ints:
        return np.array([self.find(name) for name in names], dtype=np.int32)

    def positions_of(self, other: "Vocabulary") -> Ints:
        """As `find_all`, but quicker for a whole vocabulary."""
        if other.ids == self.ids:
            return np.arange(len(self), dtype=np.int32)
        if 16 * len(other) < len(self):
            return self.find_all(other)
        index = dict(zip(self.ids, range(len(self)), strict=True))
        return np.fromiter(map(index.get, other.ids, repeat(-1)), np.int32, len(other))

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __contains__(self, name: str) -> bool:
        return self.find(name) >= 0

    def __getitem__(self, index: int | np.integer) -> str:
        return self.ids[index]

    def __repr__(self) -> str:
        return f"Vocabulary({len(self)} ids)"
