import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import evenhand as eh
from evenhand.core.availability import Availability
from evenhand.core.contexts import Contexts, Dimension
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.ids import Vocabulary
from evenhand.engine import run
from evenhand.engine.request import Batch, Rules
from evenhand.engine.resolve import resolve
from evenhand.preferences.log import ChoiceLog
from evenhand.splitting.leakage import Leakage
from evenhand.strategies.learned import Learned, logit
from evenhand.strategies.learned.links import Links
from evenhand.strategies.learned.record import GroupHistory

USERS, ITEMS = 60, 20


def log_of(members, items, rating=np.nan, context=0, time=np.nan):
    ratings = np.full(len(items), rating, dtype=np.float64)
    groups = Groups.of(members, context, time)
    return Choices(groups, np.array(items, dtype=np.int32), ratings, ~(ratings < 0.75))


def dataset(feedback, choices, users=USERS, items=ITEMS, **fields):
    def ids(letter, count):
        return Vocabulary.of(f"{letter}{number:06}" for number in range(count))

    return Dataset(ids("u", users), ids("i", items), feedback, choices=choices, **fields)


def survey(random):
    tastes = random.random((USERS, ITEMS))
    user, item = np.indices(tastes.shape).reshape(2, -1)
    return tastes, Feedback.of(user, item, tastes.ravel())


def deciding_by(rule, choices=600):
    """One-off trios who choose by a logit of `rule`, with odds of e for each 0.1 of it."""
    random = np.random.default_rng(0)
    tastes, feedback = survey(random)
    trios = [random.choice(USERS, 3, replace=False) for _ in range(choices)]
    items = [np.argmax(10 * rule(tastes[t], axis=0) + random.gumbel(size=ITEMS)) for t in trios]
    return dataset(feedback, log_of(trios, items))


def creatures_of_habit(contexts=1):
    """Pair p always chooses item p + context, whatever its members like."""
    _, feedback = survey(np.random.default_rng(0))
    rows = [(pair, context) for pair in range(15) for context in range(contexts)] * 6
    log = log_of(
        [[2 * pair, 2 * pair + 1] for pair, _ in rows],
        [pair + context for pair, context in rows],
        context=[context + 1 for _, context in rows],
    )
    days = Contexts((Dimension.of("day", ["monday", "friday"]),))
    return dataset(feedback, log, contexts=days)


def lesson_of(data, scorer="given", **options):
    return Learned(**options).lesson(eh.fit(data, scorer).preferences)


def case_of(preferences, users, **settings):
    names = [preferences.data.users[user] for user in users]
    return resolve(preferences, eh.Query(names, strategy="learned", **settings))[0]


@pytest.fixture(scope="module")
def cautious():
    return eh.fit(deciding_by(np.min), "given")


@pytest.fixture(scope="module")
def habitual():
    return eh.fit(creatures_of_habit(), "given").preferences


@pytest.mark.parametrize(
    ("rule", "signal", "other"), [(np.min, "minimum", "maximum"), (np.max, "maximum", "minimum")]
)
def test_it_recovers_the_rule_that_groups_follow(rule, signal, other):
    factors = lesson_of(deciding_by(rule)).first_time.factors()
    assert math.log(factors[signal]) == pytest.approx(1, abs=0.25)
    assert math.log(factors[other]) < 0.15


def test_a_decision_tells_the_weights_and_names_nobody(cautious):
    decision = cautious.recommend(["u000001", "u000002"], strategy="learned")
    (told,) = [notice for notice in decision.notices if notice.startswith("Learned from 600 ")]
    assert "least happy member" in told.split(";")[0]
    assert "u0" not in told + str(Learned().lesson(cautious.preferences))


def test_scores_stand_for_chances_that_add_up_over_the_eligible_items(cautious):
    case = case_of(cautious.preferences, [1, 2, 3], k=ITEMS, veto=["i000000", "i000001"])
    scores = case.slates.scores[0, : ITEMS - 2]
    assert (10 ** (1 - 1 / scores)).sum() == pytest.approx(1)


def test_values_follow_a_changed_utility_and_leave_other_items_alone(cautious):
    panel = case_of(cautious.preferences, [1, 2, 3]).panel
    table = panel.utilities.copy()
    table[:, 4] = 1.0
    raised = replace(panel, table=table, known=table >= 0, rows=np.arange(3, dtype=np.int32))
    change = (Learned().values(raised) - Learned().values(panel))[0]
    assert change[4] > 0
    assert not np.delete(change, 4).any()


