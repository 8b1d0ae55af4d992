"""Which options a room offers: those put forward and its model's, under its own settings."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, cast

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id
from evenhand.core.lazy import cached_property
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.item_names import find_item
from evenhand.engine.query import Id, Query
from evenhand.recommender.item_input import checked_item
from evenhand.recommender.room_options import RoomModel, with_typed

NO_SETTINGS = Query()


@dataclass(frozen=True, eq=False)
class Offer:
    """It never changes, so what was worked out for one holds while it is the room's."""

    model: RoomModel | None
    model_data: Dataset | None
    """The model's data when this was made. A ledger can change it."""
    settings: Query
    typed: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The options that are not the model's, with their attributes."""
    spellings: dict[str, str] = field(default_factory=dict)
    """Each typed option by its case-folded form."""
    suggested: frozenset[str] = frozenset()
    """What was put forward beside a model's items, or from among them."""

    def with_options(self, options: Iterable[tuple[Id, Any]]) -> tuple["Offer", list[str]]:
        """The offer with these options and their attributes too, and each one's id."""
        typed, spellings, ids = dict(self.typed), dict(self.spellings), []
        for option, attributes in options:
            if not is_id(option):
                raise InputError(f"An option is a text, not {quoted(option)}.", "option")
            item = as_id(option)
            if self.model is not None and (known := self.model.data.find_item(item)) >= 0:
                item = self.model.data.items[known]
            elif (item := spellings.setdefault(item.casefold(), item)) not in typed:
                typed[item] = checked_item(item, None, attributes)["attributes"]
            ids.append(item)
        suggested = self.suggested.union(() if self.model is None else ids)
        if (len(typed), len(suggested)) == (len(self.typed), len(self.suggested)):
            return self, ids
        return replace(self, typed=typed, spellings=spellings, suggested=suggested), ids

    def current(self) -> "Offer":
        """This offer, or a new one if a ledger has changed the model's items or limits."""
        if self.model is None or (data := self.model.data) is self.model_data:
            return self
        return replace(self, model_data=data)

    @property
    def whole_model(self) -> RoomModel:
        """The model with the typed options beside its items."""
        return with_typed(self.model, self.typed)

    @property
    def query(self) -> Query:
        """The room's settings, with members' suggestions on any shortlist."""
        own = self.settings
        return own if own.only is None else replace(own, only=[*own.only, *self.suggested])

    @property
    def can_refuse(self) -> bool:
        """Whether the settings could rule out an option that is put forward."""
        own = self.settings
        shortlisted = own.only is not None and self.model is None
        return bool(own.where or own.veto or own.budget or own.at is not None or shortlisted)

    @property
    def data(self) -> Dataset:
        return self._eligible[0]

    @property
    def ids(self) -> list[str]:
        data, offered = self._eligible
        return [data.items[item] for item in np.flatnonzero(offered)]

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self._eligible[1]))

    def __contains__(self, item: Id) -> bool:
        data, offered = self._eligible
        return (index := data.items.find(as_id(item))) >= 0 and bool(offered[index])

    def find(self, name: Id) -> str:
        """The id of an option, given that or its title."""
        data, offered = self._eligible
        if not offered[item := find_item(data, name)]:
            raise InputError(f"{quoted(name)} is not one of the room's options.", "item")
        return data.items[item]

    def check_settings(self) -> None:
        """Refuse a wrong setting now, not at the first question."""
        _ = self._eligible
        if limits := cast("Mapping[str, Any]", self.settings.limits):
            self.whole_model.seat(Query(guests=["|"], limits={"|": [*chain(*limits.values())]}))

    def narrowed(self, **settings: Any) -> Query:
        """The room's query with these settings, none of which lets in what it rules out."""
        own, given = self.query, Query(**settings)
        limits = {name: [*each] for name, each in (own.limits or {}).items()}
        for name, each in (given.limits or {}).items():
            limits.setdefault(name, []).extend(each)
        return replace(
            replace(own, **settings),
            where=[*(own.where or ()), *(given.where or ())],
            veto=[*(own.veto or ()), *(given.veto or ())] or None,
            only=own.only if given.only is None else [*map(self.find, given.only)],
            limits=limits,
        )

    @cached_property
    def _eligible(self) -> tuple[Dataset, Bools]:
        """The data, and which of its items would be eligible for a stranger."""
        model = self.whole_model
        if self.settings is NO_SETTINGS:
            return (data := model.data), np.ones(len(data.items), dtype=np.bool_)
        case = model.seat(replace(self.query, limits=None, guests=["|"]))[0]
        return case.data, eligible_items(case.preferences, case.batch, case.rules)[0]


def is_id(value: object) -> bool:
    """NaN is how a frame spells a blank."""
    if isinstance(value, numbers.Real):
        return not isinstance(value, bool) and math.isfinite(value)
    return isinstance(value, str) and bool(as_id(value))
