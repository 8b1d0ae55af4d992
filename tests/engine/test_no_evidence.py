"""An item that nothing speaks for is not called the best."""

import json

import polars as pl

import evenhand as eh


def test_items_worth_nothing_to_anyone_are_said_to_be_ordered_by_id():
    rows = [("ana", "a"), ("ana", "b"), ("bo", "a"), ("bo", "c"), ("cy", "y"), ("dee", "x")]
    model = eh.fit(eh.read(pl.DataFrame(rows, ["user", "item"], orient="row")), "ease")
    decision = model.recommend(["ana", "bo"], only=["y", "x"], k=2)
    assert [pick.item for pick in decision.items] == ["x", "y"]
    for detail in (True, False):
        document = decision.to_dict(detail)
        assert all("Nothing known" in pick["reason"] for pick in document["items"])
        assert "ordered by id" in json.dumps(document["notices"])


def test_histories_with_no_overlap_give_no_best():
    rows = [(person, f"{person}{n}") for person in "abcd" for n in range(3)]
    model = eh.fit(eh.read(pl.DataFrame(rows, ["user", "item"], orient="row")))
    decision = model.recommend(["a", "b"], k=3, seen="any")
    assert len(decision.items) == 3
    assert all("Nothing known" in pick.reason for pick in decision.items)


def test_a_lowest_rating_is_evidence():
    decision = eh.aggregate({"ana": {"x": 5, "y": 1}, "bo": {"x": 4, "y": 1}}, k=2)
    assert "Nothing" not in decision.to_json()


def test_a_basic_reply_has_no_scores():
    scores = {"ana": {"x": 5, "y": 2}, "bo": {"x": 3, "y": 4}}
    for kind in eh.STRATEGIES:
        items = eh.aggregate(scores, k=2, strategy=kind.name).to_dict(detail=False)["items"]
        assert items and all(item["score"] is None for item in items)
