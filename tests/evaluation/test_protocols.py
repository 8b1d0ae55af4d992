import json
import pickle
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.core.merging import fingerprints
from evenhand.core.panel import Slates
from evenhand.engine.shortlist import search
from evenhand.evaluation import evaluate
from evenhand.evaluation.measuring import MeasurementPlan, measure


@pytest.fixture(scope="module")
def panel():
    return eh.sample(users=60, items=12, viewings=2500, events=300)


def table(header, *rows):
    return pl.DataFrame([row.split(",") for row in rows], header.split(","), orient="row")


def means(result, label):
    return {
        name: e.mean
        for name, e in next(r for r in result.results if r.strategy == label).metrics.items()
    }


def test_recall_is_how_often_recommend_lists_the_choice(panel):
    result = evaluate(panel, "fargo", k=2)
    trials, model = result.protocol.trials, eh.fit(result.protocol.train)
    lists = [
        model.recommend(
            [panel.users[user] for user in trials.groups.members_of(case)],
            at=float(trials.groups.time[case]),
            strategy="fargo",
            k=2,
        ).case.listed
        for case in range(result.cases)
    ]
    hits = [chosen in listed for chosen, listed in zip(trials.chosen, lists, strict=True)]
    assert result.values("fargo", "recall").tolist() == hits
    assert 0 < sum(hits) < len(hits) == 60


def test_sampled_groups_are_judged_by_each_members_held_out_likes():
    train = table("user,item,rating", "a,x,5", "a,y,4", "a,z,1", "b,x,5", "b,y,3", "b,z,1")
    test = table("user,item,rating", "a,y,5", "a,z,4", "b,x,2", "b,z,5")
    result = evaluate(eh.read(train), "average", k=2, test=test, groups="random:size=2")
    found = means(result, "average")
    assert (result.cases, found["recall"], found["zero-recall"]) == (1, 0.25, 0.5)
    assert found["ndcg"] == pytest.approx(1 / np.log2(3) / (1 + 1 / np.log2(3)) / 2)


@pytest.mark.parametrize(
    ("header", "rows", "left"),
    [
        ("user,item,rating", ["a,x,5", "a,y,4", "b,x,2", "b,y,3"], 3),
        ("user,item,timestamp", ["a,x,1", "a,x,2", "b,x,1", "b,y,3"], 3),
        ("user,item,amount", ["a,x,5", "a,y,4", "b,x,2", "b,y,3"], 4),
    ],
    ids=["a rating", "a dated visit", "an undated amount may be a second one"],
)
def test_a_test_row_that_the_data_also_holds_is_not_trained_on(header, rows, left):
    data, test = eh.read(table(header, *rows)), table(header, rows[0])
    result = evaluate(data, "average", k=1, test=test, groups="random:size=2", seen="keep")
    assert len(result.protocol.train.feedback) == left


def test_candidates_are_ranked_though_seen_or_new_and_disliked_rows_are_not_cases(base_csv):
    test = table("members,item,rating,candidates", "1|2,a,5,new|a|new", "1|2,b,1,c")
    result = evaluate(eh.read(base_csv), "average", k=[1, 2], test=test, seen="any")
    assert result.cases == 1
    assert result.estimate("average", "recall", 2).mean == 1
    assert any("`seen` has no effect" in notice for notice in result.notices)


@pytest.mark.parametrize(("chosen", "rule", "lost"), [("a", "keep", False), ("e", "any", True)])
def test_the_seen_rule_follows_what_groups_did_in_training(base_csv, chosen, rule, lost):
    data = eh.read(base_csv, choices=table("members,item", f"1|3,{chosen}"))
    result = evaluate(data, "average", test=table("members,item", "1|2,c"), scorer="ease")
    assert result.to_dict()["settings"]["seen"] == rule
    assert result.estimate("average", "recall").mean == (not lost)
    assert any("rules out the chosen item in 1 of 1" in note for note in result.notices) == lost


@pytest.mark.parametrize("kind", ["time", "random"])
def test_ephemeral_groups_never_chose_in_training(panel, kind):
    protocol = evaluate(panel, "average", ephemeral=True, split=kind).protocol
    assert len(protocol.trials)
    known = fingerprints(protocol.train.choices.groups)
    assert not np.isin(fingerprints(protocol.trials.groups), known).any()


@pytest.mark.parametrize("seed", range(8))
def test_a_tiny_file_gets_an_honest_answer(base_csv, seed):
    result = evaluate(eh.read(base_csv), seed=seed)
    assert json.loads(result.to_json())["answer"]["verdict"] == "indistinguishable"
    assert any("would leave 0 of 4 users" in notice for notice in result.notices)


def test_one_household_still_gets_intervals():
    rows = [f"{user},{'xxxy'[n % 4]},{n},{n}" for n in range(1, 200) for user in "ab"]
    result = evaluate(
        eh.read(table("user,item,timestamp,session", *rows)), "average", k=1, seen="keep"
    )
    assert 0.55 < result.estimate("average", "recall").low < 0.75
    assert any("same few people" in notice for notice in result.notices)


def test_slices_add_up_to_the_whole(panel):
    result = evaluate(panel, ["average", "fargo"])
    for dimension in (None, "day", "slot"):
        parts = [part for part in result.slices if part.dimension == dimension]
        hits = sum(part.cases * part.metrics["fargo", 5]["recall"].mean for part in parts)
        assert sum(part.cases for part in parts) == result.cases
        assert hits == pytest.approx(result.values("fargo", "recall").sum())


