"""User-based neighbourhoods. Neighbours are found when asked, so nothing is users x users."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Situation
from evenhand.scorers.calibration import CALIBRATION, RankingScorer
from evenhand.scorers.history import ItemValues
from evenhand.scorers.popular import PopularityFallback
from evenhand.scorers.ratings import from_utilities, item_means, overall_mean, require_ratings
from evenhand.scorers.sparse import Rows, ratio, totals
from evenhand.scorers.weighting import PRIOR


@SCORERS.register
@dataclass(frozen=True)
class UserKnn(RankingScorer, PopularityFallback):
    """A person's mean rating, moved by how the most similar people rated the item."""

    name: ClassVar[str] = "user-knn"

    neighbours: int = option(40, "How many of an item's raters count", low=1, high=10_000)
    overlap: float = option(25.0, "A similarity over this many shared items is halved", low=0)
    damping: float = option(0.5, "The weight of how everyone rates the item", low=0)
    prior: float = option(20.0, PRIOR, low=0)
    calibration: int = option(0, CALIBRATION, low=0, high=7)

    def score(self, people: People, situation: Situation) -> Floats:
        history = ItemValues.of(self.data, people, situation, self.prior)
        scores = np.empty((len(people), len(self.data.items)))
        if self.data.kind != "rating":
            taste = history.taste("graded").unit()
            for person, user in enumerate(people.user):
                scores[person] = self._from_tastes(taste.take(np.array([person])), user)
            return self._utilities(scores, people, situation)
        ratings = history.ratings()
        for person, user in enumerate(people.user):
            own = slice(ratings.offsets[person], ratings.offsets[person + 1])
            cells = (ratings.column[own], ratings.value[own], history.relevance.value[own])
            scores[person] = self._predicted(*cells, user)
        return np.clip(scores, 0.0, 1.0, out=scores)

    def predict(self, people: People, situation: Situation) -> Floats:
        require_ratings(self.data, f"{self.name}, to predict,")
        return from_utilities(self.data, self.score(people, situation))

    def _ranks(self, data: Dataset) -> bool:
        return data.kind != "rating"

    def _from_tastes(self, taste: Rows, user: int) -> Floats:
        """Without ratings: the tastes of the nearest people by cosine, weighted by it."""
        cosines = taste.times(self._peers.transposed)[0]
        nearest = _nearest(cosines, user)[: self.neighbours]
        theirs = self._peers.take(nearest)
        return totals(theirs.column, cosines[nearest][theirs.row] * theirs.value, theirs.width)

    def _predicted(self, item: Ints, rating: Floats, weight: Floats, user: int) -> Floats:
        if not weight.any():
            return self._item_means
        similarity = self._pearson(item, rating, weight)
        moved, mass, counted = np.zeros((3, len(self.data.items)))
        peers = (_nearest(similarity, user), similarity, *self._peers.arrays)
        _add_neighbours(*peers, self.neighbours, moved, mass, counted)
        mean = float(np.average(rating, weights=weight))
        moved += self.damping * (self._item_means - self._overall_mean)
        return mean + ratio(moved, mass + self.damping)

    def _pearson(self, item: Ints, rating: Floats, weight: Floats) -> Floats:
        """The weighted correlation with every user, over the items that both rated."""
        raters = self._peers.transposed.take(item)
        w, x, y = weight[raters.row], rating[raters.row], raters.value
        n, sx, sy, sxx, syy, sxy = (
            totals(raters.column, w * term, raters.width) for term in (1, x, y, x * x, y * y, x * y)
        )
        spread_x, spread_y = n * sxx - sx * sx, n * syy - sy * sy
        varied = np.minimum(spread_x, spread_y) > 1e-12 * n * n
        correlation = ratio(n * sxy - sx * sy, np.sqrt(spread_x * spread_y * varied))
        return correlation * ratio(n, n + self.overlap)

    @cached_property
    def _peers(self) -> Rows:
        """Users x items: ratings less each user's mean, or tastes of length 1."""
        history = ItemValues.whole(self.data)
        if self.data.kind != "rating":
            return history.taste("graded").unit()
        ratings = history.ratings()
        means = ratings.sums(ratings.value) / np.maximum(np.diff(ratings.offsets), 1)
        return ratings.with_values(ratings.value - means[ratings.row])

    @cached_property
    def _item_means(self) -> Floats:
        return item_means(self.data)

    @cached_property
    def _overall_mean(self) -> float:
        return overall_mean(self.data)


def _nearest(similarity: Floats, user: int) -> Ints:
    """The other users with a positive similarity, nearest first and then by id."""
    rounded = similarity.round(9)
    others: Ints = np.flatnonzero(rounded > 0)
    others = others[others != user]
    nearest: Ints = others[np.argsort(-rounded[others], kind="stable")]
    return nearest


@kernel
def _add_neighbours(
    nearest: Ints,
    similarity: Floats,
    offsets: Ints,
    item: Ints,
    above: Floats,
    most: int,
    moved: Floats,
    mass: Floats,
    counted: Floats,
) -> None:
    for peer in nearest:
        for cell in range(offsets[peer], offsets[peer + 1]):
            j = item[cell]
            if counted[j] < most:
                counted[j] += 1
                mass[j] += similarity[peer]
                moved[j] += similarity[peer] * above[cell]
