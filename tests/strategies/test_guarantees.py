"""A property test backs each guarantee that a strategy claims, and a stored case each it lacks."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.strategies import STRATEGIES
from evenhand.strategies.base import GUARANTEES
from tests.strategies.axioms import AXIOMS
from tests.strategies.problems import problems

COUNTEREXAMPLES = json.loads(Path(__file__).with_name("counterexamples.json").read_text())
CLAIMED = [(s.name, axiom) for s in STRATEGIES for axiom in s.guarantees]
DENIED = [
    (s.name, axiom)
    for s in STRATEGIES
    for axiom in GUARANTEES
    if axiom not in s.guarantees and not s.reads_histories
]
CHANGES = st.tuples(st.integers(0, 5), st.integers(0, 7), st.sampled_from([0.1, 0.3, 0.5, 1.0]))


@pytest.mark.parametrize(("name", "axiom"), CLAIMED)
@given(problems(plain=True), st.integers(1, 5), CHANGES)
def test_a_claimed_guarantee_holds(name, axiom, problem, k, change):
    assert AXIOMS[axiom](STRATEGIES.parse(name), list(problem.rows), k, change)


@pytest.mark.parametrize(("name", "axiom"), DENIED)
def test_a_missing_guarantee_has_a_counterexample(name, axiom):
    assert not AXIOMS[axiom](STRATEGIES.parse(name), **COUNTEREXAMPLES[name][axiom])
