"""The tables as they are today. A change here needs a file in migrations/versions."""

import sqlalchemy as sa

FORMAT = "1"
VERSION_TABLE = "evenhand_format"

metadata = sa.MetaData()

# One row. Every write raises `revision` first, which queues writers, numbers their entries in the
# order of commit and tells each replica that what it has read is out of date.
head = sa.Table(
    "evenhand_head",
    metadata,
    sa.Column("salt", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("last_erasure", sa.BigInteger, nullable=False),
)

choices = sa.Table(
    "evenhand_choices",
    metadata,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("item", sa.Text, nullable=False),
    sa.Column("context", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("timed", sa.Boolean, nullable=False),
)

seats = sa.Table(
    "evenhand_seats",
    metadata,
    sa.Column("choice", sa.BigInteger, sa.ForeignKey(choices.c.id), primary_key=True),
    sa.Column("member", sa.Text, primary_key=True),
    sa.Column("predicted", sa.Double),
    sa.Column("reported", sa.Double),
    sa.Index("evenhand_seats_by_member", "member", "choice"),
)

ratings = sa.Table(
    "evenhand_ratings",
    metadata,
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("item", sa.Text, primary_key=True),
    sa.Column("member", sa.Text, nullable=False),
    sa.Column("context", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("value", sa.Double, nullable=False),
    sa.Index("evenhand_ratings_by_member", "member"),
)

# Salted hashes of an idempotency key and of its request. Erasing or undoing blanks the second.
receipts = sa.Table(
    "evenhand_receipts",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("request", sa.Text),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Index("evenhand_receipts_by_revision", "revision"),
)

erasures = sa.Table(
    "evenhand_erasures",
    metadata,
    sa.Column("mark", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
)
