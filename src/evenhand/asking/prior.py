"""What is believed of a stranger before any answer: which items are liked, and which go together.

Keenness runs from 0 (an answer of 1) to 1 (an answer of 5), and follows a factor model:

    keenness(member, item) = mean[item] + taste(member) . loadings[:, item] + shared + own

Taste is standard normal. `shared` is what a whole room thinks of the item beyond its mean, and
`own` is one member's quirk. No items x items matrix is ever formed.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core.arrays import Floats, Ints, owners_of
from evenhand.core.dataset import Dataset

USUAL_MEAN = 0.55
_GENEROSITY = 0.12
"""The standard deviation of how high a person answers in general: the first factor."""
_USUAL_OWN, _LEAST_OWN = 0.065, 0.015
_BETWEEN_ITEMS = 0.016
"""The variance of the items' means, which is what a room has to learn of an unrated item."""
_AMONG_FRIENDS = 0.002
"""What remains of it however many strangers rated the item."""
_LIKENESS = 0.025
"""The variance that two items share if they have the same attributes, or the same users."""
_POPULARITY = 0.08
"""Without ratings: the keenness that one standard deviation of popularity rank is worth."""

_FACTORS = 8
_FEW_ITEMS, _FACTORS_FOR_FEW = 500, 24
"""A short menu can afford a factor for nearly every label."""
_DAMPING = 10.0
"""How many rows it takes for an item's own feedback to count as much as the usual values."""
_MOST_ROWS, _MOST_ITEMS, _STEPS = 400_000, 2_000, 8
_DECIMALS = 6
"""Linear algebra differs in its last bits between machines, and questions should not."""


@dataclass(frozen=True, eq=False)
class Prior:
    """The factor model's parameters. `own` and `shared` are variances, one for each item."""

    mean: Floats
    loadings: Floats
    """Factors x items."""
    own: Floats
    shared: Floats

    @classmethod
    def flat(cls, items: int) -> "Prior":
        """For items of which nothing is known."""
        return cls(
            np.full(items, USUAL_MEAN),
            np.full((1, items), _GENEROSITY),
            np.full(items, _USUAL_OWN),
            np.full(items, _BETWEEN_ITEMS),
        )

    @classmethod
    def learn(cls, data: Dataset) -> "Prior":
        """From the feedback and, for items with little of it, from their attributes."""
        counts = np.bincount(data.feedback.item, minlength=len(data.items)).astype(np.float64)
        if not len(data.feedback):
            prior = cls.flat(len(data.items))
        else:
            prior = (
                _from_ratings(data, counts) if data.kind == "rating" else _from_use(data, counts)
            )
        alike = _attribute_vectors(data) * np.sqrt(_LIKENESS * _DAMPING / (_DAMPING + counts))
        own = np.maximum(prior.own - (alike**2).sum(axis=0), _LEAST_OWN)
        parts = prior.mean, np.vstack([prior.loadings, alike]), own, prior.shared
        return cls(*(np.ascontiguousarray(part.round(_DECIMALS)) for part in parts))


def normal_scores(values: Floats) -> Floats:
    """Each value's rank as a standard normal quantile. Equal values share their middle rank."""
    from scipy.special import ndtri

    _, level, counts = np.unique(values.round(9), return_inverse=True, return_counts=True)
    return np.asarray(ndtri((counts.cumsum() - counts / 2) / len(values))[level])


def _from_ratings(data: Dataset, counts: Floats) -> Prior:
    rows = data.feedback
    keenness = data.scale.utility(rows.value)
    mean = _item_means(rows.item, keenness, counts)
    kept, people = _sampled_rows(data)
    cells = people, rows.item[kept]
    times = _matrix(np.ones(len(kept)), *cells, len(counts))
    residuals = _matrix((keenness - mean[rows.item])[kept], *cells, len(counts))
    # One rating in each of several contexts counts as one, at their mean.
    residuals.data /= times.data
    times.data[:] = 1
    loadings, own = _factor_analysis(residuals, times)
    doubt = _BETWEEN_ITEMS * own / (own + counts * _BETWEEN_ITEMS)
    return Prior(mean, loadings, own, np.maximum(doubt, _AMONG_FRIENDS))


def _item_means(item: Ints, keenness: Floats, counts: Floats) -> Floats:
    """Means damped toward a line in log popularity, as much-rated items tend to be better liked."""
    overall = (keenness.sum() + _DAMPING * USUAL_MEAN) / (len(item) + _DAMPING)
    fame = np.log1p(counts) - np.log1p(counts)[item].mean()
    slope = fame[item] @ (keenness - overall) / (fame[item] @ fame[item] + 10 * _DAMPING)
    line = overall + max(slope, 0.0) * fame
    above = np.bincount(item, keenness - line[item], len(counts))
    return np.asarray(line + above / (counts + _USUAL_OWN / _BETWEEN_ITEMS))


