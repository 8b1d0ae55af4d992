"""Health, metrics and the page itself."""

from pathlib import Path
from typing import Literal

from fastapi import Response
from fastapi.responses import FileResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from typing_extensions import TypedDict

from evenhand.service.calls import Call, Routes
from evenhand.service.monitoring import AllWorkers

STATIC = Path(__file__).parent.with_name("static")

routes = Routes()


class Health(TypedDict):
    status: Literal["ok"]


@routes.get("/livez", who="anyone")
async def alive(call: Call) -> Health:
    """Whether the process answers at all. Restart it only when this fails."""
    return {"status": "ok"}


@routes.get("/healthz", who="anyone")
def health(call: Call) -> Health:
    """Whether requests can be served: 503 while the ledger does not answer."""
    call.model.ledger.state()
    return {"status": "ok"}


@routes.get("/metrics", who="operator", response_class=PlainTextResponse)
def metrics(call: Call) -> Response:
    """Counts and times by route, for Prometheus."""
    text = generate_latest(AllWorkers(call.service.registry))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@routes.get("/", who="anyone", schema=False)
async def page(call: Call) -> Response:
    return FileResponse(STATIC / "index.html")
