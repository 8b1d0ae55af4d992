"""Scores in float32, for a search that then needs only a few of them in float64."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.people import People
from evenhand.scorers.base import Scorer, Situation, to_utilities

ROUNDING = 2.0**-24
"""The relative error of one float32 operation."""
_UNDERFLOW = 1e-30
LARGEST_FACTOR = 1e9
"""Up to this, no float32 score overflows, and none loses more than _UNDERFLOW to a tiny factor."""


def product_errors(terms: Ints | int, lengths: Floats, longest: float) -> Floats:
    """How far float32 can be from the products of vectors of these lengths with any of the items'.

    A sum of F products, of rounded inputs, errs by at most (F + 2) roundings of Σ|p v| ≤ |p| |v|.
    Twice that also covers the rounding of whatever it is compared with.
    """
    return np.asarray(2 * (terms + 2) * ROUNDING * longest * lengths + _UNDERFLOW)


def longest_row(vectors: Floats) -> float:
    """The greatest length, and a hair more for squares that are too small for float32."""
    return float(np.sqrt(np.einsum("if,if->i", vectors, vectors).max(initial=0) + _UNDERFLOW))


@dataclass(frozen=True, eq=False)
class RoughScores:
    """Every item's score for some people in float32, and any of them in float64 on demand."""

    table: Floats
    """People x items."""
    errors: Floats
    """No score in a person's row is farther than this from the true one."""
    exact: Callable[[Ints, Ints], Floats]
    """The true scores of some people, each for a row of items."""

    @classmethod
    def of(cls, utilities: Floats) -> "RoughScores":
        """From utilities that are already worked out in full."""
        errors = np.full(len(utilities), ROUNDING)
        return cls(
            utilities.astype(np.float32), errors, lambda who, items: utilities[who[:, None], items]
        )

    def utilities(self, power: int | Ints, relative: bool = True) -> "RoughScores":
        """As `to_utilities`, in place. Whatever could be a person's best is scored exactly."""
        best, powers = np.zeros(len(self.table)), np.full(len(self.table), power)
        highest = to_utilities(self.table, powers, relative=relative)
        # A quotient has the errors of both its parts, and a power magnifies them by its exponent.
        errors = 2 * self.errors / np.maximum(highest, _UNDERFLOW) if relative else self.errors
        errors = powers * (errors + 4 * ROUNDING)
        if relative:
            near = self.table >= (1 - errors).clip(0).astype(np.float32)[:, None]
            person, item = np.divmod(np.flatnonzero(near), near.shape[1])
            np.maximum.at(best, person, self.exact(person, item[:, None])[:, 0])

        def exact(who: Ints, items: Ints) -> Floats:
            scores = self.exact(who, items)
            to_utilities(scores, powers[who], best[who], relative=False)
            return scores

        return RoughScores(self.table, errors, exact)

    def patched(self, people: Ints, other: "RoughScores") -> "RoughScores":
        """In place: these people's rows are those of `other`."""
        self.table[people], self.errors[people] = other.table, other.errors
        places = np.full(len(self.table), -1)
        places[people] = np.arange(len(people))

        def exact(who: Ints, items: Ints) -> Floats:
            scores, moved = np.empty(items.shape), places[who] >= 0
            scores[moved] = other.exact(places[who[moved]], items[moved])
            scores[~moved] = self.exact(who[~moved], items[~moved])
            return scores

        return RoughScores(self.table, self.errors, exact)


class RoughScorer(Scorer):
    """A scorer that can be much quicker in float32."""

    @abstractmethod
    def _rough(self, people: People, situation: Situation) -> RoughScores | None:
        """The utilities of `score`, or None where this model has no quicker way to them."""


def rough_utilities(scorer: Scorer, people: People, situation: Situation) -> RoughScores | None:
    """The scorer's utilities in float32, if it has a quick way to them."""
    if isinstance(scorer, RoughScorer) and describes_score(scorer, "_rough"):
        return scorer._rough(people, situation)
    return None


def describes_score(scorer: Scorer, method: str) -> bool:
    """Whether the scorer has a method of that name which no later `score` has left behind."""
    defined = (vars(kind) for kind in type(scorer).__mro__)
    return method in next(names for names in defined if method in names or "score" in names)
