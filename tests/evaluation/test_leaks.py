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


def households(items, copied=1.0, summed=False, column="minutes"):
    """Choices that are pure chance, of which members' undated rows hold a share."""
    random, rows, log = np.random.default_rng(0), [], []
    for home in range(100):
        members = [f"u{4 * home + seat}" for seat in range(4)]
        rows += [(m, f"i{i}", 30) for m in members for i in random.choice(items, 15, replace=False)]
        for item in random.integers(items, size=10):
            log.append(("|".join(members), f"i{item}"))
            rows += [(m, f"i{item}", 60) for m in members if random.random() < copied]
    feedback = pl.DataFrame(rows, ["user", "item", column], orient="row")
    if summed:
        feedback = feedback.group_by("user", "item").sum()
    return feedback, pl.DataFrame(log, ["members", "item"], orient="row")


def recall(data, **settings):
    result = evaluate(data, "average", scorer="shares", metrics=[], **settings)
    return result.estimate("average", "recall").mean


@pytest.mark.parametrize("how", [{}, {"summed": True}, {"copied": 0.6}])
def test_chance_choices_that_minutes_include_get_the_recall_of_chance(how):
    feedback, log = households(400, **how)
    assert recall(eh.read(feedback, choices=log)) < 0.04
    assert recall(eh.read(feedback, choices=log, includes_together=False)) > 0.3


def test_nor_do_minutes_give_away_a_test_table():
    feedback, log = households(400)
    assert recall(eh.read(feedback), test=log.gather_every(5)) < 0.04


def test_a_dated_viewing_does_not_give_away_the_same_event_in_a_test_table():
    rows = sample_tables(users=30, items=10, viewings=1000, events=100)["feedback"]
    data = eh.read(rows.drop("session"))
    together = rows.filter(pl.len().over("session") > 1, pl.col("session").is_not_null())
    members = pl.col("user").cast(pl.String).str.join("|").alias("members")
    test = together.group_by("item", "timestamp").agg(members)
    train = evaluate(data, "average", test=test).protocol.train
    assert len(train.feedback) == len(rows) - len(together) < len(rows)


def test_on_a_small_catalogue_the_user_must_say_what_minutes_include():
    feedback, log = households(20)
    with pytest.raises(eh.InputError, match="includes_together=True"):
        recall(eh.read(feedback, choices=log))
    told = [
        recall(eh.read(feedback, choices=log, includes_together=said)) for said in (True, False)
    ]
    assert told[0] == pytest.approx(5 / 20, abs=0.08)
    assert told[1] > 0.5


def test_tags_from_after_the_cut_are_not_trained_on(base_csv):
    given = [("a", "old", 1), ("a", "new", 8), ("b", "new", 9), ("b", "new", 2), ("c", "any", None)]
    data = eh.read(base_csv, tags=pl.DataFrame(given, ["item", "tag", "timestamp"], orient="row"))
    tags = split(data).train.tags
    assert [tags[item] for item in range(3)] == [["old"], ["new"], ["any"]]


@pytest.mark.parametrize("command", ["evaluate", "evaluate --groups random", "audit --by activity"])
def test_testing_on_the_data_itself_leaves_nothing_to_train_on(base_csv, cli, command):
    code, _, err = cli(*command.split(), base_csv, "--test", base_csv)
    assert (code, "nothing is left to train on" in err.lower()) == (2, True)


def test_a_test_table_has_an_encoding_of_its_own(tmp_path):
    rows = "user,item,rating\nzoé,crêpe,5\nbo,crêpe,4\nbo,thé,2\n"
    (tmp_path / "r.csv").write_bytes(rows.encode("cp1252"))
    (tmp_path / "t.csv").write_bytes("user,item,rating\nzoé,thé,5\n".encode())
    data = eh.read(tmp_path / "r.csv", encoding="cp1252")
    train = evaluate(
        data, "average", groups="random:size=2", test=tmp_path / "t.csv"
    ).protocol.train
    assert (train.users.ids, train.items.ids) == (data.users.ids, data.items.ids)
