"""Scorers whose raw score is a sum over the history: taste x item-to-item weights."""

from abc import abstractmethod

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.people import People
from evenhand.scorers.base import Situation
from evenhand.scorers.history import ItemValues, Signal
from evenhand.scorers.popular import PopularityFallback
from evenhand.scorers.sparse import Rows


class Linear(PopularityFallback):
    signal: Signal
    prior: float

    @abstractmethod
    def raw(self, taste: Rows) -> Floats:
        """People x items: taste times the weights."""

    @abstractmethod
    def weights_to(self, item: int) -> Floats:
        """What endorsing each item adds to the raw score of this one."""

    def score(self, people: People, situation: Situation) -> Floats:
        taste = ItemValues.of(self.data, people, situation, self.prior).taste(self.signal)
        return self.utilities(self.raw(taste.nonzero()), situation)

    def contributions(self, people: People, situation: Situation, item: int) -> Floats | None:
        history = ItemValues.of(self.data, people, situation, self.prior)
        taste = history.taste(self.signal)
        return history.spread(taste.value * self.weights_to(item)[taste.column], self.signal)

    def one_item(self, item: int) -> Rows:
        """The taste of someone who endorses this item alone."""
        shape = (1, len(self.data.items))
        return Rows.of(np.array([0]), np.array([item]), np.ones(1), shape)
