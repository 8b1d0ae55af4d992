"""The catalogue: browsing it, and adding, changing and removing items."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
from fastapi import Query
from pydantic import Field
from typing_extensions import TypedDict

from evenhand.core.arrays import Ints
from evenhand.core.conditions import check_conditions, items_meeting
from evenhand.core.errors import InputError, blaming, quoted
from evenhand.core.ids import Vocabulary, as_id
from evenhand.ledger.records import ItemDict
from evenhand.service import limits
from evenhand.service.access import is_web_address
from evenhand.service.calls import Call, Routes
from evenhand.service.facets import Facet, facets_of
from evenhand.service.requests import Body, Id, Number, PathId, Text
from evenhand.service.search import Search, SearchIndex, kept_with

routes = Routes()

_Value = Annotated[str, Field(max_length=limits.ATTRIBUTE_TEXT)] | int | Number
_Values = Annotated[list[_Value], Field(max_length=limits.ATTRIBUTES, fail_fast=True)]


class ItemBody(Body):
    title: Annotated[str, Field(max_length=limits.TITLE)] | None = None
    attributes: Annotated[dict[Text, _Value | _Values], Field(max_length=limits.ATTRIBUTES)] = {}  # noqa: RUF012
    """What conditions can name. Pages show `image` as a picture and `url` as a link."""


class NamedItemBody(ItemBody):
    item: Id


class ItemsBody(Body):
    items: Annotated[list[NamedItemBody], Field(max_length=limits.NEW_ITEMS, fail_fast=True)]


class ItemSearch(Search):
    where: list[Text] = Field([], max_length=limits.CONDITIONS, description="Such as year>=2000.")
    item: list[Text] = Field([], max_length=limits.PAGE, description="Only these ids or titles.")


class ItemReply(ItemDict):
    """`image` and `url` are those attributes where a page may use them, and otherwise null."""

    image: str | None
    url: str | None


class ItemPage(TypedDict):
    items: list[ItemReply]
    more: bool


class ItemsStored(TypedDict):
    added: int
    replaced: int


class AttributesReply(TypedDict):
    attributes: list[Facet]


def item_replies(call: Call, ids: Iterable[str]) -> list[ItemReply]:
    """Items as pages show them."""
    return [_shown(call, item) for item in call.model.describe_items(ids)]


def _shown(call: Call, item: ItemDict) -> ItemReply:
    image, url = (str(item["attributes"].get(name, "")) for name in ("image", "url"))
    return {
        **item,
        "image": image if call.service.access.shows_image(image) else None,
        "url": url if is_web_address(url) else None,
    }


@routes.get("/v1/items", who="person")
def items(call: Call, search: Annotated[ItemSearch, Query()]) -> ItemPage:
    """Items with their attributes, the best known first."""
    data = call.model.data
    if search.item:
        named = dict.fromkeys(data.find_item(as_id(name)) for name in search.item)
        among: Ints = np.array([item for item in named if item >= 0], dtype=np.int64)
    else:
        among = kept_with(data.items, _by_popularity, data.feedback.item)
    if search.where:
        with blaming("where"):
            among = among[items_meeting(data, check_conditions(data, search.where))[among]]
    if search.q:
        among = kept_with(data.items, _index, data.titles).find(search.q, among)
    found, more = search.page(among)
    return {"items": item_replies(call, [data.items[item] for item in found]), "more": more}


def _by_popularity(items: Vocabulary, rated: Ints) -> Ints:
    return np.argsort(-np.bincount(rated, minlength=len(items)), kind="stable")


def _index(items: Vocabulary, titles: Sequence[str | None]) -> SearchIndex:
    if not titles:
        return SearchIndex(items)
    return SearchIndex((title or item for item, title in zip(items, titles, strict=True)), items)


@routes.get("/v1/attributes", who="person")
def attributes(call: Call) -> AttributesReply:
    """What conditions can be about: each attribute's commonest values, or its range."""
    return {"attributes": facets_of(call.model.data)}


@routes.post("/v1/items", who="operator", status=201, body_bytes=limits.BULK_BYTES)
def put_items(call: Call, body: ItemsBody) -> ItemsStored:
    """Add or replace many items: all of them, or none."""
    by_id = {}
    for entry in body.items:
        if (name := as_id(entry.item)) in by_id:
            raise InputError(f"The item {quoted(name)} is given twice.", "items")
        by_id[name] = entry.without("item")
    added = call.model.put_items(by_id)
    return {"added": added, "replaced": len(by_id) - added}


@routes.put("/v1/items/{item:id}", who="operator")
def put_item(call: Call, item: PathId, body: ItemBody) -> ItemReply:
    """Add an item, or replace its title and all its attributes."""
    call.created = call.model.put_item(item, body.title, body.attributes)
    return get_item(call, item)


@routes.get("/v1/items/{item:id}", who="person")
def get_item(call: Call, item: PathId) -> ItemReply:
    """One item."""
    return _shown(call, call.model.item(item))


@routes.delete("/v1/items/{item:id}", who="operator")
def remove_item(call: Call, item: PathId) -> ItemReply:
    """Take an item out of every later list. Past choices of it stay."""
    return _shown(call, call.model.remove_item(item))
