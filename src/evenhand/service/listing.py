"""The calls that list what can be asked about, a page at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Annotated, Any, TypeVar

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.options import written_key
from evenhand.engine.resolve import DEFAULT_STRATEGY
from evenhand.ledger.ledger import State
from evenhand.recommender.remembering import Remembering
from evenhand.service import limits, replies
from evenhand.service.replies import reply
from evenhand.service.requests import Text
from evenhand.strategies import STRATEGIES
from evenhand.strategies.balanced import Balanced

Entry = TypeVar("Entry")

_SLIDER = {
    "Best on average": 0.0,
    "Mostly the average": 0.5,
    "A little of both": 2.0,
    "Balanced": Balanced().fairness,
    "Fair to each": 20.0,
}
_COMPARED = ("balanced", "average", "least-misery")


class Search(BaseModel):
    q: Text = Field("", description="Part of an id or a title, in any case.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(limits.PAGE, ge=1, le=limits.PAGE)

    def page(self, name: str, entries: Iterable[object]) -> Response:
        found = list(islice(entries, self.offset, self.offset + self.limit + 1))
        return reply({name: found[: self.limit], "more": len(found) > self.limit})


Searching = Annotated[Search, Query()]


def matching(query: str, entries: list[tuple[str, Entry]]) -> Iterator[Entry]:
    """Entries by folded text: first those that begin with the query, then those with its words."""
    query = query.strip().casefold()
    words = set(query.split())
    yield from (entry for text, entry in entries if text.startswith(query))
    yield from (
        entry
        for text, entry in entries
        if not text.startswith(query) and all(word in text for word in words)
    )


@dataclass(frozen=True)
class Index:
    data: Dataset

    @cached_property
    def people(self) -> list[tuple[str, str]]:
        return [(name.casefold(), name) for name in self.data.users]

    @cached_property
    def groups(self) -> list[tuple[str, str]]:
        return [(name.casefold(), name) for name in sorted(self.data.named_groups)]

    @cached_property
    def items(self) -> list[tuple[str, int]]:
        """The best known first: those are the ones that a guest can rate."""
        data = self.data
        known = np.bincount(data.feedback.item, minlength=len(data.items))
        order = np.argsort(-known, kind="stable").tolist()
        return [(f"{data.label(item)}\n{data.items[item]}".casefold(), item) for item in order]

    @cached_property
    def grades(self) -> dict[str, float]:
        data = self.data
        if data.kind == "rating":
            low, span = data.scale.low, data.scale.high - data.scale.low
            return {"Not for me": low, "Fine": low + span / 2, "Love it": low + span}
        if data.kind == "count":
            return {"Love it": 1.0}
        usual = float(np.median(data.feedback.value))
        return {"Fine": usual, "Love it": 4 * usual}


def add_listing(routes: APIRouter, model: Remembering) -> None:
    data, index = model.data, Index(model.data)

    @lru_cache(1)
    def newcomers(state: State) -> list[tuple[str, str]]:
        new = (n for n in model.ledger.people() if n not in data.users or n in state.erased)
        return [(name.casefold(), name) for name in new]

    @routes.get("/v1/people", response_model=replies.People)
    def people(search: Searching) -> Response:
        """People of the model, after those whom only the ledger knows."""
        state = model.ledger.state()
        fitted = (name for name in matching(search.q, index.people) if name not in state.erased)
        return search.page("people", chain(matching(search.q, newcomers(state)), fitted))

    @routes.get("/v1/groups", response_model=replies.Groups)
    def groups(search: Searching) -> Response:
        """The groups that the data names."""
        erased = model.ledger.state().erased
        present = (
            {"group": name, "members": [m for m in data.named_groups[name] if m not in erased]}
            for name in matching(search.q, index.groups)
        )
        return search.page("groups", (group for group in present if group["members"]))

    @routes.get("/v1/items", response_model=replies.Items)
    def items(search: Searching) -> Response:
        """Items, the best known first."""
        found = matching(search.q, index.items)
        return search.page(
            "items", ({"item": data.items[i], "title": data.title(i)} for i in found)
        )

    @routes.get("/v1/contexts", response_model=replies.Contexts)
    def contexts() -> Response:
        """Each dimension of the context, with its values."""
        dimensions = data.contexts.dimensions
        return reply({"contexts": [{"name": d.name, "values": d.values} for d in dimensions]})

    @routes.get("/v1/strategies", response_model=replies.Strategies)
    def strategies() -> Response:
        """Every strategy, and the ones that the page offers first."""
        slider = [{"label": label, "strategy": Balanced(a).spec} for label, a in _SLIDER.items()]
        offered = {"default": DEFAULT_STRATEGY, "slider": slider, "compare": _COMPARED}
        return reply({"strategies": sorted(_described(), key=lambda s: s["name"]), **offered})

    @routes.get("/v1/model", response_model=replies.About)
    def about() -> Response:
        """What is being served."""
        facts = {"name": data.name, "generated": data.generated, "kind": data.kind}
        grades = [{"label": label, "value": value} for label, value in index.grades.items()]
        scoring = {"scorer": model.scorer.spec, "keeps_seen": model.scorer.keeps_seen}
        return reply({**facts, **scoring, "grades": grades})


def _described() -> Iterator[dict[str, Any]]:
    for kind in STRATEGIES:
        options = {written_key(f.name): f.metadata.get("summary", "") for f in kind.options()}
        words = {"name": kind.name, "summary": kind.summary()}
        yield {**words, "guarantees": kind.guarantees, "options": options}
