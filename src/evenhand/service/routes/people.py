"""People, and their named groups."""

from itertools import chain
from typing import Annotated

from fastapi import Path, Query
from typing_extensions import TypedDict

from evenhand.service import limits
from evenhand.service.calls import Call, Routes
from evenhand.service.search import Search, index_of, matching, searchable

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
    new = searchable(name for name in ledger.people() if name not in data.users or name in erased)
    fitted = (name for name in matching(search.q, index_of(data).people) if name not in erased)
    found, more = search.page(chain(matching(search.q, new), fitted))
    return {"people": found, "more": more}


@routes.get("/v1/groups", who="operator")
def groups(call: Call, search: Annotated[Search, Query()]) -> GroupPage:
    """The groups that the data names."""
    named, erased = call.model.data.named_groups, call.model.ledger.state().erased
    present = (
        GroupReply(group=name, members=[m for m in named[name] if m not in erased])
        for name in matching(search.q, searchable(sorted(named)))
    )
    found, more = search.page(group for group in present if group["members"])
    return {"groups": found, "more": more}


@routes.delete("/v1/users/{user:id}", who="person")
def erase(call: Call, user: Annotated[str, Path(max_length=limits.TEXT)]) -> ErasureReply:
    """Remove a person from the ledger and from every later answer."""
    return {"erased": call.model.erase(user)}
