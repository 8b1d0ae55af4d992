"""Awkward questions, and the right answers to them."""

import json

import pandas as pd
import pytest

import evenhand as eh
from tests.conftest import BASE


@pytest.fixture
def model(base_csv):
    return eh.fit(eh.read(base_csv))


def items(decision):
    return [pick.item for pick in decision.items]


def test_ids_are_text(model):
    assert model.recommend([1, 2.0]).to_dict() == model.recommend(["1", "2"]).to_dict()


def test_a_lone_id_is_one_member_and_not_its_letters(base_csv):
    base_csv.write_text(BASE + "12,a,5,9\n")
    assert eh.fit(eh.read(base_csv)).recommend("12").members == ["12"]


def test_an_unknown_member_is_an_error_that_suggests_near_ids():
    with pytest.raises(eh.InputError, match=r'no user "anna"\. Did you mean "ana".*as a guest'):
        eh.fit(eh.sample(users=12)).recommend(["anna", "bo"])


def test_a_series_serves_as_pairs_and_a_list_is_refused(model):
    plain = {"weights": {"1": 3}, "guests": {"zed": {"a": 5}}}
    series = {"weights": pd.Series({1: 3}), "guests": {"zed": pd.Series({"a": 5})}}
    assert model.recommend([1, 2], **series).items == model.recommend([1, 2], **plain).items
    for wrong in ({"weights": [3, 1]}, {"context": "saturday"}, {"guests": {"zed": ["a"]}}):
        with pytest.raises(eh.InputError, match="as pairs of name and value"):
            model.recommend([1, 2], **wrong)


def test_people_who_were_read_as_items_are_pointed_out(base_csv):
    base_csv.write_text(",Ana,Bo\nPizza,5,3\nSushi,2,4\n")
    with pytest.raises(eh.InputError, match="It is an item"):
        eh.fit(eh.read(base_csv)).recommend(["Ana", "Bo"])


def test_a_short_list_blames_seen_items_only_if_there_are_some(base_csv):
    model = eh.fit(eh.read(base_csv), "ease")
    assert model.recommend([1], only=["a", "e"]).notices[-1].endswith("seen would allow more.")
    assert model.recommend([1], only=["d", "e"]).notices[-1].endswith("no other item is eligible.")


@pytest.mark.parametrize("scorer", ["auto", "given", "ease", "svd"])
def test_with_a_guest_the_list_still_follows_the_others(base_csv, scorer):
    model = eh.fit(eh.read(base_csv), scorer)
    alone = model.recommend([1, 2], strategy="least-misery")
    joined = model.recommend([1, 2, "zed"], guests=["zed"], strategy="least-misery")
    assert joined.members == ["1", "2", "zed"]
    assert items(joined)[0] == items(alone)[0]
    assert any(pick.utilities["zed"] > 0 for pick in joined.items)


def test_a_member_without_feedback_is_pointed_out(model):
    notices = model.recommend([1], guests={"zed": {}, "yan": {"c": 5}}, k=1).notices
    assert notices == ['There is no feedback to go on from "zed", so what is popular stands in.']


def test_a_guests_ratings_count_and_do_not_outlast_the_question(model):
    before = model.recommend([], guests=["zed"], seen="keep").to_dict()
    rated = model.recommend([], guests={"zed": {"c": 5}}, seen="any")
    assert "c" not in items(rated)
    assert model.recommend([], guests=["zed"], seen="keep").to_dict() == before


def test_a_repeated_member_counts_once(model):
    decision = model.recommend([1, 1, 2])
    assert decision.items == model.recommend([1, 2]).items
    assert "counts once" in decision.notices[0]


def test_a_mistyped_veto_is_refused_and_a_foreign_one_is_reported():
    scores = {"ana": {"Mario's": 5, "film-17": 4}}
    with pytest.raises(eh.InputError, match='Did you mean "Mario\'s"'):
        eh.aggregate(scores, veto=["marios"])
    notices = eh.aggregate(scores, veto=["film-18", "zzz"]).notices
    assert 'Unknown item in the veto, ignored: "film-18", "zzz".' in notices


def test_shortlist_veto_and_seen_hold_together(model):
    assert items(model.recommend([1, 2], only=["a", "d", "e"], veto=["d"], seen="any")) == ["e"]


