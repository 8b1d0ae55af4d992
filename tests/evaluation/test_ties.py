import itertools
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.evaluation import evaluate
from evenhand.evaluation.ties import place_chances


@dataclass(frozen=True)
class Constant(eh.Scorer):
    name = "constant"

    def score(self, people, situation):
        return np.full((len(people), len(self.data.items)), 0.5)


def chances(spec, utilities, k, chosen):
    strategy, panel = eh.STRATEGIES.parse(spec), eh.Panel.single(np.array(utilities, dtype=float))
    return place_chances(strategy, panel, strategy.select(panel, k), np.array([chosen]))[0]


@pytest.mark.parametrize("chosen", ["i000", "i100"])
def test_a_constant_scorer_scores_at_chance_whatever_the_ids(chosen):
    data = eh.read(pl.DataFrame({"user": ["a", "b", "b"], "item": ["i000", "i001", "other"]}))
    candidates = "|".join(f"i{item:03}" for item in [*range(101), 7, 7])
    test = pl.DataFrame({"members": ["a|b"], "item": [chosen], "candidates": [candidates]})
    names = [kind.name for kind in eh.STRATEGIES if kind.name not in ("learned", "profile")]
    result = evaluate(data, names, test=test, scorer=Constant(), metrics=["ndcg"])
    ndcg = sum(1 / np.log2(rank + 1) for rank in range(1, 6)) / 101
    for name in names:
        assert result.estimate(name, "recall").mean == pytest.approx(5 / 101), name
        assert result.estimate(name, "ndcg").mean == pytest.approx(ndcg), name


def test_an_item_shares_the_ranks_that_it_ties_for_even_with_a_higher_sum():
    utilities = [[0.9, 0.2, 0.2, 0.2, 0.1], [0.9, 1.0, 0.3, 0.2, 0.1]]
    assert chances("least-misery", utilities, 3, 1) == pytest.approx([0, 1 / 3, 1 / 3])
    assert chances("least-misery", utilities, 3, 4) == pytest.approx([0, 0, 0])


def test_an_item_that_the_strategy_rules_out_has_no_chance():
    assert chances("without-misery", [[0.1, 0.1, 0.9]], 3, 0) == pytest.approx([0, 0, 0])


@pytest.mark.parametrize("spec", ["average", "fair-lin", "ep-fuzzda", "balanced", "skyline"])
def test_chances_are_the_mean_over_every_naming_of_the_items(spec):
    utilities = np.array([[0.9, 0.9, 0.15, 0.15, 0.47], [0.2, 0.2, 0.8, 0.8, 0.41]])
    strategy, orders = eh.STRATEGIES.parse(spec), list(itertools.permutations(range(5)))
    lists = [
        np.array(order)[strategy.select(eh.Panel.single(utilities[:, order]), 3).items[0]]
        for order in orders
    ]
    for chosen in range(5):
        expected = (np.array(lists) == chosen).mean(axis=0)
        assert chances(spec, utilities, 3, chosen) == pytest.approx(expected)
