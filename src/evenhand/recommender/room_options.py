"""What a room chooses among: typed options, or a model's catalogue with any typed additions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Protocol

from evenhand.core.builder import DatasetBuilder
from evenhand.core.dataset import Dataset
from evenhand.engine.case import Case
from evenhand.engine.query import Query
from evenhand.engine.resolve import resolve
from evenhand.preferences.utilities import Preferences
from evenhand.recommender.new_items import scorer_for
from evenhand.scorers.given import Given
from evenhand.strategies.sequential import Past

_TYPED_ROOMS_KEPT, _EXTENSIONS_KEPT = 512, 8


class RoomModel(Protocol):
    """What a room needs of a model, with a ledger or without."""

    @property
    def preferences(self) -> Preferences: ...

    @property
    def data(self) -> Dataset: ...

    def seat(self, query: Query) -> tuple[Case, list[str], Past | None]: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class _EmptyModel:
    preferences: Preferences

    @property
    def data(self) -> Dataset:
        return self.preferences.data

    def seat(self, query: Query) -> tuple[Case, list[str], None]:
        return (*resolve(self.preferences, query), None)


def with_typed(model: RoomModel | None, typed: Mapping[str, Mapping[str, Any]]) -> RoomModel:
    """The model with these options and their attributes beside its items, or them alone.

    Results are kept, since a service rebuilds a room for every request.
    """
    if model is not None and not typed:
        return model
    options = json.dumps(typed, sort_keys=True)
    if model is None:
        return _from_nothing(options)
    extend = model.preferences.shared.get(
        _extended, partial(lru_cache(_EXTENSIONS_KEPT), _extended)
    )
    return extend(model, options)


@lru_cache(_TYPED_ROOMS_KEPT)
def _from_nothing(options: str) -> RoomModel:
    data = _with_items(DatasetBuilder(name="The room"), options)
    return _EmptyModel(Preferences.of(Given().fit(data)))


def _extended(model: Any, options: str) -> RoomModel:
    scorer = model.preferences.scorer
    data = _with_items(DatasetBuilder(scorer.data), options)
    extended: RoomModel = replace(model, preferences=Preferences.of(scorer_for(scorer, data)))
    return extended


def _with_items(builder: DatasetBuilder, options: str) -> Dataset:
    typed = json.loads(options)
    return builder.add_items(list(typed), attributes=list(typed.values())).build()
