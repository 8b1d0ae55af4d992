"""Conditions, members' limits and list rules, against plain restatements of each."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.core.conditions import check_limits

STRATEGIES = sorted(kind.name for kind in eh.STRATEGIES)
GENRES = ["Comedy", "Drama", "Horror", "R&B"]


def world(seed, items=12, members=3):
    """A survey, and its items' attributes, some of which are missing."""
    random = np.random.default_rng(seed)
    facts = {
        f"i{item:02d}": {
            "genres": [g for g in GENRES if random.random() < 0.4] if item > 3 else [GENRES[item]],
            "price": None if item == 5 else int(random.integers(0, 60)),
        }
        for item in range(items)
    }
    people = [f"p{member}" for member in range(members)]
    cells = [(p, item, int(random.integers(1, 6))) for p in people for item in facts]
    ratings = pl.DataFrame(cells, ["user", "item", "rating"], orient="row")
    table = [(item, "|".join(f["genres"]) or None, f["price"]) for item, f in facts.items()]
    table = pl.DataFrame(table, ["item", "genres", "price"], orient="row")
    return eh.fit(eh.read(ratings, items=table, scale=(1, 5)), "given"), people, facts


MEANINGS = {
    "genres=comedy": lambda f: "Comedy" in f["genres"],
    "Genres = Comedy|drama": lambda f: bool({"Comedy", "Drama"} & set(f["genres"])),
    "genres!=Horror|R&B": lambda f: f["genres"] and not {"Horror", "R&B"} & set(f["genres"]),
    "genres=R&B": lambda f: "R&B" in f["genres"],
    "price<30": lambda f: f["price"] is not None and f["price"] < 30,
    "price!=7.0": lambda f: f["price"] not in (None, 7),
    "price>=10&genres!=Drama": lambda f: (
        (f["price"] or 0) >= 10 and f["genres"] and "Drama" not in f["genres"]
    ),
}


def listed(decision):
    return [pick.item for pick in decision.items]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_condition_or_a_limit_equals_a_shortlist_of_the_same_items(strategy):
    for seed, (condition, meets) in enumerate(MEANINGS.items()):
        model, people, facts = world(seed)
        asked = {"strategy": strategy, "k": 4, "weights": {"p1": 0}}
        expected = model.recommend(people, only=[i for i in facts if meets(facts[i])], **asked)
        standing = eh.fit(replace(model.data, limits={"p1": (condition,)}), "given")
        for decision in (
            model.recommend(people, where=condition, **asked),
            model.recommend(people, limits={"p1": condition}, only=list(facts), **asked),
            standing.recommend(people, **asked),
        ):
            assert decision.items == expected.items


def fits(items, facts, at_most=None, budget=None, **_):
    genres = Counter(genre for item in items for genre in facts[item]["genres"])
    prices = [facts[item]["price"] for item in items]
    capped = at_most is None or max(genres.values(), default=0) <= at_most["genres"]
    return capped and (budget is None or (None not in prices and sum(prices) <= budget["price"]))


RULES = [
    {"at_most": {"genres": 1}},
    {"at_most": {"genres": 2}, "variety": 0.7},
    {"budget": {"price": 70}},
    {"budget": {"price": 0}},
    {"budget": {"price": 90}, "at_most": {"genres": 2}},
    {"budget": {"price": 90}, "variety": 1},
]


@pytest.mark.parametrize("strategy", [*STRATEGIES, "skyline:layers=1,rank=equal-shares"])
def test_no_list_breaks_a_rule_or_stops_while_an_item_fits(strategy):
    strategy = strategy.replace("without-misery", "without-misery:threshold=0")
    for seed, rules in enumerate(RULES * 3):
        model, people, facts = world(seed)
        items = listed(model.recommend(people, strategy=strategy, k=5, **rules))
        assert fits(items, facts, **rules) and len(set(items)) == len(items)
        room = [
            item for item in facts if item not in items and fits([*items, item], facts, **rules)
        ]
        assert len(items) == 5 or not room, (seed, rules)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_cap_that_does_not_bind_changes_nothing(strategy):
    model, people, _ = world(1)
    free = model.recommend(people, strategy=strategy, k=4)
    assert listed(model.recommend(people, strategy=strategy, k=4, at_most={"genres": 4})) == listed(
        free
    )


@pytest.mark.parametrize("rules", [RULES[0], RULES[2], RULES[4]], ids=str)
def test_balanced_is_near_the_best_welfare_under_a_rule(rules):
    def welfare(utilities, best, columns):
        served = 0.05 + utilities[:, list(columns)].sum(axis=1) / best
        return np.mean(served**-4.0) ** -0.25

    shares = []
    for seed in range(40):
        model, people, facts = world(seed, items=10)
        decision, names = model.recommend(people, k=4, **rules), list(facts)
        utilities, allowed = decision.case.plain.utilities, decision.case.eligible
        best = np.sort(utilities[:, allowed], axis=1)[:, -4:].sum(axis=1)
        lists = (c for size in range(1, 5) for c in itertools.combinations(range(10), size))
        lists = [c for c in lists if fits([names[item] for item in c], facts, **rules)]
        reached = welfare(utilities, best, map(names.index, listed(decision)))
        shares.append(reached / max(welfare(utilities, best, columns) for columns in lists))
    assert 0.98 <= np.mean(shares) <= 1 + 1e-9


