import itertools
import json
import logging
import re

import pytest

import evenhand as eh
from evenhand.core import time_limit
from evenhand.core.errors import setting
from evenhand.explain import EXPLAINERS
from evenhand.ledger.records import Choice
from evenhand.service import limits
from evenhand.service.access import Access
from tests.service.clients import TOKEN, serving

PAIR = {"members": ["ana", "zelda"]}


@pytest.mark.parametrize("path", ["/v1/recommendations", "/v1/explanations"])
def test_no_members_taste_shows_without_full_detail(client, path):
    client.post("/v1/choices", json=PAIR | {"item": "x"})
    basic = client.post(path, json=PAIR).json()
    basic.pop("members", None)
    assert basic.get("items") or basic["explanations"]
    assert "zelda" not in json.dumps(basic)
    assert not {"weights", "satisfaction", "context_used"} & set(basic)
    full = client.post(path, json=PAIR | {"detail": "full"}).json()
    assert "zelda" in json.dumps(full.get("items") or full["explanations"])


def asked_in_every_way(home, members):
    """Every strategy's list, and every explainer on every item."""
    client, question = serving(home), {"members": members, "k": 2}
    for strategy in eh.STRATEGIES:
        answer = client.post("/v1/recommendations", json=question | {"strategy": strategy.name})
        yield {name: part for name, part in answer.json().items() if name != "members"}
    for explainer, item in itertools.product(EXPLAINERS, "xyzw"):
        why = question | {"method": explainer.name, "item": item}
        yield client.post("/v1/explanations", json=why).json()


def test_no_strategy_or_explainer_names_a_member_without_full_detail(home):
    home.choose(["ana", "bo", "zelda"], "x")
    answers = list(asked_in_every_way(home, ["ana", "bo", "zelda"]))
    assert sum("detail" not in answer for answer in answers) > len(answers) / 2
    assert not re.findall(r'\b(?:ana|bo|zelda)\b|"utilities"', json.dumps(answers))


def test_explaining_stops_at_its_time_limit_and_the_next_request_starts_anew(client, monkeypatch):
    def status(seconds_a_step):
        monkeypatch.setattr(time_limit, "thread_time", itertools.count(0, seconds_a_step).__next__)
        return client.post("/v1/explanations", json=PAIR | {"detail": "full"})

    assert "more than the limit of" in status(6).json()["detail"]
    assert [status(step).status_code for step in (6, 0.001)] == [422, 200]


def test_guests_vetoes_and_why_not(client, home):
    body = PAIR | {"guests": {"gil": {"z": 5}}, "veto": ["x"], "k": 2, "detail": "full"}
    expected = home.recommend(["ana", "zelda"], guests={"gil": {"z": 5}}, veto=["x"], k=2)
    assert client.post("/v1/recommendations", json=body).json() == expected.to_dict()
    why_not = client.post("/v1/explanations", json=body | {"item": "x", "method": "why-not"})
    assert why_not.json() == json.loads(expected.why_not("x").to_json())


def test_a_retry_gets_the_first_answer_and_a_reused_key_is_a_conflict(client):
    def post(item):
        return client.post(
            "/v1/choices", json=PAIR | {"item": item}, headers={"Idempotency-Key": "k"}
        )

    one, again, other = post("x"), post("x"), post("y")
    assert (one.status_code, again.status_code, other.status_code) == (201, 201, 409)
    assert client.get("/v1/choices?member=ana").json()["choices"] == [one.json()] == [again.json()]


def test_choices_come_a_hundred_at_a_time(anywhere):
    client, ledger = serving(anywhere), anywhere.ledger
    for number in range(103):
        present = {"ana": 1.0, "bo": 0.0} if number else {"bo": 0.0}
        ledger.add_choice(Choice("x", {}, number, False, present), ledger.state())
    page = client.get("/v1/choices?member=ana").json()
    rest = client.get("/v1/choices", params={"member": "ana", "before": page["next"]}).json()
    assert [choice["id"] for choice in page["choices"]] == list(range(103, 3, -1))
    assert ([choice["id"] for choice in rest["choices"]], rest["next"]) == ([3, 2], None)
    assert len(client.get("/v1/choices?before=4").json()["choices"]) == 3
    assert client.get("/v1/choices?member=%00").json()["choices"] == []


