"""The ledger: every read and write. It knows nothing of models."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import sqlalchemy as sa

from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id
from evenhand.ledger import queries, schema
from evenhand.ledger.database import Database
from evenhand.ledger.errors import ConflictError, NotFoundError
from evenhand.ledger.records import Choice, Erased, Rating, Record, check_storable, mark, storable
from evenhand.ledger.schema import erasures, head, receipts, seats

LONGEST_KEY = 255
LARGEST_ID = 2**53
_RECORDS_KEPT = 10_000
_NAMES_AT_ONCE = 500
# Plain SQL, as every request runs it.
_HEAD = f"SELECT salt, revision, last_erasure FROM {head.name}"


@dataclass(frozen=True)
class Retry:
    """What makes a write safe to repeat: the caller's key, and what was asked."""

    key: str
    request: object

    def __post_init__(self) -> None:
        if not isinstance(self.key, str) or not 0 < len(self.key) <= LONGEST_KEY:
            raise InputError(f"An idempotency key is text of 1 to {LONGEST_KEY} characters.")

    def marks(self, salt: str) -> tuple[str, str]:
        return mark(salt, self.key), mark(salt, json.dumps(self.request, sort_keys=True))


@dataclass(frozen=True, eq=False)
class State:
    """The ledger at one revision, with the records that were read at it."""

    revision: int = 0
    last_erasure: int = 0
    erased: Erased = field(default_factory=Erased)
    records: dict[str, Record] = field(default_factory=dict)


