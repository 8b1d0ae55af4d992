"""The explicit factor model: ratings, people's attention and items' quality, factorised together.

On the observed cells, with every factor non-negative:
ratings ≈ U₁U₂ᵀ + H₁H₂ᵀ, attention ≈ U₁Vᵀ and quality ≈ U₂Vᵀ.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats, Ints
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers import machine
from evenhand.scorers.base import SCORERS, Scorer, Situation
from evenhand.scorers.factorised import folded_in, product, ridge
from evenhand.scorers.history import ItemValues
from evenhand.scorers.ratings import from_utilities, require_ratings
from evenhand.scorers.sparse import Rows, totals
from evenhand.scorers.weighting import PRIOR

CEILING = 5.0
"""N: ratings, attention and quality all run from 1 to this."""
FOLD_IN_PENALTY = 1.0
_BLOCK = 512


def attention_of(mentions: Floats) -> Floats:
    """1 + (N − 1)(2σ(mentions) − 1)."""
    attention: Floats = 1 + (CEILING - 1) * np.tanh(mentions / 2)
    return attention


def quality_of(sentiment: Floats) -> Floats:
    """1 + (N − 1)σ(summed sentiment)."""
    quality: Floats = 1 + (CEILING - 1) * (1 + np.tanh(sentiment / 2)) / 2
    return quality


@SCORERS.register
@dataclass(frozen=True)
class Efm(Scorer):
    """An item's quality on the features that a person attends to most (Zhang et al. 2014)."""

    name: ClassVar[str] = "efm"

    explicit: int = option(40, "Factors tied to features", low=1, high=1024)
    latent: int = option(60, "Factors that only ratings inform", low=0, high=1024)
    epochs: int = option(30, "Multiplicative updates", low=1, high=10_000)
    penalty: float = option(0.01, "The L2 penalty, per observed cell", low=0, high=1e6)
    cared: int = option(15, "How many of a person's most attended features count", low=1)
    weight: float = option(0.85, "The features' share of the score", low=0, high=1)
    prior: float = option(20.0, PRIOR, low=0)

    def learn(self, data: Dataset, seed: int) -> Arrays:
        observed = _observed(data)
        explicit, rank = self.explicit, self.explicit + self.latent
        heights = (len(data.users), len(data.items), observed[1].width)
        machine.require(48 * rank * sum(heights), self.name, data, instead="svd")
        random = np.random.default_rng(seed)
        # Each side starts where its products are near the mean of what they stand for.
        rating, about_features = _mean(observed[:1]), _mean(observed[1:])
        middle = np.sqrt(rating / rank)
        sides = [middle * random.uniform(0.5, 1.5, (n, rank)) for n in heights]
        sides[2] = sides[2][:, :explicit] * (about_features / rating) * (rank / explicit)
        tables = list(zip(observed, (0, 0, 1), (1, 2, 2), (rank, explicit, explicit), strict=True))
        cells = [np.zeros(height) for height in heights]
        for table, left, right, _ in tables:
            cells[left] += np.diff(table.offsets)
            cells[right] += np.bincount(table.column, minlength=table.width)
        for _ in range(self.epochs):
            wanted = [np.zeros_like(side) for side in sides]
            got = [self.penalty * n[:, None] * side for n, side in zip(cells, sides, strict=True)]
            for table, left, right, width in tables:
                a, b = (np.ascontiguousarray(sides[side][:, :width]) for side in (left, right))
                for sums, cell in ((wanted, table), (got, _fitted(table, a, b))):
                    matrix = cell.to_scipy()
                    sums[left][:, :width] += matrix @ b
                    sums[right][:, :width] += matrix.T @ a
            for side, above, below in zip(sides, wanted, got, strict=True):
                side *= np.sqrt((above + 1e-12) / (below + 1e-12))
        # A user, item or feature with no observations gets the mean vector, not its random start.
        for side, count in zip(sides, cells, strict=True):
            side[count == 0] = side[count > 0].mean(axis=0)
        return dict(zip(("users", "items", "features"), sides, strict=True))

    def attention(self, people: People, situation: Situation) -> Floats:
        """Estimate how much people care about each feature.

        Args:
            people: Who is asked about.
            situation: The context.

        Returns:
            People x features, from 1 to 5.
        """
        return self._by_feature(self._vectors(people, situation))

    def quality(self, items: Ints) -> Floats:
        """Estimate how good items are on each feature.

        Args:
            items: Their indices.

        Returns:
            Items x features, from 1 to 5.
        """
        return self._by_feature(self.state["items"][items])

    def cared_for(self, attention: Floats) -> Ints:
        """Find the features that decide each person's scores.

        Args:
            attention: What `attention` gave.

        Returns:
            People x `cared` features, the most attended first.
        """
        return np.argsort(-attention.round(9), axis=1, kind="stable")[:, : self.cared]

    def score(self, people: People, situation: Situation) -> Floats:
        vectors = self._vectors(people, situation)
        attention = self._by_feature(vectors)
        cared = self.cared_for(attention)
        owner = np.repeat(np.arange(len(people)), cared.shape[1])
        used, place = np.unique(cared.ravel(), return_inverse=True)
        quality = product(self.state["features"][used], self.state["items"][:, : self.explicit])
        interests = Rows.of(owner, place, attention[owner, cared.ravel()], (len(people), len(used)))
        match = interests.times(quality.clip(1, CEILING)) / (cared.shape[1] * CEILING)
        ranking = self.weight * match + (1 - self.weight) * self._ratings(vectors)
        utilities: Floats = np.minimum(ranking / CEILING, 1.0)
        return utilities

    def predict(self, people: People, situation: Situation) -> Floats:
        ratings = self._ratings(self._vectors(people, situation))
        return from_utilities(self.data, (ratings - 1) / (CEILING - 1))

    def representations(self, people: People) -> Floats:
        return self._vectors(people, Situation())

    def reads(self) -> tuple[str, ...]:
        return ("feedback", "opinions")

    def _ratings(self, vectors: Floats) -> Floats:
        return product(vectors, self.state["items"]).clip(1, CEILING)

    def _by_feature(self, vectors: Floats) -> Floats:
        return product(vectors[:, : self.explicit], self.state["features"]).clip(1, CEILING)

    def _vectors(self, people: People, situation: Situation) -> Floats:
        fitted = self.state["users"]
        vectors = np.array(fitted[people.user])
        if len(moved := np.flatnonzero(people.fresh | (situation.context != UNIVERSAL))):
            now, before = partial(self._regress, situation), partial(self._regress, Situation())
            vectors[moved] = folded_in(self.data, people.take(moved), fitted, now, before)
        return vectors

    def _regress(self, situation: Situation, person: People) -> Floats:
        history = ItemValues.of(self.data, person, situation, self.prior)
        items = self.state["items"][person.item]
        ratings = 1 + (CEILING - 1) * self.data.scale.utility(person.value)
        above = ratings - items @ self._average_person
        return self._average_person + ridge(items, above, history.weights, FOLD_IN_PENALTY)

    @cached_property
    def _average_person(self) -> Floats:
        return np.array(self.state["users"].mean(axis=0))


