"""Hold data out, fit on the rest, and run every strategy on the same cases."""

import numbers
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.engine.cluster import Cluster
from evenhand.engine.query import DEFAULT_K, GROUP_FIELDS, Query, takes_query
from evenhand.engine.resolve import resolve_rules
from evenhand.engine.run import thread_count
from evenhand.evaluation.answer import Goal
from evenhand.evaluation.explainers import compare_explainers, parse_explainers
from evenhand.evaluation.intervals import Overlap
from evenhand.evaluation.lineup import (
    OVER_ROUNDS,
    Lineup,
    lengths_of,
    metric_of,
    metrics_of,
    strategies_of,
)
from evenhand.evaluation.protocol import Protocol, Test, checked_seed, choose_protocol
from evenhand.evaluation.result import Evaluation
from evenhand.evaluation.rounds import MOST_ROUNDS
from evenhand.evaluation.scores import CaseValues, EvaluationRunner, Progress
from evenhand.evaluation.seen import with_seen_rule
from evenhand.explain.base import Explainer
from evenhand.metrics import METRICS, Metric
from evenhand.recommender.model import fit
from evenhand.scorers.base import Scorer
from evenhand.splitting.sampling import Sampler
from evenhand.splitting.splits import SplitKind

SET_BY_CASES = (*GROUP_FIELDS, "context", "at")
"""The fields of a query that each case has its own values for."""
_FEWEST_SEPARATE = 5


@takes_query(*SET_BY_CASES, "strategy")
def evaluate(
    data: Dataset,
    strategies: Lineup | None = None,
    *,
    k: int | Iterable[int] | None = None,
    test: Test | None = None,
    groups: str | Sampler | None = None,
    split: SplitKind | None = None,
    ephemeral: bool = False,
    scorer: str | Scorer = "auto",
    seed: int = 0,
    max_loss: float = 0.05,
    accuracy: str | None = None,
    fairness: str | None = None,
    metrics: Iterable[str | Metric] | None = None,
    rounds: int | None = None,
    explainers: Iterable[str | Explainer] = (),
    threads: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **query: Any,
) -> Evaluation:
    """Compare strategies on held-out data, and find the fairest that is accurate enough.

    Lists are judged by held-out group choices where the data has some, else by the held-out likes
    of sampled groups.

    Args:
        data: What `read` gave.
        strategies: Specs or instances, in a list or by label; "all" is every one. Paired
            differences are against the first. By default, the usual nine or ten.
        k: One list length or several. By default 5, or 1 with `rounds`.
        test: A table to test on in place of a split: of choices, or with `groups` of feedback.
        groups: How to sample groups, as in "random:size=4,n=1000" or "similar".
        split: How to hold out a fifth: "time" or "random". By default by time, if there are times.
        ephemeral: Judge only groups that never chose together in training.
        scorer: How utilities are learned, as for `fit`.
        seed: Seeds the split, the groups and the scorer.
        max_loss: The share of the best accuracy that fairness may cost.
        accuracy: The measure of accuracy that decides.
        fairness: The measure of fairness that decides.
        metrics: The measures to work out beside those two. By default, all.
        rounds: Let each group choose this many times with a ledger, and judge the long run.
        explainers: Explainers to measure on the first strategy's lists.
        threads: How many threads to use. By default, one for each core.
        workers: Run on this many local Dask workers.
        scheduler: Run on the Dask scheduler at this address.
        progress: Called with the work done and its total.
        {query}

    Returns:
        The figures with their intervals, the answer, and a report.

    Raises:
        InputError: A setting is wrong, or the data is too little to hold any out.

    Examples:
        >>> import evenhand as eh
        >>> result = eh.evaluate(eh.sample(), ["average", "balanced"], k=3)
        >>> result.difference("balanced", "average", "min-satisfaction").mean > 0
        True
    """
    _check(data, max_loss, seed, rounds)
    thread_count(threads)
    shared = Query(**query)
    cluster = Cluster(workers, scheduler)
    explaining = parse_explainers([explainers] if isinstance(explainers, str) else explainers)
    protocol = choose_protocol(data, test, groups, split, ephemeral, seed)
    if rounds and protocol.kind == "candidates":
        raise InputError(f"Candidates belong to one choice, so {setting('rounds')} cannot apply.")
    usual, length = (OVER_ROUNDS, 1) if rounds else (None, DEFAULT_K)
    lineup = strategies_of(usual if strategies is None else strategies, protocol.train)
    ks = lengths_of(length if k is None else k, len(protocol.train.items))
    goal = _goal(protocol, accuracy, fairness, max_loss, bool(rounds))
    measures = metrics_of(metrics, goal.measures, bool(rounds))

    model = fit(protocol.train, scorer, seed)
    preferences, rules, resolved = resolve_rules(model.preferences, shared)
    rules, about_seen = with_seen_rule(rules, shared.seen is not None, protocol, preferences)
    notices = [*model.notices, *protocol.notices, *resolved, *about_seen]
    if max(ks) >= (items := len(protocol.train.items)):
        notices.append(f"There are only {items:,} items, so a list of {max(ks):,} leaves none out.")
    few = protocol.kind != "sampled" and Overlap(protocol.trials.groups).separate < _FEWEST_SEPARATE
    if few:
        notices.append(
            "Nearly all cases share the same few people, so the intervals treat each choice as "
            "independent. They describe these people, not people in general."
        )
    likes = protocol.likes(new_only=rules.seen != "keep")
    unjudged = likes is not None and not likes.counts[protocol.trials.groups.members].any()
    if unjudged and metric_of(goal.accuracy, True).coupled:
        notices.append("No member has a held-out like, so accuracy is predicted satisfaction.")
        goal = replace(goal, accuracy="satisfaction")
        measures = metrics_of(measures, [goal.accuracy], bool(rounds))

    runner = EvaluationRunner(preferences, rules, protocol.trials, likes, few, threads, rounds)
    explained = None
    if explaining:
        first = replace(
            rules, strategy=next(iter(lineup.values())), k=min(ks[0], len(model.data.items))
        )
        asked, advance = protocol.trials.groups, progress or (lambda done, total: None)
        explained = compare_explainers(
            preferences, asked, first, explaining, seed, progress=advance
        )
    scores = runner.run(lineup, ks, measures, progress, cluster)
    _require(scores, goal)
    return Evaluation(
        data, protocol, runner, lineup, ks, goal, seed, scores, explained, tuple(notices)
    )


