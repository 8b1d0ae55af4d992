"""The rooms' tables, and what erasing or exporting a person does with them.

Nothing here raises the ledger's revision: a room's traffic is no reason to refit.
"""

import json
from typing import Any

import sqlalchemy as sa

from evenhand.ledger.schema import metadata

# Every change to a room or its members raises `revision`, on condition that it has not moved.
rooms = sa.Table(
    "evenhand_rooms",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
    # Rooms that were opened one from another share a series, and turns carry over within it.
    sa.Column("series", sa.Text, nullable=False),
    sa.Column("host_hash", sa.Text, nullable=False),
    # A hash of the request that opened the room, by which a retry finds it.
    sa.Column("request_hash", sa.Text, unique=True),
    sa.Column("owner", sa.Text),
    sa.Column("expires", sa.BigInteger, nullable=False),
    # JSON. It is NULL once the room has expired, when the row only lets the host open the next.
    sa.Column("content", sa.Text),
    sa.Index("evenhand_rooms_by_expiry", "expires"),
)

room_members = sa.Table(
    "evenhand_room_members",
    metadata,
    sa.Column("room", sa.Text, sa.ForeignKey(rooms.c.id), primary_key=True),
    sa.Column("seat", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("key_hash", sa.Text, nullable=False),
    sa.Column("person", sa.Text),
    # JSON: the name, the questions and the answers.
    sa.Column("content", sa.Text, nullable=False),
    sa.Index("evenhand_room_members_by_person", "person"),
)

# How far a member gave way at a room's choice. It would betray their answer, so it is kept apart
# from the ledger's seats, which the operator can read.
room_turns = sa.Table(
    "evenhand_room_turns",
    metadata,
    sa.Column("room", sa.Text, primary_key=True),
    sa.Column("key_hash", sa.Text, primary_key=True),
    sa.Column("series", sa.Text, nullable=False),
    sa.Column("person", sa.Text),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("given_way", sa.Double, nullable=False),
    sa.Index("evenhand_room_turns_by_key", "key_hash"),
    sa.Index("evenhand_room_turns_by_person", "person"),
)


def is_in_rooms(connection: sa.Connection, person: str) -> bool:
    """Whether any room holds something about this person."""
    columns = (rooms.c.owner, room_members.c.person, room_turns.c.person)
    held = sa.or_(*(sa.exists().where(column == person) for column in columns))
    return bool(connection.scalar(sa.select(held)))


def erase_from_rooms(connection: sa.Connection, person: str) -> int:
    """Remove a person's seats, answers and turns, and count the seats. The rooms go on."""
    run, theirs = connection.execute, room_members.c.person == person
    joined = rooms.c.id.in_(sa.select(room_members.c.room).where(theirs))
    owned = rooms.c.owner == person
    run(rooms.update().where(joined | owned).values(revision=rooms.c.revision + 1))
    run(rooms.update().where(owned).values(owner=None))
    run(room_turns.delete().where(room_turns.c.person == person))
    return run(room_members.delete().where(theirs)).rowcount


def export_rooms(connection: sa.Connection, person: str) -> list[dict[str, Any]]:
    """The rooms that a person is in, without their answers.

    The operator can export anyone, and can make a key for anyone. So answers are given only to
    the key that made them, by the room's own call.
    """
    seats = sa.select(rooms.c.id, rooms.c.content, room_members.c.content).join(room_members)
    found = connection.execute(seats.where(room_members.c.person == person).order_by("expires"))
    return [
        {
            "room": room,
            "title": json.loads(content)["title"],
            "answered": len(json.loads(member)["answers"]),
        }
        for room, content, member in found
    ]