def test_chunks_and_threads_change_nothing(panel, monkeypatch):
    settings = {"strategies": ["average", "fargo", "balanced"], "k": [1, 3]}
    whole = evaluate(panel, threads=1, **settings).to_json()
    monkeypatch.setattr("evenhand.engine.chunks.CHUNK_CELLS", 75)
    steps = []
    parts = evaluate(panel, threads=2, progress=lambda *step: steps.append(step), **settings)
    assert parts.to_json() == whole
    assert len(steps) > 3
    assert steps[-1] == (60, 60)


def test_the_work_on_a_chunk_can_be_pickled(panel):
    result = evaluate(panel, "balanced")
    runner, metrics = result.runner, tuple(result.scores.metrics.values())
    call = (
        measure,
        runner.preferences,
        runner.cases,
        MeasurementPlan((runner.rules,), metrics, None),
    )
    work, *arguments = pickle.loads(pickle.dumps(call))
    assert np.array_equal(work(*arguments)[0]["recall"], result.values("balanced", "recall"))


@pytest.mark.slow
def test_workers_give_what_one_process_gives(panel, monkeypatch):
    monkeypatch.setattr("evenhand.engine.chunks.CHUNK_CELLS", 75)
    alone, spread = (evaluate(panel, ["fargo", "balanced"], workers=n) for n in (None, 2))
    assert spread.to_json() == alone.to_json()


def test_over_rounds_the_ledger_lifts_the_worst_off(panel):
    result = evaluate(panel, rounds=6)
    found = means(result, "balanced")
    assert (result.k, result.goal.fairness) == (1, "long-run-min-satisfaction")
    assert found["long-run-min-satisfaction"] > found["long-run-min-without-ledger"] + 0.05
    assert found["long-run-min-without-ledger"] == pytest.approx(found["min-satisfaction"])


@dataclass(frozen=True)
class Mine(eh.ItemWise):
    def values(self, panel):
        return panel.minimum()


class Cheat(Mine):
    def select(self, panel, k):
        return replace(Slates.empty(len(panel), k), items=np.zeros((len(panel), k), np.int32))


def test_a_researchers_own_class_is_compared_under_its_name(panel):
    result = evaluate(panel, ["least-misery", Mine(), Mine(), "least-misery"])
    assert list(result.strategies) == ["least-misery", "Mine", "Mine (3)"]
    assert means(result, "Mine") == means(result, "least-misery")
    assert list(evaluate(panel, {"ours": Mine()}).strategies) == ["ours"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strategies": Cheat()}, "distinct eligible items"),
        ({"strategies": []}, "from 1 to 100 strategies"),
        ({"strategies": ["avrage"]}, 'Did you mean "average"'),
        ({"k": [3, 0]}, "whole number"),
        ({"k": 2.5}, "whole number"),
        ({"max_loss": 5}, "share from 0 to 1"),
        ({"fairness": "recall"}, "does not measure fairness"),
        ({"fairness": "zero-recall", "split": "random"}, "cannot be measured"),
        ({"fairness": "long-run-min-satisfaction"}, "needs `rounds"),
        ({"split": "week"}, "time, latest or random"),
        ({"split": "time", "test": "x.csv"}, "only one"),
        ({"ephemeral": True, "groups": "random"}, "cannot apply"),
        ({"rounds": 0}, "rounds are from 1"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused(panel, settings, message):
    with pytest.raises(eh.InputError, match=message):
        evaluate(panel, **{"strategies": "average"} | settings)


@pytest.mark.slow
def test_balanced_lifts_the_worst_off_on_movielens(real):
    settings = {"scorer": "ease", "split": "random", "groups": "random:size=4,n=1000"}
    result = evaluate(eh.read(real("ml-100k")), ["average", "balanced"], metrics=[], **settings)
    ours, average = means(result, "balanced"), means(result, "average")
    assert ours["ndcg"] >= 0.95 * average["ndcg"]
    assert result.difference("balanced", "average", "worst-off-ndcg").low > 0
    assert result.difference("balanced", "average", "zero-recall").high < 0


def test_registered_strategies_that_differ_outside_their_options_are_both_compared(monkeypatch):
    monkeypatch.setattr(eh.STRATEGIES, "_parts", dict(eh.STRATEGIES._parts))

    @eh.STRATEGIES.register
    class Power(eh.ItemWise):
        name = "power"

        def __init__(self, power=1):
            self.power = power

        def values(self, panel):
            return panel.per_group(panel.utilities**self.power)

    result = eh.evaluate(eh.sample(users=50, items=20), [Power(0.5), Power(2)], k=1)
    assert list(result.strategies) == ["power", "power (2)"]


@pytest.mark.parametrize(
    ("scorer", "groups"),
    [("ease", None), ("item-knn", None), ("als:factors=8", "random:size=3,n=30")],
)
def test_a_shortlist_changes_no_figure(scorer, groups, monkeypatch):
    data = eh.sample(users=80, items=700, viewings=12_000, events=300)
    lineup = ["all", "fair-lin:lambda=0.1"] if groups else None
    settings = {"scorer": scorer, "groups": groups, "k": [1, 3]}
    whole, widths, select = evaluate(data, lineup, **settings).to_frame(), [], search.select
    monkeypatch.setattr("evenhand.engine.panels.FEWEST_TABLE_CELLS", 0)
    monkeypatch.setattr("evenhand.engine.panels.LARGE_CATALOGUE", 0)
    monkeypatch.setattr(search, "select", lambda p, *a: widths.append(p.width) or select(p, *a))
    assert whole.equals(evaluate(data, lineup, **settings).to_frame())
    assert min(widths) < 100
