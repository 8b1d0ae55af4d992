"""Turn a query's conditions, limits and list rules into the engine's terms."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from evenhand.core.conditions import check_conditions, require_column
from evenhand.core.cuts import Cut
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, blaming, quoted, setting
from evenhand.engine.query import Query
from evenhand.engine.similarity import Similarity
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.list_rules import Budget, Cap, ListRules


def resolve_limits(
    data: Dataset, limits: Mapping[str, Iterable[str]] | None, find_user: Callable[[str], int]
) -> dict[int, tuple[Cut, ...]]:
    """The conditions that the query gives on behalf of members, by user."""
    with blaming("limits"):
        return {find_user(n): check_conditions(data, own) for n, own in (limits or {}).items()}


def resolve_list_rules(preferences: Preferences, query: Query, notices: list[str]) -> ListRules:
    """The query's `at_most`, `budget` and `variety`."""
    data, variety = preferences.data, query.variety
    with blaming("at_most"):
        caps = tuple(_cap(data, *pair) for pair in (query.at_most or {}).items())
    with blaming("budget"):
        budgets = tuple(_budget(data, *pair) for pair in (query.budget or {}).items())
    if not isinstance(variety, numbers.Real) or not 0 <= variety <= 1:
        raise InputError(f"{setting('variety')} is a number from 0 to 1, not {quoted(variety)}.")
    if not variety:
        return ListRules(caps, budgets)
    # With a ledger the catalogue changes under one fitted scorer, so it is part of the key.
    key = Similarity, _Identity(data.items), _Identity(data.item_attributes), _Identity(data.titles)
    similarity = preferences.shared.get(key, lambda: Similarity.of(data))
    if not similarity.vectors:
        notices.append("No two items share an attribute or a word, so variety changes nothing.")
        return ListRules(caps, budgets)
    return ListRules(caps, budgets, float(variety), similarity)


class _Identity:
    """A key that is equal for the very same object, and keeps it alive."""

    def __init__(self, held: object) -> None:
        self.held = held

    def __hash__(self) -> int:
        return id(self.held)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.held is self.held


def _cap(data: Dataset, attribute: str, most: Any) -> Cap:
    if not isinstance(most, numbers.Real) or not 1 <= float(most) < 2**31 or most % 1:
        raise InputError(
            f"{setting('at_most')} takes a whole number from 1 up, not {quoted(most)}. "
            f"To allow none, give a condition with {setting('where')}."
        )
    column = require_column(data, attribute)
    return Cap(attribute, int(float(most)), column.offsets, column.values, len(column.labels))


def _budget(data: Dataset, attribute: str, total: Any) -> Budget:
    if not isinstance(total, numbers.Real) or not 0 <= float(total) < math.inf:
        raise InputError(f"{setting('budget')} takes a number from 0 up, not {quoted(total)}.")
    costs = require_column(data, attribute, numeric=True).bounds[1]
    if len(negative := np.flatnonzero(costs < 0)):
        item = quoted(data.label(negative[0]))
        raise InputError(f"A budget needs costs from 0 up, and {item} has a negative {attribute}.")
    return Budget(attribute, float(total), costs)
