"""Hold data out, fit on the rest, and run every strategy on the same cases."""

import numbers
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.engine.cluster import Cluster
from evenhand.engine.query import DEFAULT_K, DEFAULT_STRATEGY, Query, takes_query
from evenhand.engine.resolve import resolve_rules
from evenhand.engine.run import thread_count
from evenhand.evaluation.asking import evaluate_asking
from evenhand.evaluation.explainers import compare_explainers, parse_explainers
from evenhand.evaluation.external import feedback_frame, require_held_out
from evenhand.evaluation.goal import choose_goal, measure_notices, without_likes
from evenhand.evaluation.intervals import Overlap
from evenhand.evaluation.lineup import (
    OVER_ROUNDS,
    Lineup,
    Scorers,
    lengths_of,
    metrics_of,
    pairings,
    scorers_of,
    strategies_of,
    usual_metrics,
)
from evenhand.evaluation.protocol import SET_BY_CASES, Test, checked_seed, choose_protocol
from evenhand.evaluation.result import Evaluation
from evenhand.evaluation.rounds import MOST_ROUNDS
from evenhand.evaluation.scores import CaseValues, EvaluationRunner, Progress
from evenhand.evaluation.seen import ruled_out, with_seen_rule
from evenhand.explain.base import Explainer
from evenhand.metrics import Metric
from evenhand.recommender.model import fit
from evenhand.splitting.sampling import Sampler
from evenhand.splitting.splits import SplitKind
from evenhand.tables.source import TableLike

