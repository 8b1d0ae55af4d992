"""Every case's value of every measure, and the estimates that follow from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TypeAlias, cast

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.engine.chunks import chunks
from evenhand.engine.cluster import Cluster
from evenhand.engine.request import Batch, Rules
from evenhand.engine.run import map_chunks
from evenhand.evaluation.intervals import LEVEL, Estimate, Overlap
from evenhand.evaluation.long_run import LongRun, played
from evenhand.evaluation.measuring import (
    Likes,
    Measured,
    MeasurementPlan,
    Trials,
    measure,
    measure_each,
)
from evenhand.metrics import Metric
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.base import Strategy

Progress: TypeAlias = Callable[[int, int], None]
Run: TypeAlias = tuple[str, int]
"""A strategy's label and k."""

_CHUNKS_PER_PIECE, _FEWEST_PIECES = 16, 32
_MOST_DOUBLES = 2**25
"""Past this many values in all they are kept in single precision, which halves the memory."""


@dataclass(frozen=True, eq=False)
class CaseValues:
    values: dict[Run, dict[str, Floats]]
    metrics: dict[str, Metric]
    overlap: Overlap
    items: int

    def of(self, strategy: str, k: int, metric: str) -> Floats:
        """One value for each case; NaN where the measure has no meaning."""
        if (strategy, k) not in self.values:
            near = did_you_mean(strategy, {label for label, _ in self.values} - {strategy})
            raise InputError(f"{quoted(strategy)} was not evaluated at k = {k}.{near}")
        if metric not in (measured := self.values[strategy, k]):
            raise InputError(
                f"{quoted(metric)} was not measured. Choose from: {', '.join(measured)}."
            )
        return measured[metric].astype(np.float64, copy=False)

    def estimate(self, strategy: str, k: int, metric: str) -> Estimate:
        return self.overlap.mean(self.of(strategy, k, metric), self._ceiling(metric, k))

    def difference(
        self, strategy: str, other: str, k: int, metric: str, level: float = LEVEL
    ) -> Estimate:
        gaps = self.of(strategy, k, metric) - self.of(other, k, metric)
        return self.overlap.difference(gaps, self._ceiling(metric, k), level)

    def take(self, cases: Ints, overlap: Overlap, metrics: Sequence[str]) -> "CaseValues":
        values = {run: {m: row[m][cases] for m in metrics} for run, row in self.values.items()}
        return replace(self, values=values, overlap=overlap)

    def _ceiling(self, metric: str, k: int) -> float:
        return self.metrics[metric].ceiling(min(k, self.items))


@dataclass(frozen=True, eq=False)
class EvaluationRunner:
    """A fitted model and held-out cases, on which any strategy can be tried."""

    preferences: Preferences
    rules: Rules
    cases: Trials
    likes: Likes | None
    independent: bool
    """Whether intervals treat the cases as independent, there being too few people for more."""
    threads: int | None
    rounds: int | None = None
    models: Mapping[str, Preferences] = field(default_factory=dict)
    """Where scorers are compared: the model behind each label. Any other uses `preferences`."""

    def model(self, label: str) -> Preferences:
        return self.models.get(label, self.preferences)

    def overlap(self, cases: Ints) -> Overlap:
        if self.independent:
            return Overlap.independent(len(cases))
        return Overlap(self.cases.groups.take(cases))

    def run(
        self,
        strategies: dict[str, Strategy],
        ks: Sequence[int],
        metrics: Sequence[Metric],
        progress: Progress | None = None,
        cluster: Cluster | None = None,
    ) -> CaseValues:
        count, items = len(self.cases), len(self.preferences.data.items)
        runs = {
            (label, k): replace(self.rules, strategy=strategy, k=min(k, items))
            for label, strategy in strategies.items()
            for k in ks
        }
        kind = np.float64 if count * len(runs) * len(metrics) <= _MOST_DOUBLES else np.float32
        values: dict[Run, dict[str, Floats]] = {run: {} for run in runs}
        long_run = [metric for metric in metrics if isinstance(metric, LongRun)]
        models = list(dict.fromkeys(map(self.model, strategies)))
        done, total = 0, count * (len(models) + len(runs) * bool(long_run))
        advance = progress or (lambda done, total: None)
        for model in models:
            own = [run for run in runs if self.model(run[0]) is model]
            plan = MeasurementPlan(tuple(runs[run] for run in own), tuple(metrics), self.likes)
            for places, measured in self._measured(model, plan, cluster):
                for run, part in zip(own, measured, strict=True):
                    for name, column in part.items():
                        if name not in values[run]:
                            values[run][name] = np.full(count, np.nan, dtype=kind)
                        values[run][name][places] = column
                advance(done := done + len(places), total)
        for run, rules in runs.items():
            if self.rounds and long_run:
                model, cases = self.model(run[0]), self.cases
                values[run] |= played(model, cases, rules, self.rounds, long_run, self.threads)
                advance(done := done + count, total)
        by_name = {metric.name: metric for metric in metrics}
        return CaseValues(values, by_name, self.overlap(np.arange(count)), items)

    def _measured(
        self, model: Preferences, plan: MeasurementPlan, cluster: Cluster | None
    ) -> Iterator[tuple[Ints, Measured]]:
        def work(chunk: Batch) -> Measured:
            return measure(model, cast("Trials", chunk), plan)

        items = len(self.preferences.data.items)
        if cluster is None or not cluster.remote:
            return map_chunks(work, self.cases, items, self.threads)
        parts = chunks(self.cases.groups, items, roomy=True)
        step = min(_CHUNKS_PER_PIECE, 1 + len(parts) // _FEWEST_PIECES)
        pieces = (
            [*map(self.cases.take, parts[at : at + step])] for at in range(0, len(parts), step)
        )
        results = cluster.map(measure_each, (model, plan), pieces)
        return zip(parts, chain.from_iterable(results), strict=True)
