"""Matrix factorisation that is also penalised for unfairness between two segments of users.

The loss is the mean squared error, plus L2, plus one of Yao and Huang's measures with d² in place
of |d| below 1. An item's vector is (factors, 1, bias) and a person's is (factors, bias, 1).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Arrays, Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.core.segments import segments
from evenhand.scorers import machine
from evenhand.scorers.base import SCORERS, Factors, Situation
from evenhand.scorers.factorised import Factorised, folded_in, ridge
from evenhand.scorers.ratings import from_utilities, overall_mean, require_ratings

Penalty: TypeAlias = Literal["value", "absolute", "under", "over", "non-parity", "none"]

WIDTH = 4.0
"""Every scale is stretched to the width of 1 to 5."""
_START_SPREAD = 0.1
_MEMORIES = 0.9, 0.999
_SHAPES: dict[str, Callable[[Floats], tuple[Floats, Floats]]] = {
    "value": lambda error: (error, np.ones_like(error)),
    "absolute": lambda error: (np.abs(error), np.sign(error)),
    "under": lambda error: (np.maximum(-error, 0), -1.0 * (error < 0)),
    "over": lambda error: (np.maximum(error, 0), 1.0 * (error > 0)),
}
"""What each measure compares, given a segment's mean error on an item, and its derivative."""


