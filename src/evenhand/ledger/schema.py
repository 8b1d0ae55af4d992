"""The tables as they are today. A change here needs a file in migrations/versions."""

import sqlalchemy as sa

FORMAT = "2"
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
    sa.Column("last_undo", sa.BigInteger, nullable=False, server_default="0"),
    # Running counts of everything that a refit would learn from, and of the feedback among it.
    sa.Column("entries", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("ratings", sa.BigInteger, nullable=False, server_default="0"),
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
    # The member's `Standing` after this choice, so that a balance is one row to read.
    sa.Column("choices", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("counted", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("total", sa.Double, nullable=False, server_default="0"),
    sa.Column("last", sa.Double),
    sa.Column("balance", sa.Double, nullable=False, server_default="0"),
    sa.Index("evenhand_seats_by_member", "member", "choice"),
)

feedback = sa.Table(
    "evenhand_feedback",
    metadata,
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("place", sa.BigInteger, primary_key=True),
    sa.Column("member", sa.Text, nullable=False),
    sa.Column("item", sa.Text, nullable=False),
    sa.Column("context", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("value", sa.Double, nullable=False),
    sa.Index("evenhand_feedback_by_member", "member", "revision"),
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

# Everyone whom an entry names. `revision` is that of the last write about them, so that a replica
# reads only what changed. `rewritten` is that of the last one which took a choice of theirs away.
people = sa.Table(
    "evenhand_people",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("joined", sa.BigInteger, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("rewritten", sa.BigInteger, nullable=False),
    # JSON. NULL leaves the limits in the fitted data as they are.
    sa.Column("limits", sa.Text),
    sa.Index("evenhand_people_by_revision", "revision"),
)


def _documents(name: str) -> sa.Table:
    """JSON by id. A removal stays as JSON's null, since the fitted data may have that id."""
    return sa.Table(
        name,
        metadata,
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
        sa.Index(f"{name}_by_revision", "revision"),
    )


items = _documents("evenhand_items")
groups = _documents("evenhand_groups")

keys = sa.Table(
    "evenhand_keys",
    metadata,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("member", sa.Text, nullable=False),
    sa.Index("evenhand_keys_by_member", "member"),
)

# A sample of hashed rows from each of the last few data sets that the ledger was written with.
sketches = sa.Table(
    "evenhand_sketches",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("hashes", sa.LargeBinary, nullable=False),
)

# One row: see `RefitRow`.
refit = sa.Table(
    "evenhand_refit",
    metadata,
    sa.Column("version", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("stored", sa.Text),
    sa.Column("source", sa.Text),
    sa.Column("fitted_at", sa.Double),
    sa.Column("requested", sa.BigInteger, nullable=False),
    sa.Column("served", sa.BigInteger, nullable=False),
    sa.Column("holder", sa.Text),
    sa.Column("heartbeat", sa.Double, nullable=False),
    sa.Column("failures", sa.BigInteger, nullable=False),
    sa.Column("error", sa.Text),
)

# A refitted model, in parts small enough that writing one holds nobody up.
model_parts = sa.Table(
    "evenhand_model_parts",
    metadata,
    sa.Column("refit", sa.Text, primary_key=True),
    sa.Column("place", sa.BigInteger, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
