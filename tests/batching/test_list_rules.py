"""Under rules on a whole list, a batch gives each group the list that it would get alone."""

import numpy as np
import polars as pl
import pytest

import evenhand as eh

USERS, ITEMS, GROUPS = 300, 1200, 250


@pytest.fixture(scope="module")
def model():
    """Large enough for a batch to be decided from shortlists, and small enough for a search."""
    random = np.random.default_rng(0)
    users, items = np.arange(USERS).repeat(40), (ITEMS * random.random(USERS * 40) ** 3).astype(int)
    attributes = [
        {"genres": random.choice(list("abcdef"), 2).tolist(), "cost": int(random.integers(5, 40))}
        for _ in range(ITEMS)
    ]
    builder = eh.DatasetBuilder(kind="count").add_items(range(ITEMS), attributes=attributes)
    return eh.fit(builder.add_feedback(users.tolist(), items.tolist()).build(), "ease")


@pytest.mark.parametrize(
    "rule", [{"at_most": {"genres": 2}}, {"budget": {"cost": 60}}, {"variety": 0.3}], ids=str
)
def test_a_list_does_not_depend_on_the_other_groups(model, rule):
    random = np.random.default_rng(1)
    groups = [random.choice(model.data.users.ids, 4, replace=False).tolist() for _ in range(GROUPS)]
    table = pl.DataFrame({"group": range(GROUPS), "members": map("|".join, groups)})
    alone = [
        (pick.item, pick.score) for group in groups for pick in model.recommend(group, **rule).items
    ]
    assert eh.batch(model, table, **rule).select("item", "score").rows() == alone
