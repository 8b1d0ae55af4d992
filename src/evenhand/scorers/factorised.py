"""Scorers that keep a vector for each person and each item."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.dataset import Dataset
from evenhand.core.people import People
from evenhand.scorers.base import Factors, Scorer, Situation, to_utilities

_TILE_CELLS = 2**15
"""So many factors of items stay in the cache between their copy and the product."""


class Factorised(Scorer):
    """A scorer that is defined by its factors."""

    @abstractmethod
    def factors(self, people: People, situation: Situation) -> Factors: ...

    def score(self, people: People, situation: Situation) -> Floats:
        factors = self.factors(people, situation)
        raw = product(factors.people, factors.items)
        to_utilities(raw, factors.power, relative=factors.relative)
        return raw


def product(people: Floats, items: Floats) -> Floats:
    """`people @ items.T` in float64, without a float64 copy of all the items."""
    people = people.astype(np.float64, copy=False)
    raw, step = np.empty((len(people), len(items))), _TILE_CELLS // (people.shape[1] + 1) + 1
    for start in range(0, len(items), step):
        tile = slice(start, start + step)
        np.matmul(people, np.asarray(items[tile], dtype=np.float64).T, out=raw[:, tile])
    return raw


def ridge(rows: Floats, targets: Floats, weights: Floats, penalty: float | Floats) -> Floats:
    """The x that minimises Σ weight (target − row · x)² + Σ penalty x²."""
    weighted = rows.T * weights
    normal = weighted @ rows
    normal.flat[:: len(normal) + 1] += penalty
    solution: Floats = np.linalg.solve(normal, weighted @ targets)
    return solution


def folded_in(
    data: Dataset,
    people: People,
    fitted: Floats,
    now: Callable[[People], Floats],
    before: Callable[[People], Floats],
) -> Floats:
    """Vectors for people whose history has changed, from a regression on fixed item vectors.

    A regression would not land where training did, so a member moves from their fitted vector by
    the difference between two regressions. A small change then has a small effect.
    """
    vectors = np.empty((len(people), fitted.shape[1]))
    for person, user in enumerate(people.user):
        alone = people.take(np.array([person]))
        vectors[person] = now(alone)
        if user >= 0 and len(alone.item):
            vectors[person] += fitted[user] - before(People.of(data, alone.user))
    return vectors
