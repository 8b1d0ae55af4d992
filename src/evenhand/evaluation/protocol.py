"""Choose what is trained on and what is asked, and say so in words."""

import numbers
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Ints, distinct
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.feedback import Feedback
from evenhand.core.merging import fingerprints
from evenhand.core.words import counted
from evenhand.data.held_out import Cases, HeldOut, read_cases, read_held_out
from evenhand.engine.query import GROUP_FIELDS
from evenhand.evaluation.copies import includes_together
from evenhand.evaluation.measuring import Likes, Trials
from evenhand.splitting.leakage import same_events, undated_copies
from evenhand.splitting.pairs import marked, pair_codes
from evenhand.splitting.sampling import (
    GROUPS,
    RandomGroups,
    RealGroups,
    Sampler,
    active_members,
    real_groups,
)
from evenhand.splitting.splits import Split, SplitKind, split, without_rows
from evenhand.tables.source import TableLike

Test: TypeAlias = TableLike | Cases | HeldOut

SET_BY_CASES = (*GROUP_FIELDS, "context", "at")
"""The fields of a query that each case has its own values for."""
_FEWEST_CHOICES = 10
"""With fewer logged choices than this, groups are sampled unless choices are asked for."""
_FEW_USERS = 0.5
NOTHING_LEFT = "Every row of {} is held out for testing, so nothing is left to train on."
RANDOM_SPLIT = setting("split", "random")
TEST_OR_SPLIT = (
    f"{setting('test')} trains on all the data, so {setting('split')} cannot apply. Give only one."
)


@dataclass(frozen=True, eq=False)
class Protocol:
    kind: Literal["choices", "candidates", "sampled"]
    train: Dataset
    trials: Trials
    description: str
    split: SplitKind | None
    """None where a test table was given."""
    held_out: Feedback | None = None
    """Members' own held-out feedback, where there is some to judge by."""
    sampler: Sampler | None = None
    notices: tuple[str, ...] = ()
    ephemeral: bool = False

    def tested_pairs(self) -> Ints:
        """The pairs of user and item that judge the lists, sorted."""
        if self.held_out is not None and self.trials.chosen is None:
            return Likes.of(self.train, self.held_out, new_only=False).pairs
        groups, chosen = self.trials.groups, np.asarray(self.trials.chosen)
        return distinct(pair_codes(self.train, groups.members, chosen[groups.owners]))

    def likes(self, new_only: bool) -> Likes | None:
        return None if self.held_out is None else Likes.of(self.train, self.held_out, new_only)


def checked_seed(seed: int) -> int:
    if not isinstance(seed, numbers.Integral) or int(seed) < 0:
        raise InputError(f"The seed is a whole number from 0 up, not {quoted(seed)}.")
    return int(seed)


def choose_protocol(
    data: Dataset,
    test: Test | None,
    groups: str | Sampler | None,
    kind: SplitKind | None,
    ephemeral: bool,
    seed: int,
) -> Protocol:
    """Real choices where there are some, else sampled groups."""
    sampler = None if groups is None else GROUPS.parse(groups)
    if test is not None and kind is not None:
        raise InputError(TEST_OR_SPLIT)
    if test is not None and not isinstance(test, Cases | HeldOut):
        test = read_test(test, data, sampler is not None)
    if ephemeral and (sampler is not None or isinstance(test, HeldOut)):
        raise InputError(
            f"{setting('ephemeral')} picks among real choices, so sampled groups cannot apply."
        )
    if isinstance(test, HeldOut):
        parts, left_out = test.apart()
        return replace(_sampled(parts, sampler, seed, tested=True), notices=(*left_out,))
    if test is not None:
        if sampler is not None:
            raise InputError("Held-out choices have their own groups, so groups cannot apply.")
        return _tested(test, ephemeral)
    logged = int(data.choices.chosen.sum())
    if ephemeral or (sampler is None and logged >= _FEWEST_CHOICES):
        return _logged(data, kind, ephemeral, seed)
    notices = []
    if logged and sampler is None:
        notices.append(f"There are too few group choices ({logged}) to test on.")
    parts, about_split = split_feedback(data, kind, seed, sampler.size if sampler else 2)
    return replace(_sampled(parts, sampler, seed, tested=False), notices=(*notices, *about_split))


