"""The room calls, and the phone page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import segno
from fastapi import Header, Query, Response
from fastapi.responses import FileResponse

from evenhand.core.ids import as_id
from evenhand.ledger.errors import ConflictError, NotFoundError
from evenhand.ledger.records import written_time
from evenhand.ledger.room_tables import rooms
from evenhand.service.calls import Call, Routes
from evenhand.service.facets import facets_of
from evenhand.service.requests import Text
from evenhand.service.rooms import answering, closing, joining, keys, limits, opening, roles, turns
from evenhand.service.rooms.asking import Asking
from evenhand.service.rooms.cards import cards_of
from evenhand.service.rooms.records import MemberRecord
from evenhand.service.rooms.replies import (
    AnswersKept,
    Card,
    Invitation,
    OpenedRoom,
    OwnAnswers,
    RoomDeleted,
    RoomLink,
    RoomOptions,
    RoomQuestion,
    RoomStatus,
    Seat,
    status_of,
)
from evenhand.service.rooms.requests import NewAnswer, NewMember, NewOption, NewRoom, RoomChoice
from evenhand.service.rooms.rules import data_of
from evenhand.service.rooms.store import RoomChange, RoomStore
from evenhand.service.rooms.streams import EventStream, Hub, running

RetryKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=limits.SHORTEST_RETRY_KEY,
        max_length=255,
        description="Random, and secret: a repeat with it is given the same key again.",
    ),
]

PAGE = Path(__file__).parents[1] / "static" / "room" / "index.html"
ROOM = "/v1/rooms/{room}"
SMALL = limits.BODY_BYTES

routes = Routes(lifespan=running)


@routes.get("/room/{room}", who="anyone", schema=False)
async def room_page(call: Call, room: str) -> Response:
    return FileResponse(PAGE)


@routes.post("/v1/rooms", who="person", status=201, body_bytes=limits.OPENING_BODY_BYTES)
def open_room(call: Call, body: NewRoom, retry: RetryKey = None) -> OpenedRoom:
    """Open a room over some options, or over the catalogue."""
    secret = retry or keys.new_secret()
    hosted = opening.open_room(_store(call), call.model, body.setup(), secret, call.person)
    return _opened(call, hosted)


@routes.post(f"{ROOM}/next", who="anyone", status=201, body_bytes=limits.OPENING_BODY_BYTES)
def open_next_room(call: Call, room: str, body: NewRoom | None = None) -> OpenedRoom:
    """Host: open the same friends' next room, in which turns carry over."""
    store = _store(call)
    row = store.row(rooms.c.id == room) if keys.is_room_id(room) else None
    if row is None:
        raise NotFoundError("That room is gone, and left no turns to carry over. Start a new one.")
    if row.host_hash != roles.key_hash_of(call):
        roles.host(call, store.load(room))
    assert call.key
    return _opened(call, opening.open_next(store, call.model, row, call.key, body or NewRoom()))


@routes.get(f"{ROOM}/invitation", who="anyone")
def room_invitation(call: Call, room: str) -> Invitation:
    """Anyone with the link: what they would be joining."""
    status = status_of(record := _store(call).load(room))
    return {
        "title": status["title"],
        "state": status["state"],
        "series": status["series"],
        "catalogue": status["catalogue"],
        "members": len(status["members"]),
        "person": call.person,
        "attributes": facets_of(data_of(call.model, record.setup)),
    }


@routes.post(f"{ROOM}/members", who="anyone", status=201, body_bytes=SMALL)
def join_room(call: Call, room: str, body: NewMember, retry: RetryKey = None) -> Seat:
    """Anyone with the link: join by name, or as oneself by sending a personal key.

    A guest who sends their key from an earlier room of the series keeps it, and their turn.
    """
    key = _key_for_joining(call, room, retry)

    def join(change: RoomChange) -> MemberRecord:
        member = joining.join(change, call.model, keys.hashed(key), body, call.person)
        if key != call.key and not call.person and member.name != as_id(body.name):
            raise ConflictError("That idempotency key was used to join under another name.")
        return member

    member = _store(call).change(room, join)
    return {"key": key, "seat": member.seat, "name": member.name}


