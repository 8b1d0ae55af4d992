"""What every registered scorer promises."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.errors import InputError
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.people import People
from evenhand.scorers import SCORERS, Situation, als, machine
from tests.scorers.cases import (
    ITEMS,
    MON,
    SAT,
    SITUATIONS,
    USERS,
    all_of,
    as_fresh,
    guest,
    ids,
    two_camps,
)

GENERAL = Situation()
FAIR_MF = "fair-mf:by=activity,l2=1"
NEED_RATINGS = ("given", "svd", "efm", FAIR_MF)
NAMES = [FAIR_MF if scorer.name == "fair-mf" else scorer.name for scorer in SCORERS]
NAMES.remove("external")  # It needs another model's output, and has tests of its own.
SPECS = [*NAMES, "item-knn:centred=false", "ease:signal=likes"]
CASES = [(spec, "rating") for spec in SPECS]
CASES += [(n, kind) for n in NAMES for kind in ("amount", "count") if n not in NEED_RATINGS]


@cache
def fit(spec, kind):
    return SCORERS.parse(spec).fit(two_camps(kind))


@pytest.fixture(params=CASES, ids="-".join)
def scorer(request):
    return fit(*request.param)


def mixed_company(data):
    """Members, one of them with a new history, a guest with a history and a guest without."""
    rows = data.feedback.take(data.feedback.user == 5)
    return People.of(data, np.arange(USERS + 2), {2: rows, USERS: rows})


@pytest.mark.parametrize("situation", SITUATIONS)
def test_utilities_are_in_range_and_independent_of_the_batch(scorer, situation):
    people = mixed_company(scorer.data)
    together = scorer.score(people, situation)
    assert together.shape == (USERS + 2, ITEMS)
    assert together.dtype == np.float64
    assert 0 <= np.nanmin(together) < np.nanmax(together) <= 1
    for chosen in ([0], [2], [USERS + 1], [USERS, 7, 3, 7], []):
        apart = scorer.score(people.take(np.array(chosen, dtype=int)), situation)
        assert_allclose(apart, together[chosen], rtol=0, atol=1e-12)


def test_threads_get_the_same_answer_in_arrays_of_their_own(scorer):
    people, cold = mixed_company(scorer.data), scorer.restore(scorer.data, scorer.state)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(cold.score, [people] * 6, SITUATIONS * 2))
    for answer, situation in zip(answers, SITUATIONS * 2, strict=True):
        assert_allclose(answer, scorer.score(people, situation), rtol=0, atol=1e-12)
        answer[:] = -1
    assert np.nanmin(cold.score(people, GENERAL)) >= 0


def test_a_fit_depends_on_neither_row_order_nor_threads_nor_user_attributes(scorer, monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 1)
    gender = {"gender": Attribute.of([["fm"[user % 2]] for user in range(USERS)])}
    with threadpool_limits(1):
        again = scorer.fit(replace(two_camps(scorer.data.kind, order=1), user_attributes=gender))
    assert again.state.keys() == scorer.state.keys()
    for name, array in scorer.state.items():
        assert_array_equal(again.state[name], array)
    assert "users.gender" not in again.reads()


def test_als_solves_the_same_in_any_chunks(monkeypatch):
    expected = fit("als", "rating").state["users"]
    monkeypatch.setattr(als, "_CHUNK", 7)
    assert_array_equal(SCORERS.parse("als").fit(two_camps()).state["users"], expected)


def test_settings_and_mapped_arrays_restore_the_same_scorer(scorer, tmp_path):
    state = {}
    for name, array in scorer.state.items():
        np.save(tmp_path / name, array, allow_pickle=False)
        state[name] = np.load(tmp_path / f"{name}.npy", mmap_mode="r")
    restored = SCORERS.build(scorer.name, scorer.settings()).restore(scorer.data, state)
    people = mixed_company(scorer.data)
    for situation in SITUATIONS:
        assert_allclose(
            restored.score(people, situation), scorer.score(people, situation), rtol=0, atol=1e-12
        )


def test_a_used_scorer_can_be_sent_to_a_worker(scorer):
    expected = scorer.score(people := mixed_company(scorer.data), GENERAL)
    assert_allclose(pickle.loads(pickle.dumps(scorer)).score(people, GENERAL), expected)


def test_the_context_matters(scorer):
    saturday, monday = (scorer.score(all_of(scorer.data), Situation(day)) for day in (SAT, MON))
    assert (np.nanmax(np.abs(saturday - monday)) > 1e-3) == (scorer.name != "fair-mf")


def test_someone_without_a_history_neither_vetoes_nor_rules(scorer):
    data = scorer.data
    newcomer = scorer.score(guest(data, {}), GENERAL)[0]
    assert_allclose(scorer.score(all_of(data), GENERAL)[-1], newcomer, atol=0.01)
    assert_allclose(scorer.score(as_fresh(data, 0, lambda rows: []), GENERAL)[0], newcomer)
    if scorer.name != "popular":
        assert newcomer.min() >= newcomer.max() / 2 > 0


@pytest.mark.parametrize("situation", SITUATIONS)
def test_folding_in_an_unchanged_history_changes_nothing(scorer, situation):
    fitted = scorer.score(all_of(scorer.data), situation)[3]
    assert_allclose(
        scorer.score(as_fresh(scorer.data, 3), situation)[0], fitted, rtol=0, atol=1e-12
    )


def test_removing_items_changes_a_members_utilities(scorer):
    fewer = as_fresh(scorer.data, 3, lambda rows: rows.item > 10)
    before, after = scorer.score(all_of(scorer.data), GENERAL)[3], scorer.score(fewer, GENERAL)[0]
    assert np.allclose(before, after, equal_nan=True) == (scorer.name == "popular")


@pytest.mark.parametrize(("spec", "kind"), [c for c in CASES if c[0] != "popular"])
def test_a_guests_few_ratings_lead_to_their_camp(spec, kind):
    scorer = fit("svd:factors=4,epochs=200" if spec == "svd" else spec, kind)
    # Scorers that quote people say nothing of the items that they left out.
    judged = slice(0, 8) if scorer.keeps_seen else slice(8, -2)
    lean = []
    for camp in (0, 1):
        history = {i: 5 if i % 2 == camp else 1 for i in range(8)}
        history = history if kind == "rating" else {i: 1 for i in history if i % 2 == camp}
        utilities = np.nan_to_num(scorer.score(guest(scorer.data, history), GENERAL)[0, judged])
        lean.append(utilities[::2].mean() - utilities[1::2].mean())
    assert lean[0] > lean[1] + 0.05


@pytest.mark.parametrize("spec", ["svd", "als"])
def test_factors_give_the_scores_from_one_array_of_items(spec):
    scorer = fit(spec, "rating")
    people = mixed_company(scorer.data)
    for situation in SITUATIONS:
        factors = scorer.factors(people, situation)
        assert factors.items is scorer.factors(people, GENERAL).items
        assert factors.items.flags.c_contiguous
        raw = factors.people @ factors.items.T
        expected = (raw / raw.max(axis=1, keepdims=True) if factors.relative else raw).clip(0, 1)
        assert_allclose(scorer.score(people, situation), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", ["rating", "amount"])
@pytest.mark.parametrize("spec", ["ease", "item-knn:centred=false", "content", "shares"])
@pytest.mark.parametrize("situation", SITUATIONS)
def test_contributions_add_up_to_the_score(spec, kind, situation):
    scorer = fit(spec, kind)
    people = People.of(scorer.data, np.array([0, 1, 4]))
    parts = [scorer.contributions(people, situation, item) for item in range(ITEMS)]
    raw = np.array([np.bincount(people.owners, part) for part in parts]).T.clip(0)
    expected = raw if spec == "shares" else raw / raw.max(axis=1, keepdims=True)
    assert_allclose(np.nan_to_num(scorer.score(people, situation)), expected, atol=1e-12)


@pytest.mark.parametrize("spec", ["svd:factors=4,epochs=200", "als", "content", "efm", "hybrid"])
def test_representations_tell_the_camps_apart(spec):
    scorer = fit(spec, "rating")
    vectors = scorer.representations(all_of(scorer.data))[:-2]
    gaps = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    assert gaps[::2, ::2].mean() < gaps[::2, 1::2].mean()


@pytest.mark.parametrize("spec", [name for name in NAMES if name in NEED_RATINGS])
def test_rating_models_refuse_amounts(spec):
    with pytest.raises(InputError, match="needs ratings, and the data has amounts"):
        fit(spec, "amount")


@pytest.mark.parametrize("rows", [0, 1])
@pytest.mark.parametrize("spec", [spec for spec in SPECS if spec != FAIR_MF])
def test_almost_no_feedback_still_gives_utilities(spec, rows):
    data = two_camps()
    data = replace(data, feedback=data.feedback.take(np.arange(rows)))
    scorer = SCORERS.parse(spec).fit(data)
    for situation in SITUATIONS:
        utilities = scorer.score(all_of(data), situation)
        assert ((utilities[1:] >= 0) & (utilities[1:] <= 1)).all()


@pytest.mark.parametrize("kind", ["rating", "amount"])
@pytest.mark.parametrize(("users", "items"), [(0, 0), (0, 3), (2, 0), (1, 1)])
@pytest.mark.parametrize("spec", [s for s in SPECS if s not in (FAIR_MF, "efm", "content")])
def test_a_data_set_with_nothing_in_it_can_be_fitted(spec, users, items, kind):
    kind = "rating" if spec in NEED_RATINGS else kind
    data = Dataset(ids("u", users), ids("i", items), Feedback.of([], [], []), kind, Scale(1, 5))
    scorer = SCORERS.parse(spec).fit(data)
    for people in (all_of(data), guest(data, {}), guest(data, {0: 5} if items else {})):
        utilities = scorer.score(people, GENERAL)
        assert utilities.shape == (len(people), items)
        assert not ((utilities < 0) | (utilities > 1)).any()