class Ledger:
    """A SQLite file or a PostgreSQL database. Nothing is created until the first write.

    Threads, processes and replicas may share one. Use it through `Model.remembering`.
    """

    def __init__(self, where: str | os.PathLike[str]) -> None:
        self.database = Database(where)
        self._state = State()

    def state(self) -> State:
        """Ask the database whether anything changed. It is asked on every call."""
        if not self.database.exists():
            return State()
        state = self._state
        with self.database.reading() as connection:
            salt, revision, last_erasure = connection.exec_driver_sql(_HEAD).one()
            erased = state.erased
            if (salt, last_erasure) != (erased.salt, state.last_erasure):
                erased = Erased(salt, frozenset(connection.scalars(sa.select(erasures.c.mark))))
        full = len(state.records) > _RECORDS_KEPT
        if revision != state.revision or erased is not state.erased or full:
            self._state = state = State(revision, last_erasure, erased)
        return state

    def records(self, names: list[str], state: State) -> list[Record]:
        """Each person's record; an empty one for someone whom the ledger lacks."""
        missing = [name for name in dict.fromkeys(names) if name not in state.records]
        for start in range(0, len(missing), _NAMES_AT_ONCE):
            fresh = {name: Record(name) for name in missing[start : start + _NAMES_AT_ONCE]}
            if state.revision:
                self._fill(fresh)
            state.records.update(fresh)
        return [state.records[name] for name in names]

    def people(self) -> list[str]:
        if not self.database.exists():
            return []
        names = sa.union(sa.select(seats.c.member), sa.select(schema.ratings.c.member))
        with self.database.reading() as connection:
            return sorted(connection.scalars(names))

    def choices(
        self, member: str | None = None, *, before: int | None = None, limit: int | None = None
    ) -> list[Choice]:
        """Newest first: everyone's or one member's, with ids below `before`."""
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
        if self.database.exists() and 0 < number < LARGEST_ID:
            with self.database.reading() as connection:
                for found in queries.read_choices(connection, schema.choices.c.id == number):
                    return found
        raise NotFoundError(f"The ledger has no choice {number}.")

    def ratings(self) -> list[Rating]:
        """Oldest first, replaced ones included."""
        if not self.database.exists():
            return []
        with self.database.reading() as connection:
            return queries.read_ratings(connection)

    def receipt(self, retry: Retry | None) -> int | None:
        """The number of the write that already served this request, if one did."""
        if retry is None or not self.database.exists():
            return None
        with self.database.reading() as connection:
            return _receipt(connection, connection.exec_driver_sql(_HEAD).one().salt, retry)

    def add_choice(self, choice: Choice, state: State, retry: Retry | None = None) -> int:
        """Record a choice that was worked out at `state`, and return its id."""
        check_storable(choice.item, *choice.members)

        def write(connection: sa.Connection, revision: int) -> None:
            queries.write_choice(connection, replace(choice, id=revision))

        return self._add(write, choice.members, state, retry)

    def add_ratings(self, ratings: list[Rating], state: State, retry: Retry | None = None) -> int:
        check_storable(*(text for rating in ratings for text in (rating.member, rating.item)))

        def write(connection: sa.Connection, revision: int) -> None:
            queries.write_ratings(connection, ratings, revision)

        return self._add(write, {rating.member for rating in ratings}, state, retry)

    def report(
        self, choice: int, member: str, satisfaction: float, retry: Retry | None = None
    ) -> Choice:
        """A member's own word on a choice, from 0 to 1. It replaces the prediction."""
        if not 0 <= satisfaction <= 1:
            raise InputError(f"Satisfaction is a number from 0 to 1, not {quoted(satisfaction)}.")
        if (name := as_id(member)) not in self.choice(choice).members:
            raise NotFoundError(f"{quoted(name)} was not part of choice {choice}.")
        with self.database.writing() as connection:
            salt, _ = _advance(connection)
            if not (retry and _receipt(connection, salt, retry)):
                seat = seats.update().where(seats.c.choice == choice, seats.c.member == name)
                connection.execute(seat.values(reported=float(satisfaction)))
                # Under the choice's number, so that undoing or erasing voids it with the choice's.
                _keep_receipt(connection, salt, retry, choice)
        return self.choice(choice)

    def undo(self, number: int) -> Choice:
        """Remove a choice. Its key stays used, so that a late retry cannot bring it back."""
        choice = self.choice(number)
        with self.database.writing() as connection:
            _advance(connection)
            run = connection.execute
            run(receipts.update().where(receipts.c.revision == number).values(request=None))
            run(seats.delete().where(seats.c.choice == number))
            run(schema.choices.delete().where(schema.choices.c.id == number))
        return choice

    def erase(self, member: str) -> dict[str, int]:
        """Remove a person, and count what went. Others keep their part in shared choices."""
        check_storable(name := as_id(member))
        ratings, choices = schema.ratings, schema.choices
        self.database.create()
        with self.database.writing() as connection:
            run = connection.execute
            salt, revision = _advance(connection)
            rated = sa.select(ratings.c.revision).where(ratings.c.member == name)
            theirs = receipts.c.revision.in_(sa.union(queries.attended_by([name]), rated))
            run(receipts.update().where(theirs).values(request=None))
            removed = {
                "choices": run(seats.delete().where(seats.c.member == name)).rowcount,
                "ratings": run(ratings.delete().where(ratings.c.member == name)).rowcount,
            }
            run(choices.delete().where(~sa.exists().where(seats.c.choice == choices.c.id)))
            run(erasures.delete().where(erasures.c.mark == mark(salt, name)))
            run(erasures.insert().values(mark=mark(salt, name), revision=revision))
            run(head.update().values(last_erasure=revision))
        self._state = State()
        return removed

    def export(self, path: str | os.PathLike[str], table: str = "choices") -> int:
        """Write the `choices`, or the new ratings as `feedback`, and count the rows."""
        from evenhand.ledger.export import export

        return export(self, path, table)

    def close(self) -> None:
        self.database.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Ledger({self.database.path or self.database.engine.name})"

    def _fill(self, records: dict[str, Record]) -> None:
        names = [name for name in records if storable(name)]
        attended = schema.choices.c.id.in_(queries.attended_by(names).correlate(None))
        with self.database.reading() as connection:
            for choice in queries.read_choices(connection, attended):
                for name in choice.predicted.keys() & records.keys():
                    records[name].choices.append(choice)
            for rating in queries.read_ratings(connection, schema.ratings.c.member.in_(names)):
                records[rating.member].ratings.append(rating)

    def _add(
        self,
        write: Callable[[sa.Connection, int], None],
        names: Iterable[str],
        state: State,
        retry: Retry | None,
    ) -> int:
        self.database.create()
        with self.database.writing() as connection:
            salt, revision = _advance(connection)
            if retry and (earlier := _receipt(connection, salt, retry)):
                return earlier
            since = sa.select(erasures.c.mark).where(erasures.c.revision > state.revision)
            just_erased = Erased(salt, frozenset(connection.scalars(since)))
            if any(name in just_erased for name in names):
                raise ConflictError("A member was erased meanwhile, so nothing was recorded.")
            write(connection, revision)
            _keep_receipt(connection, salt, retry, revision)
        return revision


def _advance(connection: sa.Connection) -> tuple[str, int]:
    """Take the writer's turn. Returns the salt and this write's number."""
    connection.execute(head.update().values(revision=head.c.revision + 1))
    salt, revision, _ = connection.exec_driver_sql(_HEAD).one()
    return salt, revision


def _keep_receipt(connection: sa.Connection, salt: str, retry: Retry | None, number: int) -> None:
    if retry:
        key, request = retry.marks(salt)
        connection.execute(receipts.insert().values(key=key, request=request, revision=number))


def _receipt(connection: sa.Connection, salt: str, retry: Retry) -> int | None:
    key, request = retry.marks(salt)
    found = connection.execute(sa.select(receipts).where(receipts.c.key == key)).first()
    if found is None:
        return None
    if found.request is None:
        raise ConflictError("That key's request was recorded, then undone or a member erased.")
    if found.request != request:
        raise ConflictError("That idempotency key was used for another request. Use a new key.")
    return int(found.revision)
