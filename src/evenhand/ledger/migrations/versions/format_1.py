"""The first format."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    def required(**kinds: Any) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]

    text, whole, key = sa.Text, sa.BigInteger, sa.PrimaryKeyConstraint
    head = op.create_table(
        "evenhand_head", *required(salt=text, revision=whole, last_erasure=whole), key("salt")
    )
    op.bulk_insert(head, [{"salt": secrets.token_hex(16), "revision": 0, "last_erasure": 0}])
    op.create_table(
        "evenhand_choices",
        sa.Column("id", whole, primary_key=True, autoincrement=False),
        *required(item=text, context=text, time=whole, timed=sa.Boolean),
    )
    op.create_table(
        "evenhand_seats",
        *required(choice=whole, member=text),
        sa.Column("predicted", sa.Double),
        sa.Column("reported", sa.Double),
        key("choice", "member"),
        sa.ForeignKeyConstraint(["choice"], ["evenhand_choices.id"]),
    )
    op.create_table(
        "evenhand_ratings",
        *required(revision=whole, item=text, member=text, context=text, time=whole),
        *required(kind=text, value=sa.Double),
        key("revision", "item"),
    )
    op.create_table(
        "evenhand_receipts",
        *required(key=text, revision=whole),
        sa.Column("request", text),
        key("key"),
    )
    op.create_table("evenhand_erasures", *required(mark=text, revision=whole), key("mark"))
    op.create_index("evenhand_seats_by_member", "evenhand_seats", ["member", "choice"])
    op.create_index("evenhand_ratings_by_member", "evenhand_ratings", ["member"])
    op.create_index("evenhand_receipts_by_revision", "evenhand_receipts", ["revision"])
