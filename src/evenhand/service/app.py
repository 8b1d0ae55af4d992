"""The ASGI application."""

import importlib.metadata
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from evenhand.core.errors import InputError, quoted
from evenhand.ledger.errors import ConflictError, LedgerUnavailableError, NotFoundError
from evenhand.recommender.remembering import Remembering
from evenhand.service import replies
from evenhand.service.access import Access
from evenhand.service.deciding import add_deciding
from evenhand.service.guard import OPEN_PATHS, Guard
from evenhand.service.listing import add_listing
from evenhand.service.monitoring import Watch, log
from evenhand.service.replies import refusal, reply

STATIC = Path(__file__).with_name("static")

_REFUSALS = {
    400: "A foreign Host header, or a body that cannot be read",
    401: "The token is missing or wrong",
    403: "A foreign Origin header",
    404: "No such choice or person",
    409: "The idempotency key belongs to another request, or to one since undone or erased",
    413: "The body is too large",
    422: "The request is wrong; the message says how",
    503: "The ledger is unavailable; retry with the same idempotency key",
}
_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, ConflictError: 409}
_MOST_FAULTS = 3
_ALTERNATIVES = ("constrained-", "[")
"""How a union's alternatives begin. Pydantic names them among the fields in a fault's place."""


def create_app(model: Remembering, access: Access | None = None) -> FastAPI:
    """The API and the page. By default it answers to loopback names only, with no token."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        model.ledger.close()

    model.ledger.database.create()
    access, registry = access or Access(), CollectorRegistry()
    app = FastAPI(
        title="Evenhand",
        summary="Fair, context-aware and explained recommendations for groups.",
        version=importlib.metadata.version("evenhand"),
        lifespan=lifespan,
        responses={s: {"model": replies.Refusal, "description": d} for s, d in _REFUSALS.items()},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # FastAPI's own documentation pages load scripts from other sites.
        docs_url=None,
        redoc_url=None,
    )
    _add_operations(app, model, registry)
    add_deciding(app.router, model)
    add_listing(app.router, model)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_exception_handler(InputError, _bad_input)
    app.add_exception_handler(RequestValidationError, _bad_request)
    app.add_exception_handler(LedgerUnavailableError, _unavailable)
    app.add_middleware(Guard, access)
    app.add_middleware(Watch, registry)
    _declare_token(app.openapi(), required=access.token is not None)
    return app


def _add_operations(app: FastAPI, model: Remembering, registry: CollectorRegistry) -> None:
    @app.get("/healthz", response_model=replies.Health)
    def health() -> Response:
        """Whether requests can be served: 503 while the ledger does not answer."""
        model.ledger.state()
        return reply({"status": "ok"})

    @app.get("/livez", response_model=replies.Health)
    async def alive() -> Response:
        """Whether the process answers at all. Restart it only when this fails."""
        return reply({"status": "ok"})

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Counts and times by route, for Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")


def _declare_token(schema: dict[str, Any], required: bool) -> None:
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in schema["paths"].items():
        for operation in operations.values() if path not in OPEN_PATHS else ():
            operation["security"] = [{"token": []}] if required else [{"token": []}, {}]


async def _bad_input(_: Request, error: Exception) -> Response:
    return refusal(_STATUSES.get(type(error), 422), str(error))


async def _bad_request(_: Request, error: Exception) -> Response:
    """One sentence per fault, without the values: FastAPI's own reply would echo the body."""
    assert isinstance(error, RequestValidationError)
    faults: dict[str, str] = {}
    for fault in error.errors():
        if fault["type"] == "json_invalid" or isinstance(fault.get("input"), bytes):
            return refusal(422, "Send valid JSON, with Content-Type: application/json.")
        steps = [step for step in map(str, fault["loc"][1:]) if not step.startswith(_ALTERNATIVES)]
        faults.setdefault(".".join(steps) or "body", fault["msg"])
        if len(faults) == _MOST_FAULTS:
            break
    return refusal(422, " ".join(f"{quoted(place)}: {text}." for place, text in faults.items()))


async def _unavailable(_: Request, error: Exception) -> Response:
    log.error("%s", error)
    return refusal(503, "The ledger is unavailable. Try again.", {"Retry-After": "1"})