@pytest.mark.parametrize(("seen", "left"), [("keep", "abcde"), ("all", "bcde"), ("any", "de")])
def test_the_seen_rule(model, seen, left):
    assert "".join(sorted(items(model.recommend([1, 2], seen=seen)))) == left


def test_an_unknown_shortlisted_item_is_reported(model):
    decision = model.recommend([1, 2], only=["d", "e", "zzz"])
    assert sorted(items(decision)) == ["d", "e"]
    assert '"zzz"' in decision.notices[0]


def test_an_empty_list_is_not_padded(model):
    decision = model.recommend([1, 2], only=["zzz"])
    assert json.loads(decision.to_json())["items"] == []
    assert decision.satisfaction == {"1": None, "2": None}
    assert decision.to_frame().is_empty()


def test_a_time_sets_the_context_and_what_is_available():
    model = eh.fit(eh.sample(users=12))
    night, noon = (model.recommend(["cy"], at=f"2026-03-14T{t}", k=40) for t in ("23:30", "13:00"))
    assert night.context == {"day": "saturday", "slot": "late-fringe"}
    assert "Little Owls" in set(items(noon)) - set(items(night))


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"k": 0}, "whole number"),
        ({"k": 1.5}, "whole number"),
        ({"seen": "none"}, "keep, any, all"),
        ({"strategy": "fargoo"}, 'Did you mean "fargo"'),
        ({"strategy": "fargo:varience=sample"}, "options are: prior, variance, tolerance"),
        ({"strategy": "fargo:variance=x"}, "sample, population"),
        ({"strategy": "fargo:tolerance=dusk:2"}, "dusk"),
        ({"strategy": "balanced:fairness=nan"}, "from 0 to 100"),
        ({"strategy": "skyline:rank=skyline"}, "layers"),
        ({"context": {"mood": "calm"}}, "day, slot"),
        ({"context": {"day": "saturdy"}}, 'Did you mean "saturday"'),
        ({"at": "tonight"}, "not a time"),
        ({"weights": {"3": 1}}, "not in the group"),
        ({"weights": {"1": -1}}, "from 0"),
        ({"guests": ["3"]}, "already has"),
        ({"guests": {"zed": {"a": 9}}}, "from 1 to 5"),
        ({"guests": {"zed": {"zzz": 3}}}, "no item"),
    ],
)
def test_a_bad_question_names_its_cause(model, question, message):
    with pytest.raises(eh.InputError, match=message):
        model.recommend([1, 2], **question)


def test_markup_in_a_title_stays_text_in_a_notebook():
    html = eh.aggregate({"<b>": {"<script>": 1}})._repr_html_()
    assert "<script>" not in html
    assert "&lt;b&gt;" in html


def test_aggregate_reads_a_usual_scale_else_the_range():
    usual = eh.aggregate({"ana": {"x": 5, "y": 2}, "bo": {"x": 1, "y": 4}}, strategy="least-misery")
    assert (usual.items[0].item, usual.items[0].utilities) == ("y", {"ana": 0.25, "bo": 0.75})
    logits = eh.aggregate({"ana": {"x": -3, "y": 1, "z": 0}})
    assert [pick.utilities["ana"] for pick in logits.items] == [1, 0.75, 0]


def test_aggregate_does_not_take_a_blank_for_a_dislike():
    pick = eh.aggregate({"ana": {"x": 5, "y": 4}, "bo": {"x": None, "y": 4}}, only=["x"]).items[0]
    assert pick.estimated == ["bo"]
    assert pick.utilities["bo"] > 0.5


@pytest.mark.parametrize("scores", [{}, {"a": {}}, {"a": {"x": "five"}}, {"a": {"x": 1e999}}, [1]])
def test_aggregate_refuses_what_is_not_scores(scores):
    with pytest.raises(eh.InputError):
        eh.aggregate(scores)


def test_an_item_is_found_in_any_case_unless_two_could_be_meant():
    def left(scores, veto):
        return items(eh.aggregate({"ana": scores}, veto=[veto]))

    assert left({"Thai": 5, "Pizza": 3}, "thai") == ["Pizza"]
    assert left({"Thai": 5, "THAI": 3}, "Thai") == ["THAI"]
    with pytest.raises(eh.InputError, match='no item "thai"'):
        left({"Thai": 5, "THAI": 3}, "thai")


