"""Verdicts in simulation: rare for labels that mean nothing, and sure for a planted bias."""

import numpy as np
import pytest
from scipy.stats import binom

from evenhand.auditing import audit
from evenhand.auditing.means import ExposureShares, Means
from evenhand.auditing.predicting import Predictor
from evenhand.auditing.rating_errors import Predicted
from evenhand.auditing.run import statistics_of_users
from evenhand.auditing.setup import AuditSetup
from evenhand.auditing.shuffling import find, step_down, surprise
from evenhand.core.segments import Segments, segments
from tests.auditing.simulated import predictions, ratings


def halves(inside):
    return Segments("lot", "users", {"in": inside, "out": ~inside}, len(inside))


def alarmed(findings):
    return any(finding.verdict == "disparity" for finding in findings)


def test_step_down_by_its_definition():
    surprises = np.random.default_rng(0).normal(size=(6, 200))
    surprises[:, 0] = [3.1, 0.2, 2.4, 2.5, 1.0, 9.0]
    expected, left, highest = {}, list(np.argsort(-surprises[:, 0])), 0
    while left:
        highest = max(highest, np.mean(surprises[left].max(axis=0) >= surprises[left[0], 0]))
        expected[left.pop(0)] = highest
    assert step_down(surprises) == pytest.approx([expected[n] for n in range(6)])


@pytest.mark.slow
def test_a_random_label_is_seldom_a_disparity(people):
    bench = AuditSetup.of(people, scorer="svd:factors=4", groups="random:n=200")
    statistics = {"users": statistics_of_users(bench, Predictor.of(bench))}
    random, audits = np.random.default_rng(0), 100
    alarms = sum(
        alarmed(find([halves(random.random(160) < 0.3)], statistics, 100, seed))
        for seed in range(audits)
    )
    assert alarms <= binom.ppf(0.95, audits, 0.05)


def test_having_few_ratings_is_not_unfairness():
    data = ratings(people=300)
    rows, few = data.feedback, segments(data, "activity").classes["least-active"]
    beyond = alarms = 0
    for seed in range(100):
        noise = np.random.default_rng(seed).normal(size=len(rows))
        errors = Predicted(rows.user, rows.item, rows.value, rows.value + noise).statistics()[0]
        findings = find([halves(few)], {"users": [errors]}, 100, seed)
        beyond += findings[0].value > findings[0].chance[1]
        alarms += alarmed(findings)
    assert beyond >= 90
    assert alarms <= binom.ppf(0.95, 100, 0.05)


def test_a_planted_bias_is_found_with_its_size(people):
    heads = segments(people, "coin").classes["heads"][people.feedback.user]
    errors = np.random.default_rng(0).normal(0, 0.6, len(heads)) - 0.5 * heads
    result = audit(people, ["coin", "age"], predictions=predictions(people, errors), shuffles=200)
    assert {"value", "under", "mean-error", "mae"} <= {f.measure for f in result.disparities}
    bias = result.finding("mean-error", "heads")
    assert bias.low < -0.5 < bias.high < bias.chance[0]
    assert result.finding("mae", "heads").worse
    # The correction has cost no power, though there are over 60 findings.
    assert bias.p == pytest.approx(1 / 201)


def test_heavy_tailed_measures_hide_less():
    random = np.random.default_rng(0)
    heavy = random.exponential(size=(40, 2001)) ** 2
    clear = np.append(5.5, random.normal(size=2000))
    values = np.vstack([clear, heavy])
    plain = np.abs(values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)
    tamed = np.array([surprise(row, folded=False) for row in values])
    assert step_down(tamed)[0] < 0.1 < 0.2 < step_down(plain)[0]


def test_within_chance_says_how_much_could_hide():
    def hidden(count):
        values = np.random.default_rng(5).normal(size=count)
        means = Means.of(np.arange(count), {"ndcg": values})
        finding = find([halves(np.arange(count) % 2 == 0)], {"users": [means]}, 100, 0)[0]
        assert finding.verdict == "within-chance"
        return finding.could_hide

    assert hidden(30) > 0.6 > 0.2 > hidden(2000)


def test_nine_people_are_too_few_however_large_the_gap():
    for count, verdict in ((9, "too-few"), (10, "disparity")):
        inside = np.arange(200) < count
        means = Means.of(np.arange(200), {"ndcg": 1.0 - inside})
        assert {f.verdict for f in find([halves(inside)], {"users": [means]}, 100, 0)} == {verdict}


def test_a_folded_interval_holds_the_measures_usual_value():
    """Percentiles of resamples would lie above it."""
    random, findings = np.random.default_rng(0), []
    for seed in range(20):
        user, item = np.nonzero(random.random((100, 60)) < 0.1)
        noise = Predicted(user, item, np.zeros(len(user)), random.normal(size=len(user)))
        findings.append(
            find([halves(np.arange(100) < 40)], {"users": noise.statistics()[:1]}, 100, seed)[0]
        )
    usual = np.mean([finding.value for finding in findings])
    assert sum(finding.low < usual < finding.high for finding in findings) >= 18
    assert np.mean([finding.high - finding.low for finding in findings]) < 0.6 * usual


def test_a_small_providers_interval_allows_for_the_hit_that_it_lacks():
    random, items = np.random.default_rng(0), np.arange(1000)
    shares = ExposureShares(
        ("exposure-share",), items, 1 / (1 + items) * (items < 150), np.ones(1000)
    )
    intervals = [shares.observe(random.permutation(1000) < 20, random)[0] for _ in range(200)]
    assert np.mean([seen.low <= 0 <= seen.high for seen in intervals]) >= 0.93
