"""Who gave way in earlier rooms. A guest is known by their key, within one series of rooms."""

import time

import numpy as np
import sqlalchemy as sa

from evenhand.core.arrays import offsets_of
from evenhand.ledger.room_tables import room_members, room_turns, rooms
from evenhand.recommender.remembering import Remembering
from evenhand.service.rooms.records import MemberRecord, RoomRecord
from evenhand.strategies.sequential import given_way, running_balance


def balance_of(model: Remembering, room: RoomRecord, member: MemberRecord) -> float:
    """The balance to give the engine: positive for someone who has been giving way."""
    theirs, in_ledger = room_turns.c.key_hash == member.key_hash, 0.0
    if member.person is not None:
        theirs = room_turns.c.person == member.person
        # An engine over the catalogue reads the ledger by itself.
        if room.setup.options is not None:
            in_ledger = model.balance([member.person])[0]["balance"]
    query = sa.select(room_turns.c.given_way).where(theirs).order_by(room_turns.c.time)
    with model.ledger.database.reading() as connection:
        shortfalls = np.array([0.0, *connection.scalars(query)])
    return in_ledger + float(running_balance(shortfalls[:, None])[-1, 0])


def is_guest_of_series(model: Remembering, series: str, key_hash: str) -> bool:
    """Whether this key was a guest's in an earlier room of the series."""
    turn = sa.exists().where(
        room_turns.c.series == series,
        room_turns.c.key_hash == key_hash,
        room_turns.c.person.is_(None),
    )
    seat = sa.exists().where(
        room_members.c.room.in_(sa.select(rooms.c.id).where(rooms.c.series == series)),
        room_members.c.key_hash == key_hash,
        room_members.c.person.is_(None),
    )
    with model.ledger.database.reading() as connection:
        return bool(connection.scalar(sa.select(turn | seat)))


def write_turns(connection: sa.Connection, room: RoomRecord) -> None:
    """Replace the room's turns by those of what it has chosen, if anything."""
    connection.execute(room_turns.delete().where(room_turns.c.room == room.id))
    if room.chosen is None or not room.members:
        return
    shares = np.array([m.satisfaction.get(room.chosen) for m in room.members], np.float64)
    shortfalls = given_way(shares, offsets_of([len(shares)]))
    shared = {"room": room.id, "series": room.series, "time": time.time()}
    rows = [
        {**shared, "key_hash": member.key_hash, "person": member.person, "given_way": shortfall}
        for member, shortfall in zip(room.members, shortfalls.tolist(), strict=True)
        if not np.isnan(shortfall)
    ]
    if rows:
        connection.execute(room_turns.insert(), rows)