def test_asking_for_no_one_shows_who_there_is(model):
    with pytest.raises(eh.InputError, match='such as "1", "2"'):
        model.recommend([])


@pytest.mark.parametrize(
    "rule",
    [
        lambda panel: panel.utilities,
        lambda panel: panel.utilities.mean(axis=0),
        lambda panel: panel.mean()[:, :1],
        lambda panel: None,
        lambda panel: panel.count(panel.mean() > 0.5),
        lambda panel: panel.weighted_sum(panel.weights, panel.mean()),
    ],
)
def test_an_own_strategy_with_the_wrong_shape_is_refused(model, rule):
    class Own(eh.ItemWise):
        def values(self, panel):
            return rule(panel)

    with pytest.raises(eh.InputError, match="a column for each item"):
        model.recommend([1, 2], strategy=Own())


def test_a_class_in_place_of_a_strategy_is_told_its_brackets(model):
    with pytest.raises(eh.InputError, match=r"Balanced\(\)"):
        model.recommend([1, 2], strategy=eh.Balanced)


@pytest.mark.parametrize("base", [eh.ItemWise, eh.Average])
def test_an_own_rule_with_no_name_goes_by_its_class(model, base, monkeypatch):
    monkeypatch.setattr(eh.STRATEGIES, "_parts", dict(eh.STRATEGIES._parts))

    @eh.STRATEGIES.register
    class Keenest(base):
        def values(self, panel):
            return panel.maximum()

    assert "the rule Keenest" in str(model.recommend([1, 2], strategy="Keenest").explain())
    assert type(eh.STRATEGIES.parse("average")) is eh.Average


def test_saturday_ratings_count_on_a_saturday_evening():
    rows = [
        *[("ana", "x", 5, "saturday", None), ("ana", "x", 1, "sunday", None)],
        *[("ana", "y", 4, "saturday", None), ("ana", "y", 4, "sunday", None)],
    ]
    asked = {"day": "saturday", "slot": "evening"}
    for more, used in [("bo", {"day": "saturday"}), ("ana", asked)]:
        table = [*rows, (more, "z", 2, "saturday", "evening")]
        frame = pd.DataFrame(table, columns=["user", "item", "rating", "day", "slot"])
        model = eh.fit(eh.read(frame, context=list(asked)), "given")
        decision = model.recommend(["ana"], context=asked, k=2)
        assert (items(decision), decision.to_dict()["context_used"]) == (["x", "y"], {"ana": used})


def test_rows_below_the_least_amount_do_not_keep_a_member_in_a_context():
    rows = [("ana", "x", 1, "sunday"), ("ana", "y", 50, "monday"), ("bo", "x", 9, "sunday")]
    frame = pd.DataFrame([*rows, ("cy", "y", 2, None)], columns=["user", "item", "amount", "day"])
    model = eh.fit(eh.read(frame, context=["day"]), "shares:min_amount=3")
    decision = model.recommend(["ana", "bo"], context={"day": "sunday"}, backoff="group")
    assert decision.to_dict()["context_used"] == {"ana": {}, "bo": {}}
    assert 'from "cy" says nothing of other items' in model.recommend(["ana", "cy"]).notices[0]


@pytest.mark.parametrize("scorer", ["ease", "item-knn", "user-knn"])
def test_popularity_is_not_told_as_a_members_own_taste(scorer):
    rows = [("ana", "odd"), *((user, item) for user in "bcd" for item in "xy"), ("b", "z")]
    model = eh.fit(eh.read(pd.DataFrame(rows, columns=["user", "item"])), scorer)
    assert (
        'from "ana" says nothing of other items, so'
        in model.recommend(["ana", "c"], k=1).notices[0]
    )


def test_a_notebook_shows_an_unknown_utility_as_unknown():
    decision = eh.fit(eh.sample()).recommend(["ana", "bo"], k=60)
    unknown = sum(len(pick.unknown) for pick in decision.items)
    assert decision._repr_html_().count("<td>?</td>") == unknown > 0
