"""A model fitted on part of the data, with the rest held out to judge its lists by."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from evenhand.auditing.measured_lists import MeasuredLists
from evenhand.core.arrays import Ints
from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.errors import InputError, setting
from evenhand.core.feedback import Feedback
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.core.merging import fingerprints
from evenhand.data.held_out import HeldOut, read_held_out
from evenhand.engine.query import Query
from evenhand.engine.request import Rules
from evenhand.engine.resolve import resolve_rules
from evenhand.engine.run import thread_count
from evenhand.evaluation.measuring import Likes, Trials
from evenhand.evaluation.protocol import RANDOM_SPLIT, TEST_OR_SPLIT, Protocol, checked_seed
from evenhand.preferences.utilities import Preferences
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer
from evenhand.splitting.sampling import GROUPS, MinorityGroups, RandomGroups, Sampler
from evenhand.splitting.splits import Split, SplitKind, split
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
    preferences: Preferences
    rules: Rules
    query: Mapping[str, Any]
    """The fields of `Query` that were given."""
    tracked: TrackedAttributes
    sampler: Sampler | None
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
        data, parts, description, notices = _held_out(data, split, test, seed)
        people = np.unique(parts.train.feedback.user)
        if len(people) > MOST_PEOPLE:
            notices.append(f"{MOST_PEOPLE:,} of the {len(people):,} users are drawn at random.")
            people = np.sort(np.random.default_rng(seed).permutation(people)[:MOST_PEOPLE])
        held = parts.feedback.take(np.isin(parts.feedback.user, people))
        # The whole data decides what `auto` means, as it will for the model that is put to use.
        scorer, chosen = scorer.choose(data)
        tracked = TrackedAttributes(data.user_attributes)
        fitted = scorer.fit(replace(parts.train, user_attributes=tracked), seed)
        preferences, rules, resolved = resolve_rules(Preferences.of(fitted), shared)
        return cls(
            data=data,
            train=parts.train,
            split=parts.kind if test is None else None,
            held=held,
            people=people,
            preferences=preferences,
            rules=rules,
            query=query,
            tracked=tracked,
            sampler=sampler,
            seed=seed,
            threads=threads,
            description=description,
            notices=(*chosen, *notices, *resolved),
        )

    @cached_property
    def likes(self) -> Likes:
        protocol = Protocol("sampled", self.train, Trials(Groups.of([])), "", None, self.held)
        return cast("Likes", protocol.likes(new_only=self.rules.seen != "keep"))

    @cached_property
    def real_groups(self) -> Groups | None:
        """The data's own groups, where it has enough that are large enough to hold a minority."""
        if self.sampler is not None:
            return None
        logged = self.data.choices.groups
        logged = logged.take(np.unique(fingerprints(logged), return_index=True)[1])
        sets = {tuple(sorted(logged.members_of(group).tolist())) for group in range(len(logged))}
        for names in self.data.named_groups.values():
            sets.add(tuple(np.unique(self.data.users.find_all(names)).tolist()))
        real = Groups.of(sorted(members for members in sets if len(members) > 1))
        if (real.sizes > 2).sum() < _FEWEST_REAL_GROUPS:
            return None
        return real.take(
            np.sort(np.random.default_rng(self.seed).permutation(len(real))[:MOST_PEOPLE])
        )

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


def _held_out(
    data: Dataset, kind: SplitKind | None, test: TableLike | HeldOut | None, seed: int
) -> tuple[Dataset, Split, str, list[str]]:
    if not len(data.feedback):
        raise InputError(f"{data.name} has no feedback of single users, which an audit judges by.")
    if test is not None and kind is not None:
        raise InputError(TEST_OR_SPLIT)
    notices: list[str] = []
    if test is None:
        parts = split(data, kind, seed=seed)
        if kind is None and not len(parts.users):
            parts = split(data, "random", seed=seed)
        how = f"held out {parts.describe()}"
    else:
        held = test if isinstance(test, HeldOut) else read_held_out(test, data)
        data, how = held.data, "in the test table"
        parts, notices = held.apart()
    both = len(parts.users)
    leaves = f"{both:,} of {len(data.users):,} users with feedback on both sides"
    if parts.kind == "time" and 2 * both < len(np.unique(data.feedback.user)):
        notices.append(f"The cut in time leaves only {leaves}. {RANDOM_SPLIT} keeps more.")
    description = f"Judged by {len(parts.feedback):,} feedback rows {how}, which leaves {leaves}."
    return data, parts, description, notices
