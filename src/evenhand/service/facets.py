"""The catalogue's attributes as a page offers them: values to tap, or a range of numbers."""

import re
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from evenhand.core.conditions import ItemColumn, item_columns, require_column
from evenhand.core.dataset import Dataset
from evenhand.service import limits

_SHOWN_OTHERWISE = ("image", "url")
_LONGEST_VALUE = 60
_CONDITION_SYNTAX = re.compile(r"[<>=!|]")


class Facet(TypedDict):
    """Text has `values`, the commonest first. Numbers have `low` and `high`."""

    name: str
    values: NotRequired[list[str]]
    low: NotRequired[float]
    high: NotRequired[float]


def facets_of(data: Dataset) -> list[Facet]:
    """Those with values first. Prose, and attributes that only identify an item, are left out."""
    names = [n for n in item_columns(data) if not _CONDITION_SYNTAX.search(n)]
    found = (_facet(n, require_column(data, n)) for n in names if n not in _SHOWN_OTHERWISE)
    return sorted(filter(None, found), key=lambda facet: ("low" in facet, facet["name"]))


def _facet(name: str, column: ItemColumn) -> Facet | None:
    if column.numeric.sum() > column.present.sum() / 2:
        low, high = (numbers[np.isfinite(numbers)] for numbers in column.bounds)
        return {"name": name, "low": low.min(), "high": high.max()} if len(low) else None
    counts = np.bincount(column.values, minlength=len(column.labels))
    if np.count_nonzero(counts) > limits.FACET_VALUES and counts.max() <= 2:
        return None
    commonest = np.argsort(-counts, kind="stable")[: limits.FACET_VALUES]
    labels = (column.labels[code] for code in commonest if counts[code])
    values = [v for v in labels if len(v) <= _LONGEST_VALUE and not _CONDITION_SYNTAX.search(v)]
    return {"name": name, "values": values} if values else None
