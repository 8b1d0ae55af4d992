"""The catalogue."""

from typing import Annotated

import numpy as np
from fastapi import Query
from typing_extensions import TypedDict

from evenhand.core.arrays import Ints
from evenhand.core.dataset import Dataset
from evenhand.service.calls import Call, Routes
from evenhand.service.search import Search, SearchIndex, kept_with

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
    index, by_popularity = kept_with(data, _index)
    found, more = search.page(index.find(search.q, by_popularity))
    return {"items": [{"item": data.items[i], "title": data.title(i)} for i in found], "more": more}


def _index(data: Dataset) -> tuple[SearchIndex, Ints]:
    known = np.bincount(data.feedback.item, minlength=len(data.items))
    labels = map(data.label, range(len(data.items)))
    return SearchIndex(labels, data.items), np.argsort(-known, kind="stable")
