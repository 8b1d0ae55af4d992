"""Recommendations and their explanations. Neither writes anything."""

from dataclasses import replace

from evenhand.core.errors import InputError, setting
from evenhand.core.time_limit import within
from evenhand.explain.answer import Explanations
from evenhand.recommender.decision import Decision, DecisionDict
from evenhand.service import limits
from evenhand.service.calls import Call, Routes
from evenhand.service.errors import with_fields
from evenhand.service.requests import ExplanationBody, RecommendationBody

routes = Routes()


@routes.post("/v1/recommendations", who="operator")
def recommend(call: Call, body: RecommendationBody) -> DecisionDict:
    """Choose a short list for a group."""
    answer = _decide(call, body).to_dict(body.detail == "full")
    answer["notices"] = [with_fields(notice) for notice in answer["notices"]]
    return answer


@routes.post("/v1/explanations", who="operator")
def explain(call: Call, body: ExplanationBody) -> Explanations:
    """Say why an item is, or is not, on that list."""
    decision = _decide(call, body)
    with within(limits.EXPLAINING_SECONDS):
        found = decision.explain(body.item, body.method, body.detail == "full")
    return Explanations(tuple(replace(one, text=with_fields(one.text)) for one in found))


def _decide(call: Call, body: RecommendationBody) -> Decision:
    decision = call.model.recommend(**body.query(call.model, "detail", "item", "method"))
    if body.detail == "shared" and decision.case.has_history.sum() == 1:
        raise InputError(
            "Only one member's taste is known, so this list would show it. "
            f"Add someone, or ask with {setting('detail', 'full')}."
        )
    return decision
