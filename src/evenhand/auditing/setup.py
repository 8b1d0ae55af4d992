"""A model fitted on part of the data, with the rest held out to judge its lists by."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from evenhand.auditing.measured_lists import MeasuredLists
from evenhand.core.arrays import Ints
from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.errors import InputError, setting
from evenhand.core.feedback import Feedback
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.core.words import counted
from evenhand.data.held_out import HeldOut, read_held_out
from evenhand.engine.query import Query
from evenhand.engine.request import Rules
from evenhand.engine.resolve import resolve_rules
from evenhand.engine.run import thread_count
from evenhand.evaluation.external import require_held_out
from evenhand.evaluation.measuring import Likes
from evenhand.evaluation.protocol import (
    NOTHING_LEFT,
    TEST_OR_SPLIT,
    checked_seed,
    split_feedback,
)
from evenhand.preferences.utilities import Preferences
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer
from evenhand.splitting.sampling import (
    GROUPS,
    MinorityGroups,
    RandomGroups,
    RealGroups,
    Sampler,
    active_members,
    real_groups,
)
from evenhand.splitting.splits import Split, SplitKind
from evenhand.strategies.aggregates import Average
from evenhand.strategies.base import Strategy
from evenhand.tables.source import TableLike

MOST_PEOPLE = 20_000
_FEWEST_REAL_GROUPS = 10


@dataclass(eq=False)
class TrackedAttributes(Mapping[str, Attribute]):
    """Users' attributes, noting which of them anything looks at."""

    attributes: Mapping[str, Attribute]
    read: set[str] = field(default_factory=set)

    def __getitem__(self, name: str) -> Attribute:
        attribute = self.attributes[name]
        self.read.add(name)
        return attribute

    def __iter__(self) -> Iterator[str]:
        return iter(self.attributes)

    def __len__(self) -> int:
        return len(self.attributes)


