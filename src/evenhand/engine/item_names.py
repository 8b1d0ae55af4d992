"""Find the items that a query names, and refuse a name that it would be harmful to pass over."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.conditions import find_column, item_columns
from evenhand.core.contexts import folded
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.ids import as_id
from evenhand.core.words import some
from evenhand.engine.query import Id

_SERIAL = re.compile(r"[0-9a-f][0-9a-f-]{7,}|\d+")
_CONDITION = re.compile(r"\s*([^<>=!]+?)\s*(?:[<>]=?|!?==?)")
_SAMPLED_IDS = 200
_MOST_UNKNOWN = 100
"""Each unknown name is compared with every title, so past this many they are all refused."""


def find_item(data: Dataset, name: Id) -> int:
    """An item by id or by title."""
    if (item := data.find_item(as_id(name))) < 0:
        raise InputError(f"{data.name} has no item {quoted(name)}.{_near(data, as_id(name))}")
    return item


def find_items(
    data: Dataset, names: Iterable[Id] | None, field: str, notices: list[str]
) -> Ints | None:
    """The items of `only` or `veto`. A name that could be a newer item's id gets a notice."""
    if names is None:
        return None
    found = {name: data.find_item(name) for name in map(str, names)}
    if unknown := [name for name, item in found.items() if item < 0]:
        role = "veto" if field == "veto" else "shortlist"
        if field == "veto":  # A typo would leave in the very item that it was meant to rule out.
            reject_typos(data, unknown, role)
        notices.append(f"Unknown item in the {role}, ignored: {some(map(quoted, unknown))}.")
    return np.array([item for item in found.values() if item >= 0], dtype=np.int32)


def reject_typos(data: Dataset, names: Iterable[str], verb: str) -> None:
    """Refuse every unknown name but one that could be the id of an item newer than the model."""
    field = "veto" if verb == "veto" else "only"
    patterns = Counter(_SERIAL.sub("#", name) for name in islice(data.items, _SAMPLED_IDS))
    numbered = {pattern for pattern, count in patterns.items() if count > 1}
    serial = numbered | {pattern for pattern in patterns if "#" in pattern and " " not in pattern}
    worded = [
        name
        for name in names
        if data.find_item(name) < 0
        and (_SERIAL.sub("#", name) not in serial or name.lstrip("0") in data.items)
    ]
    if len(worded) > _MOST_UNKNOWN:
        raise InputError(f"{data.name} lacks {len(worded):,} of the items to {verb}.", field)
    all_numbered = bool(patterns) and len(numbered) == len(patterns)
    for name in worded:
        hint = _as_condition(data, name) or _as_list(data, name) or _near(data, name)
        if hint or all_numbered:
            raise InputError(f"{data.name} has no item {quoted(name)} to {verb}.{hint}", field)


def _as_condition(data: Dataset, name: str) -> str:
    written = _CONDITION.match(name)
    columns = (find_column(data, attribute) for attribute in item_columns(data))
    if written or any(column and folded(name) in column.codes for column in columns):
        return f" To go by an attribute, give a condition with {setting('where')}."
    return ""


def _as_list(data: Dataset, name: str) -> str:
    parts = re.split("[,;|]", name)
    several = len(parts) > 1 and any(data.find_item(part.strip()) >= 0 for part in parts)
    return " Name each item on its own." if several else ""


def _near(data: Dataset, name: str) -> str:
    """Suggest the items that are spelled nearly so, that hold these words, or share this title."""
    labels, key = [*data.items, *filter(None, data.titles)], name.casefold()
    twins = [
        data.items[i] for i, title in enumerate(data.titles) if (title or "").casefold() == key
    ]
    if len(twins) > 1:
        return f" That is the title of {some(map(quoted, twins))}. Give the id."
    holding = (label for label in labels if len(key) > 2 and key in label.casefold())
    return did_you_mean(name, holding, cutoff=0) or did_you_mean(name, labels)