def _factor_analysis(residuals: Any, rated: Any) -> tuple[Floats, Floats]:
    """Loadings and own variances by expectation-maximisation over the rated cells alone.

    The steps run on the most rated items. A last one places every item against the tastes found.
    """
    common = np.sort(np.argsort(-rated.sum(axis=0), kind="stable")[:_MOST_ITEMS])
    some, some_rated = residuals[:, common], rated[:, common]
    vectors = 0.1 * _item_vectors(some, _FACTORS - 1, unit=True)
    loadings = np.vstack([np.full(len(common), _GENEROSITY), vectors]).T
    own = np.full(len(common), _USUAL_OWN)
    for step in range(_STEPS):
        scaled, width = loadings / own[:, None], loadings.shape[1]
        precision = (some_rated @ _outer(scaled, loadings)).reshape(-1, width, width)
        covariance = np.linalg.inv(precision + np.eye(width))
        taste = np.einsum("pab,pb->pa", covariance, some @ scaled)
        moments = covariance.reshape(len(taste), -1) + _outer(taste, taste)
        cells = (some, some_rated) if step < _STEPS - 1 else (residuals, rated)
        loadings, own = _place_items(*cells, taste, moments)
    return loadings.T, own


def _place_items(
    residuals: Any, rated: Any, taste: Floats, moments: Floats
) -> tuple[Floats, Floats]:
    """Regress each item on its raters' tastes, damped toward an item of which nothing is known."""
    width, counts = taste.shape[1], rated.sum(axis=0)
    gram, products = (rated.T @ moments).reshape(-1, width, width), residuals.T @ taste
    pulled = products + _DAMPING * _GENEROSITY * np.eye(width)[0]
    loadings = np.linalg.solve(gram + _DAMPING * np.eye(width), pulled[..., None])[..., 0]
    explained = 2 * products - np.einsum("iab,ib->ia", gram, loadings)
    left = residuals.power(2).sum(axis=0) - (loadings * explained).sum(axis=1)
    usual = (left.sum() + _DAMPING * _USUAL_OWN) / (counts.sum() + _DAMPING)
    return loadings, (left + _DAMPING * usual) / (counts + _DAMPING)


def _from_use(data: Dataset, counts: Floats) -> Prior:
    """Amounts and counts say what is popular and what shares users, but not what is disliked."""
    kept, people = _sampled_rows(data)
    used = _matrix(np.ones(len(kept)), people, data.feedback.item[kept], len(counts)).sign()
    users = used.sum(axis=0)
    used = used / np.sqrt(used.sum(axis=1))[:, None] / np.sqrt(np.maximum(users, 1))
    # The first direction is only popularity again.
    vectors = _item_vectors(used, _FACTORS, unit=True)[1:]
    vectors *= np.sqrt(_LIKENESS * users / (users + _DAMPING))
    flat = Prior.flat(len(counts))
    return Prior(
        flat.mean + spread_over(normal_scores(counts), _POPULARITY),
        np.vstack([flat.loadings, vectors]),
        flat.own - (vectors**2).sum(axis=0),
        flat.shared,
    )


def spread_over(scores: Floats, deviation: float) -> Floats:
    """Normal scores as differences in keenness, narrowed where the best would leave the scale."""
    return scores * min(deviation, 0.35 / max(scores.max(initial=0.0), 1.0))


def _attribute_vectors(data: Dataset) -> Floats:
    """Factors x items, of length up to 1: the more labels two items share, the nearer they are."""
    tables = [*map(data.item_attributes.get, sorted(data.item_attributes)), data.tags]
    labels, items, start = [], [], 0
    for table in filter(None, tables):
        holders = np.bincount(table.codes)[table.codes]
        telling = (holders > 1) & (holders < len(data.items))
        labels.append(start + table.codes[telling])
        items.append(owners_of(table.offsets)[telling])
        start += len(table.labels)
    if not sum(map(len, labels)):
        return np.empty((0, len(data.items)))
    label, item = np.unique(np.concatenate(labels), return_inverse=True)[1], np.concatenate(items)
    held = _matrix(np.bincount(item)[item] ** -0.5, label, item, len(data.items))
    return _item_vectors(held, _FACTORS_FOR_FEW if len(data.items) <= _FEW_ITEMS else _FACTORS)


def _item_vectors(matrix: Any, factors: int, unit: bool = False) -> Floats:
    """The matrix's columns in its leading singular directions, found by orthogonal iteration.

    An eigensolver would order equal directions by rounding noise, which differs between machines.
    """
    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], factors))
    for _ in range(8):
        basis = np.linalg.qr(matrix @ (matrix.T @ basis))[0]
    vectors = (matrix.T @ basis).T
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=0), 1e-9 if unit else 1))


def _sampled_rows(data: Dataset) -> tuple[Ints, Ints]:
    """The feedback of every n-th person, few enough to learn from quickly, and whose it is."""
    user = data.feedback.user
    person = np.cumsum(np.diff(user, prepend=user[0]) > 0)
    step = -(-len(user) // _MOST_ROWS)
    kept = np.flatnonzero(person % step == 0)
    return kept, person[kept] // step


def _matrix(values: Floats, rows: Ints, items: Ints, width: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, (rows, items)), shape=(rows.max() + 1, width))


def _outer(left: Floats, right: Floats) -> Floats:
    """Each row's outer product, flattened."""
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)
