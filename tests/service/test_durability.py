"""Real servers on real databases: no acknowledged choice is lost or doubled."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

from evenhand.ledger import engines
from evenhand.service.app import create_app
from tests.services import PASSWORD, Server

pytestmark = pytest.mark.slow

WRITERS, EACH, TOKEN = 8, 12, "a-token-for-this-test"
CHOICE = {"members": ["ana", "zelda"], "item": "x"}


def post(client, url, number):
    """Each choice has a time of its own, by which a doubled one would show."""
    headers = {"Idempotency-Key": str(number), "Authorization": f"Bearer {TOKEN}"}
    return client.post(f"{url}/v1/choices", json=CHOICE | {"at": number}, headers=headers)


def test_eight_writers_two_replicas_and_a_killed_server(anywhere, model, where, tmp_path):
    model.save(tmp_path / "model")
    under_way, failures = threading.Event(), []

    def write(writer):
        acknowledged = {}
        for number in range(writer * EACH, (writer + 1) * EACH):
            try:
                answer = post(client, urls[(writer + number) % 2], number)
            except httpx.TransportError:
                failures.append(number)
                answer = post(client, urls[1], number)
            acknowledged[number] = answer.raise_for_status().json()["id"]
            if number % EACH == EACH // 3:
                under_way.set()
        return acknowledged

    with (
        Server(tmp_path / "model", where, TOKEN) as doomed,
        Server(tmp_path / "model", where, TOKEN) as survivor,
        httpx.Client(timeout=120) as client,
        ThreadPoolExecutor(WRITERS) as pool,
    ):
        urls = doomed.url, survivor.url
        writers = pool.map(write, range(WRITERS))
        assert under_way.wait(120)
        doomed.process.kill()
        acknowledged = {number: id_ for part in writers for number, id_ in part.items()}
        assert {n: post(client, urls[1], n).json()["id"] for n in acknowledged} == acknowledged
        survivor.process.terminate()
        assert survivor.process.wait(60) == 0
        logs = doomed.log + survivor.log
    stored = anywhere.ledger.choices()
    assert failures
    assert len(stored) == WRITERS * EACH
    assert {choice.time: choice.id for choice in stored} == acknowledged
    assert all(choice.members == CHOICE["members"] for choice in stored)
    assert "Stopped." in logs
    assert not any(secret in logs for secret in (TOKEN, PASSWORD, "zelda", "Traceback"))


def test_a_crashed_postgresql_gives_503_and_loses_nothing(model, postgres, caplog):
    home = model.remembering(postgres.new_database())
    with TestClient(create_app(home), "http://localhost") as client:
        before = post(client, "", 1).json()
        postgres.crash()
        try:
            answers = [
                post(client, "", 2),
                client.post("/v1/recommendations", json={"members": ["ana"]}),
                client.post("/v1/feedback", json={"member": "ana", "ratings": {"x": 1}}),
                client.delete("/v1/users/ana"),
                client.get("/v1/balance?member=ana"),
                client.get("/healthz"),
            ]
            assert client.get("/livez").is_success
        finally:
            postgres.start()
        assert {answer.status_code for answer in answers} == {503}
        after = post(client, "", 2).json()
        assert client.get("/v1/choices").json()["choices"] == [after, before]
    assert "unavailable" in caplog.text
    assert PASSWORD not in caplog.text


def test_a_locked_sqlite_file_gives_503(model, tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "TIMEOUT", 0.05)
    home, other = (model.remembering(tmp_path / "ledger.db") for _ in range(2))
    client = TestClient(create_app(home), "http://localhost")
    with other.ledger.database.writing():
        assert post(client, "", 1).status_code == 503
    assert home.ledger.choices() == []
    assert post(client, "", 1).status_code == 201
