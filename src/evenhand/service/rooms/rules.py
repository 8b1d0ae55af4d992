"""A room's conditions, limits and list rules, as the engine takes them today.

They are checked for typos when they are given. The catalogue may change afterwards, and a room must
neither jam nor let anything through because the last item with some value has gone.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

from evenhand.core.conditions import find_column, parse_conditions
from evenhand.core.dataset import Dataset
from evenhand.recommender.remembering import Remembering
from evenhand.recommender.room import Room
from evenhand.service.rooms.records import MemberRecord, RoomRecord, Setup

_NO_VALUE = "-1e300"
"""Stands for values that no item has. The engine takes no number for a typo."""


class _UnmeetableError(Exception):
    """No item has the attribute any more, so every item fails."""


def data_of(model: Remembering, setup: Setup) -> Dataset:
    """The items whose attributes a condition may name."""
    return model.data if setup.options is None else Room(setup.options).data


def query_of(model: Remembering, room: RoomRecord) -> dict[str, Any] | None:
    """Keywords for the room's engine, or None if no item can meet them any more."""
    query = dict(room.setup.query)
    if not (query or room.setup.has_facts or any(member.limits for member in room.members)):
        return query
    data = data_of(model, room.setup)
    own = {m.engine_name: [*m.limits, *_standing(model, data, room.setup, m)] for m in room.members}
    # The host's limits hold whoever joins, so they go under a name that no member has.
    own["|"] = query.pop("limits", {}).get("anyone", ())
    query["veto"] = [name for name in query.get("veto", ()) if data.find_item(name) >= 0]
    query["at_most"] = {a: n for a, n in query.get("at_most", {}).items() if find_column(data, a)}
    try:
        query["limits"] = {name: _known(data, texts) for name, texts in own.items() if texts}
        query["where"] = _known(data, query.get("where", ()))
        _known(data, (f"{attribute}>=0" for attribute in query.get("budget", ())))
    except _UnmeetableError:
        return None
    return {name: value for name, value in query.items() if value}


def _standing(model: Remembering, data: Dataset, setup: Setup, member: MemberRecord) -> list[str]:
    """A person's limits on facts that typed options state. Over a catalogue the engine has them."""
    if member.person is None or not setup.has_facts:
        return []
    conditions = parse_conditions(model.data.limits.get(member.person, ()))
    return [str(cut) for cut in conditions if find_column(data, cut.attribute)]


def _known(data: Dataset, texts: Iterable[str]) -> list[str]:
    """Conditions that the same items meet, and that name only values which some item has."""
    known = []
    for cut in parse_conditions(texts):
        column, by_value = find_column(data, cut.attribute), cut.sign in ("=", "!=")
        if column is None or not (by_value or column.numeric.any()):
            raise _UnmeetableError
        kept = [bool(column.named(key, cut.sign)) for key in column.keys(cut)]
        if by_value and not all(kept):
            held = compress(cut.value.split("|"), kept)
            cut = replace(cut, value="|".join(held) or _NO_VALUE)
        known.append(str(cut))
    return known
