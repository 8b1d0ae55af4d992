"""Named groups."""

from typing import Annotated

from fastapi import Query
from typing_extensions import TypedDict

from evenhand.core.dataset import Dataset
from evenhand.core.ids import as_id
from evenhand.service.calls import Call, Routes
from evenhand.service.requests import Body, MemberIds, PathId
from evenhand.service.search import Search, SearchIndex, kept_with

routes = Routes()


class GroupBody(Body):
    members: MemberIds


class GroupReply(TypedDict):
    group: str
    members: list[str]


class GroupPage(TypedDict):
    groups: list[GroupReply]
    more: bool


@routes.get("/v1/groups", who="operator")
def groups(call: Call, search: Annotated[Search, Query()]) -> GroupPage:
    """The groups that have any members."""
    data = call.model.data
    names, index = kept_with(data, _index)
    found, more = search.page(index.find(search.q))
    listed = [GroupReply(group=names[i], members=list(data.named_groups[names[i]])) for i in found]
    return {"groups": listed, "more": more}


def _index(data: Dataset) -> tuple[list[str], SearchIndex]:
    names = sorted(name for name, members in data.named_groups.items() if members)
    return names, SearchIndex(names)


@routes.put("/v1/groups/{group:id}", who="operator")
def put_group(call: Call, group: PathId, body: GroupBody) -> GroupReply:
    """Make a group, or replace its members."""
    call.created = call.model.put_group(group, body.members)
    return get_group(call, group)


@routes.get("/v1/groups/{group:id}", who="operator")
def get_group(call: Call, group: PathId) -> GroupReply:
    """One group."""
    return {"group": as_id(group), "members": list(call.model.group(as_id(group)))}


@routes.delete("/v1/groups/{group:id}", who="operator")
def remove_group(call: Call, group: PathId) -> GroupReply:
    """Remove a group. Its people, and their balances, stay."""
    return {"group": as_id(group), "members": list(call.model.remove_group(group))}
