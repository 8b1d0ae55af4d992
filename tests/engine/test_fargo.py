"""Influence and backing off: the thesis's examples 3.5.1 and 3.5.3, and a plain oracle."""

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.core.groups import Groups
from evenhand.preferences.influence import influences


def table(columns, *rows):
    return pl.DataFrame(rows, schema=columns.split(), orient="row", strict=False)


def tastes(**by_context):
    rows = [
        (user, f"i{n}", float(rating), None if day == "general" else day)
        for day, people in by_context.items()
        for user, ratings in people.items()
        for n, rating in enumerate(ratings, 1)
    ]
    return table("user item rating day", *rows)


@pytest.fixture(scope="module")
def logged():
    """Example 3.5.1: Alice's favourite is i1 and Bob's is i2."""
    choices = table(
        "members day item",
        *[("a|c|d", "saturday", "i1"), ("a|c", "saturday", "i2"), ("a|e|f|g", "saturday", "i1")],
        *[("a|c|d", "saturday", "i3"), ("a|g", "tuesday", "i1"), ("a|c|d|e", "monday", "i3")],
        *[("a|e", "monday", "i2"), ("b|c", "saturday", "i1"), ("b|c|d|f", "saturday", "i2")],
        *[("b|g", "saturday", "i3"), ("b|d", "friday", "i2")],
    )
    liking = {"a": (0.9, 0.2, 0.1), "b": (0.2, 0.9, 0.1), "y": (0, 0, 1), "z": (0.5, 0.5, 0.5)}
    feedback = tastes(saturday=liking, sunday=liking, general=liking)
    return eh.fit(eh.read(feedback, choices=choices, context=["day"]), "given")


@pytest.fixture(scope="module")
def preferring():
    """Example 3.5.3: Alice has no feedback for Sunday."""
    feedback = tastes(
        saturday={"a": (0.3, 0.15, 0.7), "b": (0.5, 0.8, 0.3)},
        sunday={"b": (0.13, 0.44, 0.5)},
        general={"a": (0.3, 0.9, 0.6), "b": (0.4, 0.5, 0.7)},
    )
    return eh.fit(eh.read(feedback, context=["day"]), "given")


def scores(decision):
    return {pick.item: pick.score for pick in decision.items}


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ({"day": "saturday"}, [2 / 4, 1 / 3]),
        ({"day": "weekend"}, [2 / 4, 1 / 3]),
        ({}, [3 / 7, 2 / 4]),
        ({"day": "sunday"}, [3 / 7, 2 / 4]),
    ],
)
def test_influence(logged, context, expected):
    decision = logged.recommend(["a", "b"], context=context, k=1, strategy="fargo")
    assert list(decision.weights.values()) == pytest.approx(expected)


def test_a_member_without_choices_takes_the_mean_of_the_others(logged):
    weights = logged.recommend(["a", "b", "z"], k=1, strategy="fargo").weights
    assert weights["z"] == pytest.approx((3 / 7 + 2 / 4) / 2)


def test_unknown_influence_gives_equal_weights_and_a_notice(logged):
    decision = logged.recommend(["y", "z"], k=1, strategy="fargo")
    assert decision.weights == {"y": 1, "z": 1}
    assert "weights are equal" in decision.notices[0]


def test_a_prior_adds_pseudo_counts(logged):
    weights = logged.recommend(["a", "b"], k=1, strategy="fargo:prior=1").weights
    assert weights == pytest.approx({"a": 4 / 9, "b": 3 / 6})


def test_a_given_weight_replaces_only_that_members_influence(logged):
    weights = logged.recommend(["a", "b"], k=1, strategy="fargo", weights={"a": 2}).weights
    assert weights == {"a": 2, "b": 0.5}


def test_saturday(preferring):
    decision = preferring.recommend(
        ["a", "b"], context={"day": "saturday"}, strategy="fargo", weights={"a": 1 / 2, "b": 1 / 3}
    )
    assert scores(decision) == pytest.approx({"i1": 0.365, "i2": 0.255, "i3": 0.457}, abs=5e-4)


