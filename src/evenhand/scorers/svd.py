"""Biased matrix factorisation by stochastic gradient descent, with item-by-context biases.

An item's vector is (factors, 1, bias, a bias for each context value) and a person's is
(factors, mean + bias, 1, a 1 for each value of the context), so that their product is the rating.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats, Ints
from evenhand.core.compute.kernels import fast_kernel
from evenhand.core.compute.simd import prefetch
from evenhand.core.contexts import Contexts
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers import machine
from evenhand.scorers.base import SCORERS, Factors, Situation
from evenhand.scorers.factorised import Factorised, folded_in, ridge
from evenhand.scorers.ratings import from_utilities, overall_mean, require_ratings
from evenhand.scorers.sparse import ratio, totals

# Every scale is stretched to the width of 1 to 5, for which the usual rate and penalty were set.
WIDTH = 4.0
FOLD_IN_BIAS_PENALTY = 3.0
_AHEAD = 6
_TILE = 256


@SCORERS.register
@dataclass(frozen=True)
class Svd(Factorised):
    """Predicted ratings from biased matrix factorisation (Koren 2009)."""

    name: ClassVar[str] = "svd"

    factors_: int = option(100, "The length of each vector", low=1, high=2048)
    epochs: int = option(20, "Passes over the ratings", low=1, high=10_000)
    rate: float = option(0.005, "The learning rate", low=0, high=1)
    penalty: float = option(0.02, "The L2 penalty in training", low=0, high=100)
    spread: float = option(0.1, "The deviation of the random start", low=0, high=10)
    prior: float = option(60.0, "Ratings' worth of pull to 0 on an item-by-context bias", low=0)
    fold_in: float = option(5.0, "The L2 penalty on a new history's factors", low=0.001)

    def learn(self, data: Dataset, seed: int) -> Arrays:
        require_ratings(data, self.name)
        rows, rank, values = data.feedback, self.factors_, _context_values(data.contexts)
        cells = (len(data.users) + len(data.items)) * (rank + 2) + len(data.items) * values
        machine.require(12 * cells + 60 * len(rows), self.name, data, instead="item-knn")
        random = np.random.default_rng(seed)
        users = self.spread * _start(random, rows.user, len(data.users), rank)
        items = self.spread * _start(random, rows.item, len(data.items), rank)
        user_bias, item_bias = np.zeros(len(users), np.float32), np.zeros(len(items), np.float32)
        order = _visiting_order(random, data)
        ratings = WIDTH * data.scale.utility(rows.value)
        mean = WIDTH * overall_mean(data)
        shuffled = (rows.user[order], rows.item[order], (ratings - mean).astype(np.float32)[order])
        errors = np.empty(len(rows), dtype=np.float32)
        steps = (np.float32(self.rate), np.float32(self.penalty))
        for _ in range(self.epochs):
            _epoch(*shuffled, users, items, user_bias, item_bias, *steps, errors)
        if not all(np.isfinite(part).all() for part in (users, items, user_bias, item_bias)):
            raise InputError(f"Training {self.spec} diverged. Lower its rate or its penalty.")
        by_context = self._context_biases(data, order, errors.astype(np.float64))
        return {
            "mean": np.array([mean]),
            "users": np.column_stack([users, user_bias]),
            "items": np.column_stack([items, np.ones_like(item_bias), item_bias, by_context]),
        }

    @property
    def knows_all(self) -> bool:
        return True

    def factors(self, people: People, situation: Situation) -> Factors:
        vectors = self.representations(people)
        vectors[:, -1] += self.state["mean"][0]
        shared = self._switches(np.array([situation.context]))
        vectors = np.hstack([vectors, np.repeat(shared, len(people), axis=0)])
        return Factors(vectors / WIDTH, self.state["items"], relative=False)

    def predict(self, people: People, situation: Situation) -> Floats:
        return from_utilities(self.data, self.score(people, situation))

    def representations(self, people: People) -> Floats:
        fitted = self.state["users"]
        vectors = np.zeros((len(people), fitted.shape[1]))
        vectors[~people.fresh] = fitted[people.user[~people.fresh]]
        if len(fresh := np.flatnonzero(people.fresh)):
            regress = self._regress
            vectors[fresh] = folded_in(self.data, people.take(fresh), fitted, regress, regress)
        return vectors

    def _regress(self, person: People) -> Floats:
        own = self.factors_ + 1
        items = np.asarray(self.state["items"][person.item], dtype=np.float64)
        usual = self.state["mean"][0] + (items[:, own:] * self._switches(person.context)).sum(1)
        above = WIDTH * self.data.scale.utility(person.value) - usual
        penalties = np.append(np.full(self.factors_, self.fold_in), FOLD_IN_BIAS_PENALTY)
        return ridge(items[:, :own], above, np.ones(len(above)), penalties)

    def _switches(self, contexts: Ints) -> Floats:
        """For each context, a 1 for the item's own bias and for each context value that holds."""
        switches = np.zeros((len(contexts), 1 + _context_values(self.data.contexts)))
        switches[:, 0] = 1.0
        for rows, value in _levels(self.data.contexts, contexts):
            switches[rows, 1 + value] = 1.0
        return switches

    def _context_biases(self, data: Dataset, order: Ints, errors: Floats) -> Floats:
        """Damped means of what training left unexplained: of all items, then of each."""
        items, values = len(data.items), _context_values(data.contexts)
        biases = np.zeros((items, values), dtype=np.float32)
        if not values:
            return biases
        item = data.feedback.item[order].astype(np.int64)
        for rows, value in _levels(data.contexts, data.feedback.context[order]):
            left = errors[rows]
            for cell, height in ((value, 1), (item[rows] * values + value, items)):
                counts = np.bincount(cell, minlength=height * values)
                means = ratio(totals(cell, left, height * values), counts + self.prior)
                biases += means.reshape(height, values)
                left -= means[cell]
            errors[rows] = left
        return biases


