"""evenhand explain"""

from typing import Annotated

from typer import Option

from evenhand.cli.options.common import Json, Source
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.ledger import LedgerPath, LinkLedger, remembering
from evenhand.cli.options.query import GroupOptions
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import notify, print_json
from evenhand.cli.views.explanations import show_explanations

Item = Annotated[
    str | None,
    Option(metavar="ID", help="One item, by id or title, listed or not. Default: the whole list."),
]
Method = Annotated[
    list[str] | None,
    Option(
        metavar="SPEC",
        help="Exact: strategy, contribution, why-not, history, efm. Post-hoc: features, simple, "
        "rules, group-rules, lime, lore. Repeats. Default: the few most useful.",
    ),
]
Basic = Annotated[bool, Option("--basic", help="Reveal no one member's taste.")]


def explain(
    source: Source,
    asked: GroupOptions,
    reading: ReadingOptions,
    fitting: FittingOptions,
    item: Item = None,
    method: Method = None,
    basic: Basic = False,
    ledger: LedgerPath = None,
    link_ledger: LinkLedger = False,
    as_json: Json = False,
) -> None:
    """Say why the list is what it is, or why an item is not on it."""
    from evenhand.explain import EXPLAINERS

    explainers = [EXPLAINERS.parse(spec) for spec in method or ()]
    model = remembering(fitting.open(source, reading), ledger, link_ledger)
    decision = model.decide(asked.query(model, reading))
    explanations = decision.explain(item, explainers, not basic, fitting.seed)
    notify(decision.notices)
    if as_json:
        print_json(explanations.to_dict())
    else:
        show_explanations(explanations)
