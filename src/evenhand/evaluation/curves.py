"""The report's sweeps over the list's length and over skyline layers."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.evaluation.intervals import Estimate
from evenhand.evaluation.measurements import Measurements
from evenhand.evaluation.scores import CaseValues, EvaluationRunner, Progress
from evenhand.strategies.base import Strategy
from evenhand.strategies.skyline import Skyline

LENGTHS = (1, 2, 3, 5, 10)
LAYERS = (1, 2, 3, 4)
RANKERS = ("fargo", "consensus-average", "consensus")
MOST_LINES = 6
_CELLS, _FEWEST_CASES, _MOST_CASES = 2**21, 100, 2000


@dataclass(frozen=True)
class Curves:
    cases: int
    points: dict[tuple[str, int], dict[str, Estimate]]
    """By line and position: the two deciding measures."""


def over_k(evaluation: Measurements, progress: Progress | None = None) -> Curves:
    labels = evaluation.leading(MOST_LINES)
    if len(evaluation.ks) > 2:
        cases, ks, scores = evaluation.cases, list(evaluation.ks), evaluation.scores
    else:
        shown = {label: evaluation.strategies[label] for label in labels}
        items = len(evaluation.protocol.train.items)
        ks = sorted({*evaluation.ks, *(k for k in LENGTHS if k <= items)})
        cases, scores = _sweep(evaluation, shown, ks, progress)
    points = {(label, k): _deciding(evaluation, scores, label, k) for label in labels for k in ks}
    return Curves(cases, points)


def over_layers(evaluation: Measurements, progress: Progress | None = None) -> Curves:
    """The thesis's three rankings of the skyline."""
    grid = {(rank, n): Skyline(layers=n, rank=rank) for rank in RANKERS for n in LAYERS}
    strategies: dict[str, Strategy] = {strategy.spec: strategy for strategy in grid.values()}
    cases, scores = _sweep(evaluation, strategies, [evaluation.k], progress)
    points = {at: _deciding(evaluation, scores, s.spec, evaluation.k) for at, s in grid.items()}
    return Curves(cases, points)


def _sweep(
    evaluation: Measurements,
    strategies: dict[str, Strategy],
    ks: list[int],
    progress: Progress | None,
) -> tuple[int, CaseValues]:
    runner = _subsampled(evaluation.runner, evaluation.seed)
    metrics = [evaluation.scores.metrics[name] for name in evaluation.goal.measures]
    return len(runner.cases), runner.run(strategies, ks, metrics, progress)


def _subsampled(runner: EvaluationRunner, seed: int) -> EvaluationRunner:
    cells = runner.cases.groups.sizes.mean() * len(runner.preferences.data.items)
    cells *= runner.rounds or 1
    count = int(np.clip(_CELLS / cells, _FEWEST_CASES, _MOST_CASES))
    kept = np.sort(np.random.default_rng(seed).permutation(len(runner.cases))[:count])
    return replace(runner, cases=runner.cases.take(kept))


def _deciding(
    evaluation: Measurements, scores: CaseValues, label: str, k: int
) -> dict[str, Estimate]:
    return {name: scores.estimate(label, k, name) for name in evaluation.goal.measures}
