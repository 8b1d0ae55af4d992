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

POWERS = (1, 2, 3, 4, 5, 6, 7)


@dataclass(frozen=True)
class Situation:
    """The context that people are scored in. They have already backed off to it.

    Attributes:
        context: The context's code in `data.contexts`; 0 is "in general".
        shrink: Whether thin evidence leans on wider contexts. It is false under `backoff="group"`.
    """

    context: int = UNIVERSAL
    shrink: bool = True


@dataclass(frozen=True, eq=False)
class Factors:
    """Scores as a product: person p's raw score for item i is `people[p] @ items[i]`.

    Attributes:
        people: People x factors.
        items: Items x factors. Give the same array in every call, so that it is packed only once.
        relative: If true, a utility is the raw score floored at 0 and divided by the person's
            best over all items. If false, it is the raw score clipped to 0..1.
        power: The result is then raised to this whole power from 1 to 7: one for everyone, or one
            for each person.
    """

    people: Floats
    items: Floats
    relative: bool
    power: int | Ints = 1

    def __post_init__(self) -> None:
        if not set(np.ravel(self.power).tolist()) <= set(POWERS):
            raise InputError(f"The power of Factors is a whole number from 1 to {POWERS[-1]}.")


class Scorer(Configured, ABC):
    """A frozen dataclass of options that gives each person a utility for each item.

    A subclass supplies `score`, and usually `learn`. The other methods are optional.

    Attributes:
        keeps_seen: Whether items that a member already knows stay eligible by default.
        backs_off_per_item: Whether `score` widens the context itself, item by item, and so is
            given the context of the question.
        data: The data set, once fitted.
        state: What `learn` returned, once fitted.

    Examples:
        >>> import numpy as np
        >>> import evenhand as eh
        >>> data = eh.sample(users=20, items=30)
        >>> scorer = eh.Popular().fit(data)
        >>> scorer.score(eh.People.of(data, np.array([0, 1])), eh.Situation()).shape
        (2, 30)
    """

    keeps_seen: ClassVar[bool] = False
    backs_off_per_item: ClassVar[bool] = False

    data: Dataset
    state: Arrays

    def learn(self, data: Dataset, seed: int) -> Arrays:
        """Learn from the data.

        Args:
            data: The data set. It may have no users, no items or no feedback.
            seed: The seed of all chance.

        Returns:
            The numeric arrays that `score` needs, by name. A saved model stores them.

        Raises:
            InputError: The data lacks something that the scorer needs, or memory would not suffice.
        """
        return {}

    @abstractmethod
    def score(self, people: People, situation: Situation) -> Floats:
        """Give utilities. Several threads may call this at once.

        Args:
            people: Who is asked about. A person's row must not depend on who else is.
            situation: The context.

        Returns:
            A new people x items float64 array, from 0 to 1, with NaN where unknown.
        """

    def factors(self, people: People, situation: Situation) -> Factors | None:
        """Give the same scores as a product, so that a large catalogue is searched quickly.

        Args:
            people: Who is asked about.
            situation: The context.

        Returns:
            The factors, or None if the scores are not a product.
        """
        return None

    def estimated(self, people: People, situation: Situation) -> Bools | None:
        """Mark the utilities that stand in for a blank, where the rest are people's own ratings.

        Args:
            people: Who is asked about.
            situation: The context.

        Returns:
            A people x items mask, or None if the scorer makes no such distinction.
        """
        return None

    def stated(self, people: People, situation: Situation) -> Bools | bool:
        """Say which utilities are what people said or did, and not a model's guesses.

        `balanced` is fully averse to inequality only in those.

        Args:
            people: Who is asked about.
            situation: The context.

        Returns:
            A people x items mask, or one answer for all of them.
        """
        return False

    @property
    def knows_all(self) -> bool:
        """Whether `score` never gives NaN, so that a large catalogue can be cut to a shortlist."""
        return False

    @property
    def power(self) -> int:
        """The power to which calibration raises the utilities; 1 where there is none."""
        return 1

    @property
    def value_threshold(self) -> float:
        """The scorer ignores rows of feedback whose value is not above this."""
        return -math.inf

    def backed_off(self, people: People, context: int) -> Ints:
        """Find the context in which to score each person.

        Args:
            people: Who is asked about.
            context: The context of the question.

        Returns:
            For each person, the narrowest context at or above it in which they have feedback.
        """
        return people.backed_off(self.data.contexts, context, self.value_threshold)

    def uses_popularity_fallback(
        self, people: People, situation: Situation, utilities: Floats
    ) -> Bools:
        """Find who was scored by popularity, because their own history told the scorer nothing.

        Args:
            people: Who was asked about.
            situation: The context.
            utilities: What `score` gave for them.

        Returns:
            A mark for each person.
        """
        return np.equal(people.lengths, 0)

    def predict(self, people: People, situation: Situation) -> Floats:
        """Predict ratings.

        Args:
            people: Who is asked about.
            situation: The context.

        Returns:
            People x items, on the data's scale.

        Raises:
            InputError: The scorer only ranks.
        """
        raise InputError(f"The scorer {self.name} ranks items but does not predict ratings.")

    def contributions(self, people: People, situation: Situation, item: int) -> Floats | None:
        """Split each person's raw score for an item among the rows of their history.

        Args:
            people: Who is asked about.
            situation: The context.
            item: The item's index.

        Returns:
            One number for each history row, or None if scores are not sums over the history.
        """
        return None

    def representations(self, people: People) -> Floats | None:
        """Give what the model knows of each person, which the audit tests for proxies.

        Args:
            people: Who is asked about.

        Returns:
            People x dimensions, or None if the model keeps no such vector.
        """
        return None

    def reads(self) -> tuple[str, ...]:
        """List what the fitted scorer reads.

        Returns:
            The names of tables, with an attribute written as `items.genre`.
        """
        return ("feedback",)

    def choose(self, data: Dataset, seed: int = 0) -> "tuple[Scorer, list[str]]":
        """Settle whatever the options leave to the data.

        Args:
            data: The data set.
            seed: The seed of all chance.

        Returns:
            The scorer that will do the work, and notices about it.
        """
        return self, []

    def fit(self, data: Dataset, seed: int = 0) -> Self:
        """Choose, then learn.

        Args:
            data: The data set.
            seed: The seed of all chance.

        Returns:
            A copy that holds `data` and `state`.

        Raises:
            InputError: The data lacks something that the scorer needs, or memory would not suffice.
        """
        chosen = cast("Self", self.choose(data, seed)[0])
        return chosen.restore(data, chosen.learn(data, seed))

    def restore(self, data: Dataset, state: Arrays) -> Self:
        """Make a fitted scorer without learning, as when a model is loaded.

        Args:
            data: The data set.
            state: What `learn` returned for it.

        Returns:
            A copy that holds both.
        """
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
    """Turn unbounded scores into utilities, in place.

    Args:
        scores: People x items.

    Returns:
        The same array, floored at 0, with each row divided by its highest score.
    """
    to_utilities(scores, 1)
    return scores


