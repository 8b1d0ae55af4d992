"""Each statistic against its definition, written out slowly."""

import itertools
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import ndcg_score, roc_auc_score

import evenhand as eh
from evenhand.auditing import audit, parity
from evenhand.auditing.means import Means
from evenhand.auditing.minorities import Minorities
from evenhand.auditing.predicting import Predictor
from evenhand.auditing.process import auc
from evenhand.auditing.providers import Exposure
from evenhand.auditing.setup import AuditSetup
from evenhand.core.groups import Groups
from evenhand.core.people import People
from evenhand.core.segments import segments
from evenhand.engine.decide import decide
from evenhand.scorers.base import Situation
from tests.auditing.blocks import PENALTIES, five_measures
from tests.auditing.simulated import labelled, predictions


def test_the_worked_values(base_csv):
    data = eh.read(base_csv, users=pl.DataFrame({"user": [1, 2], "gender": ["F", "M"]}))
    table = {"user": [1, 1, 2, 2], "item": list("abab"), "rating": [4.0, 1.0, 4.0, 2.5]}
    result = audit(
        data, "gender", predictions=pl.DataFrame(table | {"prediction": [3.5, 2, 4.5, 3]})
    )
    assert [result.finding(name, "F").value for name in PENALTIES] == [0.75, 0.25, 0.25, 0.5, 1]
    assert {finding.verdict for finding in result.findings} == {"too-few"}


def test_the_five_measures_leave_out_the_unknown(people):
    random, rows = np.random.default_rng(0), people.feedback
    side = random.choice(["a", "b", "c", ""], 160)
    errors = random.normal(0.1, 1, len(rows))
    table = predictions(people, errors)
    result = audit(labelled(people, side=side), "side", predictions=table, shuffles=100)
    rated, predicted = np.full((2, 160, 80), np.nan)
    rated[rows.user, rows.item], predicted[rows.user, rows.item] = rows.value, rows.value + errors
    for name, inside, pool in (
        ("a", side == "a", side != ""),
        ("unknown", side == "", side != "?"),
    ):
        expected = five_measures(predicted, rated, ~np.isnan(rated) & pool[:, None], inside)
        found = {measure: result.finding(measure, name).value for measure in PENALTIES}
        assert found == pytest.approx(expected)
        assert found["value"] == pytest.approx(found["under"] + found["over"])


def test_ndcg_of_predictions_shares_tied_ranks(people):
    rows = people.feedback
    table = predictions(people, np.random.default_rng(1).integers(-2, 3, len(rows)))
    finding = audit(people, "coin", predictions=table, shuffles=100, k=3).finding("ndcg", "heads")
    scores = []
    for user in np.flatnonzero(segments(people, "coin").classes["heads"]):
        own = rows.user == user
        if (liked := rows.value[own] >= 4).any():
            guessed = table["prediction"].to_numpy()[own]
            scores.append(ndcg_score([[*liked, 0]], [[*guessed, -99]], k=3))
    assert finding.own == pytest.approx(np.mean(scores))


def test_the_interval_of_a_gap_in_means_is_close_to_welchs():
    random = np.random.default_rng(2)
    inside = np.arange(500) < 120
    values = random.normal(0.3 * inside, 1 + inside)
    (seen,) = Means.of(np.arange(500), {"ndcg": values}).observe(inside, random)
    welch = stats.ttest_ind(values[inside], values[~inside], equal_var=False).confidence_interval()
    assert (seen.low, seen.high) == pytest.approx(welch, abs=0.005)


@pytest.mark.parametrize(("measure", "shape"), [("minority-ndcg", float), ("group-parity", abs)])
def test_gaps_inside_groups(measure, shape):
    random = np.random.default_rng(3)
    groups = Groups.of(
        [random.choice(30, random.integers(1, 7), replace=False) for _ in range(200)]
    )
    values = np.where(
        random.random(len(groups.members)) < 0.2, np.nan, random.random(len(groups.members))
    )
    inside, known, gaps = random.random(30) < 0.3, np.arange(30) > 2, []
    for group in range(200):
        seats = [s for s in np.flatnonzero(groups.owners == group) if known[groups.members[s]]]
        sides = [[s for s in seats if inside[groups.members[s]] == side] for side in (True, False)]
        own, others = ([values[s] for s in side if not np.isnan(values[s])] for side in sides)
        if own and others and len(sides[0]) < len(sides[1]):
            gaps.append(shape(np.mean(own) - np.mean(others)))
    statistic = Minorities((measure,), groups, values).among(known)
    labels = inside[statistic.units]
    assert statistic.draw(1.0 * labels[:, None])[0, 0, 0] == pytest.approx(np.mean(gaps))
    (seen,) = statistic.observe(labels, random)
    assert seen.low < np.mean(gaps) < seen.high


