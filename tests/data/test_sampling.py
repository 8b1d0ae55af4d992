import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.splitting.sampling import GROUPS

CAMPS = 6


@pytest.fixture(scope="module")
def camps():
    """User n loves the items of camp n mod 6 and hates all others."""
    rows = [
        (f"u{user:03}", f"i{item}", 5 if item % CAMPS == user % CAMPS else 1)
        for user in range(120)
        for item in range(12)
    ]
    people = {"user": [f"u{n:03}" for n in range(120)], "band": ["rare"] * 20 + ["usual"] * 100}
    feedback = pl.DataFrame(rows, ["user", "item", "rating"], orient="row")
    return eh.read(feedback, users=pl.DataFrame(people))


def drawn(data, spec, **more):
    groups = GROUPS.parse(spec).sample(data, **more)
    return groups.members.reshape(len(groups), -1)


@pytest.mark.parametrize(
    ("kind", "shape"),
    [("similar", [5]), ("divergent", [1] * 5), ("outlier", [1, 4]), ("minority", [2, 3])],
)
def test_each_kind_has_its_camps(camps, kind, shape):
    for members in drawn(camps, f"{kind}:size=5,n=50"):
        assert sorted(np.unique(members % CAMPS, return_counts=True)[1]) == shape


@pytest.mark.parametrize("kind", [kind.name for kind in GROUPS if kind.name != "real"])
def test_groups_are_seeded_distinct_and_from_the_pool(camps, kind):
    spec, pool = f"{kind}:size=3,n=40", np.arange(30, 90)
    members = drawn(camps, spec, pool=pool)
    assert np.array_equal(members, drawn(camps, spec, pool=pool[::-1]))
    assert not np.array_equal(members, drawn(camps, spec, pool=pool, seed=1))
    assert np.isin(members, pool).all()
    assert (np.diff(members) > 0).all()
    assert len(np.unique(members, axis=0)) == len(members) > 30


def test_a_minority_can_be_a_segment(camps):
    assert ((drawn(camps, "minority:by=Band,n=50") < 20).sum(axis=1) == 1).all()
    assert ((drawn(camps, "minority:by=band,segment=usual,n=50") < 20).sum(axis=1) == 3).all()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("random:size=121", "has 120 to draw from"),
        ("simlar", 'Did you mean "similar"'),
        ("minority:by=age", "no attribute"),
        ("minority:by=band,segment=rar", 'Did you mean "rare"'),
        ("minority:by=band,size=60", "Too few people"),
        ("random:size=100,n=1000000", "at most"),
    ],
)
def test_impossible_groups_are_refused(camps, spec, message):
    with pytest.raises(eh.InputError, match=message):
        drawn(camps, spec)
