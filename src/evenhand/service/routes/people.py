"""People, and their named groups."""

from typing import Annotated

from fastapi import Path, Query
from typing_extensions import TypedDict

from evenhand.service import limits
from evenhand.service.calls import Call, Routes
from evenhand.service.search import Search, SearchIndex

routes = Routes()


class PeoplePage(TypedDict):
    people: list[str]
    more: bool


class GroupReply(TypedDict):
    group: str
    members: list[str]


class GroupPage(TypedDict):
    groups: list[GroupReply]
    more: bool


class ErasureReply(TypedDict):
    erased: dict[str, int]


@routes.get("/v1/people", who="operator")
def people(call: Call, search: Annotated[Search, Query()]) -> PeoplePage:
    """People of the model, after those whom only the ledger knows."""
    data, ledger = call.model.data, call.model.ledger
    erased = ledger.state().erased
    new = [name for name in ledger.people() if name not in data.users or name in erased]
    names = [*new, *(name for name in data.users if name not in erased)]
    found, more = search.page(SearchIndex(names).find(search.q))
    return {"people": [names[place] for place in found], "more": more}


@routes.get("/v1/groups", who="operator")
def groups(call: Call, search: Annotated[Search, Query()]) -> GroupPage:
    """The groups that the data names."""
    named, erased = call.model.data.named_groups, call.model.ledger.state().erased
    names = sorted(name for name in named if any(m not in erased for m in named[name]))
    found, more = search.page(SearchIndex(names).find(search.q))
    present = [
        GroupReply(group=names[i], members=[m for m in named[names[i]] if m not in erased])
        for i in found
    ]
    return {"groups": present, "more": more}


@routes.delete("/v1/users/{user:id}", who="person")
def erase(call: Call, user: Annotated[str, Path(max_length=limits.TEXT)]) -> ErasureReply:
    """Remove a person from the ledger and from every later answer."""
    return {"erased": call.model.erase(user)}
