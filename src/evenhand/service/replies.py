"""How replies are written, and their shapes for OpenAPI. The library builds their content."""

import json
from typing import Any, Literal, NotRequired

from starlette.responses import Response
from typing_extensions import TypedDict


def reply(document: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    body = json.dumps(document, allow_nan=False, separators=(",", ":"))
    return Response(body, status, headers, "application/json")


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return reply({"detail": message}, status, headers)


class Refusal(TypedDict):
    detail: str


class Health(TypedDict):
    status: Literal["ok"]


class Pick(TypedDict):
    item: str
    title: str | None
    score: float | None
    reason: str
    utilities: NotRequired[dict[str, float]]
    estimated: NotRequired[list[str]]
    unknown: NotRequired[list[str]]


class Recommendation(TypedDict):
    """The optional fields come with "detail": "full"."""

    members: list[str]
    context: dict[str, str]
    strategy: str
    scorer: str
    items: list[Pick]
    notices: list[str]
    weights: NotRequired[dict[str, float]]
    satisfaction: NotRequired[dict[str, float | None]]
    context_used: NotRequired[dict[str, dict[str, str]]]


class Explanation(TypedDict):
    item: str
    title: str | None
    method: str
    kind: Literal["exact", "post-hoc"]
    text: str
    evidence: dict[str, Any]
    withheld: bool


class Explanations(TypedDict):
    explanations: list[Explanation]


class Choice(TypedDict):
    id: int
    members: list[str]
    item: str
    title: str | None
    context: dict[str, str]
    time: str
    satisfaction: dict[str, float | None]
    reported: list[str]


class Choices(TypedDict):
    """Newest first. For the next page, pass `next` as `before`."""

    choices: list[Choice]
    next: int | None


class Recorded(TypedDict):
    recorded: int


class Point(TypedDict):
    choice: int
    time: str
    balance: float


class Standing(TypedDict):
    """A positive balance means that the member has been giving way."""

    member: str
    balance: float
    choices: int
    satisfaction: float | None
    history: list[Point]


class Balance(TypedDict):
    members: list[Standing]


class Erasure(TypedDict):
    erased: dict[str, int]


class People(TypedDict):
    people: list[str]
    more: bool


class Group(TypedDict):
    group: str
    members: list[str]


class Groups(TypedDict):
    groups: list[Group]
    more: bool


class Item(TypedDict):
    item: str
    title: str | None


class Items(TypedDict):
    items: list[Item]
    more: bool


class Dimension(TypedDict):
    name: str
    values: list[str]


class Contexts(TypedDict):
    contexts: list[Dimension]


class Strategy(TypedDict):
    name: str
    summary: str
    guarantees: list[str]
    options: dict[str, str]


class Step(TypedDict):
    label: str
    strategy: str


class Strategies(TypedDict):
    """`slider` runs from best on average to fair to each."""

    strategies: list[Strategy]
    default: str
    slider: list[Step]
    compare: list[str]


class Grade(TypedDict):
    label: str
    value: float


class About(TypedDict):
    """`grades` are ratings, or amounts, to offer to someone who knows no scale."""

    name: str
    generated: bool
    scorer: str
    keeps_seen: bool
    kind: str
    grades: list[Grade]