@pytest.mark.parametrize("seed", range(25))
def test_equal_shares_with_costs_begins_with_what_pabutools_buys(seed):
    from pabutools.election import ApprovalBallot, ApprovalProfile, Cost_Sat, Instance, Project
    from pabutools.rules import method_of_equal_shares
    from pabutools.tiebreaking import TieBreakingRule

    random, k = np.random.default_rng(seed), 8
    utilities, costs = random.random((9, 20)), random.integers(20, 90, 20)
    names = [f"i{item:02d}" for item in range(20)]
    cells = [
        (f"p{p}", name, u)
        for p, row in enumerate(utilities)
        for name, u in zip(names, row, strict=True)
    ]
    ratings = pl.DataFrame(cells, ["user", "item", "rating"], orient="row")
    data = eh.read(ratings, items=pl.DataFrame({"item": names, "cost": costs}), scale=(0, 1))
    ours = eh.fit(data, "given").recommend(
        data.users, k=k, strategy="equal-shares", budget={"cost": 250}
    )

    projects = [Project(name, int(cost)) for name, cost in zip(names, costs, strict=True)]
    ballots = [ApprovalBallot(projects[i] for i in np.argsort(-row)[:k]) for row in utilities]
    by_total = TieBreakingRule(
        lambda _, __, project: -utilities[:, names.index(project.name)].sum()
    )
    theirs = method_of_equal_shares(
        Instance(projects, 250), ApprovalProfile(ballots), Cost_Sat, tie_breaking=by_total
    )
    assert len(theirs) > 1
    assert listed(ours)[: len(theirs)] == [project.name for project in theirs]


def test_variety_parts_a_franchise():
    scores = {"Tin Moon": 5, "Tin Moon II": 4.9, "Tin Moon: The Return": 4.8, "Fern": 4.5, "Ash": 1}
    asked = {"scores": {"ana": scores, "bo": scores}, "k": 2}
    assert listed(eh.aggregate(**asked)) == ["Tin Moon", "Tin Moon II"]
    assert listed(eh.aggregate(**asked, variety=0.5)) == ["Tin Moon", "Fern"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"where": "genre=Comedy"}, 'Did you mean "genres"'),
        ({"where": "genres=Comdy"}, 'Did you mean "Comedy"'),
        ({"where": "genres"}, "not a condition"),
        ({"where": "genres=Comedy|"}, "not a condition"),
        ({"where": "genres<3"}, "holds no numbers"),
        ({"where": "price<cheap"}, "not a number"),
        ({"where": [f"price<{n}" for n in range(33)]}, "at most 32"),
        ({"limits": {"p9": "price<3"}}, "not in the group"),
        ({"limits": {"p0": "genres!=Horor"}}, 'Did you mean "Horror"'),
        ({"at_most": {"genres": 0}}, "whole number from 1"),
        ({"budget": {"genres": 3}}, "holds no numbers"),
        ({"budget": {"price": float("nan")}}, "from 0 up"),
        ({"variety": 2}, "from 0 to 1"),
        ({"veto": "genres=Horror"}, "give a condition"),
        ({"veto": "Horror"}, "give a condition"),
        ({"veto": "i01,i02"}, "each item on its own"),
        ({"veto": "Some Film"}, "no item"),
    ],
)
def test_a_mistake_is_refused_with_its_setting(wrong, message):
    model, people, _ = world(0)
    with pytest.raises(eh.InputError, match=message) as refusal:
        model.recommend(people, **wrong)
    assert [refusal.value.setting] == list(wrong)


def test_only_an_id_that_could_be_a_newer_item_is_passed_over_in_a_veto():
    model, people, _ = world(0)
    assert (
        'Unknown item in the veto, ignored: "i77".' in model.recommend(people, veto="i77").notices
    )


def test_a_standing_limit_may_name_what_no_item_has_yet_but_not_a_near_miss():
    data = world(0)[0].data
    assert check_limits(data, ["Genres != Western"]) == ("genres!=Western",)
    for typo in ("genres!=Horor", "genre!=Horror"):
        with pytest.raises(eh.InputError, match="Did you mean"):
            check_limits(data, [typo])


def test_a_standing_limit_is_saved_and_holds_only_with_its_owner(tmp_path):
    model, people, _ = world(0)
    eh.fit(replace(model.data, limits={"p0": ("genres=Horror",)}), "given").save(tmp_path / "m")
    model = eh.load(tmp_path / "m")
    assert "i00" not in listed(model.recommend(people, k=12))
    assert "i00" in listed(model.recommend(people[1:], k=12))


def test_a_basic_answer_is_the_same_whoever_holds_the_limit():
    model, people, _ = world(0)
    answers = []
    for owner in people:
        limited = eh.fit(replace(model.data, limits={owner: ("genres=Horror",)}), "given")
        decision = limited.recommend(people, k=12)
        answers.append(decision.to_json(False) + decision.why_not("i00", False).to_json())
        assert f"a limit for {owner}" in decision.why_not("i00")[0].text
    assert len(set(answers)) == 1
    assert "outside a member's limits" in answers[0] and "Horror" not in answers[0]


def test_why_not_names_the_rule():
    model, people, facts = world(0)
    why = lambda item, **asked: model.recommend(people, **asked).why_not(item)[0]  # noqa: E731
    assert "does not meet “genres=Drama”" in why("i00", where="genres=Drama").text
    assert "has no price" in why("i05", where="price<99").text
    assert why("i05", budget={"price": 99}).evidence["constraint"] == "budget"
    capped = listed(model.recommend(people, k=12, at_most={"genres": 1}))
    for item in set(facts) - set(capped):
        assert why(item, k=12, at_most={"genres": 1}).evidence["list_rule"]["rule"] == "at_most"


def test_a_short_list_says_which_condition_frees_the_most():
    model, people, facts = world(0)
    notices = model.recommend(people, where=["price<1000", "genres=Horror"], k=12).notices
    freed = sum(f["price"] is not None and "Horror" not in f["genres"] for f in facts.values())
    assert f'Dropping "genres=Horror" would free the most: {freed} items.' in notices[-1]
    assert 'Left out for lacking the attribute "price": 1 item.' in notices
