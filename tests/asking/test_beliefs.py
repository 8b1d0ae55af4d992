"""The arithmetic of asking, against slow and plain versions."""

import itertools

import numpy as np
import pytest

from evenhand.asking.beliefs import SKIPPED, TUNING, Beliefs, MemberPriors
from evenhand.asking.prior import Prior
from evenhand.asking.questions import NO_QUESTION, Questions
from evenhand.asking.sureness import sureness
from evenhand.core.builder import DatasetBuilder
from evenhand.core.feedback import Scale


def random_prior(rng, options, factors=3, shared=1e-12):
    mean, own = rng.uniform(0.3, 0.7, options), rng.uniform(0.03, 0.07, options)
    return Prior(mean, rng.normal(0, 0.1, (factors, options)), own, np.full(options, shared))


def believed(prior, answers, **tuning):
    rows = np.zeros((1, len(answers)), np.int64)
    beliefs = Beliefs(prior, MemberPriors.stranger(prior), rows, TUNING._replace(**tuning))
    beliefs.answers[0] = answers
    beliefs.update()
    return beliefs


@pytest.mark.parametrize("seed", range(5))
def test_a_member_s_belief_is_the_conditional_of_the_dense_student_t(seed):
    rng = np.random.default_rng(seed)
    prior, answers = random_prior(rng, 9), rng.permutation([2, 3, 4, 5, SKIPPED, 0, 0, 0, 0])
    beliefs, said = believed(prior, [answers]), answers > 0
    dense = prior.loadings.T @ prior.loadings + np.diag(prior.own)
    inverse = np.linalg.inv(dense[said][:, said] + TUNING.noise * np.eye(4))
    surprise, across = (answers[said] - 1) / 4 - prior.mean[said], dense[~said][:, said]
    scale = (TUNING.usual_spread + surprise @ inverse @ surprise) / (TUNING.usual_spread + 4)
    variance = scale * np.diag(dense[~said][:, ~said] - across @ inverse @ across.T)
    assert beliefs.expected[0, 0, ~said] == pytest.approx(
        prior.mean[~said] + across @ inverse @ surprise
    )
    assert beliefs.deviation[0, 0, ~said] ** 2 == pytest.approx(variance)
    assert beliefs.utility[0, 0, said].tolist() == ((answers[said] - 1) / 4).tolist()
    assert (beliefs.utility[0, 0, ~said] < beliefs.expected[0, 0, ~said]).all()


@pytest.mark.parametrize("seed", range(5))
def test_beliefs_that_follow_each_change_are_those_of_a_fresh_start(seed):
    rng = np.random.default_rng(seed)
    prior = random_prior(rng, 9, shared=0.02)
    followed = believed(prior, np.zeros((4, 9)))
    for _ in range(60):
        for _ in range(rng.integers(3)):
            followed.answers[0, rng.integers(4), rng.integers(9)] = rng.integers(SKIPPED, 6)
        followed.eligible[0] = rng.random(9) < 0.8
        followed.update()
        fresh = believed(prior, followed.answers[0])
        for name in ("expected", "deviation", "utility", "covariance"):
            np.testing.assert_array_equal(getattr(followed, name), getattr(fresh, name))
        hoped = (fresh.expected + TUNING.hope * fresh.deviation).clip(0, 1)
        np.testing.assert_allclose(followed.best, (hoped * followed.eligible).max(axis=2))


def test_what_the_others_said_of_an_option_moves_the_guess_as_a_shared_effect_would():
    prior = Prior(np.full(2, 0.5), np.zeros((1, 2)), np.full(2, 0.05), np.full(2, 0.02))
    beliefs = believed(prior, [[5, 0], [4, 0], [0, 0]])
    dense = 0.02 + (0.05 + TUNING.noise) * np.eye(2)
    expected = 0.5 + np.full(2, 0.02) @ np.linalg.solve(dense, [0.5, 0.25])
    assert beliefs.expected[0, 2] == pytest.approx([expected, 0.5])


@pytest.mark.parametrize("seed", range(8))
def test_the_question_is_nearly_the_one_with_the_greatest_expected_gain(seed):
    rng = np.random.default_rng(seed)
    answers = rng.integers(2, 5, (3, 8)) * (rng.random((3, 8)) < 0.3)
    beliefs = believed(
        random_prior(rng, 8), answers, delegation=0.0, curiosity=0.0, worth_asking=0.0
    )
    left, shares = np.array([[2, 2, 0]]), np.array([0.5, 0.3, 0.2])
    open_cells = (answers == 0) & (left[0, :, None] > 0)
    draws = rng.normal(beliefs.expected[0], beliefs.deviation[0], (40_000, 3, 8))

    def welfare(utilities):
        levels = 0.05 + np.clip(utilities / beliefs.best[0, :, None], 0, 1)
        return (shares[:, None] * levels**-4).sum(axis=-2) ** -0.25

    now, then = (
        welfare(beliefs.utility[0]),
        welfare(np.where(open_cells, draws, beliefs.utility[0])),
    )
    rivals = np.array([np.delete(now, option).max() for option in range(8)])
    gains = np.maximum(then - rivals, 0).mean(axis=0) * open_cells[0]
    questions = Questions(beliefs, shares[None], seed)
    (asked,) = questions.best(0, left)
    assert gains[asked] > 0.9 * gains.max()
    assert questions.best(2, left) == [NO_QUESTION]


