"""A validation cut of the training data, on which scorers are compared and calibrated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, distinct, owners_of, take_ragged
from evenhand.core.compute import ranking
from evenhand.core.compute.kernels import fast_kernel
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.ids import Vocabulary
from evenhand.core.people import People
from evenhand.scorers.base import POWERS, Scorer, Situation
from evenhand.scorers.history import everyone
from evenhand.scorers.weighting import later_rows

HELD_OUT = 0.2
FEWEST_LIKES, FEWEST_PEOPLE = 100, 20
"""With less held out than this, a comparison is mostly chance."""
K = 10
_MOST_PEOPLE, _MOST_CELLS, _CELLS_AT_ONCE = 3_000, 2e7, 2**21


@dataclass(frozen=True, eq=False)
class Validation:
    train: Dataset
    users: Ints
    """The users of `train` who have held-out likes."""
    likes: Ints
    """Sorted: user x the number of items + item."""

    @classmethod
    def of(
        cls, data: Dataset, seed: int, most_rows: float, attributes: bool = False
    ) -> "Validation | None":
        """Hold out a fifth of some people's items, or give None if there would be too few.

        The cut keeps whole histories up to `most_rows` in all. Where rows have times, half of the
        people have their latest items held out, and the others a random choice: a scorer should
        find both what comes next and what was missed.
        """
        if len(data.feedback) * HELD_OUT < FEWEST_LIKES:
            return None
        random, lengths = np.random.default_rng(seed), np.diff(data.user_offsets)
        order = random.permutation(np.flatnonzero(lengths))
        sampled = np.sort(order[np.cumsum(lengths[order]) <= most_rows]).astype(np.int32)
        if len(sampled) < FEWEST_PEOPLE:
            return None
        offsets, places = take_ragged(data.user_offsets, sampled)
        rows = replace(data.feedback.take(places), user=owners_of(offsets))
        users = Vocabulary(tuple(data.users[user] for user in sampled))
        sample = replace(
            data, users=users, feedback=rows, choices=Choices(), seen=None, wishes=None
        )
        if not attributes:
            sample = replace(sample, item_attributes={}, tags=None)
        pairs = rows.user * np.int64(len(data.items)) + rows.item
        held = _held_out(sample, pairs, random)
        likes = distinct(pairs[held & data.likes(rows.value) & _endorses(sample)])
        judged = np.unique(likes // len(data.items)).astype(np.int32)
        if len(likes) < FEWEST_LIKES or len(judged) < FEWEST_PEOPLE:
            return None
        return cls(replace(sample, feedback=rows.take(~held)), judged, likes)

    def fitted(self, scorer: Scorer, seed: int) -> Scorer:
        """The scorer as it stands, with nothing left to `choose`, fitted on the training part."""
        return scorer.restore(self.train, scorer.learn(self.train, seed))

    def ndcg(self, scorer: Scorer) -> Floats:
        """Each person's nDCG@K of their held-out likes, among the items that they have not seen."""
        worth, found = 1 / np.log2(np.arange(K) + 2), []
        for people, scores, person, item in self._scored(scorer):
            seats, unseen = np.arange(len(people), dtype=np.int32), np.ones(scores.shape, np.bool_)
            unseen[people.owners, people.item] = False
            best = ranking.favourites(scores, unseen, seats, seats, unseen, K)
            gains = np.bincount(person, (best[person] == item[:, None]) @ worth)
            found.append(gains / worth.cumsum()[np.minimum(np.bincount(person), K) - 1])
        return np.concatenate(found)

    def best_power(self, scorer: Scorer) -> int:
        """The power of the utility that best predicts an item's share of a person's held-out likes.

        A share, so that the active count no more than the quiet. For each power g of the unseen
        items' utilities, least squares of share = hit / likes on c x g leave an error that is
        smaller by (Σ share x g)² / Σ g².
        """
        products, squares = np.zeros((2, len(POWERS)))
        for people, scores, person, item in self._scored(scorer):
            scores[scorer.uses_popularity_fallback(people, Situation(), scores)] = 0.0
            scores[people.owners, people.item] = 0.0
            shares = 1 / np.bincount(person)[person]
            products += shares @ scores[person, item][:, None] ** np.array(POWERS)
            squares += _even_moments(scores.ravel())
        return POWERS[int(np.argmax(products**2 / np.maximum(squares, 1e-300)))]

    def _scored(self, scorer: Scorer) -> Iterator[tuple[People, Floats, Ints, Ints]]:
        """A few people at a time: their utilities, and the place and item of each held-out like."""
        width = len(self.train.items)
        step = max(1, _CELLS_AT_ONCE // width)
        for start in range(0, len(self.users), step):
            users = self.users[start : start + step]
            first, last = self.likes.searchsorted(
                np.array([users[0], users[-1] + 1], np.int64) * width
            )
            user, item = np.divmod(self.likes[first:last], width)
            people = People.of(self.train, users)
            yield people, scorer.score(people, Situation()), users.searchsorted(user), item


@fast_kernel
def _even_moments(utilities: Floats) -> tuple[float, ...]:
    """For each of the seven POWERS, the sum of the utilities to twice that power."""
    m1 = m2 = m3 = m4 = m5 = m6 = m7 = 0.0
    for place in range(len(utilities)):
        one = utilities[place] * utilities[place]
        two = one * one
        three, four = two * one, two * two
        m1, m2, m3, m4 = m1 + one, m2 + two, m3 + three, m4 + four
        m5, m6, m7 = m5 + four * one, m6 + four * two, m7 + four * three
    return m1, m2, m3, m4, m5, m6, m7


def _endorses(data: Dataset) -> Bools:
    return (data.feedback.value > 0) | (data.kind == "rating")


def _held_out(data: Dataset, pairs: Ints, random: np.random.Generator) -> Bools:
    """Which rows are held out. All rows of one user and item fall on one side."""
    opens = np.append(True, pairs[1:] != pairs[:-1])
    starts, user = np.flatnonzero(opens), data.feedback.user[opens]
    counts = np.bincount(user)
    quota = np.minimum((HELD_OUT * counts + random.random(len(counts))).astype(int), counts - 1)
    # Judging takes time for every person and item, so on large data fewer people are judged.
    most = int(np.clip(_MOST_CELLS / len(data.items), 10 * FEWEST_PEOPLE, _MOST_PEOPLE))
    quota[random.permutation(np.flatnonzero(quota))[most:]] = 0
    age = random.random(len(user))
    if not np.isnan(data.feedback.time).all():
        by_time = random.random(len(counts)) < 0.5
        age += np.maximum.reduceat(later_rows(everyone(data)), starts) * by_time[user]
    place = np.empty(len(user), dtype=np.int64)
    place[np.lexsort((age, user))] = np.arange(len(user)) - (np.cumsum(counts) - counts)[user]
    return np.asarray((place < quota[user])[np.cumsum(opens) - 1])
