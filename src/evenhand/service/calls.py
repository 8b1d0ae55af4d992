"""How a route is declared: who may call it, its body's limit, and the shape of its reply."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar
from urllib.parse import quote, unquote

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.convertors import Convertor, register_url_convertor

from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.ids import as_id
from evenhand.core.lazy import cached_property
from evenhand.ledger.records import KEY_PREFIX
from evenhand.recommender.remembering import Remembering
from evenhand.service import limits
from evenhand.service.errors import REFUSALS
from evenhand.service.replies import reply
from evenhand.service.state import Service

Who = Literal["anyone", "person", "operator"]
"""The least that a caller must be. The operator may do whatever a person may."""
Returned = TypeVar("Returned")
Handler = TypeVar("Handler", bound=Callable[..., Any])


class IdConvertor(Convertor[str]):
    """`{name:id}` in a route's path: any text, decoded after the route has been found."""

    regex = r"[\s\S]+"

    def convert(self, value: str) -> str:
        return unquote(value)

    def to_string(self, value: str) -> str:
        return quote(value, safe="")


register_url_convertor("id", IdConvertor())


class Call(Request):
    """A request, with the service that it reached and whoever sent it."""

    created = False
    """A PUT handler sets it, to answer 201 in place of 200."""

    @property
    def service(self) -> Service:
        service: Service = self.app.state.service
        return service

    @cached_property
    def model(self) -> Remembering:
        """The model that is being served. It stays the same for the whole request."""
        return self.service.model

    @cached_property
    def key(self) -> str | None:
        """What follows `Authorization: Bearer`."""
        scheme, _, key = self.headers.get("authorization", "").partition(" ")
        return key.strip() or None if scheme.lower() == "bearer" else None

    @cached_property
    def person(self) -> str | None:
        """The person whose key was sent. It reads the ledger."""
        return self.model.ledger.key_owner(self.key) if self.key and self._is_personal else None

    @cached_property
    def is_operator(self) -> bool:
        """With no token set, that is anyone who does not send a personal key."""
        access = self.service.access
        return access.admits(self.key) and (access.token is not None or not self._is_personal)

    @property
    def _is_personal(self) -> bool:
        return self.key is not None and self.key.startswith(KEY_PREFIX)

    @property
    def base_url_text(self) -> str:
        """The address at which callers reach the service. It ends in a slash."""
        public = "".join(self.service.access.public)
        return f"{public}/" if public else str(self.base_url)

    def act_as(self, name: object) -> None:
        """Refuse anyone but the operator and that person."""
        if not self.is_operator and self.person != as_id(name):
            raise HTTPException(403, f"This key is not that of {quoted(name)}.")

    async def run(self, work: Callable[..., Returned], *arguments: Any) -> Returned:
        """Do blocking work in a thread, under the time limit, for as long as the client waits."""
        # Listening for the client's leaving would swallow a body that is still to be read.
        receive = self.receive if hasattr(self, "_body") else None
        return await self.service.scheduler.run(id(self), partial(work, *arguments), receive)


@dataclass(frozen=True)
class RouteRules:
    who: Who
    body_bytes: int


class GuardedRoute(APIRoute):
    """Checks the caller and the body's size before FastAPI parses anything."""

    rules: RouteRules

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        parameters = _query_parameters(self)

        async def guarded(request: Request) -> Response:
            call = Call(request.scope, request.receive)
            await self._admit(call)
            await self._read_body(call)
            # Links that people share, such as to a page, gather parameters of their own.
            if self.include_in_schema and call.scope["query_string"]:
                for name in call.query_params.keys() - parameters:
                    near = did_you_mean(name, parameters)
                    raise InputError(f"This call has no parameter {quoted(name)}.{near}", name)
            with call.service.scheduler.in_hand(id(call)):
                return await handle(call)

        return guarded

    async def _admit(self, call: Call) -> None:
        if self.rules.who == "anyone" or call.is_operator:
            return
        if call.key is None or await call.run(lambda: call.person) is None:
            message = "Send the token, or a personal key, as Authorization: Bearer KEY."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        if self.rules.who == "operator":
            raise HTTPException(403, "This call needs the operator's token, not a personal key.")
        if "user" in call.path_params:
            call.act_as(call.path_params["user"])

    async def _read_body(self, call: Call) -> None:
        most, body = self.rules.body_bytes, bytearray()
        if (size := int(call.headers.get("content-length", 0))) <= most:
            async for chunk in call.stream():
                body += chunk
                if (size := len(body)) > most:
                    break
        if size > most:
            raise HTTPException(413, f"This request's body is at most {most:,} bytes.")
        call._body = bytes(body)  # Where Starlette looks for a body that was read already.


class Routes:
    """The routes of one module. Each handler takes a `Call`, and returns a dict or a Response.

    A plain function runs in a thread, and a coroutine on the event loop. The return annotation is
    the reply's shape in the OpenAPI schema.

    Args:
        lifespan: Entered with the service when the server starts, and left when it stops.
    """

    def __init__(
        self, lifespan: Callable[[Service], AbstractAsyncContextManager[object]] | None = None
    ) -> None:
        self.lifespan = lifespan
        self.declared: list[GuardedRoute] = []

    def add(
        self,
        method: str,
        path: str,
        *,
        who: Who,
        status: int = 200,
        body_bytes: int = limits.BODY_BYTES,
        schema: bool = True,
        **openapi: Any,
    ) -> Callable[[Handler], Handler]:
        def declare(handler: Handler) -> Handler:
            shape = inspect.signature(handler, eval_str=True).return_annotation
            responses = dict(REFUSALS)
            if method == "PUT":
                responses[201] = {"model": shape, "description": "Created"}
            route = GuardedRoute(
                path,
                _endpoint(handler, status),
                methods=[method],
                name=handler.__name__,
                operation_id=handler.__name__,
                description=inspect.getdoc(handler),
                status_code=status,
                responses=responses,
                include_in_schema=schema,
                **openapi,
            )
            route.rules = RouteRules(who, body_bytes)
            self.declared.append(route)
            return handler

        return declare

    def get(self, path: str, *, who: Who, **options: Any) -> Callable[[Handler], Handler]:
        return self.add("GET", path, who=who, **options)

    def post(self, path: str, *, who: Who, **options: Any) -> Callable[[Handler], Handler]:
        return self.add("POST", path, who=who, **options)

    def put(self, path: str, *, who: Who, **options: Any) -> Callable[[Handler], Handler]:
        return self.add("PUT", path, who=who, **options)

    def delete(self, path: str, *, who: Who, **options: Any) -> Callable[[Handler], Handler]:
        return self.add("DELETE", path, who=who, **options)


def _query_parameters(route: APIRoute) -> set[str]:
    names = set()
    for parameter in route.dependant.query_params:
        names |= set(getattr(parameter.field_info.annotation, "model_fields", [parameter.alias]))
    return names


def _endpoint(handler: Callable[..., Any], status: int) -> Callable[..., Awaitable[Response]]:
    """The handler as FastAPI calls it. Replies skip FastAPI's slow second validation."""
    on_loop = inspect.iscoroutinefunction(handler)

    async def endpoint(call: Call, **given: Any) -> Response:
        work = partial(handler, call, **given)
        answer = await (work() if on_loop else call.run(work))
        return (
            answer
            if isinstance(answer, Response)
            else reply(answer, 201 if call.created else status)
        )

    endpoint.__signature__ = inspect.signature(handler, eval_str=True)  # type: ignore[attr-defined]
    return endpoint
