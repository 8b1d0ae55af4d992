"""Listen until asked to stop, then finish the requests in hand."""

import contextlib
import gc
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from itertools import islice

import uvicorn
from threadpoolctl import threadpool_limits

from evenhand.core.errors import InputError, quoted, setting
from evenhand.recommender.live import LiveModel
from evenhand.recommender.remembering import Remembering
from evenhand.recommender.room import Room
from evenhand.service.access import Access
from evenhand.service.app import create_app
from evenhand.service.monitoring import log
from evenhand.service.rooms.asking import rehearse
from evenhand.service.state import Service
from evenhand.service.workers import join_supervisor, supervise

_SHUTDOWN_SECONDS = 20
_BACKLOG = 2048


class GracefulServer(uvicorn.Server):
    """Tells the service that it is stopping, so that open streams end instead of being awaited."""

    service: Service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.service.stopping.set()
        await super().shutdown(sockets)


def run(
    model: LiveModel,
    access: Access,
    port: int,
    ready: Callable[[Service, int], None] | None = None,
) -> None:
    """Serve until SIGTERM or Ctrl+C. `ready` is given the service and its port, once it listens."""
    with listening(access.host, port) as listener:

        def announce(service: Service) -> None:
            _say_ledger(model)
            _say_address(access, listener)
            if ready:
                ready(service, listener.getsockname()[1])

        _serve(model, access, listener, announce)
    log.info("Stopped.")


def run_workers(
    open_model: Callable[[], LiveModel], access: Access, port: int, workers: int
) -> None:
    """As `run`, in several processes. Each of them comes through here again, and opens a model."""
    if supervisor := join_supervisor():
        listener, say_ready = supervisor
        model = open_model()
        _say_ledger(model)
        return _serve(model, access, listener, lambda _: say_ready())
    with listening(access.host, port) as listener, _until_stopped():
        supervise(listener, workers, lambda: _say_address(access, listener))
    return log.info("Stopped.")


def _serve(
    model: LiveModel, access: Access, listener: socket.socket, ready: Callable[[Service], object]
) -> None:
    app = create_app(model, access)
    # BLAS's threads wait for each other, so with a core busy a product takes ten times as long.
    threadpool_limits(1, "blas")
    _warm(model.current)
    _allow_many_connections()
    # Otherwise each full garbage collection pauses every request to scan the loaded modules.
    gc.freeze()
    # Lower than the command line's, which keeps each pause short.
    gc.set_threshold(100_000)
    server = GracefulServer(
        uvicorn.Config(
            app,
            # An access log would hold people's ids, which are part of some paths and queries.
            access_log=False,
            log_level="warning",
            ws="none",
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
    )
    server.service = app.state.service
    with _until_stopped():
        ready(server.service)
        server.run([listener])


@contextlib.contextmanager
def _until_stopped() -> Iterator[None]:
    """Uvicorn raises the signal again once it has stopped. Being asked to stop is no failure."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        yield


def listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {quoted(host)}, port {port}: {error}. Try another {setting('port')}."
        ) from error
    # asyncio turns Nagle's algorithm off only if the socket names its protocol. With it on, each
    # reply on a kept-alive connection waits 40 ms for an acknowledgement.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, listener.detach())


def _say_ledger(model: LiveModel) -> None:
    said = "Made a new ledger: %s" if model.created else "Using the ledger %s"
    log.info(said, model.ledger.database.place)


def _say_address(access: Access, listener: socket.socket) -> None:
    host = f"[{access.host}]" if ":" in access.host else access.host
    log.info("Serving on http://%s:%d/ (Ctrl+C stops it).", host, listener.getsockname()[1])
    if access.public_url:
        log.info("Its public URL is %s%s/", *access.public)


def _allow_many_connections() -> None:
    """Each phone in a room keeps a connection open, and the usual limit is 1,024 open files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))


def _warm(model: Remembering) -> None:
    """Load, or compile, the kernels of a list and of a room before a caller has to wait."""
    with contextlib.suppress(InputError):
        model.recommend(list(islice(model.data.members, 2))).to_dict()
    rehearse(Room(["a", "b", "c"]))