def _check(data: Dataset, max_loss: float, seed: int, rounds: int | None) -> None:
    if not isinstance(data, Dataset):
        raise InputError("evaluate takes a data set. Read the file first: evaluate(read(...)).")
    if not isinstance(max_loss, numbers.Real) or not 0 <= float(max_loss) <= 1:
        raise InputError(
            f"The loss of accuracy is a share from 0 to 1, such as 0.05, not {quoted(max_loss)}."
        )
    checked_seed(seed)
    if rounds is not None and not (isinstance(rounds, int) and 1 <= rounds <= MOST_ROUNDS):
        raise InputError(f"The rounds are from 1 to {MOST_ROUNDS:,}, not {quoted(rounds)}.")


def _goal(
    protocol: Protocol, accuracy: str | None, fairness: str | None, max_loss: float, rounds: bool
) -> Goal:
    usual = ("ndcg" if protocol.kind == "sampled" else "recall"), "min-satisfaction"
    if rounds:
        usual = "long-run-satisfaction", "long-run-min-satisfaction"
    names = []
    for about, name in (("accuracy", accuracy or usual[0]), ("fairness", fairness or usual[1])):
        if (metric := metric_of(name, rounds)).about != about:
            fitting = ", ".join(kind.name for kind in METRICS if kind.about == about)
            raise InputError(f"{metric.name} does not measure {about}. Choose from: {fitting}.")
        names.append(metric.name)
    return Goal(names[0], names[1], float(max_loss))


def _require(scores: CaseValues, goal: Goal) -> None:
    for (_, k), measured in scores.values.items():
        for name in sorted(set(goal.measures) - set(measured)):
            raise InputError(
                f"{name} cannot be measured on these cases at k = {k}. "
                f"These can: {', '.join(measured)}."
            )
