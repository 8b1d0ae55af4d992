"""The balance, and the weights that follow from it."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evenhand as eh
from evenhand.core.groups import Groups
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings
from evenhand.evaluation.rounds import Rounds, play
from evenhand.strategies.sequential import Past, running_balance
from tests.household import balances, first

TRIO = ["ana", "bo", "cy"]


def test_whoever_gave_way_gets_the_next_turn_after_a_restart(anywhere, model, where):
    anywhere.choose(["ana", "bo"], "x")
    with eh.Ledger(where) as reopened:
        decision = model.remembering(reopened).recommend(["ana", "bo"], k=1)
    assert [pick.item for pick in decision.items] == ["y"]
    assert decision.strategy == "balanced"
    assert decision.turn == ("bo",)
    assert "way" in decision.items[0].reason
    basic = decision.to_dict(detail=False)["items"][0]["reason"]
    assert "giving way" in basic
    assert "bo" not in basic.split()


def test_the_turn_also_orders_a_longer_list(home):
    home.choose(["ana", "bo"], "x")
    assert first(home, ["ana", "bo"], k=4) == "y"


def test_three_people_who_share_nothing_take_equal_turns(home):
    home.choose(TRIO, "x")
    picks = [home.choose(TRIO, first(home, TRIO)).item for _ in range(8)]
    assert sorted(["x", *picks]) == list("xxxyyyzzz")


def test_a_balance_follows_a_person_into_other_company(home):
    home.choose(["ana", "cy"], "x")
    assert first(home, ["bo", "cy"]) == "z"
    assert first(home, ["ana", "bo"]) == "y"


def test_old_debts_fade_but_not_by_choosing_alone(home):
    home.choose(["ana", "bo"], "x")
    home.choose(["bo"], "y")
    assert balances(home, ["ana", "bo"]) == [-0.5, 0.5]
    for _ in range(3):
        home.choose(["ana", "bo"], "w")
    assert balances(home, ["bo"]) == pytest.approx([0.5 * 0.97**3])
    history = [point["balance"] for point in home.balance(["bo"])[0]["history"]]
    assert history == pytest.approx([0.5, 0.5, 0.5 * 0.97, 0.5 * 0.97**2, 0.5 * 0.97**3])


def test_a_members_own_word_replaces_the_prediction(anywhere):
    choice = anywhere.choose(["ana", "bo"], "x")
    anywhere.report(choice.id, "bo", 1)
    assert anywhere.report(choice.id, "ana", 0.5).satisfaction == {"ana": 0.5, "bo": 1}
    assert balances(anywhere, ["ana", "bo"]) == [0.25, -0.25]
    for wrong in [(choice.id, "cy", 1), (99, "bo", 1), (choice.id, "bo", math.nan)]:
        with pytest.raises(eh.InputError):
            anywhere.report(*wrong)


@pytest.mark.parametrize("strategy", ["average", "least-misery", "balanced:fairness=0"])
def test_rules_that_do_not_look_back_keep_equal_weights(home, strategy):
    home.choose(["ana", "bo"], "x")
    decision = home.recommend(["ana", "bo"], strategy=strategy)
    assert (decision.weights, decision.turn) == ({"ana": 1, "bo": 1}, ())


def test_given_weights_win_over_the_balance(home, model):
    home.choose(["ana", "bo"], "x")
    decision = home.recommend(["ana", "bo"], k=2, weights={"ana": 3})
    assert decision.items == model.recommend(["ana", "bo"], k=2, weights={"ana": 3}).items
    assert "not counted" in decision.notices[0]


def test_the_baselines_follow_their_formulas(home):
    home.choose(["ana", "bo", "zelda"], "y")  # Satisfaction 0, 1 and .75.
    home.choose(["ana", "bo", "zelda"], "w")  # .25, .25 and 1.
    siaa = home.recommend(["ana", "bo", "zelda"], strategy="siaa").weights
    assert siaa == {"ana": 0.875 / 2 + 0.75 / 2, "bo": 0.375 / 2 + 0.75 / 2, "zelda": 0.125 / 2}
    scores = {p.item: p.score for p in home.recommend(["bo", "zelda"], strategy="sdaa").items}
    assert scores["y"] == 0.25 * (1 + 0.75) / 2 + 0.75 * 1
    tied = home.recommend(["ana", "bo", "zelda"], strategy="sdaa").weights
    assert tied["ana"] == tied["bo"] > tied["zelda"]


@pytest.mark.parametrize("strategy", ["balanced", "sdaa", "siaa"])
def test_member_order_changes_nothing_beside_someone_with_no_past(home, strategy):
    home.choose(["ana", "bo"], "x")
    one, other = (home.recommend(group, strategy=strategy) for group in (TRIO, TRIO[::-1]))
    assert (one.items, one.weights) == (other.items, other.weights)
    assert one.weights["ana"] <= one.weights["cy"] < one.weights["bo"]


@given(st.lists(st.none() | st.floats(-1, 1), max_size=30))
def test_the_balance_is_the_faded_sum(shortfalls):
    expected = 0.0
    for shortfall in shortfalls:
        expected = expected if shortfall is None else 0.97 * expected + shortfall
    column = np.array(shortfalls, dtype=float)[:, None]
    assert Past.of(column, column).balance[0] == pytest.approx(expected, abs=1e-12)
    assert [0, *running_balance(column)[:, 0]][-1] == pytest.approx(expected, abs=1e-12)


@pytest.fixture(scope="module")
def panel():
    return eh.fit(eh.sample(users=20, items=30), "ease")


@pytest.mark.parametrize("strategy", ["average", "balanced", "sdaa", "siaa", "ltp", "periodic-fai"])
def test_simulated_rounds_are_what_a_real_ledger_gives(panel, tmp_path, strategy):
    thin = eh.fit(eh.sample(users=20, items=30, viewings=60, events=3), "ease")
    for model, seen in ((panel, "keep"), (thin, "any")):
        home, names = model.remembering(tmp_path / seen), model.data.users.ids[:3]
        lived = [
            home.choose(names, first(home, names, strategy=strategy, seen=seen), seen=seen)
            for _ in range(5)
        ]
        preferences, rules, _ = resolve_settings(
            model.preferences, k=1, strategy=strategy, seen=seen
        )
        played = play(preferences, Batch(Groups.of([[0, 1, 2]])), rules, 5).satisfaction
        expected = np.array([list(choice.satisfaction.values()) for choice in lived], float)
        np.testing.assert_allclose(played, expected, atol=1e-8)


def test_chunks_and_threads_do_not_change_the_rounds(panel, monkeypatch):
    batch = Batch(Groups.of([[0, 1, 2], [2, 5], [7], [3, 9, 11, 4]]))
    preferences, rules, _ = resolve_settings(panel.preferences, k=2, seen="keep")
    whole = play(preferences, batch, rules, 4, threads=1).satisfaction
    monkeypatch.setattr("evenhand.engine.chunks.CHUNK_CELLS", 1)
    np.testing.assert_array_equal(play(preferences, batch, rules, 4, threads=2).satisfaction, whole)
    with pytest.raises(eh.InputError, match="rounds"):
        play(preferences, batch, rules, 0)


def test_the_measures_of_rounds():
    satisfaction = np.array([[1, 0, np.nan, np.nan], [0.2, 0.8, np.nan, np.nan]])
    measures = Rounds(np.array([0, 3, 4]), satisfaction).measures()
    expected = [[0.4, np.nan], [0.5, np.nan], [0.1, np.nan]]
    np.testing.assert_allclose(list(measures.values()), expected)


@pytest.mark.slow
def test_the_worst_off_member_gains_on_movielens(real):
    from evenhand.splitting.sampling import GROUPS
    from studies.rounds import MEAN, WORST, measured

    data = eh.read(real("ml-100k") / "u1.base")
    model, groups = eh.fit(data), GROUPS.parse("random:size=4,n=1000").sample(data, seed=0)
    ours, *others = (measured(model, groups, s) for s in ("balanced", "average", "sdaa", "siaa"))
    assert ours[WORST].mean() >= 1.35 * others[0][WORST].mean()
    assert ours[MEAN].mean() >= 0.95 * others[0][MEAN].mean()
    assert all(ours[WORST].mean() > other[WORST].mean() for other in others)


def test_a_newcomer_is_not_said_to_have_given_way(home):
    home.choose(["ana", "bo"], "x")
    decision = home.recommend(["ana", "cy"], k=1)
    assert decision.items[0].reason.endswith("cy counts more, to even out earlier choices.")
    assert "giving way counts" not in decision.to_dict(detail=False)["items"][0]["reason"]


def test_a_late_retry_does_not_undo_a_later_word(anywhere):
    choice = anywhere.choose(["ana", "bo"], "x", key="k")
    assert anywhere.choose(["ana", "bo"], "x", veto=[], context={}, key="k") == choice
    for share, key in ((0.9, "first"), (0.1, "second"), (0.9, "first")):
        said = anywhere.report(choice.id, "bo", share, key=key)
    assert said.satisfaction["bo"] == 0.1


def test_a_choice_among_a_mistyped_shortlist_is_refused(home):
    with pytest.raises(eh.InputError, match='no item "yy" to shortlist'):
        home.choose(["ana", "bo"], "x", only=["x", "yy"])
    assert home.choose(["ana", "bo"], "x", only=["x", "y", "brand new"]).satisfaction["bo"] == 0


def test_one_members_turn_does_not_cost_the_others_who_gave_way(tmp_path):
    model, names = eh.fit(eh.read("sample")), ["ana", "bo", "cy", "dee"]
    home, context = model.remembering(tmp_path / "db"), {"day": "saturday", "slot": "prime-time"}
    for _ in range(5):
        home.choose(names, "Cup Final", context=context)
    before, after = (m.recommend(names, context=context).satisfaction for m in (model, home))
    owed = [name for name, b in zip(names, balances(home, names), strict=True) if b > 0]
    assert owed == ["ana", "cy", "dee"]
    assert all(after[name] >= 0.9 * before[name] for name in owed)
    assert after["bo"] <= before["bo"]
    assert first(home, names, context=context, k=5) == first(home, names, context=context)


def test_after_random_pasts_those_who_gave_way_keep_what_they_would_have_had():
    from studies.rounds import after_random_pasts

    balance, usual, now = after_random_pasts(eh.fit(eh.sample()), count=200)
    assert np.mean(now[balance > 0] >= 0.9 * usual[balance > 0]) >= 0.95
    assert now[balance > 0].mean() > usual[balance > 0].mean()


def test_periodic_fai_goes_on_from_the_last_pick(home):
    picks = [home.choose(TRIO, first(home, TRIO, strategy="periodic-fai")).item for _ in range(4)]
    assert picks == list("xyzx")


def test_ltp_counts_the_mean_past_satisfaction_as_received(home):
    home.choose(["ana", "bo"], "x")
    home.choose(["ana", "bo"], "w")
    # The means are 5/8 and 1/8. With y the total is 7/4, of which bo is due half, less his 1/8.
    pick = home.recommend(["ana", "bo"], k=1, strategy="ltp").items[0]
    assert (pick.item, pick.score) == ("y", pytest.approx(0.75))
