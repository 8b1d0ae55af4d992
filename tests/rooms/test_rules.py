"""Conditions, members' limits and list rules in a room."""

import pytest

from tests.rooms.friends import FOOD, MENU, TOKEN, Party, bearer, ok, personal_key

TASTE = dict(zip(MENU, (5, 4, 3, 2, 1), strict=True))
FILMS = {"f4": 5, "f2": 4, "f3": 3, "f5": 2, "f1": 1}


def result(party, taste=TASTE):
    """Of one more guest, who answers about every option that the room has."""
    party.join("Di")
    for item, value in taste.items():
        party.call("Di", "POST", "/answers", {"item": item, "value": value})
    return party.close()


def join(party, name, limits, key=None):
    return party.call(key, "POST", "/members", {"name": name, "limits": limits})


def operate(client, method, path, body=None):
    return ok(client.request(method, f"/v1/{path}", json=body, headers=bearer(TOKEN)))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["Satay", "Curry", "Pad see ew"]),
        ({"where": "price<12"}, ["Pad see ew", "Pizza"]),
        ({"limits": {"Kit": "allergens!=soy"}}, ["Curry", "Pizza"]),
        ({"at_most": {"cuisine": 1}}, ["Satay", "Pizza", "Special"]),
        ({"budget": {"price": 29}}, ["Satay", "Curry"]),
        ({"budget": {"price": 14}}, ["Curry"]),
    ],
)
def test_typed_options_with_attributes_keep_the_rules(client, settings, expected):
    assert result(Party.open(client, options=MENU, **settings)) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["f4", "f2", "f3"]),
        ({"veto": ["The Cellar"]}, ["f2", "f3", "f5"]),
        ({"limits": {"ana": ["genre!=horror"], "Kit": "genre!=drama"}}, ["f2", "f3"]),
        ({"at_most": {"genre": 1}}, ["f4", "f2", "f5"]),
        ({"variety": 1}, ["f4", "f2", "f5"]),
    ],
)
def test_a_room_over_the_catalogue_keeps_the_rules(client, settings, expected):
    assert result(Party.open(client, **settings), FILMS) == expected


@pytest.mark.parametrize(
    ("body", "field", "said"),
    [
        ({"limits": {"Kit": "genre!=horor"}}, "limits", "horror"),
        ({"veto": ["The Celar"]}, "veto", "The Cellar"),
        ({"at_most": {"genra": 1}}, "at_most", "genre"),
        ({"options": MENU, "budget": {"prize": 9}}, "budget", "price"),
        ({"options": MENU, "seen": "keep"}, "seen", "cannot go with"),
        ({"options": FOOD, "limits": {"Kit": "price<9"}}, "limits", "no attributes"),
    ],
)
def test_a_rule_that_would_not_hold_is_refused(client, body, field, said):
    refusal = client.post("/v1/rooms", json=body, headers=bearer(TOKEN)).json()
    assert refusal["field"] == field and said in refusal["detail"]


def test_what_a_person_has_seen_can_be_kept(client):
    for seen, expected in ((None, ["f2"]), ("keep", ["f1", "f2"])):
        party = Party.open(client, only=["f1", "f2"], seen=seen)
        party.join("ana", personal_key(client, "ana"))
        assert party.tell({"ana": {"f1": 5, "f2": 2}}).close() == expected


def test_an_option_that_fails_the_conditions_is_not_offered(client):
    party = Party.open(client, options=MENU, where="price<12")
    party.join("Di")
    assert [card["item"] for card in party.get("Di", "/options")["options"]] == list(MENU)[2:4]
    assert party.get("Di", "/question")["left"] == 2
    assert party.call("Di", "POST", "/options", {"title": "satay"}).status_code == 422


def test_a_guests_limit_holds_while_they_are_there_and_is_told_to_nobody(client):
    stays, leaves = (Party.open(client, options=MENU) for _ in range(2))
    for party in (stays, leaves):
        party.keys["Kit"] = ok(join(party, "Kit", "allergens!=peanuts"))["key"]
    ok(leaves.call("Kit", "DELETE", "/members/0"))
    assert result(leaves)[0] == "Satay"
    assert result(stays) == ["Curry", "Pad see ew", "Pizza"]
    assert stays.get("Kit", "/answers")["limits"] == ["allergens!=peanuts"]
    for who, path in (
        ("host", ""),
        ("host", "/options"),
        ("Di", "/answers"),
        (None, "/invitation"),
    ):
        assert "!=" not in stays.call(who, "GET", path).text
    assert len(stays.get("Di", "/options")["options"]) == len(MENU)


