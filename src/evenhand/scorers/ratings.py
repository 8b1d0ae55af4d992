"""What the scorers that predict ratings have in common. They work in utilities, from 0 to 1."""

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, setting
from evenhand.core.people import People
from evenhand.scorers.sparse import totals

# A mean of few ratings is pulled toward the overall mean, as if by this many more.
DAMPING = 3.0


def require_ratings(data: Dataset, scorer: str) -> None:
    if data.kind != "rating":
        raise InputError(
            f"The scorer {scorer} needs ratings, and {data.name} has {data.kind}s. "
            f"Use {setting('scorer', 'shares')}, ease or als."
        )


def from_utilities(data: Dataset, utilities: Floats) -> Floats:
    """Utilities as ratings on the data's scale."""
    return data.scale.low + utilities * (data.scale.high - data.scale.low)


def overall_mean(data: Dataset) -> float:
    return float(data.scale.utility(data.feedback.value).mean()) if len(data.feedback) else 0.5


def item_means(data: Dataset) -> Floats:
    return damped_means(
        data.feedback.item, data.scale.utility(data.feedback.value), len(data.items)
    )


def damped_means(item: Ints, utilities: Floats, items: int) -> Floats:
    mean = utilities.mean() if len(item) else 0.5
    counts = np.bincount(item, minlength=items)
    return mean + totals(item, utilities - mean, items) / (counts + DAMPING)


def user_biases(
    data: Dataset, people: People, means: Floats, weights: Floats | None = None
) -> Floats:
    """How far above the items' means each person usually rates."""
    weights = np.ones(len(people.item)) if weights is None else weights
    above = weights * (data.scale.utility(people.value) - means[people.item])
    owners = people.owners
    return totals(owners, above, len(people)) / (totals(owners, weights, len(people)) + DAMPING)
