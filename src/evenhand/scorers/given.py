"""People's own scores, as a survey collects them."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from evenhand.core.arrays import Arrays, Bools, Floats
from evenhand.core.dataset import Dataset
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Scorer, Situation
from evenhand.scorers.history import ItemValues
from evenhand.scorers.ratings import (
    damped_means,
    from_utilities,
    item_means,
    require_ratings,
    user_biases,
)
from evenhand.scorers.sparse import ratio


@SCORERS.register
@dataclass(frozen=True)
class Given(Scorer):
    """Each person's own ratings, with blanks estimated and marked."""

    name: ClassVar[str] = "given"
    keeps_seen: ClassVar[bool] = True
    backs_off_per_item: ClassVar[bool] = True

    blank: Literal["estimate", "zero"] = option(
        "estimate", "Estimate a blank from the person's mean and the item's, or leave it unknown"
    )

    def learn(self, data: Dataset, seed: int) -> Arrays:
        require_ratings(data, self.name)
        return {"means": item_means(data)}

    def score(self, people: People, situation: Situation) -> Floats:
        utilities = self._own_ratings(people, situation)
        blank = np.isnan(utilities)
        if self.blank == "zero":
            blank &= (np.diff(people.offsets) == 0)[:, None]
        np.copyto(utilities, self._estimates(people), where=blank)
        return utilities

    def estimated(self, people: People, situation: Situation) -> Bools:
        return ~(self.stated(people, situation) | np.isnan(self.score(people, situation)))

    def stated(self, people: People, situation: Situation) -> Bools:
        return ~np.isnan(self._own_ratings(people, situation))

    def predict(self, people: People, situation: Situation) -> Floats:
        return from_utilities(self.data, self.score(people, situation))

    def rerated(self, user: int, item: int, utility: float) -> Self:
        """Redo the items' means, from which blanks are estimated, after one rating has changed.

        Args:
            user: The index of the user.
            item: The index of the item.
            utility: The new rating, from 0 to 1.

        Returns:
            A changed copy.
        """
        data, rows = self.data, self.data.feedback
        kept = (rows.user != user) | (rows.item != item)
        utilities = np.append(data.scale.utility(rows.value[kept]), utility)
        means = damped_means(np.append(rows.item[kept], item), utilities, len(data.items))
        return self.restore(data, self.state | {"means": means})

    def _own_ratings(self, people: People, situation: Situation) -> Floats:
        """Per item: the context's own row, else the mean of narrower ones, else a step wider."""
        codes, steps, wider = self.data.contexts.backoff_steps(situation.context, people.context)
        depth = steps[codes]
        distance = 2 * depth + (people.context != wider[depth])
        history = ItemValues(self.data, people, np.ones(len(depth)))
        cells = history.relevance
        within = 1 if wider[0] == situation.context else -1
        nearest = np.full(len(cells.value), 2 * len(wider) if situation.shrink else within)
        np.minimum.at(nearest, history.cell, distance)
        used = (distance == nearest[history.cell]).astype(np.float64)
        utilities = np.full((len(people), len(self.data.items)), np.nan)
        summed = history.total(used * self.data.scale.utility(people.value))
        utilities[cells.row, cells.column] = ratio(summed, history.total(used), np.nan)
        return utilities

    def _estimates(self, people: People) -> Floats:
        """The item's mean, moved by how far above the items' means the person usually rates."""
        means = self.state["means"]
        bias = user_biases(self.data, people, means)
        estimates: Floats = np.clip(bias[:, None] + means, 0.0, 1.0)
        return estimates
