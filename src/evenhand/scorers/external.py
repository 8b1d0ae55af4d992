"""Another model's scores or vectors, which were read beside the history."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Bools, Floats, Ints, offsets_of, owners_of, take_ragged
from evenhand.core.dataset import Dataset, ExternalScores, ExternalVectors
from evenhand.core.errors import InputError, setting
from evenhand.core.lazy import cached_property
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Factors, Scorer, Situation, relative_to_best
from evenhand.scorers.factorised import product
from evenhand.scorers.history import ItemValues
from evenhand.scorers.popular import Popular

RIDGE = 0.01
"""The penalty on a guest's vector, as a share of the mean eigenvalue of the items' Gram matrix."""


@SCORERS.register
@dataclass(frozen=True)
class External(Scorer):
    """Another model's scores, or the products of its vectors, relative to each person's best."""

    name: ClassVar[str] = "external"

    def learn(self, data: Dataset, seed: int) -> Arrays:
        if data.external is None:
            raise InputError(
                f"The scorer {self.name} needs {setting('scores')}, or {setting('user_vectors')} "
                f"and {setting('item_vectors')}, beside the data."
            )
        return {"newcomer": Popular().fit(data).newcomer(Situation())}

    def score(self, people: People, situation: Situation) -> Floats:
        if (factors := self.factors(people, situation)) is not None:
            return relative_to_best(product(factors.people, factors.items))
        table = self.data.external
        assert isinstance(table, ExternalScores)
        offsets, rows = take_ragged(self._offsets, self._rows_of(people))
        person, score = owners_of(offsets), table.score[rows]
        # Scores may be logits, so a person's lowest counts as 0 if it is negative.
        low, high = np.zeros(len(people)), np.full(len(people), -np.inf)
        np.minimum.at(low, person, score)
        np.maximum.at(high, person, score)
        utilities = np.full((len(people), len(self.data.items)), np.nan)
        spread = np.where(high > low, high - low, 1.0)
        utilities[person, table.item[rows]] = (score - low[person]) / spread[person]
        utilities[np.diff(offsets) == 0] = self.state["newcomer"]
        return utilities

    def factors(self, people: People, situation: Situation) -> Factors | None:
        if (vectors := self.representations(people)) is None:
            return None
        # Scores under 0 are cut off, so someone whose mean score is negative is lifted by it.
        lift = np.maximum(0.0, -np.einsum("pd,d->p", vectors, self._mean_item))
        unknown = ~vectors.any(axis=1)
        return Factors(np.column_stack([vectors, lift, unknown]), self._items, relative=True)

    def representations(self, people: People) -> Floats | None:
        if not isinstance(given := self.data.external, ExternalVectors):
            return None
        vectors = np.zeros((len(people), given.users.shape[1]))
        vectors[people.user >= 0] = given.users[people.user[people.user >= 0]]
        # Whoever the other model lacks gets the vector that best predicts what they endorsed.
        for person in np.flatnonzero(~vectors.any(axis=1) & (people.lengths > 0)):
            own = people.take(np.array([person]))
            taste = ItemValues(self.data, own, np.ones(len(own.item))).taste("graded")
            vectors[person] = self._inverse_gram @ (taste.value @ given.items[taste.column])
        return vectors

    def uses_popularity_fallback(
        self, people: People, situation: Situation, utilities: Floats
    ) -> Bools:
        if (vectors := self.representations(people)) is not None:
            return np.logical_not(np.asarray(vectors.any(axis=1)))
        rows = self._rows_of(people)
        return np.equal(self._offsets[rows], self._offsets[rows + 1])

    def reads(self) -> tuple[str, ...]:
        scores = isinstance(self.data.external, ExternalScores)
        return ("feedback", *(("scores",) if scores else ("user_vectors", "item_vectors")))

    def _rows_of(self, people: People) -> Ints:
        return np.where(people.user < 0, len(self.data.users), people.user)

    @cached_property
    def _offsets(self) -> Ints:
        """Where each user's scores start. An empty row at the end stands for every guest."""
        assert isinstance(self.data.external, ExternalScores)
        return offsets_of(np.bincount(self.data.external.user, minlength=len(self.data.users) + 1))

    @cached_property
    def _items(self) -> Floats:
        """The items' vectors, then a column for the lift and one for a newcomer's utilities."""
        assert isinstance(self.data.external, ExternalVectors)
        vectors = self.data.external.items
        more = np.column_stack([vectors.any(axis=1), self.state["newcomer"]])
        return np.hstack([vectors, more.astype(np.float32)])

    @cached_property
    def _mean_item(self) -> Floats:
        totals = self._items.sum(axis=0, dtype=np.float64)
        return np.asarray(totals[:-2] / max(totals[-2], 1))

    @cached_property
    def _inverse_gram(self) -> Floats:
        vectors = self._items[:, :-2].astype(np.float64)
        gram = vectors.T @ vectors
        return np.linalg.inv(gram + (RIDGE * np.trace(gram) / len(gram) or 1) * np.eye(len(gram)))
