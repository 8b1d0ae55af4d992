"""A validation cut of the training data, on which scorers are compared and calibrated."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, owners_of, take_ragged
from evenhand.core.compute import ranking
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
_DEPTH = 100
"""Calibration reads so many of each person's best items: those that reach a group's list."""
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
        likes = np.unique(pairs[held & data.likes(rows.value) & _endorses(sample)])
        judged = np.unique(likes // len(data.items)).astype(np.int32)
        if len(likes) < FEWEST_LIKES or len(judged) < FEWEST_PEOPLE:
            return None
        return cls(replace(sample, feedback=rows.take(~held)), judged, likes)

    def fitted(self, scorer: Scorer, seed: int) -> Scorer:
        """The scorer as it stands, with nothing left to `choose`, fitted on the training part."""
        return scorer.restore(self.train, scorer.learn(self.train, seed))

    def ndcg(self, scorer: Scorer) -> Floats:
        """Each person's nDCG@K of their held-out likes, among the items that they have not seen."""
        worth = 1 / np.log2(np.arange(K) + 2)
        ideal = worth.cumsum()[np.minimum(self._counts(), K) - 1]
        return np.asarray(self._ranked(scorer, K)[0] @ worth / ideal)

    def best_power(self, scorer: Scorer) -> int:
        """The power of the utility that best predicts an item's share of a person's held-out likes.

        A share, so that the active count no more than the quiet. For each power g, the least
        squares of hit / likes on c x g, weighted by likes, fall by (Σ hit g)² / Σ likes g².
        """
        (hits, utilities), counts = self._ranked(scorer, _DEPTH), self._counts()
        raised = (utilities**power for power in POWERS)
        falls = [g[hits].sum() ** 2 / max((counts @ g**2).sum(), 1e-300) for g in raised]
        return POWERS[int(np.argmax(falls))]

    def _counts(self) -> Ints:
        return np.bincount(self.likes // len(self.train.items))[self.users]

    def _ranked(self, scorer: Scorer, depth: int) -> tuple[Bools, Floats]:
        """For each person's best unseen items: which are hits, and the utilities if personal."""
        width, hits, utilities = len(self.train.items), [], []
        for users in np.array_split(
            self.users, min(len(self.users), -(-len(self.users) * width // _CELLS_AT_ONCE))
        ):
            people, seats = People.of(self.train, users), np.arange(len(users), dtype=np.int32)
            scores = scorer.score(people, Situation())
            personal = ~scorer.uses_popularity_fallback(people, Situation(), scores)
            unseen = np.ones(scores.shape, dtype=np.bool_)
            unseen[people.owners, people.item] = False
            items = ranking.favourites(scores, unseen, seats, seats, unseen, depth)
            pairs, listed = users[:, None] * np.int64(width) + items, items >= 0
            hits.append(
                listed & (self.likes.take(self.likes.searchsorted(pairs), mode="clip") == pairs)
            )
            utilities.append(np.take_along_axis(scores, items, axis=1) * listed * personal[:, None])
        return np.concatenate(hits), np.concatenate(utilities)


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