def read_test(source: TableLike, data: Dataset, sampled: bool, **options: Any) -> Cases | HeldOut:
    """A table of choices or, if groups are sampled or it names no members, of feedback."""
    if sampled:
        return read_held_out(source, data, **options)
    try:
        return read_cases(source, data, **options)
    except InputError:
        with suppress(InputError):
            return read_held_out(source, data, **options)
        raise


def split_feedback(
    data: Dataset, kind: SplitKind | None, seed: int, fewest: int
) -> tuple[Split, list[str]]:
    """Hold out feedback, by default with the first kind of split that leaves enough people.

    One cut in time is the strictest, but where people come and go it leaves few on both sides.
    """
    parts = split(data, kind, seed=seed)
    if parts.kind != "time":
        return parts, []
    both, everyone = len(parts.users), len(active_members(data))
    if both >= max(_FEW_USERS * everyone, fewest):
        return parts, []
    leaves = f"{both:,} of {everyone:,} users with feedback on both sides"
    if kind == "time":
        said = f"The cut in time leaves only {leaves}. {setting('split', 'latest')} keeps more."
        if not both:
            raise InputError(said)
        return parts, [said]
    parts = split(data, "latest", seed=seed)
    if len(parts.users) < fewest:
        parts = split(data, "random", seed=seed)
    return parts, [
        f"One cut in time would leave {leaves}, so rows are held out {parts.describe()}."
    ]


def _logged(data: Dataset, kind: SplitKind | None, ephemeral: bool, seed: int) -> Protocol:
    if not data.choices.chosen.any():
        raise InputError(
            f"{data.name} has no group choices, so {setting('ephemeral')} has none to pick from."
        )
    included, notices = includes_together(data, data.choices, tested=False)
    assumed = (
        data if included == data.includes_together else replace(data, includes_together=included)
    )
    parts = split(assumed, kind, of="groups" if ephemeral else "choices", seed=seed)
    train = replace(parts.train, includes_together=data.includes_together)
    held = parts.choices
    trials = Trials(held.groups, chosen=held.item).take(_asked(held, parts.train, ephemeral))
    description = (
        f"{_counted(trials, ephemeral)}, held out {parts.describe()}. "
        f"Training has {len(parts.train.choices):,} of the {len(data.choices):,} rows of the log."
    )
    if len(parts.feedback):
        description += f" {len(parts.feedback):,} feedback rows are held out with them."
    protocol = Protocol(
        "choices", train, trials, description, parts.kind, None, None, (*notices,), ephemeral
    )
    # What members liked on their own after the cut shows whom a list serves; a choice does not.
    alone = parts.feedback.take(parts.feedback.choice < 0)
    liked = marked(alone.user[data.likes(alone.value)], len(data.users))
    if parts.kind != "time" or liked[trials.groups.members].mean() < _FEW_USERS:
        return protocol
    description += " Members' own likes among those judge fairness."
    return replace(protocol, held_out=alone, description=description)


