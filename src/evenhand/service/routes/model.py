"""What is being served, and refitting it."""

import numpy as np
from typing_extensions import TypedDict

from evenhand.core.dataset import Dataset
from evenhand.recommender.live import RefitStatus
from evenhand.service.calls import Call, Routes

_GRADES = ("Not for me", "Not keen", "Fine", "Good", "Love it")

routes = Routes()


class GradeReply(TypedDict):
    label: str
    value: float


class FeedbackKind(TypedDict):
    """`grades` are ratings, or amounts, to offer to someone who knows no scale."""

    kind: str
    grades: list[GradeReply]


class ModelReply(FeedbackKind, RefitStatus):
    """`version` rises with each swap. `error` is why the last refit failed, if it did."""

    name: str
    generated: bool
    scorer: str
    keeps_seen: bool
    people: int
    items: int


class CallerReply(FeedbackKind):
    """`user` is null for the operator."""

    user: str | None


@routes.get("/v1/model", who="operator")
def about(call: Call) -> ModelReply:
    """What is being served, and whether a refit is under way."""
    status = call.service.live.status()
    data, scorer = call.model.data, call.model.scorer
    return {
        "name": data.name,
        "generated": data.generated,
        "scorer": scorer.spec,
        "keeps_seen": scorer.keeps_seen,
        "people": len(data.members),
        "items": len(data.items),
        **_feedback_kind(data),
        **status,
    }


@routes.post("/v1/model/refit", who="operator", status=202, body_bytes=64)
def refit(call: Call) -> RefitStatus:
    """Start a refit in the background. The model in use goes on serving until it is ready."""
    call.service.live.request_refit()
    return call.service.live.status()


@routes.get("/v1/me", who="person")
def me(call: Call) -> CallerReply:
    """Whose key this is, and what they can say of an item."""
    return {"user": call.person, **_feedback_kind(call.model.data)}


def _feedback_kind(data: Dataset) -> FeedbackKind:
    if data.kind == "rating":
        values = np.linspace(data.scale.low, data.scale.high, len(_GRADES))
        grades = dict(zip(_GRADES, values.tolist(), strict=True))
    elif data.kind == "count" or not len(data.feedback):
        grades = {"Love it": 1.0}
    else:
        usual = float(np.median(data.feedback.value))
        grades = {"Fine": usual, "Love it": 4 * usual}
    return {"kind": data.kind, "grades": [{"label": k, "value": v} for k, v in grades.items()]}
