"""The groups to judge by members' held-out likes: the data's own, or made up of its people."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Floats, Ints, offsets_of, owners_of
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.groups import Groups
from evenhand.core.merging import fingerprints
from evenhand.core.options import Configured, Registry, option

_MOST_SEATS = 10_000_000
_NEIGHBOURHOOD = 2000
"""Tastes are compared among this many people at a time, never among all pairs of users."""
_BLOCK = 1000


@dataclass(frozen=True)
class Sampler(Configured, ABC):
    size: int = option(4, "Members in each group", 1, 1000)
    n: int = option(1000, "Groups to draw", 1, 1_000_000)

    def sample(self, data: Dataset, pool: Ints | None = None, seed: int = 0) -> Groups:
        """Up to n distinct groups out of `pool`, by default every member with feedback.

        Tastes are read from `data`, so give it the training part.
        """
        pool = active_members(data) if pool is None else np.unique(pool)
        if self.size * self.n > _MOST_SEATS:
            raise InputError(f"For groups, size times n is at most {_MOST_SEATS:,}.")
        if len(pool) < self.size:
            raise InputError(
                f"Groups of {self.size} need that many people, and {data.name} has {len(pool)} "
                f"to draw from. Ask for a smaller size, as in {setting('groups', 'random:size=2')}."
            )
        drawn = self.draw(data, pool, np.random.default_rng([seed, self.size]))
        members = np.unique(np.sort(drawn, axis=1), axis=0).astype(np.int32)
        count = len(members)
        offsets = offsets_of(np.full(count, self.size))
        return Groups(offsets, members.ravel(), np.zeros(count, np.int64), np.full(count, np.nan))

    @abstractmethod
    def draw(self, data: Dataset, pool: Ints, random: np.random.Generator) -> Ints:
        """An n x size array of users, none twice in a row."""


GROUPS: Registry[Sampler] = Registry("kind of group")


@GROUPS.register
@dataclass(frozen=True)
class RandomGroups(Sampler):
    """People drawn at random."""

    name: ClassVar[str] = "random"

    def draw(self, data: Dataset, pool: Ints, random: np.random.Generator) -> Ints:
        return _at_random(pool, self.n, self.size, random)


@GROUPS.register
@dataclass(frozen=True)
class RealGroups(RandomGroups):
    """The data's own groups: those that it names, and those in its log of choices."""

    name: ClassVar[str] = "real"
    size: int = field(default=RandomGroups.size, init=False)
    n: int = option(20_000, "The most groups to take", 1, 1_000_000)

    def sample(self, data: Dataset, pool: Ints | None = None, seed: int = 0) -> Groups:
        """Whole groups, whoever is in `pool`."""
        if not len(real := real_groups(data)):
            raise InputError(
                f"{data.name} has no group of two or more known people. Read a table of group and "
                f"user with {setting('groups')}, or use {setting('groups', 'random')}."
            )
        return real.take(np.sort(np.random.default_rng(seed).permutation(len(real))[: self.n]))


def active_members(data: Dataset) -> Ints:
    """The users with feedback who can be in a group, which a community's people cannot."""
    return np.flatnonzero((np.diff(data.user_offsets) > 0) & data.is_member).astype(np.int32)


def real_groups(data: Dataset) -> Groups:
    """Each named or logged set of two or more people, once."""
    logged = data.choices.groups
    logged = logged.take(np.unique(fingerprints(logged), return_index=True)[1])
    sets = {tuple(sorted(logged.members_of(group).tolist())) for group in range(len(logged))}
    for names in data.named_groups.values():
        sets.add(tuple(sorted(set(data.users.find_all(names).tolist()) - {-1})))
    return Groups.of(sorted(members for members in sets if len(members) > 1))


