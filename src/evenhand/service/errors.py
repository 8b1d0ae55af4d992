"""Exceptions as HTTP replies: one message in the caller's terms, and the field at fault."""

import json
import re
from collections.abc import Callable
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from evenhand.core.errors import InputError, quoted, reworded
from evenhand.ledger.errors import ConflictError, LedgerUnavailableError, NotFoundError, RepeatError
from evenhand.service.monitoring import log
from evenhand.service.replies import ErrorReply, refusal

_MEANINGS = {
    400: "A foreign Host header, or a body that cannot be read",
    401: "The token or key is missing or wrong",
    403: "A foreign Origin header, or a key that does not reach this",
    404: "There is no such thing",
    409: "The idempotency key is used up, or the request clashes with an earlier one",
    413: "The body is too large",
    422: "The request is wrong; the message says how",
    503: "The ledger is unavailable; retry with the same idempotency key",
}
REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": meaning} for status, meaning in _MEANINGS.items()
}
_CLIENT_LEFT = 499
"""nginx's status for it. Only the metrics ever see it."""
_MOST_FAULTS = 3
_EXPECTED = "Input should be "
_UNION_MEMBER = re.compile(r"(int|float|(constrained-|function-|(list|literal)?\[).*)")
"""The names of a union's members, which Pydantic puts among the fields of a path."""


def with_fields(message: str) -> str:
    """An error or a notice, with JSON fields in place of the keywords that it names."""

    def field(keyword: str, example: object) -> str:
        return quoted(keyword) + ("" if example is None else f": {json.dumps(example)}")

    return reworded(message, field)


async def _bad_input(_: Request, error: InputError) -> Response:
    status = 404 if isinstance(error, NotFoundError) else 422
    status = 409 if isinstance(error, ConflictError) else status
    field = "repeat" if isinstance(error, RepeatError) else error.setting
    return refusal(status, with_fields(str(error)), field=field)


async def _bad_request(_: Request, error: RequestValidationError) -> Response:
    """One sentence per fault, without the values: FastAPI's own reply would echo the body."""
    faults: dict[str, list[str]] = {}
    for fault in error.errors():
        if fault["type"] == "json_invalid" or isinstance(fault.get("input"), bytes):
            return refusal(422, "Send valid JSON, with Content-Type: application/json.")
        path = [step for step in map(str, fault["loc"][1:]) if not _UNION_MEMBER.fullmatch(step)]
        place = ".".join(path) or "body"
        if place not in faults and len(faults) == _MOST_FAULTS:
            break
        faults.setdefault(place, []).append(fault["msg"])
    message = " ".join(f"{quoted(place)}: {_any_of(texts)}." for place, texts in faults.items())
    return refusal(422, message, field=next(iter(faults)).partition(".")[0])


def _any_of(complaints: list[str]) -> str:
    """A field with several forms gets a complaint from each. The first alone would mislead."""
    # A complaint of another kind, such as of a length, is from the form that the value has.
    if particular := [text for text in complaints if not text.startswith(_EXPECTED)]:
        return particular[0]
    forms = dict.fromkeys(text.removeprefix(_EXPECTED) for text in complaints)
    return _EXPECTED + " or ".join(forms)


async def _unavailable(_: Request, error: LedgerUnavailableError) -> Response:
    log.error("%s", error)
    return refusal(503, "The ledger is unavailable. Try again.", {"Retry-After": "1"})


async def _client_left(_: Request, __: ClientDisconnect) -> Response:
    return Response(status_code=_CLIENT_LEFT)


HANDLERS: dict[int | type[Exception], Callable[..., Any]] = {
    InputError: _bad_input,
    RequestValidationError: _bad_request,
    LedgerUnavailableError: _unavailable,
    ClientDisconnect: _client_left,
}
