"""Recommendations and their explanations. Neither writes anything."""

from dataclasses import replace
from functools import partial

from evenhand.core.errors import InputError, setting
from evenhand.core.time_limit import within
from evenhand.engine.query import Query
from evenhand.explain.answer import Explanations
from evenhand.recommender.decision import Decision, DecisionDict
from evenhand.recommender.together import PLAIN_FIELDS
from evenhand.service import limits
from evenhand.service.calls import Call, Routes
from evenhand.service.errors import with_fields
from evenhand.service.gathering import LONGEST_LIST, MOST_MEMBERS, Ticket
from evenhand.service.requests import ExplanationBody, RecommendationBody

_PLAIN = PLAIN_FIELDS | {"group", "detail"}

routes = Routes()


@routes.post("/v1/recommendations", who="operator")
async def recommend(call: Call, body: RecommendationBody) -> DecisionDict:
    """Choose a short list for a group."""

    def answer(decision: Decision | None = None) -> DecisionDict:
        document = _decide(call, body, decision).to_dict(body.detail == "full")
        document["notices"] = [with_fields(notice) for notice in document["notices"]]
        return document

    seats, k = len(body.members or ()), vars(body)["k"]
    if seats > MOST_MEMBERS or k > LONGEST_LIST or body.model_fields_set - _PLAIN:
        return await call.run(answer)
    gathering = call.service.gathering
    ticket = Ticket(call.model, seats, partial(_query, call, body))
    with gathering.waiting(ticket):
        return await call.run(lambda: answer(gathering.decision(ticket)))


@routes.post("/v1/explanations", who="operator")
def explain(call: Call, body: ExplanationBody) -> Explanations:
    """Say why an item is, or is not, on that list."""
    decision = _decide(call, body)
    with within(limits.EXPLAINING_SECONDS):
        found = decision.explain(body.item, body.method, body.detail == "full")
    return Explanations(tuple(replace(one, text=with_fields(one.text)) for one in found))


def _query(call: Call, body: RecommendationBody) -> Query:
    return Query(**body.query(call.model, "detail", "item", "method"))


def _decide(call: Call, body: RecommendationBody, made: Decision | None = None) -> Decision:
    decision = made or call.model.decide(_query(call, body))
    if body.detail == "shared" and decision.case.has_history.sum() == 1:
        raise InputError(
            "Only one member's taste is known, so this list would show it. "
            f"Add someone, or ask with {setting('detail', 'full')}."
        )
    return decision