def _context_values(contexts: Contexts) -> int:
    return sum(len(dimension.values) for dimension in contexts.dimensions)


def _levels(contexts: Contexts, rows: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For each level of each hierarchy, from the top: the rows that reach it and their values."""
    first = 0
    for axis, dimension in enumerate(contexts.dimensions):
        digits = contexts.digits(rows, axis)
        paths = [dimension.climb(digit)[::-1] for digit in range(len(dimension.values) + 1)]
        for level in range(1, max(map(len, paths))):
            above = np.array([path[level] if level < len(path) else 0 for path in paths])[digits]
            reached = np.flatnonzero(above)
            yield reached, first + above[reached] - 1
        first += len(dimension.values)


def _visiting_order(random: np.random.Generator, data: Dataset) -> Ints:
    """Rows at random within tiles of users x items, whose vectors stay in the processor's cache."""
    rows = data.feedback
    high, wide = (max(_TILE, -(-len(ids) // _TILE)) for ids in (data.users, data.items))
    tile = (rows.user // high * _TILE + rows.item // wide).astype(np.uint16)
    order = random.permutation(len(rows))
    turns = random.permutation(_TILE**2).astype(np.uint16)
    return order[np.argsort(turns[tile[order]], kind="stable")]


def _start(random: np.random.Generator, rated: Ints, count: int, rank: int) -> Floats:
    """Random vectors. Those that training will never touch are 0, not noise."""
    vectors = random.standard_normal((count, rank), dtype=np.float32)
    vectors[np.bincount(rated, minlength=count) == 0] = 0.0
    return vectors


@fast_kernel
def _epoch(
    user: Ints,
    item: Ints,
    rating: Floats,
    users: Floats,
    items: Floats,
    user_bias: Floats,
    item_bias: Floats,
    rate: np.float32,
    penalty: np.float32,
    errors: Floats,
) -> None:
    keep = np.float32(1) - rate * penalty
    for row in range(len(user)):
        coming = min(row + _AHEAD, len(user) - 1)
        prefetch(users[user[coming]])
        prefetch(items[item[coming]])
        u, i = np.uint32(user[row]), np.uint32(item[row])
        dot = np.float32(0)
        for f in range(users.shape[1]):
            dot += users[u, f] * items[i, f]
        errors[row] = rating[row] - user_bias[u] - item_bias[i] - dot
        step = rate * errors[row]
        user_bias[u] = keep * user_bias[u] + step
        item_bias[i] = keep * item_bias[i] + step
        p, q = users[u], items[i]
        for f in range(len(p)):
            p[f], q[f] = keep * p[f] + step * q[f], keep * q[f] + step * p[f]
