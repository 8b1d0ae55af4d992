"""Check an item that a caller gives, and describe one that the data has."""

import math
import numbers
import re
from collections.abc import Mapping
from typing import Any

from evenhand.core.contexts import folded
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted
from evenhand.ledger import limits
from evenhand.ledger.records import (
    Attributes,
    ItemDict,
    Value,
    check_storable,
    is_plain,
    storable,
)

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{0,8}[1-9])?")


def checked_item(name: str, title: object, attributes: object) -> ItemDict:
    check_storable(name)
    if title is not None and not _is_text(title, limits.LONGEST_TITLE):
        raise InputError(
            f"The title of {quoted(name)} is text of at most {limits.LONGEST_TITLE:,} characters.",
            "title",
        )
    given = {} if attributes is None else attributes
    if not isinstance(given, Mapping) or len(given) > limits.MOST_ATTRIBUTES:
        raise InputError(
            f"Give the attributes of {quoted(name)} as at most {limits.MOST_ATTRIBUTES} pairs of "
            "name and value.",
            "attributes",
        )
    checked: Attributes = {}
    for key, value in given.items():
        if not isinstance(key, str) or not storable(key.strip()):
            raise InputError(f"{quoted(key)} cannot be the name of an attribute.", "attributes")
        if value is not None:
            checked[key] = _attribute(name, key, value)
    if len(set(map(folded, checked))) < len(checked):
        raise InputError(f"Two attributes of {quoted(name)} differ only in case.", "attributes")
    return {"item": name, "title": str(title or "").strip() or None, "attributes": checked}


def fitted_item(data: Dataset, item: int) -> ItemDict:
    """The data keeps labels as text, so those that read as numbers are given as numbers."""
    attributes: Attributes = {}
    for name, column in data.item_attributes.items():
        if values := [_value(label) for label in column[item]]:
            attributes[name] = values if len(values) > 1 else values[0]
    return {"item": data.items[item], "title": data.title(item), "attributes": attributes}


def _value(label: str) -> Value:
    if number := _PLAIN_NUMBER.fullmatch(label):
        return float(label) if number[2] else int(label)
    return label


def _attribute(item: str, name: str, given: Any) -> Value | list[Value]:
    def checked(value: object) -> Value:
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, numbers.Integral) and abs(int(value)) <= limits.LARGEST_ID:
            return int(value)
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        if _is_text(value, limits.LONGEST_VALUE):
            return str(value)
        raise InputError(
            f"The attribute {quoted(name)} of {quoted(item)} is a number, text of at most "
            f"{limits.LONGEST_VALUE:,} characters, or a list of up to {limits.MOST_VALUES}.",
            "attributes",
        )

    several = isinstance(given, list | tuple) and len(given) <= limits.MOST_VALUES
    return list(map(checked, given)) if several else checked(given)


def _is_text(value: object, longest: int) -> bool:
    return isinstance(value, str) and len(value) <= longest and is_plain(value)
