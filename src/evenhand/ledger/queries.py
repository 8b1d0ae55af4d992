"""Rows to records. Each query is one statement, so it sees a whole write or none of it."""

import json
import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from evenhand.ledger import standings
from evenhand.ledger.errors import ConflictError, NotFoundError
from evenhand.ledger.limits import LARGEST_ID
from evenhand.ledger.records import BalanceDict, Choice, Rating, Record, Retry, written_time
from evenhand.ledger.schema import choices, feedback, receipts, seats

HISTORY_POINTS = 100
REVISIONS_AT_ONCE = 1_000
_DECIMALS = 9

_NAMES = sa.bindparam("names", type_=sa.Text, expanding=True)
_SPAN = sa.bindparam("first", type_=sa.BigInteger), sa.bindparam("last", type_=sa.BigInteger)
_RATINGS = sa.select(*(feedback.c[name] for name in Rating._fields)).order_by(
    feedback.c.revision, feedback.c.place
)
_NEW_RATINGS = _RATINGS.where(feedback.c.member.in_(_NAMES), feedback.c.revision.between(*_SPAN))
_NEWLY_CHOSEN = (
    sa.select(seats.c.member, choices.c.item, sa.func.count(seats.c.predicted))
    .join_from(seats, choices)
    .where(seats.c.member.in_(_NAMES), seats.c.choice.between(*_SPAN))
    .group_by(seats.c.member, choices.c.item)
)


def attended_by(names: list[str]) -> sa.Select[Any]:
    return sa.select(seats.c.choice).where(seats.c.member.in_(names)).correlate(None)


def read_choices(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Choice]:
    """Oldest first."""
    query = sa.select(choices, seats.c.member, seats.c.predicted, seats.c.reported).join(seats)
    rows = connection.execute(query.where(*conditions).order_by(choices.c.id)).all()
    found = []
    for (number, item, context, time, timed), group in groupby(rows, key=lambda row: row[:5]):
        present = sorted(row[5:] for row in group)
        predicted = {member: share for member, share, _ in present}
        reported = {member: share for member, _, share in present if share is not None}
        found.append(Choice(item, _context(context), time, timed, predicted, reported, number))
    return found


def read_choice(connection: sa.Connection, number: int) -> Choice:
    for found in read_choices(connection, choices.c.id == min(max(number, 0), LARGEST_ID)):
        return found
    raise NotFoundError(f"The ledger has no choice {number}.")


def read_ratings(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool], limit: int | None = None
) -> list[Rating]:
    """In the order of recording."""
    return _ratings(connection.execute(_RATINGS.where(*conditions).limit(limit)))


def read_on(connection: sa.Connection, records: list[Record], revision: int) -> list[Record]:
    """Bring records that stand at one revision up to a later one, reading only what lies between.

    What did not change keeps its identity, so that work derived from it can be kept too.
    """
    names = [record.name for record in records]
    asked = {"names": names, "first": records[0].revision + 1, "last": revision}
    chosen: dict[str, dict[str, bool]] = {name: {} for name in names}
    for name, item, predictions in connection.execute(_NEWLY_CHOSEN, asked):
        chosen[name][item] = predictions > 0
    rated: dict[str, list[Rating]] = {name: [] for name in names}
    for rating in _ratings(connection.execute(_NEW_RATINGS, asked)):
        rated[rating.member].append(rating)
    latest = standings.latest(connection, names)

    def advanced(old: Record) -> Record:
        new = {item: by for item, by in chosen[old.name].items() if item not in old.chosen}
        return replace(
            old,
            revision=revision,
            standing=latest[old.name],
            chosen={**old.chosen, **new} if new else old.chosen,
            ratings=(*old.ratings, *rated[old.name]) if rated[old.name] else old.ratings,
        )

    return list(map(advanced, records))


def read_balance(connection: sa.Connection | None, record: Record) -> BalanceDict:
    """The balance now, and after each of the last choices."""
    query = (
        sa.select(seats.c.choice, choices.c.time, seats.c.balance)
        .join_from(seats, choices)
        .where(seats.c.member == record.name, seats.c.choice <= record.revision)
        .order_by(seats.c.choice.desc())
        .limit(HISTORY_POINTS)
    )
    now = record.standing
    rows = connection.execute(query).all() if connection is not None and now.choices else []
    return {
        "member": record.name,
        "balance": _rounded(now.balance),
        "choices": now.choices,
        "satisfaction": None if math.isnan(now.mean) else _rounded(now.mean),
        "history": [
            {"choice": choice, "time": written_time(time), "balance": _rounded(balance)}
            for choice, time, balance in reversed(rows)
        ],
    }


def read_receipt(connection: sa.Connection, salt: str, retry: Retry) -> int | None:
    """The number of the write that already served this request, if one did."""
    key, request = retry.hashes(salt)
    found = connection.execute(sa.select(receipts).where(receipts.c.key == key)).first()
    if found is None:
        return None
    if found.request is None:
        raise ConflictError("That key's request was recorded, then undone or a member erased.")
    if found.request != request:
        raise ConflictError("That idempotency key was used for another request. Use a new key.")
    return int(found.revision)


def _ratings(rows: Iterable[Any]) -> list[Rating]:
    return [Rating(name, item, _context(context), *rest) for name, item, context, *rest in rows]


def _context(text: str) -> dict[str, str]:
    return {} if text == "{}" else json.loads(text)


def _rounded(value: float) -> float:
    return round(value, _DECIMALS) + 0.0
