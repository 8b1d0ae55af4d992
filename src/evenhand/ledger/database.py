"""Connections, transactions and migrations. A failure of the database becomes one error."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from evenhand.core.errors import InputError, quoted
from evenhand.ledger.engines import PATIENCE, locate, postgresql_engine, sqlite_engine
from evenhand.ledger.errors import LedgerUnavailableError
from evenhand.ledger.schema import FORMAT, VERSION_TABLE

_BEGIN = {
    "sqlite": ["BEGIN IMMEDIATE"],
    "postgresql": [
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        f"SET LOCAL lock_timeout = '{PATIENCE}s'",
        # A replica that hangs half-way through a write must not keep the others waiting.
        f"SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE}s'",
        "SELECT set_config('synchronous_commit', 'on', true)"
        " WHERE current_setting('synchronous_commit') = 'off'",
    ],
}
_MIGRATION_LOCK = int.from_bytes(b"evenhand")
# Alembic keeps its context in module variables.
_alembic = threading.Lock()


class Database:
    def __init__(self, where: str | os.PathLike[str]) -> None:
        place = locate(where)
        self.path = place if isinstance(place, Path) else None
        self.engine = sqlite_engine(place) if isinstance(place, Path) else postgresql_engine(place)
        self.name = f"The ledger {quoted(self.path.name)}" if self.path else "The ledger"
        self._current = False
        # SQLite's own wait is a poll that can starve a thread, so threads queue here instead.
        self._writer = threading.Lock()

    def exists(self) -> bool:
        """Whether there is a ledger here yet. One of an older format is brought up to date."""
        if self._current:
            return True
        if self.path and not self.path.exists():
            return False
        if self.path and not self.path.is_file():
            raise InputError(f"{self.name} is not a file. Name one, such as evenhand.db.")
        with self.reading() as connection:
            found = self._format(connection)
        if found not in (None, FORMAT):
            self._migrate()
        self._current = found is not None
        return self._current

    def create(self) -> None:
        if self.exists():
            return
        if self.path and not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Under the lock, because closing any handle on a file drops the process's SQLite locks.
            with _alembic:
                if not self.path.exists():
                    self.path.touch(mode=0o600)
        self._migrate()
        self._current = True

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = getattr(error, "orig", error)
            if getattr(cause, "sqlite_errorcode", 0) == sqlite3.SQLITE_NOTADB and not self._current:
                raise self._foreign() from None
            # Later lines of a driver's message can quote rows.
            reason = str(cause).strip().partition("\n")[0].rstrip(".")
            raise LedgerUnavailableError(f"{self.name} is unavailable: {reason}.") from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. It is on disk when the block ends, or an error is raised."""
        if not self._writer.acquire(timeout=PATIENCE):
            raise LedgerUnavailableError(f"{self.name} is unavailable: too many writes are queued.")
        try:
            with self.reading() as connection:
                try:
                    for statement in _BEGIN[self.engine.name]:
                        connection.exec_driver_sql(statement)
                    yield connection
                    connection.exec_driver_sql("COMMIT")
                except BaseException:
                    # Closing the connection rolls back, whatever state it is in.
                    connection.invalidate()
                    raise
        finally:
            self._writer.release()

    def _format(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if VERSION_TABLE not in tables:
            if self.path and tables:
                raise self._foreign()
            return None
        found = str(connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}")))
        if not found.isdecimal() or int(found) > int(FORMAT):
            raise InputError(
                f"{self.name} has format {quoted(found)}, and this version of Evenhand reads up "
                f"to format {FORMAT}. Upgrade Evenhand."
            )
        return found

    def _migrate(self) -> None:
        """All or nothing, and one replica at a time: the second finds nothing left to do."""
        from alembic import command
        from alembic.config import Config

        with _alembic, self.writing() as connection:
            if not self.path:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if self._format(connection) != FORMAT:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", "evenhand.ledger:migrations")
                command.upgrade(config, "head")

    def _foreign(self) -> InputError:
        return InputError(
            f"{self.name} is some other kind of file, and was left as it is. Name a new file."
        )
