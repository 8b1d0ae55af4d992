"""The catalogue."""

from typing import Annotated

from fastapi import Query
from typing_extensions import TypedDict

from evenhand.service.calls import Call, Routes
from evenhand.service.search import Search, index_of, matching

routes = Routes()


class ItemReply(TypedDict):
    item: str
    title: str | None


class ItemPage(TypedDict):
    items: list[ItemReply]
    more: bool


@routes.get("/v1/items", who="person")
def items(call: Call, search: Annotated[Search, Query()]) -> ItemPage:
    """Items, the best known first."""
    data = call.model.data
    found, more = search.page(matching(search.q, index_of(data).items))
    return {"items": [{"item": data.items[i], "title": data.title(i)} for i in found], "more": more}
