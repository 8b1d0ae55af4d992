"""Hold part of a data set out, so that nothing fitted on the rest can have seen it."""

import typing
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, TypeAlias, cast
from zoneinfo import ZoneInfo

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, offsets_of, owners_of
from evenhand.core.dataset import Choices, Dataset, Opinions
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.feedback import Feedback
from evenhand.core.lazy import cached_property
from evenhand.core.merging import fingerprints
from evenhand.splitting.leakage import Leakage
from evenhand.splitting.pairs import marked, pair_codes

SplitKind: TypeAlias = Literal["time", "latest", "random"]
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

    @cached_property
    def users(self) -> Ints:
        """The users who have feedback on both sides."""
        trained = np.diff(self.train.user_offsets) > 0
        return np.flatnonzero(trained & marked(self.feedback.user, len(trained))).astype(np.int32)

    def describe(self) -> str:
        """How rows were held out, as the end of a sentence."""
        if self.kind == "latest":
            return f"as each {'group' if len(self.choices) else 'user'}'s latest"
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

    "time" makes one cut for feedback, choices and tags. "latest" holds out the latest share of each
    user's rows, or of each group's choices. Under both, undated rows stay in training. At random,
    all rows of one user and item fall on one side, and `of="groups"` keeps each group's
    choices together.

    Whatever repeats a held-out row leaves training with it: the feedback that came out of a
    choice, a user's choice of a held-out item, and opinions of it.
    """
    if kind not in (None, *typing.get_args(SplitKind)):
        raise InputError(f"{setting('split')} is time, latest or random, not {quoted(kind)}.")
    rows, choices = data.feedback, data.choices
    # A community's rows are only learned from, so they all stay in training.
    own = slice(None) if data.is_member.all() else data.is_member[rows.user]
    times = rows.time[own] if of == "feedback" else choices.groups.time
    cut = None if kind == "random" else _cut(times, share)
    if cut is None and kind in ("time", "latest"):
        raise InputError(
            f"A split by time needs at least two different timestamps in the "
            f"{'feedback' if of == 'feedback' else 'choices'} of {data.name}. "
            f"Use {setting('split', 'random')}.",
        )
    kind = kind or ("random" if cut is None else "time")
    held_rows, held_choices = (np.zeros(len(table), np.bool_) for table in (rows, choices))
    if kind == "time" and cut is not None:
        held_rows[own], held_choices = rows.time[own] >= cut, choices.groups.time >= cut
    elif of == "feedback":
        pairs = pair_codes(data, rows.user[own], rows.item[own])
        held_rows[own] = _held(kind, rows.user[own], pairs, times, share, seed)
    else:
        who = fingerprints(choices.groups)
        units = who if of == "groups" else choice_units(choices)
        held_choices = _held(kind, who, units, times, share, seed)
    gone_rows = held_rows
    if held_choices.any():
        # Whatever came after a choice that a cut holds out is held out already.
        gone_rows = held_rows | Leakage(data).of(np.flatnonzero(held_choices), later=kind != "time")
    gone_choices = held_choices | _choices_behind(data, held_rows, by_time=kind == "time")
    gone_choices |= marked(rows.choice[gone_rows], len(choices))
    train = without_rows(data, gone_rows, gone_choices)
    if kind == "time" and cut is not None:
        train = _tagged_before(train, cut)
    return Split(
        train,
        rows.take(held_rows if kind == "time" else gone_rows),
        choices.take(np.flatnonzero(held_choices)),
        kind,
        cut if kind == "time" else None,
    )


def _choices_behind(data: Dataset, held_rows: Bools, by_time: bool) -> Bools:
    """Choices from a table of their own that may be the very event behind a held-out row.

    After a cut in time, only undated ones can be.
    """
    rows, choices, groups = data.feedback, data.choices, data.choices.groups
    doubtful = np.isnan(groups.time) | (not by_time)
    if doubtful.any() and held_rows.any():
        doubtful &= ~marked(rows.choice, len(choices))
        held_pairs = pair_codes(data, rows.user[held_rows], rows.item[held_rows])
        repeats = np.isin(pair_codes(data, groups.members, choices.item[groups.owners]), held_pairs)
        return doubtful & marked(groups.owners[repeats], len(choices))
    return np.zeros(len(choices), dtype=np.bool_)


def _cut(times: Floats, share: float) -> float | None:
    """The time from which a share is held out. At least the earliest rows stay behind."""
    import polars as pl

    dated = pl.Series(times).drop_nans()
    if not len(dated) or (first := dated.min()) == dated.max():
        return None
    place = len(dated) - max(1, round(share * len(dated)))
    cut = dated.quantile(place / (len(dated) - 1), "nearest")
    return cast("float", cut if cut != first else dated.filter(dated > first).min())


def _held(
    kind: SplitKind, owners: Ints, units: Ints, times: Floats, share: float, seed: int
) -> Bools:
    """Which rows to hold out. A unit's rows fall on one side, unless their times part them."""
    if (units[1:] >= units[:-1]).all():
        unit = np.cumsum(np.diff(units, prepend=units[:1]) != 0)
    else:
        unit = np.unique(units, return_inverse=True)[1]
    count = int(unit.max(initial=-1)) + 1
    lots = np.random.default_rng(seed).permutation(count)[unit]
    if kind == "random":
        return np.asarray(lots < min(max(1, round(share * count)), count - 1))
    return _latest(owners, times, lots, share)


