"""Items, people, limits and groups change while the service runs, and count at once."""

import json

import pytest

import evenhand as eh
from evenhand.recommender.live import LiveModel
from evenhand.service import limits
from evenhand.service.access import Access
from tests.service.clients import serving

MENU = {
    "pho": {"cuisine": "Vietnamese", "price": 12, "allergens": ["fish"]},
    "satay": {"cuisine": "Thai", "price": 15, "allergens": ["peanuts", "soy"]},
    "curry": {"cuisine": "Thai", "price": 22.5, "allergens": ["soy"]},
}
PAIR = {"members": ["ivo", "una"]}


def stock(client):
    items = [{"item": name, "title": name.title(), "attributes": a} for name, a in MENU.items()]
    assert client.post("/v1/items", json={"items": items}).json() == {"added": 3, "replaced": 0}
    for name in PAIR["members"]:
        ratings = {"satay": 5, "curry": 4, "pho": 2}
        assert client.post("/v1/feedback", json={"member": name, "ratings": ratings}).is_success
    return client


def picks(client, **question):
    answer = client.post("/v1/recommendations", json={"seen": "keep"} | (question or PAIR))
    return [pick["item"] for pick in answer.raise_for_status().json()["items"]]


def listed(client, **parameters):
    answer = client.get("/v1/items", params=parameters).raise_for_status()
    return [entry["item"] for entry in answer.json()["items"]]


@pytest.fixture
def empty(tmp_path):
    access = Access(image_hosts=("Pictures.example", "127.0.0.1:9"))
    return serving(LiveModel(None, tmp_path / "ledger.db"), access)


@pytest.fixture
def diner(empty):
    return stock(empty)


def test_an_empty_service_answers_every_listing(empty):
    about = empty.get("/v1/model").json()
    assert (about["people"], about["items"], about["refitting"]) == (0, 0, False)
    assert [grade["value"] for grade in about["grades"]] == [1, 2, 3, 4, 5]
    for name in ("people", "groups", "items", "attributes", "contexts", "choices"):
        assert empty.get(f"/v1/{name}").json()[name] == []
    assert empty.put("/v1/users/ivo").status_code == 201
    assert picks(empty, members=["ivo"]) == []


def test_each_change_counts_in_the_next_answer_of_another_replica(where):
    one, other = (serving(LiveModel(None, where)) for _ in range(2))
    stock(one)
    assert picks(other) == ["satay", "curry", "pho"]
    one.put("/v1/users/una", json={"limits": "allergens!=peanuts"}).raise_for_status()
    assert picks(other) == ["curry", "pho"]
    one.delete("/v1/items/curry").raise_for_status()
    assert picks(other) == listed(other, q="o") == ["pho"]
    one.put("/v1/items/dal", json={"attributes": {"allergens": "none"}}).raise_for_status()
    one.put("/v1/groups/us", json=PAIR).raise_for_status()
    assert sorted(picks(other, group="us")) == ["dal", "pho"]
    assert other.post("/v1/choices", json={"group": "us", "item": "dal"}).status_code == 201
    one.delete("/v1/users/una").raise_for_status()
    assert other.get("/v1/groups/us").json()["members"] == other.get("/v1/people").json()["people"]
    assert picks(other, group="us")[0] == "satay"


def test_an_item_is_added_replaced_whole_and_removed(diner):
    body = {"title": "Crêpe", "attributes": {"price": 7, "with": ["lemon", "sugar"]}}
    made = diner.put("/v1/items/a%2Fb", json=body)
    assert made.status_code == 201
    assert made.json() == {"item": "a/b", **body, "image": None, "url": None}
    assert diner.get("/v1/items?q=crepe").json()["items"] == [made.json()]
    replaced = diner.put("/v1/items/a%2Fb", json={"title": "Galette"})
    assert (replaced.status_code, replaced.json()["attributes"]) == (200, {})
    assert (listed(diner, q="crepe"), listed(diner, q="galette")) == ([], ["a/b"])
    statuses = [
        diner.request(m, "/v1/items/a%2Fb").status_code for m in ("DELETE", "GET", "DELETE")
    ]
    assert statuses == [200, 404, 404]


def test_many_items_are_stored_all_or_none(diner):
    for bad in ({"item": "dal"}, {"item": ""}, {"item": "x", "attributes": {"a": {}}}):
        assert diner.post("/v1/items", json={"items": [{"item": "dal"}, bad]}).status_code == 422
    assert sorted(listed(diner)) == sorted(MENU)


def test_items_are_listed_under_conditions_or_by_name(diner):
    assert listed(diner, where=["cuisine=thai", "price<20"]) == ["satay"]
    assert listed(diner, item=["Pho", "nothing", "curry"]) == ["pho", "curry"]
    refused = diner.get("/v1/items?where=cusine=Thai").json()
    assert refused["field"] == "where"
    assert 'Did you mean "cuisine"?' in refused["detail"]
    assert diner.get("/v1/attributes").json()["attributes"] == [
        {"name": "allergens", "values": ["soy", "fish", "peanuts"]},
        {"name": "cuisine", "values": ["Thai", "Vietnamese"]},
        {"name": "price", "low": 12, "high": 22.5},
    ]


