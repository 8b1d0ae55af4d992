"""The options that name a ledger."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from evenhand.cli.output import notify

if TYPE_CHECKING:
    from evenhand.recommender.base import Recommender
    from evenhand.recommender.model import Model

LEDGER_HELP = "A SQLite file or a PostgreSQL URL that remembers choices and new ratings."

LedgerPath = Annotated[str | None, Option("--ledger", metavar="DB", help=LEDGER_HELP)]
LinkLedger = Annotated[
    bool, Option("--link-ledger", help="Accept a ledger that was written with other data.")
]


def remembering(model: "Model", ledger: str | None, link_ledger: bool = False) -> "Recommender":
    if ledger is None:
        return model
    with_ledger = model.remembering(ledger, link_ledger=link_ledger)
    if not with_ledger.ledger.database.exists():
        notify([f"{with_ledger.ledger.database.name} does not exist yet, so there is no past."])
    return with_ledger
