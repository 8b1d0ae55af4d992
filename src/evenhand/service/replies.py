"""How replies are written, and the shapes of those that the library builds."""

import json
from typing import Any, Literal, NotRequired

from starlette.responses import Response
from typing_extensions import TypedDict


class ErrorReply(TypedDict):
    """`field` is the part of the request that is at fault, where one is."""

    detail: str
    field: NotRequired[str]


def reply(document: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    body = json.dumps(document, allow_nan=False, separators=(",", ":"))
    return Response(body, status, headers, "application/json")


def refusal(
    status: int, message: str, headers: dict[str, str] | None = None, field: str | None = None
) -> Response:
    return reply({"detail": message} | ({"field": field} if field else {}), status, headers)


class PickReply(TypedDict):
    item: str
    title: str | None
    score: float | None
    reason: str
    utilities: NotRequired[dict[str, float]]
    estimated: NotRequired[list[str]]
    unknown: NotRequired[list[str]]


class DecisionReply(TypedDict):
    """The optional fields come with "detail": "full"."""

    members: list[str]
    context: dict[str, str]
    strategy: str
    scorer: str
    items: list[PickReply]
    notices: list[str]
    weights: NotRequired[dict[str, float]]
    satisfaction: NotRequired[dict[str, float | None]]
    context_used: NotRequired[dict[str, dict[str, str]]]


class ExplanationReply(TypedDict):
    item: str
    title: str | None
    method: str
    kind: Literal["exact", "post-hoc"]
    text: str
    evidence: dict[str, Any]
    withheld: bool


class ExplanationsReply(TypedDict):
    explanations: list[ExplanationReply]


class ChoiceReply(TypedDict):
    id: int
    members: list[str]
    item: str
    title: str | None
    context: dict[str, str]
    time: str
    satisfaction: dict[str, float | None]
    reported: list[str]


class BalancePointReply(TypedDict):
    choice: int
    time: str
    balance: float


class BalanceReply(TypedDict):
    """A positive balance means that the member has been giving way."""

    member: str
    balance: float
    choices: int
    satisfaction: float | None
    history: list[BalancePointReply]