@pytest.mark.parametrize(
    ("address", "is_shown", "is_linked"),
    [
        ("https://pictures.example/a.jpg", True, True),
        ("HTTPS://PICTURES.example:443/a.jpg", True, True),
        ("http://127.0.0.1:9/a.jpg", True, True),
        ("http://127.0.0.1:10/a.jpg", False, True),
        ("https://pictures.example.other.example/a.jpg", False, True),
        ("https://pictures.example@other.example/a.jpg", False, False),
        ("javascript:alert(1)", False, False),
        ("/v1/people", False, False),
    ],
)
def test_only_allowed_pictures_and_web_links_are_offered(empty, address, is_shown, is_linked):
    answer = empty.put("/v1/items/a", json={"attributes": {"image": address, "url": address}})
    entry = answer.json()
    assert (entry["image"] == address, entry["url"] == address) == (is_shown, is_linked)
    policy = answer.headers["Content-Security-Policy"]
    assert "img-src 'self' data: Pictures.example 127.0.0.1:9;" in policy
    with pytest.raises(eh.InputError, match="image_host"):
        Access(image_hosts=("https://pictures.example; script-src *",))


def test_signing_up_again_keeps_limits_and_an_empty_list_clears_them(diner):
    def put(**body):
        answer = diner.put("/v1/users/wren", json=body)
        return answer.status_code, answer.json().get("limits")

    assert put(limits=["price<20"]) == (201, ["price<20"])
    assert put() == (200, ["price<20"])
    assert put(limits=["allergens!=penuts"]) == (422, None)
    assert put(limits=[]) == (200, [])
    many = {"limits": [f"price<{n}" for n in range(40)]}
    assert "at most 32" in diner.put("/v1/users/una", json=many).json()["detail"]


def test_a_rating_is_backdated_and_withdrawn(diner):
    def rate(value, **more):
        body = {"member": "ivo", "ratings": {"pho": value}, **more}
        diner.post("/v1/feedback", json=body).raise_for_status()
        ratings = diner.get("/v1/users/ivo/ratings").json()["ratings"]
        return {rating["item"]: rating["value"] for rating in ratings}.get("pho")

    assert rate(5, timestamp="2001-02-03T04:05:06Z") == 2
    assert rate(None) is None
    assert rate(3) == 3
    assert "2001-02-03T04:05:06Z" in diner.get("/v1/users/ivo/export").text


def test_a_group_stands_wherever_members_do(diner):
    assert diner.put("/v1/groups/us", json=PAIR).status_code == 201
    for path in ("recommendations", "explanations"):
        named, spelled = (diner.post(f"/v1/{path}", json=who) for who in ({"group": "us"}, PAIR))
        assert named.raise_for_status().json() == spelled.json()
    for path in ("balance", "turn"):
        named, spelled = (
            diner.get(f"/v1/{path}?{q}") for q in ("group=us", "member=ivo&member=una")
        )
        assert named.raise_for_status().json() == spelled.json()
    assert diner.delete("/v1/groups/us").json() == {"group": "us", **PAIR}
    refusals = [diner.post("/v1/recommendations", json=body) for body in ({"group": "us"}, {})]
    assert [(r.status_code, r.json()["field"]) for r in refusals] == [
        (422, "group"),
        (422, "members"),
    ]
    assert diner.put("/v1/groups/us", json={"members": ["nobody"]}).status_code == 422


def test_an_id_that_ends_like_a_route_is_still_an_id(diner):
    for name in ("ivo%2Fkeys", "100%25"):
        assert diner.put(f"/v1/users/{name}").status_code == 201
    assert "erased" in diner.delete("/v1/users/ivo%2Fkeys").json()
    assert diner.get("/v1/people").json()["people"] == ["100%", "ivo", "una"]


def test_a_second_device_is_told_of_a_repeat(diner):
    body = PAIR | {"item": "pho", "repeat": False}
    first, second = (diner.post("/v1/choices", json=body) for _ in range(2))
    assert (first.status_code, second.status_code, second.json()["field"]) == (201, 409, "repeat")
    assert diner.post("/v1/choices", json=body | {"repeat": True}).status_code == 201


def test_every_route_refuses_a_body_past_its_limit(empty):
    routes = [route for route in empty.app.routes if hasattr(route, "rules")]
    assert {"PUT", "POST", "DELETE"} < {method for route in routes for method in route.methods}
    for route in routes:
        [method], large = route.methods, b" " * (route.rules.body_bytes + 1)
        path = route.path_format.format_map(dict.fromkeys(route.param_convertors, "1"))
        for content in (large, iter([large])):
            assert empty.request(method, path, content=content).status_code == 413, path


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("items/a", {"title": "x" * (limits.TITLE + 1)}),
        ("items/a", {"attributes": {str(n): 1 for n in range(limits.ATTRIBUTES + 1)}}),
        ("items/a", {"attributes": {"a": [1] * (limits.ATTRIBUTES + 1)}}),
        ("items/a", {"attributes": {"a": "x" * (limits.ATTRIBUTE_TEXT + 1)}}),
        ("items/a", {"attributes": {"a": float("inf")}}),
        ("items/a", {"attributes": {"a": 10**400}}),
        ("items/" + "a" * (limits.TEXT + 1), {}),
        ("users/a", {"limits": ["price<1"] * (limits.CONDITIONS + 1)}),
        ("groups/a", {"members": ["ivo"] * (limits.MEMBERS + 1)}),
    ],
)
def test_a_put_past_a_stated_limit_is_refused(diner, path, body):
    headers = {"Content-Type": "application/json"}
    assert diner.put(f"/v1/{path}", content=json.dumps(body), headers=headers).status_code == 422
