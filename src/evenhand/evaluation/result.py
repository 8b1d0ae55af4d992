"""An evaluation's figures, in every form: objects, JSON, a data frame, CSV and a report."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.engine.resolve import DEFAULT_K
from evenhand.evaluation import breakdown, provenance
from evenhand.evaluation.agreement import FEWEST_STRATEGIES, Agreement, agreement
from evenhand.evaluation.answer import Answer, Goal, answer
from evenhand.evaluation.explainers import ExplainerComparison
from evenhand.evaluation.intervals import Estimate
from evenhand.evaluation.protocol import Protocol
from evenhand.evaluation.scores import EvaluationRunner, Progress, Run, Scores
from evenhand.report import versions
from evenhand.strategies.base import Strategy
from evenhand.strategies.learned import Learned, LearnedWeights

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Result:
    strategy: str
    k: int
    metrics: dict[str, Estimate]
    differences: dict[str, Estimate]
    """Paired, against the first strategy; empty for that one."""


@dataclass(frozen=True)
class Slice:
    """The two deciding measures on some of the cases."""

    dimension: str | None
    """A context's name, or None for the group's size."""
    value: str
    cases: int
    metrics: dict[Run, dict[str, Estimate]]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    data: Dataset
    protocol: Protocol
    bench: EvaluationRunner
    strategies: dict[str, Strategy]
    ks: Sequence[int]
    goal: Goal
    seed: int
    scores: Scores
    explainers: ExplainerComparison | None
    """On the first strategy's lists, at the smallest k."""
    notices: tuple[str, ...]

    @property
    def cases(self) -> int:
        return len(self.protocol.trials)

    @property
    def baseline(self) -> str:
        return next(iter(self.strategies))

    @property
    def k(self) -> int:
        """The length that the answer is for: of those evaluated, the nearest to the default."""
        return min(self.ks, key=lambda k: abs(k - DEFAULT_K))

    @property
    def answer(self) -> Answer:
        return self.answers[self.k]

    @cached_property
    def answers(self) -> dict[int, Answer]:
        return {k: answer(self.scores, k, self.goal) for k in self.ks}

    @cached_property
    def results(self) -> list[Result]:
        return [
            Result(
                label,
                k,
                {name: self.estimate(label, name, k) for name in measured},
                {
                    name: self.difference(label, self.baseline, name, k)
                    for name in (measured if label != self.baseline else ())
                },
            )
            for (label, k), measured in self.scores.values.items()
        ]

    @cached_property
    def agreement(self) -> Agreement | None:
        """None with fewer than three strategies."""
        if len(self.strategies) < FEWEST_STRATEGIES:
            return None
        rows = [result.metrics for result in self.results if result.k == self.k]
        means = {name: np.array([row[name].mean for row in rows]) for name in rows[0]}
        return agreement(means, self.scores.metrics, self.k)

    @cached_property
    def slices(self) -> list[Slice]:
        groups = self.protocol.trials.groups
        sizes = [(None, *part) for part in breakdown.by_size(groups)]
        return [
            self._slice(*p) for p in (*sizes, *breakdown.by_context(groups, self.data.contexts))
        ]

    @property
    def description(self) -> str:
        """The protocol in words."""
        if not (rounds := self.bench.rounds):
            return self.protocol.description
        return (
            f"{self.protocol.description} Each group then chooses {rounds:,} times with a ledger; "
            "measures of a single list are of the first round."
        )

    @cached_property
    def lessons(self) -> dict[str, LearnedWeights]:
        """What each strategy that learns from the log found there."""
        rankers = {label: strategy.ranker for label, strategy in self.strategies.items()}
        learners = {label: r for label, r in rankers.items() if isinstance(r, Learned)}
        found = {label: r.lesson(self.bench.preferences) for label, r in learners.items()}
        return {label: lesson for label, lesson in found.items() if lesson}

    def leading(self, most: int) -> list[str]:
        """As many as a chart holds: the baseline, the answer, the frontier, then the fairest."""
        found = self.answer
        labels = [self.baseline, found.strategy, *found.frontier, *found.by_fairness]
        return list(dict.fromkeys(filter(None, labels)))[:most]

    def estimate(self, strategy: str, metric: str, k: int | None = None) -> Estimate:
        return self.scores.estimate(strategy, k or self.k, metric)

    def difference(self, strategy: str, other: str, metric: str, k: int | None = None) -> Estimate:
        """The first strategy minus the other, paired case by case."""
        return self.scores.difference(strategy, other, k or self.k, metric)

    def values(self, strategy: str, metric: str, k: int | None = None) -> Floats:
        """One value for each case."""
        return self.scores.of(strategy, k or self.k, metric)

    def to_dict(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            "answer": self.answer.to_dict(),
            "baseline": self.baseline,
            "results": [self._entry(result) for result in self.results],
            "answers": [each.to_dict() for each in self.answers.values()],
            "agreement": self.agreement and self.agreement.to_dict(),
            "protocol": {"kind": self.protocol.kind, "description": self.description},
            "learned": {label: lesson.to_dict() for label, lesson in self.lessons.items()},
            "explainers": self.explainers and self.explainers.to_dict(),
            "data": provenance.data_facts(self.data),
            "settings": provenance.settings(self),
            "versions": versions(),
            "notices": list(self.notices),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_frame(self, slices: bool = False) -> "pl.DataFrame":
        """One row per strategy, k and measure; with `slices`, also per group size and context."""
        import polars as pl

        bounds = ("mean", "low", "high")
        rows: list[tuple[Any, ...]] = []
        if slices:
            schema = {"by": str, "value": str, "cases": int, "strategy": str, "k": int}
            schema |= {"metric": str} | dict.fromkeys(bounds, float)
            for part in self.slices:
                where = part.dimension or "size", part.value, part.cases
                for run, metrics in part.metrics.items():
                    rows += [(*where, *run, m, *e.to_dict().values()) for m, e in metrics.items()]
            return pl.DataFrame(rows, schema=schema, orient="row")
        schema = {"strategy": str, "k": int, "metric": str} | dict.fromkeys(bounds, float)
        schema |= dict.fromkeys(("difference", "difference_low", "difference_high"), float)
        for result in self.results:
            for name, estimate in result.metrics.items():
                gap = result.differences.get(name, Estimate(np.nan, np.nan, np.nan))
                figures = *estimate.to_dict().values(), *gap.to_dict().values()
                rows.append((result.strategy, result.k, name, *figures))
        return pl.DataFrame(rows, schema=schema, orient="row")

    def to_csv(self, path: str | os.PathLike[str], slices: bool = False) -> None:
        from evenhand.data.writing import write_table

        write_table(self.to_frame(slices), path)

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        options: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> str:
        """The report, also written to `path`. `options` join the command that reproduces it.

        Its curves over k and over skyline layers are worked out now, on a sample of the cases.
        """
        from evenhand.evaluation.page import page

        report = page(self, options, progress)
        return report.html() if path is None else report.write(path)

    def __repr__(self) -> str:
        return "\n".join([self.description, *self.answer.sentences])

    def _repr_html_(self) -> str:
        from evenhand.evaluation.page import summary

        return summary(self).fragment()

    def _slice(self, dimension: str | None, value: str, cases: Ints) -> Slice:
        names = self.goal.measures
        part = self.scores
        if len(cases) < self.cases:
            part = part.take(cases, self.bench.overlap(cases), names)
        metrics = {run: {name: part.estimate(*run, name) for name in names} for run in part.values}
        return Slice(dimension, value, len(cases), metrics)

    def _entry(self, result: Result) -> dict[str, Any]:
        entry: dict[str, Any] = {"strategy": result.strategy, "k": result.k}
        entry |= {"metrics": _plain(result.metrics), "differences": _plain(result.differences)}
        entry |= {"by_size": [], "by_context": []}
        for part in self.slices:
            facts = {
                "cases": part.cases,
                "metrics": _plain(part.metrics[result.strategy, result.k]),
            }
            if part.dimension is None:
                entry["by_size"].append({"size": part.value} | facts)
            else:
                entry["by_context"].append({"context": {part.dimension: part.value}} | facts)
        return entry


def _plain(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}
