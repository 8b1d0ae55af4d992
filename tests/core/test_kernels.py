"""The kernels' short cuts give what the plain definitions give, at every width."""

import subprocess
import sys

import numpy as np
import pytest

from evenhand import Balanced
from evenhand.core.compute.ranking import rounded
from evenhand.core.errors import InputError
from evenhand.core.panel import Panel

WIDTHS = [1, 5, 31, 32, 33, 64, 65, 200, 1000]
VALUES = {
    "spread": lambda random, n: random.normal(size=n),
    "ties": lambda random, n: random.integers(3, size=n) / 2,
    "alike in float32": lambda random, n: 0.5 + random.integers(40, size=n) * 4e-10,
    "tied at 9 decimals": lambda random, n: random.random(n) * 1.5e-9,
    "past float32": lambda random, n: random.normal(size=n) * 1e60,
    "not finite": lambda random, n: random.choice([np.nan, -np.inf, -np.inf, np.inf, 0, -1], n),
}


def panel_of(utilities, random):
    panel = Panel.single(utilities)
    panel.eligible[0] = random.random(panel.width) < 0.8
    return panel


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("k", [1, 3, 24, 25, 32, 33, 100, 300])
def test_the_top_is_that_of_a_full_sort(kind, k):
    random = np.random.default_rng(k)
    for width in WIDTHS:
        panel = panel_of(random.integers(3, size=(2, width)) / 2, random)
        values, sums = VALUES[kind](random, width), panel.table.sum(axis=0)
        allowed = np.flatnonzero(panel.eligible[0] & ~np.isnan(values))
        best = sorted(allowed, key=lambda item: (-rounded(values[item]), -sums[item], item))[:k]
        assert panel.top(values[None], k).items[0].tolist() == best + [-1] * (k - len(best))


@pytest.mark.parametrize("kind", ["ties", "alike in float32", "tied at 9 decimals"])
@pytest.mark.parametrize("k", [1, 3, 24, 25, 32, 33, 100, 300])
def test_favourites_are_those_of_a_full_sort(kind, k):
    random = np.random.default_rng(k)
    for width in WIDTHS:
        own = np.where(random.random(width) < 0.2, np.nan, VALUES[kind](random, width))
        panel = panel_of(own[None], random)
        allowed = np.flatnonzero(panel.eligible[0] & ~np.isnan(own))
        best = allowed[np.argsort(-rounded(own[allowed]), kind="stable")][:k].tolist()
        assert panel.favourites(k)[0].tolist() == best + [-1] * (k - len(best))


@pytest.mark.parametrize("members", [1, 2, 3, 6])
@pytest.mark.parametrize("exponent", [0, 0.5, 1, 7, 8, 9.25, 15, 16, 37, 300])
def test_consensus_takes_any_exponent(members, exponent):
    random = np.random.default_rng(members)
    utilities, weights = random.random((members, 50)), random.random(members)
    panel, exponents = Panel.single(utilities, weights), np.array([float(exponent)])
    agreed = (1 - utilities.var(axis=0)) ** exponent
    mean = np.average(utilities, axis=0, weights=weights)
    np.testing.assert_allclose(panel.consensus(False, exponents)[0], agreed, rtol=1e-11)
    np.testing.assert_allclose(panel.mean_by_consensus(False, exponents)[0], mean * agreed)


@pytest.mark.parametrize(
    "call",
    [
        lambda panel: panel.weighted_sum(np.ones(1)),
        lambda panel: panel.weighted_sum(panel.weights, panel.mean()),
        lambda panel: panel.count(panel.eligible),
        lambda panel: panel.consensus(True, np.ones(3)),
        lambda panel: panel.mean_by_consensus(True, np.ones(3)),
        lambda panel: panel.top(panel.utilities, 2),
        lambda panel: panel.top(panel.mean(), 2, panel.eligible[:, :5]),
    ],
)
def test_an_array_of_the_wrong_shape_never_reaches_a_kernel(call):
    with pytest.raises(InputError, match="need a row for each"):
        call(Panel.single(np.full((3, 50), 0.5)))


@pytest.mark.parametrize("scale", [1, 1e-5, 1e-8, 3e-9])
@pytest.mark.parametrize("k", [1, 3, 60])
def test_a_best_total_is_the_highest_however_faint_the_utilities(scale, k):
    random = np.random.default_rng(k)
    panel = panel_of(random.random((4, 50)) * scale, random)
    best = [sum(sorted(row[panel.eligible[0]])[-k:]) for row in panel.table]
    np.testing.assert_allclose(panel.best_totals(k), best, rtol=1e-9)


def test_rounding_noise_satisfies_no_one():
    panel = Panel.single(np.array([[1e-17, 3e-16], [0.5, 1]]))
    np.testing.assert_array_equal(panel.satisfaction(np.array([[1]]), 1), [np.nan, 1])


def test_a_cache_left_by_a_version_with_other_class_names_is_replaced(tmp_path):
    source = """
from typing import NamedTuple
from evenhand.core.compute.kernels import kernel

class {0}(NamedTuple):
    value: float

@kernel
def doubled(box):
    return 2 * box.value

print(doubled({0}(2.0)), doubled.stats.cache_hits.total())
"""
    printed = []
    for name in ("Before", "After", "After"):
        if not printed or name not in (tmp_path / "boxes.py").read_text():
            (tmp_path / "boxes.py").write_text(source.format(name))
        command = [sys.executable, "-B", "-c", "import boxes"]
        printed.append(subprocess.check_output(command, cwd=tmp_path, text=True).strip())
    assert printed == ["4.0 0", "4.0 0", "4.0 1"]


@pytest.mark.parametrize("weights", [2, 6])
def test_weights_of_the_wrong_length_never_reach_a_kernel(weights):
    panel = Panel.single(np.full((4, 6), 0.5), np.ones(weights))
    with pytest.raises(InputError, match="Weights need a row for each seat"):
        Balanced().select(panel, 2)


def test_totals_add_up_a_list_and_refuse_what_is_no_item():
    panel = Panel.single(np.array([[0.25, 0.5, 1.0], [0.0, 0.125, 0.5]]))
    assert panel.totals(np.array([[2, 0, -1]])).tolist() == [1.25, 0.5]
    with pytest.raises(IndexError):
        panel.totals(np.array([[0, 3]]))
    with pytest.raises(TypeError):
        panel.totals(np.array([[0.5]]))