def _observed(data: Dataset) -> tuple[Rows, Rows, Rows]:
    """The known cells of ratings, attention and quality."""
    require_ratings(data, "efm")
    said = data.opinions
    if said is None or not len(said.user):
        raise InputError(
            f"The scorer efm needs an opinions table, and {data.name} has none. "
            "Add one with the columns user, item, feature and sentiment (-1 to 1)."
        )
    width = len(said.features)

    def summed(owner: Ints, height: int, values: Floats) -> Rows:
        order = np.argsort(values)
        keys = (owner.astype(np.int64) * width + said.feature)[order]
        cells, cell = np.unique(keys, return_inverse=True)
        sums = totals(cell, values[order], len(cells))
        return Rows.of(cells // width, cells % width, sums, (height, width))

    ratings = ItemValues.whole(data).ratings()
    mentions = summed(said.user, len(data.users), np.ones(len(said.user)))
    sentiment = summed(said.item, len(data.items), said.sentiment)
    return (
        ratings.with_values(1 + (CEILING - 1) * ratings.value),
        mentions.with_values(attention_of(mentions.value)),
        sentiment.with_values(quality_of(sentiment.value)),
    )


def _mean(tables: tuple[Rows, ...]) -> float:
    return float(np.concatenate([[CEILING / 2], *(table.value for table in tables)]).mean())


def _fitted(table: Rows, left: Floats, right: Floats) -> Rows:
    """left x rightᵀ on the table's cells alone."""
    values = np.empty(len(table.value))
    for start in range(0, len(values), _BLOCK):
        block = slice(start, start + _BLOCK)
        values[block] = np.einsum("cf,cf->c", left[table.row[block]], right[table.column[block]])
    return table.with_values(values)
