"""The two measures that decide an evaluation. Held-out data judges wherever it can."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evenhand.core.errors import InputError, setting
from evenhand.core.words import joined
from evenhand.evaluation.lineup import metric_of
from evenhand.metrics import METRICS, Metric
from evenhand.metrics.accuracy import OfLikes, WorstOffNdcg, ZeroRecall
from evenhand.metrics.satisfaction import MinSatisfaction, Satisfaction


@dataclass(frozen=True)
class Goal:
    accuracy: str
    fairness: str
    max_loss: float
    beside: tuple[str, ...] = ()
    """Measures of fairness that are always worked out, since the deciding one can mislead alone."""

    @property
    def measures(self) -> tuple[str, str]:
        return self.accuracy, self.fairness

    def to_dict(self) -> dict[str, object]:
        return {"accuracy": self.accuracy, "fairness": self.fairness, "max_loss": self.max_loss}


def choose_goal(
    accuracy: str | None,
    fairness: str | None,
    max_loss: float,
    by_likes: bool,
    one_scorer: bool,
    rounds: bool,
) -> Goal:
    """`by_likes` says that members have held-out likes of their own."""
    usual = {"accuracy": "ndcg", "fairness": MinSatisfaction.name}
    if rounds:
        usual = {"accuracy": "long-run-satisfaction", "fairness": "long-run-min-satisfaction"}
    elif not one_scorer:
        # Each scorer has its own idea of who is worst off, so only this is the same test for all.
        usual["fairness"] = ZeroRecall.name
    elif by_likes:
        usual["fairness"] = WorstOffNdcg.name
    names = []
    for about, name in (("accuracy", accuracy), ("fairness", fairness)):
        if (metric := metric_of(name or usual[about], rounds)).about != about:
            fitting = ", ".join(kind.name for kind in METRICS if kind.about == about)
            said = f"{metric.name} does not measure {about}. Choose from: {fitting}."
            raise InputError(said, about)
        if not (one_scorer or metric.coupled):
            raise InputError(_by_itself([metric.name]), about)
        if isinstance(metric, OfLikes) and one_scorer and not by_likes:
            raise InputError(f"Fairness cannot be measured so. {_repeats([metric.name])}", about)
        names.append(metric.name)
    beside = (WorstOffNdcg.name, ZeroRecall.name) * by_likes + (MinSatisfaction.name,) * one_scorer
    return Goal(names[0], names[1], float(max_loss), beside)


def without_likes(goal: Goal, sampled: bool, one_scorer: bool, notices: list[str]) -> Goal:
    """The goal where no member turns out to have a held-out like."""
    if not one_scorer:
        raise InputError("No member has a held-out like, so there is nothing to judge scorers by.")
    predicted = {"accuracy": Satisfaction.name, "fairness": MinSatisfaction.name}
    if not sampled:
        del predicted["accuracy"]
    changed = {a: m for a, m in predicted.items() if metric_of(getattr(goal, a), True).coupled}
    if changed:
        notices.append(
            f"No member has a held-out like, so predicted utilities judge {joined(changed)}."
        )
    return replace(goal, **changed)  # type: ignore[arg-type]


def measure_notices(asked: Sequence[Metric], by_likes: bool, one_scorer: bool) -> list[str]:
    """What a reader must know about measures that were asked for by name."""
    repeating = [metric.name for metric in asked if isinstance(metric, OfLikes) and not by_likes]
    if not (by_likes or one_scorer):
        repeating = list(dict.fromkeys([ZeroRecall.name, *repeating]))
    predicted = [metric.name for metric in asked if not (one_scorer or metric.coupled)]
    said = ((_repeats, repeating), (_by_itself, predicted))
    return [words(names) for words, names in said if names]


def _repeats(names: Sequence[str]) -> str:
    return (
        f"A group makes one choice for all its members, so {joined(names)} can only repeat its "
        f"accuracy. {setting('groups', 'real')} judges the groups by each member's own likes."
    )


def _by_itself(names: Sequence[str]) -> str:
    return f"{joined(names)} takes predictions as true, so it cannot compare scorers."