@routes.delete(f"{ROOM}/members/{{seat}}", who="anyone")
def remove_room_member(call: Call, room: str, seat: int) -> RoomStatus:
    """Host: remove someone and their answers. Member: leave."""

    def remove(change: RoomChange) -> RoomStatus:
        caller = roles.member_or_host(call, change.room)
        if caller is None or caller.seat != seat:
            roles.host(call, change.room)
            change.room.check_open()
        joining.leave(change.room, call.model, seat)
        return status_of(change.room)

    return _store(call).change(room, remove)


@routes.get(ROOM, who="anyone")
def room_status(call: Call, room: str) -> RoomStatus:
    """Member or host: who is here, whether it has settled and, once closed, the result."""
    record = _store(call).load(room)
    roles.member_or_host(call, record)
    return status_of(record)


@routes.get(f"{ROOM}/events", who="anyone", response_class=EventStream, response_model=None)
def room_events(call: Call, room: str) -> Response:
    """Member or host: the room's status now and after each change, as server-sent events."""
    record = _store(call).load(room)
    roles.member_or_host(call, record)
    return EventStream(call.service.once(Hub), record, roles.key_hash_of(call))


@routes.get(f"{ROOM}/link", who="anyone")
def room_link(call: Call, room: str, host: bool = False) -> RoomLink:
    """Member or host: the link and its QR code. The host may ask for the host's own."""
    (roles.host if host else roles.member_or_host)(call, _store(call).load(room))
    url = link_to(call.base_url_text, room, call.key if host else None)
    return {"url": url, "qr": ["".join(map(str, row)) for row in segno.make_qr(url).matrix]}


@routes.get(f"{ROOM}/question", who="anyone")
def room_question(call: Call, room: str) -> RoomQuestion:
    """Member: the option to answer next. It stays the same until it is answered."""
    return _as_member(call, room, Asking.ask)


@routes.post(f"{ROOM}/answers", who="anyone", body_bytes=SMALL)
def answer_in_room(call: Call, room: str, body: NewAnswer) -> RoomQuestion:
    """Member: answer any option, in place of an earlier answer. Gives the next question."""
    item = as_id(body.item)
    return _as_member(call, room, partial(answering.answer, item=item, value=body.value))


@routes.delete(f"{ROOM}/answers", who="anyone")
def undo_in_room(call: Call, room: str, item: Annotated[Text, Query()]) -> RoomQuestion:
    """Member: take an answer back. That option becomes the next question."""
    return _as_member(call, room, partial(answering.undo, item=as_id(item)))


@routes.get(f"{ROOM}/answers", who="anyone")
def own_answers(call: Call, room: str) -> OwnAnswers:
    """Member: their own answers. No call gives anyone else's."""
    record = _store(call).load(room)
    member, card = roles.member(call, record), cards_of(call.service, call.model, record)
    return {
        "seat": member.seat,
        "answers": [{**card(item), "value": value} for item, value in member.answers.items()],
        "limits": member.limits,
        "can_keep": bool(closing.ratings_of(call.model, record, member)),
        "kept": member.kept,
    }


@routes.get(f"{ROOM}/options", who="anyone")
def room_options(call: Call, room: str) -> RoomOptions:
    """Member or host: the options that were typed or added."""
    record = _store(call).load(room)
    member, engine = roles.member_or_host(call, record), Asking(call.model, record).engine
    card, kept = cards_of(call.service, call.model, record), opening.carried_over(record)
    return {
        "catalogue": record.setup.options is None,
        "options": [card(item) for item in record.listed if item in engine],
        "settings": None if member else {**kept.query, "questions": kept.questions},
    }


@routes.post(f"{ROOM}/options", who="anyone", status=201, body_bytes=SMALL)
def add_room_option(call: Call, room: str, body: NewOption) -> Card:
    """Member or host: add an option. One that is there already is given back."""

    def add(change: RoomChange) -> Card:
        member = roles.member_or_host(call, change.room)
        item = answering.add_option(Asking(call.model, change.room), member, body.title)
        return cards_of(call.service, call.model, change.room)(item)

    return _store(call).change(room, add)


