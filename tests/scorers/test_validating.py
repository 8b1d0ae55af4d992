"""Calibration, recent rows, new items, and what `auto` finds on a validation cut."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import evenhand as eh
from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.feedback import Feedback
from evenhand.scorers import SCORERS, Auto, Situation
from evenhand.scorers.validation import Validation
from evenhand.scorers.weighting import later_rows
from tests.scorers.cases import (
    CONTEXTS,
    ITEMS,
    MON,
    all_of,
    guest,
    ids,
    two_camps,
    written,
)

GENERAL = Situation()
RANKERS = ["ease", "als", "item-knn:centred=false", "content"]


def drifting(drift=True, users=400, topics=10, size=30):
    """Everyone takes 12 items of one topic and then 12 of another, or the same in any order."""
    random, rows = np.random.default_rng(0), []
    for user in range(users):
        own = random.choice(topics, 2, replace=False)
        items = np.concatenate([t * size + random.choice(size, 12, replace=False) for t in own])
        rows += zip([user] * 24, items, range(24) if drift else random.permutation(24), strict=True)
    user, item, time = map(np.array, zip(*rows, strict=True))
    feedback = Feedback.of(user, item, np.ones(len(user)), time=time)
    topic = Attribute.of([[f"t{item // size}"] for item in range(topics * size)])
    shape = ids("u", users), ids("i", topics * size)
    return Dataset(*shape, feedback, "count", item_attributes={"topic": topic})


@pytest.mark.parametrize("spec", RANKERS)
def test_calibration_raises_utilities_but_not_a_newcomers(spec):
    data, scorer = two_camps(), SCORERS.parse(spec)
    plain, cubed = (replace(scorer, calibration=power).fit(data) for power in (1, 3))
    own, raised = (fitted.score(all_of(data), GENERAL) for fitted in (plain, cubed))
    assert_allclose(raised[:-1], own[:-1] ** 3, atol=1e-12)
    assert_allclose(raised[-1], own[-1])


@pytest.mark.parametrize("power", [1, 2, 3])
def test_the_power_that_made_the_data_is_found(power):
    random = np.random.default_rng(0)
    utilities = random.random((600, 400))

    @dataclass(frozen=True)
    class Known(eh.Scorer):
        name = "known"

        def score(self, people, situation):
            return utilities[people.user]

    user, item = np.nonzero(random.random(utilities.shape) < 0.3 * utilities**power)
    data = Dataset(ids("u", 600), ids("i", 400), Feedback.of(user, item, 1.0 + 0 * user), "count")
    cut = Validation.of(data, seed=0, most_rows=np.inf)
    assert cut.best_power(cut.fitted(Known(), 0)) == power


def test_a_cut_holds_whole_pairs_out_and_keeps_to_its_size():
    data = drifting()
    rows = data.feedback
    twice = Feedback.of(*(np.tile(c, 2) for c in (rows.user, rows.item, rows.value)))
    cut = Validation.of(replace(data, feedback=twice), seed=0, most_rows=5000)
    taught = cut.train.feedback
    assert not np.isin(taught.user * len(data.items) + taught.item, cut.likes).any()
    assert len(taught) + 2 * len(cut.likes) == 4992
    assert len(cut.likes) / 2496 == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("drift", [True, False])
def test_auto_weighs_recent_rows_only_where_tastes_move(drift):
    scorer, notices = Auto().choose(drifting(drift))
    assert (scorer.recency > 0) == drift
    assert scorer.calibration >= 1
    assert "nDCG@10 on a validation cut" in notices[0]


@pytest.mark.parametrize("spec", RANKERS)
def test_recent_rows_count_more_for_members_and_for_new_histories(spec):
    data = drifting()
    fitted = replace(SCORERS.parse(spec), recency=0.9, calibration=1).fit(data)
    rows = data.feedback.take(data.feedback.user == 0)
    early, late = (rows.item[rows.time == time][0] // 30 for time in (0, 23))
    stored = fitted.score(eh.People.of(data, np.array([0])), GENERAL)
    by_topic = stored.reshape(-1, 30).mean(axis=1)
    assert by_topic[late] > 1.3 * by_topic[early]
    assert_allclose(fitted.score(eh.People.of(data, np.array([0]), {0: rows}), GENERAL), stored)


def test_later_rows_count_ties_and_undated_rows_as_equals():
    rows = Feedback.of([0, 0, 0, 0, 1], range(5), np.ones(5), time=np.array([5, np.nan, 9, 5, 1]))
    data = Dataset(ids("u", 2), ids("i", 5), rows, "count")
    assert later_rows(all_of(data)).tolist() == [1, 3, 0, 1, 0]


@pytest.mark.parametrize("spec", RANKERS[:3])
def test_an_item_with_no_feedback_goes_to_those_who_like_its_kind(spec):
    data, new = two_camps(), ITEMS - 1
    fitted = SCORERS.parse(spec).fit(data)
    utilities = fitted.score(all_of(data), GENERAL)[:-1]
    assert utilities[1::2, new].mean() > 1.3 * utilities[::2, new].mean()
    assert (utilities[1::2, new] > np.median(utilities[1::2, ::2], axis=1)).all()
    assert "items.genre" in fitted.reads()
    bare = SCORERS.parse(spec).fit(replace(data, item_attributes={}, tags=None))
    assert not bare.score(all_of(data), GENERAL)[:-1, new].any()


def test_someone_who_shares_no_item_gets_what_is_popular_among_the_rest():
    rows = [(u, i, 9, 0) for u, own in {"a": "xy", "b": "xz", "c": "pq"}.items() for i in own]
    fitted = eh.Ease().fit(data := written(rows))
    utilities = fitted.score(people := all_of(data), GENERAL)
    assert_allclose(utilities[2, 2:], fitted.score(guest(data, {}), GENERAL)[0, 2:])
    assert fitted.uses_popularity_fallback(people, GENERAL, utilities).tolist() == [0, 0, 1]


def test_ratings_that_reach_a_one_rating_model_through_the_ledger_decide(tmp_path):
    one = pl.DataFrame({"user": ["ana"], "item": ["x"], "rating": [4]})
    data = eh.read(one, items=pl.DataFrame({"item": list("wxyz")}), scale=(1, 5))
    home, names = eh.fit(data).remembering(tmp_path / "ledger.db"), list("abcde")
    for name in names:
        home.rate(name, {"w": 2, "x": 1, "y": 5, "z": 3})
    decision = home.recommend(names, k=2)
    assert [pick.item for pick in decision.items] == ["y", "z"]
    assert not any("no feedback" in notice for notice in decision.notices)


def test_rating_one_item_never_changes_which_rating_serves_another():
    monday_home = CONTEXTS.encode({"day": "mon", "place": "home"})
    sunday_out = CONTEXTS.encode({"day": "sun", "place": "out"})
    rows = [("u", "y", 10, sunday_out), ("u", "y", 0, MON), ("v", "x", 5, 0)]
    asked = {"context": {"day": "sat", "place": "home"}, "only": ["y"]}
    for more in ([], [("u", "x", 5, monday_home)]):
        model = eh.fit(written(rows + more), "given")
        assert model.recommend(["u"], **asked).items[0].utilities == {"u": 1}


def test_a_chance_likeness_to_a_favourite_does_not_put_a_new_item_on_top():
    data = drifting()
    rows, new = data.feedback, 299
    tags = Attribute.of([["rare"] if item in (0, new) else [] for item in range(300)])
    data = replace(data, feedback=rows.take(rows.item != new), item_attributes={}, tags=tags)
    utilities = eh.Ease(calibration=1).fit(data).score(all_of(data), GENERAL)
    fans = utilities[utilities[:, 0] > 0.5]
    assert 0 < fans[:, new].mean() < 0.3 * fans[:, 0].mean()
