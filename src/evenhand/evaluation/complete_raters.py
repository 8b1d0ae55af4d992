"""People who rated the same items, held out of training so that rooms can be replayed with them."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from evenhand.asking.prior import Prior
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, setting

FEWEST_PEOPLE, FEWEST_OPTIONS, MOST_OPTIONS = 40, 5, 100


@dataclass(frozen=True, eq=False)
class CompleteRaters:
    items: Ints
    people: Ints
    """The half who are held out."""
    truth: Floats
    """People x items: their real utilities."""
    training: Dataset
    """Everyone else's feedback."""

    @classmethod
    def of(cls, data: Dataset, offered: Bools | None = None, seed: int = 0) -> "CompleteRaters":
        """Take the most of the most rated items that enough people all rated, among `offered`."""
        if data.kind != "rating":
            raise InputError(
                f"{setting('ask')} judges picks by real ratings, and {data.name} has {data.kind}s, "
                "which do not say what people dislike."
            )
        rows = data.feedback
        counts = np.bincount(rows.item, minlength=len(data.items)) * (offered is None or offered)
        ranked = np.argsort(-counts, kind="stable")[: min(MOST_OPTIONS, np.count_nonzero(counts))]
        people, truth = _ratings(data, ranked)
        # complete[p, j]: person p rated each of the j + 1 most rated items.
        complete = np.logical_and.accumulate(~np.isnan(truth), axis=1)
        options = int(np.count_nonzero(complete.sum(axis=0) >= FEWEST_PEOPLE))
        if options < FEWEST_OPTIONS:
            raise InputError(_too_sparse(data, complete))
        raters = np.flatnonzero(complete[:, options - 1])
        raters = raters[[is_held_out(data.users[user], seed) for user in people[raters]]]
        columns = np.argsort(ranked[:options])
        training = replace(data, feedback=rows.take(~np.isin(rows.user, people[raters])))
        return cls(ranked[columns], people[raters], truth[np.ix_(raters, columns)], training)

    def prior(self) -> Prior:
        """What a model of the training data believes of a stranger, for these items."""
        whole = Prior.learn(self.training)
        return Prior(*(part.take(self.items, axis=-1) for part in vars(whole).values()))


def is_held_out(name: str, seed: int) -> bool:
    """True for half of all ids, so that a person is on the same side in every table."""
    return hashlib.blake2b(f"{seed}:{name}".encode(), digest_size=8).digest()[0] >= 128


def _ratings(data: Dataset, items: Ints) -> tuple[Ints, Floats]:
    """The members who rated the first item, and their mean utility for each item, or NaN."""
    rows = data.feedback
    people = np.unique(rows.user[np.isin(rows.item, items[:1]) & data.is_member[rows.user]])
    column = np.full(len(data.items), -1)
    column[items] = np.arange(len(items))
    rows = rows.take((column[rows.item] >= 0) & np.isin(rows.user, people))
    cells, size = (
        people.searchsorted(rows.user) * len(items) + column[rows.item],
        len(people) * len(items),
    )
    times = np.bincount(cells, minlength=size)
    means = np.bincount(cells, data.scale.utility(rows.value), size) / np.where(
        times, times, np.nan
    )
    return people, means.reshape(len(people), len(items))


def _too_sparse(data: Dataset, complete: Bools) -> str:
    found = f"only {complete.shape[1]} of its items can be options"
    if complete.shape[1] >= FEWEST_OPTIONS:
        found = f"only {complete[:, FEWEST_OPTIONS - 1].sum()} rated all of its most rated five"
    return (
        f"{data.name} is too sparse for {setting('ask')}. A replay has to know what each member "
        f"would answer to any question, so it needs {FEWEST_PEOPLE} people who rated the same "
        f"{FEWEST_OPTIONS} or more items, and {found}."
    )
