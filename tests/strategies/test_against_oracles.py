import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.core.panel import Panel
from evenhand.strategies import STRATEGIES
from tests.strategies.oracles import ORACLES
from tests.strategies.problems import decide, listed, problems, whole

NAMES = [strategy.name for strategy in STRATEGIES]
VARIANTS = [
    *((name, {}) for name in NAMES),
    *(("balanced", {"fairness": alpha}) for alpha in (0, 1, 2.5)),
    *(("fair-lin", {"fairness": f, "lambda_": 0.3}) for f in ("variance", "jain", "min-max")),
    *((name, {"m": 2, "fraction": 0.5}) for name in ("fair-prop", "envy-free")),
    ("skyline", {"layers": 1, "order": "volume", "rank": "consensus"}),
    ("skyline", {"layers": 3, "order": "min", "rank": "gfar"}),
    ("fargo", {"variance": "population"}),
    ("disagreement", {"measure": "variance", "weight": 0.5}),
    ("gfar", {"top": 3}),
    ("rlprop", {"normalise": "none"}),
]
every_variant = pytest.mark.parametrize(
    ("name", "options"), VARIANTS, ids=[STRATEGIES.build(*v).spec for v in VARIANTS]
)


def assert_agrees(name, options, k, *batch):
    for problem, ours in zip(
        batch, decide(STRATEGIES.build(name, options), k, *batch), strict=True
    ):
        expected = ORACLES[name](problem, k, **options)
        assert [item for item, _ in ours] == [item for item, _ in expected]
        assert [s for _, s in ours] == pytest.approx([s for _, s in expected], abs=1e-9)


@every_variant
@given(problems(), st.integers(1, 10))
def test_one_group(name, options, problem, k):
    assert_agrees(name, options, k, problem)


@every_variant
def test_extremes_in_one_batch(name, options):
    random = np.random.default_rng(0)
    sizes = [1, 200, 2, 25, 3]
    batch = [whole((random.integers(0, 5, (size, 6)) / 4).tolist()) for size in sizes]
    batch += [whole([[0.0] * 6] * 3), whole([[None] * 6] * 2), whole([[1.0] * 6] * 4)]
    for k in (3, 9):
        assert_agrees(name, options, k, *batch)


@pytest.mark.parametrize("name", NAMES)
def test_a_large_catalogue_takes_linear_memory(name):
    strategy = STRATEGIES.parse(name)
    utilities = np.random.default_rng(0).random((4, 100_000))
    strategy.select(Panel.single(utilities[:, :20]), 10)
    tracemalloc.start()
    slates = strategy.select(Panel.single(utilities), 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert slates.lengths[0] == 10
    assert peak < 10 * utilities.nbytes


def test_copeland_says_when_it_used_a_shortlist():
    panel = Panel.single(np.random.default_rng(0).random((3, 30)))
    short = STRATEGIES.parse("copeland:shortlist=5")
    assert set(short.select(panel, 5).items[0]) == set(np.argsort(-panel.mean()[0])[:5])
    assert "the 5 items with the highest mean" in short.notices(panel)[0]
    assert STRATEGIES.parse("copeland").notices(panel) == []


@pytest.mark.parametrize("fairness", [1 + 2e-16, 1 - 1e-13, 1 + 1e-10])
def test_a_fairness_next_to_one_is_nash_welfare(fairness):
    random, strategy = (
        np.random.default_rng(0),
        STRATEGIES.build("balanced", {"fairness": fairness}),
    )
    for problem in map(whole, random.random((10, 3, 12)).tolist()):
        expected = [item for item, _ in ORACLES["balanced"](problem, 2, fairness=1)]
        assert listed(strategy, 2, problem) == expected


@pytest.mark.parametrize("name", ["balanced", "fair-lin"])
@pytest.mark.parametrize("noise", [1e-16, 1e-310])
def test_a_member_with_only_rounding_noise_sways_nothing(name, noise):
    for rows in np.random.default_rng(0).random((10, 3, 12)):
        noisy, blank = (whole((rows * [[scale], [1], [1]]).tolist()) for scale in (noise, 0))
        expected = [item for item, _ in ORACLES[name](blank, 3)]
        assert listed(STRATEGIES.parse(name), 3, noisy) == expected
