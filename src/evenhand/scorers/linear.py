"""Scorers whose raw score is a sum over the history: taste x item-to-item weights."""

from abc import abstractmethod

import numpy as np

from evenhand.core.arrays import Arrays, Floats
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.people import People
from evenhand.scorers.base import Situation
from evenhand.scorers.calibration import RankingScorer
from evenhand.scorers.features import NewItems, feature_sources
from evenhand.scorers.history import ItemValues, Signal
from evenhand.scorers.popular import PopularityFallback, nothing_new
from evenhand.scorers.rough import RoughScorer, RoughScores
from evenhand.scorers.sparse import Rows


class Linear(RankingScorer, PopularityFallback, RoughScorer):
    signal: Signal
    prior: float
    recency: float

    @abstractmethod
    def _raw(self, taste: Rows) -> Floats:
        """People x items: taste times the weights."""

    @abstractmethod
    def _weights_to(self, mixture: Floats) -> Floats:
        """What endorsing each item adds to a weighted sum of the items' raw scores."""

    def _rough_raw(self, taste: Rows) -> RoughScores | None:
        """As `_raw`, where that is quicker in float32."""
        return None

    def score(self, people: People, situation: Situation) -> Floats:
        raw = self._raw(self._taste(people, situation))
        if self._new_items is not None:
            self._new_items.fill_scores(raw)
        return self._utilities(raw, people, situation)

    def _rough(self, people: People, situation: Situation) -> RoughScores | None:
        # A new item's score needs those of hundreds of others.
        if self._new_items or (raw := self._rough_raw(self._taste(people, situation))) is None:
            return None
        unsure = np.flatnonzero(nothing_new(raw.table, people, raw.errors))
        utilities = raw.utilities(self.power)
        if not len(unsure):
            return utilities
        return utilities.patched(unsure, RoughScores.of(self.score(people.take(unsure), situation)))

    def contributions(self, people: People, situation: Situation, item: int) -> Floats | None:
        history = self._history(people, situation)
        taste = history.taste(self.signal)
        if self._new_items is None or (mixture := self._new_items.mixture(item)) is None:
            mixture = 1.0 * (np.arange(len(self.data.items)) == item)
        return history.spread(taste.value * self._weights_to(mixture)[taste.column], self.signal)

    def reads(self) -> tuple[str, ...]:
        return ("feedback", *(feature_sources(self.data) if self._new_items else ()))

    def _taste(self, people: People, situation: Situation) -> Rows:
        return self._history(people, situation).taste(self.signal).nonzero()

    def _history(self, people: People, situation: Situation) -> ItemValues:
        return ItemValues.of(self.data, people, situation, self.prior, self.recency)

    @cached_property
    def _new_items(self) -> NewItems | None:
        return NewItems.from_state(self.state, len(self.data.items))


def new_items_state(data: Dataset) -> Arrays:
    return {} if (new := NewItems.of(data)) is None else new.to_state()
