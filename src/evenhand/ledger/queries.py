"""Rows to records. Each query is one statement, so it sees a whole write or none of it."""

import json
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from evenhand.ledger.records import Choice, Rating
from evenhand.ledger.schema import choices, ratings, seats


def attended_by(names: list[str]) -> sa.Select[Any]:
    return sa.select(seats.c.choice).where(seats.c.member.in_(names))


def read_choices(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Choice]:
    """Oldest first."""
    query = sa.select(choices, seats.c.member, seats.c.predicted, seats.c.reported).join(seats)
    rows = connection.execute(query.where(*conditions).order_by(choices.c.id)).all()
    found = []
    for (number, item, context, time, timed), group in groupby(rows, key=lambda row: row[:5]):
        present = sorted(row[5:] for row in group)
        predicted = {member: share for member, share, _ in present}
        reported = {member: share for member, _, share in present if share is not None}
        found.append(Choice(item, json.loads(context), time, timed, predicted, reported, number))
    return found


def read_ratings(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Rating]:
    """Oldest first."""
    rows = connection.execute(sa.select(ratings).where(*conditions).order_by(ratings.c.revision))
    return [
        Rating(row.member, row.item, json.loads(row.context), row.time, row.kind, row.value)
        for row in rows
    ]


def write_choice(connection: sa.Connection, choice: Choice) -> None:
    row = {"id": choice.id, "item": choice.item, "time": choice.time, "timed": choice.timed}
    connection.execute(choices.insert(), row | {"context": json.dumps(choice.context)})
    present = [{"member": name, "predicted": share} for name, share in choice.predicted.items()]
    connection.execute(seats.insert().values(choice=choice.id), present)


def write_ratings(connection: sa.Connection, new: list[Rating], revision: int) -> None:
    rows = [vars(rating) | {"context": json.dumps(rating.context)} for rating in new]
    connection.execute(ratings.insert().values(revision=revision), rows)
