import polars as pl
import pytest

import evenhand as eh

# Shares: ana (.5, .5, ?, ?), bo (.4, .4, .2, ?), cy (?, ?, .25, .75). Only ana and bo are alike.
# Popularity: z 150, then w and x 90 each, then y 70.
MINUTES = {"ana": {"w": 50, "x": 50}, "bo": {"w": 40, "x": 40, "y": 20}, "cy": {"y": 50, "z": 150}}


@pytest.fixture(scope="module")
def model():
    rows = [(user, item, n) for user, seen in MINUTES.items() for item, n in seen.items()]
    return eh.fit(eh.read(pl.DataFrame(rows, ["user", "item", "amount"], orient="row")), "shares")


@pytest.mark.parametrize(
    ("fill", "y", "z"),
    [
        ("similar:scope=all", 0.2, 0),
        ("similar:scope=all,threshold=0.99", 0, 0),
        ("popular:scope=all", 1 / 4, 1),
        ("constant:scope=all", 0.9, 0.9),
        ("combined:scope=all", (0.2 + 1 / 4) / 2, 1),
        ("combined:scope=all,with=constant", (0.2 + 0.9) / 2, 0.9),
    ],
)
def test_estimates(model, fill, y, z):
    decision = model.recommend(["ana"], strategy="average", fill=fill)
    scores = {pick.item: pick.score for pick in decision.items}
    assert scores == pytest.approx({"w": 0.5, "x": 0.5, "y": y, "z": z})


def test_by_default_only_the_consensus_is_filled(model):
    decision = model.recommend(["ana", "cy"], strategy="fargo", fill="constant", only=["z"])
    variance = (0.9 - 0.75) ** 2 / 2
    assert decision.items[0].score == pytest.approx(0.75 / 2 * (1 - variance) ** 2)


def test_satisfaction_and_utilities_stay_unfilled(model):
    decision = model.recommend(["ana"], k=1, strategy="average", fill="constant:scope=all")
    assert decision.satisfaction == decision.items[0].utilities == {"ana": 0}
    assert decision.items[0].unknown == ["ana"]


def test_a_filling_that_cannot_matter_says_so(model):
    assert "changes nothing" in model.recommend(["ana"], k=1, fill="constant").notices[0]


def test_expertise_counts_rows_and_profile_pools_them(model):
    assert model.recommend(["ana", "bo"], strategy="expertise").weights == {"ana": 2, "bo": 3}
    pooled = model.recommend(["ana", "cy"], strategy="profile").items
    expected = {"z": 150 / 300, "w": 50 / 300, "x": 50 / 300, "y": 50 / 300}
    assert {pick.item: pick.score for pick in pooled} == pytest.approx(expected)