@pytest.mark.parametrize("seed", range(5))
def test_questions_that_follow_each_change_are_those_of_a_fresh_start(seed):
    rng = np.random.default_rng(seed)
    prior, shares = random_prior(rng, 70, shared=0.02), rng.dirichlet(np.ones(5), 1)
    # With little hope, a member's best changes with the others' answers and with vetoes.
    beliefs, left = believed(prior, np.zeros((5, 70)), hope=0.5), np.full((1, 5), 2)
    followed, asked = Questions(beliefs, shares, seed), set()
    for _ in range(150):
        for _ in range(rng.integers(3)):
            beliefs.answers[0, rng.integers(5), rng.integers(70)] = rng.integers(SKIPPED, 6)
            beliefs.eligible[0, rng.integers(70)] ^= True
            beliefs.update()
        left[0, rng.integers(5)], seat = rng.integers(4), int(rng.integers(5))
        fresh = Questions(beliefs, shares, seed)
        (question,) = followed.best(seat, left)
        assert [question] == fresh.best(seat, left)
        if left[0, seat]:
            np.testing.assert_array_equal(followed._kept[1], fresh._kept[1])
        asked.add(question)
    assert len(asked) > 5


@pytest.mark.parametrize("seed", range(4))
def test_sureness_is_the_share_of_simulated_answers_that_show_no_fairer_option(seed):
    rng = np.random.default_rng(seed)
    answers = np.array([[4, 0, 0, 2], [0, 5, 0, 0], [3, 0, SKIPPED, 5]])
    beliefs = believed(random_prior(rng, 4), answers)
    draws = rng.normal(beliefs.expected[0], beliefs.deviation[0], (50_000, 3, 4))
    lowest = np.clip(np.rint(4 * draws) + 1, 1, 5).min(axis=1)
    for pick in range(4):
        stands = (lowest[:, pick] == lowest.max(axis=1)).mean()
        assert sureness(beliefs, np.array([pick]))[0] == pytest.approx(stands, abs=0.01)


def test_the_prior_recovers_a_factor_model_from_a_third_of_its_cells():
    rng = np.random.default_rng(0)
    mean, loadings = rng.uniform(0.4, 0.6, 30), rng.normal(0, 0.06, (2, 30))
    keenness = mean + rng.normal(size=(3000, 2)) @ loadings + rng.normal(0, 0.13, (3000, 30))
    user, item = np.nonzero(rng.random(keenness.shape) < 1 / 3)
    builder = DatasetBuilder(scale=Scale(0, 1))
    builder.add_feedback(user.tolist(), (item + 10).tolist(), keenness[user, item].clip(0, 1))
    prior = Prior.learn(builder.build())
    assert prior.mean == pytest.approx(mean, abs=0.02)
    learned = prior.loadings.T @ prior.loadings + np.diag(prior.own)
    assert learned == pytest.approx(loadings.T @ loadings + 0.13**2 * np.eye(30), abs=0.005)


def test_without_ratings_items_that_share_their_users_go_together():
    rng = np.random.default_rng(0)
    cells = [
        (u, i)
        for u in range(300)
        for i in range(60)
        if rng.random() < (0.4 if u % 2 == i % 2 else 0.02)
    ]
    data = DatasetBuilder(kind="count").add_feedback(*map(list, zip(*cells, strict=True))).build()
    loadings, odd = Prior.learn(data).loadings, np.array([int(item) % 2 for item in data.items])
    covariance, same = loadings.T @ loadings, odd[:, None] == odd
    assert covariance[same].mean() > covariance[~same].mean() + 0.01


@pytest.mark.parametrize(
    ("kind", "users", "items"), [*itertools.product(["rating", "count"], [1, 2], [1, 3])]
)
def test_the_least_data_still_gives_a_usable_prior(kind, users, items):
    cells = map(list, zip(*itertools.product(range(users), range(items)), strict=True))
    prior = Prior.learn(DatasetBuilder(kind=kind).add_feedback(*cells).add_items(["new"]).build())
    assert all(np.isfinite(part).all() for part in vars(prior).values())
    assert (prior.own > 0).all()
    assert ((prior.mean > 0) & (prior.mean < 1)).all()
