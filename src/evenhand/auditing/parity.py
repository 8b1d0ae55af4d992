"""Group parity (Yera, Barranco and Martínez 2024): how evenly a group's prediction fits members."""

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.groups import Groups

_MOST_COMPARED = 2000
"""Tastes are correlated among at most this many people, over at most this many items."""
_TRIES = 40
_FEWEST_IN_COMMON = 2


def unfairness(groups: Groups, deviation: Floats) -> Floats:
    """How far each seat's deviation is from the nearest of the other members'."""
    order = np.lexsort((deviation, groups.owners))
    steps = np.where(np.diff(groups.owners) == 0, np.diff(deviation[order]), np.nan)
    nearest = np.empty(len(order))
    nearest[order] = np.fmin(np.append(steps, np.nan), np.append(np.nan, steps))
    return nearest


def agreeing_groups(data: Dataset, pool: Ints, size: int, count: int, seed: int) -> Groups:
    """Up to `count` random groups in which every two members' ratings correlate positively."""
    random = np.random.default_rng([seed, size, count])
    people = np.sort(random.permutation(pool)[:_MOST_COMPARED])
    if len(people) < size:
        return Groups.of([])
    agree = covariances(data, people) > 1e-3
    np.fill_diagonal(agree, False)
    drawn = np.sort(random.integers(len(people), size=(_TRIES * count, size)), axis=1)
    for one, other in zip(*np.triu_indices(size, 1), strict=True):
        drawn = drawn[agree[drawn[:, one], drawn[:, other]]]
    return Groups.of(people[np.unique(drawn[:count], axis=0)])


def covariances(data: Dataset, people: Ints) -> Floats:
    """Positive where Pearson's correlation over the items that both rated is."""
    rows = data.feedback.take(np.isin(data.feedback.user, people))
    commonest = np.argsort(-np.bincount(rows.item), kind="stable")[:_MOST_COMPARED]
    rows = rows.take(np.isin(rows.item, commonest))
    items, column = np.unique(rows.item, return_inverse=True)
    # On a grid of whole numbers the sums below are exact in single precision, in any order.
    ratings, rated = np.zeros((2, len(people), len(items)), dtype=np.float32)
    cells = np.searchsorted(people, rows.user), column
    ratings[cells], rated[cells] = np.round(72 * data.scale.utility(rows.value)) - 36, 1
    sums, common = (ratings @ rated.T).astype(np.float64), (rated @ rated.T).astype(np.float64)
    return np.asarray(
        (common * (ratings @ ratings.T) - sums * sums.T) * (common >= _FEWEST_IN_COMMON)
    )
