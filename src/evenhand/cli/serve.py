"""evenhand serve"""

import os
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.ledger import LEDGER_HELP, LinkLedger
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import notify
from evenhand.core.errors import InputError, import_extra, setting

if TYPE_CHECKING:
    from evenhand.core.dataset import Dataset
    from evenhand.recommender.live import LiveModel
    from evenhand.recommender.model import Model
    from evenhand.service.access import Access

OptionalSource = Annotated[
    str | None,
    Argument(metavar="SOURCE", help="Data, or a fitted model's folder. With none, start empty."),
]


@dataclass(frozen=True)
class ServingOptions:
    ledger: Annotated[str, Option(metavar="DB", help=LEDGER_HELP)] = "evenhand.db"
    link_ledger: LinkLedger = False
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

    def open(
        self, source: str | None, reading: ReadingOptions, fitting: FittingOptions
    ) -> "LiveModel":
        """The model that the ledger last refitted, or else the source's, or an empty one."""
        from evenhand.recommender.live import LiveModel
        from evenhand.recommender.storage import is_model

        start: Dataset | Model | None = None
        if source is not None:
            start = fitting.open(source, reading) if is_model(source) else reading.read(source)
        elif given := [name for name, value in vars(reading).items() if value is not None]:
            raise InputError(f"{setting(given[0])} says how to read data, so name a SOURCE too.")
        # A saved model is refitted with its own seed, unless another is given.
        live = LiveModel(start, self.ledger, fitting.scorer, fitting.seed or None, self.link_ledger)
        if source is not None and not is_model(source):
            notify(live.notices)
        return live


def serve(
    source: OptionalSource = None,
    *,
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
