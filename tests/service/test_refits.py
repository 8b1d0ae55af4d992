"""Real servers through refits, kills, restarts and an erasure."""

import io
import os
import runpy
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import httpx
import psutil
import pytest

from tests.household import ratings
from tests.service.clients import TOKEN, bearer, eventually
from tests.services import Server

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples" / "film_night.py"
PAIR = {"members": ["ana", "bo"]}


def client_of(server):
    return httpx.Client(base_url=server.url, headers=bearer(TOKEN), timeout=120)


def about(client):
    return client.get("/v1/model").raise_for_status().json()


def settled(client, after):
    """What /v1/model says once it serves a later version, and no refit is under way."""
    return eventually(lambda: (m := about(client))["version"] > after and not m["refitting"] and m)


def refit(client):
    version = about(client)["version"]
    assert client.post("/v1/model/refit").status_code == 202
    return settled(client, version)


def kill_a_refit(client, *servers):
    failures = about(client)["failures"]
    client.post("/v1/model/refit").raise_for_status()
    parents = [psutil.Process(server.process.pid) for server in servers]

    def failed():
        # Each time, since the first child found may be the last refit, done but still exiting.
        for child in (one for parent in parents for one in parent.children()):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        return (now := about(client))["failures"] > failures and now

    return eventually(failed)


@pytest.fixture
def source(tmp_path):
    ratings().write_csv(tmp_path / "ratings.csv")
    return tmp_path / "ratings.csv"


