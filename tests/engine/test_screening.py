"""A shortlist of a large catalogue gives the answer of the whole catalogue, or is not used."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pytest

import evenhand as eh
from evenhand.core.availability import Availability
from evenhand.core.contexts import Contexts, Dimension
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.ids import Vocabulary
from evenhand.engine import chunks, panels, run
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings
from evenhand.engine.shortlist.search import shortlists
from evenhand.engine.shortlist.tables import MemberTable, RoughTable
from evenhand.engine.shortlist.vectors import MemberVectors
from evenhand.scorers.base import Factors
from evenhand.scorers.factorised import Factorised
from evenhand.strategies.aggregates import Average
from evenhand.strategies.sequential import Repaying

USERS, ITEMS, RANK = 40, 3000, 6
SCREENED = [kind.name for kind in eh.STRATEGIES if kind().screen(3)]
OPTIONS = [
    *(f"balanced:fairness={alpha}" for alpha in (0, 0.01, 1, 100)),
    *("gfar:top=2", "fargo:tolerance=3,variance=population"),
]
WORLDS = ["gaussian", "long tail", "ties", "near ties", "clipped", "opposed", "tiny", "cubed"]
FITTED = ["als", "svd", "item-knn"]


@dataclass(frozen=True)
class Planted(Factorised):
    name = "planted"

    def factors(self, people, situation):
        power = self.state["power"][people.user] if "power" in self.state else 1
        vectors = self.state["users"][people.user], self.state["items"]
        return Factors(*vectors, self.state["relative"], power)


@cache
def data():
    random = np.random.default_rng(0)
    user = np.repeat(np.arange(USERS), 60)
    item = (ITEMS * random.random(len(user)) ** 4).astype(int)
    user, item = np.divmod(np.unique(user * ITEMS + item), ITEMS)
    ratings, days = random.integers(1, 6, len(user)), random.integers(0, 3, len(user))
    pairs = Groups.of([random.choice(USERS, 2, replace=False) for _ in range(60)])
    scheduled = np.arange(0, ITEMS, 3, dtype=np.int32)
    opens = random.random(len(scheduled)) * 100
    return Dataset(
        Vocabulary.of(f"u{n:02}" for n in range(USERS)),
        Vocabulary.of(f"i{n:04}" for n in range(ITEMS)),
        Feedback.of(user, item, ratings, days),
        scale=Scale(1, 5),
        contexts=Contexts((Dimension.of("day", ["saturday", "sunday"]),)),
        choices=Choices(pairs, np.arange(60, dtype=np.int32) % 9, np.ones(60), np.ones(60, bool)),
        availability=Availability(scheduled, opens, opens + 30),
    )


@cache
def world(name):
    if name == "item-knn":
        return eh.fit(data(), "item-knn:centred=false,calibration=2")
    if name in eh.SCORERS:
        return eh.fit(data(), f"{name}:factors=4")
    random = np.random.default_rng(WORLDS.index(name))
    users, items = random.normal(size=(USERS, RANK)), random.normal(size=(ITEMS, RANK))
    if name in ("long tail", "cubed"):
        users, items = users + 0.5, (items + 0.5) * random.pareto(2, (ITEMS, 1))
    elif name == "ties":
        users, items = users.round(), items.round()
    elif name == "near ties":
        # Hundreds of items that float32 cannot tell apart, and 9 decimals can.
        items = items[random.integers(300, size=ITEMS)] * (1 + 3e-8 * random.random((ITEMS, 1)))
    elif name == "clipped":
        users, items = 0.1 + users / 10, 1 + items * random.random((ITEMS, 1))
    elif name == "opposed":
        users[1::2], items = -users[::2], items + 1.5
    elif name == "tiny":
        users, items = users * 1e-22, items * 1e-21
    users[0], items[random.random(ITEMS) < 0.1] = 0, 0
    state = {"users": users, "items": items, "relative": name != "clipped"}
    if name == "cubed":
        state["power"] = random.choice([1, 3, 3, 3, 6, 7], USERS)
    return replace(world("als"), preferences=type(world("als").preferences).of(planted(state)))


def planted(state):
    return Planted().restore(data(), state)


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(panels, "LARGE_CATALOGUE", 0)
    monkeypatch.setattr(panels, "FEWEST_TABLE_CELLS", 0)


def whole(monkeypatch, work):
    with monkeypatch.context() as patch:
        patch.setattr(panels, "LARGE_CATALOGUE", ITEMS + 1)
        patch.setattr(panels, "FEWEST_TABLE_CELLS", np.inf)
        return work()


def question(model, strategy, seed):
    random = np.random.default_rng(seed)
    members = [random.choice(USERS, size, replace=False) for size in random.integers(1, 7, 24)]
    times = np.where(random.random(24) < 0.5, np.nan, random.random(24) * 100)
    groups = Groups.of([[0], [0, 1], [2, 3], *members[3:]], random.integers(0, 3, 24), times)
    weights = random.choice([np.nan, np.nan, 0, 0.2, 3], len(groups.members)) if seed % 2 else None
    preferences, rules, _ = resolve_settings(
        model.preferences,
        strategy=strategy,
        k=int(random.choice([1, 3, 5])),
        seen=str(random.choice(["keep", "any", "all"])),
        veto=[data().items[item] for item in random.choice(ITEMS, 200)],
    )
    return preferences, Batch(groups, weights), rules


def assert_same(screened, dense):
    np.testing.assert_array_equal(screened.items, dense.items)
    np.testing.assert_allclose(screened.scores, dense.scores, rtol=0, atol=1e-12)


@pytest.mark.parametrize("strategy", SCREENED + OPTIONS)
@pytest.mark.parametrize("name", [*WORLDS, *FITTED])
def test_screened_lists_are_those_of_the_whole_catalogue(name, strategy, monkeypatch):
    asked = question(world(name), strategy, seed=len(name) + len(strategy))
    assert_same(run.select(*asked, 1), whole(monkeypatch, lambda: run.select(*asked, 1)))


@pytest.mark.parametrize("strategy", SCREENED + OPTIONS)
def test_a_proof_tells_right_lists_from_wrong_ones(strategy, monkeypatch):
    """With far too few finalists many lists are wrong. None of those may pass."""
    passed = 0
    for seed, name in enumerate(WORLDS):
        *_, rules = asked = question(world(name), strategy, seed)
        dense = whole(monkeypatch, lambda: run.select(*asked, 1))  # noqa: B023
        plan = rules.strategy.screen(rules.k)
        for finals in shortlists(
            *asked, replace(plan, finalists=min(plan.finalists, 2), favourites=0)
        ):
            sure, groups = finals.proven, finals.groups[finals.proven]
            np.testing.assert_array_equal(finals.slates.items[sure], dense.items[groups])
            np.testing.assert_allclose(finals.slates.scores[sure], dense.scores[groups], atol=1e-12)
            passed += sure.sum()
    assert passed > 20


@pytest.mark.parametrize("strategy", ["least-misery", "fargo", "gfar", "balanced", "ep-fuzzda"])
def test_most_groups_are_proven_without_reading_a_long_tail(strategy):
    preferences, rules, _ = resolve_settings(world("long tail").preferences, strategy=strategy, k=3)
    batch = Batch(Groups.of(np.arange(1, 37).reshape(-1, 3)))
    attempts = list(shortlists(preferences, batch, rules, rules.strategy.screen(3)))
    assert sum(finals.proven.sum() for finals in attempts) >= 10
    assert attempts[0].share_read < 0.8


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize("least", [False, True])
@pytest.mark.parametrize("favourites", [0, 4])
@pytest.mark.parametrize("source", [MemberVectors, MemberTable, RoughTable])
def test_no_item_left_out_is_above_the_bounds(name, least, favourites, source):
    preferences, batch, rules = question(world(name), "average", seed=2)
    if source is RoughTable:  # It serves one context alone.
        batch = Batch(replace(batch.groups, context=np.zeros(len(batch), dtype=np.int64)))
    plain = panels.plain_panel(preferences, batch, rules)
    tastes = {
        MemberVectors: MemberVectors.of(preferences, batch.groups),
        MemberTable: MemberTable(plain),
        RoughTable: RoughTable.of(preferences, batch, rules),
    }[source]
    short = tastes.shortlist(plain.eligible, None if least else plain.shares, 9, favourites)
    rest = plain.eligible & ~plain.mask(short.columns)
    assert ((plain.minimum() if least else plain.mean()) <= short.limits[:, None])[rest].all()
    assert (plain.utilities <= short.ceilings[:, None])[rest[plain.owners]].all()
    assert not (plain.mask(short.columns) & ~plain.eligible).any()
    columns = short.columns[plain.owners]
    np.testing.assert_allclose(short.table * (columns >= 0), plain.pick(columns), atol=1e-13)


@pytest.mark.parametrize("name", [*WORLDS, *FITTED])
@pytest.mark.parametrize("strategy", ["balanced", "least-misery", "gfar", "fargo"])
@pytest.mark.parametrize(
    "asked",
    [
        {"at": 50.0, "context": {"day": "sunday"}, "weights": {"u07": 3}},
        {"guests": {"gil": {"i0003": 5, "i0010": 1}, "hal": {}}, "fill": "constant"},
        {"only": ["i2999", "i1000", "i0500"], "veto": ["i1000"]},
        {"only": []},
    ],
)
def test_a_decision_and_its_reasons_are_unchanged(name, strategy, asked, monkeypatch):
    def decide():
        decision = world(name).recommend(["u00", "u07", "u12"], strategy=strategy, **asked)
        return decision.to_dict(), np.array(decision.case.ranks).tolist()

    assert decide() == whole(monkeypatch, decide)


@pytest.mark.parametrize("k", [1, 4])
def test_taking_turns_on_a_shortlist_changes_nothing(k, monkeypatch):
    passed = 0
    for name in WORLDS:
        preferences, batch, rules = question(world(name), "balanced", seed=0)
        weights = np.exp(np.random.default_rng(k).normal(0, 3, len(batch.groups.members)))
        asked = (
            preferences,
            replace(batch, weights=weights),
            replace(rules, strategy=Repaying(), k=k),
        )
        dense = whole(monkeypatch, lambda: run.select(*asked, 1))  # noqa: B023
        for finals in shortlists(*asked, replace(Repaying().screen(k), finalists=4)):
            sure = np.flatnonzero(finals.proven)
            assert_same(finals.slates.take(sure), dense.take(finals.groups[sure]))
            passed += len(sure)
    assert passed > 50


def test_a_plain_recommendation_never_scores_the_whole_catalogue():
    decision = world("long tail").recommend(["u03", "u04"])
    assert len(decision.to_dict()["items"]) == 5
    assert "plain" not in vars(decision.case)
    assert decision.case.plain.width == ITEMS


def test_threads_chunks_and_own_shortlists_change_nothing(monkeypatch):
    preferences, batch, rules = question(world("gaussian"), "balanced", seed=1)
    candidates = np.arange(25) * 50, np.random.default_rng(0).integers(ITEMS, size=1200)
    for asked in (batch, replace(batch, candidates=candidates)):
        expected = whole(monkeypatch, lambda: run.select(preferences, asked, rules, 1))  # noqa: B023
        monkeypatch.setattr(chunks, "_SHORTLIST_SEATS", 10)
        assert_same(run.select(preferences, asked, rules, 2), expected)


def test_a_scorer_with_its_own_score_does_not_inherit_a_shortcut(monkeypatch):
    @dataclass(frozen=True)
    class Contrary(Planted):
        def score(self, people, situation):
            return 1 - super().score(people, situation)

    scorer = Contrary().restore(data(), world("gaussian").scorer.state)
    model = replace(world("als"), preferences=type(world("als").preferences).of(scorer))
    select = partial(run.select, *question(model, "average", seed=0), 1)
    assert_same(select(), whole(monkeypatch, select))


def test_a_row_whose_best_items_all_fold_together_gets_no_bounds():
    utilities = np.linspace(0, 0.1, 4096)[None].repeat(2, axis=0)
    utilities[:, ::32] = 0.9
    panel = eh.Panel.single(utilities)
    short = MemberTable(panel).shortlist(panel.eligible, panel.shares, 4, 4)
    assert np.isinf([*short.limits, *short.ceilings]).all()


def test_a_rule_derived_from_another_does_not_inherit_its_proof():
    class Renamed(Average):
        name = "renamed"

    class Contrary(Average):
        def values(self, panel):
            return 1 - panel.mean()

    assert Renamed().screen(3) is not None
    assert Contrary().screen(3) is None


@pytest.mark.parametrize("strategy", ["average", "balanced", "most-pleasure", "gfar"])
@pytest.mark.parametrize("kind", ["blank people", "blank items", "huge", "lopsided", "faint"])
@pytest.mark.parametrize("relative", [False, True])
def test_factors_at_the_edges_of_float32_change_nothing(kind, relative, strategy, monkeypatch):
    random = np.random.default_rng(0)
    users, items = random.normal(size=(USERS, RANK)), random.normal(size=(ITEMS, RANK)) / 20
    if kind == "blank people":
        users[::3] = np.nan
    elif kind == "blank items":
        items[::7] = np.nan
    elif kind == "huge":
        users, items = users * 1e25, items * 1e25
    elif kind == "lopsided":
        users, items = users * 1e-50, items * 1e30
    else:
        users[::2] *= 2e-8
    scorer = planted({"users": users, "items": items, "relative": relative})
    model = replace(world("als"), preferences=type(world("als").preferences).of(scorer))
    preferences, batch, rules = question(model, strategy, seed=0)
    for only in (None, np.arange(4), np.arange(70)):
        select = partial(run.select, preferences, batch, replace(rules, only=only), 1)
        assert_same(select(), whole(monkeypatch, select))
