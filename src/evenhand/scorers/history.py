"""Histories reduced to one number for each person and item, with rows weighted by context."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.people import People
from evenhand.scorers.base import Situation
from evenhand.scorers.sparse import Rows, ratio, totals
from evenhand.scorers.weighting import HALF_LIFE, later_rows, row_weights

Signal: TypeAlias = Literal["graded", "likes", "all"]
SIGNAL = "What endorses an item: feedback by its size, only likes, or every row alike"


def everyone(data: Dataset) -> People:
    """All the users, sharing the data's arrays."""
    users, rows = np.arange(len(data.users), dtype=np.int32), data.feedback
    fresh = np.zeros(len(users), dtype=np.bool_)
    return People(users, fresh, data.user_offsets, rows.item, rows.value, rows.context, rows.time)


def endorsement(data: Dataset, values: Floats, signal: Signal) -> Floats:
    """Each feedback value as positive evidence for its item, from 0 to 1."""
    if data.kind != "rating":
        return (values > 0).astype(np.float64)
    if signal == "graded":
        return data.scale.utility(values)
    return data.likes(values).astype(np.float64) if signal == "likes" else np.ones(len(values))


@dataclass(frozen=True, eq=False)
class ItemValues:
    """People's rows with a weight each. The rows of one person and item make a cell."""

    data: Dataset
    people: People
    weights: Floats

    @classmethod
    def of(
        cls, data: Dataset, people: People, situation: Situation, prior: float, recency: float = 0.0
    ) -> "ItemValues":
        weights = row_weights(data.contexts, situation, people.offsets, people.context, prior)
        if recency:
            weights *= 1 - recency + recency * 0.5 ** (later_rows(people) / HALF_LIFE)
        return cls(data, people, weights)

    @classmethod
    def whole(cls, data: Dataset) -> "ItemValues":
        """Everyone's history in general, which is what models learn from."""
        return cls(data, everyone(data), np.ones(len(data.feedback)))

    @cached_property
    def _opens_cell(self) -> Bools:
        owner, item = self.people.owners, self.people.item
        opens = np.ones(len(item), dtype=np.bool_)
        opens[1:] = (owner[1:] != owner[:-1]) | (item[1:] != item[:-1])
        return opens

    @cached_property
    def cell(self) -> Ints:
        """The cell of each row."""
        return np.cumsum(self._opens_cell) - 1

    @cached_property
    def relevance(self) -> Rows:
        """People x items: the weight of each cell's most relevant row."""
        if self._opens_cell.all():
            return Rows(self.people.offsets, self.people.item, self.weights, len(self.data.items))
        first = np.flatnonzero(self._opens_cell)
        peak = np.maximum.reduceat(self.weights, first)
        shape = (len(self.people), len(self.data.items))
        return Rows.of(self.people.owners[first], self.people.item[first], peak, shape)

    def total(self, values: Floats) -> Floats:
        """Each cell's weighted sum of one number per row."""
        weighted, cells = self.weights * values, len(self.relevance.value)
        return weighted if cells == len(weighted) else totals(self.cell, weighted, cells)

    def mean(self, values: Floats) -> Floats:
        return ratio(self.total(values), self.total(np.ones(len(values))))

    def ratings(self) -> Rows:
        """People x items: each cell's weighted mean rating, as a utility."""
        return self.relevance.with_values(self.mean(self.data.scale.utility(self.people.value)))

    def taste(self, signal: Signal) -> Rows:
        """People x items: how strongly the history endorses each item here, from 0 to 1."""
        cells, values = self.relevance, self.people.value
        if self.data.kind == "rating" or signal != "graded":
            return cells.with_values(
                cells.value * self.mean(endorsement(self.data, values, signal))
            )
        # Amounts have long tails and no ceiling: log(1 + amount / the person's mean amount).
        amounts = self.total(np.maximum(values, 0.0))
        usual = ratio(cells.sums(amounts), cells.sums(cells.value))
        return cells.with_values(np.log2(1 + ratio(amounts, usual[cells.row])))

    def spread(self, per_cell: Floats, signal: Signal) -> Floats:
        """Share one number per cell among its rows, by their part in the cell's taste."""
        values = self.people.value
        sized = self.data.kind != "rating" and signal == "graded"
        parts = np.maximum(values, 0.0) if sized else endorsement(self.data, values, signal)
        return ratio(per_cell, self.total(parts))[self.cell] * self.weights * parts
