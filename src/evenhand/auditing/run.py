"""`audit`: fit once, measure every person and item once, then shuffle the labels."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.auditing.external import ExternalPredictions
from evenhand.auditing.findings import MEASURES, AuditFinding
from evenhand.auditing.means import Means
from evenhand.auditing.minorities import Minorities
from evenhand.auditing.mitigation import MITIGATIONS, Method, tried
from evenhand.auditing.predicting import Predictor
from evenhand.auditing.process import ProcessFairness
from evenhand.auditing.providers import Exposure
from evenhand.auditing.result import Audit
from evenhand.auditing.setup import AuditSetup
from evenhand.auditing.shuffling import find
from evenhand.auditing.statistic import Statistic
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.segments import Segments, divisions_of, long_tail
from evenhand.core.words import counted
from evenhand.data.held_out import HeldOut
from evenhand.engine.query import Query, takes_query
from evenhand.engine.resolve import LONGEST_LIST
from evenhand.evaluation.protocol import SET_BY_CASES, checked_seed
from evenhand.scorers.base import Scorer
from evenhand.splitting.sampling import Sampler
from evenhand.splitting.splits import SplitKind
from evenhand.tables.source import TableLike
from evenhand.tables.table import Conventions

FEWEST_SHUFFLES, MOST_SHUFFLES = 100, 100_000


@takes_query(*SET_BY_CASES)
def audit(
    data: Dataset,
    by: str | Iterable[str],
    *,
    predictions: TableLike | None = None,
    shuffles: int = 1000,
    mitigate: str | Method | None = None,
    columns: Mapping[str, str] | None = None,
    conventions: Conventions | None = None,
    scorer: str | Scorer = "auto",
    split: SplitKind | None = None,
    test: TableLike | HeldOut | None = None,
    groups: str | Sampler | None = None,
    seed: int = 0,
    threads: int | None = None,
    trained_on: TableLike | None = None,
    **query: Any,
) -> Audit:
    """Find which segments are served worse, and whether chance could explain it.

    Args:
        data: What `read` gave.
        by: An attribute ("gender"), a cut ("age<25"), an intersection ("gender & age<25") or a
            behaviour ("activity", "mainstream", "popularity"); or a list of them.
        predictions: Another system's user, item, rating and prediction, as a file or a frame, to
            audit in place of a model. `data` then only supplies the attributes.
        shuffles: How often labels are shuffled to find what chance gives.
        mitigate: A method to try as well; see `mitigate`.
        columns: Unusual headers of `predictions`, by role.
        conventions: The encoding and decimal mark of `predictions`.
        scorer: How utilities are learned, as for `fit`.
        split: How to hold out a fifth of the feedback, as for `evaluate`.
        test: A table of held-out feedback, in place of a split.
        groups: How to sample groups, as for `evaluate`. By default the data's own, else random.
        seed: Seeds all chance.
        threads: How many threads to use. By default, one for each core.
        trained_on: The rows that another model's scores came from, as for `evaluate`.
        {query}

    Returns:
        A finding for each segment and measure, and a report.

    Raises:
        InputError: A setting is wrong, or the data has no such attribute.

    Examples:
        >>> import evenhand as eh
        >>> result = eh.audit(eh.sample(), by="provider")
        >>> {finding.segment for finding in result.disparities}
        {'independent'}
    """
    if not isinstance(data, Dataset):
        raise InputError("audit takes a data set. Read the file or frame first: audit(read(...)).")
    if not isinstance(shuffles, numbers.Integral) or not (
        FEWEST_SHUFFLES <= int(shuffles) <= MOST_SHUFFLES
    ):
        raise InputError(
            f"The number of shuffles is from {FEWEST_SHUFFLES} to {MOST_SHUFFLES:,}, "
            f"not {quoted(shuffles)}."
        )
    # Before any fitting, so that a misspelt attribute is refused at once.
    divisions = divisions_of(data, by)
    if not divisions:
        raise InputError(
            f"Say whom to compare, as in {setting('by', 'gender')} or {setting('by', 'activity')}."
        )
    method = None if mitigate is None else MITIGATIONS.parse(mitigate)
    if predictions is None:
        setup = AuditSetup.of(data, scorer, split, test, groups, seed, threads, trained_on, **query)
        return _of_model(setup, list(divisions), shuffles, method)
    of_model = {
        "split": split,
        "test": test,
        "groups": groups,
        "mitigate": method,
        "trained_on": trained_on,
    }
    given = {"scorer": scorer != "auto"} | {n: v is not None for n, v in of_model.items()}
    given |= {name: value != getattr(Query, name) for name, value in query.items() if name != "k"}
    for name in filter(given.get, given):
        needless = setting(name, groups if name == "groups" else None)
        raise InputError(f"{setting('predictions')} fits no model, so {needless} cannot apply.")
    outside = ExternalPredictions.read(predictions, data, columns, conventions)
    k, seed = Query(**query).k, checked_seed(seed)
    return _of_predictions(data, outside, list(divisions.values()), shuffles, k, seed)


def _of_model(setup: AuditSetup, by: list[str], shuffles: int, method: Method | None) -> Audit:
    train, rules = setup.train, setup.rules
    divisions = list(
        divisions_of(train, by, setup.data if setup.split == "random" else None).values()
    )
    # Before the mitigation, which opens the attribute that it is asked to go by.
    process = ProcessFairness.of(setup, divisions)
    mitigation = None if method is None else tried(method, setup, by)
    of_users = any(divided.side == "users" for divided in divisions)
    predictor = Predictor.of(setup) if of_users and train.kind == "rating" else None
    items = len(train.items)
    exposure = Exposure.of(setup.together.slates.items, setup.likes.pairs % items, items)
    statistics = {
        "users": statistics_of_users(setup, predictor) if of_users else [],
        "items": exposure.statistics(),
    }
    description = setup.description
    if of_users:
        description += f" {_predicted_by(setup, predictor)}"
    return Audit(
        setup.data,
        divisions,
        [_anonymised(finding) for finding in find(divisions, statistics, shuffles, setup.seed)],
        exposure.summary(long_tail(train)),
        description=f"{_listed_by(setup)} {description}",
        settings={
            "scorer": setup.preferences.scorer.spec,
            "predictor": predictor and predictor.scorer.spec,
            "strategy": rules.strategy.spec,
            "k": rules.k,
            "groups": "real" if setup.real_groups is not None else setup.drawing.spec,
            "seen": rules.seen,
            "fill": rules.fill and rules.fill.spec,
            **_conditions(setup),
            "shuffles": int(shuffles),
            "seed": setup.seed,
        },
        notices=(*setup.notices, *_once(divided.notices for divided in divisions)),
        reading=_once(divided.reading for divided in divisions),
        process=process,
        mitigation=mitigation,
    )


def _conditions(setup: AuditSetup) -> dict[str, object]:
    """The other settings that were given. Limits name people, so the report only counts them."""
    query, usual = Query(**setup.query).to_dict(), Query().to_dict()
    told = ("strategy", "k", "seen", "fill")
    given = {n: value for n, value in query.items() if value != usual[n] and n not in told}
    return given | (
        {"limits": counted(len(given["limits"]), "member")} if "limits" in given else {}
    )


def _listed_by(setup: AuditSetup) -> str:
    count, rules = len(setup.groups), setup.rules
    kind = "of the data's own" if setup.real_groups is not None else setup.drawing.name
    return (
        f"The lists of {rules.k} come from {setup.preferences.scorer.spec}, with the strategy "
        f"{rules.strategy.spec} for {counted(count, f'{kind} group')}."
    )


def _predicted_by(setup: AuditSetup, predictor: Predictor | None) -> str:
    scorer = setup.preferences.scorer
    if predictor is None:
        return "The data has no ratings, so there are no rating errors."
    if predictor.scorer is scorer:
        return f"Ratings are predicted by {scorer.spec}."
    return f"Ratings are predicted by {predictor.scorer.spec}, since {scorer.name} only ranks."


def _anonymised(finding: AuditFinding) -> AuditFinding:
    """A figure for a handful of people would tell what the model makes of each of them."""
    personal = finding.verdict == "too-few" and MEASURES[finding.measure].family != "providers"
    return replace(finding, value=np.nan) if personal else finding


def statistics_of_users(setup: AuditSetup, predictor: Predictor | None) -> list[Statistic]:
    alone, groups, together = setup.alone.members, setup.groups, setup.together.members
    sets = [names for names in (("ndcg", "recall"), ("miscalibration",)) if names[0] in alone]
    return [
        *(predictor.held_out().statistics() if predictor else ()),
        *(Means.of(setup.people, {name: alone[name] for name in names}) for names in sets),
        *(Minorities((f"minority-{m}",), groups, together[m]) for m in ("satisfaction", "ndcg")),
        *([predictor.group_parity()] if predictor else ()),
    ]


def _of_predictions(
    data: Dataset,
    outside: ExternalPredictions,
    divisions: list[Segments],
    shuffles: int,
    k: int,
    seed: int,
) -> Audit:
    if not isinstance(k, numbers.Integral) or not 1 <= int(k) <= LONGEST_LIST:
        raise InputError(f"k is a whole number from 1 to {LONGEST_LIST:,}, not {quoted(k)}.")
    rows, exposure = outside.rows, outside.exposure(k)
    divisions = [d.take(outside.users if d.side == "users" else outside.items) for d in divisions]
    by_side = {"users": [*rows.statistics(), outside.ranking(k)], "items": exposure.statistics()}
    return Audit(
        data,
        divisions,
        find(divisions, by_side, shuffles, seed),
        exposure.summary(np.append(long_tail(data), True)[outside.items]),
        description=(
            f"Another system's {len(rows.user):,} predictions for {len(np.unique(rows.user)):,} "
            f"users. A person's list is the {k} of their rows with the highest predictions. "
            "Nothing is measured inside groups."
        ),
        settings={"k": int(k), "shuffles": int(shuffles), "seed": int(seed)},
        notices=_once(divided.notices for divided in divisions),
        reading=_once([outside.notices, *(divided.reading for divided in divisions)]),
    )


def _once(notices: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(notice for each in notices for notice in each))
