"""The ledger as users call it. It knows nothing of models."""

import numbers
import os
from typing import Self

import sqlalchemy as sa

from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id
from evenhand.ledger import queries, schema
from evenhand.ledger.errors import NotFoundError
from evenhand.ledger.export import export_table
from evenhand.ledger.limits import LARGEST_ID
from evenhand.ledger.records import (
    KEY_PREFIX,
    Choice,
    Rating,
    Retry,
    check_storable,
    storable,
)
from evenhand.ledger.schema import seats
from evenhand.ledger.state import State
from evenhand.ledger.store import Store
from evenhand.ledger.transaction import key_hash


class Ledger(Store):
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

    def ratings(self, limit: int | None = None) -> list[Rating]:
        """List the recorded feedback.

        Args:
            limit: Only the first so many entries.

        Returns:
            Every entry in the order of recording, with replaced ones and withdrawals.
        """
        if not self.database.exists():
            return []
        with self.database.reading() as connection:
            return queries.read_ratings(connection, limit=limit)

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
