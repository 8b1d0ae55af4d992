"""What groups chose, what people say of items and choices, and the balance that follows."""

import hashlib
from typing import Annotated

from fastapi import Header, Query
from typing_extensions import TypedDict

from evenhand.core.errors import InputError, setting
from evenhand.ledger.limits import LARGEST_ID, LONGEST_KEY
from evenhand.ledger.records import BalanceDict, ChoiceDict
from evenhand.service import limits
from evenhand.service.calls import Call, Routes
from evenhand.service.requests import ChoiceBody, FeedbackBody, RatingsBody, Text, members_of

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=LONGEST_KEY,
        description="A repeat with the same key and body records nothing new.",
    ),
]

Members = Annotated[list[Text] | None, Query(max_length=limits.MEMBERS)]

_EVEN = 0.005
"""Balances that differ by less than this count as the same."""

routes = Routes()


class ChoicePage(TypedDict):
    """Newest first. For the next page, pass `next` as `before`."""

    choices: list[ChoiceDict]
    next: int | None


class RecordedReply(TypedDict):
    recorded: int


class BalancesReply(TypedDict):
    members: list[BalanceDict]


class TurnReply(TypedDict):
    """Whoever has been giving way the most. Nobody, while all are even."""

    turn: list[str]


@routes.post("/v1/choices", who="operator", status=201)
def choose(call: Call, body: ChoiceBody, key: IdempotencyKey = None) -> ChoiceDict:
    """Record what a group chose. It is on disk before the reply is sent."""
    return call.model.choose(**body.query(call.model), key=key).to_dict()


@routes.get("/v1/choices", who="operator")
def choices(
    call: Call,
    member: Text | None = None,
    before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
) -> ChoicePage:
    """One member's choices, or everyone's, 100 at a time."""
    found = call.model.choices(member, before=before, limit=limits.PAGE + 1)
    page = found[: limits.PAGE]
    following = page[-1].id if len(found) > len(page) else None
    return {"choices": [choice.to_dict() for choice in page], "next": following}


@routes.delete("/v1/choices/{choice}", who="operator")
def undo(call: Call, choice: int) -> ChoiceDict:
    """Take back a choice that was recorded by mistake."""
    return call.model.undo(choice).to_dict()


@routes.post("/v1/feedback", who="person", status=201)
def feedback(call: Call, body: FeedbackBody, key: IdempotencyKey = None) -> RecordedReply:
    """Record new ratings, or how satisfied a member was with a choice."""
    call.act_as(body.member)
    if key and call.person:
        # Each person's keys are their own, so that nobody can use up someone else's.
        key = hashlib.sha256(f"{call.person}\0{key}".encode()).hexdigest()
    if isinstance(body, RatingsBody):
        return {"recorded": call.model.rate(**body.without(), key=key)}
    call.model.report(body.choice, body.member, body.satisfaction, key=key)
    return {"recorded": 1}


@routes.get("/v1/balance", who="operator")
def balance(call: Call, member: Members = None, group: Text | None = None) -> BalancesReply:
    """Each member's balance. After one choice, that shows how each of them liked it."""
    return {"members": _balances(call, member, group)}


@routes.get("/v1/turn", who="operator")
def turn(call: Call, member: Members = None, group: Text | None = None) -> TurnReply:
    """Whose turn it is, with no figures: fit for a screen that everyone sees."""
    balances = {
        standing["member"]: standing["balance"] for standing in _balances(call, member, group)
    }
    most = max(balances.values(), default=0)
    owed = [name for name, balance in balances.items() if balance > most - _EVEN]
    return {"turn": owed if len(owed) < len(balances) else []}


def _balances(call: Call, members: list[str] | None, group: str | None) -> list[BalanceDict]:
    if members is None and group is None:
        raise InputError(f"Give {setting('member')} or {setting('group')}.")
    return call.model.balance(members_of(call.model, members, group))
