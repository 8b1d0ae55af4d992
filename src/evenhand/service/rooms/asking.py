"""From a stored room to the asking engine, which is built anew for each request.

Nothing is kept between requests, so a restart, another replica, a refit or an erasure needs no
handling of its own.
"""

from contextlib import suppress

from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.recommender.remembering import Remembering
from evenhand.recommender.room import Room
from evenhand.service.rooms.records import Member, RoomRecord


def engine_name(member: Member) -> str:
    """A guest goes by their seat, so that no name that they type can be mistaken for a person."""
    return member.person or f"|{member.seat}"


class Asking:
    """A stored room and its engine. Edit the record before the engine is first used, or both."""

    def __init__(self, model: Remembering, room: RoomRecord) -> None:
        self.model, self.room = model, room

    @cached_property
    def engine(self) -> Room:
        room, setup = self.room, self.room.setup
        if setup.options is None:
            engine = self.model.room(questions=setup.questions, seed=room.seed, **setup.query)
        else:
            engine = Room(setup.options, questions=setup.questions, seed=room.seed)
        for title in room.added:
            engine.add(title)
        for member in room.members:
            name = engine_name(member)
            engine.join(name, guest=member.person is None, balance=member.balance)
            for item, value in member.answers.items():
                # The item may have left the catalogue since it was answered.
                with suppress(InputError):
                    engine.answer(name, item, value)
        return engine

    def ask(self, member: Member) -> None:
        """Give the member a question, unless they have one.

        A question stands until it is answered. If it moved with the others' answers, a reload would
        change the card, and watching it would tell what they had said.
        """
        member.waiting = [item for item in member.waiting if item in self.engine]
        if not member.waiting and (item := self.engine.question(engine_name(member))) is not None:
            member.waiting.append(item)

    def refresh(self) -> None:
        """Call after any change to the members, the options or the answers."""
        self.room.settled = bool(self.room.members) and self.engine.settled
