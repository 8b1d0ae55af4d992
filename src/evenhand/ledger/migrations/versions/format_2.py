"""People, items, groups, keys, kept balances, refitted models and rooms."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

TEXT, WHOLE, REAL, BYTES = sa.Text, sa.BigInteger, sa.Double, sa.LargeBinary


def upgrade() -> None:
    _add_running_totals()
    _move_ratings()
    _add_directory()
    _add_refits()
    _add_rooms()


def _add_running_totals() -> None:
    """`Database` fills in the seats' totals, by today's rule, after any migration."""
    totals: dict[str, dict[str, Any]] = {
        "evenhand_head": {"last_undo": WHOLE, "entries": WHOLE, "ratings": WHOLE},
        "evenhand_seats": {"choices": WHOLE, "counted": WHOLE, "total": REAL, "balance": REAL},
    }
    for table, columns in totals.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind, nullable=False, server_default="0"))
    op.add_column("evenhand_seats", sa.Column("last", REAL))
    op.execute("UPDATE evenhand_head SET ratings = (SELECT count(*) FROM evenhand_ratings)")
    op.execute(
        "UPDATE evenhand_head SET entries = ratings + (SELECT count(*) FROM evenhand_choices)"
    )


def _move_ratings() -> None:
    """One write may now hold several entries for an item."""
    columns = {"member": TEXT, "item": TEXT, "context": TEXT, "time": WHOLE, "kind": TEXT}
    _table("feedback", {"revision": WHOLE, "place": WHOLE}, columns | {"value": REAL})
    op.execute(
        "INSERT INTO evenhand_feedback SELECT revision,"
        " row_number() OVER (PARTITION BY revision ORDER BY item) - 1,"
        " member, item, context, time, kind, value FROM evenhand_ratings"
    )
    op.drop_table("evenhand_ratings")
    _index("feedback", "member", "member", "revision")


def _add_directory() -> None:
    revisions = {"joined": WHOLE, "revision": WHOLE, "rewritten": WHOLE}
    _table("people", {"id": TEXT}, revisions, limits=TEXT)
    op.execute(
        "INSERT INTO evenhand_people SELECT member, min(revision), max(revision), 0, NULL FROM"
        " (SELECT member, choice AS revision FROM evenhand_seats"
        " UNION ALL SELECT member, revision FROM evenhand_feedback) AS entries GROUP BY member"
    )
    for name in ("items", "groups"):
        _table(name, {"id": TEXT}, {"revision": WHOLE, "content": TEXT})
    for name in ("people", "items", "groups"):
        _index(name, "revision", "revision")
    _table("keys", {"hash": TEXT}, {"member": TEXT})
    _index("keys", "member", "member")
    _table("sketches", {"digest": TEXT}, {"revision": WHOLE, "hashes": BYTES})


def _add_refits() -> None:
    counts = {"requested": WHOLE, "served": WHOLE, "heartbeat": REAL, "failures": WHOLE}
    unset = {"stored": TEXT, "source": TEXT, "fitted_at": REAL, "holder": TEXT, "error": TEXT}
    refit = _table("refit", {"version": WHOLE}, counts, **unset)
    op.bulk_insert(refit, [{"version": 1, **dict.fromkeys(counts, 0)}])
    _table("model_parts", {"refit": TEXT, "place": WHOLE}, {"content": BYTES})


def _add_rooms() -> None:
    _table(
        "rooms",
        {"id": TEXT},
        {"revision": WHOLE, "series": TEXT, "host_hash": TEXT, "expires": WHOLE},
        sa.UniqueConstraint("request_hash"),
        request_hash=TEXT,
        owner=TEXT,
        content=TEXT,
    )
    _index("rooms", "expiry", "expires")
    _table(
        "room_members",
        {"room": TEXT, "seat": WHOLE},
        {"key_hash": TEXT, "content": TEXT},
        sa.ForeignKeyConstraint(["room"], ["evenhand_rooms.id"]),
        person=TEXT,
    )
    _index("room_members", "person", "person")
    turn = {"series": TEXT, "time": REAL, "given_way": REAL}
    _table("room_turns", {"room": TEXT, "key_hash": TEXT}, turn, person=TEXT)
    _index("room_turns", "key", "key_hash")
    _index("room_turns", "person", "person")


def _table(
    name: str, key: dict[str, Any], required: dict[str, Any], *rules: Any, **optional: Any
) -> sa.Table:
    return op.create_table(
        f"evenhand_{name}",
        *(sa.Column(n, kind, primary_key=True, autoincrement=False) for n, kind in key.items()),
        *(sa.Column(n, kind, nullable=False) for n, kind in required.items()),
        *(sa.Column(n, kind) for n, kind in optional.items()),
        *rules,
    )


def _index(table: str, by: str, *columns: str) -> None:
    op.create_index(f"evenhand_{table}_by_{by}", f"evenhand_{table}", list(columns))
