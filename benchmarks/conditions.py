"""What conditions and list rules cost on 100,000 items, and equal shares against pabutools."""

from dataclasses import replace
from functools import partial

import numpy as np

import evenhand as eh
from benchmarks import catalogues
from benchmarks.harness import Row, interleaved
from evenhand.core.conditions import check_conditions
from evenhand.core.dataset import Attribute
from evenhand.engine import run
from evenhand.engine.decide import decide
from evenhand.engine.request import Batch, OwnConditions
from evenhand.engine.resolve import resolve_settings
from evenhand.strategies.list_rules import Budget, ListRules

USERS, ITEMS, GROUPS, K, CHECKED = 10_000, 100_000, 1000, 10, 20
VOTERS, PROJECTS, APPROVED = 1000, 100, 20


def measure():
    yield from on_a_large_catalogue()
    yield equal_shares()


def on_a_large_catalogue():
    random = np.random.default_rng(0)
    years, genres = random.integers(1927, 2027, ITEMS), random.integers(20, size=(ITEMS, 2))
    attributes = {
        "year": Attribute.of([str(year)] for year in years),
        "genres": Attribute.of([f"g{genre}" for genre in pair] for pair in genres),
    }
    model = eh.fit(replace(catalogues.log(USERS, ITEMS), item_attributes=attributes), "als")
    groups = catalogues.random_groups(USERS, GROUPS)
    own = ([f"year>={1927 + g % 80}", f"genres!=g{g // 80}"] for g in range(GROUPS))
    own = [OwnConditions(check_conditions(model.data, where)) for where in own]

    def checked(batch, **query):
        preferences, rules, _ = resolve_settings(model.preferences, k=K, seen="any", **query)
        sample = batch.take(np.arange(CHECKED))
        whole = decide(preferences, sample, rules).slates
        assert (run.select(preferences, sample, rules, 1).items == whole.items).all()
        return partial(run.select, preferences, batch, rules, 1)

    works = {
        "a condition that keeps half": (checked(Batch(groups), where="year>=1977"), 1.3),
        "one that keeps a hundredth": (checked(Batch(groups), where="year=2000"), 1.3),
        "another condition for each group": (checked(Batch(groups, own=own)), 1.3),
        "`at_most` 2 of a genre": (checked(Batch(groups), at_most={"genres": 2}), 2),
    }
    free, *ruled = interleaved(checked(Batch(groups)), *(w for w, _ in works.values()), rounds=3)
    work = "1,000 groups of 4, 100,000 items, k = 10"
    for (name, (_, goal)), seconds in zip(works.items(), ruled, strict=True):
        yield Row(f"{work}: {name}", "No condition", seconds, free, at_most=goal)
        work = "The same"


def equal_shares():
    from pabutools.election import ApprovalBallot, ApprovalProfile, Cost_Sat, Instance, Project
    from pabutools.rules import method_of_equal_shares
    from pabutools.tiebreaking import TieBreakingRule

    random = np.random.default_rng(0)
    utilities = random.random((VOTERS, PROJECTS)) * random.uniform(0.7, 1, PROJECTS)
    costs, total = random.integers(1000, 10_000, PROJECTS), 60_000
    rules = ListRules(budgets=(Budget("cost", total, costs.astype(float)),))
    projects = [Project(str(item), int(cost)) for item, cost in enumerate(costs)]
    approved = np.argsort(-utilities, axis=1)[:, :APPROVED]
    profile = ApprovalProfile(ApprovalBallot(projects[item] for item in row) for row in approved)

    totals = utilities.sum(axis=0)
    by_total = TieBreakingRule(lambda _, __, project: -totals[int(project.name)])

    def ours():
        return eh.EqualShares().select_within(eh.Panel.single(utilities), APPROVED, rules).items[0]

    def theirs():
        return method_of_equal_shares(
            Instance(projects, total), profile, Cost_Sat, tie_breaking=by_total
        )

    bought = {int(project.name) for project in theirs()}
    assert bought == set(ours()[: len(bought)])
    note = f"Both buy the same {len(bought)} items; ours also finds the ballots and spends the rest"
    work = "`equal-shares` with costs, 1,000 voters, 100 items"
    return Row(work, "pabutools", *interleaved(ours, theirs, rounds=3), faster=30, note=note)
