"""Items that resemble what a person endorses, by their attributes and tags."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats
from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Situation
from evenhand.scorers.calibration import CALIBRATION
from evenhand.scorers.features import feature_sources, item_features
from evenhand.scorers.history import SIGNAL, Signal
from evenhand.scorers.linear import Linear
from evenhand.scorers.rough import RoughScores, product_errors
from evenhand.scorers.sparse import Rows
from evenhand.scorers.weighting import PRIOR, RECENCY


@SCORERS.register
@dataclass(frozen=True)
class Content(Linear):
    """The match between an item's features and those of the items that a person endorses."""

    name: ClassVar[str] = "content"
    needs_attributes: ClassVar[bool] = True

    features: str = option("all", "Columns of the items table, and tags, joined by +")
    signal: Signal = option("likes", SIGNAL)
    prior: float = option(20.0, PRIOR, low=0)
    recency: float = option(0.0, RECENCY, low=0, high=0.99)
    calibration: int = option(0, CALIBRATION, low=0, high=7)

    def _learn(self, data: Dataset, seed: int) -> Arrays:
        features = self.described(data)
        if not len(features.value):
            raise InputError(
                f"The scorer content needs features that items share, and {data.name} has none. "
                "Add an items table with attributes such as genres, or a tags table."
            )
        return features.to_state("features") | {"width": np.array([features.width])}

    def described(self, data: Dataset) -> Rows:
        """Describe the items by the features that the option names.

        Args:
            data: The data set.

        Returns:
            Items x features, weighted by rarity, each item of length 1.

        Raises:
            InputError: The items lack a feature that is named.
        """
        return item_features(len(data.items), self._sources(data).values())

    def _raw(self, taste: Rows) -> Floats:
        return self._features.against(taste.times(self._features))

    def _rough_raw(self, taste: Rows) -> RoughScores:
        features = self._features
        profiles, terms = taste.times(features), int(np.diff(features.offsets).max())
        return RoughScores(
            features.against(profiles.astype(np.float32)),
            product_errors(terms, np.linalg.norm(profiles, axis=1), 1.0),
            lambda who, items: features.dots(items, profiles, who[:, None]),
        )

    def _weights_to(self, mixture: Floats) -> Floats:
        return np.asarray(self._raw(Rows.single(mixture))[0])

    def representations(self, people: People) -> Floats:
        return self._history(people, Situation()).taste(self.signal).unit().times(self._features)

    def reads(self) -> tuple[str, ...]:
        return ("feedback", *self._sources(self.data))

    def _sources(self, data: Dataset) -> dict[str, Attribute]:
        sources = feature_sources(data)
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
