from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import evenhand as eh
from evenhand.engine.resolve import resolve_settings
from evenhand.evaluation.explainers import compare_explainers
from evenhand.explain import AssociationRules, Lore
from evenhand.explain.conjunctions import bits, by_length
from evenhand.explain.features import searched_half
from evenhand.explain.lime import sparse_fit
from evenhand.explain.lore import nearest_refusals
from evenhand.scorers.sparse import Rows
from evenhand.splitting.sampling import RandomGroups
from tests.explain.cases import FANS, cinema, listed

SCI_FI = {"attribute": "genres", "value": "Sci-Fi"}
POST_HOC = ["features", "lime", "lore", "simple", "rules", "rules:scope=local", "group-rules"]


def likes(name):
    data = cinema().data
    rows = data.feedback.take(data.feedback.user == data.users.find(name))
    return {data.items[item] for item in rows.item[rows.value >= 4]}


def test_conjunctions_are_those_of_brute_force():
    table = np.random.default_rng(0).random((60, 7)) < 0.5
    levels = by_length({j: bits(table[:, j]) for j in range(6)}, bits(table[:, 6]), 3, 3)
    for length, level in enumerate(levels, 1):
        hits = {c: table[:, [*c, 6]].all(axis=1).sum() for c in combinations(range(6), length)}
        assert {one.terms: one.hits for one in level} == {c: n for c, n in hits.items() if n >= 3}
        assert level


def test_the_worked_association_rule():
    user, item = np.nonzero([[1, 1, 0, 1], [1, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 1]])
    transactions, only_a = Rows.of(user, item, np.ones(len(user)), (4, 4)), np.arange(4) == 0
    # A ⇒ D has lift .889: knowing A makes D less likely, so by default it explains nothing.
    assert AssociationRules().best_rule(transactions, 3, only_a) is None
    rule = AssociationRules(lift=0).best_rule(transactions, 3, only_a)
    figures = rule.support, rule.hits / rule.people, rule.lift
    assert figures == pytest.approx((0.5, 0.667, 0.889), abs=1e-3)


def test_a_rules_figures_are_those_of_everyones_own_top_lists():
    model = cinema()
    tops = [set(listed(model.recommend([user], k=30, seen="keep"))) for user in model.data.users]
    for one in model.recommend(FANS, k=3).explain(method="rules"):
        given = {past["item"] for past in one.evidence["items"]}
        holding = [top for top in tops if given <= top]
        assert one.evidence["people"] == len(holding)
        assert one.evidence["confidence"] == pytest.approx(
            np.mean([one.item in t for t in holding])
        )


@pytest.mark.parametrize("kind", ["k=1", "k=3", "type=2"])
def test_group_rules_hold_of_the_members_likes(kind):
    answer = cinema().recommend(FANS, k=3).explain(method=f"group-rules:{kind}")
    found = [one for one in answer if not one.withheld]
    assert found
    for one in found:
        given = {past["item"] for past in one.evidence["items"]}
        if kind == "type=2":
            assert all(given & likes(name) for name in FANS)
        else:
            assert one.evidence["members"] == [name for name in FANS if given <= likes(name)]
            assert len(one.evidence["members"]) >= int(kind[-1])


def test_no_group_rule_is_found_that_too_few_members_stand_behind():
    explanations = cinema().recommend(["p0", "p1", "p2"]).explain(method="group-rules:k=2")
    assert [one.withheld for one in explanations] == [True] * 5


@pytest.mark.parametrize("scorer", ["ease", "item-knn"])
@pytest.mark.parametrize("members", [FANS, FANS[:1]])
def test_feature_explainers_find_the_planted_genre(scorer, members):
    decision = cinema(scorer).recommend(members, k=1)
    features, lime, lore = decision.explain(method=["features:target=0.7", "lime", "lore:sim_th=0"])
    assert features.evidence["features"] == [SCI_FI]
    assert lime.evidence["features"][0].items() >= SCI_FI.items()
    assert lore.evidence["conditions"] == [SCI_FI | {"has": True}]
    assert lore.evidence["counterfactuals"][0]["changes"] == [SCI_FI | {"has": False}]
    assert all(
        "the genre Sci-Fi" in one.text and "“Film " in one.text for one in (features, lime, lore)
    )


def test_held_out_precision_is_counted_on_the_other_half_without_the_item():
    model = cinema()
    ranked = listed(model.recommend(FANS, strategy="average", seen="keep", k=160))
    for seed in (0, 1):
        (one,) = model.recommend(FANS, strategy="average", k=1).explain(
            None, "features:length=1", seed=seed
        )
        half = searched_half(160, seed)
        held = [
            item
            for index, item in enumerate(model.data.items)
            if not half >> index & 1 and int(item[1:]) % 4 == 0 and item != one.item
        ]
        top = len(set(held) & set(ranked[:40]))
        assert one.evidence["held_out"] == {"items": len(held), "top": top}


@pytest.mark.parametrize("method", POST_HOC)
def test_nothing_is_said_for_an_item_that_the_recommender_ranks_low(method):
    forced = cinema().recommend(FANS, only=["f1", "f2", "f3", "f5", "f6"], seen="keep", k=1)
    (one,) = forced.explain(method=method.replace("simple", "simple:model=content"))
    assert one.withheld
    assert "has no explanation" in one.text


def test_features_that_say_nothing_explain_nothing():
    decision = cinema().recommend(FANS)
    methods = [f"{name}:features=colour" for name in ("features", "lime", "lore")]
    assert all(one.withheld for one in decision.explain(method=methods))
    assert all(one.withheld for one in decision.explain(method="features:without=sci-fi"))


