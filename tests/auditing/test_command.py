import json
import re

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from evenhand import InputError
from evenhand.cli.app import app
from evenhand.core.segments import segments
from tests.auditing.simulated import predictions


def run(*words):
    return CliRunner().invoke(app, ["audit", *map(str, words)], catch_exceptions=False)


@pytest.fixture
def folder(people, tmp_path):
    (tmp_path / "data").mkdir()
    predictions(people, 0).drop("prediction").write_csv(tmp_path / "data/feedback.csv")
    coins = [people.user_attributes["coin"][user][0] for user in range(160)]
    pl.DataFrame({"user": people.users.ids, "Coin": coins}).write_csv(tmp_path / "data/users.csv")
    return tmp_path / "data"


def test_eight_rows_are_too_few(base_csv, tmp_path):
    (tmp_path / "users.csv").write_text("user,gender\n1,F\n2,M\n3,\n")
    words = base_csv, "--users", tmp_path / "users.csv", "--by", "gender", "--fail-on-disparity"
    assert "F: 1, M: 1, unknown: 2" in run(*words, "--report", tmp_path / "a.html").stdout
    assert "does not show fairness" in (tmp_path / "a.html").read_text()
    result = run(*words, "--json")
    document = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (result.exit_code, document["attribute"]) == (1, "gender")
    assert document["segments"][-1] == {"name": "unknown", "users": 2}
    assert {finding["verdict"] for finding in document["findings"]} == {"too-few"}


@pytest.mark.parametrize(("bias", "code"), [(0, 0), (0.7, 1)])
def test_fail_on_disparity(people, folder, tmp_path, bias, code):
    heads = segments(people, "coin").classes["heads"][people.feedback.user]
    errors = np.random.default_rng(0).normal(0, 0.5, len(heads)) + bias * heads
    predictions(people, errors).write_csv(tmp_path / "p.csv")
    words = folder, "--by", "coin", "--predictions", tmp_path / "p.csv"
    assert (run(*words).exit_code, run(*words, "--fail-on-disparity").exit_code) == (0, code)


@pytest.mark.parametrize("unknown", [0, 30])
def test_a_gate_that_could_judge_nothing_does_not_pass(people, folder, tmp_path, cli, unknown):
    genders = ["F"] * 9 + [None] * unknown + ["M"] * (151 - unknown)
    pl.DataFrame({"user": people.users.ids, "gender": genders}).write_csv(folder / "users.csv")
    predictions(people, 4.0 * (people.feedback.user < 9)).write_csv(tmp_path / "p.csv")
    words = "audit", folder, "--by", "gender", "--predictions", tmp_path / "p.csv", "--json"
    code, out, err = cli(*words, "--fail-on-disparity")
    assert (code, json.loads(out)["passed"]) == (1, False)
    assert "Nothing could be judged by gender" in err


def test_predictions_under_another_header(people, folder, tmp_path):
    renamed = predictions(people, 0.5).rename({"prediction": "Ours", "rating": "r_ui"})
    renamed.write_csv(tmp_path / "p.csv")
    words = folder, "--by", "coin", "--predictions", tmp_path / "p.csv", "--json"
    with pytest.raises(InputError, match=r"'predictions\.rating': 'HEADER'"):
        run(*words)
    named = "--column", "prediction=Ours", "--column", "predictions.rating=r_ui"
    findings = json.loads(run(*words, *named).stdout)["findings"]
    assert {f["own"] for f in findings if f["measure"] == "mean-error"} == {0.5}


def test_a_narrow_terminal_breaks_no_figure(monkeypatch):
    monkeypatch.setattr("evenhand.cli.output._PIPED_WIDTH", 80)
    lines = run("sample", "--by", "gender", "--shuffles", 100).stdout.splitlines()
    rows = [line for line in lines if line.startswith("minority-satisfaction ")]
    assert len(rows) == 2
    assert all(re.search(r"within chance .* -0\.\d+ to \+0\.\d+", row) for row in rows)


def test_the_samples_small_providers_are_found():
    document = json.loads(run("sample", "--by", "provider", "--json").stdout)
    found = {f["segment"] for f in document["findings"] if f["verdict"] == "disparity"}
    assert found == {"independent"}


def test_the_sample_has_no_rating_errors():
    document = json.loads(run("sample", "--by", "gender", "--json").stdout)
    measures = {f["measure"] for f in document["findings"] if f["verdict"] != "too-few"}
    assert {"ndcg", "minority-satisfaction"} <= measures
    assert "value" not in measures


def test_written_weights_make_recommend_agree_with_rerank(camps, tmp_path):
    predictions(camps, 0).drop("prediction").write_csv(tmp_path / "f.csv")
    odd = segments(camps, "taste").classes["odd"]
    pl.DataFrame({"user": camps.users.ids, "odd": odd}).write_csv(tmp_path / "u.csv")
    ids = np.array(camps.users.ids)
    members = [ids[odd][0], *ids[~odd][:3]]
    (tmp_path / "g.csv").write_text(f"group,members\ng,{'|'.join(members)}\n")
    words = tmp_path / "f.csv", "--users", tmp_path / "u.csv", "--by", "odd", "--shuffles", 100
    words += "--strategy", "average", "--mitigate", "weights"
    (tmp_path / "out").mkdir()
    run(*words, "-o", tmp_path / "out/weights.csv")
    run(*words, "--rerank", tmp_path / "g.csv", "-o", tmp_path / "out/lists.csv")
    weights = dict(pl.read_csv(tmp_path / "out/weights.csv").iter_rows())
    assert weights[members[0]] > weights[members[1]] == 1
    asked = ["recommend", str(tmp_path / "f.csv"), *members, "--strategy", "average", "--json"]
    asked += [f"--weight={member}={weights[member]}" for member in members]
    picks = json.loads(CliRunner().invoke(app, asked).stdout)["items"]
    lists = pl.read_csv(tmp_path / "out/lists.csv")
    assert [pick["item"] for pick in picks] == lists["item"].to_list()
    assert [pick["score"] for pick in picks] == pytest.approx(lists["score"].to_list())
    with pytest.raises(InputError, match="give all of"):
        run(tmp_path / "f.csv", "--mitigate", "calibrated", "-o", tmp_path / "out/none.csv")


def test_rerank_writes_a_batch(folder, tmp_path):
    (tmp_path / "g.csv").write_text("group,members\n=a,person-00001|person-00002\nb,nobody\n")
    words = (
        folder,
        "--by",
        "popularity",
        "--mitigate",
        "cp:share=0.7",
        "--rerank",
        tmp_path / "g.csv",
    )
    assert "exposure" in run(*words, "-o", tmp_path / "out.csv").stdout
    lists = pl.read_csv(tmp_path / "out.csv")
    assert lists.columns == ["group", "rank", "item", "score", "error"]
    assert lists["group"].to_list() == ["'=a"] * 5 + ["b"]
    for precious in (tmp_path / "g.csv", folder / "users.csv"):
        with pytest.raises(InputError, match="the data itself"):
            run(*words, "-o", precious)
