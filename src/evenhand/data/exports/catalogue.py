"""The items of several exports, each once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from evenhand.core.matching import UNMATCHED, TitleIndex
from evenhand.core.titles import natural
from evenhand.data.doubts import Doubt

_MOST_FACTS = 30
"""Keys, and attributes, of one item."""


@dataclass(eq=False)
class Catalogue:
    titles: list[str] = field(default_factory=list)
    keys: list[set[str]] = field(default_factory=list)
    attributes: list[dict[str, list[str]]] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def add(self, rows: pl.DataFrame) -> pl.Series:
        """Each row's item. The rows are of one source, whose identities tell its items apart."""
        items = rows.group_by("identity").agg(
            pl.col("title").min(),
            pl.col("keys", "attributes").explode().drop_nulls().unique().sort().head(_MOST_FACTS),
        )
        items = items.sort("title", "identity")
        titles, keys = items["title"].to_list(), items["keys"].to_list()
        found, doubts = np.full(len(items), UNMATCHED), dict[int, list[int]]()
        if self.titles:
            found, doubts = TitleIndex(self.titles, self.keys).match(TitleIndex(titles, keys))
        self.doubts += (
            Doubt(titles[at], tuple(self.titles[row] for row in near))
            for at, near in doubts.items()
        )
        described = zip(found.tolist(), titles, keys, items["attributes"].to_list(), strict=True)
        numbers = [self._enter(*item) for item in described]
        return rows["identity"].replace_strict(items["identity"], numbers, return_dtype=pl.Int32)

    def _enter(self, row: int, title: str, keys: Sequence[str], attributes: Iterable[str]) -> int:
        if row == UNMATCHED:
            row = len(self.titles)
            self.titles.append(natural(title))
            self.keys.append(set())
            self.attributes.append({})
        self.keys[row].update(keys)
        for name, _, values in (attribute.partition(":") for attribute in attributes):
            self.attributes[row].setdefault(name, values.split("|"))
        return row

    def ids(self) -> list[str]:
        """The titles, with a number after any that an earlier item has too."""
        ids: dict[str, None] = {}
        copies: dict[str, int] = {}
        for title in self.titles:
            name = title
            while name in ids:
                copies[title] = copies.get(title, 1) + 1
                name = f"{title} [{copies[title]}]"
            ids[name] = None
        return list(ids)
