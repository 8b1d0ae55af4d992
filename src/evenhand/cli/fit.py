"""evenhand fit"""

from pathlib import Path
from typing import Annotated

from typer import Option

from evenhand.cli.options.common import Data, Json
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import print_json, say


def fit(
    source: Data,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model's folder.")],
    reading: ReadingOptions,
    fitting: FittingOptions,
    as_json: Json = False,
) -> None:
    """Fit a model once and save it, so that later commands start at once."""
    from evenhand.recommender.storage import check_target

    check_target(output)
    model = fitting.open(source, reading)
    model.save(output)
    users, items, scorer = len(model.data.users), len(model.data.items), model.scorer.spec
    if as_json:
        facts = {"model": str(output), "scorer": scorer, "users": users, "items": items}
        print_json({**facts, "notices": model.notices})
    else:
        say(f"Saved {scorer} for {users:,} users and {items:,} items in {output}.")