@routes.post(f"{ROOM}/close", who="anyone", body_bytes=SMALL)
def close_room(call: Call, room: str) -> RoomStatus:
    """Host: decide, and show everyone the result. A closed room cannot be reopened."""
    return _as_host(call, room, lambda change: closing.close(call.service, call.model, change.room))


@routes.put(f"{ROOM}/choice", who="anyone", body_bytes=SMALL)
def record_room_choice(call: Call, room: str, body: RoomChoice | None = None) -> RoomStatus:
    """Host: record that the group went with the pick or a runner-up, so that turns carry over."""

    def record(change: RoomChange) -> None:
        if not (result := closing.result_of(change.room)):
            raise ConflictError("Every option was ruled out, so there is nothing to record.")
        given = body.item if body else None
        closing.record(change, result[0]["item"] if given is None else as_id(given))

    return _as_host(call, room, record)


@routes.delete(f"{ROOM}/choice", who="anyone")
def undo_room_choice(call: Call, room: str) -> RoomStatus:
    """Host: take the recorded choice back."""
    return _as_host(call, room, lambda change: closing.record(change, None))


@routes.post(f"{ROOM}/history", who="anyone", status=201, body_bytes=SMALL)
def keep_room_answers(call: Call, room: str) -> AnswersKept:
    """Member who joined with a personal key: turn their answers into ratings."""

    def keep(change: RoomChange) -> int:
        return closing.keep(call.model, change.room, roles.member(call, change.room))

    return {"recorded": _store(call).change(room, keep)}


@routes.delete(ROOM, who="anyone")
def delete_room(call: Call, room: str) -> RoomDeleted:
    """Host or operator: delete the room, its answers and its turns."""
    record = _store(call).load(room)
    if roles.has_room_key(call) or not call.is_operator:
        roles.host(call, record)
    _store(call).delete(room)
    return {"deleted": True}


def link_to(base: str, room: str, host_key: str | None = None) -> str:
    """The host's key follows a #, so that browsers never send it as part of an address."""
    return f"{base}room/{room}" + (f"#host={host_key}" if host_key else "")


def _store(call: Call) -> RoomStore:
    return call.service.once(Hub).store


def _opened(call: Call, hosted: opening.Hosted) -> OpenedRoom:
    room = hosted.room
    return {
        "id": room.id,
        "join_url": link_to(call.base_url_text, room.id),
        "host_key": hosted.host_key,
        "host_url": link_to(call.base_url_text, room.id, hosted.host_key),
        "expires": written_time(room.expires),
    }


def _key_for_joining(call: Call, room_id: str, retry: str | None) -> str:
    room, salt = _store(call).load(room_id), opening.salt_of(call.model)
    if call.key and call.person:
        return keys.derive(salt, call.key, "member", room.id)
    if call.key and roles.has_room_key(call):
        if turns.is_guest_of_series(call.model, room.series, roles.key_hash_of(call)):
            return call.key
    elif call.key and not roles.has_token(call):
        # Seating them as a guest would drop their limits without a word.
        raise roles.refused(call, "That personal key is wrong, or was revoked.")
    return keys.derive(salt, retry or keys.new_secret(), "member", room.id)


def _as_host(call: Call, room: str, edit: Callable[[RoomChange], object]) -> RoomStatus:
    def checked(change: RoomChange) -> RoomStatus:
        roles.host(call, change.room)
        edit(change)
        return status_of(change.room)

    return _store(call).change(room, checked)


def _as_member(
    call: Call, room: str, edit: Callable[[Asking, MemberRecord], object]
) -> RoomQuestion:
    """Make the calling member's change, and give their question after it."""

    def checked(change: RoomChange) -> RoomQuestion:
        member, asking = roles.member(call, change.room), Asking(call.model, change.room)
        edit(asking, member)
        name, card = member.engine_name, cards_of(call.service, call.model, change.room)
        question: RoomQuestion = {
            "item": None,
            "title": None,
            "attributes": {},
            "image": None,
            "left": asking.questions_left(member),
            "vetoes_left": asking.engine.vetoes_left(name),
        }
        return {**question, **card(member.waiting[0])} if member.waiting else question

    return _store(call).change(room, checked)
