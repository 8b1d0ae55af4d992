"""The reads and writes that a model makes of its ledger. `Ledger` adds those that users call."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import sqlalchemy as sa

from evenhand.core.errors import setting
from evenhand.ledger import queries, room_tables, schema
from evenhand.ledger.database import Database
from evenhand.ledger.errors import RepeatError
from evenhand.ledger.records import (
    BalanceDict,
    Choice,
    Rating,
    Record,
    Retry,
    check_storable,
    storable,
)
from evenhand.ledger.schema import seats, sketches
from evenhand.ledger.standings import batches
from evenhand.ledger.state import HEAD_QUERY, Head, State
from evenhand.ledger.transaction import Transaction

REPEAT_SECONDS = 600
"""Within this time, the same item for the same people may be one choice recorded twice."""
_SKETCHES_KEPT = 8


class Contents(NamedTuple):
    """Everything that a refit reads, all at one revision."""

    state: State
    ratings: list[Rating]
    choices: list[Choice]


class Store:
    def __init__(self, where: str | os.PathLike[str]) -> None:
        self.database = Database(where)
        self._state = State()

    def state(self) -> State:
        """The ledger now. The database is asked on every call."""
        state = self._state
        if not self.database.exists():
            return state
        if self.database.one_row(HEAD_QUERY) == state.head:
            return state
        with self.database.reading(snapshot=True) as connection:
            self._state = state = state.read_on(connection)
        return state

    def records(self, names: Iterable[str], state: State) -> list[Record]:
        """Each person's record; an empty one for someone whom the ledger lacks."""
        return state.records.get(self.database, names, state.revision)

    def balances(self, names: Iterable[str], state: State) -> list[BalanceDict]:
        """Each person's balance, with its recent history."""
        records = self.records(names, state)
        with self.database.reading() if state.revision else nullcontext() as connection:
            return [queries.read_balance(connection, record) for record in records]

    def attended(self, names: Iterable[str], after: int, state: State) -> list[Choice]:
        """The choices since a revision that any of these people were part of, oldest first."""
        found: dict[int, Choice] = {}
        for batch in batches(name for name in names if name in state.records):
            span = seats.c.choice.between(after + 1, state.revision)
            theirs = schema.choices.c.id.in_(queries.attended_by(batch).where(span))
            with self.database.reading() as connection:
                found |= {choice.id: choice for choice in queries.read_choices(connection, theirs)}
        return [found[number] for number in sorted(found)]

    def choice_ids(self) -> list[int]:
        """The id of every choice that has not been undone."""
        with self.database.reading() as connection:
            return list(connection.scalars(sa.select(schema.choices.c.id)))

    def item_ids(self) -> list[str]:
        """Every item that was chosen or rated."""
        named = sa.union(sa.select(schema.choices.c.item), sa.select(schema.feedback.c.item))
        with self.database.reading() as connection:
            return list(connection.scalars(named))

    def holds(self, name: str) -> bool:
        """Whether any entry or room names this person."""
        if not storable(name) or not self.database.exists():
            return False
        with self.database.reading() as connection:
            in_rooms = room_tables.is_in_rooms(connection, name)
        return in_rooms or name in self.state().records

    def contents(self) -> Contents:
        """Everything at one revision, read in short statements that hold no writer up."""
        while True:
            state = self.state()
            ratings, choices = list[Rating](), list[Choice]()
            for first in range(1, state.revision + 1, queries.REVISIONS_AT_ONCE):
                span = first, min(first + queries.REVISIONS_AT_ONCE - 1, state.revision)
                with self.database.reading() as connection:
                    written = schema.feedback.c.revision.between(*span)
                    ratings += queries.read_ratings(connection, written)
                    choices += queries.read_choices(connection, schema.choices.c.id.between(*span))
            # Only an erasure changes older entries in a way that a model cannot make up for.
            if self.state().head.last_erasure == state.head.last_erasure:
                return Contents(state, ratings, choices)

    def receipt(self, retry: Retry | None) -> int | None:
        """The number of the write that already served this request, if one did."""
        if retry is None or not self.database.exists():
            return None
        with self.database.reading() as connection:
            return queries.read_receipt(connection, Head.read(connection).salt, retry)

    @contextmanager
    def writing(
        self, prepared: State | None = None, names: Iterable[str] = ()
    ) -> Iterator[Transaction]:
        """One write. It is refused if one of `names` was erased after it was `prepared`."""
        self.database.create()
        with self.database.writing() as connection:
            write = Transaction.begin(connection)
            if prepared is not None:
                write.refuse_erased(names, prepared.revision)
            yield write

    def add_choice(
        self, choice: Choice, prepared: State, retry: Retry | None = None, repeat: bool = True
    ) -> int:
        """Record a choice, and return its id."""
        check_storable(choice.item, *choice.members)
        with self.writing(prepared, choice.members) as write:
            if number := write.receipt(retry):
                return number
            if not repeat and (earlier := write.recorded_within(REPEAT_SECONDS, choice)):
                raise RepeatError(
                    f"The same people chose this a moment ago, as choice {earlier.id}. "
                    f"If they chose it again, set {setting('repeat', True)}.",
                    earlier,
                )
            write.keep_receipt(retry, write.add_choice(choice))
        return write.revision

    def add_ratings(self, new: list[Rating], prepared: State, retry: Retry | None = None) -> None:
        """Record feedback, all or none of it."""
        check_storable(*(text for rating in new for text in (rating.member, rating.item)))
        with self.writing(prepared, {rating.member for rating in new}) as write:
            if not write.receipt(retry):
                write.add_ratings(new)
                write.keep_receipt(retry, write.revision)

    def sketches(self) -> list[bytes]:
        """What `add_sketch` has kept."""
        with self.database.reading() as connection:
            return list(connection.scalars(sa.select(sketches.c.hashes)))

    def add_sketch(self, hashes: bytes) -> None:
        """Remember a data set that this ledger belongs with, unless it is empty or known."""
        self.database.create()
        if not hashes or hashes in self.sketches():
            return
        digest = hashlib.sha256(hashes).hexdigest()
        newest = sa.select(sketches.c.digest).order_by(sketches.c.revision.desc())
        with self.database.writing() as connection:
            # Waits for the writer's turn, and uses up no choice's number.
            connection.execute(schema.head.update().values(revision=schema.head.c.revision))
            outdated = sketches.c.digest.not_in(newest.limit(_SKETCHES_KEPT - 1).correlate(None))
            connection.execute(sketches.delete().where(outdated | (sketches.c.digest == digest)))
            row = {"digest": digest, "revision": Head.read(connection).revision, "hashes": hashes}
            connection.execute(sketches.insert(), row)