def test_the_example_app_runs_from_nothing_to_an_erasure(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EVENHAND_TOKEN", TOKEN)
    with Server(None, tmp_path / "films.db", TOKEN) as server:
        runpy.run_path(str(EXAMPLE))["main"](server.url)
        assert f"Made a new ledger: {tmp_path / 'films.db'}" in server.log
    *releases, picks, chosen, refitted, exported, erased = capsys.readouterr().out.splitlines()
    assert releases == ["Monday: 3 new.", "Tuesday: 3 new.", "Friday: 1 new."]
    titles = picks.partition(": ")[2].split(", ")
    assert sorted(titles) == ["Paper Boats", "Salt Road"]
    assert (chosen, refitted) == (f"Chosen by ivo, una, wren: {titles[0]}", "Refitted.")
    assert exported == "Exported for una: 3 ratings, 1 choice."
    assert erased == "Erased una. The club is now: ivo, wren"


def test_steady_requests_to_two_replicas_through_ten_refits_and_two_kills(source, postgres):
    where, numbers, stop = postgres.new_database(), count(1), threading.Event()
    choices, rated, lost_replies = {}, [], []

    def send(number, method, path, body):
        """To each replica in turn. Only the killed one may fail to answer."""
        request = {"json": body, "headers": {"Idempotency-Key": f"{path}{number}"}}
        try:
            answer = clients[number % 2].request(method, path, **request)
        except httpx.TransportError:
            assert number % 2 == 0 and killed.is_set()
            lost_replies.append(number)
            answer = clients[1].request(method, path, **request)
        assert answer.is_success, answer.text
        return answer.json()

    def keep_going():
        while not stop.wait(0.1):
            n = next(numbers)
            item = f"new{n}"
            send(n, "PUT", f"/v1/items/{item}", {})
            send(n + 1, "POST", "/v1/feedback", {"member": "ana", "ratings": {item: 1 + n % 5}})
            rated.append(item)
            choices[send(n, "POST", "/v1/choices", PAIR | {"item": item})["id"]] = item
            only = PAIR | {"only": [item], "seen": "keep"}
            assert send(n + 1, "POST", "/v1/recommendations", only)["items"][0]["item"] == item

    killed = threading.Event()
    with (
        Server(source, where, TOKEN) as doomed,
        Server(source, where, TOKEN) as survivor,
        ThreadPoolExecutor() as pool,
    ):
        clients = client_of(doomed), client_of(survivor)
        senders = [pool.submit(keep_going) for _ in range(2)]
        try:
            for turn in range(6):
                version = refit(clients[turn % 2])["version"]
                settled(clients[1 - turn % 2], version - 1)
            assert kill_a_refit(clients[1], doomed, survivor)["error"]
            clients[0].post("/v1/model/refit").raise_for_status()
            killed.set()
            doomed.process.kill()
            for _ in range(4):
                refit(clients[1])
        finally:
            stop.set()
        for sender in senders:
            sender.result()
        last = refit(clients[1])
        held = clients[1].get("/v1/users/ana/export").json()
        logs = doomed.log + survivor.log
    assert lost_replies
    assert last["version"] >= 12
    assert (last["pending"], last["error"]) == (0, None)
    assert sorted(entry["item"] for entry in held["entries"]) == sorted(rated)
    assert sorted(rating["item"] for rating in held["ratings"]) == sorted([*rated, *"xyzw"])
    assert {choice["id"]: choice["item"] for choice in held["choices"]} == choices
    assert "Traceback" not in logs


def test_a_killed_refit_shows_and_a_restart_resumes_from_the_last_good_one(source, tmp_path):
    question, original = PAIR | {"detail": "full", "seen": "keep"}, source.read_bytes()
    with Server(source, tmp_path / "l.db", TOKEN) as server, client_of(server) as client:
        client.post("/v1/feedback", json={"member": "ana", "ratings": {"z": 5}}).raise_for_status()
        before = about(client)
        failed = kill_a_refit(client, server)
        assert failed["error"]
        assert failed["version"] == before["version"]
        metrics = client.get("/metrics").text.splitlines()
        assert {"evenhand_refit_failures_total 1.0", "evenhand_refit_failing 1.0"} < set(metrics)
        good = refit(client)
        assert f"evenhand_model_version {good['version']:.1f}" in client.get("/metrics").text
        answer = client.post("/v1/recommendations", json=question).raise_for_status().json()
    with Server(source, tmp_path / "l.db", TOKEN) as server, client_of(server) as client:
        assert about(client) == good
        assert client.post("/v1/recommendations", json=question).json() == answer
        assert f"Using the ledger {tmp_path / 'l.db'}" in server.log
    assert source.read_bytes() == original


@pytest.mark.parametrize("fitted", [False, True], ids=["signed up", "in the user's file"])
def test_after_an_erasure_and_its_refit_no_byte_holds_the_id(tmp_path, monkeypatch, fitted):
    name, kept, source = "quillamina", tmp_path / "kept", tmp_path / "ratings.csv"
    own = {name: (4, 2, 5, 1)} if fitted else {}
    ratings({"ana": (5, 1, 1, 2), "bo": (1, 5, 1, 2)} | own).write_csv(source)
    # Whatever the service writes, wherever it would write it, lands in one folder.
    kept.mkdir()
    monkeypatch.chdir(kept)
    for variable in ("TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(kept))

    def holders(text):
        """Each file as it lies on disk, and each stored value, unpacked if it is an archive."""
        places = {path: path.read_bytes() for path in kept.rglob("*") if path.is_file()}
        with closing(sqlite3.connect(kept / "l.db")) as database:
            for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                cells = (cell for row in database.execute(f"SELECT * FROM {table}") for cell in row)
                places[table] = b"".join(unpacked(c) for c in cells if isinstance(c, bytes))
        spellings = [text.encode(code) for code in ("utf-8", "utf-16-le", "utf-32-le")]
        return [place for place, held in places.items() if any(s in held for s in spellings)]

    with Server(source, kept / "l.db", TOKEN) as server, client_of(server) as client:
        for method, path, body in [
            ("PUT", f"users/{name}", {"limits": ["year>2000"]}),
            ("POST", f"users/{name}/keys", None),
            ("POST", "feedback", {"member": name, "ratings": {"x": 5, "y": 1}}),
            ("PUT", "groups/us", {"members": ["ana", name]}),
            ("POST", "choices", {"group": "us", "item": "x"}),
            ("POST", "recommendations", {"group": "us"}),
            ("GET", "people", None),
        ]:
            headers = {"Idempotency-Key": f"{name} {path}"}
            client.request(method, f"/v1/{path}", json=body, headers=headers).raise_for_status()
        version = refit(client)["version"]
        assert len(holders(name)) > 1
        client.delete(f"/v1/users/{name}").raise_for_status()
        settled(client, version)
        assert holders(name) == []
        assert holders("ana")
        assert name not in server.log + client.get("/metrics").text + client.get("/v1/people").text
    with Server(source, kept / "l.db", TOKEN) as server, client_of(server) as client:
        assert client.get(f"/v1/users/{name}").status_code == 404
        refit(client)
        assert holders(name) == []


def unpacked(stored):
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(stored)) as archive:
        return b"".join(unpacked(archive.read(name)) for name in archive.namelist())
    return stored


@pytest.mark.skipif(os.name != "posix", reason="Workers need Linux or macOS.")
def test_workers_share_a_port_and_their_counts_and_a_dead_one_is_replaced(tmp_path):
    with Server(None, tmp_path / "l.db", options=["--workers", 2]) as server:
        url, supervisor = server.url, psutil.Process(server.process.pid)
        first, second = supervisor.children()
        httpx.put(f"{url}/v1/users/ivo", timeout=120).raise_for_status()
        for asleep in (first, second):
            asleep.suspend()
            try:
                assert httpx.get(f"{url}/v1/people", timeout=120).json()["people"] == ["ivo"]
            finally:
                asleep.resume()
        counted = 'route="/v1/people",status="200"} 2.0'
        # A request is counted once its reply has gone, which may be after the worker was suspended.
        eventually(lambda: counted in httpx.get(f"{url}/metrics", timeout=120).text)
        first.kill()
        workers = eventually(
            lambda: first not in (now := supervisor.children()) and now[1:] and now
        )
        assert httpx.get(f"{url}/healthz", timeout=120).is_success
        server.process.terminate()
        assert server.process.wait(120) == 0
        assert not any(worker.is_running() for worker in workers)
        assert "Traceback" not in server.log
