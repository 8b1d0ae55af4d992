from dataclasses import dataclass, replace
from itertools import combinations, permutations
from typing import ClassVar

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.explain.wording import SENTENCES
from evenhand.explain.wording.strategies import RULES
from tests.explain.cases import (
    FANS,
    NAMES,
    STRATEGIES,
    cinema,
    decide,
    evidence,
    listed,
    problems,
    sample,
)


def is_listed_with(decision, seat, item, utility):
    """Decide again on a panel of its own, with none of the explainer's batching."""
    table = decision.case.panel.utilities.copy()
    table[seat, item] = utility
    panel = eh.Panel.single(table, decision.case.panel.weights)
    return item in decision.case.rules.strategy.select(panel, decision.case.rules.k).items[0]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_contributions_sum_to_the_score(strategy):
    for table, k, weights in problems(6):
        decision = decide(table, strategy, k, weights=weights)
        for pick in decision.items:
            for method in ("contribution", "contribution:exact=1,orders=8"):
                parts = evidence(decision, pick.item, method)["members"]
                assert sum(parts.values()) == pytest.approx(pick.score, abs=1e-7)


@pytest.mark.parametrize("strategy", ["fargo", "least-misery", "borda", "profile", "disagreement"])
def test_contributions_are_shapley_values_of_deciding_for_each_coalition(strategy):
    table, _, _ = next(problems(1, seed=3))
    decision = decide(table, strategy, 1)

    def worth(seats):
        if not seats:
            return 0.0
        part = decide(table[list(seats)], strategy, 6)
        return next(pick.score for pick in part.items if pick.item == listed(decision)[0])

    orders = list(permutations(range(len(table))))
    expected = {
        NAMES[seat]: np.mean(
            [worth(o[: o.index(seat) + 1]) - worth(o[: o.index(seat)]) for o in orders]
        )
        for seat in range(len(table))
    }
    assert decision.explain(method="contribution")[0].evidence["members"] == pytest.approx(expected)


@pytest.mark.parametrize("strategy", ["profile", "learned", "fargo:tolerance=2"])
def test_contributions_sum_where_the_strategy_reads_the_log(strategy):
    decision = sample().recommend(["ana", "bo", "cy"], strategy=strategy, k=2)
    for pick, one in zip(decision.items, decision.explain(method="contribution"), strict=True):
        assert sum(one.evidence["members"].values()) == pytest.approx(pick.score, abs=1e-7)


def test_a_member_with_no_weight_contributes_nothing_to_a_mean():
    decision = decide([[0.9, 0.1], [0.4, 0.2]], k=1, weights={"bo": 0})
    assert evidence(decision, "i0", "contribution")["members"] == {"ana": 0.9, "bo": 0.0}


def test_sampled_contributions_have_honest_error_bars_in_any_member_order():
    table = np.random.default_rng(1).random((10, 6))
    decision = decide(table, "fargo", 3)
    exact = decision.explain(method="contribution:exact=10")
    sampled = decision.explain(method="contribution")
    covered = [
        abs(truth.evidence["members"][name] - guess.evidence["members"][name])
        <= guess.evidence["errors"][name]
        for truth, guess in zip(exact, sampled, strict=True)
        for name in NAMES
    ]
    assert np.mean(covered) >= 0.85
    assert "errors" not in exact[0].evidence
    backwards = decide(table[::-1], "fargo", 3, names=NAMES[::-1]).explain(method="contribution")
    assert [one.text for one in backwards] == [one.text for one in sampled]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_tipping_point_tips_and_no_smaller_change_does(strategy):
    tipped = 0
    for table, k, weights in problems(4, seed=1):
        decision = decide(table, strategy, k, weights=weights)
        item = next(item for item in range(6) if f"i{item}" not in listed(decision))
        found, change = evidence(decision, f"i{item}", "why-not"), np.inf
        if found["member"]:
            seat, tipped = NAMES.index(found["member"]), tipped + 1
            assert found["from"] == table[seat, item]
            for utility in (found["to"], found["in_words"][1]):
                changed = table.copy()
                changed[seat, item] = utility
                assert f"i{item}" in listed(decide(changed, strategy, k, weights=weights))
            change = abs(found["to"] - found["from"]) - 2e-6
        for seat, start in enumerate(table[:, item]):
            trials = [*np.linspace(0, 1, 21), start - change, start + change]
            smaller = [u for u in trials if 0 <= u <= 1 and abs(u - start) <= change + 1e-12]
            assert not any(is_listed_with(decision, seat, item, u) for u in smaller)
    assert tipped


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_changing_nothing_explains_nothing(strategy):
    for table, k, weights in problems(3, seed=2):
        decision = decide(table, strategy, k, weights=weights)
        for place, item in enumerate(listed(decision), 1):
            found = evidence(decision, item, "why-not")
            assert (found["member"], found["to"], found["place"]) == (None, None, place)


