"""evenhand serve"""

import os
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from evenhand.cli.options.common import Source
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.ledger import LEDGER_HELP
from evenhand.cli.options.reading import ReadingOptions
from evenhand.core.errors import import_extra

if TYPE_CHECKING:
    from evenhand.recommender.remembering import Remembering
    from evenhand.service.access import Access


@dataclass(frozen=True)
class ServingOptions:
    ledger: Annotated[str, Option(metavar="DB", help=LEDGER_HELP)] = "evenhand.db"
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="0 takes a free one.")] = 8000
    public_url: Annotated[
        str | None,
        Option(metavar="URL", help="Its address behind a proxy, with any port and path prefix."),
    ] = None
    image_host: Annotated[
        list[str] | None,
        Option(metavar="HOST", help="A host from which pages may load pictures. It repeats."),
    ] = None

    def access(self, host: str, token: str | None, names: tuple[str, ...] = ()) -> "Access":
        from evenhand.service.access import Access

        return Access(host, token, names, self.public_url, tuple(self.image_host or ()))

    def open(self, source: str, reading: ReadingOptions, fitting: FittingOptions) -> "Remembering":
        return fitting.open(source, reading).remembering(self.ledger)


def serve(
    source: Source,
    reading: ReadingOptions,
    fitting: FittingOptions,
    serving: ServingOptions,
    host: Annotated[
        str, Option(metavar="H", help="Any address but loopback needs EVENHAND_TOKEN.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A name that it is reached by. It needs EVENHAND_TOKEN too."),
    ] = None,
    workers: Annotated[
        int, Option(metavar="N", min=1, max=256, help="Processes. Each uses about one core.")
    ] = 1,
) -> None:
    """Serve the API, and a page on which a household can choose together."""
    access = serving.access(host, os.environ.get("EVENHAND_TOKEN") or None, tuple(allow_host or ()))
    server = import_extra("evenhand.service.server", "serve")
    open_model = partial(serving.open, source, reading, fitting)
    if workers == 1:
        server.run(open_model(), access, serving.port)
    else:
        server.run_workers(open_model, access, serving.port, workers)
