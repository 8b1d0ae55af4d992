"""Listen until asked to stop, then finish the requests in hand."""

import contextlib
import gc
import signal
import socket

import uvicorn

from evenhand.core.errors import InputError, quoted
from evenhand.recommender.remembering import Remembering
from evenhand.service.access import Access
from evenhand.service.app import create_app
from evenhand.service.monitoring import log

_SHUTDOWN_SECONDS = 20


def run(model: Remembering, access: Access, port: int) -> None:
    with _listening(access.host, port) as listener:
        app = create_app(model, access)
        _warm(model)
        # What is loaded by now stays. Each full collection would pause every request to scan it.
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
            uvicorn.Server(config).run([listener])
    log.info("Stopped.")


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {quoted(host)}, port {port}: {error}. Try another --port."
        ) from error


def _warm(model: Remembering) -> None:
    """Load, or compile, the default path's kernels before the first caller has to wait for it."""
    with contextlib.suppress(InputError):
        model.recommend(model.data.users.ids[:2]).to_dict()