def test_a_choice_does_not_predict_itself():
    """Choices drawn by lot, each also in its members' histories through a session."""
    random = np.random.default_rng(0)
    pairs = np.repeat(np.arange(200).reshape(100, 2), 4, axis=0)
    items = random.integers(0, 60, len(pairs))
    links = np.repeat(np.arange(len(pairs)), 2)
    feedback = Feedback.of(pairs.ravel(), items[links], np.ones(len(links)), choice=links)
    data = dataset(feedback, log_of(pairs, items), 200, 60, kind="count")

    def advantage(data):
        weights = lesson_of(data, "ease").returning
        return weights.values @ weights.leads

    assert advantage(data) < 0.2
    solo = np.repeat(np.arange(200), 8)
    padded = Feedback.of(
        np.append(feedback.user, solo),
        np.append(feedback.item, random.integers(0, 60, len(solo))),
        np.ones(len(feedback) + len(solo)),
    )
    # With the links cut the copies are still noticed. Left in, they give the answer away.
    for kind in ("count", "amount"):
        assert advantage(replace(data, feedback=padded, kind=kind)) < 0.2
    assert advantage(replace(data, feedback=padded, kind="amount", includes_together=False)) > 2


def test_a_group_is_its_set_of_members(habitual):
    assert case_of(habitual, [6, 7]).listed[0] == case_of(habitual, [7, 6]).listed[0] == 3
    past = GroupHistory.of(habitual, Groups.of([[7, 6], [6], [6, 7, 8], [6, 8]]))
    assert past.established.tolist() == [True, False, False, False]
    assert past.together(past.chosen)[:, 3].tolist() == [6, 0, 0, 0]
    assert past.elsewhere()[:, 3].tolist() == pytest.approx([0, 1, 2, 1])


def test_habits_are_learned_by_context():
    preferences = eh.fit(creatures_of_habit(contexts=2), "given").preferences
    days = ("monday", "friday")
    assert [case_of(preferences, [6, 7], context={"day": d}).listed[0] for d in days] == [3, 4]


def test_recent_choices_join_the_groups_own_past_but_not_the_weights(habitual):
    assert case_of(habitual, [40, 41]).listed[0] != 18
    later = replace(habitual, recent=ChoiceLog(log_of([[41, 40]] * 5, [18] * 5)))
    assert case_of(later, [40, 41]).listed[0] == 18
    fresh = replace(eh.fit(habitual.data, "given").preferences, recent=later.recent)
    assert str(Learned().lesson(fresh)) == str(Learned().lesson(habitual))


def test_a_guest_counts_in_their_own_request_alone(cautious):
    model, members = eh.fit(cautious.data, "given"), ["u000001", "u000002"]
    changed = model.preferences.with_histories(
        {user: Feedback.of(np.zeros(1), np.zeros(1), np.ones(1)) for user in range(30)}
    )
    case_of(changed, [1, 2], guests={"gil": {"i000003": 1}}).slates  # noqa: B018
    plain = model.recommend(members, strategy="learned")
    assert plain.to_json() == cautious.recommend(members, strategy="learned").to_json()

    best = case_of(model.preferences, [1, 2]).listed[0]
    tastes = {name: float(item != best) for item, name in enumerate(model.data.items)}
    assert case_of(model.preferences, [1, 2], guests={"gil": tastes}).listed[0] != best


@pytest.mark.parametrize("log", [Choices(), log_of([[0, 1]], [2], rating=0.1)])
def test_with_nothing_chosen_it_ranks_by_the_mean_and_says_so(cautious, log):
    model = eh.fit(replace(cautious.data, choices=log), "given")
    case = case_of(model.preferences, [1, 2])
    assert case.slates.scores[0] == pytest.approx(np.sort(case.plain.mean()[0])[::-1][:5])
    assert "mean utility" in Learned().notices(case.panel)[0]


def test_one_choice_is_enough_to_answer(cautious):
    model = eh.fit(replace(cautious.data, choices=log_of([[0, 1]], [2])), "given")
    case = case_of(model.preferences, [0, 1])
    assert len(case.listed) == 5
    assert Learned().notices(case.panel)[0].startswith("Learned from 1 group choice")


def test_an_item_that_was_not_on_offer_is_no_rival(cautious):
    """Each choice is made while nothing else is available, so it says nothing."""
    items = np.arange(ITEMS, dtype=np.int32)
    windows = Availability(items, items + 0.0, items + 1.0)
    log = log_of([[0, 1]] * ITEMS, items, time=items + 0.5)
    data = replace(cautious.data, choices=log)
    assert lesson_of(data) is not None
    assert lesson_of(replace(data, availability=windows)) is None


def test_row_order_member_order_chunks_and_threads_change_nothing(monkeypatch):
    data = deciding_by(np.mean, choices=300)
    log = data.choices.take(np.random.default_rng(1).permutation(300))
    backwards = log.groups.members.reshape(-1, 3)[:, ::-1].ravel()
    log = replace(log, groups=replace(log.groups, members=backwards))
    batch, rules = Batch(data.choices.groups), Rules(Learned(sample=100), 5, "keep")
    one = run.select(eh.fit(data, "given").preferences, batch, rules, threads=1)
    monkeypatch.setattr("evenhand.engine.chunks.CHUNK_CELLS", 7 * ITEMS)
    two = run.select(eh.fit(replace(data, choices=log), "given").preferences, batch, rules, 2)
    assert (one.items == two.items).all()
    assert one.scores == pytest.approx(two.scores, abs=1e-12)
    assert lesson_of(data, sample=100).first_time.choices == 100


