"""Taking a seat in a room, and giving it up."""

import math
import time
from collections.abc import Sequence
from itertools import count

import sqlalchemy as sa

from evenhand.core.conditions import check_conditions, item_columns
from evenhand.core.errors import InputError, blaming, quoted, setting
from evenhand.engine.query import listed_ids
from evenhand.ledger.errors import ConflictError
from evenhand.ledger.transaction import Transaction
from evenhand.recommender.remembering import Remembering
from evenhand.service.rooms import limits
from evenhand.service.rooms.asking import Asking
from evenhand.service.rooms.records import MemberRecord, RoomRecord, look, one_line
from evenhand.service.rooms.replies import too_many
from evenhand.service.rooms.requests import NewMember
from evenhand.service.rooms.rules import data_of
from evenhand.service.rooms.store import RoomChange
from evenhand.service.rooms.turns import balance_of

_MINUTE = 60


def join(
    change: RoomChange, model: Remembering, key_hash: str, body: NewMember, person: str | None
) -> MemberRecord:
    """Seat a guest with a name, or a person. A key that has a seat already gets that seat."""
    room = change.room
    member = room.member_with(key_hash)
    if member and (body.limits is None or member.limits == list(listed_ids(body.limits))):
        return member
    room.check_open()
    member = member or _seat(change, model, key_hash, body.name, person)
    if body.limits is not None:
        member.limits, member.waiting = _checked_limits(model, room, listed_ids(body.limits)), []
    Asking(model, room).refresh()
    return member


def leave(room: RoomRecord, model: Remembering, seat: int) -> None:
    """Remove a member and their answers, if they are still there."""
    room.members = [member for member in room.members if member.seat != seat]
    if not room.closed:
        Asking(model, room).refresh()


def _checked_limits(model: Remembering, room: RoomRecord, texts: Sequence[str]) -> list[str]:
    data = data_of(model, room.setup)
    if texts and not item_columns(data):
        raise InputError("These options state no facts for a limit to go by. Veto one.", "limits")
    with blaming("limits"):
        check_conditions(data, texts)
    return list(texts)


def _seat(
    change: RoomChange, model: Remembering, key_hash: str, name: str | None, person: str | None
) -> MemberRecord:
    room = change.room
    _count_join(room)
    if person is None:
        name = _guest_name(room, name)
    else:
        name = _make_way_for(room, person)
        change.writes.append(lambda connection: _check_not_erased(connection, person))
    member = MemberRecord(room.seats_given, key_hash, person, name)
    member.balance = balance_of(model, room, member)
    room.seats_given += 1
    room.members.append(member)
    return member


def _count_join(room: RoomRecord) -> None:
    now = time.time()
    if len(room.members) >= limits.MEMBERS:
        raise ConflictError(f"This room is full: it holds {limits.MEMBERS} people.")
    room.joins = [moment for moment in room.joins if moment > now - _MINUTE]
    if len(room.joins) >= limits.JOINS_A_MINUTE:
        wait = math.ceil(room.joins[0] + _MINUTE - now)
        raise too_many(
            f"At most {limits.JOINS_A_MINUTE} people join a room in a minute. "
            f"Try again in {wait} s.",
            wait,
        )
    room.joins.append(now)


def _guest_name(room: RoomRecord, name: str | None) -> str:
    if name is None:
        raise InputError(f"Give a {setting('name')}, or send a personal key.")
    name = one_line(name, "A name", limits.NAME)
    if look(name) in {look(member.name) for member in room.members}:
        raise ConflictError(f"Someone here is already called {quoted(name)}. Add an initial.")
    return name


def _make_way_for(room: RoomRecord, person: str) -> str:
    """Rename a guest who took the person's name."""
    if any(member.person == person for member in room.members):
        # The operator can make a key for anyone, so a second key must not open the same seat.
        raise ConflictError(
            f"{quoted(person)} is already here, with another key. Use that one, or ask the host "
            "to remove the seat."
        )
    taken = {look(member.name) for member in room.members}
    for guest in room.members:
        if guest.person is None and look(guest.name) == look(person):
            names = (f"{guest.name} (guest{f' {n}' if n > 1 else ''})" for n in count(1))
            guest.name = next(name for name in names if look(name) not in taken)
    return person


def _check_not_erased(connection: sa.Connection, person: str) -> None:
    if not Transaction.begin(connection).has_key(person):
        raise ConflictError("That key was revoked meanwhile, so nobody joined.")
