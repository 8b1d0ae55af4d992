"""The ASGI application."""

import importlib.metadata
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from evenhand.recommender.live import LiveModel
from evenhand.recommender.remembering import Remembering
from evenhand.service import errors
from evenhand.service.access import Access
from evenhand.service.guard import Guard
from evenhand.service.monitoring import Monitor, RefitMetrics
from evenhand.service.rooms import routes as rooms
from evenhand.service.routes import (
    choices,
    deciding,
    groups,
    imports,
    items,
    model,
    operations,
    people,
    settings,
)
from evenhand.service.state import Service

# The first match wins, and /v1/users/ID matches any longer path too, so `people` comes last.
_MODULES = deciding, operations, choices, items, groups, settings, model, rooms, imports, people
ROUTES = [module.routes for module in _MODULES]


def create_app(source: LiveModel | Remembering, access: Access | None = None) -> FastAPI:
    """The API and the page. By default it answers to loopback names only, with no token."""
    live = source if isinstance(source, LiveModel) else LiveModel(source, source.ledger)
    service = Service(live, access or Access())
    service.registry.register(RefitMetrics(live))
    declared = [route for routes in ROUTES for route in routes.declared]
    app = FastAPI(
        title="Evenhand",
        summary="Fair, context-aware and explained recommendations for groups.",
        version=importlib.metadata.version("evenhand"),
        routes=[*declared],
        lifespan=_lifespan,
        exception_handlers=errors.HANDLERS,
        servers=[{"url": "".join(service.access.public)}] if service.access.public_url else None,
        redirect_slashes=False,
        # Traces would hold people's ids, which are part of some paths and queries.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        # FastAPI's own documentation pages load scripts from other sites.
        docs_url=None,
        redoc_url=None,
    )
    app.state.service = service
    app.mount("/static", StaticFiles(directory=operations.STATIC))
    app.add_middleware(Guard, service.access)
    app.add_middleware(Monitor, service.registry)
    schema = app.openapi()
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for route in declared:
        if route.include_in_schema and route.rules.who != "anyone":
            for method in route.methods or ():
                operation = schema["paths"][route.path_format][method.lower()]
                operation["security"] = [{"token": []}, *([] if service.access.token else [{}])]
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    async with AsyncExitStack() as stack:
        service.live.start()
        stack.callback(service.live.close)
        for routes in ROUTES:
            if routes.lifespan:
                await stack.enter_async_context(routes.lifespan(service))
        stack.callback(service.stopping.set)
        yield
