"""The one place where external ids meet array indices."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Ints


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
        return cls(tuple(sorted(set(ids))))

    def find(self, name: str) -> int:
        """The index of an id, or -1."""
        index = bisect_left(self.ids, name)
        return index if index < len(self.ids) and self.ids[index] == name else -1

    def find_all(self, names: Iterable[str]) -> Ints:
        return np.array([self.find(name) for name in names], dtype=np.int32)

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
