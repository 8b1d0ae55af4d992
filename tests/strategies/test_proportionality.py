"""Equal shares and the two checks, against abcvoting and against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.strategies import STRATEGIES, checks
from tests.strategies.axioms import passed_over
from tests.strategies.oracles import dominates
from tests.strategies.problems import listed, panel_of, problems, whole

abcrules = pytest.importorskip("abcvoting.abcrules")
properties = pytest.importorskip("abcvoting.properties")
Profile = pytest.importorskip("abcvoting.preferences").Profile


def elections(count):
    random = np.random.default_rng(0)
    for _ in range(count):
        members, items, k = random.integers(2, 10), random.integers(5, 10), random.integers(1, 5)
        problem = whole((random.integers(0, 11, (members, items)) / 10).tolist())
        profile = Profile(int(items))
        profile.add_voters([problem.top(member, k) for member in problem.members])
        yield problem, profile, int(k), random.permutation(items)[:k]


def test_equal_shares_elects_one_of_abcvotings_committees():
    for problem, profile, k, _ in elections(120):
        committees = abcrules.compute(
            "equal-shares", profile, k, resolute=False, algorithm="standard-fractions"
        )
        assert set(listed(STRATEGIES.parse("equal-shares"), k, problem)) in map(set, committees)


def test_the_ejr_plus_check_agrees_with_abcvoting():
    verdicts = []
    for problem, profile, k, chosen in elections(300):
        verdicts.append(not checks.ejr_plus(panel_of(problem), chosen, k))
        assert verdicts[-1] == properties.check_EJR_plus(profile, set(chosen.tolist()))
    assert set(verdicts) == {True, False}


@given(problems(), st.integers(1, 5), st.randoms(use_true_random=False))
def test_the_checks_find_exactly_what_their_definitions_do(problem, k, random):
    chosen = random.sample(problem.eligible, min(k, len(problem.eligible)))
    panel, array = panel_of(problem), np.array(chosen, dtype=np.int32)
    assert {v.item for v in checks.ejr_plus(panel, array, k)} == passed_over(problem, chosen, k)
    others = set(problem.eligible) - set(chosen)
    beaten = {item for item in chosen if any(dominates(problem, other, item) for other in others)}
    violations = checks.pareto(panel, array)
    assert {v.dominated for v in violations} == beaten
    assert all(dominates(problem, v.item, v.dominated) for v in violations)


def test_a_failed_check_names_the_minority_and_its_item():
    problem = whole([[1, 0.9, 0, 0]] * 2 + [[0.2, 0.2, 0.6, 0.5]] * 2)
    chosen = np.array(listed(STRATEGIES.parse("average"), 2, problem))
    claims = checks.ejr_plus(panel_of(problem), chosen, 2)
    assert [(claim.seats, claim.item, claim.due) for claim in claims] == [
        ((2, 3), 2, 1),
        ((2, 3), 3, 1),
    ]
