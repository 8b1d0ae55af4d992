"""evenhand recommend"""

from typing import Annotated

from typer import Option

from evenhand.cli.options.common import Json, Source
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.ledger import LedgerPath, LinkLedger, remembering
from evenhand.cli.options.query import GroupOptions
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import notify, print_json, say
from evenhand.cli.views.decision import show_decision


def recommend(
    source: Source,
    asked: GroupOptions,
    reading: ReadingOptions,
    fitting: FittingOptions,
    ledger: LedgerPath = None,
    link_ledger: LinkLedger = False,
    check: Annotated[
        bool, Option("--check", help="Test the list for proportionality and Pareto efficiency.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Choose a short list for one group, and show how well it serves each member."""
    model = remembering(fitting.open(source, reading), ledger, link_ledger)
    decision = model.decide(asked.query(model, reading))
    notify(decision.notices)
    if as_json:
        checks = {"checks": decision.check().to_dict()} if check else {}
        print_json({**decision.to_dict(), **checks})
        return
    show_decision(decision)
    for line in decision.check().lines() if check else ():
        say(line)
