"""Refit `fair-mf` from a saved model, which lacks the attribute that it is fair by.

The items' vectors carry what the penalty achieved, so they stay. People and new items are
regressed on what stays.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.people import People
from evenhand.core.segments import segments
from evenhand.recommender.new_items import WithNewItems
from evenhand.scorers.base import Scorer
from evenhand.scorers.factorised import ridge
from evenhand.scorers.fair_mf import WIDTH, FairMf

NOTICE = (
    "The model does not hold the attribute that fair-mf is fair by, so what it learned of its "
    "items is kept. To learn that afresh, refit from the data."
)


def without_attribute(fitted: Scorer) -> FairMf | None:
    """The scorer, if it is a `fair-mf` that cannot be trained again on its own data."""
    if not isinstance(fitted, FairMf):
        return None
    try:
        segments(fitted.data, fitted.by)
    except InputError:
        return fitted
    return None


def carried_over(fitted: FairMf, data: Dataset, changed: Iterable[str] = ()) -> FairMf:
    """The scorer over other data, in which the people in `changed` have other ratings.

    It holds no row and no vector of anyone whom that data lacks.
    """
    everyone = np.arange(len(data.users), dtype=np.int32)
    before, rows = fitted.data.users.positions_of(data.users), People.of(data, everyone)
    fresh = (before < 0) | np.isin(everyone, data.users.find_all(changed))
    people = People(before, fresh, rows.offsets, rows.item, rows.value, rows.context)
    tastes = WithNewItems(fitted).restore(data, fitted.state).representations(people)
    assert tastes is not None
    place = fitted.data.items.positions_of(data.items)
    items = np.empty((len(place), tastes.shape[1] + 1))
    items[place >= 0] = fitted.state["items"][place[place >= 0]]
    new_rows = np.flatnonzero(place[data.feedback.item] < 0)
    for item in np.flatnonzero(place < 0):
        own = new_rows[data.feedback.item[new_rows] == item]
        items[item] = _item_vector(fitted, data, tastes, own)
    users = np.column_stack([tastes, np.ones(len(tastes))])
    return replace(fitted).restore(data, {**fitted.state, "users": users, "items": items})


def _item_vector(fitted: FairMf, data: Dataset, tastes: Floats, rows: Ints) -> Floats:
    """From these rows of feedback: (factors, 1, bias), where a taste is (factors, bias)."""
    raters, ones = tastes[data.feedback.user[rows]], np.ones(len(rows))
    ratings = WIDTH * data.scale.utility(data.feedback.value[rows])
    above = ratings - fitted.state["mean"][0] - raters[:, -1]
    pulls = np.append(np.full(fitted.factors_, fitted.l2), fitted.bias_l2)
    return np.insert(ridge(np.column_stack([raters[:, :-1], ones]), above, ones, pulls), -1, 1.0)