def test_feedback_of_both_kinds(client):
    rated = client.post("/v1/feedback", json={"member": 7, "ratings": {"z": 5, "y": 1}})
    assert rated.json() == {"recorded": 2}
    choice = client.post("/v1/choices", json={"members": ["7", "cy"], "item": "z"}).json()
    word = {"member": 7, "choice": choice["id"], "satisfaction": 0}
    assert client.post("/v1/feedback", json=word).status_code == 201
    standings = client.get("/v1/balance?member=7&member=cy").json()["members"]
    assert [standing["balance"] for standing in standings] == [0.5, -0.5]
    assert client.post("/v1/feedback", json=word | {"choice": 99}).status_code == 404


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            {"choice": 1, "satisfaction": 4},
            '"satisfaction": Input should be less than or equal to 1.',
        ),
        ({"ratings": {"x": "good"}}, '"ratings.x": Input should be a valid number.'),
        ({"satisfaction": 1}, '"choice": Field required.'),
    ],
)
def test_bad_feedback_is_judged_as_the_kind_that_was_meant(client, body, message):
    refused = client.post("/v1/feedback", json={"member": "ana"} | body).json()
    assert refused["detail"] == message
    assert message.startswith(f'"{refused["field"]}')


def test_an_undone_choice_leaves_no_trace_and_a_late_retry_does_not_restore_it(anywhere):
    client, asked = serving(anywhere), PAIR | {"detail": "full"}
    choosing = {"json": PAIR | {"item": "x"}, "headers": {"Idempotency-Key": "k"}}
    before = client.post("/v1/recommendations", json=asked).json()
    choice = client.post("/v1/choices", **choosing).json()
    assert client.post("/v1/recommendations", json=asked).json() != before
    assert client.delete(f"/v1/choices/{choice['id']}").json() == choice
    assert client.delete(f"/v1/choices/{choice['id']}").status_code == 404
    assert client.post("/v1/choices", **choosing).status_code == 409
    assert client.post("/v1/recommendations", json=asked).json() == before


def test_lists_are_searched_paged_and_leave_out_the_erased(client):
    client.post("/v1/feedback", json={"member": "a/b", "ratings": {"z": 5}})
    assert client.get("/v1/people?q=A").json()["people"] == ["a/b", "ana", "zelda"]
    assert client.get("/v1/people?offset=1&limit=2").json() == {
        "people": ["ana", "bo"],
        "more": True,
    }
    assert client.get("/v1/items?q=Z").json()["items"] == [client.get("/v1/items/z").json()]
    for name, status in (("zelda", 200), ("zelda", 200), ("a%2Fb", 200), ("nobody", 404)):
        assert client.delete(f"/v1/users/{name}").status_code == status
    assert client.get("/v1/people").json()["people"] == ["ana", "bo", "cy"]
    assert client.get("/v1/groups").json()["groups"] == [
        {"group": "flat", "members": ["ana", "bo"]}
    ]
    assert client.post("/v1/recommendations", json=PAIR).status_code == 422


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"members": ["anna"]}, 'Did you mean "ana"? Someone new can join as a guest'),
        ({"members": []}, "at least one member"),
        ({"members": "ana"}, "members"),
        ({"members": [True]}, "members.0"),
        ({"members": ["\ud800"]}, "members.0"),
        ({"members": ["ana"] * (limits.MEMBERS + 1)}, "at most 500"),
        ({"guests": {str(n): {} for n in range(limits.MEMBERS)}}, "at most 500"),
        ({"k": limits.K + 1}, "200"),
        ({"vetoes": ["x"]}, "vetoes"),
        ({"guests": {"gil": {"x": float("nan")}}}, "finite"),
        ({"strategy": "best"}, "no strategy"),
        ({"at": 1e300}, "not a time"),
    ],
)
def test_a_bad_request_gets_one_message(client, change, message):
    headers = {"Content-Type": "application/json"}
    answer = client.post("/v1/recommendations", content=json.dumps(PAIR | change), headers=headers)
    assert answer.status_code == 422
    assert message in answer.json()["detail"]


def test_the_largest_request_is_served(client):
    guests = {f"guest {n}": {"x": 1 + n % 5} for n in range(limits.MEMBERS - 2)}
    answer = client.post("/v1/recommendations", json=PAIR | {"guests": guests, "k": limits.K})
    assert len(answer.json()["members"]) == limits.MEMBERS


