"""Restarts, replicas, streams, expiry and erasure, on SQLite and PostgreSQL."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
import sqlalchemy as sa

import evenhand as eh
from evenhand.ledger.room_tables import room_members, room_turns, rooms
from evenhand.service.rooms import limits, store, streams
from tests.rooms.friends import (
    FOOD,
    TASTES,
    TOKEN,
    Party,
    bearer,
    ok,
    personal_key,
    serving,
    wait_until,
)


def stored(where):
    """Every row of the rooms' tables, as text."""
    with eh.Ledger(where) as ledger, ledger.database.reading() as connection:
        tables = (rooms, room_members, room_turns)
        return [repr(row) for table in tables for row in connection.execute(sa.select(table))]


def through(client, party):
    other = Party(client, {"id": party.id, "host_key": None})
    other.keys = party.keys
    return other


def later(monkeypatch, client, seconds):
    monkeypatch.setattr(store, "_now", lambda: int(time.time()) + seconds)
    client.service.once(streams.Hub).store.expire()


def test_a_restart_loses_nothing(catalogue, where):
    with serving(catalogue, where) as client:
        party = Party.open(client, options=FOOD).tell({"Ana": {"Pizza": 5}, "Bo": {}})
        before = [party.get("Ana", path) for path in ("", "/question", "/answers")]
    with serving(catalogue, where) as party.client:
        assert [party.get("Ana", path) for path in ("", "/question", "/answers")] == before
        assert party.tell(TASTES).close()[0] == "Thai"


def test_two_replicas_lose_no_answer_and_each_streams_the_others_writes(catalogue, where):
    with serving(catalogue, where) as one, serving(catalogue, where) as two:
        party = Party.open(one, options=FOOD)
        doors = [party, through(two, party)]
        tastes = {
            f"Guest {n}": {item: 1 + (n + i) % 5 for i, item in enumerate(FOOD)} for n in range(6)
        }
        with doors[1].events("host") as events, ThreadPoolExecutor(6) as pool:
            list(
                pool.map(lambda n, name: doors[n % 2].tell({name: tastes[name]}), range(6), tastes)
            )
            assert {name: party.answers(name) for name in tastes} == tastes
            picks = party.close()
            result = next(event["result"] for event in events if event["result"])
        assert [pick["item"] for pick in result["items"]] == picks


def test_an_answer_that_another_replica_overtakes_by_closing_is_refused(catalogue, where):
    with serving(catalogue, where) as one, serving(catalogue, where) as two:
        party = Party.open(one, options=FOOD).tell(TASTES)

        def veto(change):
            change.room.check_open()
            change.room.members[0].answers["Thai"] = "veto"
            through(two, party).close()

        with pytest.raises(eh.InputError, match="closed"):
            one.service.once(streams.Hub).store.change(party.id, veto)
        assert party.answers("Ana") == TASTES["Ana"]


def test_a_stream_tells_of_joining_progress_and_the_result_but_not_of_a_changed_answer(party):
    with party.events("host") as events:
        assert next(events)["members"] == []
        party.join("Ana")
        assert next(events)["members"][0]["name"] == "Ana"
        party.join("Bo")
        next(events)
        party.answer("Ana", "Pizza", 2)
        assert next(events)["members"][0]["answered"] == 1
        party.answer("Ana", "Pizza", 3)
        party.close()
        assert next(events) == party.get("Ana")


@pytest.mark.parametrize("path", ["/members/0", ""])
def test_a_stream_ends_when_its_member_or_its_room_is_removed(party, path):
    party.join("Ana")
    with party.events("Ana") as events:
        next(events)
        ok(party.call("host", "DELETE", path))
        assert list(events) == []


@pytest.mark.parametrize("limit", ["STREAMS", "STREAMS_EACH"])
def test_a_stream_too_many_is_refused_until_one_closes(party, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with ExitStack() as held:
        for _ in range(2):
            held.enter_context(party.events("host"))
        assert party.call("host", "GET", "/events").status_code == 429
    wait_until(lambda: party.client.service.once(streams.Hub).streams == 0)
    with party.events("host") as events:
        assert next(events)["state"] == "open"


def test_a_room_expires_with_its_answers_and_its_turns_go_on(catalogue, where, monkeypatch):
    rivals = {"Anastasia": {"Pizza": 5, "Sushi": 2}, "Bo": {"Pizza": 2, "Sushi": 5}}
    with serving(catalogue, where) as client:
        idle = Party.open(client, options=["Never chosen"])
        party = Party.open(client, title="Secret", options=["Pizza", "Sushi"]).tell(rivals)
        first = party.close()[0]
        party.went()
        later(monkeypatch, client, limits.ROOM_SECONDS - 60)
        assert party.answers("Bo") == rivals["Bo"]
        later(monkeypatch, client, limits.ROOM_SECONDS + 1)
        assert party.call("Bo", "GET", "/answers").status_code == 404
        left = "".join(stored(where)).encode() if "://" in where else Path(where).read_bytes()
        assert not [word for word in (b"Anastasia", b"Pizza", b"Secret", b"Never") if word in left]

        monkeypatch.undo()
        assert party.call("Bo", "POST", "/next").status_code == 404
        assert "Start a new one" in idle.call("host", "POST", "/next").json()["detail"]
        following = party.next(options=["Pizza", "Sushi"])
        for name in rivals:
            following.join(name, party.keys[name])
        assert following.tell(rivals).close()[0] != first
        later(monkeypatch, client, limits.TURN_SECONDS + limits.ROOM_SECONDS + 60)
        assert stored(where) == []


def test_a_running_service_expires_rooms_by_itself(party, tmp_path, monkeypatch):
    assert stored(tmp_path / "ledger.db")
    monkeypatch.setattr(store, "_now", lambda: int(time.time()) + limits.ROOM_SECONDS)
    monkeypatch.setattr(streams, "EXPIRY_SECONDS", 0)
    wait_until(lambda: not stored(tmp_path / "ledger.db"))


def test_deleting_a_room_leaves_no_row(catalogue, where):
    with serving(catalogue, where) as client:
        party = Party.open(client, options=FOOD).tell(TASTES)
        party.close()
        party.went()
        assert len(stored(where)) == 1 + 2 * len(TASTES)
        ok(party.call(TOKEN, "DELETE"))
        assert stored(where) == []


def test_erasing_a_person_reaches_their_rooms(catalogue, where):
    with serving(catalogue, where) as client:
        key = personal_key(client, "zelda")
        past, party = Party.open(client, key, options=FOOD), Party.open(client, key, options=FOOD)
        for room in (past, party):
            room.join("zelda", key)
            room.tell({"zelda": {"Thai": "veto", "Pizza": 2}, **TASTES})
        past.close()
        past.went()
        with party.events("zelda") as events:
            next(events)
            ok(client.delete("/v1/users/zelda", headers=bearer(key)))
            assert list(events) == []
        assert "zelda" not in "".join(stored(where))
        assert party.names() == list(TASTES) and party.close()[0] == "Thai"
