"""What was read, as plain values for `check`."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from evenhand.core.dataset import Attribute, Dataset, ExternalVectors
from evenhand.core.ordering import span
from evenhand.data.assembly import LoadedData
from evenhand.tables.table import Table


def summarise(reading: LoadedData) -> dict[str, Any]:
    data = reading.data
    own = data.feedback
    if len(data.members) < len(data.users):
        own = own.take(data.is_member[own.user])
    first, last = span(own.time)
    zone = ZoneInfo(data.contexts.timezone)
    period = () if np.isnan(first) else (first, last)
    return {
        "name": data.name,
        "generated": data.generated,
        "users": len(data.members),
        "community": len(data.users) - len(data.members),
        "users_without_feedback": int(np.sum(np.diff(data.user_offsets) == 0)),
        "items": len(data.items),
        "items_without_feedback": len(data.items)
        - int(np.count_nonzero(np.bincount(data.feedback.item))),
        "feedback": len(own),
        "community_feedback": len(data.feedback) - len(own),
        "kind": data.kind,
        "scale": [data.scale.low, data.scale.high] if data.kind == "rating" else None,
        "likes": int(data.likes(own.value).sum()),
        "period": [datetime.fromtimestamp(t, zone).isoformat(" ", "minutes") for t in period],
        "timezone": data.contexts.timezone,
        "choices": len(data.choices),
        "chosen": int(data.choices.chosen.sum()),
        "seen": len(data.seen.user) if data.seen else 0,
        "wishes": len(data.wishes.user) if data.wishes else 0,
        "external": _external(data),
        "limits": len(data.limits),
        "groups": len(data.named_groups),
        "contexts": _contexts(data),
        "user_attributes": _attributes(data.user_attributes),
        "item_attributes": _attributes(data.item_attributes),
        "tags": len(data.tags.labels) if data.tags else 0,
        "availability": len(data.availability.item) if data.availability else 0,
        "opinions": len(data.opinions.user) if data.opinions else 0,
        "features": list(data.opinions.features) if data.opinions else [],
        "merged": sum(table.merged for table in reading.tables.values()),
        "skipped": sum(table.skipped for table in reading.tables.values()),
        "tables": [_table(name, table) for name, table in reading.tables.items()],
        "unmatched": [doubt._asdict() for doubt in reading.doubts],
        "unread_files": list(reading.recipe.unread),
        "notices": list(data.notices),
    }


def _external(data: Dataset) -> str | None:
    if isinstance(given := data.external, ExternalVectors):
        users, items = (np.count_nonzero(side.any(axis=1)) for side in (given.users, given.items))
        return f"vectors of {given.items.shape[1]} numbers for {users:,} users and {items:,} items"
    if given is None:
        return None
    return f"{len(given.score):,} scores for {len(np.unique(given.user)):,} users"


def _table(name: str, table: Table) -> dict[str, Any]:
    return {
        "table": name,
        "file": table.name,
        "rows": len(table) + table.skipped,
        "merged": table.merged,
        "skipped": table.skipped,
        "columns": table.roles,
        "other_columns": table.used,
        "ignored_columns": table.ignored(),
    }


def _contexts(data: Dataset) -> dict[str, dict[str, int]]:
    """For each value, the feedback rows in it or under it."""
    rows = {}
    for axis, dimension in enumerate(data.contexts.dimensions):
        digits = data.contexts.digits(data.feedback.context, axis)
        own = np.bincount(digits, minlength=len(dimension.values) + 1)
        within = np.zeros_like(own)
        for digit in np.flatnonzero(own):
            within[dimension.climb(int(digit))] += own[digit]
        rows[dimension.name] = dict(zip(dimension.values, within[1:].tolist(), strict=True))
    return rows


def _attributes(attributes: Mapping[str, Attribute]) -> dict[str, dict[str, int]]:
    return {
        name: {"values": len(each.labels), "unknown": int(np.sum(np.diff(each.offsets) == 0))}
        for name, each in attributes.items()
    }
