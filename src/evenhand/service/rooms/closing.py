"""Closing a room, and what may then leave it: the choice, and answers that their owner keeps."""

import time
from contextlib import suppress

import numpy as np
import sqlalchemy as sa

from evenhand.core.arrays import Ints
from evenhand.core.errors import InputError, quoted
from evenhand.engine.case import Case
from evenhand.ledger.errors import ConflictError, NotFoundError
from evenhand.ledger.records import Choice
from evenhand.ledger.transaction import Transaction
from evenhand.recommender.remembering import Remembering
from evenhand.service.rooms.asking import Asking
from evenhand.service.rooms.cards import cards_of
from evenhand.service.rooms.reasons import reasons_for
from evenhand.service.rooms.records import MemberRecord, RoomRecord
from evenhand.service.rooms.replies import Card
from evenhand.service.rooms.store import RoomChange
from evenhand.service.rooms.turns import balance_of, write_turns
from evenhand.service.state import Service
from evenhand.strategies.list_rules import grow_within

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
    decision = engine.decide()
    case, best = decision.case, _best_few(decision.case)
    picks = [case.data.items[item] for item in best]
    answering = [m for m in room.members if any(value != "skip" for value in m.answers.values())]
    reasons = reasons_for(case, best, len(answering), bool(decision.turn))
    room.result = [{**card(p), "reason": why} for p, why in zip(picks, reasons, strict=True)]
    shares = {pick: engine.satisfaction(pick) for pick in picks}
    for member in room.members:
        member.waiting = []
    # Someone who said nothing cannot be said to have given way.
    for member in answering:
        member.satisfaction = {item: shares[item][member.engine_name] for item in shares}


def _best_few(case: Case) -> Ints:
    """The pick, then the next best that keep the list rules.

    Each is judged alone. A list of three would be fair as a whole, and only one of them is used.
    """
    if not len(case.listed):
        return case.listed
    scores = case.rules.strategy.gains(case.panel, np.empty((1, 0), np.int32), 1).copy()
    scores[0, case.listed[0]] = np.nanmax(scores) + 1
    slates = grow_within(case.panel, _SHOWN, case.rules.list_rules, lambda *_: scores)
    return slates.items[0, : slates.lengths[0]]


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
