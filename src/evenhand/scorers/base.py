"""The contract of a scorer: learn arrays from data, then give each person a utility per item."""

import copy
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self, cast

import numpy as np

from evenhand.core.arrays import Arrays, Bools, Floats, Ints
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.core.options import Configured, Registry
from evenhand.core.people import People


@dataclass(frozen=True)
class Situation:
    """The context that people are scored in. They have already backed off to it."""

    context: int = UNIVERSAL
    shrink: bool = True
    """Whether thin evidence leans on the more general contexts. The thesis's rule does not."""


@dataclass(frozen=True, eq=False)
class Factors:
    """Scores as a product: person p's raw score for item i is `people[p] @ items[i]`.

    The utility is the raw score clipped to 0..1 or, if `relative`, floored at 0 and divided by the
    person's best raw score over all items.
    """

    people: Floats
    items: Floats
    relative: bool


class Scorer(Configured, ABC):
    """A frozen dataclass of options. `fit` returns a copy that also holds `data` and `state`."""

    keeps_seen: ClassVar[bool] = False
    """Whether items that a member already knows stay eligible by default."""

    data: Dataset
    state: Arrays

    def learn(self, data: Dataset, seed: int) -> Arrays:
        """The numeric arrays that `score` needs. They are what a saved model stores."""
        return {}

    @abstractmethod
    def score(self, people: People, situation: Situation) -> Floats:
        """A new people x items float64 array of utilities from 0 to 1, NaN where unknown.

        A person's row never depends on who else is asked about. Threads call this at once.
        """

    def factors(self, people: People, situation: Situation) -> Factors | None:
        """The same scores as a product, if they are one, so that a large catalogue is tiled."""
        return None

    def estimated(self, people: People, situation: Situation) -> Bools | None:
        """Which utilities stand in for a blank, for scorers that otherwise quote the person."""
        return None

    @property
    def least(self) -> float:
        """A row of feedback tells the scorer something only if its value is above this."""
        return -math.inf

    def backed_off(self, people: People, context: int) -> Ints:
        """For each person, the first context on the way up that has feedback of theirs."""
        return people.backed_off(self.data.contexts, context, self.least)

    def uses_popularity_fallback(
        self, people: People, situation: Situation, utilities: Floats
    ) -> Bools:
        """Whose utilities, as scored, are the crowd's for want of anything of their own."""
        return np.equal(people.lengths, 0)

    def predict(self, people: People, situation: Situation) -> Floats:
        """People x items predicted ratings, for scorers that predict them."""
        raise InputError(f"The scorer {self.name} ranks items but does not predict ratings.")

    def contributions(self, people: People, situation: Situation, item: int) -> Floats | None:
        """What each history row adds to its person's raw score for an item, if scores are sums.

        A person's rows add up to their score before it is floored and divided by their best.
        """
        return None

    def representations(self, people: People) -> Floats | None:
        """People x dimensions: what the model knows of each person, if it keeps such a vector."""
        return None

    def reads(self) -> tuple[str, ...]:
        """The tables that the fitted scorer reads, with an attribute written as `items.genre`."""
        return ("feedback",)

    def choose(self, data: Dataset) -> "tuple[Scorer, list[str]]":
        """The scorer that will do the work on this data, and notices about it."""
        return self, []

    def fit(self, data: Dataset, seed: int = 0) -> Self:
        chosen = cast("Self", self.choose(data)[0])
        return chosen.restore(data, chosen.learn(data, seed))

    def restore(self, data: Dataset, state: Arrays) -> Self:
        fitted = copy.copy(self)
        vars(fitted).update(data=data, state=state)
        return fitted

    def __getstate__(self) -> dict[str, object]:
        """A copy leaves cached properties behind: they belong to the data that they came from."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


SCORERS: Registry[Scorer] = Registry("scorer")


def relative_to_best(scores: Floats) -> Floats:
    """Floor unbounded scores at 0 and divide each row by its best, in place."""
    divide_floored(scores, scores.max(axis=1, initial=0.0))
    return scores


@lean_kernel
def divide_floored(scores: Floats, best: Floats) -> None:
    for person in range(len(scores)):
        own, divisor = scores[person], best[person] if best[person] > 0 else 1.0
        for item in range(len(own)):
            own[item] = 0.0 if own[item] <= 0 else own[item] / divisor