@dataclass(frozen=True)
class ByTaste(Sampler):
    """Groups that grow from a random person, one member at a time."""

    top: float = option(0.05, "Each member is drawn from this share of best-fitting people", 0, 1)

    @abstractmethod
    def camps(self) -> list[int]:
        """Each seat's camp. A newcomer is like their own camp and unlike all the others."""

    def draw(self, data: Dataset, pool: Ints, random: np.random.Generator) -> Ints:
        blocks = []
        for start in range(0, self.n, _BLOCK):
            people = random.permutation(pool)[:_NEIGHBOURHOOD]
            grown = self._grown(similarities(data, people), min(_BLOCK, self.n - start), random)
            blocks.append(people[grown])
        return np.concatenate(blocks)

    def _grown(self, similarity: Floats, count: int, random: np.random.Generator) -> Ints:
        groups, camps = np.arange(count), self.camps()
        members = np.empty((count, self.size), dtype=np.int64)
        members[:, 0] = random.integers(len(similarity), size=count)
        # The jitter settles ties, of which sparse data has many, differently in each group.
        fit = random.random((count, len(similarity))) * 1e-9
        own_camp = np.zeros_like(fit)
        for seat in range(1, self.size):
            own_camp += similarity[members[:, seat - 1]]
            fit[groups, members[:, seat - 1]] = -np.inf
            if camps[seat] != camps[seat - 1]:
                fit, own_camp = fit - own_camp, np.zeros_like(fit)
            best = max(1, int(self.top * (len(similarity) - seat)))
            fitting = np.sort(np.argpartition(-(fit + own_camp), best - 1)[:, :best])
            members[:, seat] = fitting[groups, random.integers(best, size=count)]
        return members


@GROUPS.register
@dataclass(frozen=True)
class SimilarGroups(ByTaste):
    """People with similar tastes."""

    name: ClassVar[str] = "similar"

    def camps(self) -> list[int]:
        return [0] * self.size


@GROUPS.register
@dataclass(frozen=True)
class DivergentGroups(ByTaste):
    """People who each differ from all the others."""

    name: ClassVar[str] = "divergent"

    def camps(self) -> list[int]:
        return list(range(self.size))


@GROUPS.register
@dataclass(frozen=True)
class OutlierGroups(ByTaste):
    """Similar people, and one who differs from them."""

    name: ClassVar[str] = "outlier"

    def camps(self) -> list[int]:
        return [0] * (self.size - 1) + [1]


@GROUPS.register
@dataclass(frozen=True)
class MinorityGroups(ByTaste):
    """A majority and the largest possible minority, by taste or by a user attribute."""

    name: ClassVar[str] = "minority"
    by: str = option("", "A user attribute that sets the minority apart, in place of taste")
    segment: str = option("", "The minority's value of that attribute. Default: the rarest")

    @property
    def seats(self) -> int:
        return max(1, (self.size - 1) // 2)

    def camps(self) -> list[int]:
        return [0] * (self.size - self.seats) + [1] * self.seats

    def draw(self, data: Dataset, pool: Ints, random: np.random.Generator) -> Ints:
        if not self.by:
            if self.segment:
                raise InputError("A segment needs its attribute: minority:by=gender,segment=F.")
            return super().draw(data, pool, random)
        sides = list(
            zip(self._sides(data, pool), (self.seats, self.size - self.seats), strict=True)
        )
        if any(len(people) < seats for people, seats in sides):
            raise InputError(
                f"Too few people are inside or outside that segment of {quoted(self.by)} to fill "
                f"groups of {self.size}. Name another segment or a smaller size."
            )
        return np.hstack([_at_random(people, self.n, seats, random) for people, seats in sides])

    def _sides(self, data: Dataset, pool: Ints) -> tuple[Ints, Ints]:
        attribute = data.user_attributes.get(self.by.casefold())
        if attribute is None or not len(attribute.labels):
            near = did_you_mean(self.by, data.user_attributes)
            raise InputError(f"The users of {data.name} have no attribute {quoted(self.by)}.{near}")
        rarest = int(np.bincount(attribute.codes).argmin())
        code = attribute.labels.find(self.segment) if self.segment else rarest
        if code < 0:
            near = did_you_mean(self.segment, attribute.labels)
            raise InputError(f"No user's {self.by} is {quoted(self.segment)}.{near}")
        labelled = owners_of(attribute.offsets)
        inside = np.intersect1d(pool, labelled[attribute.codes == code])
        return inside, np.setdiff1d(np.intersect1d(pool, labelled), inside)


def similarities(data: Dataset, people: Ints) -> Floats:
    """Cosines between people's ratings about the middle of the scale, or their log amounts."""
    from scipy.sparse import csr_array

    rows = data.feedback.take(np.isin(data.feedback.user, people))
    values = data.scale.utility(rows.value) - 0.5 if data.kind == "rating" else rows.value
    tastes = csr_array((values, (rows.user, rows.item)), (len(data.users), len(data.items)))[people]
    if data.kind != "rating":
        tastes.data = np.log1p(np.maximum(tastes.data, 0))
    products = (tastes @ tastes.T).toarray()
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-300))
    return np.asarray(products / lengths / lengths[:, None])


def _at_random(pool: Ints, count: int, size: int, random: np.random.Generator) -> Ints:
    return np.array([random.choice(pool, size, replace=False) for _ in range(count)])
