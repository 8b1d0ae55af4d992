"""The ledger: every read and write. It knows nothing of models."""

import hashlib
import numbers
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple, Self

import sqlalchemy as sa

from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.ids import as_id
from evenhand.ledger import queries, room_tables, schema
from evenhand.ledger.database import Database
from evenhand.ledger.errors import NotFoundError, RepeatError
from evenhand.ledger.export import export_table
from evenhand.ledger.limits import LARGEST_ID as LARGEST_ID
from evenhand.ledger.limits import LONGEST_KEY as LONGEST_KEY
from evenhand.ledger.records import (
    KEY_PREFIX,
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
from evenhand.ledger.state import Head, State
from evenhand.ledger.transaction import Transaction, key_hash

REPEAT_SECONDS = 600
"""Within this time, the same item for the same people may be one choice recorded twice."""
_SKETCHES_KEPT = 8


class Contents(NamedTuple):
    """Everything that a refit reads, all at one revision."""

    state: State
    ratings: list[Rating]
    choices: list[Choice]


class Ledger:
    """Where choices, ratings, people, items and groups are recorded after a fit.

    Threads, processes and replicas may share one. Nothing is created until the first write. Use
    it through `Model.remembering`, and close it, or use it in a `with` block, when done.

    Args:
        where: A SQLite file's path, or a URL such as `postgresql://user@host/database`.

    Raises:
        InputError: If `where` is neither.

    Examples:
        >>> import evenhand as eh, tempfile
        >>> with tempfile.TemporaryDirectory() as folder, eh.Ledger(f"{folder}/home.db") as ledger:
        ...     _ = eh.fit(eh.sample()).remembering(ledger).choose(["ana", "bo"], "Cup Final")
        ...     ledger.people()
        ['ana', 'bo']
    """

    def __init__(self, where: str | os.PathLike[str]) -> None:
        self.database = Database(where)
        self._state = State()

    def people(self) -> list[str]:
        """List the people whom an entry names.

        Returns:
            Their ids, sorted.
        """
        return sorted(self.state().people)

    def choices(
        self, member: str | None = None, *, before: int | None = None, limit: int | None = None
    ) -> list[Choice]:
        """List recorded choices.

        Args:
            member: Only those that this person was part of.
            before: Only those with a lower id.
            limit: At most this many.

        Returns:
            The choices, newest first.
        """
        if not self.database.exists() or not (member is None or storable(as_id(member))):
            return []
        page = sa.select(seats.c.choice).distinct()
        if member is not None:
            page = queries.attended_by([as_id(member)])
        page = page.where(seats.c.choice < (LARGEST_ID if before is None else before))
        page = page.order_by(seats.c.choice.desc()).limit(limit).correlate(None)
        with self.database.reading() as connection:
            return queries.read_choices(connection, schema.choices.c.id.in_(page))[::-1]

    def choice(self, number: int) -> Choice:
        """Look a choice up.

        Args:
            number: Its id.

        Returns:
            The choice.

        Raises:
            NotFoundError: If there is none with that id.
        """
        if not self.database.exists():
            raise NotFoundError(f"The ledger has no choice {number}.")
        with self.database.reading() as connection:
            return queries.read_choice(connection, number)

    def ratings(self) -> list[Rating]:
        """List the recorded feedback.

        Returns:
            Every entry in the order of recording, with replaced ones and withdrawals.
        """
        if not self.database.exists():
            return []
        with self.database.reading() as connection:
            return queries.read_ratings(connection)

    def report(
        self, choice: int, member: str, satisfaction: float, retry: Retry | None = None
    ) -> Choice:
        """Record a member's own word on a choice, which replaces the prediction.

        Args:
            choice: The choice's id.
            member: Who speaks.
            satisfaction: From 0 to 1.
            retry: Makes a repeat of this call record nothing.

        Returns:
            The choice as it now stands.

        Raises:
            NotFoundError: If there is no such choice, or the member was not part of it.
        """
        if not isinstance(satisfaction, numbers.Real) or not 0 <= satisfaction <= 1:
            raise InputError(f"Satisfaction is a number from 0 to 1, not {quoted(satisfaction)}.")
        self.choice(choice)
        with self.writing() as write:
            if not write.receipt(retry):
                write.report(choice, as_id(member), satisfaction)
                # Under the choice's number, so that undoing or erasing voids it with the choice's.
                write.keep_receipt(retry, choice)
        return self.choice(choice)

    def undo(self, number: int) -> Choice:
        """Remove a choice.

        Args:
            number: Its id.

        Returns:
            The choice that was removed.

        Raises:
            NotFoundError: If there is none with that id.
        """
        self.choice(number)
        with self.writing() as write:
            return write.undo(number)

    def erase(self, member: str) -> dict[str, int]:
        """Remove a person for good, whether or not the ledger has anything on them.

        Args:
            member: Their id, which every model that uses this ledger then treats as unknown.

        Returns:
            How many `choices` they were taken out of, and how many `ratings` were deleted.
        """
        check_storable(name := as_id(member))
        with self.writing() as write:
            removed = write.erase(name)
        self._state = State()
        self.database.scrub()
        return removed

    def export(self, path: str | os.PathLike[str], table: str = "choices") -> int:
        """Write a table that `read` can read.

        Args:
            path: A `.csv` or `.parquet` file, which is replaced whole or not at all.
            table: `choices`, or `feedback` for the ratings that stand.

        Returns:
            The number of rows.

        Raises:
            InputError: If that kind of file cannot hold the ids unchanged.
        """
        if table not in ("choices", "feedback"):
            raise InputError(f"A ledger exports choices or feedback, not {quoted(table)}.", "table")
        rows = self.choices()[::-1] if table == "choices" else self.ratings()
        return export_table(table, rows, path, self.database.path)

    def key_owner(self, key: str) -> str | None:
        """Find whose personal key this is.

        Args:
            key: What `Remembering.add_key` returned.

        Returns:
            The person's id, or None if the key is unknown or revoked.
        """
        if not key.startswith(KEY_PREFIX) or not self.database.exists():
            return None
        with self.database.reading() as connection:
            owner = sa.select(schema.keys.c.member).where(schema.keys.c.hash == key_hash(key))
            return connection.scalar(owner)  # type: ignore[no-any-return]

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        self.database.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Ledger({self.database.path or self.database.engine.name})"

    # What follows serves models, and is no part of the public interface.
    def state(self) -> State:
        """The ledger now. The database is asked on every call."""
        state = self._state
        if not self.database.exists():
            return state
        with self.database.reading() as connection:
            if Head.read(connection) == state.head:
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
