"""evenhand serve"""

import os
from typing import Annotated

from typer import Option

from evenhand.cli.options.common import Source
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.ledger import LEDGER_HELP
from evenhand.cli.options.reading import ReadingOptions
from evenhand.core.errors import import_extra


def serve(
    source: Source,
    reading: ReadingOptions,
    fitting: FittingOptions,
    ledger: Annotated[str, Option(metavar="DB", help=LEDGER_HELP)] = "evenhand.db",
    host: Annotated[
        str, Option(metavar="H", help="Any address but loopback needs EVENHAND_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="0 takes a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A name that it is reached by. It needs EVENHAND_TOKEN too."),
    ] = None,
) -> None:
    """Serve the API, and a page on which a household can choose together."""
    from evenhand.service.access import Access

    access = Access(host, os.environ.get("EVENHAND_TOKEN") or None, tuple(allow_host or ()))
    server = import_extra("evenhand.service.server", "serve")
    server.run(fitting.open(source, reading).remembering(ledger), access, port)