if TYPE_CHECKING:
    import polars as pl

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
    scorer: Scorers = "auto",
    trained_on: TableLike | None = None,
    seed: int = 0,
    max_loss: float = 0.05,
    accuracy: str | None = None,
    fairness: str | None = None,
    metrics: Iterable[str | Metric] | None = None,
    rounds: int | None = None,
    explainers: Iterable[str | Explainer] = (),
    ask: int | Iterable[int] | None = None,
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
            differences are against the first. By default, the usual nine or ten, or
            with several scorers the default strategy.
        k: One list length or several. By default 5, or 1 with `rounds`.
        test: A table to test on in place of a split: of choices, or of feedback.
        groups: The groups to judge, as in "random:size=4,n=1000", "similar" or "real".
        split: How to hold out a fifth: by one cut in "time", as each user's "latest" rows, or at
            "random". By default, the first of these that leaves most people on both sides.
        ephemeral: Judge only groups that never chose together in training.
        scorer: How utilities are learned, as for `fit`. Several, in a list or by label, are
            compared in pairs as strategies are.
        trained_on: With another model's scores or vectors in the data, the rows that it was
            trained on, as `training_rows` gave them. None of them may be held out here.
        seed: Seeds the split, the groups and the scorer.
        max_loss: The share of the best accuracy that fairness may cost.
        accuracy: The measure of accuracy that decides. By default "ndcg", or for choices "recall".
        fairness: The measure of fairness that decides. By default "worst-off-ndcg" where members
            have held-out likes, else "min-satisfaction".
        metrics: The measures to work out beside those two. By default, all.
        rounds: Let each group choose this many times with a ledger, and judge the long run.
        explainers: Explainers to measure on the first strategy's lists.
        ask: Also replay rooms that ask each member up to this many questions, with held-out
            people who rated the same items. One number or several.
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
    # First, so that data too sparse to replay is refused at once.
    asking = None
    if ask is not None:
        asking = evaluate_asking(data, ask, groups, shared, seed, progress, threads)
    protocol = choose_protocol(data, test, groups, split, ephemeral, seed)
    if rounds and protocol.kind == "candidates":
        raise InputError(f"Candidates belong to one choice, so {setting('rounds')} cannot apply.")
    scorers = scorers_of(scorer)
    one_scorer = len(scorers) == 1
    if rounds and not one_scorer:
        raise InputError(
            f"{setting('rounds')} judges by predicted utilities, so it cannot compare scorers."
        )
    usual = OVER_ROUNDS if rounds else None if one_scorer else DEFAULT_STRATEGY
    by_label = strategies_of(usual if strategies is None else strategies, protocol.train)
    paired = pairings(by_label, scorers)
    lineup = {label: by_label[own] for label, (own, _) in paired.items()}
    ks = lengths_of((1 if rounds else DEFAULT_K) if k is None else k, len(protocol.train.items))
    by_likes, sampled = protocol.held_out is not None, protocol.kind == "sampled"
    accuracy = accuracy or (None if sampled or rounds else "recall")
    goal = choose_goal(accuracy, fairness, max_loss, by_likes, one_scorer, bool(rounds))
    asked = metrics_of(metrics if metrics is not None else (), bool(rounds))

    fitted = {label: fit(protocol.train, each, seed) for label, each in scorers.items()}
    fitted_scorers = [model.scorer for model in fitted.values()]
    require_held_out(data, protocol.train, protocol.tested_pairs, fitted_scorers, trained_on, seed)
    resolved = {label: resolve_rules(model.preferences, shared) for label, model in fitted.items()}
    # Every scorer gets the first one's rules, or their lists would come from different items.
    preferences, rules, about_query = next(iter(resolved.values()))
    rules, about_seen = with_seen_rule(rules, shared.seen is not None, protocol, preferences)
    notices = [notice for model in fitted.values() for notice in model.notices]
    notices = [*dict.fromkeys(notices), *protocol.notices, *about_query, *about_seen]
    if max(ks) >= (items := len(protocol.train.items)):
        notices.append(f"There are only {items:,} items, so a list of {max(ks):,} leaves none out.")
    few = not sampled and Overlap(protocol.trials.groups).separate < _FEWEST_SEPARATE
    if few:
        notices.append(
            "Nearly all cases share the same few people, so the intervals treat each choice as "
            "independent. They describe these people, not people in general."
        )
    likes = protocol.likes(new_only=rules.seen != "keep")
    if likes is not None and not likes.counts[protocol.trials.groups.members].any():
        goal = without_likes(goal, sampled, one_scorer, notices)
    notices += ruled_out(preferences, rules, protocol.trials, likes if sampled else None)
    measures: list[str | Metric] = [*goal.measures, *goal.beside, *asked]
    if metrics is None:
        measures += usual_metrics(by_likes, one_scorer, bool(rounds))
    notices += measure_notices(asked, by_likes, one_scorer)

    models = {label: resolved[own][0] for label, (_, own) in paired.items()}
    runner = EvaluationRunner(
        preferences, rules, protocol.trials, likes, few, threads, rounds, models
    )
    explained = None
    if explaining:
        first = replace(rules, strategy=next(iter(lineup.values())), k=min(ks[0], items))
        advance = progress or (lambda done, total: None)
        explained = compare_explainers(
            preferences, protocol.trials.groups, first, explaining, seed, progress=advance
        )
    scores = runner.run(lineup, ks, metrics_of(measures, bool(rounds)), progress, cluster)
    names = tuple(metric.name for metric in asked)
    _require(scores, goal.measures)
    notices += [
        f"{name} cannot be measured on these cases."
        for name in names
        if not any(name in measured for measured in scores.values.values())
    ]
    return Evaluation(
        data,
        protocol,
        runner,
        lineup,
        paired,
        shared,
        ks,
        goal,
        names,
        seed,
        scores,
        explained,
        tuple(notices),
        asking,
    )


def training_rows(
    data: Dataset,
    *,
    test: Test | None = None,
    groups: str | Sampler | None = None,
    split: SplitKind | None = None,
    ephemeral: bool = False,
    seed: int = 0,
) -> "pl.DataFrame":
    """The feedback that `evaluate` trains on under the same settings, to train another model.

    For the feedback that `audit` trains on, give `groups="random"`.

    Args:
        data: What `read` gave.
        test: As for `evaluate`.
        groups: As for `evaluate`.
        split: As for `evaluate`.
        ephemeral: As for `evaluate`.
        seed: As for `evaluate`.

    Returns:
        A Polars frame of `user`, `item`, and the rating or amount, time and contexts if any.

    Raises:
        InputError: A setting is wrong, or nothing is left to train on.

    Examples:
        >>> import evenhand as eh
        >>> data = eh.sample(users=20, items=8, viewings=600, events=50)
        >>> len(eh.training_rows(data)) < len(data.feedback)
        True
    """
    _check(data, 0, seed, None)
    return feedback_frame(choose_protocol(data, test, groups, split, ephemeral, seed).train)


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


def _require(scores: CaseValues, names: Iterable[str]) -> None:
    for (_, k), measured in scores.values.items():
        for name in sorted(set(names) - set(measured)):
            raise InputError(
                f"{name} cannot be measured on these cases at k = {k}. "
                f"These can: {', '.join(measured)}."
            )
