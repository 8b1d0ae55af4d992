"""Items' features, and the group's view of the whole catalogue: what post-hoc explainers fit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, owners_of
from evenhand.core.compute.ranking import rounded
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.engine.case import Case
from evenhand.explain.base import Evidence, Explainer
from evenhand.explain.conjunctions import bits_at
from evenhand.scorers.sparse import Rows

TAGS = "tags"
_COLUMNS_KEPT = 4096


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """The features that at least two items share. Attributes come before tags."""

    names: tuple[tuple[str, str], ...]
    """Each feature's column and value."""
    has: Rows
    """Items x features."""

    @classmethod
    def of(
        cls, data: Dataset, sources: str = "all", most: int = 0, without: str = ""
    ) -> "FeatureTable":
        columns = dict(sorted(data.item_attributes.items()))
        columns |= {} if data.tags is None else {TAGS: data.tags}
        wanted = list(columns) if sources == "all" else _parts(sources)
        for name in wanted:
            if name not in columns:
                raise InputError(
                    f"The items have no feature {quoted(name)}.{did_you_mean(name, columns)} "
                    f"They have: {', '.join(columns) or 'none'}. Add an items or a tags table."
                )
        names, items, codes = list[tuple[str, str]](), [np.empty(0, int)], [np.empty(0, int)]
        for name, column in columns.items():
            if name in wanted:
                items.append(owners_of(column.offsets))
                codes.append(column.codes + len(names))
                names += [(name, label) for label in column.labels]
        item, code, dropped = np.concatenate(items), np.concatenate(codes), set(_parts(without))
        counts = np.bincount(code, minlength=len(names))
        counts[[value.casefold() in dropped for _, value in names]] = 0
        common = np.argsort(-counts, kind="stable")[: most or None]
        kept = np.sort(common[counts[common] > 1])
        cells = np.flatnonzero(np.isin(code, kept))
        cells = cells[np.argsort(item[cells], kind="stable")]
        shape = len(data.items), len(kept)
        has = Rows.of(item[cells], kept.searchsorted(code[cells]), np.ones(len(cells)), shape)
        return cls(tuple(names[feature] for feature in kept), has)

    def of_item(self, item: int) -> Ints:
        return self.has.column[self.has.offsets[item] : self.has.offsets[item + 1]]

    def shared_with(self, item: int) -> Floats:
        """How many of this item's features each item has."""
        holders = self.has.transposed.take(self.of_item(item)).column
        return np.bincount(holders, minlength=len(self.has)).astype(np.float64)

    def table(self, items: Ints, features: Ints) -> Floats:
        """Items x features, as 0 and 1."""
        # Any other feature goes to one more column, which is left off.
        place = np.full(self.has.width, len(features))
        place[features] = np.arange(len(features))
        cells, table = self.has.take(items), np.zeros((len(items), len(features) + 1))
        table[cells.row, place[cells.column]] = 1
        return table[:, :-1]

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.has.offsets)

    @cached_property
    def holders(self) -> Callable[[int], int]:
        """The items that have a feature, as bits."""
        by_feature = self.has.transposed

        @lru_cache(_COLUMNS_KEPT)
        def holders(feature: int) -> int:
            start, stop = by_feature.offsets[feature : feature + 2]
            return bits_at(by_feature.column[start:stop], len(self.has))

        return holders

    def told(self, feature: int) -> Evidence:
        return dict(zip(("attribute", "value"), self.names[feature], strict=True))

    def key(self, feature: int) -> str:
        return "=".join(self.names[feature])


@dataclass(frozen=True)
class FromFeatures(Explainer):
    """An explainer that speaks of the items' attributes and tags."""

    features: str = option("all", "Columns of the items table, and tags, joined by +")
    most: int = option(0, "Keep only this many of the commonest features; 0 keeps all", 0)
    without: str = option("", "Values to leave out, such as the tags own+dvd")

    def catalogue(self, case: Case) -> FeatureTable:
        return catalogue_of(case, self.features, self.most, self.without)

    def vocabulary(self, case: Case) -> int:
        return len(self.catalogue(case).names)

    def lacks(self, case: Case) -> str | None:
        if self.vocabulary(case):
            return None
        return (
            f"features that items share, and {case.data.name} has none. Add an items table with "
            "attributes such as genres (--items), or a tags table (--tags)."
        )


def catalogue_of(
    case: Case, sources: str = "all", most: int = 0, without: str = ""
) -> FeatureTable:
    key = ("catalogue", sources, most, without)
    return case.preferences.shared.get(key, lambda: FeatureTable.of(case.data, *key[1:]))


def group_scores(case: Case) -> Floats:
    """The group's score for every item, eligible or not; -inf where the strategy rules one out."""

    def scored() -> Floats:
        values = case.rules.strategy.ranker.item_scores(case.panel, case.rules.k)[0]
        return np.where(np.isnan(values), -np.inf, values)

    return case.panel.once("group scores", scored)


def group_top(case: Case) -> Bools:
    """The group's top quarter of the catalogue, ties going to the higher sum of utilities."""

    def top() -> Bools:
        keys, size = rounded(group_scores(case)), -(-case.panel.width // 4)
        marks = best(keys, size)
        if spare := size - int(marks.sum()):
            tied = np.flatnonzero(keys == keys[~marks].max())
            marks[tied] = best(rounded(case.panel.utilities[:, tied].sum(axis=0)), spare)
        return marks

    return case.panel.once("group top", top)


def best(keys: Floats, size: int) -> Bools:
    """The items that are among the best `size` however ties fall."""
    if size >= len(keys):
        return np.ones(len(keys), dtype=np.bool_)
    return np.asarray(keys > np.partition(keys, -size - 1)[-size - 1])


def _parts(joined: str) -> list[str]:
    return [part.strip().casefold() for part in joined.split("+") if part.strip()]
