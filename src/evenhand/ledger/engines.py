"""From a path or a URL to an engine whose commits are durable. No message repeats a URL."""

import os
import re
import sqlite3
from pathlib import Path, PurePath
from urllib.parse import quote

import sqlalchemy as sa

from evenhand.core.errors import InputError, import_extra

TIMEOUT = 10
"""Seconds that a call waits for a lock or a connection before it gives up."""

_POSTGRESQL = ("postgres", "postgresql", "postgresql+psycopg")
_PASSWORD = re.compile(r"password=|^[^/\\]*:[^/\\]*@")
"""As in a connection string, or in a URL that has lost its scheme. It must not name a file."""
_FORMS = "A ledger is a SQLite file's path, or a URL such as postgresql://user@host/database."
# Transactions are begun by hand, so that a read costs one statement. Errors omit people's values.
_COMMON = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True, "pool_timeout": TIMEOUT}
_COMMON |= {"pool_use_lifo": True}  # The last connection that was used has the warmest cache.


def locate(where: str | os.PathLike[str]) -> Path | sa.URL:
    text = os.fspath(where)
    if ":/" not in text[2:] or Path(text).exists():
        if text.strip() in ("", ":memory:") or _PASSWORD.search(text) or "\0" in text:
            raise InputError(_FORMS)
        return Path(text).expanduser().resolve()
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The ledger's URL cannot be read. {_FORMS}") from None
    if url.drivername == "sqlite" and not url.host:
        return locate(url.database or "")
    if url.drivername not in _POSTGRESQL:
        raise InputError(_FORMS)
    if "@" in f"{url.host}{url.database}{url.query.keys()}":
        # The rest of the password would be sent out, and printed, as a host name.
        raise InputError("In the ledger's URL, write an @ inside the password as %40.")
    return url.set(drivername="postgresql+psycopg")


def sqlite_uri(path: PurePath) -> str:
    """A URI that never creates the file: only a write may do that.

    SQLite refuses a URI with a host, so the server of a UNC path stays part of the path.
    """
    written = path.as_posix()
    rooted = written if written.startswith("/") else f"/{written}"
    return f"file://{quote(os.fsencode(rooted), safe='/:')}?mode=rw"


def sqlite_engine(path: Path) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            sqlite_uri(path), timeout=TIMEOUT, uri=True, check_same_thread=False
        )
        # The default rollback journal is deleted at each commit, so it keeps no erased row.
        # On macOS, only fullfsync gets past the drive's own cache.
        for pragma in ("synchronous=EXTRA", "fullfsync=ON", "secure_delete=ON", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return sa.create_engine(
        "sqlite://", creator=connect, poolclass=sa.QueuePool, pool_size=15, **_COMMON
    )


def postgresql_engine(url: sa.URL) -> sa.Engine:
    import_extra("psycopg", "postgres")
    waits = {"connect_timeout": TIMEOUT // 2, "tcp_user_timeout": TIMEOUT * 1000}
    waits |= {"keepalives_idle": TIMEOUT // 2, "keepalives_interval": 1}
    unset = {name: value for name, value in waits.items() if name not in url.query}
    # PgBouncer hands each transaction another session, in which a prepared statement is missing.
    fixed = {"prepare_threshold": None, "client_encoding": "utf8"}
    return sa.create_engine(url, connect_args=unset | fixed, pool_pre_ping=True, **_COMMON)
