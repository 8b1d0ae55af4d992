"""Every role against every room call."""

import json
import logging

import pytest

from evenhand.service.rooms.routes import routes
from tests.rooms.friends import FOOD, TASTES, TOKEN, Party, bearer, ok, personal_key, serving

ROLES = ("nobody", "wrong key", "another room's host", "person", "operator", "member", "host")
INSIDE = {"member", "host"}
# In an order in which each can succeed. `person` is bo's own key, and bo is in the room.
CALLS = [
    ("GET", "/invitation", None, set(ROLES)),
    ("POST", "/members", {"name": "Ed"}, set(ROLES) - {"wrong key"}),
    ("GET", "", None, INSIDE),
    ("GET", "/events", None, INSIDE),
    ("GET", "/link", None, INSIDE),
    ("GET", "/link?host=true", None, {"host"}),
    ("GET", "/options", None, INSIDE),
    ("POST", "/options", {"title": "Soup"}, INSIDE),
    ("GET", "/question", None, {"member"}),
    ("POST", "/answers", {"item": "f3", "value": 3}, {"member"}),
    ("GET", "/answers", None, {"member"}),
    ("DELETE", "/answers?item=f3", None, {"member"}),
    ("DELETE", "/members/3", None, {"host"}),
    ("POST", "/close", None, {"host"}),
    ("GET", "", None, INSIDE),
    ("GET", "/events", None, INSIDE),
    ("PUT", "/choice", None, {"host"}),
    ("DELETE", "/choice", None, {"host"}),
    ("PUT", "/choice", None, {"host"}),
    ("POST", "/history", None, {"member"}),
    ("POST", "/next", None, {"host"}),
]
OPERATORS_VIEWS = [
    *("/v1/choices", "/v1/balance?member=ana&member=bo&member=zelda", "/v1/users/ana/export"),
    *("/v1/users/ana", "/v1/people"),
]
# Ana's answers in two worlds. They differ in every value, and lead to the same pick.
WORLDS = [{"f2": 5, "f3": 3, "f4": "veto", "f5": 2}, {"f2": 4, "f3": 2, "f4": "skip", "f5": 1}]
OTHERS = {"f2": 5, "f3": 4, "f4": 1, "f5": 3}
RANDOM = {"id", "key", "host_key", "host_url", "join_url", "url", "qr", "series", "next", "room"}
CLOCK = {"time", "expires"}
# The runners-up and the reasons are meant to come from the answers, and have a test of their own.
LEFT_OUT = RANDOM | CLOCK | {"result"}


def test_the_table_has_every_room_call():
    declared = {(*route.methods, route.path) for route in routes.declared}
    played = {
        (m, "/v1/rooms/{room}" + p.split("?")[0].replace("3", "{seat}")) for m, p, *_ in CALLS
    }
    apart = {("DELETE", "/v1/rooms/{room}"), ("POST", "/v1/rooms"), ("GET", "/room/{room}")}
    assert declared == played | apart


def seated(client, anas):
    party, keys = (
        Party.open(client),
        {name: personal_key(client, name) for name in ("ana", "bo", "zelda")},
    )
    for name, key in keys.items():
        party.join(name, key)
    party.tell({"ana": anas, "bo": OTHERS, "zelda": OTHERS, "Di": {}})
    stranger = Party.open(client, options=FOOD).keys["host"]
    given = (None, "wrong", stranger, keys["bo"], TOKEN, party.keys["zelda"], party.keys["host"])
    return party, dict(zip(ROLES, given, strict=True))


def play(party, key, method, path, body):
    """The status and the reply, or a stream's first event."""
    url = f"/v1/rooms/{party.id}{path}"
    with party.client.stream(method, url, json=body, headers=bearer(key)) as response:
        lines = (line.removeprefix("data: ") for line in response.iter_lines())
        reply = json.loads(next(line for line in lines if line.startswith("{")))
    if path == "/members" and response.is_success and reply["name"] == "Ed":
        ok(party.call(reply["key"], "DELETE", f"/members/{reply['seat']}"))
    return response.status_code, reply


def steady(reply):
    if isinstance(reply, dict):
        return {name: steady(part) for name, part in reply.items() if name not in LEFT_OUT}
    return list(map(steady, reply)) if isinstance(reply, list) else reply


def test_each_call_admits_only_its_roles(client):
    party, keys = seated(client, WORLDS[0])
    for method, path, body, admitted in [*CALLS, ("DELETE", "", None, {"host"})]:
        for role, key in keys.items():
            if (method, path, role) == ("DELETE", "", "operator"):
                continue
            status, reply = play(party, key, method, path, body)
            refusal = 401 if role in ROLES[:3] else 403
            assert status in ((200, 201) if role in admitted else (refusal,)), (role, path, reply)
    opening = {
        role: client.post("/v1/rooms", json={}, headers=bearer(key)) for role, key in keys.items()
    }
    assert [role for role in ROLES if opening[role].is_success] == ["person", "operator"]


def test_nothing_that_anyone_else_can_see_depends_on_a_members_answers(catalogue, tmp_path, caplog):
    caplog.set_level(logging.INFO, "evenhand")
    seen = []
    for number, anas in enumerate(WORLDS):
        with serving(catalogue, tmp_path / f"{number}.db") as client:
            party, keys = seated(client, anas)
            replies = {}
            for step, (method, path, body, _) in enumerate(CALLS):
                for role, key in keys.items():
                    replies[step, path, role] = steady(play(party, key, method, path, body)[1])
            for path in OPERATORS_VIEWS:
                replies[path] = steady(ok(client.get(path, headers=bearer(TOKEN))))
            assert party.answers("ana") == anas
            elsewhere = client.get("/metrics", headers=bearer(TOKEN)).text + caplog.text
            assert not [
                text for text in (party.id, *party.keys.values(), "zelda") if text in elsewhere
            ]
            seen.append(replies)
    assert seen[0] == seen[1]


@pytest.mark.parametrize("change", [1, "veto"])
def test_a_question_does_not_move_with_the_others_answers(party, change):
    party.tell({"Ana": {}, "Bo": {}})
    question = party.get("Ana", "/question")
    party.answer("Bo", question["item"], change)
    assert party.get("Ana", "/question") == question


def test_the_result_has_no_scores_and_names_nobody(client):
    party, _ = seated(client, WORLDS[0])
    party.close()
    for pick in party.get("host")["result"]["items"]:
        assert set(pick) == {"item", "title", "attributes", "image", "reason"}
        assert pick["reason"] and not {*party.names()} & {*pick["reason"].replace(".", " ").split()}


def test_in_a_pair_the_reasons_add_nothing_to_the_order(client):
    reasons = []
    for bos in ({"Pizza": 1, "Sushi": 2, "Thai": 4}, {"Thai": 5}, {"Sushi": 5, "Pizza": "skip"}):
        party = Party.open(client, options=FOOD).tell({"Ana": TASTES["Ana"], "Bo": bos})
        party.close()
        reasons.append([pick["reason"] for pick in party.get("Ana")["result"]["items"]])
    assert reasons[0] == reasons[1] == reasons[2]


def test_keys_are_stored_only_as_hashes(client, tmp_path):
    party, _ = seated(client, WORLDS[0])
    held = (tmp_path / "ledger.db").read_bytes()
    assert party.id.encode() in held and not [k for k in party.keys.values() if k.encode() in held]
