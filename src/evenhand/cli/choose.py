"""evenhand choose"""

from typing import Annotated

from typer import Option

from evenhand.cli.options.common import Json, Source
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.ledger import LEDGER_HELP, LinkLedger
from evenhand.cli.options.query import GroupOptions
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import print_json, say
from evenhand.cli.views.balances import show_balances
from evenhand.engine.query import LIST_FIELDS


def choose(
    source: Source,
    asked: GroupOptions,
    item: Annotated[str, Option(metavar="ID", help="What was chosen, by id or title.")],
    ledger: Annotated[str, Option(metavar="DB", help=LEDGER_HELP)],
    reading: ReadingOptions,
    fitting: FittingOptions,
    key: Annotated[
        str | None, Option(metavar="TEXT", help="Running again with this key records nothing new.")
    ] = None,
    link_ledger: LinkLedger = False,
    as_json: Json = False,
) -> None:
    """Record what a group chose, so that whoever gave way gets the next turn.

    It takes the options of recommend, so that the same line can be used with --item added.
    """
    model = fitting.open(source, reading).remembering(ledger, link_ledger=link_ledger)
    query = vars(asked.query(model, reading))
    conditions = {name: value for name, value in query.items() if name not in LIST_FIELDS}
    choice = model.choose(item=item, key=key, **conditions)
    if as_json:
        print_json(choice.to_dict())
        return
    label = choice.title or choice.item
    say(f"Recorded choice {choice.id}: {label} for {', '.join(choice.members)}.")
    show_balances(model.balance(choice.members))
