"""evenhand batch"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenhand.cli.options.common import Json, ParallelOptions, Source
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.ledger import LedgerPath, LinkLedger, remembering
from evenhand.cli.options.query import SharedFlags
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.options.targets import check_apart
from evenhand.cli.output import notify, print_json, progress, say
from evenhand.core.words import counted


def batch(
    source: Source,
    groups: Annotated[
        Path,
        Argument(
            metavar="GROUPS", help="A table of group, members, contexts, where, only, veto and k."
        ),
    ],
    output: Annotated[
        Path,
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="A .csv or .parquet file, or else a folder of Parquet parts that can resume.",
        ),
    ],
    shared: SharedFlags,
    parallel: ParallelOptions,
    reading: ReadingOptions,
    fitting: FittingOptions,
    ledger: LedgerPath = None,
    link_ledger: LinkLedger = False,
    reasons: Annotated[bool, Option("--reasons", help="Add each item's title and reason.")] = False,
    basic: Annotated[
        bool, Option("--basic", help="Add them without revealing any member's taste.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Recommend to every group in a table. One bad group does not stop the rest."""
    from evenhand.batching import batch_to

    check_apart(output, source, reading)
    model = remembering(fitting.open(source, reading), ledger, link_ledger)
    with progress("Deciding") as report:
        summary = batch_to(
            output,
            model,
            groups,
            context=reading.situation(),
            encoding=reading.encoding,
            date_order=reading.date_order,
            progress=report,
            reasons="basic" if basic else reasons,
            **vars(parallel),
            **shared.settings(),
        )
    notify(summary.notices)
    if summary.resumed_parts:
        notify([f"Resumed after {counted(summary.resumed_parts, 'finished part')}."])
    if summary.failed:
        notify([f"{summary.failed:,} of {summary.groups:,} groups failed; see the error column."])
    if as_json:
        print_json({"output": str(output), **vars(summary)})
    else:
        say(f"Wrote lists for {counted(summary.groups - summary.failed, 'group')} to {output}.")
