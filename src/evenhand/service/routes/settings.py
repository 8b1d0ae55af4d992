"""What is being served, and the values that a question's fields may take."""

import numpy as np
from typing_extensions import TypedDict

from evenhand.core.dataset import Dataset
from evenhand.core.options import written_key
from evenhand.engine.query import DEFAULT_STRATEGY
from evenhand.service.calls import Call, Routes
from evenhand.strategies import STRATEGIES
from evenhand.strategies.balanced import Balanced

_SLIDER = {
    "Best on average": 0.0,
    "Mostly the average": 0.5,
    "A little of both": 2.0,
    "Balanced": Balanced().fairness,
    "Fair to each": 20.0,
}
_COMPARED = ["balanced", "average", "least-misery"]

routes = Routes()


class DimensionReply(TypedDict):
    name: str
    values: list[str]


class ContextsReply(TypedDict):
    contexts: list[DimensionReply]


class StrategyReply(TypedDict):
    name: str
    summary: str
    guarantees: list[str]
    options: dict[str, str]


class SliderStep(TypedDict):
    label: str
    strategy: str


class StrategiesReply(TypedDict):
    """`slider` runs from best on average to fair to each."""

    strategies: list[StrategyReply]
    default: str
    slider: list[SliderStep]
    compare: list[str]


class GradeReply(TypedDict):
    label: str
    value: float


class ModelReply(TypedDict):
    """`grades` are ratings, or amounts, to offer to someone who knows no scale."""

    name: str
    generated: bool
    scorer: str
    keeps_seen: bool
    kind: str
    grades: list[GradeReply]


@routes.get("/v1/contexts", who="person")
def contexts(call: Call) -> ContextsReply:
    """Each dimension of the context, with its values."""
    dimensions = call.model.data.contexts.dimensions
    return {"contexts": [{"name": d.name, "values": list(d.values)} for d in dimensions]}


@routes.get("/v1/strategies", who="operator")
def strategies(call: Call) -> StrategiesReply:
    """Every strategy, and the ones that the page offers first."""
    described = [
        StrategyReply(
            name=kind.name,
            summary=kind.summary(),
            guarantees=list(kind.guarantees),
            options={written_key(f.name): f.metadata.get("summary", "") for f in kind.options()},
        )
        for kind in sorted(STRATEGIES, key=lambda kind: kind.name)
    ]
    return {
        "strategies": described,
        "default": DEFAULT_STRATEGY,
        "slider": [{"label": label, "strategy": Balanced(a).spec} for label, a in _SLIDER.items()],
        "compare": _COMPARED,
    }


@routes.get("/v1/model", who="person")
def about(call: Call) -> ModelReply:
    """What is being served."""
    data, scorer = call.model.data, call.model.scorer
    return {
        "name": data.name,
        "generated": data.generated,
        "kind": data.kind,
        "scorer": scorer.spec,
        "keeps_seen": scorer.keeps_seen,
        "grades": [{"label": label, "value": value} for label, value in _grades(data).items()],
    }


def _grades(data: Dataset) -> dict[str, float]:
    if data.kind == "rating":
        low, span = data.scale.low, data.scale.high - data.scale.low
        return {"Not for me": low, "Fine": low + span / 2, "Love it": low + span}
    if data.kind == "count":
        return {"Love it": 1.0}
    usual = float(np.median(data.feedback.value))
    return {"Fine": usual, "Love it": 4 * usual}
