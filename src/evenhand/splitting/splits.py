"""Hold part of a data set out, so that nothing fitted on the rest can have seen it."""

import typing
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.dataset import Choices, Dataset, Opinions
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.feedback import Feedback
from evenhand.core.merging import fingerprints as fingerprints
from evenhand.splitting.leakage import Leakage

SplitKind: TypeAlias = Literal["time", "random"]
Target: TypeAlias = Literal["feedback", "choices", "groups"]

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    train: Dataset
    """It keeps every id, so its indices are those of the held-out rows."""
    feedback: Feedback
    choices: Choices
    kind: SplitKind
    cut: float | None
    """In a split by time, the first moment that is held out."""

    @property
    def users(self) -> Ints:
        """The users who have feedback on both sides."""
        return np.intersect1d(self.train.feedback.user, self.feedback.user)

    def describe(self) -> str:
        """How rows were held out, as the end of a sentence."""
        if self.cut is None:
            return "at random"
        when = datetime.fromtimestamp(self.cut, ZoneInfo(self.train.contexts.timezone))
        return f"by one cut in time, at {when:%Y-%m-%d %H:%M %Z}"


def split(
    data: Dataset,
    kind: SplitKind | None = None,
    *,
    of: Target = "feedback",
    share: float = HELD_OUT_SHARE,
    seed: int = 0,
) -> Split:
    """Hold out a share of the feedback or of the group choices; by time where they have times.

    A cut in time applies to both tables, and undated rows stay in training. At random, all rows of
    one user and item fall on one side. Whatever repeats a held-out row leaves training with it:
    the feedback that came out of a choice, a user's choice of a held-out item, and opinions of it.
    With `of="groups"`, a random split keeps all the choices of one set of members together.
    """
    if kind not in (None, *typing.get_args(SplitKind)):
        raise InputError(f"The split is time or random, not {quoted(kind)}.")
    rows, choices = data.feedback, data.choices
    cut = None
    if kind != "random":
        cut = _cut(rows.time if of == "feedback" else choices.groups.time, share)
    if cut is not None:
        held_rows, held_choices = rows.time >= cut, choices.groups.time >= cut
    elif kind == "time":
        raise InputError(
            f"A split by time needs at least two different timestamps in the "
            f"{'feedback' if of == 'feedback' else 'choices'} of {data.name}. "
            f"Use {setting('split', 'random')}."
        )
    elif of == "feedback":
        held_rows = _drawn(pair_codes(data, rows.user, rows.item), share, seed)
        held_choices = np.zeros(len(choices), dtype=np.bool_)
    else:
        held_rows = np.zeros(len(rows), dtype=np.bool_)
        units = fingerprints(choices.groups) if of == "groups" else choice_units(choices)
        held_choices = _drawn(units, share, seed)
    gone_rows = held_rows
    if held_choices.any():
        # Whatever came after a choice that a cut holds out is held out already.
        gone_rows = held_rows | Leakage(data).of(np.flatnonzero(held_choices), later=cut is None)
    # A choice from a table of its own may be the very event behind a held-out feedback row,
    # unless its time shows that it came first.
    doubtful = np.isnan(choices.groups.time) | (cut is None)
    doubtful &= ~np.isin(np.arange(len(choices)), rows.choice)
    held_pairs = pair_codes(data, rows.user[held_rows], rows.item[held_rows])
    groups = choices.groups
    repeats = np.isin(pair_codes(data, groups.members, choices.item[groups.owners]), held_pairs)
    gone_choices = held_choices.copy()
    gone_choices[groups.owners[repeats & doubtful[groups.owners]]] = True
    gone_choices[rows.choice[gone_rows & (rows.choice >= 0)]] = True
    return Split(
        without_rows(data, gone_rows, gone_choices),
        rows.take(gone_rows if cut is None else held_rows),
        choices.take(np.flatnonzero(held_choices)),
        "random" if cut is None else "time",
        cut,
    )


def pair_codes(data: Dataset, users: Ints, items: Ints) -> Ints:
    """One number for each user and item, in the order of feedback rows."""
    return users.astype(np.int64) * len(data.items) + items


def _cut(times: Floats, share: float) -> float | None:
    dated = np.sort(times[~np.isnan(times)])
    if not len(dated) or dated[0] == dated[-1]:
        return None
    place = len(dated) - max(1, round(share * len(dated)))
    return float(dated[max(place, int(np.searchsorted(dated, dated[0], side="right")))])


def _drawn(units: Ints, share: float, seed: int) -> Bools:
    """Rows with the same unit are drawn together, and at least one unit stays behind."""
    distinct, unit = np.unique(units, return_inverse=True)
    wanted = min(max(1, round(share * len(distinct))), len(distinct) - 1)
    return np.asarray((np.random.default_rng(seed).permutation(len(distinct)) < wanted)[unit])


def choice_units(choices: Choices) -> Ints:
    """A number for each row of the log, shared by rows that must fall on one side of a split.

    Those are one group's ratings of one item. The numbers do not depend on row order.
    """
    who, groups = fingerprints(choices.groups), choices.groups
    order = np.lexsort((groups.time, groups.context, choices.rating, choices.item, who))
    opens = np.isnan(choices.rating[order])
    opens[1:] |= (who[order][1:] != who[order][:-1]) | (np.diff(choices.item[order]) != 0)
    units = np.empty(len(order), dtype=np.int64)
    units[order] = np.cumsum(opens)
    return units


def without_rows(data: Dataset, gone_rows: Bools, gone_choices: Bools) -> Dataset:
    """The data without some feedback, the opinions that came with it, and some choices."""
    rows, choices, kept = data.feedback, data.choices, np.flatnonzero(~gone_choices)
    held_pairs = pair_codes(data, rows.user[gone_rows], rows.item[gone_rows])
    renumbered = np.full(len(choices) + 1, -1, dtype=np.int32)
    renumbered[kept] = np.arange(len(kept))
    left = rows.take(np.flatnonzero(~gone_rows))
    return replace(
        data,
        feedback=replace(left, choice=renumbered[left.choice]),
        choices=choices.take(kept),
        opinions=_opinions_without(data, held_pairs),
    )


def _opinions_without(data: Dataset, pairs: Ints) -> Opinions | None:
    if (said := data.opinions) is None:
        return None
    kept = ~np.isin(pair_codes(data, said.user, said.item), pairs)
    return Opinions(
        said.features, said.user[kept], said.item[kept], said.feature[kept], said.sentiment[kept]
    )