def test_sunday_backs_the_whole_group_off(preferring):
    asked = {"context": {"day": "sunday"}, "backoff": "group", "weights": {"a": 3 / 7, "b": 1 / 2}}
    decision = preferring.recommend(["a", "b"], strategy="fargo", **asked)
    assert scores(decision) == pytest.approx({"i1": 0.350, "i2": 0.579, "i3": 0.647}, abs=6e-4)
    assert decision.context_used == {"a": {}, "b": {}}
    assert preferring.recommend(["a", "b"], strategy="influence", **asked).items[0].item == "i2"


def test_by_default_each_member_climbs_alone(preferring):
    decision = preferring.recommend(["a", "b"], context={"day": "sunday"}, strategy="average")
    assert decision.context_used == {"a": {"day": "weekend"}, "b": {"day": "sunday"}}
    assert (decision.items[0].item, decision.items[0].utilities) == ("i3", {"a": 0.7, "b": 0.5})


@pytest.mark.parametrize(
    ("tolerance", "exponent"),
    [(0, 0), (1.25, 2.5), ("weekend:2|sunday:3", 4), ({"day=sunday": 3}, 2)],
)
def test_tolerance_scales_the_exponent_in_its_context(preferring, tolerance, exponent):
    strategy = eh.Fargo(tolerance=tolerance)
    decision = preferring.recommend(["a", "b"], context={"day": "saturday"}, strategy=strategy)
    assert scores(decision)["i3"] == pytest.approx(0.5 * 0.92**exponent)
    assert eh.STRATEGIES.parse(decision.strategy) == strategy


@pytest.mark.parametrize("asked", [{}, {"day": "weekend"}, {"day": "weekday", "slot": "evening"}])
def test_influence_on_the_sample_matches_a_plain_count(asked):
    data = eh.sample(users=24)
    preferences, log, k = eh.fit(data, "shares").preferences, data.choices, 2
    context = data.contexts.encode(asked)
    groups = Groups.of([range(24)], context)
    panel = preferences.panel(groups, np.ones((1, len(data.items)), dtype=bool))
    schedule = list(zip(*vars(data.availability).values(), strict=True))
    wins, attended = np.zeros(24), np.zeros(24)
    for row in np.flatnonzero(data.contexts.covers(context, log.groups.context)):
        time = log.groups.time[row]
        off = {item for item, _, _ in schedule} - {
            i for i, start, end in schedule if start <= time < end
        }
        for user in log.groups.members_of(row):
            utility = panel.utilities[user]
            known = [i for i in np.flatnonzero(panel.known[panel.rows[user]]) if i not in off]
            wins[user] += log.item[row] in sorted(known, key=lambda i: -round(utility[i], 9))[:k]
            attended[user] += 1
    assert attended.all()
    assert influences(preferences, groups, k) == pytest.approx(wins / attended)


def test_the_tolerance_is_estimated_for_each_context_from_the_choices():
    """On Mondays these pairs settle for what they agree on, and on Saturdays for the best mean."""
    liking = {f"a{n}": (1.0, 0.5, 0.0) for n in range(30)}
    liking |= {f"b{n}": (0.3, 0.5, 0.1) for n in range(30)}
    close = {user: (0.8 if user[0] == "a" else 0.6, 0.65, 0.0) for user in liking}
    chosen = {"monday": "i2", "saturday": "i1"}
    rows = [(f"a{n}|b{n}", day, item) for n in range(30) for day, item in chosen.items()]
    feedback = tastes(monday=close, saturday=liking)
    data = eh.read(
        feedback, choices=table("members day item", *rows), context=["day"], scale=(0, 1)
    )
    model = eh.fit(data, "given")
    for day, item in chosen.items():
        plain, estimated = (
            model.recommend(["a0", "b0"], context={"day": day}, k=3, strategy=strategy)
            for strategy in ("fargo", "fargo:tolerance=auto")
        )
        assert plain.items[0].item != estimated.items[0].item == item
        assert any("puts the tolerance at" in notice for notice in estimated.notices)


def test_without_a_log_the_estimated_tolerance_is_one(preferring):
    plain, estimated = (
        preferring.recommend(["a", "b"], strategy=s) for s in ("fargo", "fargo:tolerance=auto")
    )
    assert scores(plain) == scores(estimated)
