"""Scoring in float32 and rescoring the finalists gives the answers of scoring in float64."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import evenhand as eh
from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.ids import Vocabulary
from evenhand.engine import run
from evenhand.engine.decide import decide
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings
from evenhand.engine.shortlist import sources
from evenhand.engine.shortlist.tables import RoughTable
from evenhand.scorers.rough import rough_utilities
from evenhand.scorers.sparse import Rows

USERS, ITEMS = 150, 1100
SCORERS = [
    *("ease:calibration=1", "ease:calibration=7", "content:calibration=3", "svd:factors=5"),
    "hybrid:first=(als:factors=6,calibration=2),second=(content:calibration=1)",
    "hybrid:first=(ease:calibration=2),second=popular",
    "hybrid:first=given,second=(content:calibration=1)",
]


@cache
def model(scorer):
    """User 0 has no rows, 1 likes nothing, and 2 rated only an item that nobody else did."""
    random = np.random.default_rng(0)
    item = np.append(np.arange(1, ITEMS), 1 + (ITEMS - 1) * random.random(6000) ** 3).astype(int)
    cells = np.append(random.integers(3, USERS, len(item)) * ITEMS + item, [ITEMS + 5, 2 * ITEMS])
    user, item = np.divmod(np.unique(cells), ITEMS)
    ratings = np.where(user == 1, 1, np.where(user == 2, 5, random.integers(1, 6, len(user))))
    data = Dataset(
        Vocabulary.of(f"u{n:03}" for n in range(USERS)),
        Vocabulary.of(f"i{n:04}" for n in range(ITEMS)),
        Feedback.of(user, item, ratings),
        scale=Scale(1, 5),
        tags=Attribute.of(random.integers(40, size=(ITEMS, 2)).astype(str).tolist()),
    )
    return eh.fit(data, scorer)


@pytest.mark.parametrize("scorer", SCORERS)
def test_rough_utilities_are_within_their_errors_and_rescored_exactly(scorer):
    fitted, everyone = model(scorer).scorer, np.arange(USERS, dtype=np.int32)
    asked = eh.People.of(fitted.data, everyone), eh.Situation()
    rough, true = rough_utilities(fitted, *asked), fitted.score(*asked)
    assert rough.table.dtype == np.float32
    assert (np.abs(rough.table - true) <= rough.errors[:, None]).all()
    assert np.median(rough.errors) < 1e-3
    every_item = np.tile(np.arange(ITEMS), (USERS, 1))
    np.testing.assert_allclose(rough.exact(everyone[::-1], every_item), true[::-1], atol=1e-13)


@pytest.mark.parametrize("scorer", SCORERS)
@pytest.mark.parametrize("strategy", ["average", "least-misery", "gfar", "balanced", "ep-fuzzda"])
@pytest.mark.parametrize("only", [None, np.arange(3), np.arange(0, ITEMS, 9)])
def test_lists_from_a_rough_table_are_those_of_every_item(scorer, strategy, only, monkeypatch):
    random, built, build = np.random.default_rng(1), [], RoughTable.of
    monkeypatch.setattr(sources, "_RESCORING", 0)
    monkeypatch.setattr(RoughTable, "of", lambda *asked: built.append(build(*asked)) or built[-1])
    groups = [random.choice(USERS, size, replace=False) for size in random.integers(1, 6, 150)]
    batch = Batch(Groups.of([[0], [1], [2], [0, 1, 2], *groups]))
    preferences, rules, _ = resolve_settings(model(scorer).preferences, strategy=strategy, k=3)
    asked = preferences, batch, replace(rules, only=only)
    lists, expected = run.select(*asked, 1), decide(*asked).slates
    assert any(built)
    np.testing.assert_array_equal(lists.items, expected.items)
    np.testing.assert_allclose(lists.scores, expected.scores, rtol=0, atol=1e-12)


@pytest.mark.parametrize("count", [1, 7, 8, 33, 64, 77, 130])
def test_products_of_sparse_rows_are_those_of_scipy_at_every_ragged_size(count):
    random = np.random.default_rng(count)
    row, column = np.nonzero(random.random((count + 2, 19)) < 0.3)
    rows = Rows.of(row, column, random.normal(size=len(row)), (count + 2, 19))
    dense = random.normal(size=(19, count)).astype(np.float32)
    expected, vectors = rows.to_scipy() @ dense.astype(float), np.ascontiguousarray(dense.T)
    np.testing.assert_allclose(rows.rough_times(dense), expected, atol=1e-5)
    np.testing.assert_allclose(rows.against(vectors), expected.T, atol=1e-5)
    np.testing.assert_allclose(rows.against(vectors.astype(float)), expected.T, atol=1e-13)
    pairs = np.arange(count + 2)[:, None], vectors, np.arange(count)
    np.testing.assert_allclose(rows.dots(*pairs), expected, atol=1e-13)
