"""How replicas share refits: one holds a lease, stores its model, and all load that.

Nothing here raises the ledger's revision. Losing a lease early only wastes a refit, since a model
is published only by the refit that still holds it.
"""

import secrets
import time
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from evenhand.ledger.database import Database
from evenhand.ledger.errors import ConflictError
from evenhand.ledger.schema import model_parts, refit

LEASE_SECONDS = 15.0
"""A refit whose server has shown no sign of life for this long is given up."""
_PART_BYTES = 2**19


class RefitRow(NamedTuple):
    version: int
    stored: str | None
    """The refit whose model is stored."""
    source: str | None
    """A digest of the data, scorer and seed that it started from."""
    fitted_at: float | None
    requested: int
    served: int
    """A refit is wanted while this is below `requested`."""
    holder: str | None
    """The refit that is running."""
    heartbeat: float
    """When it last showed life, or when the last one ended."""
    failures: int
    error: str | None
    """Why the last refit failed, if it did."""


class Lease(NamedTuple):
    id: str
    serves: int
    """The requests that were made before it began."""


@dataclass(frozen=True)
class Refits:
    database: Database

    def row(self) -> RefitRow:
        with self.database.reading() as connection:
            return RefitRow(*connection.execute(sa.select(refit)).one())

    def request(self) -> None:
        self._update(refit.update().values(requested=refit.c.requested + 1))

    def claim(self, seen: RefitRow) -> Lease | None:
        """Take the lease, unless another replica has moved since `seen` was read."""
        lease = Lease(secrets.token_hex(8), seen.requested)
        unmoved = refit.c.heartbeat == seen.heartbeat, refit.c.version == seen.version
        claim = refit.update().where(*unmoved).values(holder=lease.id, heartbeat=time.time())
        if seen.holder is not None:
            error = "A server stopped during a refit."
            claim = claim.values(failures=refit.c.failures + 1, error=error)
        return lease if self._update(claim) else None

    def renew(self, lease: Lease) -> bool:
        """Whether the lease is still held."""
        return self._update(_held(lease))

    def release(self, lease: Lease) -> None:
        """Give up without a verdict, so that a request stays open for another replica."""
        self._update(_held(lease).values(holder=None))

    def fail(self, lease: Lease, error: str) -> bool:
        """Record a failure, unless the lease was taken away first."""
        ended = {"holder": None, "served": lease.serves, "error": error}
        return self._update(_held(lease).values(failures=refit.c.failures + 1, **ended))

    def publish(self, lease: Lease, model: bytes, source: str) -> None:
        """Store a model part by part, and then make it the current one at a stroke."""
        for place, start in enumerate(range(0, len(model), _PART_BYTES)):
            content = model[start : start + _PART_BYTES]
            part = {"refit": lease.id, "place": place, "content": content}
            with self.database.writing() as connection:
                if not connection.execute(_held(lease)).rowcount:
                    raise ConflictError("Another refit took over.")
                connection.execute(model_parts.insert(), part)
        current = {"version": refit.c.version + 1, "stored": lease.id, "source": source}
        ended = {"holder": None, "served": lease.serves, "error": None, "fitted_at": time.time()}
        self._update(_held(lease).values(**current, **ended))

    def model(self, row: RefitRow) -> bytes | None:
        """The stored model, or None if it has been replaced since `row` was read."""
        parts = list[bytes]()
        own = sa.select(model_parts.c.content).where(model_parts.c.refit == row.stored)
        while True:
            with self.database.reading() as connection:
                part = connection.scalar(own.where(model_parts.c.place == len(parts)))
            if part is None:
                return b"".join(parts) if self.row().stored == row.stored else None
            parts.append(part)

    def sweep(self) -> None:
        """Delete replaced models, and what failed refits left, a part at a time."""
        in_use = (refit.c.stored == model_parts.c.refit) | (refit.c.holder == model_parts.c.refit)
        unused = sa.select(model_parts.c.refit, model_parts.c.place).where(
            ~sa.exists().where(in_use)
        )
        with self.database.reading() as connection:
            found = connection.execute(unused).all()
        for owner, place in found:
            part = model_parts.c.refit == owner, model_parts.c.place == place
            self._update(model_parts.delete().where(*part))

    def _update(self, statement: sa.Update | sa.Delete) -> bool:
        with self.database.writing() as connection:
            return connection.execute(statement).rowcount > 0


def start_over(connection: sa.Connection) -> None:
    """After an erasure: drop every stored model, stop a running refit, and ask for a new one."""
    forgotten = {"stored": None, "source": None, "holder": None, "error": None}
    connection.execute(refit.update().values(requested=refit.c.requested + 1, **forgotten))
    connection.execute(model_parts.delete())


def _held(lease: Lease) -> sa.Update:
    return refit.update().where(refit.c.holder == lease.id).values(heartbeat=time.time())
