"""Connections, transactions and migrations. A failure of the database becomes one error."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from evenhand.core.errors import InputError, quoted
from evenhand.ledger import engines, standings
from evenhand.ledger.errors import LedgerUnavailableError
from evenhand.ledger.schema import FORMAT, VERSION_TABLE

_UNTRANSLATABLE = "22P05"
_MIGRATION_LOCK = int.from_bytes(b"evenhand")
# Alembic keeps its context in module variables.
_alembic = threading.Lock()


class Database:
    """A SQLite file or a PostgreSQL database. No state outlives a transaction, as poolers need."""

    def __init__(self, where: str | os.PathLike[str]) -> None:
        place = engines.locate(where)
        if isinstance(place, Path):
            self.path: Path | None = place
            self.engine = engines.sqlite_engine(place)
            self.address = self.place = str(place)
        else:
            self.path, self.engine = None, engines.postgresql_engine(place)
            # `address` opens it again in another process. `place` is safe to print.
            self.address = place.render_as_string(hide_password=False)
            parts = {"host": place.host, "port": place.port, "database": place.database}
            self.place = str(sa.URL.create("postgresql", place.username, **parts))  # type: ignore[arg-type]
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
    def reading(self, snapshot: bool = False) -> Iterator[sa.Connection]:
        """Each statement sees whole writes only. In a snapshot, all see the same ones."""
        if self.path:
            begin = "BEGIN" if snapshot else None
        else:
            begin = _begin_postgresql("REPEATABLE READ" if snapshot else "READ COMMITTED")
        with self._connected(begin) as connection:
            yield connection

    def one_row(self, query: str) -> tuple[object, ...]:
        """For the query that every request makes. On SQLite it costs less than a `Connection`."""
        if not self.path:
            with self.reading() as connection:
                return tuple(connection.exec_driver_sql(query).one())
        try:
            with closing(self.engine.raw_connection()) as pooled:
                return tuple(pooled.driver_connection.execute(query).fetchall()[0])  # type: ignore[union-attr]
        except (sqlite3.Error, sa.exc.TimeoutError) as error:
            raise self._explained(error) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. It is on disk when the block ends, or an error is raised."""
        begin = "BEGIN IMMEDIATE" if self.path else _begin_postgresql("READ COMMITTED", write=True)
        with self._turn(), self._connected(begin) as connection:
            yield connection

    def scrub(self) -> None:
        """Rewrite a SQLite file from its live rows.

        `secure_delete` overwrites a deleted row, but not the stale copies that earlier splits of a
        page left in its unused space.
        """
        if self.path:
            with self._turn(), self._connected(None) as connection:
                connection.exec_driver_sql("VACUUM")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._writer.acquire(timeout=engines.TIMEOUT):
            raise LedgerUnavailableError(f"{self.name} is unavailable: too many writes are queued.")
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _connected(self, begin: str | None) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                if begin is None:
                    yield connection
                    return
                try:
                    connection.exec_driver_sql(begin)
                    yield connection
                    connection.exec_driver_sql("COMMIT")
                except InputError:
                    connection.exec_driver_sql("ROLLBACK")
                    raise
                except BaseException:
                    # Closing the connection rolls back, whatever state it is in.
                    connection.invalidate()
                    raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            raise self._explained(getattr(error, "orig", error)) from None

    def _explained(self, cause: BaseException) -> Exception:
        if getattr(cause, "sqlite_errorcode", 0) == sqlite3.SQLITE_NOTADB and not self._current:
            return self._foreign()
        if getattr(cause, "sqlstate", None) == _UNTRANSLATABLE:
            return InputError(
                "The encoding of the ledger's database lacks a character of this text. "
                "Use a database that was created with ENCODING 'UTF8'."
            )
        # Later lines of a driver's message can quote rows.
        reason = str(cause).strip().partition("\n")[0].rstrip(".")
        return LedgerUnavailableError(f"{self.name} is unavailable: {reason}.")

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
                standings.replay_all(connection)

    def _foreign(self) -> InputError:
        return InputError(
            f"{self.name} is some other kind of file, and was left as it is. Name a new file."
        )


def _begin_postgresql(isolation: str, write: bool = False) -> str:
    """Statements for one round trip. Reads need the time limit too: a table can be locked."""
    limit = f"'{round(engines.TIMEOUT * 1000)}ms'"
    statements = [f"BEGIN ISOLATION LEVEL {isolation}", f"SET LOCAL lock_timeout = {limit}"]
    if write:
        statements += [
            # A replica that hangs half-way through a write must not keep the others waiting.
            f"SET LOCAL idle_in_transaction_session_timeout = {limit}",
            "SELECT set_config('synchronous_commit', 'on', true)"
            " WHERE current_setting('synchronous_commit') = 'off'",
        ]
    return "; ".join(statements)