def test_the_sparse_fit_is_weighted_least_squares_on_the_columns_that_matter():
    random = np.random.default_rng(0)
    columns, weights = (random.random((200, 6)) < 0.4) * 1.0, random.random(200)
    wanted = 2 * columns[:, 4] - columns[:, 1] + random.normal(0, 0.1, 200)
    chosen, slopes, intercept, r2 = sparse_fit(columns, wanted, weights, 2)
    oracle = LinearRegression().fit(columns[:, [4, 1]], wanted, weights)
    assert chosen.tolist() == [4, 1]
    assert [*slopes, intercept] == pytest.approx([*oracle.coef_, oracle.intercept_])
    assert r2 == pytest.approx(oracle.score(columns[:, [4, 1]], wanted, weights))


def test_lore_reads_the_factual_and_the_nearest_counterfactuals_off_a_tree():
    # Recommended: has features 0 and 2, and lacks 1.
    table = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)], dtype=np.float32)
    wanted, lore, own = (table == [1, 0, 1]).all(axis=1), Lore(stop_th=0), {0, 2}
    leaves = list(lore.leaves(lore.tree(table, wanted), np.arange(3)))
    assert [leaf.conditions for leaf in leaves if leaf.recommends] == [{0: True, 1: False, 2: True}]
    changes = sorted(list(leaf.broken_by(own).items()) for leaf in nearest_refusals(leaves, own))
    assert changes == [[(0, False)], [(1, True)], [(2, False)]]
    # One in eight is a minority small enough to stop at the root.
    assert [leaf.conditions for leaf in Lore().leaves(lore.tree(table, wanted), np.arange(3))] == [
        {}
    ]


def test_lore_speaks_for_a_split_group_only_when_one_member_will_do():
    decision = cinema().recommend(["p0", "p1"], strategy="most-pleasure", k=1)
    every, some = decision.explain(method=["lore:sim_th=0", "lore:sim_th=0,need=any"])
    assert every.withheld
    assert len(some.evidence["members"]) == 1


def test_simple_quotes_true_counts():
    model = cinema()

    def fans(item):
        return {user for user in model.data.users if item in likes(user)}

    decision = model.recommend(FANS, k=1)
    paired, alike, peers = decision.explain(
        method=[f"simple:model={name}" for name in ("item-item", "content", "user-user")]
    )
    past = paired.evidence["past"]["item"]
    assert paired.evidence["people"] == len(fans(past))
    assert paired.evidence["both"] == len(fans(past) & fans(paired.item))
    assert set(paired.evidence["members"]) == fans(past) & set(FANS)
    assert SCI_FI in alike.evidence["features"]
    assert peers.evidence["people"] == len(fans(peers.item))


@pytest.mark.parametrize(
    ("method", "needed"),
    [
        *((name, "items table .* or a tags table") for name in ("features", "lime", "lore")),
        ("simple:model=content", "items table or a tags table"),
        ("lore:features=tags", "tags table"),
        ("efm", "opinions table"),
        *((name, "feedback table") for name in ("rules", "group-rules", "history")),
    ],
)
def test_a_missing_table_is_named(base_csv, method, needed):
    with pytest.raises(eh.InputError, match=needed):
        eh.fit(eh.read(base_csv)).recommend([], guests=["zoe"]).explain(method=method)


def test_history_names_a_scorer_that_allows_it(base_csv):
    with pytest.raises(eh.InputError, match="--scorer ease"):
        eh.fit(eh.read(base_csv), "svd").recommend([1]).explain(method="history")


def test_measures_are_counts_of_what_a_user_is_told():
    model, specs = cinema(), ["features", "lore", "strategy"]
    groups = RandomGroups(size=2, n=6).sample(model.data)
    preferences, rules, _ = resolve_settings(model.preferences)
    result = compare_explainers(preferences, groups, rules, specs)
    decisions = [
        model.recommend([model.data.users[u] for u in groups.members_of(g)]) for g in range(6)
    ]
    told = {spec: [one for d in decisions for one in d.explain(method=spec)] for spec in specs}
    given = {spec: np.array([not one.withheld for one in told[spec]]) for spec in specs}
    assert [score.fidelity for score in result.scores] == [given[spec].mean() for spec in specs]
    said = [one.evidence for one in told["features"] if not one.withheld]
    score = result.scores[0]
    assert score.precision == pytest.approx(np.mean([one["precision"] for one in said]))
    assert score.length == pytest.approx(np.mean([len(one["features"]) for one in said]))
    assert score.feature_coverage == len({f["value"] for one in said for f in one["features"]}) / 7
    first, second = given["features"], given["lore"]
    assert result.overlaps[0].overlap == (first & second).sum() / (first | second).sum()


def test_measuring_refuses_what_cannot_be_measured():
    model = eh.fit(eh.read(pl.DataFrame({"user": ["a", "b"], "item": ["x", "y"]})))
    preferences, rules, _ = resolve_settings(model.preferences)
    groups = RandomGroups(size=1, n=2).sample(model.data)
    for spec, message in (("why-not", "no fidelity"), ("lime", "tags table")):
        with pytest.raises(eh.InputError, match=message):
            compare_explainers(preferences, groups, rules, [spec])


@pytest.mark.slow
def test_features_explains_most_movielens_recommendations_precisely(real):
    model = eh.fit(eh.read(real("ml-100k"), tags=real("ml-100k-tags") / "tags.csv"))
    preferences, rules, _ = resolve_settings(model.preferences)
    groups = RandomGroups(size=4, n=200).sample(model.data)
    (score,) = compare_explainers(preferences, groups, rules, ["features"]).scores
    assert score.fidelity >= 0.9
    assert score.precision >= 0.85
