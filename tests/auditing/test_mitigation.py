import json

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.auditing import mitigate
from evenhand.auditing.mitigation.weights import beyond_noise, halves_of, outnumbering
from evenhand.auditing.setup import AuditSetup
from evenhand.batching import batch
from evenhand.core.segments import segments
from evenhand.evaluation.intervals import Estimate
from tests.auditing.simulated import labelled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def requests(people):
    random = np.random.default_rng(9)
    members = ["|".join(random.choice(people.users.ids, 3, replace=False)) for _ in range(150)]
    return pl.DataFrame({"group": list(map(str, range(151))), "members": [*members, "nobody"]})


def lists_of(frame):
    return dict(frame.drop_nulls("item").group_by("group").agg("item").iter_rows())


@pytest.mark.parametrize("strategy", ["average", "balanced", "fargo"])
def test_weights_close_the_gap_for_other_people_and_work_in_recommend(camps, requests, strategy):
    fix = mitigate(camps, "weights", "taste", strategy=strategy)
    gap = fix.changes["minority-satisfaction"]
    assert fix.trial.targets["users"].segment == "odd"
    assert gap.before < 0 < gap.low
    assert abs(gap.after) < abs(gap.before)
    reranked = lists_of(fix.rerank(requests))
    assert reranked != lists_of(batch(fix.model, requests, strategy=strategy))
    for group, written in requests.head(20).iter_rows():
        members = written.split("|")
        pick = fix.model.recommend(members, weights=fix.weights(members), strategy=strategy)
        assert [entry.item for entry in pick.items] == reranked[group]


def test_weights_are_judged_on_people_they_were_not_fitted_on(people):
    divided = segments(people, "taste")
    odd = divided.classes["odd"]
    bench = AuditSetup.of(people)
    fitting, judging = (outnumbering(bench, half, odd) for half in halves_of(bench, divided))
    assert not set(fitting.members) & set(judging.members)
    assert (odd[judging.members].reshape(-1, 4).sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("gap", "left"), [((-0.04, -0.08, 0), -0.03), ((-0.01, -0.05, 0.03), 0), ((-1, -1, -1), -1)]
)
def test_a_weight_is_not_fitted_to_noise(gap, left):
    assert beyond_noise(Estimate(*gap)) == pytest.approx(left)


def test_cp_gives_a_batch_its_share_of_exposure(people, requests):
    fix = mitigate(people, "cp:share=0.8", ["popularity", "taste"], strategy="average")
    assert fix.changes["exposure"].before < 0.7 < 0.8 <= fix.changes["exposure"].after < 0.82
    assert fix.changes["satisfaction-gap"].helped
    frame = fix.rerank(requests)
    assert frame["error"].count() == 1
    assert lists_of(frame) == lists_of(fix.rerank(requests.reverse()))
    frame = frame.drop_nulls("item")
    tail = segments(people, "popularity").classes["long-tail"][people.items.find_all(frame["item"])]
    assert 0.8 <= np.average(tail, weights=1 / np.log2(1 + frame["rank"].to_numpy())) < 0.82


def test_cp_changes_nothing_where_the_goal_is_met(people, requests):
    fix = mitigate(people, "cp:share=0", "popularity")
    assert "already has" in fix.description
    assert fix.rerank(requests).equals(batch(fix.model, requests))


@pytest.mark.parametrize("strategy", ["balanced", "least-misery", "gfar"])
def test_calibration_spares_the_worst_off(people, requests, strategy):
    fix = mitigate(people, "calibrated:strength=0.6", strategy=strategy)
    assert fix.changes["miscalibration"].high < 0
    worst = fix.changes["min-satisfaction"]
    assert worst.after >= 0.95 * worst.before
    members = dict(requests.iter_rows())
    for group, items in lists_of(fix.rerank(requests)).items():
        rows = np.isin(people.feedback.user, people.users.find_all(members[group].split("|")))
        assert len(set(items)) == 5
        assert not np.isin(people.items.find_all(items), people.feedback.item[rows]).any()


def test_short_lists_stay_short_and_eligible(people, requests):
    only = ["item-00070", "item-00071", "item-00072"]
    for method, by in (("calibrated:strength=1", ()), ("cp:share=0.9", "genre")):
        fix = mitigate(people, method, by, only=only)
        plain = lists_of(batch(fix.model, requests, only=only))
        assert {g: set(i) for g, i in lists_of(fix.rerank(requests)).items()} == {
            g: set(i) for g, i in plain.items()
        }


def test_fair_mf_is_set_against_no_penalty(people):
    fix = mitigate(people, "fair-mf:penalty=non-parity,strength=20", "taste")
    changes = json.loads(fix.to_json())["changes"]
    assert changes[0]["measure"] == "non-parity"
    assert changes[0]["after"] != changes[0]["before"]
    assert fix.to_frame()["measure"].to_list()[-2:] == ["rmse", "ndcg"]
    assert fix.model.scorer.spec == "fair-mf:by=taste,segment=odd,penalty=non-parity,strength=20"


@pytest.mark.parametrize(
    ("method", "by", "options", "said"),
    [
        ("weights", "popularity", {}, "exactly one `by` that divides users"),
        ("weights", "taste", {"strategy": "least-misery"}, "treats members alike"),
        ("cp:users=few", "size", {}, "at least 10 people"),
        ("cp", (), {}, "needs segments"),
        ("wieghts", "taste", {}, 'Did you mean "weights"'),
    ],
)
def test_refusals(people, method, by, options, said):
    with pytest.raises(eh.InputError, match=said):
        mitigate(labelled(people, size=["few"] * 3 + ["many"] * 157), method, by, **options)