def test_a_body_must_be_json_and_not_too_large(client):
    large = b" " * (limits.BODY_BYTES + 1)
    for content, status in ((large, 413), (iter([large]), 413), (b"{", 422), (b"[" * 10**5, 400)):
        headers = {"Content-Type": "application/json"}
        assert client.post("/v1/choices", content=content, headers=headers).status_code == status
    form = {"content": json.dumps(PAIR | {"item": "x"}), "headers": {"Content-Type": "text/plain"}}
    assert "Content-Type" in client.post("/v1/choices", **form).json()["detail"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Host": "192.0.2.1"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_rejected(client, headers, status):
    assert client.get("/v1/people", headers=headers).status_code == status


def test_a_shared_service_answers_to_addresses_and_its_own_names():
    access = Access("0.0.0.0", TOKEN, ("TV.example",))
    hosts = ("192.0.2.1:8000", "tv.example", "other.example")
    assert [access.knows_host(host) for host in hosts] == [True, True, False]
    assert access.knows_origin("https://tv.example", "127.0.0.1:8000")
    assert TOKEN not in repr(access)


def test_every_call_with_data_needs_the_token(home):
    client = serving(home, Access(token=TOKEN))
    paths = client.get("/openapi.json").json()["paths"]
    # A room has keys of its own, which tests/rooms/test_privacy.py tries.
    calls = [(method, path) for path in paths if "{room}" not in path for method in paths[path]]
    for wrong in ("", "Bearer ", f"Bearer {TOKEN}x", f"Basic {TOKEN}"):
        headers = {"Authorization": wrong}
        answered = {p for m, p in calls if client.request(m, p, headers=headers).status_code != 401}
        assert answered == {"/healthz", "/livez"}
    assert client.get("/v1/people", headers={"Authorization": f"Bearer {TOKEN}"}).is_success
    assert client.get("/static/main.js").is_success
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]


def test_metrics_and_logs_name_nobody(client, home, monkeypatch, caplog):
    def fault(name):
        raise KeyError(name)

    monkeypatch.setattr(home.ledger, "erase", fault)
    caplog.set_level(logging.DEBUG, "evenhand")
    assert client.delete("/v1/users/zelda").status_code == 500
    client.get("/zelda")
    metrics = client.get("/metrics").text
    assert 'requests_total{method="DELETE",route="/v1/users/{user}",status="500"} 1.0' in metrics
    assert "KeyError" in caplog.text
    assert "zelda" not in metrics + caplog.text


def test_an_error_of_the_library_names_its_setting_as_a_field(client, home, monkeypatch):
    def refuse(*_, **__):
        raise eh.InputError(f"Nothing is left. Try {setting('seen', 'keep')}.")

    monkeypatch.setattr(type(home), "decide", refuse)
    refused = client.post("/v1/recommendations", json=PAIR).json()
    assert refused == {"detail": 'Nothing is left. Try "seen": "keep".', "field": "seen"}


@pytest.mark.parametrize("path", ["/v1/recommendations", "/v1/explanations"])
def test_a_shared_screen_never_gets_a_list_that_is_one_persons(client, path):
    def status(**question):
        return client.post(
            path, json={"members": ["ana"], "detail": "shared"} | question
        ).status_code

    assert [status(), status(guests={"gil": {}})] == [422, 422]
    assert status(guests={"gil": {"x": 1}}) == status(**PAIR) == status(detail="full") == 200
    assert (
        client.post(path, json=PAIR | {"detail": "shared"}).text
        == client.post(path, json=PAIR).text
    )


def test_whose_turn_it_is_comes_without_figures(client):
    assert client.get("/v1/turn?member=ana&member=bo&member=zelda").json() == {"turn": []}
    client.post("/v1/choices", json={"members": ["ana", "bo", "zelda"], "item": "x"})
    assert client.get("/v1/turn?member=ana&member=bo&member=zelda").json() == {"turn": ["bo"]}
    assert client.get("/v1/turn?member=bo").json() == {"turn": []}


def test_an_unknown_query_parameter_is_an_error(client):
    refused = client.get("/v1/choices?membr=ana").json()
    assert refused["field"] == "membr"
    assert 'Did you mean "member"?' in refused["detail"]
    assert client.get("/v1/items?limits=1").status_code == 422
    assert client.get("/?utm_source=chat").status_code == 200


@pytest.mark.parametrize("strategy", [strategy.name for strategy in eh.STRATEGIES])
def test_every_strategy_heeds_the_time_limit(client, monkeypatch, strategy):
    monkeypatch.setattr(limits, "WORK_SECONDS", -1)
    refused = client.post("/v1/recommendations", json=PAIR | {"strategy": strategy})
    assert "more than the limit" in refused.text
