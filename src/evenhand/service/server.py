"""Listen until asked to stop, then finish the requests in hand."""

import contextlib
import gc
import signal
import socket
from collections.abc import Callable

import uvicorn

from evenhand.core.errors import InputError, quoted, setting
from evenhand.recommender.remembering import Remembering
from evenhand.service.access import Access
from evenhand.service.app import create_app
from evenhand.service.monitoring import log
from evenhand.service.state import Service

_SHUTDOWN_SECONDS = 20


class GracefulServer(uvicorn.Server):
    """Tells the service that it is stopping, so that open streams end instead of being awaited."""

    service: Service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.service.stopping.set()
        await super().shutdown(sockets)


def run(
    model: Remembering,
    access: Access,
    port: int,
    ready: Callable[[Service, int], None] | None = None,
) -> None:
    """Serve until SIGTERM or Ctrl+C. `ready` is given the service and its port, once it listens."""
    with _listening(access.host, port) as listener:
        app = create_app(model, access)
        _warm(model)
        # Otherwise each full garbage collection pauses every request to scan the loaded modules.
        gc.freeze()
        config = uvicorn.Config(
            app,
            # An access log would hold people's ids, which are part of some paths and queries.
            access_log=False,
            log_level="warning",
            ws="none",
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        # Uvicorn raises the signal again once it has stopped. Being asked to stop is no failure.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            host = f"[{access.host}]" if ":" in access.host else access.host
            log.info("Serving on http://%s:%d/ (Ctrl+C stops it).", host, listener.getsockname()[1])
            server = GracefulServer(config)
            server.service = app.state.service
            if ready:
                ready(server.service, listener.getsockname()[1])
            server.run([listener])
    log.info("Stopped.")


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {quoted(host)}, port {port}: {error}. Try another {setting('port')}."
        ) from error


def _warm(model: Remembering) -> None:
    """Load, or compile, the default path's kernels before the first caller has to wait for it."""
    with contextlib.suppress(InputError):
        model.recommend(model.data.users.ids[:2]).to_dict()
