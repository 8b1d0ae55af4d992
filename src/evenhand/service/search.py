"""Searching names and titles, whatever their case, accents and punctuation, a page at a time."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from evenhand.core.arrays import Ints
from evenhand.core.folding import search_key
from evenhand.service import limits
from evenhand.service.requests import Text

Entry = TypeVar("Entry")

_MOST_WORDS = 12


class Search(BaseModel):
    q: Text = Field("", description="Part of an id or a title, whatever its accents or case.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(limits.PAGE, ge=1, le=limits.PAGE)

    def page(self, found: Ints) -> tuple[list[int], bool]:
        """The part that was asked for, and whether more follows."""
        end = self.offset + self.limit
        return found[self.offset : end].tolist(), len(found) > end


class SearchIndex:
    """Entries by their label and, where that is a title, also by their id."""

    def __init__(self, labels: Iterable[str], ids: Iterable[str] | None = None) -> None:
        label = pl.Series(list(labels), dtype=pl.String)
        text = label if ids is None else label + " " + pl.Series(list(ids), dtype=pl.String)
        self._table = pl.DataFrame({"raw": text, "label": label}).select(
            "raw",
            text=search_key(pl.col("raw")),
            joined=search_key(pl.col("label")).str.replace_all(r"\s", ""),
        )

    def find(self, query: str, among: Ints | None = None) -> Ints:
        """Exact matches, then those that start with the query, then those with all its words.

        Args:
            query: What was typed. Nothing matches everything.
            among: The entries to search, in the order that breaks ties. By default, all.
        """
        among = np.arange(len(self._table)) if among is None else among
        if not query.strip():
            return among
        words = pl.select(search_key(pl.lit(query))).item().split()[:_MOST_WORDS]
        if words:
            has_all = pl.all_horizontal(pl.col("text").str.contains(w, literal=True) for w in words)
            joined, whole = pl.col("joined"), "".join(words)
            tests = [joined == whole, joined.str.starts_with(whole), has_all]
        else:
            tests = [pl.col("raw").str.contains(query.strip(), literal=True)]
        tiers = pl.coalesce([*(pl.when(test).then(n) for n, test in enumerate(tests)), pl.lit(-1)])
        tier = self._table.select(tiers).to_series().to_numpy()[among]
        return np.concatenate([among[tier == n] for n in range(len(tests))])


_kept: dict[tuple[int, object], tuple[Sequence[object], object]] = {}


def kept_with(owner: object, build: Callable[..., Entry], *parts: object) -> Entry:
    """`build(owner, *parts)`, kept while `owner` lives and the parts are the same objects.

    So a swapped model leaves no index behind that still lists someone who was erased.
    """
    key = id(owner), build
    found = _kept.get(key)
    if found is None:
        weakref.finalize(owner, _kept.pop, key, None)
    if found is None or any(old is not new for old, new in zip(found[0], parts, strict=True)):
        found = _kept[key] = parts, build(owner, *parts)
    return found[1]  # type: ignore[return-value]