def _latest(owners: Ints, times: Floats, lots: Ints, share: float) -> Bools:
    """The latest share of each owner's dated rows: at least one, and never all.

    People often rate many items in one second. Lots order those, so that ids do not.
    """
    dated = np.flatnonzero(~np.isnan(times))
    order = dated[np.lexsort((lots[dated], times[dated], owners[dated]))]
    opens = np.append(True, np.diff(owners[order]) != 0)
    starts = np.flatnonzero(opens)
    sizes = np.diff(starts, append=len(order))
    # Rows with the same owner, time and lot are copies, and share a rank.
    rank = np.cumsum(
        opens | np.append(True, (np.diff(times[order]) != 0) | (np.diff(lots[order]) != 0))
    )
    wanted = np.clip(np.round(share * sizes).astype(np.int64), 1, sizes)
    first_held = np.maximum(rank[starts + sizes - wanted], rank[starts] + 1)
    return marked(order[rank >= first_held.repeat(sizes)], len(times))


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
    renumbered = np.full(len(choices) + 1, -1, dtype=np.int32)
    renumbered[kept] = np.arange(len(kept))
    left = rows.take(~gone_rows)
    return replace(
        data,
        feedback=replace(left, choice=renumbered[left.choice]),
        choices=choices.take(kept),
        opinions=_opinions_without(data, gone_rows),
    )


def _tagged_before(data: Dataset, cut: float) -> Dataset:
    """Without the tags that items were first given from the cut on."""
    if data.tags is None or data.tag_times is None:
        return data
    tags, kept = data.tags, ~(data.tag_times >= cut)
    sizes = np.bincount(owners_of(tags.offsets)[kept], minlength=len(data.items))
    earlier = replace(tags, offsets=offsets_of(sizes), codes=tags.codes[kept])
    return replace(data, tags=earlier, tag_times=data.tag_times[kept])


def _opinions_without(data: Dataset, gone_rows: Bools) -> Opinions | None:
    if (said := data.opinions) is None:
        return None
    pairs = pair_codes(data, data.feedback.user[gone_rows], data.feedback.item[gone_rows])
    kept = ~np.isin(pair_codes(data, said.user, said.item), pairs)
    return Opinions(
        said.features, said.user[kept], said.item[kept], said.feature[kept], said.sentiment[kept]
    )
