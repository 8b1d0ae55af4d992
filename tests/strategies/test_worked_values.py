"""Masthoff's table, and the thesis's examples of consensus and the skyline."""

from itertools import groupby

import numpy as np
import pytest

import evenhand as eh
from evenhand.core.panel import Panel

ITEMS = "ABCDEFGHIJ"
TABLE = {
    "Peter": dict(zip(ITEMS, [10, 4, 3, 6, 10, 9, 6, 8, 10, 8], strict=True)),
    "Jane": dict(zip(ITEMS, [1, 9, 8, 9, 7, 9, 6, 9, 3, 8], strict=True)),
    "Mary": dict(zip(ITEMS, [10, 5, 2, 7, 9, 8, 5, 6, 7, 6], strict=True)),
}


def on_table(strategy, k=10, **options):
    return eh.aggregate(TABLE, scale=(0, 10), strategy=strategy, k=k, **options).items


@pytest.mark.parametrize(
    ("strategy", "order"),
    [
        ("average", "EF H DJ A I B G C"),
        ("least-misery", "F E DHJ G B I C A"),
        ("most-pleasure", "AEI BDFH CJ G"),
        ("multiplicative", "F E H J D I BG A C"),
        ("without-misery", "EF H DJ B G"),
        ("approval", "DEFHJ AGI BC"),
        ("borda", "F E A DH I J B G C"),
        ("copeland", "E A F I D H J BG C"),
    ],
)
def test_item_wise_orders(strategy, order):
    ties = groupby(on_table(strategy), key=lambda pick: pick.score)
    assert " ".join("".join(sorted(pick.item for pick in tie)) for _, tie in ties) == order


@pytest.mark.parametrize(
    ("strategy", "start"),
    [
        ("plurality", "AE"),
        ("round-robin", "EFA"),
        ("fair-lin", "FEH"),
        ("fair-lin:fairness=min-max", "FEJ"),
        ("fair-prop:fraction=0.2", "EFH"),
        ("envy-free", "FAE"),
        ("ep-fuzzda", "FED"),
    ],
)
def test_list_orders(strategy, start):
    assert "".join(pick.item for pick in on_table(strategy, len(start))) == start


@pytest.mark.parametrize(
    ("strategy", "weights", "scores"),
    [
        ("expertise", {"Peter": 10, "Jane": 30, "Mary": 10}, [0.88, 0.82]),
        ("disagreement", None, [0.880, 0.853]),
        ("gfar:top=3", None, [1.333, 0.667, 0.222]),
    ],
)
def test_scores(strategy, weights, scores):
    picks = on_table(strategy, len(scores), weights=weights)
    assert [pick.score for pick in picks] == pytest.approx(scores, abs=5e-4)


def test_consensus_divides_by_n_minus_one_as_the_examples_do():
    columns = [(0, 0.3, 0.9), (0.3, 0.4, 0.8), (0.8, 0, 0.3), (0.4, 0.4, 0.6)]
    panel = Panel.single(np.array(columns).T)
    assert panel.consensus()[0] == pytest.approx([0.79, 0.93, 0.8367, 0.9867], abs=5e-5)
    assert panel.consensus(sample=False)[0, 0] == pytest.approx(0.86)
    assert Panel.single(np.array([[0.3]])).consensus()[0, 0] == 1


def test_a_second_skyline_layer_lets_consensus_prefer_a_worse_item():
    """Table 5.26, whose consensus of .93 should read .995."""
    scores = {"u1": {"i1": 0.7, "i2": 0.5}, "u2": {"i1": 0.8, "i2": 0.5}}
    one, two = (
        eh.aggregate(scores, k=1, strategy=f"skyline:layers={layers},rank=consensus").items[0]
        for layers in (1, 2)
    )
    assert (one.item, one.score) == ("i1", pytest.approx(0.995**2))
    assert (two.item, two.score) == ("i2", 1)


def test_rounding_noise_never_decides():
    scores = {"a": {"x": 0.1, "y": 0.3}, "b": {"x": 0.2, "y": 0.2}, "c": {"x": 0.3, "y": 0.1}}
    for members in ("abc", "cba"):
        reordered = {member: scores[member] for member in members}
        assert eh.aggregate(reordered, k=1, strategy="average").items[0].item == "x"
