"""Check what is to be compared: the strategies, the list lengths and the measures."""

import numbers
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.evaluation.long_run import LONG_RUN, LongRun
from evenhand.metrics import METRICS, Metric
from evenhand.strategies import STRATEGIES
from evenhand.strategies.base import Strategy

Spec: TypeAlias = str | Strategy
Lineup: TypeAlias = Spec | Iterable[Spec] | Mapping[str, Spec]

USUAL = (
    *("average", "least-misery", "most-pleasure", "fargo", "fair-lin", "gfar", "ep-fuzzda"),
    *("equal-shares", "balanced", "learned"),
)
OVER_ROUNDS = ("average", "sdaa", "siaa", "balanced")
LONGEST_LIST = 200
MOST_STRATEGIES = 100
_LONG_RUN = {metric.name: metric for metric in LONG_RUN}


def strategies_of(lineup: Lineup | None, train: Dataset) -> dict[str, Strategy]:
    """Strategies by their labels, each once. "all" stands for every registered one."""
    if isinstance(lineup, Mapping):
        chosen = {str(label): _strategy(spec) for label, spec in lineup.items()}
    else:
        chosen = {}
        for strategy in map(_strategy, _specs(lineup, train)):
            label = written = _label(strategy)
            # A class of the user's own may inherit its name, or keep settings out of its spec.
            while label in chosen and not _same(chosen[label], strategy):
                label = f"{written} ({len(chosen) + 1})" if label == written else f"{label}'"
            chosen[label] = strategy
    if not 1 <= len(chosen) <= MOST_STRATEGIES:
        raise InputError(f"Compare from 1 to {MOST_STRATEGIES} strategies, not {len(chosen)}.")
    return chosen


def lengths_of(k: int | Iterable[int], items: int) -> list[int]:
    lengths = list(k) if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    for length in lengths or [0]:
        whole = isinstance(length, numbers.Integral)
        if not whole or not 1 <= min(int(length), items) <= LONGEST_LIST:
            raise InputError(
                f"To evaluate, k is a whole number from 1 to {LONGEST_LIST}, not {quoted(length)}."
            )
    return sorted(set(map(int, lengths)))


def metric_of(spec: str | Metric, rounds: bool) -> Metric:
    if not isinstance(metric := _LONG_RUN.get(str(spec)) or METRICS.parse(spec), Metric):
        raise InputError(f"{type(metric).__name__} is not a measure.")
    if isinstance(metric, LongRun) and not rounds:
        raise InputError(f"{metric.name} needs {setting('rounds', 20)}, or another number.")
    return metric


def metrics_of(
    asked: Iterable[str | Metric] | None, deciding: Iterable[str], rounds: bool
) -> list[Metric]:
    """Those that the answer rests on, then the measures asked for, by default all."""
    every: Iterable[str | Metric] = [*LONG_RUN * rounds, *(kind() for kind in METRICS)]
    specs = every if asked is None else [asked] if isinstance(asked, str | Metric) else asked
    metrics = [metric_of(spec, rounds) for spec in (*deciding, *specs)]
    return list({metric.name: metric for metric in metrics}.values())


def _specs(lineup: Spec | Iterable[Spec] | None, train: Dataset) -> Iterable[Spec]:
    def able(name: str) -> bool:
        return name in STRATEGIES and (name != "learned" or bool(train.choices.chosen.any()))

    if lineup is None:
        yield from filter(able, USUAL)
        return
    for spec in (
        lineup if isinstance(lineup, Iterable) and not isinstance(lineup, str) else [lineup]
    ):
        yield from filter(able, (kind.name for kind in STRATEGIES)) if spec == "all" else [spec]


def _strategy(spec: Spec) -> Strategy:
    if not isinstance(strategy := STRATEGIES.parse(spec), Strategy):
        raise InputError(f"{type(strategy).__name__} is not a strategy.")
    return strategy


def _label(strategy: Strategy) -> str:
    return strategy.spec if "name" in vars(type(strategy)) else type(strategy).__name__


def _same(one: Strategy, other: Strategy) -> bool:
    told_by_spec = type(one) in list(STRATEGIES) and vars(one).keys() <= one.settings().keys()
    return one is other or (told_by_spec and type(one) is type(other) and one.spec == other.spec)
