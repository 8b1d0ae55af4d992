from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.core.groups import Groups
from evenhand.core.merging import fingerprints
from evenhand.splitting.splits import split


@pytest.fixture(scope="module")
def panel():
    return eh.sample(users=40, items=12, viewings=1500, events=150)


def pairs(rows):
    return set(zip(rows.user.tolist(), rows.item.tolist(), strict=True))


def seats(choices):
    groups = choices.groups
    return set(zip(groups.members.tolist(), choices.item[groups.owners].tolist(), strict=True))


def test_one_cut_in_time_holds_for_everyone():
    rows = {"user": ["u1", "u1", "u2", "u2"], "item": list("azzb"), "timestamp": [1, 2, 100, 101]}
    parts = split(eh.read(pl.DataFrame(rows)), share=0.5)
    assert sorted(parts.train.feedback.time) == [1, 2]
    assert sorted(parts.feedback.time) == [100, 101]
    assert len(parts.users) == 0


@pytest.mark.parametrize("of", ["feedback", "choices"])
def test_every_training_time_precedes_every_test_time(panel, of):
    parts = split(panel, of=of)
    latest = max(parts.train.feedback.time.max(), parts.train.choices.groups.time.max())
    assert latest < min(parts.feedback.time.min(), parts.choices.groups.time.min())
    assert len(getattr(parts, of)) == pytest.approx(0.2 * len(getattr(panel, of)), abs=3)


def test_at_random_a_user_and_item_fall_on_one_side(panel):
    parts = split(panel, "random")
    assert len(pairs(parts.feedback)) == round(0.2 * len(pairs(panel.feedback)))
    assert not pairs(parts.feedback) & (pairs(parts.train.feedback) | seats(parts.train.choices))
    assert len(parts.feedback) + len(parts.train.feedback) == len(panel.feedback)


def test_a_held_out_session_takes_its_feedback_rows_with_it(panel):
    parts = split(panel, "random", of="choices")
    assert (parts.feedback.choice >= 0).sum() == len(parts.choices.groups.members)
    rows = parts.train.feedback.take(parts.train.feedback.choice >= 0)
    assert len(rows) == len(parts.train.choices.groups.members)
    assert (parts.train.choices.item[rows.choice] == rows.item).all()


def test_choices_that_copy_the_ratings_take_those_ratings_with_them():
    rated = [(f"u{n % 6}", f"i{n}", 5) for n in range(60)]
    feedback = pl.DataFrame(rated, ["user", "item", "rating"], orient="row")
    choices = feedback.select("item", "rating", members=pl.col("user") + "|host")
    parts = split(eh.read(feedback, choices=choices), of="choices")
    assert len(parts.choices) == 12
    assert not set(parts.choices.item) & set(parts.train.feedback.item)
    parts = split(eh.read(feedback, choices=choices), of="feedback")
    assert not set(parts.feedback.item) & set(parts.train.choices.item)


def test_whole_groups_can_be_held_out(panel):
    parts = split(panel, "random", of="groups")
    assert len(parts.choices)
    assert not set(fingerprints(parts.choices.groups)) & set(
        fingerprints(parts.train.choices.groups)
    )


def test_opinions_of_held_out_pairs_leave_training(base_csv):
    rows = pl.read_csv(base_csv)
    opinions = rows.select("user", "item", feature=pl.lit("plot"), sentiment=pl.lit(1.0))
    parts = split(eh.read(base_csv, opinions=opinions), "random")
    assert pairs(parts.train.opinions) == pairs(parts.train.feedback) != pairs(parts.feedback)


def test_the_seed_decides_and_the_order_of_the_log_does_not(panel):
    unlinked = replace(
        panel, feedback=replace(panel.feedback, choice=panel.feedback.choice * 0 - 1)
    )
    backwards = replace(unlinked, choices=panel.choices.take(np.arange(len(panel.choices))[::-1]))

    def held(data, seed):
        return sorted(split(data, "random", of="choices", seed=seed).choices.groups.time)

    assert held(unlinked, 0) == held(backwards, 0) != held(unlinked, 1)


def test_a_split_by_time_needs_times():
    data = eh.read(pl.DataFrame({"user": list("aab"), "item": list("xyx"), "timestamp": [5] * 3}))
    assert split(data).kind == "random"
    with pytest.raises(eh.InputError, match="split='random'"):
        split(data, "time")


def test_a_fingerprint_is_of_the_set_of_members():
    prints = fingerprints(Groups.of([[0, 3], [3, 0], [1, 2], [3], [0, 1, 2]]))
    assert prints[0] == prints[1]
    assert len(set(prints)) == 4


@pytest.mark.parametrize("of", ["feedback", "choices"])
def test_the_latest_fifth_of_each_user_or_group_is_held_out(panel, of):
    def times(rows):
        owners, when = (
            (rows.user, rows.time)
            if of == "feedback"
            else (fingerprints(rows.groups), rows.groups.time)
        )
        return {owner: sorted(when[owners == owner]) for owner in set(owners.tolist())}

    parts = split(panel, "latest", of=of)
    held, trained = times(getattr(parts, of)), times(getattr(parts.train, of))
    for owner, own in times(getattr(panel, of)).items():
        kept = len(own) - max(1, round(0.2 * len(own))) if len(own) > 1 else 1
        assert (trained[owner], held.get(owner, [])) == (own[:kept], own[kept:])
    assert not parts.train.feedback.choice.max() >= len(parts.train.choices)


def test_among_the_latest_equal_times_go_by_lot_and_undated_rows_stay():
    rows = [(f"u{u}", f"i{i}", 5, 100 + u if i else None) for u in range(200) for i in range(6)]
    data = eh.read(pl.DataFrame(rows, ["user", "item", "rating", "timestamp"], orient="row"))
    counts = np.bincount(split(data, "latest").feedback.item)
    assert (counts[0], counts.sum()) == (0, 200)
    assert counts[1:].min() > 20
