import numpy as np
import pytest
from scipy import stats

from evenhand.evaluation.agreement import agreement, kendall
from evenhand.evaluation.answer import answer
from evenhand.evaluation.goal import Goal
from evenhand.evaluation.intervals import Overlap
from evenhand.evaluation.scores import CaseValues
from evenhand.metrics import METRICS

EVERY = {kind.name: kind() for kind in METRICS}


def answered(truths, noise=0.01, loss=0.05, fairness="min-satisfaction", seed=0):
    """Strategies whose 100 values have exactly these means; or, for None, .5 on average."""
    random, values = np.random.default_rng(seed), {}
    for label, means in truths.items():
        drawn = random.uniform(-noise, noise, (len(means) if means else 2, 100))
        rows = (
            drawn + 0.5 if means is None else drawn - drawn.mean(1, keepdims=True) + np.c_[means].T
        )
        values[label, 5] = dict(zip(("recall", fairness, "zero-recall"), rows, strict=False))
    scores = CaseValues(values, EVERY, Overlap.independent(100), items=50)
    return answer(scores, 5, Goal("recall", fairness, loss))


FIELD = {"sharp": (0.5, 0.3), "even": (0.48, 0.5), "saint": (0.4, 0.7), "poor": (0.45, 0.4)}


@pytest.mark.parametrize(("loss", "pick"), [(0, "sharp"), (0.05, "even"), (0.25, "saint")])
def test_the_fairest_within_the_loss_is_picked(loss, pick):
    found = answered(FIELD, loss=loss)
    assert (found.verdict, found.strategy) == ("clear", pick)
    assert found.frontier == ("sharp", "even", "saint")
    assert str(found).startswith(f"Use {pick}")


def test_a_measure_of_unfairness_is_read_the_other_way():
    found = answered(FIELD, loss=1, fairness="score-disparity")
    assert (found.strategy, found.frontier) == ("sharp", ("sharp",))


def test_a_rival_that_is_as_fair_is_named():
    found = answered(FIELD | {"twin": (0.495, 0.4999)})
    assert (found.verdict, found.strategy, found.tied_with) == ("tie", "even", ("twin",))
    assert "twin is the most accurate" in str(found)


def test_a_fairer_strategy_just_past_the_limit_makes_it_a_close_call():
    found = answered({"sharp": (0.5, 0.3), "even": (0.47, 0.6)}, noise=0.1)
    assert (found.verdict, found.strategy) == ("close", "sharp")
    assert "the fairer even" in found.sentences[0]


@pytest.mark.parametrize(
    ("missed", "words"),
    [(0.3, "likes confirm"), (0.5, "neither confirm nor contradict"), (0.7, "likes contradict")],
)
def test_held_out_likes_give_a_second_opinion_on_predicted_fairness(missed, words):
    assert words in str(answered({"sharp": (0.5, 0.3, 0.5), "even": (0.49, 0.5, missed)}))


def test_equally_good_strategies_are_seldom_told_apart():
    answers = [answered(dict.fromkeys("abcde"), 0.3, seed=seed) for seed in range(100)]
    undecided = [each for each in answers if each.verdict == "indistinguishable"]
    assert len(undecided) >= 92
    assert undecided[0].strategy is None
    assert "cannot be told apart" in str(undecided[0])


def test_tau_is_scipys():
    one, other = np.random.default_rng(0).integers(5, size=(2, 12)) / 5
    assert kendall(one, other) == pytest.approx(stats.kendalltau(one, other).statistic)


def test_measures_that_rank_alike_are_redundant_whichever_way_they_point():
    rising = np.array([0.1, 0.2, 0.3, 0.4])
    means = {"min-satisfaction": rising, "consensus": 1 - rising, "score-disparity": 1 - rising}
    found = agreement(means | {"envy-freeness": np.ones(4), "recall": rising}, EVERY, 5)
    assert found.redundant == (("min-satisfaction", "score-disparity"),)
    assert set(found.measures) == set(means)
    assert "opposite directions" in " ".join(found.sentences)


def test_strategies_that_are_the_same_need_no_more_data():
    found = answered({"one": (0.5, 0.3), "two": (0.5, 0.3)}, noise=0)
    assert str(found).endswith("they all have the same recall and min-satisfaction.")
    flat = dict.fromkeys(("min-satisfaction", "score-disparity"), np.ones(3))
    assert agreement(flat, EVERY, 5).sentences[0].startswith("Fewer than two")
