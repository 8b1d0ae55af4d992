"""Lists must not depend on what was held out. Measures of predicted utilities show any change."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.data.sample import sample_tables
from evenhand.evaluation import evaluate, protocol
from evenhand.splitting.splits import split

SETTINGS = [
    {"strategies": ["fargo", "learned"], "fill": "combined:scope=all"},
    {"strategies": ["expertise"], "fill": "popular:scope=all"},
    {"strategies": ["fargo"], "scorer": "ease", "groups": "similar:size=3,n=40", "seen": "keep"},
]


@pytest.fixture(scope="module")
def twins():
    """The same past, with two different futures."""
    rows = sample_tables(users=30, items=10, viewings=1000, events=100)["feedback"]
    data = eh.read(rows)
    future = pl.col("timestamp") >= max(split(data, of=of).cut for of in ("feedback", "choices"))
    item = pl.col("item").cast(pl.String)
    changed = rows.with_columns(item=pl.when(future).then(item.first()).otherwise(item))
    return data, eh.read(changed)


def unmoved(twins, settings):
    one, other = (evaluate(data, k=2, **settings) for data in twins)
    label = one.baseline
    assert one.estimate(label, "recall").mean != other.estimate(label, "recall").mean
    return all(
        np.array_equal(np.sort(values), np.sort(other.scores.values[run][name]), equal_nan=True)
        for run, measured in one.scores.values.items()
        for name, values in measured.items()
        if not one.scores.metrics[name].coupled
    )


@pytest.mark.parametrize("settings", SETTINGS)
def test_nothing_held_out_reaches_a_list(twins, settings):
    assert unmoved(twins, settings)


@pytest.mark.parametrize(
    ("settings", "table"), [(SETTINGS[0], "choices"), *((each, "feedback") for each in SETTINGS)]
)
def test_the_check_fails_when_held_out_rows_are_let_in(twins, settings, table, monkeypatch):
    def leaky(data, *arguments, **options):
        parts, rows = split(data, *arguments, **options), getattr(data, table)
        if table == "feedback":
            rows = replace(rows, choice=np.full_like(rows.choice, -1))
        return replace(parts, train=replace(parts.train, **{table: rows}))

    monkeypatch.setattr(protocol, "split", leaky)
    assert not unmoved(twins, settings)


@pytest.mark.parametrize("own", [3, 30])
def test_undated_copies_of_choices_leave_training_however_much_else_members_have(own):
    random, rows, log = np.random.default_rng(0), [], []
    for group in range(40):
        members, items = [f"{group}{seat}" for seat in "abc"], random.permutation(500).tolist()
        log += [("|".join(members), item) for item in items[:5]]
        rows += [(member, item) for member in members for item in items[: 5 + own]]
    choices = pl.DataFrame(log, ["members", "item"], orient="row")
    data = eh.read(pl.DataFrame(rows, ["user", "item"], orient="row"), choices=choices)
    parts = split(data, of="choices")
    known = set(zip(parts.train.feedback.user, parts.train.feedback.item, strict=True))
    held = parts.choices.groups
    assert not known & set(zip(held.members, parts.choices.item[held.owners], strict=True))
    assert len(parts.feedback) == len(held.members) > 0
