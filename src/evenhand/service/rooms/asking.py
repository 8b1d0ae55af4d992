"""From a stored room to the asking engine, which is built anew for each request.

Nothing is kept between requests, so a restart, another replica, a refit or an erasure needs no
handling of its own.
"""

from contextlib import suppress
from functools import partial

from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.recommender.remembering import Remembering
from evenhand.recommender.room import Room
from evenhand.service.rooms.records import MemberRecord, RoomRecord
from evenhand.service.rooms.rules import query_of


def rehearse(engine: Room) -> None:
    """Use up an engine, so that no member waits for kernels to load or a prior to be learned."""
    engine.join("|", guest=True)
    if (item := engine.question("|")) is not None:
        engine.answer("|", item, 3)
    engine.decide().to_dict()


class Asking:
    """A stored room and its engine. Edit the record before the engine is first used, or both."""

    def __init__(self, model: Remembering, room: RoomRecord) -> None:
        self.model, self.room = model, room

    @cached_property
    def engine(self) -> Room:
        room, setup = self.room, self.room.setup
        build = self.model.room if setup.options is None else partial(Room, setup.options)
        query = query_of(self.model, room)
        query, added = ({"only": ()}, {}) if query is None else (query, room.added)
        engine = build(questions=setup.questions, vetoes=room.vetoes, seed=room.seed, **query)
        # An item may have changed, or left the catalogue, since it was added or answered.
        for item, from_catalogue in added.items():
            if not from_catalogue or item in self.model.data.items:
                with suppress(InputError):
                    engine.add(item)
        for member in room.members:
            name = member.engine_name
            engine.join(name, guest=member.person is None, balance=member.balance)
            for item, value in member.answers.items():
                with suppress(InputError):
                    engine.answer(name, item, value)
        return engine

    def ask(self, member: MemberRecord) -> None:
        """Give the member a question, unless they have one.

        A question stands until it is answered. If it moved with the others' answers, a reload would
        change the card, and watching it would tell what they had said.
        """
        if self.room.closed:
            return
        member.waiting = [item for item in member.waiting if item in self.engine]
        if not member.waiting and (item := self.engine.question(member.engine_name)) is not None:
            member.waiting.append(item)

    def questions_left(self, member: MemberRecord) -> int:
        """The most that the member may still be asked."""
        left = self.engine.questions_left(member.engine_name)
        if self.room.setup.options is None:
            return left
        return max(min(left, len(self.engine.options) - len(member.answers)), 0)

    def refresh(self) -> None:
        """Call after any change to the members, the options or the answers."""
        for member in self.room.members:
            self.ask(member)
        self.room.settled = self.engine.settled
