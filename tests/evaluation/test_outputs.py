import json
import os
import re
import shlex
import subprocess
import sys
from html import unescape

import polars as pl
import pytest
from typer.testing import CliRunner

import evenhand as eh
from evenhand.cli.app import app
from evenhand.evaluation import evaluate

LINEUP = {"=1+1": "average", "<script>x</script>": "least-misery", "ours": "balanced"}


@pytest.fixture(scope="module")
def result():
    data = eh.sample(users=60, items=12, viewings=2500, events=300)
    return evaluate(data, LINEUP, k=[1, 2, 3], explainers=["simple"])


def command(*words):
    return CliRunner().invoke(app, ["evaluate", *map(str, words)], catch_exceptions=False).stdout


def test_json_has_one_result_per_strategy_and_k(result):
    document = json.loads(result.to_json())
    assert document["cases"] == 60
    runs = [(entry["strategy"], entry["k"]) for entry in document["results"]]
    assert runs == [(label, k) for label in LINEUP for k in (1, 2, 3)]
    first, last = document["results"][2], document["results"][-1]
    for name, figure in last["metrics"].items():
        assert 0 <= figure["low"] <= figure["mean"] <= figure["high"]
        gap = figure["mean"] - first["metrics"][name]["mean"]
        assert last["differences"][name]["mean"] == pytest.approx(gap, abs=1e-8)
    assert document["explainers"]["scores"][0]["explainer"] == "simple"


def test_the_frame_and_the_csv_hold_the_same_figures(result, tmp_path):
    frame = result.to_frame()
    row = frame.filter(strategy="ours", k=3, metric="recall").row(0, named=True)
    assert row["high"] == pytest.approx(result.estimate("ours", "recall").high)
    result.to_csv(tmp_path / "all.csv")
    written = pl.read_csv(tmp_path / "all.csv")
    assert written["mean"].to_list() == frame["mean"].to_list()
    assert written["strategy"][0] == "'=1+1"
    assert set(result.to_frame(slices=True)["by"]) == {"size", "day", "slot"}


def test_the_report_opens_with_the_answer_and_keeps_text_as_text(result, tmp_path):
    html = result.to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == html
    above_the_charts = unescape(html[: html.index("<svg")])
    assert result.answer.sentences[0] in above_the_charts
    assert result.notices[0] in above_the_charts
    assert html.count("<svg") == 7
    assert "<script" not in html + result._repr_html_()
    assert "generated" in html


def test_learned_shows_its_weights_in_every_output(result):
    learning = evaluate(result.data, ["learned"], k=[1, 2, 3], metrics=[])
    factor, step = learning.learned["learned"].returning.effects()[0]
    told = json.loads(learning.to_json())["learned"]["learned"]["groups with a past"]
    assert f"{factor} {step}" in told["text"]
    assert step in unescape(learning.to_html())
    assert "Odds of being chosen" in command("sample", "--strategy", "learned")


def test_a_crowded_chart_keeps_the_baseline_and_the_answer(result):
    crowd = evaluate(result.data, ["consensus", "all"], k=3, metrics=[])
    assert crowd.leading(2) == ["consensus", crowd.answer.strategy]
    assert set(crowd.leading(100)) == set(crowd.strategies)


def test_the_reports_command_gives_the_same_figures(base_csv, monkeypatch):
    monkeypatch.chdir(base_csv.parent)
    first = command(base_csv, "--scale", "0,5", "--seed", 3, "--report", "r.html", "--json")
    html = (base_csv.parent / "r.html").read_text(encoding="utf-8")
    assert str(base_csv.parent) not in html
    again = command(*shlex.split(unescape(re.search("<code>(.*)</code>", html)[1]))[2:], "--json")
    assert json.loads(again)["results"] == json.loads(first)["results"]


def test_the_command_line_and_python_agree(base_csv):
    printed = command(base_csv, "--strategy", "fargo", "-k", 2, "--max-loss", "10%", "--json")
    assert json.loads(printed) == evaluate(eh.read(base_csv), "fargo", k=2, max_loss=0.1).to_dict()
    assert "cannot be told apart" in command(base_csv)


@pytest.mark.parametrize("flag", ["--report", "--csv"])
def test_an_output_never_replaces_the_data(base_csv, flag):
    before = base_csv.read_bytes()
    with pytest.raises(eh.InputError, match=flag):
        command(base_csv, flag, base_csv)
    assert base_csv.read_bytes() == before


def test_the_csv_never_replaces_another_table_of_the_users(base_csv):
    table = base_csv.with_name("budget.csv")
    table.write_text("month,spent\nMay,3\n")
    with pytest.raises(eh.InputError, match="not an earlier evaluation"):
        command(base_csv, "--csv", table)
    assert table.read_text() == "month,spent\nMay,3\n"


def test_an_output_never_replaces_a_table_in_the_datas_folder(base_csv):
    table = base_csv.rename(base_csv.with_name("feedback.csv"))
    with pytest.raises(eh.InputError, match="--csv"):
        command(table.parent, "--csv", table)
    for _ in range(2):
        command(table, "--csv", table.with_name("figures.csv"))


@pytest.mark.slow
def test_two_processes_print_the_same():
    words = [sys.executable, "-m", "evenhand", "evaluate", "sample", "--json"]
    words += ["--strategy", "fargo", "--strategy", "balanced", "--threads"]
    outputs = {
        subprocess.check_output([*words, n], env=os.environ | {"PYTHONHASHSEED": n}) for n in "12"
    }
    assert len(outputs) == 1


def test_identical_lists_are_not_plotted_on_an_axis_of_rounding_noise(tmp_path):
    data = eh.sample(users=60, items=12, viewings=2500, events=300)
    evaluate(data, {"one": "average", "same": "average"}).to_html(tmp_path / "r.html")
    assert not re.search(r">1e\N{MINUS SIGN}\d+<", (tmp_path / "r.html").read_text("utf-8"))
