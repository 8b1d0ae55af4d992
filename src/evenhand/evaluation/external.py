"""Another model's scores count as held out only if it was trained on this evaluation's split.

The user's word is checked twice: the rows that they name must hold nothing that is held out, and
the scores must not behave as if they knew the held-out rows.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.dataset import Dataset, ExternalScores
from evenhand.core.errors import InputError, setting
from evenhand.core.people import People
from evenhand.data.held_out import HeldOut, read_held_out
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer, Situation
from evenhand.splitting.pairs import among, pair_codes
from evenhand.tables.source import TableLike

_CURE = (
    f"Write the training rows with {setting('export_training')}, train the model on those alone, "
    f"and name that file with {setting('trained_on')}, under the same split and seed."
)
_MOSTLY = 0.9
_FEWEST_PEOPLE, _MOST_PEOPLE, _MOST_CELLS = 20, 500, 2**24
_LEAST_LEAD = 0.2
"""In log rank: held-out likes stand about a fifth higher than with a model that never saw them."""
_IMPLAUSIBLE_LEAD = 1.0
_STANDARD_ERRORS = 4


def feedback_frame(data: Dataset) -> pl.DataFrame:
    """The feedback as a table that `read` takes."""
    rows = data.feedback
    columns = {
        "user": pl.Series(data.users.ids, dtype=pl.String).gather(rows.user),
        "item": pl.Series(data.items.ids, dtype=pl.String).gather(rows.item),
    }
    if data.kind != "count":
        columns[data.kind] = pl.Series(rows.value)
    if not np.isnan(rows.time).all():
        columns["timestamp"] = pl.Series(rows.time, nan_to_null=True)
    for axis, dimension in enumerate(data.contexts.dimensions):
        values = pl.Series([None, *dimension.values], dtype=pl.String)
        columns.setdefault(dimension.name, values.gather(data.contexts.digits(rows.context, axis)))
    return pl.DataFrame(columns)


def require_held_out(
    whole: Dataset,
    train: Dataset,
    tested: Callable[[], Ints],
    scorers: Iterable[Scorer],
    trained_on: TableLike | None,
    seed: int,
) -> None:
    """Refuse scorers that rest on another model's output, unless that model saw `train` alone.

    `tested` gives the sorted pairs of user and item that will judge the lists.
    """
    if not any({"scores", "user_vectors"} & set(scorer.reads()) for scorer in scorers):
        if trained_on is not None:
            raise InputError(
                f"{setting('trained_on')} is for another model's {setting('scores')} or vectors, "
                "and none are used here."
            )
        return
    if trained_on is None:
        raise InputError(
            f"The other model may have been trained on what is held out here. {_CURE}", "trained_on"
        )
    pairs = tested()
    _check_rows(whole, train, pairs, _read(trained_on, train))
    _check_scores(train, pairs, seed)


def _read(source: TableLike, train: Dataset) -> HeldOut:
    """An export writes decimal points, whatever the data had."""
    told = {k: v for k, v in train.spelling.get("conventions", {}).items() if k != "decimal"}
    return read_held_out(source, replace(train, spelling={**train.spelling, "conventions": told}))


def _pairs_in(train: Dataset, data: Dataset, users: Ints, items: Ints) -> Ints:
    """Pairs of another data set in the training data's codes; -1 where it lacks the ids."""
    users, items = train.users.find_all(data.users)[users], train.items.find_all(data.items)[items]
    return np.where((users < 0) | (items < 0), -1, pair_codes(train, users, items))


