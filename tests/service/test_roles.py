"""Every route against every kind of caller. A new route fails here until it has a row."""

import pytest

from evenhand.service.access import Access
from evenhand.service.rooms.routes import routes as rooms
from tests.service.clients import TOKEN, bearer, serving

# Who gets past the guard, as (no key, ana's key, bo's key). The operator always does. Every call
# that is about a person is about ana.
OPEN, PEOPLE, ANA, OPERATOR = (1, 1, 1), (0, 1, 1), (0, 1, 0), (0, 0, 0)
PAIR = {"members": ["ana", "bo"]}
CALLS = {
    "GET /": (OPEN, None),
    "GET /static": (OPEN, None),
    "GET /openapi.json": (OPEN, None),
    "GET /livez": (OPEN, None),
    "GET /healthz": (OPEN, None),
    "GET /metrics": (OPERATOR, None),
    "POST /v1/recommendations": (OPERATOR, {"members": ["ana"]}),
    "POST /v1/explanations": (OPERATOR, {"members": ["ana"]}),
    "POST /v1/choices": (OPERATOR, PAIR | {"item": "x"}),
    "GET /v1/choices": (OPERATOR, None),
    "DELETE /v1/choices/{choice}": (OPERATOR, None),
    "POST /v1/feedback": (ANA, {"member": "ana", "ratings": {"x": 1}}),
    "GET /v1/balance": (OPERATOR, None),
    "GET /v1/turn": (OPERATOR, None),
    "GET /v1/items": (PEOPLE, None),
    "GET /v1/attributes": (PEOPLE, None),
    "POST /v1/items": (OPERATOR, {"items": [{"item": "v"}]}),
    "GET /v1/items/{item}": (PEOPLE, None),
    "PUT /v1/items/{item}": (OPERATOR, {}),
    "DELETE /v1/items/{item}": (OPERATOR, None),
    "GET /v1/groups": (OPERATOR, None),
    "GET /v1/groups/{group}": (OPERATOR, None),
    "PUT /v1/groups/{group}": (OPERATOR, PAIR),
    "DELETE /v1/groups/{group}": (OPERATOR, None),
    "GET /v1/contexts": (OPERATOR, None),
    "GET /v1/strategies": (OPERATOR, None),
    "GET /v1/model": (OPERATOR, None),
    "POST /v1/model/refit": (OPERATOR, None),
    "POST /v1/rooms": (PEOPLE, {}),
    "GET /v1/me": (PEOPLE, None),
    "GET /v1/people": (OPERATOR, None),
    "GET /v1/users/{user}": (ANA, None),
    "PUT /v1/users/{user}": (ANA, {"limits": []}),
    "DELETE /v1/users/{user}": (ANA, None),
    "GET /v1/users/{user}/ratings": (ANA, None),
    "GET /v1/users/{user}/export": (ANA, None),
    "POST /v1/users/{user}/imports": (
        ANA,
        b"Date,Name,Year,Letterboxd URI,Rating\n2026-01-02,x,,,4",
    ),
    "POST /v1/users/{user}/keys": (OPERATOR, None),
    "DELETE /v1/users/{user}/keys": (OPERATOR, None),
}
ROOM_ROUTES = [route for route in rooms.declared if "{room}" in route.path]
PATHS = {
    "/static": "/static/main.js",
    "/v1/balance": "/v1/balance?member=ana",
    "/v1/turn": "/v1/turn?member=ana",
}


@pytest.fixture
def client(home):
    return serving(home, Access(token=TOKEN))


def key_of(client, name):
    return client.post(f"/v1/users/{name}/keys", headers=bearer(TOKEN)).json()["key"]


def test_every_route_has_a_row(client):
    # Calls on one room take that room's own keys, and tests/rooms/test_privacy.py has their rows.
    routes = [route for route in client.app.routes if route not in ROOM_ROUTES]
    found = {(min(getattr(r, "methods", ["GET"])), getattr(r, "path_format", "")) for r in routes}
    assert {f"{method} {path.removesuffix('/{path}')}" for method, path in found} == set(CALLS)


@pytest.mark.parametrize("last", ["operator", "ana"])
@pytest.mark.parametrize("call", CALLS)
def test_each_caller_reaches_what_is_theirs_and_nothing_else(client, home, call, last):
    """A call may use itself up, so only one of those who are allowed makes it, after the others."""
    (method, path), ((anyone, ana, bo), body) = call.split(), CALLS[call]
    choice = home.choose(["ana", "bo"], "x").id
    path = PATHS.get(path, path).format(user="ana", item="w", group="flat", choice=choice)
    keys = {name: key_of(client, name) for name in ("ana", "bo")} | {"operator": TOKEN}

    def status(key):
        headers = bearer(key) if key else {}
        sent = {"content" if isinstance(body, bytes) else "json": body}
        return client.request(method, path, headers=headers, **sent).status_code

    for key in (None, "nonsense", keys["ana"][:-1], f"{TOKEN}x"):
        assert status(key) == (200 if anyone else 401)
    assert status(keys["bo"]) < 300 if bo else status(keys["bo"]) == 403
    assert status(keys[last]) < 300 if ana or last == "operator" else status(keys[last]) == 403


def test_a_key_is_stored_as_a_hash_and_ends_with_revoking_or_erasure(client, tmp_path):
    keys = [key_of(client, name) for name in ("ana", "ana", "bo")]

    def owners():
        return [client.get("/v1/me", headers=bearer(key)).json().get("user") for key in keys]

    assert owners() == ["ana", "ana", "bo"]
    assert not any(key[-20:].encode() in (tmp_path / "ledger.db").read_bytes() for key in keys)
    assert client.delete("/v1/users/ana/keys", headers=bearer(TOKEN)).json() == {"revoked": 2}
    assert owners() == [None, None, "bo"]
    client.delete("/v1/users/bo", headers=bearer(keys[2])).raise_for_status()
    client.put("/v1/users/bo", headers=bearer(TOKEN)).raise_for_status()
    assert owners() == [None, None, None]


def test_a_person_cannot_tell_who_else_exists_or_speak_for_them(client, home):
    ana, choice = bearer(key_of(client, "ana")), home.choose(["ana", "bo"], "x").id
    for name in ("bo", "nobody", "Ana", "ana%2F..%2Fbo"):
        assert client.get(f"/v1/users/{name}", headers=ana).status_code == 403
    word = {"choice": choice, "satisfaction": 1}
    for name, status in (("bo", 403), ("ana", 201)):
        answer = client.post("/v1/feedback", json=word | {"member": name}, headers=ana)
        assert answer.status_code == status


def test_two_people_may_use_the_same_idempotency_key(client):
    for name in ("ana", "bo"):
        headers = bearer(key_of(client, name)) | {"Idempotency-Key": "1"}
        body = {"member": name, "ratings": {"x": 3}}
        assert client.post("/v1/feedback", json=body, headers=headers).status_code == 201


def test_with_no_token_all_is_open_but_a_personal_key_is_still_only_that(home):
    client = serving(home)
    ana = bearer(key_of(client, "ana"))
    assert client.get("/v1/people").status_code == 200
    assert client.get("/v1/people", headers=ana).status_code == 403
    client.delete("/v1/users/ana/keys")
    assert client.get("/v1/people", headers=ana).status_code == 401
