"""evenhand fit"""

from pathlib import Path
from typing import Annotated

from typer import Option

from evenhand.cli.options.common import Data, Json
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.ledger import LinkLedger
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import notify, print_json, say


def fit(
    source: Data,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model's folder.")],
    reading: ReadingOptions,
    fitting: FittingOptions,
    ledger: Annotated[
        str | None,
        Option(metavar="DB", help="Also fit on this ledger's ratings, choices, people and items."),
    ] = None,
    link_ledger: LinkLedger = False,
    as_json: Json = False,
) -> None:
    """Fit a model once and save it, so that later commands start at once."""
    from evenhand.recommender.storage import check_target, is_model

    check_target(output)
    if ledger is None:
        model = fitting.open(source, reading)
    else:
        from evenhand.recommender.refitting import refit

        start = FittingOptions().open(source, reading) if is_model(source) else reading.read(source)
        model = refit(start, ledger, fitting.scorer, fitting.seed or None, link_ledger=link_ledger)
        notify(model.notices)
    model.save(output)
    users, items, scorer = len(model.data.members), len(model.data.items), model.scorer.spec
    if as_json:
        facts = {"model": str(output), "scorer": scorer, "users": users, "items": items}
        print_json({**facts, "notices": model.notices})
    else:
        say(f"Saved {scorer} for {users:,} users and {items:,} items in {output}.")
