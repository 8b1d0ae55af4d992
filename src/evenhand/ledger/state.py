"""The ledger as one process knows it, kept up to date by reading only what changed."""

import json
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from evenhand.ledger import queries, schema
from evenhand.ledger.database import Database
from evenhand.ledger.records import Erased, ItemDict, Record, salted_hash
from evenhand.ledger.standings import batches

_RECORDS_KEPT = 10_000


class Head(NamedTuple):
    """The one row of `schema.head`."""

    salt: str = ""
    revision: int = 0
    last_erasure: int = 0
    last_undo: int = 0
    entries: int = 0
    ratings: int = 0

    @classmethod
    def read(cls, connection: sa.Connection) -> "Head":
        return cls(*connection.exec_driver_sql(HEAD_QUERY).one())

    @property
    def ledger_id(self) -> str:
        """Tells this ledger, and copies of it, from any other. It does not give the salt away."""
        return salted_hash(self.salt, "")[:32]


# Plain SQL, as every request runs it.
HEAD_QUERY = f"SELECT {', '.join(Head._fields)} FROM {schema.head.name}"
_CHANGED = {
    table: sa.select(table).where(table.c.revision > sa.bindparam("since"))
    for table in (schema.people, schema.items, schema.groups)
}


class RecordCache:
    """The records of people who were asked about. States share it until someone is erased."""

    def __init__(self) -> None:
        self._written: dict[str, tuple[int, int]] = {}
        self._records: dict[str, Record] = {}
        self._lock = threading.Lock()

    def __contains__(self, name: str) -> bool:
        return name in self._written

    def note(self, rows: Iterable[Any]) -> None:
        """Learn when people were last written about. Threads may come in any order."""
        with self._lock:
            for row in rows:
                known = self._written.get(row.id, (0, 0))
                self._written[row.id] = max(known, (row.revision, row.rewritten))

    def get(self, database: Database, names: Iterable[str], revision: int) -> list[Record]:
        """Records that hold at least every entry up to `revision`."""
        found, stale = dict[str, Record](), dict[int, list[Record]]()
        for name in dict.fromkeys(asked := list(names)):
            written, rewritten = self._written.get(name, (0, 0))
            record = self._records.get(name)
            if record is None or record.revision < min(rewritten, revision):
                record = Record(name)
            if record.revision < min(written, revision):
                stale.setdefault(record.revision, []).append(record)
            found[name] = record
        if stale:
            if len(self._records) > _RECORDS_KEPT:
                self._records = {}
            with database.reading() as connection:
                for batch in (b for same in stale.values() for b in batches(r.name for r in same)):
                    for new in queries.read_on(connection, [found[n] for n in batch], revision):
                        found[new.name] = self._records[new.name] = new
        return [found[name] for name in asked]


@dataclass(frozen=True, eq=False)
class State:
    """The ledger at one revision. A part that did not change keeps its identity."""

    head: Head = Head()  # noqa: RUF009 (a tuple)
    erased: Erased = field(default_factory=Erased)
    people: tuple[str, ...] = ()
    """In the order of joining, so that it only grows at its end until someone is erased."""
    limits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """A removed group has no members."""
    items: Mapping[str, ItemDict | None] = field(default_factory=dict)
    """None stands for a removed item."""
    last_item: int = 0
    """The revision of the last change to an item."""
    records: RecordCache = field(default_factory=RecordCache)

    @property
    def revision(self) -> int:
        return self.head.revision

    @property
    def removed_items(self) -> list[str]:
        return [name for name, item in self.items.items() if item is None]

    def read_on(self, connection: sa.Connection) -> "State":
        """The state now. The connection must hold a snapshot."""
        head, old = Head.read(connection), self
        restored = head.revision < old.revision or head.salt != old.head.salt
        if restored or head.last_erasure != old.head.last_erasure:
            marks = {mark: at for mark, at in connection.execute(sa.select(schema.erasures))}  # noqa: C416 (a result is not a mapping)
            old = State(erased=Erased(head.salt, marks))
        people, items, groups = (
            connection.execute(query, {"since": old.revision}).all() for query in _CHANGED.values()
        )
        old.records.note(people)
        joined = sorted((row.joined, row.id) for row in people if row.joined > old.revision)
        limits = {row.id: tuple(json.loads(row.limits)) for row in people if row.limits}
        members = {row.id: tuple(json.loads(row.content) or ()) for row in groups}
        return replace(
            old,
            head=head,
            people=(*old.people, *(name for _, name in joined)) if joined else old.people,
            limits=_updated(old.limits, limits),
            groups=_updated(old.groups, members),
            items=_updated(old.items, {row.id: json.loads(row.content) for row in items}),
            last_item=max((row.revision for row in items), default=old.last_item),
        )


def _updated(old: Mapping[str, Any], new: Mapping[str, Any]) -> Mapping[str, Any]:
    return old if all(key in old and old[key] == new[key] for key in new) else {**old, **new}
