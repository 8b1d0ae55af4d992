"""What `balanced` promises beyond its definition, with and without a past."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evenhand as eh
from evenhand.strategies.sequential import Repaying
from tests.strategies.oracles import ORACLES
from tests.strategies.problems import panel_of, problems

ALPHAS = st.sampled_from([0, 0.5, 1, 5, 100])
GUESSED = st.sampled_from([0, 0.4, 1])
DINNER = {
    name: dict(zip(["Pizza", "Sushi", "Thai", "Tacos", "Steak", "Curry"], row, strict=True))
    for name, row in {
        "Ana": (5, 2, 4, 3, 5, 3),
        "Bo": (5, 3, 4, 2, 5, None),
        "Cy": (5, 3, 3, 5, 5, 4),
        "Dee": (4, 5, 4, 3, 5, 2),
        "Eli": (2, 4, 4, 4, 1, 5),
    }.items()
}


@pytest.mark.parametrize("kind", [eh.Balanced, Repaying])
@given(problems(), st.integers(1, 9), ALPHAS, GUESSED)
def test_the_list_follows_the_gains_and_starts_with_the_single_pick(kind, problem, k, a, guessed):
    strategy, panel = kind(a), replace(panel_of(problem), signal=np.array([guessed], float))
    quick, plain = strategy.select(panel, k), eh.Greedy.select(strategy, panel, k)
    np.testing.assert_array_equal(quick.items, plain.items)
    np.testing.assert_allclose(quick.scores, plain.scores, atol=1e-12)
    assert quick.items[0, 0] == strategy.select(panel, 1).items[0, 0]


@given(problems(), st.integers(1, 5), GUESSED)
def test_guesses_raise_the_floor(problem, k, guessed):
    slates = eh.Balanced().select(replace(panel_of(problem), signal=np.array([guessed], float)), k)
    expected = [item for item, _ in ORACLES["balanced"](problem, k, guessed=guessed)]
    assert slates.items[0, : slates.lengths[0]].tolist() == expected


def test_welfare_of_whole_lists_agrees_with_the_last_gain():
    panel = eh.Panel.single(np.random.default_rng(0).random((4, 30)))
    above = np.array([[3, 7]])
    welfare = eh.Balanced().welfare(panel, panel.totals(above)[:, None] + panel.utilities, 3)
    assert np.ptp(welfare - eh.Balanced().gains(panel, above, 3)) < 1e-12


@pytest.mark.parametrize("k", range(1, 8))
def test_the_dinner_starts_with_thai(k):
    assert eh.aggregate(DINNER, k=k).items[0].item == "Thai"


def test_a_stated_dislike_buys_a_compromise_and_a_guessed_one_does_not():
    class Guessing(eh.Given):
        def stated(self, people, situation):
            return False

    keen, other = {"hit": 10, "meh": 4, "own": 0}, {"hit": 0, "meh": 4, "own": 10}
    scores = {"ana": keen, "bo": keen, "cy": keen, "dee": other}
    assert eh.aggregate(scores, k=1).items[0].item == "meh"
    assert eh.aggregate(scores, k=1, scorer=Guessing()).items[0].item == "hit"


def test_blanks_outside_the_shortlist_do_not_soften_the_pick():
    keen, other = {"hit": 10, "meh": 4}, {"hit": 0, "meh": 4}
    unrated = dict.fromkeys(map(str, range(50)))
    scores = {"ana": keen | unrated, "bo": keen, "cy": keen, "dee": other}
    assert eh.aggregate(scores, k=1, only=["hit", "meh"]).items[0].item == "meh"
