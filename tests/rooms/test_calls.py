"""A room from opening to its pick, with the retries and mistakes that phones and people make."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import evenhand as eh
from evenhand.service.rooms import limits
from tests.rooms.friends import FOOD, TASTES, TOKEN, Party, bearer, ok, serving

RETRY = "a-random-key-for-this-request"


def test_friends_who_answer_what_they_are_asked_get_the_fair_pick(party):
    for name in TASTES:
        party.join(name)
    for _ in FOOD:
        for name, taste in TASTES.items():
            if item := party.get(name, "/question")["item"]:
                party.answer(name, item, taste[item])
    before = party.get("Bo")
    assert (before["state"], before["settled"], before["result"]) == ("open", True, None)
    assert party.close()[0] == "Thai"
    results = [party.get(who)["result"] for who in party.keys]
    assert all(result == results[0] for result in results) and len(results[0]["items"]) == 3
    assert party.get("Ana", "/question")["item"] is None


def test_the_result_is_pythons(party):
    room = eh.Room(FOOD)
    for name, taste in TASTES.items():
        room.join(name)
        for item, value in taste.items():
            room.answer(name, item, value)
    first, second, _ = party.tell(TASTES).close()
    assert [first, second] == [room.decide(veto=veto).items[0].item for veto in ([], [first])]


def test_the_reasons_say_why_the_most_liked_option_lost(client):
    tastes = {name: {"Pizza": 5, "Thai": 4, "Soup": 3} for name in ("Ana", "Bo", "Cy", "Di")}
    party = Party.open(client, options=["Pizza", "Thai", "Soup"])
    party.tell(tastes | {"Ed": {"Pizza": 1, "Thai": 4, "Soup": 3}}).close()
    reasons = {pick["item"]: pick["reason"] for pick in party.get("Ed")["result"]["items"]}
    assert reasons.pop("Thai").endswith("leaving nobody out. Everyone had a say on it.")
    assert reasons == {
        "Pizza": "Liked more overall, but someone would enjoy it less.",
        "Soup": "Liked less overall.",
    }


def test_a_closed_room_cannot_change(party):
    picks = party.tell(TASTES).close()
    attempts = [
        party.call("Ana", "POST", "/answers", {"item": "Thai", "value": "veto"}),
        party.call("Ana", "DELETE", "/answers?item=Thai"),
        party.call("Ana", "POST", "/options", {"title": "Soup"}),
        party.call(None, "POST", "/members", {"name": "Di"}),
        party.call("host", "DELETE", "/members/1"),
    ]
    assert [attempt.status_code for attempt in attempts] == [409] * 5
    ok(party.call("Bo", "DELETE", "/members/1"))
    assert party.close() == picks


def test_a_veto_is_absolute_and_goes_with_its_owner(client):
    for removed, pick in ((False, "Pizza"), (True, "Thai")):
        party = Party.open(client, options=["Pizza", "Thai"])
        party.tell({"Ana": {"Pizza": 2, "Thai": 5}, "Di": {"Thai": "veto"}})
        if removed:
            ok(party.call("host", "DELETE", "/members/1"))
            assert party.call("Di", "GET").status_code == 401
        assert party.close()[0] == pick


def test_a_room_in_which_everything_is_vetoed_closes_without_a_pick(client):
    party = Party.open(client, options=["Pizza", "Thai"])
    assert party.tell({"Ana": {"Pizza": "veto"}, "Bo": {"Thai": "veto"}}).close() == []
    assert party.call("host", "PUT", "/choice").status_code == 409


def test_a_veto_too_many_is_refused_and_changes_nothing(party):
    party.join("Ana")
    allowed = party.get("Ana", "/question")["vetoes_left"]
    party.tell({"Ana": dict.fromkeys(FOOD[:allowed], "veto")})
    refused = party.call("Ana", "POST", "/answers", {"item": FOOD[allowed], "value": "veto"})
    assert refused.status_code == 422 and list(party.answers("Ana")) == FOOD[:allowed]


def test_undo_asks_again_and_then_returns_to_the_same_question(party):
    party.join("Ana")
    party.join("Bo")
    first = party.get("Ana", "/question")["item"]
    second = party.answer("Ana", first, 5)["item"]
    for _ in range(2):
        assert ok(party.call("Ana", "DELETE", f"/answers?item={first}"))["item"] == first
    assert party.answers("Ana") == {}
    assert party.answer("Ana", first, 1)["item"] == second != first


def test_an_added_option_is_asked_of_those_who_had_finished_and_can_win(party):
    party.tell(TASTES)
    for title in ("Ramen", " ramen "):
        assert ok(party.call("Bo", "POST", "/options", {"title": title}))["item"] == "Ramen"
    assert [o["title"] for o in party.get("host", "/options")["options"]] == [*FOOD, "Ramen"]
    assert party.get("Ana", "/question")["item"] == "Ramen"
    assert party.tell({name: {"Ramen": 5} for name in TASTES}).close()[0] == "Ramen"


def test_an_accent_typed_as_two_characters_is_the_same_option(client):
    party = Party.open(client, options={"Cafe\u0301": {"price": 2}})
    party.join("Ana")
    assert party.get("Ana", "/question")["attributes"] == {"price": 2}


def test_repeated_calls_double_nothing(client):
    def twice(call):
        with ThreadPoolExecutor(2) as pool:
            first, second = pool.map(lambda _: ok(call()), range(2))
        assert first == second
        return first

    headers = bearer(TOKEN) | {"Idempotency-Key": RETRY}
    party = Party(
        client, twice(lambda: client.post("/v1/rooms", json={"options": FOOD}, headers=headers))
    )
    party.keys["Ana"] = twice(lambda: party.call(None, "POST", "/members", {"name": "Ana"}, RETRY))[
        "key"
    ]
    twice(lambda: party.call("Ana", "POST", "/answers", {"item": "Thai", "value": 4}))
    twice(lambda: party.call("Ana", "POST", "/options", {"title": "Soup"}))
    status = twice(lambda: party.call("host", "POST", "/close"))
    assert [(m["name"], m["answered"]) for m in status["members"]] == [("Ana", 1)]
    assert status["options"] == len(FOOD) + 1
    twice(lambda: party.call("host", "PUT", "/choice"))
    twice(lambda: party.call("host", "POST", "/next"))
    assert client.post("/v1/rooms", json={"options": ["Soup"]}, headers=headers).status_code == 409


def test_a_retry_key_opens_no_seat_to_another_name_and_must_be_long(party):
    ok(party.call(None, "POST", "/members", {"name": "Ana"}, RETRY))
    assert party.call(None, "POST", "/members", {"name": "Bo"}, RETRY).status_code == 409
    assert party.call(None, "POST", "/members", {"name": "Bo"}, "1").status_code == 422
    assert party.names() == ["Ana"]


@pytest.mark.parametrize("name", ["ana", " ANA ", "Ａｎａ", "A\u200bna"])
def test_two_members_cannot_look_the_same(party, name):
    party.join("Ana")
    assert party.call(None, "POST", "/members", {"name": name}).status_code == 409


@pytest.mark.parametrize(
    "text", ["", " ", "\u3164", "a\nb", "a\0", "\x1b[2J", "\u202eana", "x" * 101]
)
def test_text_that_cannot_be_shown_is_refused(party, text):
    calls = [
        party.call(None, "POST", "/members", {"name": text}),
        party.call("host", "POST", "/options", {"title": text}),
        party.client.post("/v1/rooms", json={"options": [text]}, headers=bearer(TOKEN)),
    ]
    assert [call.status_code for call in calls] == [422] * 3


def test_awkward_text_stays_as_it_was_typed(client):
    options = ["<b>x</b>", "a/b?c#d", "..", "'; DROP TABLE rooms;--", "1", "寿司 🍣", "a|b"]
    party = Party.open(client, title="{{7*7}}", options=options)
    party.tell({"Zoë 👩‍👩‍👧": dict.fromkeys(options, 3)})
    assert list(party.answers("Zoë 👩‍👩‍👧")) == options and party.get("host")["title"] == "{{7*7}}"


@pytest.mark.parametrize("value", [0, 6, 2.5, True, "3", "yes", None])
def test_an_answer_is_1_to_5_skip_or_veto(party, value):
    party.join("Ana")
    response = party.call("Ana", "POST", "/answers", {"item": "Thai", "value": value})
    assert response.status_code == 422
    assert re.fullmatch(r'"value": [^.]+ or .skip. or .veto.\.', response.json()["detail"])


def test_an_item_of_the_catalogue_is_answered_and_undone_by_its_title(client):
    party = Party.open(client).tell({"Di": {"Big Laugh": 2, "f2": 4, "The Cellar": 5}})
    ok(party.call("Di", "DELETE", "/answers?item=The Cellar"))
    assert party.answers("Di") == {"f2": 4}


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"options": []}, "nothing to choose"),
        ({"options": FOOD, "where": "genre=comedy"}, "cannot go with"),
        ({"where": "genre=comdy"}, "comedy"),
        ({"only": ["f1", "Big Lagh"]}, "Big Laugh"),
        ({"options": FOOD, "questions": 0}, "questions"),
        ({"options": [str(n) for n in range(limits.OPTIONS + 1)]}, "at most 100"),
    ],
)
def test_a_room_that_cannot_work_is_refused_with_the_cause(client, body, said):
    response = client.post("/v1/rooms", json=body, headers=bearer(TOKEN))
    assert response.status_code == 422 and said in response.json()["detail"]


def test_a_room_over_the_catalogue_keeps_to_its_conditions(client):
    party = Party.open(client, where="genre=comedy")
    party.join("Di")
    question = party.get("Di", "/question")
    assert question["title"].endswith("Laugh") and "comedy" in question["attributes"]["genre"]
    assert party.call("Di", "POST", "/answers", {"item": "f4", "value": 5}).status_code == 422
    assert party.tell({"Di": {"f2": 2, "f3": 5}}).close() == ["f3", "f2"]


def test_only_pictures_from_allowed_hosts_are_offered(client):
    party = Party.open(client).tell({"Di": {"f1": 3, "f2": 3}})
    images = [answer["image"] for answer in party.get("Di", "/answers")["answers"]]
    assert images == ["https://posters.example/1.png", None]


def test_a_room_goes_on_when_an_item_leaves_the_catalogue(client):
    party = Party.open(client)
    party.join("Di")
    party.join("Ed")
    answered = party.get("Di", "/question")["item"]
    asked = party.answer("Di", answered, 5)["item"]
    for item in (answered, asked):
        ok(client.delete(f"/v1/items/{item}", headers=bearer(TOKEN)))
    assert party.get("Di", "/question")["item"] not in (answered, asked)
    assert len(set(party.close()) - {answered, asked}) == 3


@pytest.mark.parametrize(
    ("limit", "status", "path", "body"),
    [
        ("MEMBERS", 409, "/members", lambda n: {"name": f"Guest {n}"}),
        ("JOINS_A_MINUTE", 429, "/members", lambda n: {"name": f"Guest {n}"}),
        ("OPTIONS", 409, "/options", lambda n: {"title": f"Dish {n}"}),
        ("OPTIONS_ADDED_EACH", 409, "/options", lambda n: {"title": f"Dish {n}"}),
        ("CHANGES_EACH", 409, "/answers", lambda n: {"item": "Thai", "value": 1 + n % 2}),
    ],
)
def test_limits_within_a_room(party, monkeypatch, limit, status, path, body):
    party.join("Ana")
    monkeypatch.setattr(limits, limit, 6)
    used, who = {"MEMBERS": 1, "JOINS_A_MINUTE": 1, "OPTIONS": len(FOOD)}.get(limit, 0), "Ana"
    replies = [
        party.call(None if path == "/members" else who, "POST", path, body(n))
        for n in range(7 - used)
    ]
    assert all(reply.is_success for reply in replies[:-1])
    assert replies[-1].status_code == status and "6" in replies[-1].json()["detail"]
    assert ("retry-after" in replies[-1].headers) == (status == 429)


def test_deleting_a_room_makes_space_for_another(client, party, monkeypatch):
    monkeypatch.setattr(limits, "ROOMS", 1)
    assert client.post("/v1/rooms", json={}, headers=bearer(TOKEN)).status_code == 429
    ok(party.call("host", "DELETE"))
    assert party.call("host", "GET").status_code == 404
    Party.open(client)


def test_without_a_token_anyone_opens_a_room_but_its_keys_still_count(catalogue, tmp_path):
    with serving(catalogue, tmp_path / "ledger.db", token=None) as client:
        party = Party.open(client, None, options=FOOD).tell(TASTES)
        assert party.call(None, "GET").status_code == 401
        assert party.call(None, "POST", "/close").status_code == 401
        assert party.call("Ana", "DELETE").status_code == 403