@SCORERS.register
@dataclass(frozen=True)
class FairMf(Factorised):
    """Predicted ratings whose errors are kept alike for two segments (Yao and Huang 2017)."""

    name: ClassVar[str] = "fair-mf"

    by: str = option("", "The user attribute or cut to be fair by, such as gender. Required")
    segment: str = option("", "The segment to set against the others. Default: the smallest")
    penalty: Penalty = option("value", "The measure of unfairness that training reduces")
    strength: float = option(2.0, "The weight of that measure in the loss", low=0, high=1000)
    factors_: int = option(2, "The length of each vector", low=1, high=256)
    l2: float = option(25.0, "Ratings' worth of pull to 0 on factors", low=0.001, high=1e6)
    bias_l2: float = option(10.0, "Ratings' worth of pull to 0 on biases", low=0.001, high=1e6)
    steps: int = option(250, "Steps of Adam, each over all ratings", low=1, high=100_000)
    rate: float = option(0.05, "The learning rate", low=0, high=1)

    def learn(self, data: Dataset, seed: int) -> Arrays:
        require_ratings(data, self.name)
        people, rank = len(data.users), self.factors_
        cells = (rank + 2) * (6 * (people + len(data.items)) + 2 * len(data.feedback))
        machine.require(8 * cells + 80 * len(data.feedback), self.name, data, instead="svd")
        gradient = self.gradient(data)
        vectors = np.random.default_rng(seed).normal(
            0, _START_SPREAD, (people + len(data.items), rank + 2)
        )
        rated = np.concatenate([data.feedback.user, people + data.feedback.item])
        vectors[np.bincount(rated, minlength=len(vectors)) == 0] = 0.0
        vectors[:people, rank:], vectors[people:, rank:] = (0, 1), (1, 0)
        drift, energy = np.zeros_like(vectors), np.zeros_like(vectors)
        for step in range(1, self.steps + 1):
            slope = gradient(vectors)
            drift += (1 - _MEMORIES[0]) * (slope - drift)
            energy += (1 - _MEMORIES[1]) * (slope**2 - energy)
            scale = np.sqrt(energy / (1 - _MEMORIES[1] ** step)) + 1e-12
            vectors -= self.rate * drift / (1 - _MEMORIES[0] ** step) / scale
        mean = np.array([WIDTH * overall_mean(data)])
        return {"mean": mean, "users": vectors[:people], "items": vectors[people:]}

    def gradient(self, data: Dataset) -> Callable[[Floats], Floats]:
        """Differentiate the loss.

        Args:
            data: The ratings, with the users' attributes.

        Returns:
            The gradient, as a function of the users' vectors stacked on the items'.
        """
        from scipy.sparse import csr_array

        rows, people = data.feedback, len(data.users)
        ratings = WIDTH * (data.scale.utility(rows.value) - overall_mean(data))
        unfairness = self._unfairness(data)
        pulls = np.append(np.full(self.factors_, self.l2), [self.bias_l2] * 2)
        slopes = csr_array(
            (ratings.copy(), rows.item, data.user_offsets), (people, len(data.items))
        )

        def at(vectors: Floats) -> Floats:
            users, items = vectors[:people], vectors[people:]
            predicted = np.einsum("rf,rf->r", users.take(rows.user, 0), items.take(rows.item, 0))
            slopes.data[:] = 2 * (predicted - ratings) / len(rows)
            slopes.data += self.strength * unfairness(predicted, predicted - ratings)
            slope: Floats = np.vstack([slopes @ items, slopes.T @ users])
            slope += 2 * pulls * vectors / len(rows)
            slope[:people, -1] = slope[people:, -2] = 0.0
            return slope

        return at

    def _unfairness(self, data: Dataset) -> Callable[[Floats, Floats], Floats]:
        """The penalty's derivative by each row's prediction, given predictions and errors."""
        side = self._sides(data)[data.feedback.user]
        items = len(data.items)
        cell = side * items + data.feedback.item
        counts = np.bincount(cell, minlength=3 * items).reshape(3, items)
        shared = (counts[:2] > 0).all(axis=0)
        signs, totals = np.array([1.0, -1.0, 0.0]), np.maximum(counts.sum(axis=1), 1)
        counts = np.maximum(counts, 1)

        def parity(predicted: Floats, _: Floats) -> Floats:
            gap = signs @ (np.bincount(side, predicted, 3) / totals)
            return np.asarray((_smoothed_slope(gap) * signs / totals)[side])

        def by_item(_: Floats, errors: Floats) -> Floats:
            means = np.bincount(cell, errors, 3 * items).reshape(3, items) / counts
            compared, slopes = _SHAPES[self.penalty](means)
            pull = _smoothed_slope(signs @ compared) * shared / max(shared.sum(), 1)
            return np.asarray((pull * signs[:, None] * slopes / counts).ravel()[cell])

        if self.penalty == "none":
            return lambda predicted, _: np.zeros_like(predicted)
        return parity if self.penalty == "non-parity" else by_item

    def _sides(self, data: Dataset) -> Ints:
        """0 for users in the segment, 1 for the other known users, and 2 for the unknown."""
        if not self.by:
            raise InputError(
                "The scorer fair-mf needs an attribute to be fair by, as in fair-mf:by=gender."
            )
        divided = segments(data, self.by)
        if divided.side != "users" or len(divided.classes) < 2:
            raise InputError(
                f"The scorer fair-mf needs two segments of users, which {quoted(self.by)} does "
                "not give. Name another attribute or cut."
            )
        inside = divided.classes[divided.find(self.segment or divided.smallest)]
        return np.where(inside, 0, np.where(divided.known, 1, 2))

    def factors(self, people: People, situation: Situation) -> Factors:
        vectors = self.representations(people)
        vectors[:, -1] += self.state["mean"][0]
        vectors = np.column_stack([vectors, np.ones(len(people))])
        return Factors(vectors / WIDTH, self.state["items"], relative=False)

    def predict(self, people: People, situation: Situation) -> Floats:
        return from_utilities(self.data, self.score(people, situation))

    def representations(self, people: People) -> Floats:
        fitted = self.state["users"][:, :-1]
        vectors = np.zeros((len(people), fitted.shape[1]))
        vectors[~people.fresh] = fitted[people.user[~people.fresh]]
        if len(fresh := np.flatnonzero(people.fresh)):
            regress = self._regress
            vectors[fresh] = folded_in(self.data, people.take(fresh), fitted, regress, regress)
        return vectors

    def reads(self) -> tuple[str, ...]:
        return ("feedback", f"users.{self.by}")

    def _regress(self, person: People) -> Floats:
        items = self.state["items"][person.item]
        above = WIDTH * self.data.scale.utility(person.value) - self.state["mean"][0] - items[:, -1]
        pulls = np.append(np.full(self.factors_, self.l2), self.bias_l2)
        return ridge(items[:, :-1], above, np.ones(len(above)), pulls)


def _smoothed_slope(gap: Floats) -> Floats:
    return np.where(np.abs(gap) < 1, 2 * gap, np.sign(gap))