def _tested(cases: Cases, ephemeral: bool) -> Protocol:
    data, held, groups = cases.data, cases.choices, cases.choices.groups
    shortlists = None
    if cases.candidate_offsets is not None and cases.candidates is not None:
        shortlists = cases.candidate_offsets, cases.candidates
        if data.availability is not None:
            groups = replace(groups, time=np.full(len(groups), np.nan))
    asked = _asked(held, data, ephemeral)
    trials = Trials(groups, None, shortlists, held.item).take(asked)
    description = f"{_counted(trials, ephemeral)}, from the test table. Training has all the data"
    included, notices = includes_together(data, held, tested=True)
    gone = marked(undated_copies(data, held)[0] if included else asked[:0], len(data.feedback))
    gone |= same_events(data, held)
    if gone.any():
        data = without_rows(data, gone, marked(data.feedback.choice[gone], len(data.choices)))
        description += (
            f" but {counted(int(gone.sum()), 'feedback row')} that would give a case away"
        )
        if not len(data.feedback):
            raise InputError(NOTHING_LEFT.format(data.name), "test")
    description += "."
    if shortlists is not None:
        description += " Each ranks only its candidates, and tied items share their ranks."
    repeats = np.isin(_events(held)[asked], _events(data.choices)).mean()
    notice = f"In {repeats:.1%} of the cases, training has the same members with the same item."
    kind: Literal["choices", "candidates"] = "choices" if shortlists is None else "candidates"
    notices += [notice] * bool(repeats)
    return Protocol(kind, data, trials, description, None, notices=(*notices,), ephemeral=ephemeral)


def _events(choices: Choices) -> Ints:
    return fingerprints(choices.groups) + choices.item


def _asked(held: Choices, train: Dataset, ephemeral: bool) -> Ints:
    asked: Bools = held.chosen
    if not asked.any():
        raise InputError(
            f"None of the {len(held):,} held-out rows of choices is liked, and only liked rows "
            f"count as chosen. Check {setting('scale')}, or sample groups with "
            f"{setting('groups', 'random')}."
        )
    if ephemeral:
        asked = asked & ~np.isin(fingerprints(held.groups), fingerprints(train.choices.groups))
        if not asked.any():
            raise InputError(
                "Every held-out group also chose something in training, so none is ephemeral. "
                f"Leave {setting('ephemeral')} out, or let {RANDOM_SPLIT} hold out whole groups."
            )
    return np.flatnonzero(asked)


def _counted(trials: Trials, ephemeral: bool) -> str:
    sets, people = distinct(fingerprints(trials.groups)), np.unique(trials.groups.members)
    return (
        f"Group choices: {len(trials):,}, by {len(sets):,} {'ephemeral ' * ephemeral}"
        f"group{'s' * (len(sets) > 1)} of {len(people):,} people in all"
    )


def _sampled(parts: Split, sampler: Sampler | None, seed: int, tested: bool) -> Protocol:
    data, held = parts.train, parts.feedback
    trained, size = active_members(data), RandomGroups().size
    has_rows = marked(trained, len(data.users))
    if not len(trained):
        raise InputError(NOTHING_LEFT.format(data.name), "test" if tested else "split")
    if sampler is None and data.named_groups and len(real_groups(data)):
        sampler = RealGroups()
    sampler = sampler or RandomGroups(size if len(trained) >= 2 * size else 2)
    # Drawing only people with a held-out like would let the test data choose the groups.
    groups = sampler.sample(data, trained, seed)
    which = (
        f"Sampled groups: {counted(len(groups), f'{sampler.name} group')} of {sampler.size}, drawn "
        f"from the {len(trained):,} users in training"
    )
    if isinstance(sampler, RealGroups):
        people = len(np.unique(groups.members))
        which = f"The data's own groups: {len(groups):,}, of {people:,} people in all"
    everyone = np.count_nonzero(has_rows | marked(held.user, len(has_rows)))
    judges = np.count_nonzero(has_rows & marked(held.user[data.likes(held.value)], len(has_rows)))
    how = "in the test table" if tested else f"held out {parts.describe()}"
    description = (
        f"{which}. Feedback has {counted(len(held), 'row')} {how}, which leaves "
        f"{len(parts.users):,} of {everyone:,} users with feedback on both sides. "
        f"Users with a held-out like: {judges:,}."
    )
    kind = None if tested else parts.kind
    return Protocol("sampled", data, Trials(groups), description, kind, held, sampler)
