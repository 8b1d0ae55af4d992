import json

import polars as pl
import pytest

import evenhand as eh
from tests.conftest import BASE


def test_the_command_line_and_python_give_the_same_answer(cli):
    code, out, _ = cli(
        *("recommend", "sample", "ana", "bo", "--context", "day=saturday", "-k", 3, "--json"),
        *("--guest", "zed", "--rate", "zed:News 24=30", "--weight", "bo=2", "--veto", "Cup Final"),
    )
    decision = eh.fit(eh.sample()).recommend(
        ["ana", "bo"],
        context={"day": "saturday"},
        k=3,
        guests={"zed": {"News 24": 30}},
        weights={"bo": 2},
        veto=["Cup Final"],
    )
    assert (code, json.loads(out)) == (0, decision.to_dict())


def test_a_saved_model_answers_as_its_data_does(cli, base_csv):
    assert cli("fit", base_csv, "-o", "model")[0] == 0
    assert (
        cli("recommend", "model", 1, 2, "--json")[1]
        == cli("recommend", base_csv, 1, 2, "--json")[1]
    )
    code, _, err = cli("recommend", "model", 1, 2, "--scorer", "svd")
    assert (code, "--scorer cannot apply" in err) == (2, True)


def test_batch_reports_bad_groups_and_exits_with_0(cli, base_csv, tmp_path):
    (tmp_path / "groups.csv").write_text("group,members\ngood,1|2\nbad,1|9\n")
    code, _, err = cli("batch", base_csv, "groups.csv", "-o", "out.csv", "-k", 1)
    assert (code, "1 of 2 groups failed" in err) == (0, True)
    assert pl.read_csv(tmp_path / "out.csv")["error"].is_null().to_list() == [True, False]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("recommend nowhere.csv 1", "nowhere.csv"),
        ("recommend base.csv", "at least one member"),
        ("recommend base.csv 1 9", 'no user "9". Someone new can join as a guest, with --guest'),
        ("recommend base.csv 1 --weight 1", "NAME=W"),
        ("recommend base.csv 1 --weight 1=much", '"much"'),
        ("recommend base.csv 1 --context day", "DIM=VALUE"),
        ("recommend base.csv 1 --veto dd", 'no item "dd" to veto. Did you mean "d"?'),
        ("explain base.csv 1 --veto dd", 'no item "dd"'),
        ("choose base.csv 1 --item e --veto dd --ledger home.db", 'no item "dd"'),
        ("recommend base.csv --group home", "--group-table"),
        ("recommend base.csv 1 --context day=monday --context day=sunday", "two values"),
        ("recommend base.csv 1 --rate zed:a=5", "--guest"),
        ("recommend base.csv 1 --scorer nope", "Choose from"),
        ("fit base.csv -o .", "not an Evenhand model"),
        ("fit base.csv -o base.csv/model", "base.csv"),
        ("fit base.csv -o model --scale 5", "scale"),
        ("batch base.csv nowhere.csv -o out", "nowhere.csv"),
        ("batch base.csv base.csv -o base.csv", "itself"),
        ("strategies nope", "Choose from"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cli, base_csv, tmp_path, words, message):
    code, out, err = cli(*words.split())
    errors = [line for line in err.splitlines() if line.startswith("Error: ")]
    assert (code, out, len(errors)) == (2, "", 1)
    assert message in errors[0]
    assert [path.read_text() for path in tmp_path.iterdir()] == [BASE]


def test_a_title_stays_text_in_the_terminal(cli, base_csv, tmp_path):
    (tmp_path / "items.csv").write_text("item,title\nd,[red]:smile:\ne,x\x1b[2Jy\n")
    out = cli("recommend", base_csv, 1, 2, "--items", "items.csv")[1]
    assert "[red]:smile:" in out
    assert "\x1b" not in out


