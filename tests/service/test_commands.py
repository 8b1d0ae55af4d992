"""choose, ledger and serve on the command line, and that all three doors give one answer."""

import json
import socket

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

import evenhand as eh
from evenhand.cli.app import app
from evenhand.service.app import create_app


@pytest.fixture
def run(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_three_doors_give_one_answer(run, home):
    client = TestClient(create_app(home), "http://localhost")
    run("choose model ana bo cy --item x --ledger ledger.db")
    client.post("/v1/choices", json={"members": ["ana", "bo"], "item": "y"})
    home.rate("cy", {"w": 4})
    expected = home.recommend(["ana", "bo", "cy"], k=2).to_dict()
    assert expected["weights"]["cy"] > 1
    printed = run("recommend model ana bo cy -k 2 --ledger ledger.db --json").stdout
    body = {"members": ["ana", "bo", "cy"], "k": 2, "detail": "full"}
    assert json.loads(printed) == client.post("/v1/recommendations", json=body).json() == expected
    standings = json.loads(run("ledger ledger.db ana --json").stdout)
    assert standings == client.get("/v1/balance?member=ana").json()
    assert standings == {"members": home.balance(["ana"])}


def test_three_doors_describe_a_choice_alike_and_can_undo_it(run, home):
    client = TestClient(create_app(home), "http://localhost")
    printed = json.loads(run("choose model ana bo --item x --ledger ledger.db --json").stdout)
    assert [printed] == client.get("/v1/choices").json()["choices"]
    assert [printed] == [choice.to_dict() for choice in home.choices("bo")]
    assert "Took back choice 1: x for ana, bo." in run("ledger ledger.db --undo 1").stdout
    assert home.choices() == []


def test_choose_show_export_and_erase(run, tmp_path):
    for _ in range(2):
        shown = run("choose model --group flat --item x --ledger l.db --key once").stdout
    assert "Recorded choice 1: x for ana, bo, zelda." in shown
    most_owed = run("ledger l.db").stdout.splitlines()[1]
    assert most_owed.split()[:4] == ["bo", "1", "0%", "+0.50"]
    assert "Choices: 1." in run("ledger l.db --erase zelda").stdout
    assert "zelda" not in run("recommend model --group flat --ledger l.db").output
    run("ledger l.db --export out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("members,item,timestamp\nana|bo,x,")
    with pytest.raises(eh.InputError, match="--force"):
        run("ledger l.db --export out.csv")


def test_a_mistyped_ledger_is_pointed_out_and_not_created(run, tmp_path):
    assert "does not exist" in run("recommend model ana --ledger typo.db").stderr
    with pytest.raises(eh.InputError, match="does not exist"):
        run("ledger typo.db --erase ana")
    assert not (tmp_path / "typo.db").exists()


def test_recommend_can_check_its_list(run, model):
    checks = model.recommend(["ana", "bo"], k=2).check()
    printed = run("recommend model ana bo -k 2 --check --json").stdout
    assert json.loads(printed)["checks"] == checks.to_dict()


@pytest.mark.parametrize("token", ["", "short"])
@pytest.mark.parametrize("option", ["--host 0.0.0.0", "--host ::", "--allow-host tv.example"])
def test_any_other_address_needs_a_token(run, monkeypatch, tmp_path, option, token):
    monkeypatch.setenv("EVENHAND_TOKEN", token)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It tried to bind."))
    with pytest.raises(eh.InputError, match="EVENHAND_TOKEN"):
        run(f"serve model {option}")
    assert not (tmp_path / "evenhand.db").exists()


def test_a_port_in_use_is_one_message(run):
    taken = socket.create_server(("127.0.0.1", 0))
    with taken, pytest.raises(eh.InputError, match="another `port`"):
        run(f"serve model --port {taken.getsockname()[1]}")
