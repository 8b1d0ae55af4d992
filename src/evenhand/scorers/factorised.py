"""Scorers that keep a vector for each person and each item."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute.kernels import fast_kernel
from evenhand.core.dataset import Dataset
from evenhand.core.people import People
from evenhand.scorers.base import Factors, Situation, to_utilities
from evenhand.scorers.rough import (
    LARGEST_FACTOR,
    RoughScorer,
    RoughScores,
    longest_row,
    product_errors,
)
from evenhand.scorers.sparse import read_only

_TILE_CELLS = 2**15
"""So many factors of items stay in the cache between their copy and the product."""


class Factorised(RoughScorer):
    """A scorer that is defined by its factors."""

    @abstractmethod
    def factors(self, people: People, situation: Situation) -> Factors: ...

    def score(self, people: People, situation: Situation) -> Floats:
        factors = self.factors(people, situation)
        raw = product(factors.people, factors.items)
        to_utilities(raw, factors.power, relative=factors.relative)
        return raw

    def _rough(self, people: People, situation: Situation) -> RoughScores | None:
        factors = self.factors(people, situation)
        vectors = np.ascontiguousarray(factors.people, dtype=np.float64)
        items = read_only(np.ascontiguousarray(factors.items))
        lengths, longest = np.linalg.norm(vectors, axis=1), longest_row(items)
        # Written so that NaN fails too.
        if not (longest < LARGEST_FACTOR and lengths.max() < LARGEST_FACTOR):
            return None

        def exact(who: Ints, wanted: Ints) -> Floats:
            scores = np.empty(wanted.shape)
            _dots(vectors, items, who.astype(np.int64), wanted.astype(np.int64), scores)
            return scores

        table = vectors.astype(np.float32) @ items.astype(np.float32, copy=False).T
        raw = RoughScores(table, product_errors(items.shape[1], lengths, longest), exact)
        return raw.utilities(factors.power, factors.relative)


@fast_kernel
def _dots(people: Floats, items: Floats, who: Ints, wanted: Ints, out: Floats) -> None:
    for row in range(len(out)):
        for place in range(out.shape[1]):
            person, item, total = people[who[row]], items[wanted[row, place]], 0.0
            for factor in range(len(item)):
                total += person[factor] * item[factor]
            out[row, place] = total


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
