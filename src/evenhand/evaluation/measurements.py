"""What an evaluation measured, and the estimates that tables, plots and the report read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.engine.query import DEFAULT_K, Query
from evenhand.evaluation import breakdown
from evenhand.evaluation.agreement import FEWEST_STRATEGIES, Agreement, agreement
from evenhand.evaluation.answer import Conclusion, answer
from evenhand.evaluation.asking import AskingResult
from evenhand.evaluation.explainers import ExplainerComparison
from evenhand.evaluation.goal import Goal
from evenhand.evaluation.intervals import Estimate
from evenhand.evaluation.protocol import Protocol
from evenhand.evaluation.scores import CaseValues, EvaluationRunner, Run
from evenhand.strategies.base import Strategy
from evenhand.strategies.learned import Learned, LearnedWeights


@dataclass(frozen=True)
class StrategyResult:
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
class Measurements:
    """Every strategy's value of every measure on every case."""

    data: Dataset
    protocol: Protocol
    runner: EvaluationRunner
    strategies: dict[str, Strategy]
    pairings: dict[str, tuple[str, str]]
    """For each label, the labels of its strategy and of its scorer."""
    query: Query
    ks: Sequence[int]
    goal: Goal
    asked: tuple[str, ...]
    """The measures that were asked for by name."""
    seed: int
    scores: CaseValues
    explainers: ExplainerComparison | None
    """On the first strategy's lists, at the smallest k."""
    notices: tuple[str, ...]
    asking: AskingResult | None = None

    @property
    def cases(self) -> int:
        """How many cases were judged: held-out choices, or sampled groups."""
        return len(self.protocol.trials)

    @property
    def baseline(self) -> str:
        """The first strategy's label. Paired differences are against it."""
        return next(iter(self.strategies))

    @property
    def compared(self) -> str:
        """What the labels stand for: "strategy", "scorer", or a "pairing" of the two."""
        strategies, scorers = map(set, zip(*self.pairings.values(), strict=True))
        return "strategy" if len(scorers) == 1 else "scorer" if len(strategies) == 1 else "pairing"

    @property
    def headline(self) -> list[str]:
        """The measures to show first: fairness, by held-out likes where there are any; accuracy."""
        held_out = [name for name in self.goal.beside if self.scores.metrics[name].coupled]
        judged = [n for n in held_out if not np.isnan(self.values(self.baseline, n)).all()]
        over_time = bool(self.runner.rounds)
        return list(
            dict.fromkeys([self.goal.fairness, *judged * (not over_time), self.goal.accuracy])
        )

    @property
    def k(self) -> int:
        """The length that the answer is for: of those evaluated, the nearest to the default."""
        return min(self.ks, key=lambda k: abs(k - DEFAULT_K))

    @property
    def answer(self) -> Conclusion:
        """Which strategy to use at `k`: its `strategy`, `verdict` and `sentences`."""
        return self.answers[self.k]

    @cached_property
    def answers(self) -> dict[int, Conclusion]:
        """The answer at each list length."""
        return {k: answer(self.scores, k, self.goal, self.compared) for k in self.ks}

    @cached_property
    def results(self) -> list[StrategyResult]:
        """For each strategy and k: its `metrics`, and their `differences` from the baseline."""
        return [
            StrategyResult(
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
        """How far the fairness measures rank the strategies alike; None with fewer than three."""
        if len(self.strategies) < FEWEST_STRATEGIES or self.compared != "strategy":
            return None
        rows = [result.metrics for result in self.results if result.k == self.k]
        means = {name: np.array([row[name].mean for row in rows]) for name in rows[0]}
        return agreement(means, self.scores.metrics, self.k)

    @cached_property
    def slices(self) -> list[Slice]:
        """The two deciding measures by group size and by context."""
        groups = self.protocol.trials.groups
        sizes = [(None, *part) for part in breakdown.by_size(groups)]
        return [
            self._slice(*p) for p in (*sizes, *breakdown.by_context(groups, self.data.contexts))
        ]

    @property
    def description(self) -> str:
        """The protocol in words."""
        if not (rounds := self.runner.rounds):
            return self.protocol.description
        return (
            f"{self.protocol.description} Each group then chooses {rounds:,} times with a ledger; "
            "measures of a single list are of the first round."
        )

    @cached_property
    def learned(self) -> dict[str, LearnedWeights]:
        """What each strategy that learns from the log found there."""
        rankers = {label: strategy.ranker for label, strategy in self.strategies.items()}
        learners = {label: r for label, r in rankers.items() if isinstance(r, Learned)}
        found = {label: r.lesson(self.runner.model(label)) for label, r in learners.items()}
        return {label: lesson for label, lesson in found.items() if lesson}

    def leading(self, most: int) -> list[str]:
        """The strategies that a chart has room for.

        Args:
            most: How many.

        Returns:
            Labels: the baseline, the answer, the frontier, then the fairest of the rest.
        """
        found = self.answer
        labels = [self.baseline, found.strategy, *found.frontier, *found.by_fairness]
        return list(dict.fromkeys(filter(None, labels)))[:most]

    def estimate(self, strategy: str, metric: str, k: int | None = None) -> Estimate:
        """A measure's mean over the cases.

        Args:
            strategy: A strategy's label.
            metric: A measure's name, such as "ndcg".
            k: The list length. By default, the one that the answer is for.

        Returns:
            `mean`, with `low` and `high` of its 95% interval.

        Raises:
            InputError: That strategy, measure or length was not evaluated.
        """
        return self.scores.estimate(strategy, k or self.k, metric)

    def difference(self, strategy: str, other: str, metric: str, k: int | None = None) -> Estimate:
        """One strategy minus another, paired case by case.

        Args:
            strategy: A strategy's label.
            other: The label of the one to subtract.
            metric: A measure's name, such as "ndcg".
            k: The list length. By default, the one that the answer is for.

        Returns:
            `mean`, with `low` and `high` of its 95% interval.

        Raises:
            InputError: That strategy, measure or length was not evaluated.
        """
        return self.scores.difference(strategy, other, k or self.k, metric)

    def values(self, strategy: str, metric: str, k: int | None = None) -> Floats:
        """A measure's value on each case.

        Args:
            strategy: A strategy's label.
            metric: A measure's name, such as "ndcg".
            k: The list length. By default, the one that the answer is for.

        Returns:
            One number for each case; NaN where the measure has no meaning.

        Raises:
            InputError: That strategy, measure or length was not evaluated.
        """
        return self.scores.of(strategy, k or self.k, metric)

    def _slice(self, dimension: str | None, value: str, cases: Ints) -> Slice:
        names = self.goal.measures
        part = self.scores
        if len(cases) < self.cases:
            part = part.take(cases, self.runner.overlap(cases), names)
        metrics = {run: {name: part.estimate(*run, name) for name in names} for run in part.values}
        return Slice(dimension, value, len(cases), metrics)
