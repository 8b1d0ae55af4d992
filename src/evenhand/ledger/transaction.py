"""Every kind of write, inside one transaction that holds the writer's turn."""

import hashlib
import json
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from evenhand.core.errors import InputError, quoted
from evenhand.ledger import queries, refits, room_tables, schema, standings
from evenhand.ledger.errors import ConflictError, NotFoundError
from evenhand.ledger.limits import MOST_KEYS
from evenhand.ledger.records import (
    KEY_PREFIX,
    Choice,
    Erased,
    ItemDict,
    Rating,
    Retry,
    check_storable,
    salted_hash,
)
from evenhand.ledger.schema import choices, erasures, feedback, head, keys, people, receipts, seats
from evenhand.ledger.state import Head

_ADVANCE = f"UPDATE {head.name} SET revision = revision + 1"
_RECENT_CHOICES = 50


@dataclass(frozen=True)
class Transaction:
    """One write. Its entries carry `revision`, which is also the id of a choice that it adds."""

    connection: sa.Connection
    salt: str
    revision: int

    @classmethod
    def begin(cls, connection: sa.Connection) -> "Transaction":
        """Wait for the writer's turn, on a connection from `Database.writing`."""
        connection.exec_driver_sql(_ADVANCE)
        return cls(connection, *Head.read(connection)[:2])

    def refuse_erased(self, names: Iterable[str], since: int) -> None:
        """A write that was prepared before someone's erasure must not bring them back."""
        rows = self.connection.execute(sa.select(erasures).where(erasures.c.revision > since))
        erased = Erased(self.salt, {row.mark: row.revision for row in rows})
        if any(name in erased for name in names):
            raise ConflictError("A member was erased meanwhile, so nothing was recorded.")

    def receipt(self, retry: Retry | None) -> int | None:
        return None if retry is None else queries.read_receipt(self.connection, self.salt, retry)

    def keep_receipt(self, retry: Retry | None, number: int) -> None:
        if retry:
            key, request = retry.hashes(self.salt)
            row = {"key": key, "request": request, "revision": number}
            self.connection.execute(receipts.insert(), row)

    def add_choice(self, choice: Choice) -> int:
        self.add_choices([choice])
        return self.revision

    def add_choices(self, new: Sequence[Choice]) -> None:
        """Several choices take the revisions from this one on, so add nothing else beside them."""
        numbered = {self.revision + place: choice for place, choice in enumerate(new)}
        members = {name for choice in new for name in choice.predicted}
        check_storable(*members, *{choice.item for choice in new})
        replace(self, revision=max(numbered))._touch(members)
        self._count(entries=len(new), revision=len(new) - 1)
        rows = [
            {"id": at, "item": c.item, "context": json.dumps(c.context)}
            | {"time": c.time, "timed": c.timed}
            for at, c in numbered.items()
        ]
        self.connection.execute(choices.insert(), rows)
        shares = [(at, name, c.predicted[name]) for at, c in numbered.items() for name in c.members]
        steps = standings.stepped(standings.latest(self.connection, members), shares)
        present = [
            {"choice": at, "member": name, "predicted": numbered[at].predicted[name]}
            | standing._asdict()
            for at, name, standing in steps
        ]
        self.connection.execute(seats.insert(), present)

    def recorded_within(self, seconds: int, choice: Choice) -> Choice | None:
        """A recent choice of the same item by the same people, at about the same time."""
        recent = queries.attended_by(choice.members[:1]).order_by(seats.c.choice.desc())
        alike = queries.read_choices(
            self.connection,
            choices.c.id.in_(recent.limit(_RECENT_CHOICES)),
            choices.c.item == choice.item,
            choices.c.time.between(choice.time - seconds, choice.time + seconds),
        )
        return next((old for old in reversed(alike) if old.members == choice.members), None)

    def report(self, number: int, member: str, satisfaction: float) -> None:
        members = queries.read_choice(self.connection, number).members
        if member not in members:
            raise NotFoundError(f"{quoted(member)} was not part of choice {number}.")
        seat = seats.update().where(seats.c.choice == number, seats.c.member == member)
        self.connection.execute(seat.values(reported=float(satisfaction)))
        standings.replay(self.connection, members, number)
        self._touch(members)

    def undo(self, number: int) -> Choice:
        """Remove a choice. Its key stays used, so that a late retry cannot bring it back."""
        choice, run = queries.read_choice(self.connection, number), self.connection.execute
        run(receipts.update().where(receipts.c.revision == number).values(request=None))
        run(seats.delete().where(seats.c.choice == number))
        run(choices.delete().where(choices.c.id == number))
        run(head.update().values(last_undo=self.revision, entries=head.c.entries + 1))
        standings.replay(self.connection, choice.members, number)
        self._touch(choice.members, rewritten=self.revision)
        return choice

    def add_ratings(self, new: Sequence[Rating]) -> None:
        members = {rating.member for rating in new}
        check_storable(*members, *(rating.item for rating in new))
        rows = [
            rating._asdict()
            | {"context": json.dumps(rating.context), "revision": self.revision, "place": place}
            for place, rating in enumerate(new)
        ]
        if rows:
            self.connection.execute(feedback.insert(), rows)
            self._touch(members)
            self._count(entries=len(new), ratings=len(new))

    def add_missing_ratings(self, member: str, new: Sequence[Rating], now: int) -> int:
        """Add those that the member has no equal entry for, and count them.

        An undated one has the time `now`, and is equal to an entry of any time.
        """
        held = queries.read_ratings(self.connection, feedback.c.member == member)
        dated = Counter((old.item, old.kind, old.value, old.time) for old in held)
        at_any_time = Counter((old.item, old.kind, old.value) for old in held)
        missing = []
        for rating in sorted(new, key=lambda rating: rating.time == now):
            same = rating.item, rating.kind, rating.value
            if at_any_time[same] if rating.time == now else dated[*same, rating.time]:
                at_any_time[same] -= 1
                dated[*same, rating.time] -= 1
            else:
                missing.append(rating)
        self.add_ratings(missing)
        return len(missing)

    def put_person(self, name: str, limits: Sequence[str] | None = None) -> None:
        check_storable(name)
        self._touch([name], **({} if limits is None else {"limits": json.dumps(limits)}))

    def put_items(self, items: Mapping[str, ItemDict | None]) -> None:
        """Add or replace items. None removes one."""
        self._put(schema.items, items)
        self._count(entries=len(items))

    def put_group(self, name: str, members: Sequence[str] | None) -> None:
        """Add or replace a group. None removes it."""
        check_storable(*members or ())
        self._touch(members or ())
        self._put(schema.groups, {name: members})

    def add_key(self, name: str) -> str:
        self.put_person(name)
        if self.count_keys(name) >= MOST_KEYS:
            raise InputError(f"A person holds at most {MOST_KEYS} keys. Revoke theirs first.")
        key = KEY_PREFIX + secrets.token_urlsafe(32)
        self.connection.execute(keys.insert(), {"hash": key_hash(key), "member": name})
        return key

    def count_keys(self, name: str) -> int:
        return count_keys(self.connection, name)

    def has_key(self, name: str) -> bool:
        return self.count_keys(name) > 0

    def revoke_keys(self, name: str) -> int:
        return self.connection.execute(keys.delete().where(keys.c.member == name)).rowcount

    def erase(self, name: str) -> dict[str, int]:
        """Remove a person, and count what went. Others keep their part in shared choices."""
        run, attended = self.connection.execute, queries.attended_by([name])
        rated = sa.select(feedback.c.revision).where(feedback.c.member == name)
        theirs = receipts.c.revision.in_(sa.union(attended, rated))
        run(receipts.update().where(theirs).values(request=None))
        company = sa.select(seats.c.member, sa.func.min(seats.c.choice)).group_by(seats.c.member)
        first_shared = {m: at for m, at in run(company.where(seats.c.choice.in_(attended)))}  # noqa: C416 (a result is not a mapping)
        removed = {
            "choices": run(seats.delete().where(seats.c.member == name)).rowcount,
            "ratings": run(feedback.delete().where(feedback.c.member == name)).rowcount,
        }
        run(choices.delete().where(~sa.exists().where(seats.c.choice == choices.c.id)))
        standings.replay(self.connection, first_shared, min(first_shared.values(), default=0))
        run(people.delete().where(people.c.id == name))
        self.revoke_keys(name)
        self._leave_groups(name)
        room_tables.erase_from_rooms(self.connection, name)
        refits.start_over(self.connection)
        self._upsert(erasures, [{"mark": salted_hash(self.salt, name)}], revision=self.revision)
        run(head.update().values(last_erasure=self.revision))
        return removed

    def _leave_groups(self, name: str) -> None:
        listing = schema.groups.c.content.contains(json.dumps(name), autoescape=True)
        rows = self.connection.execute(sa.select(schema.groups).where(listing))
        left = {row.id: [m for m in json.loads(row.content) if m != name] for row in rows}
        self._put(schema.groups, left)

    def _touch(self, names: Iterable[str], **changed: object) -> None:
        """Tell replicas that these people's records moved on. Someone unknown joins."""
        rows = [{"id": name, "joined": self.revision, "rewritten": 0} for name in names]
        self._upsert(people, rows, revision=self.revision, **changed)

    def _put(self, table: sa.Table, documents: Mapping[str, object]) -> None:
        check_storable(*documents)
        rows = [{"id": key, "content": json.dumps(value)} for key, value in documents.items()]
        self._upsert(table, rows, "content", revision=self.revision)

    def _upsert(
        self, table: sa.Table, rows: list[dict[str, Any]], *replaced: str, **common: object
    ) -> None:
        """Insert rows. One that exists takes the `common` values and its `replaced` columns."""
        if rows:
            dialect = sqlite if self.connection.dialect.name == "sqlite" else postgresql
            insert = dialect.insert(table)
            changes = {name: insert.excluded[name] for name in (*replaced, *common)}
            upsert = insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
            self.connection.execute(upsert, [row | common for row in rows])

    def _count(self, **more: int) -> None:
        self.connection.execute(head.update().values({k: head.c[k] + n for k, n in more.items()}))


def key_hash(key: str) -> str:
    """A key has 256 random bits, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def count_keys(connection: sa.Connection, name: str) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(keys.c.member == name)) or 0
