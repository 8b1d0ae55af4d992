"""People: signing up, limits, keys, and exporting or erasing what is held about them."""

from typing import Annotated

from fastapi import Query
from typing_extensions import TypedDict

from evenhand.core.ids import Vocabulary
from evenhand.ledger.records import PersonDict
from evenhand.recommender.personal_data import PersonExport, RatingDict
from evenhand.service.calls import Call, Routes
from evenhand.service.requests import Body, Conditions, PathId
from evenhand.service.search import Search, SearchIndex, kept_with

routes = Routes()


class PersonBody(Body):
    limits: Conditions | None = None
    """Conditions that hold whenever they are in the group. Left out, theirs stay as they are."""


class PeoplePage(TypedDict):
    people: list[str]
    more: bool


class RatingsReply(TypedDict):
    ratings: list[RatingDict]


class KeyReply(TypedDict):
    key: str


class KeysRevoked(TypedDict):
    revoked: int


class ErasureReply(TypedDict):
    erased: dict[str, int]


@routes.get("/v1/people", who="operator")
def people(call: Call, search: Annotated[Search, Query()]) -> PeoplePage:
    """Everyone who can be a member."""
    names, index = kept_with(call.model.data.members, _index)
    found, more = search.page(index.find(search.q))
    return {"people": [names[place] for place in found], "more": more}


def _index(members: Vocabulary) -> tuple[list[str], SearchIndex]:
    names = sorted(members)
    return names, SearchIndex(names)


@routes.get("/v1/users/{user:id}/ratings", who="person")
def ratings(call: Call, user: PathId) -> RatingsReply:
    """The person's ratings, or amounts, as they stand now."""
    return {"ratings": call.model.ratings(user)}


@routes.get("/v1/users/{user:id}/export", who="person")
def export(call: Call, user: PathId) -> PersonExport:
    """Everything that is held about the person, fitted rows included."""
    return call.model.export_person(user)


@routes.post("/v1/users/{user:id}/keys", who="operator", status=201, body_bytes=64)
def add_key(call: Call, user: PathId) -> KeyReply:
    """Make a personal key. Only its hash is kept, so it cannot be shown again."""
    return {"key": call.model.add_key(user)}


@routes.delete("/v1/users/{user:id}/keys", who="operator")
def revoke_keys(call: Call, user: PathId) -> KeysRevoked:
    """Revoke all the person's keys."""
    return {"revoked": call.model.revoke_keys(user)}


@routes.put("/v1/users/{user:id}", who="person")
def put_person(call: Call, user: PathId, body: PersonBody | None = None) -> PersonDict:
    """Sign a person up, or set their standing limits."""
    call.created = call.model.put_person(user, body.limits if body else None)
    return call.model.person(user)


@routes.get("/v1/users/{user:id}", who="person")
def get_person(call: Call, user: PathId) -> PersonDict:
    """The person and their standing limits."""
    return call.model.person(user)


@routes.delete("/v1/users/{user:id}", who="person")
def erase(call: Call, user: PathId) -> ErasureReply:
    """Remove the person from the ledger and from every later answer, and refit without them."""
    return {"erased": call.model.erase(user)}
