"""Conditions, caps and variety on a large catalogue give the lists of the whole catalogue."""

from dataclasses import replace

import numpy as np
import pytest

import evenhand as eh
from benchmarks import catalogues
from evenhand.core.dataset import Attribute
from evenhand.engine import panels, run
from evenhand.engine.decide import decide
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings
from evenhand.strategies.shortlist_proofs import ShortlistPlan

ITEMS = 6000


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(0)
    year = Attribute.of([str(year)] for year in random.integers(100, size=ITEMS))
    genres = Attribute.of(map(str, pair) for pair in random.integers(8, size=(ITEMS, 2)))
    data = replace(catalogues.log(400, ITEMS), item_attributes={"year": year, "genres": genres})
    return eh.fit(data, "als:factors=8")


@pytest.mark.parametrize(
    "strategy",
    ["balanced", "average", "least-misery", "gfar", "plurality", "fargo", "ep-fuzzda", "fair-lin"],
)
@pytest.mark.parametrize(
    "query",
    [
        {"where": "year<50"},
        {"where": "year=7"},
        {"where": "year>999"},
        {"at_most": {"genres": 2}},
        {"at_most": {"genres": 1}, "where": "year<3"},
        {"variety": 0.3},
        {"variety": 1},
        {"variety": 0.8, "at_most": {"genres": 1}, "where": "year<3"},
    ],
    ids=str,
)
def test_the_shortlist_changes_no_list(model, strategy, query, monkeypatch):
    monkeypatch.setattr(panels, "LARGE_CATALOGUE", 1000)
    preferences, rules, _ = resolve_settings(model.preferences, strategy=strategy, k=6, **query)
    batch = Batch(catalogues.random_groups(400, 30))
    whole, searched = (
        decide(preferences, batch, rules).slates,
        run.select(preferences, batch, rules),
    )
    assert (searched.items == whole.items).all()
    np.testing.assert_allclose(searched.scores, whole.scores, atol=1e-9)


def test_variety_reads_every_item_where_scores_may_be_negative(model, monkeypatch):
    class Penalising(eh.ItemWise):
        def values(self, panel):
            return np.where(panel.mean() < 0.001, -1.0, panel.mean())

        def screen(self, k):
            return ShortlistPlan("mean", 100)

    test_the_shortlist_changes_no_list(model, Penalising(), {"variety": 0.3}, monkeypatch)
