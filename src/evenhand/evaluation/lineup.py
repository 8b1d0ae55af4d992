"""Check what is to be compared: the strategies and scorers, the list lengths and the measures."""

import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.options import Configured
from evenhand.evaluation.long_run import LONG_RUN, LongRun
from evenhand.metrics import METRICS, Metric
from evenhand.metrics.accuracy import OfLikes
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer
from evenhand.strategies import STRATEGIES
from evenhand.strategies.base import Strategy

Spec: TypeAlias = str | Strategy
Lineup: TypeAlias = Spec | Iterable[Spec] | Mapping[str, Spec]
Scorers: TypeAlias = str | Scorer | Iterable[str | Scorer] | Mapping[str, str | Scorer]

USUAL = (
    *("average", "least-misery", "most-pleasure", "fargo", "fair-lin", "gfar", "ep-fuzzda"),
    *("equal-shares", "balanced", "learned"),
)
OVER_ROUNDS = ("average", "sdaa", "siaa", "ltp", "periodic-fai", "balanced")
LONGEST_LIST = 200
MOST_STRATEGIES = 100
MOST_SCORERS = 20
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


def scorers_of(lineup: Scorers) -> dict[str, Scorer]:
    """Scorers by their labels, each once."""
    if isinstance(lineup, Mapping):
        chosen = {str(label): SCORERS.parse(spec) for label, spec in lineup.items()}
    else:
        several = isinstance(lineup, Iterable) and not isinstance(lineup, str)
        chosen = {}
        for scorer in map(SCORERS.parse, lineup if several else [lineup]):  # type: ignore[arg-type]
            label = _label(scorer)
            while label in chosen and not _same(chosen[label], scorer):
                label += "'"
            chosen[label] = scorer
    if not 1 <= len(chosen) <= MOST_SCORERS:
        raise InputError(f"Compare from 1 to {MOST_SCORERS} scorers, not {len(chosen)}.", "scorer")
    return chosen


def pairings(strategies: Collection[str], scorers: Collection[str]) -> dict[str, tuple[str, str]]:
    """Each strategy with each scorer, labelled by whichever of the two varies."""
    if (count := len(strategies) * len(scorers)) > MOST_STRATEGIES:
        raise InputError(
            f"Compare at most {MOST_STRATEGIES} pairings of strategy and scorer, not {count}."
        )
    form = "{0}" if len(scorers) == 1 else "{1}" if len(strategies) == 1 else "{0} with {1}"
    return {form.format(one, other): (one, other) for other in scorers for one in strategies}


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


def metrics_of(specs: Iterable[str | Metric] | str | Metric, rounds: bool) -> list[Metric]:
    """Measures, each once."""
    specs = [specs] if isinstance(specs, str | Metric) else specs
    return list({m.name: m for m in (metric_of(spec, rounds) for spec in specs)}.values())


def usual_metrics(by_likes: bool, one_scorer: bool, rounds: bool) -> list[Metric]:
    """Every measure but those that would repeat another, or judge each scorer by itself."""
    every = [*LONG_RUN * rounds, *(kind() for kind in METRICS)]
    return [
        m for m in every if (by_likes or not isinstance(m, OfLikes)) and (one_scorer or m.coupled)
    ]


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


def _label(part: Configured) -> str:
    return part.spec if "name" in vars(type(part)) else type(part).__name__


def _same(one: Configured, other: Configured) -> bool:
    registered = type(one) in (*STRATEGIES, *SCORERS)
    told_by_spec = registered and vars(one).keys() <= one.settings().keys()
    return one is other or (told_by_spec and type(one) is type(other) and one.spec == other.spec)
