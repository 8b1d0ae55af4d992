"""The values that a question's fields may take."""

from typing_extensions import TypedDict

from evenhand.core.calendar import in_words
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
    """`labels` are the values in plain words: a time slot's are its hours."""

    name: str
    values: list[str]
    labels: list[str]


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


@routes.get("/v1/contexts", who="operator")
def contexts(call: Call) -> ContextsReply:
    """Each dimension of the context, with its values."""
    described = [
        DimensionReply(
            name=d.name, values=list(d.values), labels=[in_words(d.name, v) for v in d.values]
        )
        for d in call.model.data.contexts.dimensions
    ]
    return {"contexts": described}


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
