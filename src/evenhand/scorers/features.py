"""Items' attributes and tags as a matrix, and what they say of an item that has no feedback."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Arrays, Floats, Ints, owners_of
from evenhand.core.dataset import Attribute, Dataset
from evenhand.scorers.sparse import Rows, ratio

_EXAMPLES = 100
"""How many of its rated items stand for a feature."""
_HALF_TRUSTED = 25
"""A feature with so many rated items, or a twentieth of them all if that is fewer, counts half."""


def feature_sources(data: Dataset) -> dict[str, Attribute]:
    """The columns that describe items, named as `Scorer.reads` names them."""
    sources = {f"items.{name}": column for name, column in sorted(data.item_attributes.items())}
    return sources if data.tags is None else sources | {"tags": data.tags}


def item_features(items: int, sources: Iterable[Attribute]) -> Rows:
    """Items x features, weighted by rarity, each item of length 1.

    A feature of one item alone, such as its address, links it to nothing and is left out.
    """
    item, feature, width = [np.empty(0, np.int32)], [np.empty(0, np.int32)], 0
    for attribute in sources:
        shared = np.bincount(attribute.codes, minlength=len(attribute.labels)) > 1
        kept = shared[attribute.codes]
        item.append(owners_of(attribute.offsets)[kept])
        feature.append(width + np.cumsum(shared, dtype=np.int32)[attribute.codes[kept]] - 1)
        width += int(shared.sum())
    rows, features = np.concatenate(item), np.concatenate(feature)
    order = np.argsort(rows, kind="stable")
    rarity = np.log1p(items / np.bincount(features))[features]
    return Rows.of(rows[order], features[order], rarity[order], (items, width)).unit()


@dataclass(frozen=True, eq=False)
class NewItems:
    """Items with no feedback. Each is scored as a weighted mean of the rated items like it."""

    items: Ints
    features: Rows
    """New items x features. Each row sums to 1, and rarer features count more."""
    examples: Rows
    """Features x all items. Each row sums to 1."""

    @classmethod
    def of(cls, data: Dataset) -> "NewItems | None":
        """None unless some item with no feedback shares a feature with one that has some."""
        counts = np.bincount(data.feedback.item, minlength=len(data.items))
        if counts.all() or not (sources := feature_sources(data)):
            return None
        features = item_features(len(counts), sources.values())
        rated, holders = np.flatnonzero(counts), features.transposed
        holders = holders.with_values(1.0 * (counts[holders.column] > 0)).nonzero()
        known = np.diff(holders.offsets)
        usable = (counts[features.row] == 0) & (known[features.column] > 0)
        own = features.with_values(features.value**2 * usable).nonzero()
        if not len(items := np.flatnonzero(np.diff(own.offsets))):
            return None
        own = _as_shares(own.take(items))
        used, column = np.unique(own.column, return_inverse=True)
        # A few rated items may be alike by chance, so a rare feature is trusted only in part. The
        # rest of its weight goes to one more feature, which every rated item has.
        doubt = min(_HALF_TRUSTED, len(rated) / 20)
        trusted = own.value * known[own.column] / (known[own.column] + doubt)
        ends, rest = own.offsets[1:], 1 - own.sums(trusted)
        column, value = np.insert(column, ends, len(used)), np.insert(trusted, ends, rest)
        offsets = own.offsets + np.arange(len(own.offsets))
        own = Rows(offsets, column.astype(np.int32), value, len(used) + 1)
        holders = holders.take(used)
        feature = np.append(holders.row, np.full(len(rated), len(used)))
        return cls(items, own, _examples(feature, np.append(holders.column, rated), counts))

    @classmethod
    def from_state(cls, state: Arrays, items: int) -> "NewItems | None":
        if "new_items" not in state:
            return None
        examples = Rows.from_state(state, "new_examples", items)
        features = Rows.from_state(state, "new_features", len(examples))
        return cls(state["new_items"], features, examples)

    def to_state(self) -> Arrays:
        matrices = self.features.to_state("new_features") | self.examples.to_state("new_examples")
        return {"new_items": self.items, **matrices}

    def fill_scores(self, raw: Floats) -> None:
        """Write the new items' columns of a people x items table."""
        raw[:, self.items] = self.features.against(self.examples.against(raw))

    def fill_vectors(self, vectors: Floats) -> None:
        """Write the new items' rows of an items x factors table."""
        vectors[self.items] = self.features.times(self.examples.times(vectors))

    def mixture(self, item: int) -> Floats | None:
        """Each item's weight in the score of this one, if it is new."""
        if not len(place := np.flatnonzero(self.items == item)):
            return None
        weights: Floats = self.features.take(place).times(self.examples)[0]
        return weights


def _examples(feature: Ints, item: Ints, counts: Ints) -> Rows:
    """Features x items: for each, an even sample of its items along the order of popularity.

    A new item is likely to be a typical one. Judged by the popular ones, it would crowd the lists.
    """
    item = item[np.lexsort((-counts[item], feature))]
    holders = Rows.of(feature, item, np.ones(len(item)), (int(feature[-1]) + 1, len(counts)))
    rank = np.arange(len(item)) - holders.offsets[feature]
    step = -(-np.diff(holders.offsets) // _EXAMPLES)[feature]
    return _as_shares(holders.with_values(1.0 * (rank % step == step // 2)).nonzero())


def _as_shares(rows: Rows) -> Rows:
    return rows.with_values(ratio(rows.value, rows.sums(rows.value)[rows.row]))