def to_utilities(
    scores: Floats, power: int | Ints, best: Floats | None = None, relative: bool = True
) -> Floats:
    """In place: clip each row to 0..best, divide it by that best, and raise it to its power.

    If `relative`, the best is at least the row's highest score, and those scores are returned.
    With neither, it is 1.
    """
    highest, powers = np.zeros(len(scores)), np.full(len(scores), power, dtype=np.int64)
    _to_utilities(scores, powers, highest if best is None else best, relative, highest)
    return highest


@lean_kernel
def _to_utilities(
    scores: Floats, powers: Ints, best: Floats, relative: bool, highest: Floats
) -> None:
    number = scores.dtype.type
    for person in range(len(scores)):
        own, power, bits = scores[person], powers[person], np.int64(0)
        # Positive floats are ordered as their bits are, and a maximum of integers is vectorised.
        for item in range(len(own) if relative else 0):
            bits = max(bits, np.float64(own[item]).view(np.int64))
        highest[person] = np.int64(bits).view(np.float64)
        # Typed as the scores are, so that float32 is not widened.
        zero, one, divisor = number(0), number(1), number(max(highest[person], best[person]))
        divisor = divisor if divisor > 0 else one
        for item in range(len(own)):
            value = (
                zero if own[item] <= zero else one if own[item] > divisor else own[item] / divisor
            )
            square = value * value
            low = (value if power & 1 else one) * (square if power & 2 else one)
            own[item] = low * (square * square if power & 4 else one)
