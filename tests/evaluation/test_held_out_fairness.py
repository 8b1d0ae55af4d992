"""Held-out likes judge fairness, the data's own groups are used, and scorers are compared."""

import json
import re
import shlex
from html import unescape
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import evenhand as eh

FEW = "random:size=3,n=150"


@pytest.fixture(scope="module")
def rows():
    """Three camps of taste. Each person rates within a day of their own, and is then gone."""
    random, rated = np.random.default_rng(0), []
    for user in range(120):
        odds = np.where(np.arange(60) % 3 == user % 3, 8.0, 1.0)
        for at, item in enumerate(random.choice(60, 15, replace=False, p=odds / odds.sum())):
            stars = 5 if item % 3 == user % 3 else 2
            rated.append((f"u{user}", f"i{item}", stars, 1.7e9 + 86_400 * user + at))
    return pl.DataFrame(rated, ["user", "item", "rating", "timestamp"], orient="row")


@pytest.fixture
def folder(rows, tmp_path):
    rows.write_csv(tmp_path / "r.csv")
    homes = {"group": [f"h{n // 3}" for n in range(60)], "user": [f"u{n}" for n in range(60)]}
    pl.DataFrame(homes).write_csv(tmp_path / "households.csv")


def test_held_out_fairness_leads_the_answer_the_table_and_the_report(rows, folder, cli):
    words = "evaluate r.csv --scorer ease --strategy average --strategy balanced --max-loss 1"
    code, out, _ = cli(*words.split(), "--groups", FEW, "--report", "r.html")
    assert code == 0
    assert re.search(r"^Strategy +worst-off-ndcg +zero-recall +ndcg$", out, re.MULTILINE)
    assert "of members find none of their held-out likes" in out
    with Path("r.html").open(encoding="utf-8") as report:
        answer = report.read().partition("<svg")[0]
    assert "Members with no hit" in answer
    assert "min-satisfaction" not in answer


def test_where_one_cut_leaves_few_people_each_users_latest_rows_are_held_out(rows):
    data = eh.read(rows)
    result = eh.evaluate(data, "average", scorer="popular", groups=FEW)
    assert result.protocol.split == "latest"
    assert "120 of 120 users" in result.description
    assert eh.audit(data, "activity", scorer="popular", shuffles=100).notices[-1] in result.notices
    with pytest.raises(eh.InputError, match="split='latest'"):
        eh.evaluate(data, split="time")


def test_named_groups_are_the_cases_where_there_are_no_choices(rows, folder, cli):
    words = "evaluate r.csv --group-table households.csv --strategy average --scorer ease"
    code, out, _ = cli(*words.split(), "--metric", "first-hit")
    assert code == 0
    assert out.startswith("The data's own groups: 20, of 60 people")
    assert re.search(r"^Strategy +first-hit$", out, re.MULTILINE)
    data = eh.read("r.csv", groups="households.csv")
    groups = eh.evaluate(data, "average", scorer="popular").protocol.trials.groups
    asked = {frozenset(data.users[u] for u in groups.members_of(g)) for g in range(len(groups))}
    assert asked == set(map(frozenset, data.named_groups.values()))


def test_a_measure_that_is_asked_for_is_shown_for_real_choices_too(cli):
    words = "evaluate sample --split random --strategy average --metric zero-recall"
    code, out, err = cli(*words.split())
    assert (code, "zero-recall" in out, "--groups real" in err) == (0, True, True)
    result = eh.evaluate(eh.sample(), "average", split="random", metrics="zero-recall")
    assert (result.values("average", "zero-recall") + result.values("average", "recall") == 1).all()


def test_after_a_cut_in_time_members_own_likes_judge_the_fairness_of_real_choices():
    data = eh.sample(users=40, items=20, viewings=900, events=100)
    result = eh.evaluate(data, "average", k=1)
    assert result.headline == ["worst-off-ndcg", "zero-recall", "recall"]
    groups, rows, model = (
        result.protocol.trials.groups,
        data.feedback,
        eh.fit(result.protocol.train),
    )
    later = (rows.time >= groups.time.min()) & (rows.choice < 0)
    for case, share in enumerate(result.values("average", "zero-recall")):
        members, at = groups.members_of(case), float(groups.time[case])
        asked = model.recommend(
            [data.users[user] for user in members], at=at, k=1, strategy="average"
        )
        likes = [rows.item[later & (rows.user == user)] for user in members]
        missed = [asked.case.listed[0] not in own for own in likes if len(own)]
        assert share == pytest.approx(np.mean(missed) if missed else np.nan, nan_ok=True)


def test_scorers_are_compared_in_pairs_on_the_same_cases(rows):
    data = eh.read(rows)
    both = eh.evaluate(data, scorer=["popular", "ease"], groups=FEW, seen="any")
    alone = {
        s: eh.evaluate(data, "balanced", scorer=s, groups=FEW, seen="any") for s in both.strategies
    }
    gaps = alone["ease"].values("balanced", "ndcg") - alone["popular"].values("balanced", "ndcg")
    assert both.difference("ease", "popular", "ndcg").mean == pytest.approx(np.nanmean(gaps))
    assert "scorer" in both.answer.sentences[0]
    assert all(metric.coupled for metric in both.scores.metrics.values())
    assert [entry["scorer"] for entry in both.to_dict()["results"]] == ["popular", "ease"]


def test_pairings_are_labelled_by_both_and_the_reports_command_repeats_them(folder, cli):
    words = "--scorer popular --scorer ease --strategy average --strategy fargo --veto i3 --json"
    first = json.loads(cli("evaluate", "r.csv", *words.split(), "--report", "r.html")[1])
    assert [entry["strategy"] for entry in first["results"]][1:3] == [
        "fargo with popular",
        "average with ease",
    ]
    with Path("r.html").open(encoding="utf-8") as report:
        again = shlex.split(unescape(re.search("<code>(.*)</code>", report.read())[1]))
    assert json.loads(cli(*again[1:], "--json")[1])["results"] == first["results"]


@pytest.mark.parametrize("settings", [{"fairness": "min-satisfaction"}, {"rounds": 3}])
def test_no_scorer_is_judged_by_its_own_predictions(rows, settings):
    with pytest.raises(eh.InputError, match="cannot compare scorers"):
        eh.evaluate(eh.read(rows), scorer=["popular", "ease"], **settings)


def test_the_reports_answer_is_in_plain_words():
    data = eh.sample(users=60, items=12, viewings=2500, events=300)
    html = unescape(eh.evaluate(data, ["learned", "fargo"], k=1, max_loss=1).to_html())
    answer = html.partition("<svg")[0]
    assert "<dt>learned</dt><dd>Rank by the chance of being chosen" in html
    assert "<dt>recall</dt><dd>The share of held-out choices" in answer
    assert "eq. " not in answer
    assert "20:30 to 22:30" in html
    assert "prime-time" not in html


@pytest.mark.parametrize("fill", ["popular", "popular:scope=all"])
def test_zeros_are_counted_after_filling(fill):
    data = eh.sample(users=60, items=30, viewings=1300, events=200)
    lost = [
        eh.evaluate(data, "fargo", k=1, scorer="shares", fill=each)
        .estimate("fargo", "lost-to-zeros")
        .mean
        for each in (None, fill)
    ]
    assert lost[1] < lost[0] / 2
