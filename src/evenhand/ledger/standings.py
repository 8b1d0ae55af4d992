"""Kept balances: each seat stores its member's running totals after that choice.

A new choice steps on from each member's last seat. Changing an older choice replays only the
seats from there on.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import sqlalchemy as sa

from evenhand.core.arrays import offsets_of
from evenhand.ledger.limits import LARGEST_ID
from evenhand.ledger.records import Standing
from evenhand.ledger.schema import people, seats
from evenhand.strategies.sequential import PACE, Past, given_way

_NAMES_AT_ONCE = 500
_KEPT = [seats.c[name] for name in Standing._fields]
_earlier = seats.alias()
_LAST_SEAT = (
    sa.select(sa.func.max(_earlier.c.choice))
    .where(_earlier.c.member == people.c.id, _earlier.c.choice < sa.bindparam("before"))
    .correlate(people)
    .scalar_subquery()
)
_LATEST = (
    sa.select(people.c.id, *_KEPT)
    .join_from(people, seats, (seats.c.member == people.c.id) & (seats.c.choice == _LAST_SEAT))
    .where(people.c.id.in_(sa.bindparam("names", expanding=True)))
)


def batches(names: Iterable[str]) -> Iterator[list[str]]:
    """Names, few enough at a time for one statement's parameters."""
    listed = list(names)
    return (listed[at : at + _NAMES_AT_ONCE] for at in range(0, len(listed), _NAMES_AT_ONCE))


def latest(
    connection: sa.Connection, names: Iterable[str], before: int = LARGEST_ID
) -> dict[str, Standing]:
    """Each person's standing just before a choice, or now."""
    found = dict.fromkeys(names, Standing())
    for batch in batches(found):
        rows = connection.execute(_LATEST, {"names": batch, "before": before})
        found.update((name, Standing(*kept)) for name, *kept in rows)
    return found


def stepped(
    standings: dict[str, Standing], rows: Sequence[Sequence[Any]]
) -> Iterator[tuple[int, str, Standing]]:
    """Advance `standings` over whole choices, and yield each of their seats with the new one.

    Each row is a choice, a member and their satisfaction, in order of choice and then member.
    """
    if not rows:
        return
    sizes = [len(list(group)) for _, group in groupby(row[0] for row in rows)]
    shortfalls = given_way(np.array([row[2] for row in rows], np.float64), offsets_of(sizes))
    for (choice, name, share), shortfall in zip(rows, shortfalls.tolist(), strict=True):
        if (old := standings.get(name)) is None:
            continue
        if math.isnan(shortfall):
            new = old._replace(choices=old.choices + 1)
        else:
            balance = PACE.kept * old.balance + shortfall
            new = Standing(old.choices + 1, old.counted + 1, old.total + share, share, balance)
        standings[name] = new
        yield choice, name, new


def replay(connection: sa.Connection, names: Iterable[str], first: int) -> None:
    """Work these people's standings out again, from choice `first` on."""
    share = sa.func.coalesce(seats.c.reported, seats.c.predicted)
    update = seats.update().where(
        seats.c.choice == sa.bindparam("at"), seats.c.member == sa.bindparam("name")
    )
    for batch in batches(names):
        attended = sa.select(_earlier.c.choice).where(
            _earlier.c.member.in_(batch), _earlier.c.choice >= first
        )
        query = sa.select(seats.c.choice, seats.c.member, share).where(seats.c.choice.in_(attended))
        # Sorted here, since the order of a sum shows in its last bit and collations differ.
        rows = sorted(map(tuple, connection.execute(query)))
        steps = stepped(latest(connection, batch, first), rows)
        if changed := [{"at": at, "name": name, **new._asdict()} for at, name, new in steps]:
            connection.execute(update, changed)


def replay_all(connection: sa.Connection) -> None:
    replay(connection, connection.scalars(sa.select(people.c.id)).all(), 0)


def past_of(standings: Iterable[Standing]) -> Past:
    """One seat for each standing, as the strategies that take turns read it."""
    table = np.array([(s.balance, s.mean, s.last, s.counted) for s in standings], np.float64)
    return Past(*table.reshape(-1, 4).T.copy())
