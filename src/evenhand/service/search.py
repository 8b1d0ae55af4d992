"""Searching names and titles, a page at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar
from weakref import WeakKeyDictionary, proxy

import numpy as np
from pydantic import BaseModel, Field

from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.service import limits
from evenhand.service.requests import Text

Entry = TypeVar("Entry")


class Search(BaseModel):
    q: Text = Field("", description="Part of an id or a title, in any case.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(limits.PAGE, ge=1, le=limits.PAGE)

    def page(self, entries: Iterable[Entry]) -> tuple[list[Entry], bool]:
        """The entries that were asked for, and whether more follow."""
        found = list(islice(entries, self.offset, self.offset + self.limit + 1))
        return found[: self.limit], len(found) > self.limit


def matching(query: str, entries: list[tuple[str, Entry]]) -> Iterator[Entry]:
    """Entries by folded text: first those that begin with the query, then those with its words."""
    query = query.strip().casefold()
    words = set(query.split())
    yield from (entry for text, entry in entries if text.startswith(query))
    yield from (
        entry
        for text, entry in entries
        if not text.startswith(query) and all(word in text for word in words)
    )


def searchable(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name.casefold(), name) for name in names]


@dataclass(frozen=True)
class SearchIndex:
    data: Dataset

    @cached_property
    def people(self) -> list[tuple[str, str]]:
        return searchable(self.data.users)

    @cached_property
    def items(self) -> list[tuple[str, int]]:
        """The best known first: those are the ones that a guest can rate."""
        data = self.data
        known = np.bincount(data.feedback.item, minlength=len(data.items))
        order = np.argsort(-known, kind="stable").tolist()
        return [(f"{data.label(item)}\n{data.items[item]}".casefold(), item) for item in order]


_indexes: WeakKeyDictionary[Dataset, SearchIndex] = WeakKeyDictionary()


def index_of(data: Dataset) -> SearchIndex:
    """An index lives only as long as its data set, so a swapped model leaves nothing behind."""
    return _indexes.setdefault(data, SearchIndex(proxy(data)))
