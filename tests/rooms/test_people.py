"""Personal keys, turns that carry over, and what leaves a room."""

import pytest

from evenhand.service.rooms import limits
from tests.rooms.friends import FOOD, TOKEN, Party, bearer, ok, personal_key

RIVALS = {"ana": {"Pizza": 5, "Sushi": 2}, "bo": {"Pizza": 2, "Sushi": 5}}


def operator(client, path):
    return ok(client.get(path, headers=bearer(TOKEN)))


def rematch(party, keys):
    for name, key in keys.items():
        party.join(name, key)
    return party.tell(RIVALS).close()[0]


def test_a_person_brings_their_history_and_limits_and_a_namesake_does_not(client):
    ok(client.put("/v1/users/ana", json={"limits": ["genre!=horror"]}, headers=bearer(TOKEN)))
    for key, allowed in ((personal_key(client, "ana"), False), (None, True)):
        party = Party.open(client)
        party.join("ana", key)
        party.tell({"Di": {"f4": 5, "f2": 1, "f3": 1, "f5": 1}})
        assert party.get("Di")["members"][0]["person"] is not allowed
        assert ("f4" in party.close()) is allowed


def test_nobody_keeps_a_persons_name_from_them_or_borrows_one(client, party):
    party.join("Ana")
    party.join("bo", personal_key(client, "ana"))
    assert party.names() == ["Ana (guest)", "ana"]
    assert party.call("not-a-key", "POST", "/members", {"name": "zelda"}).status_code == 401


def test_a_person_finds_their_seat_again_with_the_same_key_only(client, party):
    key = personal_key(client, "ana")
    party.join("ana", key)
    party.answer("ana", "Thai", 2)
    party.join("second phone", key)
    assert party.answers("second phone") == {"Thai": 2}
    made_by_the_operator = personal_key(client, "ana")
    assert party.call(made_by_the_operator, "POST", "/members", {}).status_code == 409


def test_guests_take_turns_over_a_series(client):
    party = Party.open(client, options=["Pizza", "Sushi"]).tell(RIVALS)
    keys, picks = {name: party.keys[name] for name in RIVALS}, party.close()[:1]
    for _ in range(5):
        party.went()
        party = party.next()
        picks.append(rematch(party, keys))
    assert picks.count("Pizza") == picks.count("Sushi") and picks[0] != picks[1]


@pytest.mark.parametrize(("went", "then"), [("Pizza", "Sushi"), ("Sushi", "Pizza")])
def test_only_the_last_word_on_the_choice_counts(client, went, then):
    party = Party.open(client, options=["Pizza", "Sushi"]).tell(RIVALS)
    party.close()
    for item in (then, then, went):
        assert party.went(item)["chosen"] == item
    assert rematch(party.next(), {name: party.keys[name] for name in RIVALS}) == then


@pytest.mark.parametrize(("went", "then"), [("Pizza", "Sushi"), ("Sushi", "Pizza")])
def test_people_take_turns_in_any_room(client, went, then):
    keys = {name: personal_key(client, name) for name in RIVALS}
    first, second = (Party.open(client, options=["Pizza", "Sushi"]) for _ in range(2))
    rematch(first, keys)
    first.went(went)
    assert rematch(second, keys) == then


@pytest.mark.parametrize(("had_their_way", "then"), [("ana", "Sushi"), ("bo", "Pizza")])
def test_a_persons_balance_in_the_ledger_counts(client, had_their_way, then):
    choice = {"members": list(RIVALS), "item": "f2"}
    number = ok(client.post("/v1/choices", json=choice, headers=bearer(TOKEN)))["id"]
    for name in RIVALS:
        report = {"member": name, "choice": number, "satisfaction": float(name == had_their_way)}
        ok(client.post("/v1/feedback", json=report, headers=bearer(TOKEN)))
    keys = {name: personal_key(client, name) for name in RIVALS}
    assert rematch(Party.open(client, options=["Pizza", "Sushi"]), keys) == then


def test_a_key_from_another_series_or_a_persons_room_key_is_only_a_new_guest(client, party):
    party.join("ana", personal_key(client, "ana"))
    party.join("Di")
    party.close()
    following, stranger = party.next(), Party.open(client, options=FOOD)
    for room, name in ((following, "ana"), (stranger, "Di")):
        room.join(name, party.keys[name])
        assert room.keys[name] != party.keys[name] and not room.get(name)["members"][0]["person"]


def test_the_next_room_waits_for_this_one_and_is_announced(party):
    party.join("Ana")
    ok(party.call("Ana", "POST", "/options", {"title": "Soup"}))
    assert party.call("host", "POST", "/next").status_code == 409
    party.close()
    following = party.next(title="Lunch")
    assert party.get("Ana")["next"] == following.id
    assert [o["item"] for o in following.get("host", "/options")["options"]] == [*FOOD, "Soup"]
    assert party.call("host", "POST", "/next", {"title": "Tea"}).status_code == 409


def test_the_choice_is_in_the_ledger_once_until_it_is_taken_back(client):
    party = Party.open(client)
    party.join("ana", personal_key(client, "ana"))
    pick, runner_up, _ = party.tell({"ana": {"f2": 5}, "Di": {"f2": 5}}).close()
    for item in (runner_up, pick, pick):
        party.went(item)
    choices = operator(client, "/v1/choices")["choices"]
    assert [(c["members"], c["item"]) for c in choices] == [(["ana"], pick)]
    assert party.call("host", "PUT", "/choice", {"item": "f9"}).status_code == 422
    ok(party.call("host", "DELETE", "/choice"))
    assert operator(client, "/v1/choices")["choices"] == []


def test_answers_become_ratings_only_when_their_owner_says_so(client):
    def rated():
        return {r["item"]: r["value"] for r in operator(client, "/v1/users/ana/export")["ratings"]}

    party = Party.open(client)
    party.join("ana", personal_key(client, "ana"))
    party.tell({"ana": {"f2": 5, "f3": 1, "f4": "veto", "f5": 3}, "Di": {"f2": 4}})
    assert party.call("ana", "POST", "/history").status_code == 409
    party.close()
    party.went()
    assert rated() == {"f1": 6}
    assert party.call("Di", "POST", "/history").status_code == 409
    for _ in range(2):
        assert ok(party.call("ana", "POST", "/history")) == {"recorded": 3}
    assert rated() == {"f1": 6, "f2": 10, "f3": 1, "f5": 5.5}


def test_one_person_cannot_take_all_the_rooms(client, monkeypatch):
    monkeypatch.setattr(limits, "ROOMS_EACH", 1)
    key = personal_key(client, "ana")
    party = Party.open(client, key).tell({"Di": {}})
    party.close()
    assert client.post("/v1/rooms", json={}, headers=bearer(key)).status_code == 429
    assert party.call("host", "POST", "/next").status_code == 429
    Party.open(client, personal_key(client, "bo"))