def test_group_parity_by_its_three_equations(people):
    bench = AuditSetup.of(people, scorer="svd:factors=4", groups="random:n=30")
    predictor, held = Predictor.of(bench), bench.held
    statistic = predictor.group_parity()
    predicted = predictor.scorer.predict(People.of(bench.train, np.arange(160)), Situation())
    expected = []
    for members in statistic.groups.members.reshape(-1, 4):
        joint = predicted[members].mean(axis=0)
        misses = [(held.value - joint[held.item])[held.user == user] for user in members]
        dev = {u: miss.mean() for u, miss in zip(members, misses, strict=True) if len(miss)}
        for u in members:
            gaps = [abs(dev[u] - dev[v]) for v in dev if v != u and u in dev]
            expected.append(min(gaps, default=np.nan))
    np.testing.assert_allclose(statistic.values, expected, atol=1e-9)


def test_agreeing_groups_have_positive_correlations(people):
    rated = np.full((160, 80), np.nan)
    rated[people.feedback.user, people.feedback.item] = people.feedback.value
    groups = parity.agreeing_groups(people, np.arange(160), 3, 40, seed=0)
    assert len(groups) >= 30
    for members in groups.members.reshape(-1, 3):
        for one, other in itertools.combinations(rated[members], 2):
            both = ~np.isnan(one + other)
            assert np.corrcoef(one[both], other[both])[0, 1] > 0


def test_exposure():
    exposure = Exposure.of(np.array([[0, 1, 2], [0, -1, -1]]), np.array([3, 3, 0, 1]), 4)
    gets = np.array([2, 1 / np.log2(3), 0.5, 0])
    tail = np.array([False, False, True, True])
    assert exposure.summary(tail) == pytest.approx(
        {
            "gini": np.abs(gets - gets[:, None]).mean() / (2 * gets.mean()),
            "coverage": 0.75,
            "long_tail_exposure": 0.5 / gets.sum(),
            "long_tail_likes": 0.5,
        }
    )
    gaps = [each.draw(np.array([[0.0], [0], [0], [1]]))[0, 0, 0] for each in exposure.statistics()]
    assert gaps == pytest.approx([-0.25, -0.5])


def test_auc():
    random = np.random.default_rng(4)
    scores, positive = random.integers(5, size=60).astype(float), random.random(60) < 0.4
    assert auc(scores, positive) == pytest.approx(roc_auc_score(positive, scores))


@pytest.mark.parametrize("scorer", ["svd:factors=4", "user-knn", "fair-mf:by=coin,steps=5"])
def test_held_out_predictions_are_the_scorers_own(people, scorer):
    predictor = Predictor.of(AuditSetup.of(people, scorer=scorer))
    rows, everyone = predictor.held_out(), People.of(predictor.setup.train, np.arange(160))
    table = predictor.scorer.predict(everyone, Situation())
    assert len(rows.user) == len(predictor.setup.held)
    np.testing.assert_allclose(rows.prediction, table[rows.user, rows.item], atol=1e-9)


def test_shortlists_change_no_finding(monkeypatch):
    data = eh.sample(users=80, items=1500, viewings=12_000, events=300)
    settings = {"scorer": "als:factors=8", "groups": "random:n=100", "shuffles": 100}
    whole = audit(data, ["gender", "popularity"], **settings).to_frame()
    monkeypatch.setattr("evenhand.engine.panels.LARGE_CATALOGUE", 100)
    monkeypatch.setattr("evenhand.engine.attempts.decide", counted := Mock(wraps=decide))
    assert_frame_equal(audit(data, ["gender", "popularity"], **settings).to_frame(), whole)
    assert sum(len(call.args[1]) for call in counted.call_args_list) < 90
