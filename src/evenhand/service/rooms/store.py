"""Rooms in the ledger's database.

A change is worked out with no database lock held, and saved only if the room's revision has not
moved. If another replica moved it, the change is worked out again.
"""

import json
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import sqlalchemy as sa

from evenhand.ledger.database import Database
from evenhand.ledger.errors import LedgerUnavailableError, NotFoundError
from evenhand.ledger.room_tables import room_members, room_turns, rooms
from evenhand.service.rooms import keys, limits
from evenhand.service.rooms.records import MemberRecord, RoomRecord, Setup

Returned = TypeVar("Returned")
Write = Callable[[sa.Connection], object]

_ATTEMPTS = 50
_ROOM_COLUMNS = ("id", "revision", "series", "host_hash", "owner", "expires")
_MEMBER_COLUMNS = ("seat", "key_hash", "person")

# Built once, as every answer runs them.
_LIVE = rooms.c.content.is_not(None) & (rooms.c.expires > sa.bindparam("now"))
_LOAD = (
    sa.select(
        *rooms.c[(*_ROOM_COLUMNS, "content")],
        *room_members.c[_MEMBER_COLUMNS],
        room_members.c.content.label("member"),
    )
    .outerjoin_from(rooms, room_members)
    .where(rooms.c.id == sa.bindparam("room"), _LIVE)
    .order_by(room_members.c.seat)
)
_SAVE_ROOM = rooms.update().where(
    rooms.c.id == sa.bindparam("room"), rooms.c.revision == sa.bindparam("loaded")
)
_SAVE_MEMBER = room_members.update().where(
    room_members.c.room == sa.bindparam("in_room"), room_members.c.seat == sa.bindparam("at_seat")
)


class OvertakenError(Exception):
    """The room changed between loading and saving."""


@dataclass
class RoomChange:
    """A room to edit in place. What differs afterwards is saved in one transaction."""

    room: RoomRecord
    writes: list[Write] = field(default_factory=list)
    """Run first in that transaction. They may edit the room further."""


def no_such_room() -> NotFoundError:
    return NotFoundError("There is no such room. It may have expired, or been deleted.")