def _check_rows(whole: Dataset, train: Dataset, tested: Ints, given: HeldOut) -> None:
    trained = pair_codes(train, train.feedback.user, train.feedback.item)
    rows = _pairs_in(train, given.data, given.feedback.user, given.feedback.item)
    pairs, counts = np.unique(rows, return_counts=True)
    surplus = counts - (np.searchsorted(trained, pairs, "right") - np.searchsorted(trained, pairs))
    everything = _pairs_in(train, whole, whole.feedback.user, whole.feedback.item)
    held = (among(everything, pairs) | among(tested, pairs)) & (surplus > 0)
    if held.any():
        said = (
            f"Rows that the other model was trained on are held out here: {surplus[held].sum():,}."
        )
        raise InputError(f"{said} {_CURE}", "trained_on")
    if not len(rows) or among(trained, rows).mean() < _MOSTLY:
        said = f"The rows that the other model was trained on are not those of {train.name}."
        raise InputError(f"{said} {_CURE}", "trained_on")


def _check_scores(train: Dataset, tested: Ints, seed: int) -> None:
    """A model either skips the rows that it was trained on, or ranks them far above new ones."""
    rows, items = train.feedback, len(train.items)
    new = tested[~among(pair_codes(train, rows.user, rows.item), tested)]
    users = np.random.default_rng(seed).permutation(np.intersect1d(new // items, rows.user))
    users = np.sort(users[: min(_MOST_PEOPLE, _MOST_CELLS // items)]).astype(np.int32)
    if len(users) < _FEWEST_PEOPLE:
        return
    people, cells = People.of(train, users, {}), pair_codes(train, users[:, None], np.arange(items))
    liked = rows.take(train.likes(rows.value))
    held, old = among(new, cells), among(pair_codes(train, liked.user, liked.item), cells)
    others = ~(held | among(pair_codes(train, rows.user, rows.item), cells))
    theirs = SCORERS.parse("external").fit(train, seed).score(people, Situation())
    scored = ~np.isnan(theirs)
    # A model lists held-out likes more often than other items, unless it knows them as seen.
    known = scored.any(axis=0) & (np.bincount(rows.item, minlength=items) > 0)
    share = (scored & others).sum(axis=1) / (others & known).sum(axis=1).clip(1)
    expected = ((held & known).sum(axis=1) * share.clip(max=1)).sum()
    found = (scored & held).sum()
    skips = found < expected / 2 and found < expected - _STANDARD_ERRORS * np.sqrt(expected)
    if isinstance(train.external, ExternalScores) and skips:
        raise InputError(
            f"The scores skip the held-out likes as if they had been seen: {found:,} have one, "
            f"where chance gives {expected:,.0f}. {_CURE}",
            "scores",
        )
    ours = SCORERS.parse("auto").fit(replace(train, external=None), seed).score(people, Situation())
    # A table of each person's top items cannot rank below its length, so neither may the reference.
    depth = np.maximum((scored & others).sum(axis=1), 1)
    on_held, honest = (_log_ranks(each, held, others, depth) for each in (theirs, ours))
    lead = honest - on_held
    error = lead.std() / np.sqrt(len(lead))
    memorised = _IMPLAUSIBLE_LEAD
    if (with_old := (old & scored).any(axis=1)).mean() > 1 / 2:
        gaps = (on_held - _log_ranks(theirs, old, others, depth))[with_old]
        memorised = min(memorised, float(gaps.mean()) * 2)
    if lead.mean() > max(_LEAST_LEAD, _STANDARD_ERRORS * error, memorised):
        raise InputError(
            f"The other model ranks the held-out likes {np.exp(lead.mean()):.1f} times as high as "
            f"a model that never saw them, as it would rank rows that it was trained on. {_CURE}",
            "trained_on",
        )


def _log_ranks(scores: Floats, wanted: Bools, others: Bools, depth: Ints) -> Floats:
    """Each person's mean log rank of the wanted items among the items that they never met."""
    means = np.zeros(len(scores))
    for person, own in enumerate(np.nan_to_num(scores, nan=-1.0)):
        rivals, values = np.sort(own[others[person]]), own[wanted[person]]
        below = (rivals.searchsorted(values) + rivals.searchsorted(values, "right")) / 2
        ranks = np.minimum(len(rivals) - below, depth[person])
        means[person] = np.log1p(ranks).sum() / max(len(ranks), 1)
    return means
