"""How replies are written."""

import json
from dataclasses import asdict
from typing import NotRequired

from starlette.responses import Response
from typing_extensions import TypedDict


class ErrorReply(TypedDict):
    """`field` is the part of the request that is at fault, where one is."""

    detail: str
    field: NotRequired[str]


def reply(document: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    body = json.dumps(document, allow_nan=False, separators=(",", ":"), default=asdict)
    return Response(body, status, headers, "application/json")


def refusal(
    status: int, message: str, headers: dict[str, str] | None = None, field: str | None = None
) -> Response:
    return reply({"detail": message} | ({"field": field} if field else {}), status, headers)