def test_under_consensus_the_tipping_point_can_be_a_fall_inside_a_narrow_window():
    decision = decide([[0.5, 0.9], [0.51, 0.3], [0.5, 0.3]], "consensus", 1)
    (one,) = decision.why_not("i1")
    assert (one.evidence["member"], one.evidence["from"]) == ("ana", 0.9)
    assert one.evidence["to"] == pytest.approx(0.31, abs=2e-6)
    assert "lower, not higher" in one.text


def test_a_tipping_point_holds_when_unknowns_are_filled():
    table = np.array([[0.6, np.nan, 0.1], [0.6, 0.9, 0.1]])
    found = evidence(decide(table, "fargo", 1, fill="constant"), "i1", "why-not")
    assert (found["member"], found["unknown"]) == ("ana", True)
    for utility, tips in ((found["to"], True), (found["to"] - 1e-5, False)):
        table[0, 1] = utility
        assert (listed(decide(table, "fargo", 1, fill="constant")) == ["i1"]) is tips


def test_why_not_speaks_in_ratings_where_the_members_gave_them():
    scores = {"ana": {"Pizza": 5, "Sushi": 2}, "bo": {"Pizza": 3, "Sushi": 4}}
    text = str(eh.aggregate(scores, strategy="least-misery", k=1).why_not("Sushi"))
    assert (
        "stops at “Pizza”. It would make the list instead if ana rated it 3.1 rather than 2."
        in text
    )


def test_a_rating_that_tips_counts_what_it_does_to_the_members_blanks():
    # Rating z higher makes ana look generous, which lifts her estimate for its rival x too.
    scores = {"ana": {"y": 1, "z": 2}, "bo": {"x": 4, "y": 3, "z": 4}}
    decision = eh.aggregate(scores, strategy="average", k=1, only=["x", "z"])
    found = evidence(decision, "z", "why-not")
    model, said = eh.Model(decision.case.preferences), found["in_words"][1]
    for rating, winner in ((said, "z"), (said - 0.1, "x")):
        guests = {f"guest {name}": dict(row) for name, row in scores.items()}
        guests[f"guest {found['member']}"]["z"] = rating
        again = model.recommend([], guests=guests, strategy="average", k=1, only=["x", "z"])
        assert listed(again) == [winner]


def test_why_not_passes_off_no_unknown_or_filling_as_a_members_opinion():
    def said(row, strategy, **settings):
        return str(decide([[1, 0.7], [0.9, np.nan], row], strategy, 1, **settings).why_not("i1"))

    fill = "constant:value=0.1,scope=all"
    assert "what bo thinks of it is unknown" in said([1, 1], "without-misery")
    assert "because cy puts it too low" in said([1, 0.2], "without-misery")
    assert "appeals least to ana, who rated it 0.7." in said([1, 1], "average", fill=fill)
    assert "rather than an estimated 0.1." in said([0.4, 1], "average", fill=fill)


def test_learned_without_a_log_is_described_as_the_average_that_it_is():
    assert "on average" in str(decide([[0.9, 0.1], [0.5, 0.4]], "learned").explain(detail=False))


def test_no_tipping_point_is_claimed_where_no_one_can_tip_it():
    hopeless = decide([[0.9, 0.1], [0.9, 0.1]], "least-misery", 1)
    pooled = cinema().recommend(FANS, strategy="profile", seen="keep")
    for found in (evidence(hopeless, "i1", "why-not"), evidence(pooled, "f1", "why-not")):
        assert (found["member"], found["from"], found["to"]) == (None, None, None)


