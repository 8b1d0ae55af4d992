"""Each scorer against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evenhand.core.contexts import Contexts, Dimension
from evenhand.core.people import People
from evenhand.scorers import (
    Als,
    Content,
    Ease,
    Efm,
    Given,
    Hybrid,
    ItemKnn,
    Popular,
    Shares,
    Situation,
    Svd,
    UserKnn,
    ease,
    efm,
    svd,
    weighting,
)
from tests.scorers import oracles
from tests.scorers.cases import (
    CONTEXTS,
    ITEMS,
    MON,
    SAT,
    SAT_HOME,
    SAT_OUT,
    SITUATIONS,
    SUN,
    USERS,
    WEEKEND,
    all_of,
    guest,
    two_camps,
    without_features,
    written,
)

GENERAL = Situation()
NAN = np.nan
situations = pytest.mark.parametrize("situation", SITUATIONS, ids=["general", "shrunk", "exact"])
kinds = pytest.mark.parametrize("kind", ["rating", "amount"])


def scores(scorer, data, situation=GENERAL):
    return scorer.fit(data).score(all_of(data), situation)


def assert_relative(got, raw, atol=1e-6):
    known = raw.max(axis=1) > 1e-9
    assert known.sum() > USERS / 2
    assert_allclose(got[known], oracles.relative(raw)[known], atol=atol)


@situations
@pytest.mark.parametrize("prior", [0.0, 3.0])
@pytest.mark.parametrize("largest_table", [0, 1000])
def test_row_weights_are_the_recursive_shrinkage(situation, prior, largest_table, monkeypatch):
    monkeypatch.setattr("evenhand.core.contexts._LARGEST_TABLE", largest_table)
    people = all_of(data := two_camps())
    got = weighting.row_weights(CONTEXTS, situation, people.offsets, people.context, prior)
    for person in range(USERS):
        own = people.owners == person
        assert_allclose(got[own], oracles.weights(data, people.context[own], situation, prior))


def test_a_context_with_millions_of_possible_codes_needs_no_table_of_them():
    wide = Contexts(tuple(Dimension.of(f"d{n}", map(str, range(999))) for n in range(5)))
    here, there = (wide.encode({"d4": value}) for value in "12")
    got = weighting.row_weights(wide, Situation(here), np.array([0, 2]), np.array([here, there]), 2)
    assert_allclose(got, [1, 0.5])


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        (Situation(), [0.1, 0.5, 0.5, 0.9]),
        (Situation(SAT), [0.2, 0.4, 0.5, 0.9]),
        (Situation(WEEKEND), [0.5, 0.5, 0.5, 0.9]),
        (Situation(SAT, shrink=False), [0.2, 0.4, NAN, NAN]),
    ],
)
def test_given_takes_the_own_row_then_narrower_ones_then_wider_ones(situation, expected):
    a = [("a", 1, 0), ("a", 2, SAT), ("a", 3, SAT_HOME), ("a", 10, SUN)]
    b = [("b", 2, SAT_HOME), ("b", 6, SAT_OUT), ("b", 7, SUN)]
    data = written([("u", *row) for row in [*a, *b, ("c", 5, WEEKEND), ("d", 9, MON)]])
    assert_allclose(scores(Given(blank="zero"), data, situation)[0], expected)


def test_a_blank_is_estimated_and_marked_and_is_no_dislike():
    rows = [("u", "a", 3, 0), ("u", "b", 4, 0), ("v", "a", 4, 0), ("v", "c", 5, 0)]
    data = written(rows, scale=(1, 5))
    fitted = Given().fit(data)
    estimate = oracles.item_means(data)[2] + oracles.leaning(data, 0, GENERAL, 0)
    assert_allclose(fitted.predict(all_of(data), GENERAL)[0], [3, 4, estimate])
    assert fitted.score(all_of(data), GENERAL).min() == 0.5
    assert fitted.estimated(all_of(data), GENERAL).tolist() == [[0, 0, 1], [0, 1, 0]]
    assert not Given(blank="zero").fit(data).estimated(all_of(data), GENERAL).any()


@pytest.mark.parametrize(
    ("scorer", "situation", "expected"),
    [
        (Shares(), Situation(SAT, shrink=False), [30 / 43, 10 / 43, 3 / 43, NAN]),
        (Shares(min_amount=3), Situation(SAT, shrink=False), [0.75, 0.25, NAN, NAN]),
        (Shares(min_amount=3), Situation(), [0.3, 0.1, NAN, 0.6]),
        (Shares(min_amount=30), Situation(SAT, shrink=False), [NAN, NAN, NAN, 1]),
    ],
)
def test_shares_follow_equation_5_1(scorer, situation, expected):
    rows = [("a", 10, SAT_HOME), ("a", 20, SAT_OUT), ("b", 10, SAT), ("c", 3, SAT), ("d", 60, MON)]
    data = written([("u", *row) for row in rows], "amount")
    assert_allclose(scores(scorer, data, situation)[0], expected)


@situations
def test_shares(situation):
    total = oracles.matrices(data := two_camps("amount"), situation, Shares.prior)[0]
    known = total.any(axis=1)
    expected = np.where(total > 0, total, NAN)[known] / total[known].sum(axis=1, keepdims=True)
    assert_allclose(scores(Shares(), data, situation)[known], expected)


@situations
def test_popular_counts_likes_alone(situation):
    rows = (data := two_camps()).feedback
    weights = oracles.weights(data, rows.context, situation, Popular.prior * ITEMS)
    likes = [weights[(rows.item == item) & (rows.value >= 4)].sum() for item in range(ITEMS)]
    assert_relative(scores(Popular(), data, situation), np.tile(likes, (USERS, 1)), 1e-12)


@kinds
@situations
@pytest.mark.parametrize("woodbury", [False, True])
def test_ease_is_a_ridge_regression_per_item(kind, situation, woodbury, monkeypatch):
    monkeypatch.setattr(ease.Ease, "side", staticmethod(lambda _: USERS if woodbury else ITEMS))
    data = without_features(two_camps(kind))
    fitted = Ease(penalty=5).fit(data)
    assert ("inverse" in fitted.state) == woodbury
    B = oracles.ease_weights(oracles.taste(data, GENERAL, 0), 5)
    raw = oracles.taste(data, situation, Ease.prior) @ B
    assert_relative(fitted.score(all_of(data), situation), raw)
    assert_allclose(fitted._weights_to(np.eye(ITEMS)[3]), B[:, 3], atol=1e-7)


@kinds
@situations
def test_uncentred_item_knn_adds_up_the_kept_cosines(kind, situation):
    data = without_features(two_camps(kind))
    S = oracles.nearest_cosines(oracles.taste(data, GENERAL, 0), 4, 10)
    raw = oracles.taste(data, situation, ItemKnn.prior) @ S
    assert_relative(scores(ItemKnn(4, centred=False), data, situation), raw)


def test_item_knn_breaks_ties_by_id():
    data = written([("u", item, 1, 0) for item in "abcd"], "count")
    assert ItemKnn(2).fit(data).score(guest(data, {3: 1}), GENERAL).tolist() == [[1, 1, 0, 0]]


@situations
def test_centred_item_knn(situation):
    means = oracles.item_means(data := two_camps())

    def centred(situation):
        _, rating, peak = oracles.matrices(data, situation, ItemKnn.prior)
        lean = [oracles.leaning(data, user, situation, ItemKnn.prior) for user in range(USERS)]
        usual = means + np.array(lean)[:, None]
        return usual, peak * (rating - usual), peak

    S = oracles.nearest_cosines(centred(GENERAL)[1] / 4, 5, 10)
    usual, above, peak = centred(situation)
    expected = usual + above @ S.T / (peak @ S.T + ItemKnn.damping)
    assert_allclose(ItemKnn(5).fit(data).predict(all_of(data), situation), expected.clip(1, 5))


@situations
def test_user_knn_asks_the_nearest_raters_of_each_item(situation):
    _, R, rated = oracles.matrices(data := two_camps(), GENERAL, 0)
    usual = oracles.item_means(data) - data.feedback.value.mean()
    got = UserKnn(3).fit(data).predict(all_of(data), situation)
    for user in range(6):
        _, own, weight = oracles.cells(data, user, situation, UserKnn.prior)
        near = {}
        for peer in set(range(USERS)) - {user}:
            both = weight * rated[peer] > 0
            n = weight[both].sum()
            near[peer] = oracles.pearson(own[both], R[peer, both], weight[both]) * n / (n + 25)
        ranked = sorted(near, key=lambda peer: (-round(near[peer], 9), peer))
        for item in range(ITEMS):
            asked = [peer for peer in ranked if rated[peer, item] and near[peer] > 1e-9][:3]
            moved = sum(near[p] * (R[p, item] - R[p, rated[p] > 0].mean()) for p in asked)
            moved = (moved + 0.5 * usual[item]) / (sum(near[p] for p in asked) + 0.5)
            expected = np.clip(np.average(own, weights=weight) + moved, 1, 5)
            assert got[user, item] == pytest.approx(expected)


def test_user_knn_without_ratings_borrows_the_nearest_tastes():
    X = oracles.taste(data := two_camps("amount"), GENERAL, 0)
    X /= np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-300)
    assert_relative(scores(UserKnn(5), data), oracles.nearest_cosines(X.T, 5, 0) @ X)


@kinds
@situations
def test_als_solves_each_persons_least_squares(kind, situation):
    fitted = Als(3, penalty=2, confidence=1).fit(data := without_features(two_camps(kind)))
    items = fitted.state["items"][:, :-1].astype(float)
    tastes = oracles.taste(data, situation, Als.prior)
    vectors = np.array([oracles.als_vector(items, taste, 2, 1) for taste in tastes])
    assert_relative(fitted.score(all_of(data), situation), vectors @ items.T, 1e-4)


def test_als_converges_to_items_that_solve_theirs():
    state = (
        Als(3, epochs=200, penalty=2, confidence=1).fit(data := without_features(two_camps())).state
    )
    fans = oracles.taste(data, GENERAL, 0).T
    solved = [oracles.als_vector(state["users"].astype(float), f, 2, 1) for f in fans]
    assert_allclose(state["items"][:, :-1], solved, atol=2e-3)


def test_als_does_not_shrink_tiny_data_to_nothing():
    data = written([(u, i, 1, 0) for u, i in ("ua", "ub", "va", "vb", "wc", "wd", "xc")], "count")
    assert scores(Als(), data).argsort()[[0, 3], 2:].tolist() in (
        [[0, 1], [3, 2]],
        [[1, 0], [3, 2]],
    )


def test_an_svd_epoch_is_korens_update():
    random = np.random.default_rng(0)
    user, item = random.integers(5, size=(2, 60), dtype=np.int32)
    rating = random.normal(size=60).astype(np.float32)
    shapes = ((5, 9), (5, 9), 5, 5)
    model = [random.normal(0, 0.3, shape).astype(np.float32) for shape in shapes]
    P, Q, bu, bi = expected = [part.astype(float) for part in model]
    for u, i, r in zip(user, item, rating, strict=True):
        error = r - bu[u] - bi[i] - P[u] @ Q[i]
        bu[u] += 0.05 * (error - 0.1 * bu[u])
        bi[i] += 0.05 * (error - 0.1 * bi[i])
        P[u], Q[i] = (a + 0.05 * (error * b - 0.1 * a) for a, b in ((P[u], Q[i]), (Q[i], P[u])))
    svd._epoch(user, item, rating, *model, np.float32(0.05), np.float32(0.1), rating.copy())
    for got, wanted in zip(model, expected, strict=True):
        assert_allclose(got, wanted, atol=1e-5)


def test_svd_learns_an_items_context_and_passes_it_down_the_hierarchy():
    tastes = [("film", 9, SAT), ("film", 3, MON), ("news", 3, SAT), ("news", 9, MON)]
    data = written([(f"u{n}", *row) for n in range(50) for row in tastes])
    fitted = Svd(4, prior=1).fit(data)
    for context, expected in ((SAT_HOME, [9, 3]), (SUN, [9, 3]), (MON, [3, 9]), (0, [6, 6])):
        assert_allclose(fitted.predict(all_of(data), Situation(context))[0], expected, atol=0.5)


def test_svd_gives_the_same_utilities_on_any_scale():
    def on(top):
        rows = [(f"u{n % 7}", f"i{n % 5}", top * (n % 3) / 2, 0) for n in range(30)]
        return scores(Svd(), written(rows, scale=(0, top)))

    assert_allclose(on(1), on(100))


@situations
def test_content_is_taste_times_the_cosine_of_shared_features(situation):
    data = two_camps()
    labels = [data.item_attributes["genre"][i] + data.tags[i] for i in range(ITEMS)]
    F = np.array([[label in own for own in labels] for label in set().union(*labels)]).T
    F = F[:, F.sum(axis=0) > 1]
    F = F * np.log(1 + ITEMS / F.sum(axis=0))
    F /= np.linalg.norm(F, axis=1, keepdims=True)
    raw = oracles.taste(data, situation, Content.prior) @ F @ F.T
    assert_relative(scores(Content(signal="graded"), data, situation), raw)


def test_hybrid_blends_nested_parts_and_counts_unknown_as_zero():
    data = two_camps()
    blend = Hybrid("shares", "hybrid:first=(ease:penalty=3),second=content,weight=0.5", 0.2)
    parts = [np.nan_to_num(scores(part, data)) for part in (Shares(), Ease(3), Content())]
    assert_allclose(scores(blend, data), 0.2 * parts[0] + 0.4 * parts[1] + 0.4 * parts[2])
    assert np.isnan(scores(Hybrid("shares", "shares"), data)[0, -1])


def test_efm_worked_values():
    assert efm.attention_of(np.array(2.0)) == pytest.approx(4.046, abs=5e-4)
    assert efm.quality_of(np.array(1.0)) == pytest.approx(3.924, abs=5e-4)


def test_efm_reconstructs_attention_and_quality_and_ranks_by_them():
    said = (data := two_camps()).opinions
    fitted, people = Efm(epochs=400, penalty=0, cared=2).fit(data), all_of(data)
    X, Y = fitted.attention(people, GENERAL), fitted.quality(np.arange(ITEMS))
    mentions, sentiment = np.zeros(X.shape), np.zeros(Y.shape)
    np.add.at(mentions, (said.user, said.feature), 1)
    np.add.at(sentiment, (said.item, said.feature), said.sentiment)
    assert np.abs(X - (1 + 4 * (2 / (1 + np.exp(-mentions)) - 1)))[mentions > 0].mean() < 0.15
    assert np.abs(Y - (1 + 4 / (1 + np.exp(-sentiment))))[sentiment != 0].mean() < 0.15
    assert min(part.min() for part in fitted.state.values()) >= 0
    cared = np.argsort(-X[0], kind="stable")[:2]
    ranking = 0.85 * Y[:, cared] @ X[0, cared] / (2 * 5) + 0.15 * fitted.predict(people, GENERAL)[0]
    assert_allclose(fitted.score(People.of(data, np.array([0])), GENERAL)[0], ranking / 5)
