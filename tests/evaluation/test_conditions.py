"""Conditions, limits and list rules hold in an evaluation and an audit as in a recommendation."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.auditing.mitigation import MITIGATIONS
from evenhand.auditing.setup import AuditSetup
from evenhand.core.ids import COMMUNITY, Vocabulary

ITEMS = 40
RULES = {
    "where": "year>=1985",
    "limits": {"u01": "genre!=g0"},
    "at_most": {"genre": 2},
    "budget": {"price": 9},
}


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    rated = [
        (f"u{user:02}", f"i{item:02}", int(random.integers(1, 6)))
        for user in range(60)
        for item in random.choice(ITEMS, 10, replace=False)
    ]
    items = [(f"i{n:02}", f"g{n % 3}", 1980 + n, 1 + n % 4) for n in range(ITEMS)]
    users = [(f"u{n:02}", "ab"[n % 2], "genre!=g1" if n == 2 else None) for n in range(60)]
    return eh.read(
        pl.DataFrame(rated, ["user", "item", "rating"], orient="row"),
        items=pl.DataFrame(items, ["item", "genre", "year", "price"], orient="row"),
        users=pl.DataFrame(users, ["user", "side", "limits"], orient="row"),
    )


def assert_within_rules(members, items):
    items = np.array([item for item in items if item >= 0])
    assert items.min() >= 5
    assert np.bincount(items % 3).max() <= 2
    assert (1 + items % 4).sum() <= 9
    assert not any(user in members and genre in items % 3 for user, genre in ((1, 0), (2, 1)))


@pytest.mark.parametrize("variety", [0, 0.5])
def test_the_lists_that_are_judged_are_those_that_recommend_gives(data, variety):
    rules = RULES | {"variety": variety}
    result = eh.evaluate(
        data, ["balanced", "average"], scorer="ease", groups="random:n=60", **rules
    )
    model, groups = eh.fit(result.protocol.train, "ease"), result.protocol.trials.groups
    assert {1, 2} <= set(groups.members.tolist())
    for group in range(len(groups)):
        names = [data.users[user] for user in groups.members_of(group)]
        own = rules | {"limits": RULES["limits"] if "u01" in names else None}
        for strategy in result.strategies:
            case = model.recommend(names, strategy=strategy, **own).case
            assert_within_rules(groups.members_of(group), case.listed)
            expected = np.nanmin(case.satisfaction)
            assert result.values(strategy, "min-satisfaction")[group] == pytest.approx(expected)
    assert any("The conditions rule out" in notice for notice in result.notices)


@pytest.mark.parametrize("method", [None, "cp:share=0.9", "calibrated"])
def test_an_audits_lists_and_a_mitigations_keep_the_rules(data, method):
    settings = {"scorer": "ease", "groups": "random:n=40", **RULES}
    setup, strategy = AuditSetup.of(data, **settings), None
    if method:
        fix = eh.mitigate(data, method, "popularity", **settings)
        parts = fix.trial, setup.preferences, setup.rules, setup.groups, None
        strategy = MITIGATIONS.parse(method).strategy(*parts)
    for group, items in enumerate(setup.measure(setup.groups, strategy).slates.items):
        assert_within_rules(setup.groups.members_of(group), items)


def test_an_audits_report_states_the_rules_but_not_whose_limit(data):
    html = eh.audit(data, "side", scorer="ease", shuffles=100, **RULES).to_html()
    assert "year&gt;=1985" in html
    assert "u01" not in html


@pytest.mark.parametrize("split", ["random", "latest", "time"])
def test_a_communitys_people_are_only_learned_from(data, split):
    ids = [f"{COMMUNITY}{user}" if n < 30 else user for n, user in enumerate(data.users)]
    rows = replace(data.feedback, time=np.random.default_rng(0).random(len(data.feedback)))
    mixed = replace(data, users=Vocabulary(tuple(ids)), feedback=rows, limits={})
    protocol = eh.evaluate(mixed, "average", scorer="ease", split=split).protocol
    assert protocol.trials.groups.members.min() == protocol.held_out.user.min() == 30
    assert (protocol.train.feedback.user < 30).sum() == 300
    assert "of 30 users" in protocol.description
    (divided,) = eh.audit(mixed, "activity", scorer="ease", split=split, shuffles=100).divisions
    assert sum(divided.counts().values()) == 30
