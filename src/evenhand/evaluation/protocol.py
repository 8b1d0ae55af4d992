"""Choose what is trained on and what is asked, and say so in words."""

import numbers
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.feedback import Feedback
from evenhand.core.merging import fingerprints
from evenhand.core.words import counted
from evenhand.data.held_out import Cases, HeldOut, read_cases, read_held_out
from evenhand.evaluation.measuring import Likes, Trials
from evenhand.splitting.sampling import GROUPS, RandomGroups, Sampler
from evenhand.splitting.splits import Split, SplitKind, pair_codes, split
from evenhand.tables.source import TableLike

Test: TypeAlias = TableLike | Cases | HeldOut

_FEWEST_CHOICES = 10
"""With fewer logged choices than this, groups are sampled unless choices are asked for."""
_FEW_USERS = 0.5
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
    sampler: Sampler | None = None
    notices: tuple[str, ...] = ()
    ephemeral: bool = False

    def likes(self, new_only: bool) -> Likes | None:
        """Members' held-out likes; `new_only` leaves out items that they had in training too."""
        if self.held_out is None:
            return None
        data, liked = self.train, self.held_out.take(self.train.likes(self.held_out.value))
        pairs = np.unique(pair_codes(data, liked.user, liked.item))
        if new_only:
            pairs = pairs[~np.isin(pairs, pair_codes(data, data.feedback.user, data.feedback.item))]
        return Likes(pairs, np.bincount(pairs // len(data.items), minlength=len(data.users)))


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
    if ephemeral and (sampler is not None or isinstance(test, HeldOut)):
        raise InputError(
            f"{setting('ephemeral')} picks among real choices, so sampled groups cannot apply."
        )
    if isinstance(test, HeldOut) or (test is not None and sampler is not None):
        if isinstance(test, Cases):
            raise InputError("Held-out choices have their own groups, so groups cannot apply.")
        held = test if isinstance(test, HeldOut) else read_held_out(test, data)
        parts, left_out = held.apart()
        return replace(_sampled(parts, sampler, seed, tested=True), notices=(*left_out,))
    if test is not None:
        return _tested(test if isinstance(test, Cases) else read_cases(test, data), ephemeral)
    logged = int(data.choices.chosen.sum())
    if ephemeral or (sampler is None and logged >= _FEWEST_CHOICES):
        return _logged(data, kind, ephemeral, seed)
    notices = []
    if logged and sampler is None:
        notices.append(f"There are too few group choices ({logged}) to test on.")
    parts = split(data, kind, seed=seed)
    if (
        kind is None
        and parts.kind == "time"
        and len(parts.users) < (sampler.size if sampler else 2)
    ):
        notices.append(
            f"A cut in time would leave {len(parts.users)} users with feedback on both sides, "
            "so the split is random."
        )
        parts = split(data, "random", seed=seed)
    protocol = _sampled(parts, sampler, seed, tested=False)
    return replace(protocol, notices=(*notices, *protocol.notices))


def _logged(data: Dataset, kind: SplitKind | None, ephemeral: bool, seed: int) -> Protocol:
    if not data.choices.chosen.any():
        raise InputError(
            f"{data.name} has no group choices, so {setting('ephemeral')} has none to pick from."
        )
    parts = split(data, kind, of="groups" if ephemeral else "choices", seed=seed)
    held = parts.choices
    trials = Trials(held.groups, chosen=held.item).take(_asked(held, parts.train, ephemeral))
    description = (
        f"{_counted(trials, ephemeral)}, held out {parts.describe()}. "
        f"Training has {len(parts.train.choices):,} of the {len(data.choices):,} rows of the log."
    )
    if len(parts.feedback):
        description += f" {len(parts.feedback):,} feedback rows are held out with them."
    return Protocol("choices", parts.train, trials, description, parts.kind, ephemeral=ephemeral)


def _tested(cases: Cases, ephemeral: bool) -> Protocol:
    data, held, groups = cases.data, cases.choices, cases.choices.groups
    shortlists = None
    if cases.candidate_offsets is not None and cases.candidates is not None:
        shortlists = cases.candidate_offsets, cases.candidates
        if data.availability is not None:
            groups = replace(groups, time=np.full(len(groups), np.nan))
    asked = _asked(held, data, ephemeral)
    trials = Trials(groups, None, shortlists, held.item).take(asked)
    description = f"{_counted(trials, ephemeral)}, from the test table. Training has all the data."
    if shortlists is not None:
        description += " Each ranks only its candidates, and tied items share their ranks."
    repeats = np.isin(_events(held)[asked], _events(data.choices)).mean()
    notice = f"In {repeats:.1%} of the cases, training has the same members with the same item."
    kind: Literal["choices", "candidates"] = "choices" if shortlists is None else "candidates"
    notices = (notice,) * bool(repeats)
    return Protocol(kind, data, trials, description, None, notices=notices, ephemeral=ephemeral)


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
    sets, people = np.unique(fingerprints(trials.groups)), np.unique(trials.groups.members)
    return (
        f"Group choices: {len(trials):,}, by {len(sets):,} {'ephemeral ' * ephemeral}"
        f"group{'s' * (len(sets) > 1)} of {len(people):,} people in all"
    )


def _sampled(parts: Split, sampler: Sampler | None, seed: int, tested: bool) -> Protocol:
    data, held, notices = parts.train, parts.feedback, []
    trained = np.unique(data.feedback.user)
    judges = np.intersect1d(trained, held.user[data.likes(held.value)])
    everyone, both = len(np.union1d(trained, held.user)), len(parts.users)
    leaves = f"{both:,} of {everyone:,} users with feedback on both sides"
    if parts.kind == "time" and not both:
        raise InputError(f"The cut in time leaves {leaves}. Use {RANDOM_SPLIT}.")
    if parts.kind == "time" and both < _FEW_USERS * everyone:
        notices.append(f"The cut in time leaves only {leaves}. {RANDOM_SPLIT} keeps more.")
    size = RandomGroups().size
    sampler = sampler or RandomGroups(size if len(trained) >= 2 * size else 2)
    # Drawing only people with a held-out like would let the test data choose the groups.
    groups = sampler.sample(data, trained, seed)
    how = "in the test table" if tested else f"held out {parts.describe()}"
    description = (
        f"Sampled groups: {counted(len(groups), f'{sampler.name} group')} of {sampler.size}, drawn "
        f"from the {len(trained):,} users in training. "
        f"Feedback has {counted(len(held), 'row')} {how}, "
        f"which leaves {leaves}. Users with a held-out like: {len(judges):,}."
    )
    kind = None if tested else parts.kind
    return Protocol("sampled", data, Trials(groups), description, kind, held, sampler, (*notices,))