class RoomStore:
    def __init__(self, database: Database, saved: Callable[[RoomRecord], None]) -> None:
        self.database, self._saved = database, saved
        # Within one process, changes to a room queue, and so never overtake one another.
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._locks_lock = threading.Lock()

    def load(self, room_id: str) -> RoomRecord:
        return self._load(room_id)[0]

    def change(self, room_id: str, edit: Callable[[RoomChange], Returned]) -> Returned:
        """Apply `edit`, which may run more than once. Nothing is written if it changes nothing."""
        with self._locks_lock:
            lock = self._locks.setdefault(room_id, threading.Lock())
        with lock:
            for _ in range(_ATTEMPTS):
                room, content, members = self._load(room_id)
                change = RoomChange(room)
                returned = edit(change)
                try:
                    self._save(change, content, members)
                except OvertakenError:
                    continue
                return returned
        raise LedgerUnavailableError("A room is changing too fast for this write to land.")

    def revisions(self, room_ids: Collection[str]) -> dict[str, int]:
        """Of those rooms that still exist."""
        query = sa.select(rooms.c.id, rooms.c.revision).where(rooms.c.id.in_(room_ids), _LIVE)
        with self.database.reading() as connection:
            return {row.id: row.revision for row in connection.execute(query, {"now": _now()})}

    def row(self, condition: sa.ColumnElement[bool]) -> sa.Row[Any] | None:
        """A room's own row, which outlasts the room while its series has turns to carry over."""
        with self.database.reading() as connection:
            return connection.execute(sa.select(rooms).where(condition)).first()

    def delete(self, room_id: str) -> None:
        with self.database.writing() as connection:
            connection.execute(_touch(rooms.c.id == room_id))
            connection.execute(room_turns.delete().where(room_turns.c.room == room_id))
            connection.execute(room_members.delete().where(room_members.c.room == room_id))
            connection.execute(rooms.delete().where(rooms.c.id == room_id))

    def expire(self) -> None:
        """Delete the rooms and turns whose time is up."""
        due = rooms.c.expires <= _now()
        stale = room_turns.c.time <= _now() - limits.TURN_SECONDS
        with self.database.reading() as connection:
            if not connection.scalar(sa.select(sa.exists().where(due) | sa.exists().where(stale))):
                return
        with self.database.writing() as connection:
            run = connection.execute
            run(_touch(due))
            run(room_turns.delete().where(stale))
            emptied = room_members.c.room.in_(sa.select(rooms.c.id).where(due))
            run(room_members.delete().where(emptied))
            has_turns = rooms.c.series.in_(sa.select(room_turns.c.series))
            later = rooms.c.expires + limits.TURN_SECONDS
            stubs = rooms.update().where(due, rooms.c.content.is_not(None), has_turns)
            run(stubs.values(content=None, request_hash=None, expires=later))
            run(rooms.delete().where(due))

    def _load(self, room_id: str) -> tuple[RoomRecord, str, dict[int, str]]:
        """The room, with its own and its members' JSON as stored. One statement reads it all."""
        if not keys.is_room_id(room_id):
            raise no_such_room()
        with self.database.reading() as connection:
            rows = connection.execute(_LOAD, {"room": room_id, "now": _now()}).all()
        if not rows:
            raise no_such_room()
        first, seated = rows[0], [row for row in rows if row.seat is not None]
        content = json.loads(first.content)
        content["setup"] = Setup(**content["setup"], title=content.pop("title"))
        members = [
            MemberRecord(r.seat, r.key_hash, r.person, **json.loads(r.member)) for r in seated
        ]
        columns = dict(zip(_ROOM_COLUMNS, first, strict=False))
        room = RoomRecord(**columns, **content, members=members)
        return room, first.content, {row.seat: row.member for row in seated}

    def _save(self, change: RoomChange, content: str, stored: dict[int, str]) -> None:
        room = change.room
        members = {member.seat: _json(member, *_MEMBER_COLUMNS) for member in room.members}
        if not change.writes and members == stored and _content(room) == content:
            return
        with self.database.writing() as connection:
            run = connection.execute
            for write in change.writes:
                write(connection)
            values = {"revision": room.revision + 1, "content": _content(room)}
            if not run(_SAVE_ROOM, {"room": room.id, "loaded": room.revision, **values}).rowcount:
                raise OvertakenError
            for member in room.members:
                written = {"content": members[member.seat]}
                if member.seat not in stored:
                    columns = {name: getattr(member, name) for name in _MEMBER_COLUMNS}
                    run(room_members.insert(), {"room": room.id, **columns, **written})
                elif members[member.seat] != stored[member.seat]:
                    run(_SAVE_MEMBER, {"in_room": room.id, "at_seat": member.seat, **written})
            if left := stored.keys() - members.keys():
                gone = room_members.c.room == room.id, room_members.c.seat.in_(left)
                run(room_members.delete().where(*gone))
        room.revision += 1
        self._saved(room)


def insert_room(connection: sa.Connection, room: RoomRecord, request_hash: str | None) -> None:
    columns = {name: getattr(room, name) for name in _ROOM_COLUMNS}
    values = {**columns, "request_hash": request_hash, "content": _content(room)}
    connection.execute(rooms.insert(), values)


def count_rooms(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> int:
    """Those that have not expired."""
    query = sa.select(sa.func.count()).select_from(rooms).where(_LIVE, *conditions)
    return int(connection.execute(query, {"now": _now()}).scalar_one())


def _touch(condition: sa.ColumnElement[bool]) -> sa.Update:
    """Lock these rooms' rows, and overtake any change to them that is under way."""
    return rooms.update().where(condition).values(revision=rooms.c.revision + 1)


def _content(room: RoomRecord) -> str:
    setup = dict(vars(room.setup))
    return _json(room, *_ROOM_COLUMNS, "members", title=setup.pop("title"), setup=setup)


def _json(record: object, *omitted: str, **replaced: object) -> str:
    fields = {name: value for name, value in vars(record).items() if name not in omitted}
    return json.dumps(fields | replaced, separators=(",", ":"))


def _now() -> int:
    return int(time.time())