def test_joining_again_replaces_a_limit_and_a_mistyped_one_seats_nobody(client):
    party = Party.open(client)
    assert "horror" in join(party, "Kit", "genre!=horor").json()["detail"]
    assert "Veto" in join(Party.open(client, options=FOOD), "Kit", "genre!=horror").json()["detail"]
    assert party.names() == []
    key = ok(join(party, "Kit", "genre=horror"))["key"]
    assert party.get(key, "/question")["item"] == "f4"
    ok(join(party, "Kit", "genre=drama", key))
    assert party.get(key, "/question")["item"] in ("f1", "f5")
    assert result(party, FILMS) == ["f5", "f1"]


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ("allergens!=peanuts|sesame", ["Curry", "Pad see ew", "Pizza"]),
        ("allergens!=sesame", ["Satay", "Curry", "Pad see ew"]),
        ("cuisine=Greek", []),
        ("genre!=horror", ["Special", "Satay", "Curry"]),
    ],
)
def test_a_standing_limit_holds_for_typed_options_that_state_the_fact(client, limit, expected):
    operate(client, "PUT", "users/kit", {"limits": [limit]})
    party = Party.open(client, options=MENU)
    party.join("kit", personal_key(client, "kit"))
    taste = {"Special": 5, "Satay": 4, "Curry": 3, "Pad see ew": 2, "Pizza": 1}
    assert result(party.tell({"kit": taste}), taste) == expected


def test_a_room_goes_on_when_nothing_has_the_value_that_it_names(client):
    operate(client, "PUT", "items/new", {"attributes": {"genre": "western"}})
    parties = [Party.open(client, where="genre!=western"), Party.open(client, veto=["new"])]
    parties.append(Party.open(client))
    ok(join(parties[-1], "Kit", "genre!=western"))
    operate(client, "DELETE", "items/new")
    assert [result(party, FILMS)[0] for party in parties] == ["f4"] * 3
    assert result(parties[0].next(), FILMS)[0] == "f4"


def test_nothing_meets_a_condition_whose_attribute_has_gone(client):
    operate(client, "PUT", "items/new", {"attributes": {"price": 3}})
    parties = [Party.open(client, where="price<5"), Party.open(client, budget={"price": 5})]
    operate(client, "PUT", "items/new", {})
    assert [result(party, FILMS) for party in parties] == [[], []]


def test_the_next_room_keeps_each_setting_that_is_left_out(client):
    party = Party.open(client, where="genre!=horror", at_most={"genre": 1})
    assert result(party, FILMS) == ["f2", "f5"]
    party = party.next(veto=["f2"])
    assert result(party, FILMS) == ["f3", "f5"]
    party = party.next(where=[], at_most={})
    assert result(party, FILMS) == ["f4", "f3", "f5"]
    party = party.next(options=FOOD)
    assert result(party, {"Thai": 5})[0] == "Thai"
    assert result(party.next(where="genre=horror"), FILMS) == ["f4"]


def test_part_of_a_title_gets_a_suggestion_and_a_whole_one_the_verdict(client):
    party = Party.open(client, where="genre=drama")
    for typed, said in (("train", "Night Train"), ("the cellar", "does not meet")):
        assert said in party.call("host", "POST", "/options", {"title": typed}).json()["detail"]


@pytest.mark.parametrize("rule", ["where", "host's limit", "guest's limit"])
def test_a_value_that_is_only_listed_among_others_is_still_kept_out(client, rule):
    options = {"Satay": {"allergens": "peanuts, soy"}, "Dal": {"allergens": "none"}}
    condition = "allergens!=peanuts"
    settings = {"where": {"where": condition}, "host's limit": {"limits": {"Kit": condition}}}
    party = Party.open(client, options=options, **settings.get(rule, {}))
    if rule == "guest's limit":
        ok(join(party, "Kit", [condition]))
    assert result(party, {"Satay": 5, "Dal": 3}) == ["Dal"]