def test_why_not_names_the_constraint(base_csv):
    opening = pl.DataFrame({"item": ["e"], "start": ["2026-01-01"], "end": ["2026-02-01"]})
    model = eh.fit(eh.read(base_csv, availability=opening))
    for item, settings, constraint in [
        ("d", {"veto": ["d"]}, "veto"),
        ("d", {"only": ["e"]}, "shortlist"),
        ("e", {"at": "2026-03-01"}, "availability"),
        ("b", {}, "seen"),
    ]:
        (one,) = model.recommend([1, 2], **settings).why_not(item)
        assert one.evidence["constraint"] == constraint
    assert "user 1 already knows it" in one.text
    table = [[0.9, 0.2, 0.5], [0.9, 0.8, 0.5]]
    assert evidence(decide(table, "without-misery"), "i1", "why-not")["below"] == ["ana"]
    assert evidence(decide(table, "skyline:layers=1", 1), "i1", "why-not")["dominated_by"] == 1
    assert evidence(decide(table, "average", 1), "i2", "why-not")["rank"] == 3


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_has_its_own_words_and_the_members_it_names_make_its_count(strategy):
    for table, k, _ in problems(4):
        decision = decide(table, strategy, k)
        assert decision.case.rules.strategy.ranker.name in RULES
        for pick, one in zip(decision.items, decision.explain(method="strategy"), strict=True):
            assert f"“{pick.item}”" in one.text
            assert one.evidence["score"] == pick.score
            if strategy in ("approval", "plurality", "fair-prop", "envy-free", "equal-shares"):
                assert len(one.evidence["backers"]) == pick.score


def test_a_strategy_of_ones_own_is_explained_by_its_summary():
    @dataclass(frozen=True)
    class Median(eh.ItemWise):
        """Rank by the {middle} member."""

        name: ClassVar[str] = "median"

        def values(self, panel):
            return np.array(
                [np.median(u, 0) for u in np.split(panel.utilities, panel.offsets[1:-1])]
            )

    decision = decide([[0.9, 0.1], [0.6, 0.7], [0.2, 0.3]], Median(), 1)
    assert "Rank by the {middle} member." in str(decision.explain())
    assert evidence(decision, "i1", "why-not")["to"] == pytest.approx(0.6, abs=2e-6)


def forgetting(decision, past):
    """The list when the members come back as guests who never rated those items."""
    model, rows = cinema(), cinema().data.feedback
    guests = {
        f"guest {name}": {
            model.data.items[item]: value
            for item, value in zip(rows.item[own], rows.value[own], strict=True)
            if model.data.items[item] not in past
        }
        for name in decision.members
        if (own := rows.user == model.data.users.find(name)).any()
    }
    return listed(model.recommend([], guests=guests, k=3, veto=past))


def test_without_its_history_an_item_leaves_the_list_and_no_part_of_it_is_spare():
    decision = cinema().recommend(FANS[:2], k=3)
    found = [one for one in decision.explain(method="history") if not one.withheld]
    assert found
    assert forgetting(decision, []) == listed(decision)
    for one in found:
        past = [entry["item"] for entry in one.evidence["items"]]
        assert one.item not in forgetting(decision, past)
        for fewer in combinations(past, len(past) - 1):
            assert one.item in forgetting(decision, list(fewer))
        assert one.evidence["items"][0]["title"] in one.text


def test_history_claims_the_fewest_only_after_trying_every_smaller_set():
    decision = cinema().recommend([], guests={"zoe": {"f0": 5, "f4": 5, "f8": 5, "f12": 4}}, k=8)
    thorough = [one for one in decision.explain(method="history") if not one.withheld]
    assert all(one.evidence["fewest"] for one in thorough)
    longer = [one.item for one in thorough if len(one.evidence["items"]) > 1]
    assert longer
    assert not evidence(decision, longer[0], "history:trials=0")["fewest"]