@dataclass(frozen=True, eq=False)
class AuditSetup:
    data: Dataset
    train: Dataset
    split: SplitKind | None
    """None where a test table was given."""
    held: Feedback
    """The held-out rows of `people`."""
    people: Ints
    """Those with training feedback, or a sample of them."""
    scorer: Scorer
    """As it was asked for, before `auto` chose."""
    preferences: Preferences
    rules: Rules
    query: Mapping[str, Any]
    """The fields of `Query` that were given."""
    tracked: TrackedAttributes
    sampler: Sampler | None
    real_groups: Groups | None
    """The data's own groups, if they were asked for or enough of them can hold a minority."""
    seed: int
    threads: int | None
    description: str
    notices: tuple[str, ...]

    @classmethod
    def of(
        cls,
        data: Dataset,
        scorer: str | Scorer = "auto",
        split: SplitKind | None = None,
        test: TableLike | HeldOut | None = None,
        groups: str | Sampler | None = None,
        seed: int = 0,
        threads: int | None = None,
        trained_on: TableLike | None = None,
        **query: Any,
    ) -> "AuditSetup":
        scorer, shared = SCORERS.parse(scorer), Query(**query)
        seed, threads = checked_seed(seed), thread_count(threads)
        sampler = None if groups is None else GROUPS.parse(groups)
        if isinstance(sampler, MinorityGroups) and sampler.by:
            raise InputError(
                "An audit finds the minority in each group itself, and groups formed by an "
                f"attribute would spoil its shuffles. Use {setting('groups', 'minority')} alone."
            )
        data, parts, description, notices = hold_out(data, split, test, seed)
        people = active_members(parts.train)
        if len(people) > MOST_PEOPLE:
            notices.append(f"{MOST_PEOPLE:,} of the {len(people):,} users are drawn at random.")
            people = np.sort(np.random.default_rng(seed).permutation(people)[:MOST_PEOPLE])
        held = parts.feedback.take(np.isin(parts.feedback.user, people))
        picked, chosen = scorer.choose(parts.train, seed)
        tracked = TrackedAttributes(data.user_attributes)
        fitted = picked.fit(replace(parts.train, user_attributes=tracked), seed)
        likes = partial(Likes.of, parts.train, parts.feedback, new_only=False)
        require_held_out(data, parts.train, lambda: likes().pairs, [fitted], trained_on, seed)
        preferences, rules, resolved = resolve_rules(Preferences.of(fitted), shared)
        return cls(
            data=data,
            train=parts.train,
            split=parts.kind if test is None else None,
            held=held,
            people=people,
            scorer=scorer,
            preferences=preferences,
            rules=rules,
            query=query,
            tracked=tracked,
            sampler=None if isinstance(sampler, RealGroups) else sampler,
            real_groups=_real_groups(data, sampler, seed, notices),
            seed=seed,
            threads=threads,
            description=description,
            notices=(*chosen, *notices, *resolved),
        )

    @cached_property
    def likes(self) -> Likes:
        return Likes.of(self.train, self.held, new_only=self.rules.seen != "keep")

    @cached_property
    def drawing(self) -> Sampler:
        """By default about two groups for each person, so that everyone has several seats."""
        return self.sampler or RandomGroups(n=int(np.clip(2 * len(self.people), 100, 4000)))

    @cached_property
    def groups(self) -> Groups:
        if self.real_groups is not None:
            return self.real_groups
        if self.sampler is None and len(self.people) < self.drawing.size:
            return Groups.of([self.people.tolist()] if len(self.people) else [])
        return self.drawing.sample(self.train, self.people, self.seed)

    @cached_property
    def alone(self) -> MeasuredLists:
        """Each person's own best list."""
        solo = replace(self, rules=replace(self.rules, strategy=Average(), fill=None))
        return solo.measure(Groups.of(self.people[:, None]))

    @cached_property
    def together(self) -> MeasuredLists:
        return self.measure(self.groups)

    def measure(self, groups: Groups, strategy: Strategy | None = None) -> MeasuredLists:
        rules = replace(self.rules, strategy=strategy or self.rules.strategy)
        return MeasuredLists.of(self.preferences, groups, rules, self.threads, self.likes)


def _real_groups(
    data: Dataset, sampler: Sampler | None, seed: int, notices: list[str]
) -> Groups | None:
    if sampler is not None:
        return sampler.sample(data, None, seed) if isinstance(sampler, RealGroups) else None
    sizes = real_groups(data).sizes
    if (large := np.count_nonzero(sizes > 2)) >= _FEWEST_REAL_GROUPS:
        return RealGroups().sample(data, None, seed)
    if len(sizes):
        notices.append(
            f"Only {large:,} of the data's {counted(len(sizes), 'group')} can hold a minority, so "
            f"groups are drawn at random. {setting('groups', 'real')} uses the data's own."
        )
    return None


def hold_out(
    data: Dataset, kind: SplitKind | None, test: TableLike | HeldOut | None, seed: int
) -> tuple[Dataset, Split, str, list[str]]:
    if not len(data.feedback):
        raise InputError(f"{data.name} has no feedback of single users, which an audit judges by.")
    if test is not None and kind is not None:
        raise InputError(TEST_OR_SPLIT)
    if test is None:
        parts, notices = split_feedback(data, kind, seed, RandomGroups.size)
        how = f"held out {parts.describe()}"
    else:
        held = test if isinstance(test, HeldOut) else read_held_out(test, data)
        data, how = held.data, "in the test table"
        parts, notices = held.apart()
    if not len(parts.train.feedback):
        raise InputError(NOTHING_LEFT.format(data.name), "split" if test is None else "test")
    leaves = f"{len(parts.users):,} of {len(data.members):,} users with feedback on both sides"
    description = f"Judged by {len(parts.feedback):,} feedback rows {how}, which leaves {leaves}."
    return data, parts, description, notices
