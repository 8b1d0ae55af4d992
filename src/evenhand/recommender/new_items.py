"""Scores for a catalogue that has changed since the fit, whatever the scorer."""

import copy
from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, offsets_of, owners_of
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.people import People
from evenhand.scorers.base import Scorer, Situation
from evenhand.scorers.given import Given
from evenhand.scorers.ratings import from_utilities
from evenhand.scorers.shares import Shares
from evenhand.splitting.pairs import marked


def scorer_for(fitted: Scorer, data: Dataset) -> Scorer:
    """The fitted scorer over data with the same people, and perhaps other items."""
    if data.items == fitted.data.items:
        same = copy.copy(fitted)
        vars(same).update(vars(fitted), data=data)  # With all that it has worked out so far.
        return same
    # These two only quote people, so a fit takes no time. Nor does one on nothing.
    if type(fitted) in (Given, Shares) or not len(fitted.data.feedback):
        return fitted.fit(data)
    return WithNewItems(fitted).restore(data, fitted.state)


@dataclass(frozen=True, eq=False)
class WithNewItems(Scorer):
    """The fitted scorer's utilities, with estimates for the items that it has never met.

    Someone who has rated a new item gets their own rating. Anyone else gets their mean utility
    for the fitted items that share an attribute with it, or else for all of them.
    """

    fitted: Scorer

    def __post_init__(self) -> None:
        for trait in ("name", "keeps_seen", "backs_off_per_item"):
            vars(self)[trait] = getattr(self.fitted, trait)

    @property
    def spec(self) -> str:
        return self.fitted.spec

    @property
    def value_threshold(self) -> float:
        return self.fitted.value_threshold

    @property
    def knows_all(self) -> bool:
        return self.fitted.knows_all

    @property
    def power(self) -> int:
        return self.fitted.power

    def fit(self, data: Dataset, seed: int = 0) -> Self:
        return cast("Self", self.fitted.fit(data, seed))

    def reads(self) -> tuple[str, ...]:
        return self.fitted.reads()

    def score(self, people: People, situation: Situation) -> Floats:
        return self._completed(people, self.fitted.score(self._as_fitted(people), situation))

    def predict(self, people: People, situation: Situation) -> Floats:
        ratings = self.fitted.predict(self._as_fitted(people), situation)
        return from_utilities(self.data, self._completed(people, self.data.scale.utility(ratings)))

    def stated(self, people: People, situation: Situation) -> Bools | bool:
        stated = self.fitted.stated(self._as_fitted(people), situation)
        old, new = self._place >= 0, self._place[people.item] < 0
        if stated is False and not new.any():
            return False
        marks = np.zeros((len(people), len(self.data.items)), np.bool_)
        marks[:, old] = stated[:, self._place[old]] if isinstance(stated, np.ndarray) else stated
        marks[people.owners[new], people.item[new]] = True
        return marks

    def uses_popularity_fallback(
        self, people: People, situation: Situation, utilities: Floats
    ) -> Bools:
        known = self._as_fitted(people)
        scored = self.fitted.score(known, situation)
        fallback = self.fitted.uses_popularity_fallback(known, situation, scored)
        return np.asarray(fallback & (known.lengths == people.lengths))

    def contributions(self, people: People, situation: Situation, item: int) -> Floats | None:
        if (old := int(self._place[item])) < 0:
            return None
        if (parts := self.fitted.contributions(self._as_fitted(people), situation, old)) is None:
            return None
        whole = np.zeros(len(people.item))
        whole[self._place[people.item] >= 0] = parts
        return whole

    def representations(self, people: People) -> Floats | None:
        return self.fitted.representations(self._as_fitted(people))

    @cached_property
    def _place(self) -> Ints:
        """Each item's index in the fitted data, or -1."""
        return self.fitted.data.items.positions_of(self.data.items)

    @cached_property
    def _new(self) -> Ints:
        return np.flatnonzero(self._place < 0)

    def _as_fitted(self, people: People) -> People:
        item = self._place[people.item]
        kept = item >= 0
        offsets = offsets_of(np.bincount(people.owners[kept], minlength=len(people)))
        rows = item[kept], people.value[kept], people.context[kept]
        times = None if people.time is None else people.time[kept]
        return People(people.user, people.fresh, offsets, *rows, times)

    def _completed(self, people: People, fitted: Floats) -> Floats:
        scores = fitted.take(self._place, axis=1)
        if len(self._new):
            scores[:, self._new] = 0.0
            for own in scores:
                own[self._new] = self._estimates(np.fmax(own, 0.0))
            self._quote(people, scores, np.fmax.reduce(fitted, axis=1, initial=0.0))
        return scores

    def _estimates(self, utilities: Floats) -> Floats:
        """One person's utilities for the new items: the mean of the means of each one's labels.

        In `utilities` the new items, and the unknown ones, are 0.
        """
        (item, label), (new, new_label) = self._labels
        of_label = _means(label, utilities[item], label.max(initial=0) + 1)
        of_item = _means(new, of_label[new_label], len(self._new))
        old = len(utilities) - len(self._new)
        return np.where(np.isnan(of_item), utilities.sum() / old if old else 0.5, of_item)

    def _quote(self, people: People, scores: Floats, best: Floats) -> None:
        """Write in people's own feedback on new items. Their largest amount equals their best."""
        width = scores.shape[1]
        cells, cell = np.unique(people.owners * np.int64(width) + people.item, return_inverse=True)
        person, item = np.divmod(cells, width)
        if self.data.kind == "rating":
            own = np.bincount(cell, self.data.scale.utility(people.value)) / np.bincount(cell)
        else:
            totals, largest = np.bincount(cell, people.value), np.full(len(people), 1e-12)
            np.maximum.at(largest, person, totals)
            own = totals / largest[person] * np.where(best > 0, best, 1.0)[person]
        new = self._place[item] < 0
        scores[person[new], item[new]] = own[new]

    @cached_property
    def _labels(self) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints]]:
        """For the labels that both have: pairs of a fitted item and a label, and of a place among
        the new items and a label.
        """
        items, labels, first = [np.empty(0, np.int32)], [np.empty(0, np.int32)], 0
        for attribute in self.data.item_attributes.values():
            items.append(owners_of(attribute.offsets))
            labels.append(first + attribute.codes)
            first += len(attribute.labels)
        item, label = np.concatenate(items), np.concatenate(labels)
        fitted = self._place[item] >= 0
        shared = (marked(label[fitted], first) & marked(label[~fitted], first))[label]
        old, new = shared & fitted, shared & ~fitted
        return (item[old], label[old]), (self._new.searchsorted(item[new]), label[new])


def _means(group: Ints, values: Floats, groups: int) -> Floats:
    """NaN for a group with no values."""
    counts = np.bincount(group, minlength=groups)
    return np.bincount(group, values, groups) / np.where(counts > 0, counts, np.nan)
