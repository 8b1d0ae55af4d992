"""Opening a room, by itself or as the next of a series."""

import json
import time
from dataclasses import dataclass, replace
from secrets import randbits
from typing import Any

import sqlalchemy as sa

from evenhand.core.conditions import check_conditions
from evenhand.core.errors import InputError, blaming, setting
from evenhand.engine.item_names import find_item
from evenhand.ledger.errors import ConflictError
from evenhand.ledger.room_tables import rooms
from evenhand.recommender.remembering import Remembering
from evenhand.recommender.room import Room
from evenhand.service.rooms import keys, limits
from evenhand.service.rooms.asking import Asking, rehearse
from evenhand.service.rooms.records import RoomRecord, Setup
from evenhand.service.rooms.replies import too_many
from evenhand.service.rooms.requests import NewRoom
from evenhand.service.rooms.rules import data_of
from evenhand.service.rooms.store import RoomChange, RoomStore, count_rooms, insert_room

_OPENING_LOCK = int.from_bytes(b"eh-rooms")
_AN_HOUR = 3600


@dataclass(frozen=True)
class Hosted:
    room: RoomRecord
    host_key: str


def salt_of(model: Remembering) -> str:
    return model.ledger.state().erased.salt


def host_key_of(model: Remembering, secret: str, room_id: str) -> str:
    return keys.derive(salt_of(model), secret, "host", room_id)


def open_room(
    store: RoomStore,
    model: Remembering,
    setup: Setup,
    secret: str,
    owner: str | None = None,
    series: str | None = None,
    before: Setup | None = None,
) -> Hosted:
    """Open a room. The same `secret` gives the same room and key again, until the room expires."""
    _check_settings(model, setup, before.query if before else {})
    request_hash = _request_hash(model, secret, owner)
    room_id = keys.new_secret()
    room = RoomRecord(
        id=room_id,
        series=series or keys.new_secret(),
        host_hash=keys.hashed(host_key_of(model, secret, room_id)),
        owner=owner,
        expires=int(time.time()) + limits.ROOM_SECONDS,
        setup=setup,
        request=keys.hashed(json.dumps(vars(setup))),
        seed=randbits(31),
    )
    engine = Asking(model, room).engine
    room.vetoes = engine.vetoes
    if not engine.options:
        remedy = "Loosen the conditions" if setup.query else f"Give some {setting('options')}"
        raise InputError(f"There is nothing to choose from. {remedy}.")
    rehearse(engine)
    store.expire()
    with store.database.writing() as connection:
        if connection.dialect.name == "postgresql":
            # Replicas take turns, so that the limits hold and a retry finds the first try.
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_OPENING_LOCK)))
        earlier = connection.scalar(
            sa.select(rooms.c.id).where(rooms.c.request_hash == request_hash)
        )
        if earlier is None:
            _check_space(connection, room)
            insert_room(connection, room, request_hash)
    opened = room if earlier is None else store.load(earlier)
    if opened.request != room.request:
        raise ConflictError("That request already opened a room, with other settings.")
    return Hosted(opened, host_key_of(model, secret, opened.id))


def open_next(
    store: RoomStore, model: Remembering, row: sa.Row[Any], host_key: str, body: NewRoom
) -> Hosted:
    """Open the one room that follows this one, which has closed or expired."""
    before = store.load(row.id) if row.content and row.expires > time.time() else None
    if before and not before.closed:
        raise ConflictError("Close this room before opening the next.")
    carried = carried_over(before) if before else None
    hosted = open_room(store, model, body.setup(carried), host_key, row.owner, row.series, carried)

    def point_to_it(change: RoomChange) -> None:
        change.room.next = hosted.room.id

    if before:
        store.change(before.id, point_to_it)
    return hosted


def open_or_resume(store: RoomStore, model: Remembering, setup: Setup, new: bool) -> Hosted:
    """For the command line: the open room with this setup, else a new one.

    All such rooms of one ledger are a series, so friends who come back keep their turns.
    """
    secret = json.dumps(vars(setup))
    request_hash = _request_hash(model, secret, None)
    store.expire()
    row = store.row(rooms.c.request_hash == request_hash)
    if row and (new or store.load(row.id).closed):
        with store.database.writing() as connection:
            connection.execute(rooms.update().where(rooms.c.id == row.id).values(request_hash=None))
    series = keys.hashed(keys.derive(salt_of(model), "command line", "series"))[:22]
    return open_room(store, model, setup, secret, series=series)


def _request_hash(model: Remembering, secret: str, owner: str | None) -> str:
    return keys.hashed(keys.derive(salt_of(model), secret, "request", owner))


def carried_over(room: RoomRecord) -> Setup:
    """What the next room starts from: the added options too, but not this room's time."""
    options, query = room.setup.options, room.setup.query
    if options is not None:
        options = options | {title: {} for title in room.added}
    return replace(room.setup, options=options, query={n: query[n] for n in query if n != "at"})


def _check_settings(model: Remembering, setup: Setup, carried: dict[str, Any]) -> None:
    """Refuse typos. What is `carried` over from the last room was checked when it was given."""
    query = {name: value for name, value in setup.query.items() if value != carried.get(name)}
    if not query:
        return
    data = data_of(model, setup)
    for name in ("only", "veto"):
        with blaming(name):
            for item in query.get(name, ()):
                find_item(data, item)
    with blaming("limits"):
        check_conditions(data, query.pop("limits", {}).get("anyone", ()))
    if setup.options is None:
        model.room(**query)
    else:
        Room(setup.options, **query)


def _check_space(connection: sa.Connection, room: RoomRecord) -> None:
    theirs = rooms.c.series == room.series
    if room.owner is not None:
        theirs = rooms.c.owner == room.owner
    remedy = "Delete one, or wait until one expires."
    if count_rooms(connection, theirs) >= limits.ROOMS_EACH:
        raise too_many(f"A host has at most {limits.ROOMS_EACH} rooms. {remedy}", _AN_HOUR)
    if count_rooms(connection) >= limits.ROOMS:
        raise too_many(f"The service has its {limits.ROOMS:,} rooms. {remedy}", _AN_HOUR)