def test_efm_speaks_for_and_against_by_the_terms_of_its_own_score():
    moods = {"a": (1, -1), "b": (-1, 1), "c": (0, 0)}
    said = [
        (f"u{user}", item, feature, sentiment)
        for user in range(6)
        for item, sentiments in moods.items()
        for feature, sentiment in zip(("food", "service"), sentiments, strict=True)
    ]
    opinions = pl.DataFrame(said, schema=["user", "item", "feature", "sentiment"], orient="row")
    feedback = opinions.select("user", "item", rating=pl.lit(4)).unique()
    model = eh.fit(eh.read(feedback, opinions=opinions), "efm:weight=1")
    decision = model.recommend(["u0", "u1"], strategy="average", seen="keep", k=3)
    (one,) = decision.explain("a", "efm")
    assert "on “food”, which matters to every member; but below average on “service”" in one.text
    assert "guess" not in one.text
    one.evidence["against"][0]["mentions"] = 0
    assert "No one has commented on its “service”" in SENTENCES["efm"]("a", one.evidence)
    scores = {pick.item: pick.score for pick in decision.items}
    effects = [point["effect"] for side in ("for", "against") for point in one.evidence[side]]
    assert sum(effects) == pytest.approx(scores["a"] - np.mean(list(scores.values())), abs=1e-6)


def test_checks_name_who_was_passed_over():
    table = [[1, 0.9, 0, 0], [1, 0.9, 0, 0], [0, 0, 0.5, 0.4], [0, 0, 0.5, 0.4]]
    assert decide(table, "equal-shares").check()
    checks = decide(table, "average").check()
    assert not checks
    first = checks.to_dict()["ejr+"]["violations"][0]
    assert (first["members"], first["item"]) == (["cy", "di"], "i2")
    assert first["text"] in str(checks)
    dull = decide([[0.2, 0.9], [0.2, 0.7]], "consensus", 1).check()
    assert "“i1” is left out, though it is better than “i0” for ana and bo" in str(dull)


def test_whoever_has_given_way_is_named_once_and_only_in_detail():
    decision = replace(decide([[0.9, 0.1], [0.5, 0.8]]), turn=("bo",), gave_way=True)
    assert ["given way" in pick.reason for pick in decision.items] == [False, True]
    basic = [item["reason"] for item in decision.to_dict(detail=False)["items"]]
    assert "giving way" in basic[0]
    assert "bo" not in " ".join(basic).split()


def test_where_no_one_can_tip_an_item_why_not_says_who_likes_it_least():
    scores = {"ana": {"x": 5, "y": 1}, "bo": {"x": 5, "y": 2}, "cy": {"x": 5, "y": 1}}
    decision = eh.aggregate(scores, k=1)
    assert "least to ana and cy, who rated it 1. No one member" in str(decision.why_not("y"))
    assert "least to" not in str(decision.explain("y", detail=False))


def test_a_tipping_point_holds_when_the_survey_is_edited_and_read_again():
    def decided(table):
        rows = {NAMES[u]: dict(zip("abcd", row, strict=True)) for u, row in enumerate(table)}
        return eh.aggregate(rows, scale=(1, 5), k=1, strategy="average")

    random, tipped = np.random.default_rng(0), 0
    for _ in range(25):
        table = random.integers(1, 6, (3, 4)).astype(float)
        table[0, 0] = np.nan
        if listed(decision := decided(table)) == ["a"]:
            continue
        found = evidence(decision, "a", "why-not")
        trials = [(seat, 5) for seat in range(3)]
        if found["member"]:
            trials, tipped = [(NAMES.index(found["member"]), found["in_words"][1])], tipped + 1
        for seat, rating in trials:
            edited = table.copy()
            edited[seat, 0] = rating
            assert (listed(decided(edited)) == ["a"]) == bool(found["member"])
        assert NAMES[0] not in found.get("coolest", ())
    assert tipped >= 5


@pytest.mark.parametrize("strategy", ["balanced", "ep-fuzzda", "average"])
def test_a_tipping_point_among_close_rivals_is_that_of_the_whole_catalogue(strategy, monkeypatch):
    random = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"user": random.integers(60, size=3000), "item": random.integers(300, size=3000)}
    )
    model = eh.fit(eh.read(rows), "ease")

    def tipping_points():
        decision = model.recommend([1, 2, 3], k=8, strategy=strategy)
        lost = model.recommend([1, 2, 3], k=14, strategy="average").items
        return [decision.why_not(pick.item)[0].evidence.get("to") for pick in lost]

    whole = tipping_points()
    monkeypatch.setattr("evenhand.explain.counterfactual._COSTLY", 1)
    assert tipping_points() == pytest.approx(whole, abs=2e-6)
    assert sum(point is not None for point in whole) >= 5
