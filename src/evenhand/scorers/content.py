"""Items that resemble what a person endorses, by their attributes and tags."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats, owners_of
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Situation
from evenhand.scorers.history import SIGNAL, ItemValues, Signal
from evenhand.scorers.linear import Linear
from evenhand.scorers.sparse import Rows
from evenhand.scorers.weighting import PRIOR


@SCORERS.register
@dataclass(frozen=True)
class Content(Linear):
    """The match between an item's features and those of the items that a person endorses."""

    name: ClassVar[str] = "content"

    features: str = option("all", "Columns of the items table, and tags, joined by +")
    signal: Signal = option("likes", SIGNAL)
    prior: float = option(20.0, PRIOR, low=0)

    def learn(self, data: Dataset, seed: int) -> Arrays:
        features = self.described(data)
        if not len(features.value):
            raise InputError(
                f"The scorer content needs features that items share, and {data.name} has none. "
                "Add an items table with attributes such as genres, or a tags table."
            )
        return features.to_state("features") | {"width": np.array([features.width])}

    def described(self, data: Dataset) -> Rows:
        """Items x features, weighted by rarity, each item of length 1.

        A feature of one item alone, such as its address, links it to nothing and is left out.
        """
        item, feature, width = [np.empty(0, np.int32)], [np.empty(0, np.int32)], 0
        for attribute in self._sources(data).values():
            shared = np.bincount(attribute.codes, minlength=len(attribute.labels)) > 1
            kept = shared[attribute.codes]
            item.append(owners_of(attribute.offsets)[kept])
            feature.append(width + np.cumsum(shared, dtype=np.int32)[attribute.codes[kept]] - 1)
            width += int(shared.sum())
        items, features = np.concatenate(item), np.concatenate(feature)
        order = np.argsort(items, kind="stable")
        rarity = np.log1p(len(data.items) / np.bincount(features))[features]
        shape = (len(data.items), width)
        return Rows.of(items[order], features[order], rarity[order], shape).unit()

    def raw(self, taste: Rows) -> Floats:
        return self._features.against(taste.times(self._features))

    def weights_to(self, item: int) -> Floats:
        weights: Floats = self.raw(self.one_item(item))[0]
        return weights

    def representations(self, people: People) -> Floats:
        history = ItemValues.of(self.data, people, Situation(UNIVERSAL), self.prior)
        return history.taste(self.signal).unit().times(self._features)

    def reads(self) -> tuple[str, ...]:
        return ("feedback", *self._sources(self.data))

    def _sources(self, data: Dataset) -> dict[str, Attribute]:
        sources = {f"items.{name}": column for name, column in sorted(data.item_attributes.items())}
        if data.tags is not None:
            sources["tags"] = data.tags
        if self.features == "all":
            return sources
        names = [source.removeprefix("items.") for source in sources]
        wanted = [name.strip() for name in str(self.features).split("+")]
        for name in wanted:
            if name not in names:
                raise InputError(
                    f"The items have no feature {quoted(name)}.{did_you_mean(name, names)} "
                    f"They have: {', '.join(names) or 'none'}."
                )
        return {key: sources[key] for key in sources if key.removeprefix("items.") in wanted}

    @cached_property
    def _features(self) -> Rows:
        return Rows.from_state(self.state, "features", int(self.state["width"][0]))
