import numpy as np
import pytest
from scipy import stats

from evenhand.core.groups import Groups
from evenhand.evaluation import intervals
from evenhand.evaluation.intervals import Overlap
from studies.coverage import coverage, drawn, fixed, households


@pytest.mark.parametrize("design", [drawn(300, 4, 400), households, fixed(40, 400, skew=0.5)])
def test_intervals_cover_a_known_truth_where_naive_ones_do_not(design):
    rate, difference, naive = coverage(design, 500)
    assert 0.92 <= rate <= 0.98
    assert 0.92 <= difference <= 0.98
    assert naive < 0.85


def test_the_shortcut_for_very_many_pairs_covers_too(monkeypatch):
    monkeypatch.setattr(intervals, "_MOST_PAIRS", 0)
    assert 0.92 <= coverage(drawn(300, 3, 600), 500)[1] <= 0.98


def test_groups_that_never_overlap_get_students_interval_on_their_means():
    values = np.random.default_rng(0).normal(size=(12, 5)) / 10
    groups = Groups.of([[2 * pair, 2 * pair + 1] for pair in range(12) for _ in range(5)])
    found = Overlap(groups).difference(values.ravel())
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_no_hit_at_all_is_not_certainty():
    found = Overlap.independent(20).mean(np.zeros(20))
    expected = stats.binomtest(0, 20).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-4)


def test_one_group_says_nothing_about_groups_in_general():
    found = Overlap(Groups.of([[0, 1]] * 30)).mean(np.linspace(1, 2, 30), ceiling=3)
    assert (found.low, found.mean, found.high) == pytest.approx((0, 1.5, 3))


def test_a_few_groups_that_agree_prove_nothing():
    assert not Overlap.independent(3).difference(np.ones(3)).excludes_zero
    assert Overlap.independent(30).difference(np.ones(30)).excludes_zero


def test_groups_without_a_value_are_left_out():
    values = np.random.default_rng(0).random(30)
    found = Overlap.independent(40).mean(np.append(values, np.full(10, np.nan)))
    assert found.to_dict() == pytest.approx(Overlap.independent(30).mean(values).to_dict())
    assert set(Overlap.independent(2).mean(np.full(2, np.nan)).to_dict().values()) == {None}