def test_strategies_lists_options_and_guarantees(cli):
    listed = {s["name"]: s for s in json.loads(cli("strategies", "--json")[1])["strategies"]}
    assert listed["balanced"]["options"]["fairness"]["default"] == 5
    assert [n for n, s in listed.items() if s["guarantees"]["proportionality"]] == ["equal-shares"]
    assert "variance=sample" in cli("strategies", "fargo")[1]


def test_a_plugin_file_adds_a_strategy(cli, base_csv, tmp_path, monkeypatch):
    monkeypatch.setattr(eh.STRATEGIES, "_parts", dict(eh.STRATEGIES._parts))
    (tmp_path / "mine.py").write_text(
        "from __future__ import annotations\n"
        "from dataclasses import dataclass\n"
        "from typing import ClassVar\n"
        "import evenhand as eh\n"
        "@eh.STRATEGIES.register\n"
        "@dataclass(frozen=True)\n"
        "class Flat(eh.ItemWise):\n"
        "    name: ClassVar[str] = 'flat'\n"
        "    level: float = eh.option(0.0, 'The score of every item')\n"
        "    def values(self, panel): return panel.mean() * 0 + self.level\n"
    )
    words = "--plugin mine.py recommend base.csv 1 2 --strategy flat:level=7 --json"
    assert json.loads(cli(*words.split())[1])["items"][0]["score"] == 7


@pytest.mark.slow
def test_the_demo_tells_its_story_and_writes_a_report(cli, tmp_path):
    code, out, _ = cli("demo", "-o", "demo")
    assert (code, "generated" in out, "Why not" in out) == (0, True, True)
    assert "<svg" in (tmp_path / "demo/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("option", ["--plugin mine.py", "--plugin=mine.py"])
def test_a_plugin_may_follow_the_command_and_is_told_to_register(cli, base_csv, tmp_path, option):
    (tmp_path / "mine.py").write_text(
        "from evenhand import ItemWise\n"
        "class Forgotten(ItemWise):\n"
        "    name = 'forgotten'\n"
        "    def values(self, panel): return panel.mean()\n"
    )
    code, _, err = cli(*f"recommend base.csv 1 2 {option} --strategy forgotten".split())
    assert (code, err.count("does not register")) == (2, 1)
    assert "mine.py does not register Forgotten" in err


def test_batch_says_how_to_separate_members(cli, base_csv, tmp_path):
    (tmp_path / "groups.csv").write_text('group,members\npair,"1, 2"\n')
    cli("batch", base_csv, "groups.csv", "-o", "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["error"][0].endswith("Put | between members.")


@pytest.mark.parametrize("command", ["check", "evaluate", "audit --by gender"])
def test_a_model_is_not_taken_for_data(cli, base_csv, command):
    cli("fit", base_csv, "-o", "model")
    code, _, err = cli(*command.split(), "model")
    assert (code, "model is a fitted model" in err) == (2, True)


def test_bars_and_reasons_agree_with_each_member_s_satisfaction(cli):
    _, pick, served = cli("recommend", "sample", "ana", "bo", "-k", 1)[1].splitlines()
    assert served.split()[1:3] == ["93%", "25%"]
    assert pick.split()[3:5] == ["████▋", "█▎"]
    assert pick.endswith("below second, though it is far behind the favourite of bo.")


def test_a_bar_of_ratings_is_full_only_at_the_top_of_the_scale(cli, tmp_path):
    (tmp_path / "r.csv").write_text("user,item,rating\nana,x,3\nana,y,1\nbo,x,3\nbo,y,2\n")
    out = cli("recommend", "r.csv", "ana", "bo", "--scale", "1,5", "-k", 1)[1]
    assert out.splitlines()[1].split()[2:4] == ["██▌", "██▌"]


def test_satisfaction_under_a_cap_says_what_it_is_measured_against(cli):
    out = cli("recommend", "sample", "ana", "bo", "--at-most", "genre=1")[1]
    assert "of the best list of 5 for each alone, with no cap" in out
    assert 'not "0".' in cli("recommend", "sample", "ana", "--at-most", "genre=0")[2]
