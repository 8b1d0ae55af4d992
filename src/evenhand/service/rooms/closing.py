"""Closing a room, and what may then leave it: the choice, and answers that their owner keeps."""

import time
from contextlib import suppress

import sqlalchemy as sa

from evenhand.core.errors import InputError, quoted
from evenhand.ledger.errors import ConflictError, NotFoundError
from evenhand.ledger.records import Choice
from evenhand.ledger.transaction import Transaction
from evenhand.recommender.remembering import Remembering
from evenhand.service.rooms.asking import Asking, engine_name
from evenhand.service.rooms.cards import cards_of
from evenhand.service.rooms.reasons import reasons_for
from evenhand.service.rooms.records import MemberRecord, RoomRecord
from evenhand.service.rooms.replies import Card
from evenhand.service.rooms.store import RoomChange
from evenhand.service.rooms.turns import balance_of, write_turns
from evenhand.service.state import Service

_SHOWN = 3
"""The pick and two runners-up."""


def close(service: Service, model: Remembering, room: RoomRecord) -> None:
    """Decide, once and for good."""
    if room.closed:
        return
    if not room.members:
        raise ConflictError("Nobody has joined yet, so there is nobody to choose for.")
    for member in room.members:
        # The room before this one may have been recorded since they joined.
        member.balance = balance_of(model, room, member)
    engine, card = Asking(model, room).engine, cards_of(service, model, room)
    # One at a time: a list of three is chosen to be fair as a whole, and only one of them is used.
    decision = engine.decide()
    picks = list(decision.items)
    while 0 < len(picks) < _SHOWN and (more := engine.decide(veto=[p.item for p in picks]).items):
        picks += more
    answering = [m for m in room.members if any(value != "skip" for value in m.answers.values())]
    reasons = reasons_for(picks, len(answering), bool(decision.turn))
    room.result = [{**card(p.item), "reason": why} for p, why in zip(picks, reasons, strict=True)]
    shares = {pick.item: engine.satisfaction(pick.item) for pick in picks}
    for member in room.members:
        member.waiting = []
    # Someone who said nothing cannot be said to have given way.
    for member in answering:
        member.satisfaction = {item: shares[item][engine_name(member)] for item in shares}


def record(change: RoomChange, item: str | None) -> None:
    """Record what the group went with, in place of any earlier word. None takes it back."""
    room = change.room
    if item is not None and item not in [pick["item"] for pick in result_of(room)]:
        raise InputError(f"{quoted(item)} is neither the pick nor a runner-up.", setting="item")
    if item == room.chosen:
        return
    room.chosen = item
    people = [member.person for member in room.members if member.person]

    def write_ledger(connection: sa.Connection) -> None:
        write = Transaction.begin(connection)
        if room.ledger_choice is not None:
            # The operator may have taken it back already.
            with suppress(NotFoundError):
                write.undo(room.ledger_choice)
        room.ledger_choice = None
        if item is not None and people:
            # No satisfaction goes with it: the operator could work the answers out from that.
            choice = Choice(item, {}, int(time.time()), False, dict.fromkeys(people))
            room.ledger_choice = write.add_choice(choice)

    if people or room.ledger_choice is not None:
        change.writes.append(write_ledger)
    change.writes.append(lambda connection: write_turns(connection, room))


def result_of(room: RoomRecord) -> list[Card]:
    if room.result is None:
        raise ConflictError("This room is still open. Close it first.")
    return room.result


def ratings_of(model: Remembering, room: RoomRecord, member: MemberRecord) -> dict[str, float]:
    """A person's answers about the catalogue's items, on the data's scale of ratings."""
    if member.person is None or room.setup.options is not None:
        return {}
    data = model.data
    low, high = data.scale.low, data.scale.high
    return {
        item: low + (value - 1) / 4 * (high - low)
        for item, value in member.answers.items()
        if isinstance(value, int) and data.kind == "rating" and item in data.items
    }


def keep(model: Remembering, room: RoomRecord, member: MemberRecord) -> int:
    """Add a person's answers to their history, and count them."""
    result_of(room)
    ratings = ratings_of(model, room, member)
    if member.person is None or not ratings:
        raise ConflictError(
            "There is nothing to keep. Answers become ratings only for someone who joined with a "
            "personal key, and only for the items of a catalogue that is rated."
        )
    if not member.kept:
        context = room.setup.query.get("context")
        model.rate(member.person, ratings, context=context, key=f"room {member.key_hash}")
        member.kept = True
    return len(ratings)