def test_a_large_catalogue_takes_linear_memory_and_keeps_scores_apart():
    random, items = np.random.default_rng(0), 100_000
    user, item = np.repeat(np.arange(40), 50), random.integers(0, 3000, 2000)
    log = log_of(np.repeat(np.arange(40).reshape(10, 4), 3, axis=0), random.integers(0, 50, 30))
    data = dataset(Feedback.of(user, item, np.ones(2000)), log, 40, items, kind="count")
    preferences = eh.fit(data, "popular").preferences
    tracemalloc.start()
    panel = case_of(preferences, [0, 1, 2, 3]).panel
    assert np.isfinite(Learned().values(panel)).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1500 * items
    # Chances from e^-60 to e^-50, which would all round to 0.
    signal = panel.signal.copy()
    signal[0, :items], signal[0, items:] = np.linspace(-60, -50, items), 0
    assert (np.diff(Learned().values(replace(panel, signal=signal))[0].round(9)) > 0).all()


def test_walks_equal_the_dense_product():
    random = np.random.default_rng(0)
    holder, item, strength = (
        random.integers(0, 9, 50),
        random.integers(0, 12, 50),
        random.random(50),
    )
    cells = np.zeros((9, 12))
    np.maximum.at(cells, (holder, item), strength)
    cells /= np.sqrt(np.outer(cells.sum(axis=1), cells.sum(axis=0)))
    start = random.random((4, 12)) * [[1], [0], [1], [1]]
    expected = start @ np.linalg.matrix_power(cells.T @ cells, 2)
    assert Links.of(holder, item, strength, 12).walk(start, steps=2) == pytest.approx(expected)


def test_the_logit_matches_a_plain_search_of_its_objective():
    random = np.random.default_rng(0)
    signals = random.normal(size=(3, 80, 6))
    signals[:, :, 0] += np.array([[1.0], [-0.5], [-0.5]])
    offered = np.arange(6) < random.integers(2, 7, (80, 1))
    prior = np.array([0.5, 0, 0])

    def objective(weights):
        contests = (weights @ signals[:, case, offered[case]] for case in range(80))
        return sum(logsumexp(c) - c[0] for c in contests) + ((weights - prior) ** 2).sum()

    best = minimize(objective, prior, method="SLSQP", bounds=[(-9, 9), (0, 9), (-9, 9)]).x
    found = logit.fit(logit.Contests(signals, offered), prior, 2.0, np.array([False, True, False]))
    assert found == pytest.approx(best, abs=2e-3)
    assert found[1] == 0 > found[2]


def echoes(rows, log, **fields):
    user, item, value, time = map(np.array, zip(*rows, strict=True))
    data = dataset(Feedback.of(user, item, value, time=time), log, scale=Scale(0, 1), **fields)
    found = data.feedback.take(Leakage(data).of(np.array([0])))
    return list(zip(found.user.tolist(), found.item.tolist(), strict=True))


def test_feedback_dated_after_a_choice_is_hidden_with_it():
    log = log_of([[0, 1, 2]], [5], time=100.0)
    rows = [(0, 5, 1, 99.0), (1, 5, 1, 100.0), (2, 5, 1, 1e6), (3, 5, 1, 101.0), (1, 6, 1, 101.0)]
    assert echoes(rows, log) == [(1, 5), (2, 5)]
    assert echoes(rows, log, kind="amount") == [(1, 5)]


def test_undated_feedback_is_hidden_only_where_the_log_is_a_copy_of_it():
    log = log_of([[0, 1]] * 3, [5, 5, 6], rating=[0.8, 0.9, 1.0])
    copied = [(0, 5, 0.9, np.nan), (1, 5, 0.8, np.nan), (0, 6, 1.0, np.nan)]
    assert echoes(copied, log) == [(1, 5)]
    assert echoes([*copied, *((0, item, 1.0, np.nan) for item in range(10, 14))], log) == []
    both = [(user, item, 1.0, np.nan) for user in (0, 1) for item in (5, 6)]
    assert echoes(both, log_of([[0, 1]] * 2, [5, 6]), kind="count") == [(0, 5), (1, 5)]


@pytest.mark.slow
def test_on_mafengwo_it_is_far_ahead_of_the_mean(real):
    data = eh.read(real("mafengwo"))
    result = eh.evaluate(data, ["average", "learned"], seen="keep", metrics=["recall"])
    assert result.difference("learned", "average", "recall").low > 0.3


def test_a_saved_model_does_not_train_again(tmp_path, monkeypatch):
    model = eh.fit(eh.sample(users=24))
    model.save(tmp_path / "model")
    expected = model.recommend(["ana", "bo"], strategy="learned").to_json()
    monkeypatch.delattr("evenhand.strategies.learned.training.learn")
    loaded = eh.load(tmp_path / "model")
    assert loaded.recommend(["ana", "bo"], strategy="learned").to_json() == expected
