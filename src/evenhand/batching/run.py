"""Decide for every group of a table, in this process or on a cluster."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.batching.coding import Occasion
from evenhand.batching.job import OUTPUT, WITH_REASONS, Job, Reasons
from evenhand.batching.parts import Parts
from evenhand.batching.pieces import pieces_of
from evenhand.core.atomic import replacing
from evenhand.core.errors import InputError, setting
from evenhand.data.writing import refuse_replacing_data, writing
from evenhand.engine import run
from evenhand.engine.cluster import Cluster
from evenhand.engine.query import GROUP_FIELDS, Query, takes_query
from evenhand.engine.resolve import resolve_rules
from evenhand.recommender.base import Recommender
from evenhand.tables.source import TableLike

_MOST_NOTICES = 20


@dataclass(frozen=True)
class Summary:
    """What `batch_to` did.

    Attributes:
        groups: How many groups the table held.
        failed: How many of them got an error in place of a list.
        resumed_parts: How many parts an earlier run had already written.
        notices: What was assumed or ignored.
    """

    groups: int
    failed: int
    resumed_parts: int
    notices: list[str]


@takes_query(*GROUP_FIELDS)
def batch(
    model: Recommender,
    groups: TableLike,
    *,
    reasons: Reasons = False,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **query: Any,
) -> pl.DataFrame:
    """Recommend to every group in a table. Notices are logged as warnings.

    Args:
        model: What `fit`, `load` or `remembering` returned.
        groups: A file or a frame of `group`, `members` and context columns, and perhaps each
            group's own `where`, `only`, `veto` and `k`. `context` and `at` fill its blanks.
        reasons: Add `title` and `reason` columns. With `"basic"`, no member's taste shows.
        threads: How many to use; one per core by default.
        workers: Run on this many new local Dask workers.
        scheduler: Run on the Dask cluster at this address.
        {query}

    Returns:
        A frame of `group`, `rank`, `item`, `score` and `error`. A bad group has one row, with its
        error, and spoils no other.

    Raises:
        InputError: The table cannot be read, or a setting is wrong.

    Examples:
        >>> import evenhand as eh, polars as pl
        >>> groups = pl.DataFrame({"group": ["pair"], "members": ["ana|bo"]})
        >>> eh.batch(eh.fit(eh.sample()), groups, k=2)["rank"].to_list()
        [1, 2]
    """
    job, cluster, notices = _plan(
        model, Query(**query), reasons, threads, Cluster(workers, scheduler)
    )
    pieces = pieces_of(groups, model.data.contexts)
    lists = pl.concat(_decided(job, cluster, map(pieces.read, range(len(pieces))), notices))
    for notice in dict.fromkeys([*notices, *pieces.notices]):
        logging.getLogger("evenhand").warning("%s", notice)
    return lists


@takes_query(*GROUP_FIELDS)
def batch_to(
    output: str | os.PathLike[str],
    model: Recommender,
    groups: TableLike,
    *,
    encoding: str | None = None,
    date_order: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    reasons: Reasons = False,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **query: Any,
) -> Summary:
    """Recommend to every group in a table, and write the lists.

    Args:
        output: A .csv or .parquet file, or else a folder of Parquet parts, which can resume.
        model: What `fit`, `load` or `remembering` returned.
        groups: A file or a frame, as for `batch`.
        encoding: The text encoding of `groups`.
        date_order: `dmy` or `mdy`, for its dates.
        progress: Called with the parts done and the parts in all.
        reasons: Add `title` and `reason` columns. With `"basic"`, no member's taste shows.
        threads: How many to use; one per core by default.
        workers: Run on this many new local Dask workers.
        scheduler: Run on the Dask cluster at this address.
        {query}

    Returns:
        How many groups there were, and how many failed.

    Raises:
        InputError: The table cannot be read, a setting is wrong, or the output holds other data.
    """
    target = Path(output)
    single = target.suffix.casefold() in (".csv", ".parquet")
    if isinstance(groups, str | os.PathLike) and target.resolve() == Path(groups).resolve():
        raise InputError(f"{target} is the table of groups itself. Choose another output.")
    if single and target.is_dir():
        raise InputError(f"{target} is a folder. Name a file, or a folder without that ending.")
    refuse_replacing_data(target, "lists", [*OUTPUT], [*WITH_REASONS])
    job, cluster, notices = _plan(
        model, Query(**query), reasons, threads, Cluster(workers, scheduler)
    )
    pieces = pieces_of(groups, model.data.contexts, encoding=encoding, date_order=date_order)
    with ExitStack() as stack:
        stack.enter_context(writing(target))
        draft = stack.enter_context(replacing(target)) if single else None
        parts = Parts(draft.with_name("parts"), "") if draft else Parts(target, job.stamp(pieces))
        missing = parts.missing(len(pieces))
        resumed = len(pieces) - len(missing)
        results = _decided(job, cluster, map(pieces.read, missing), notices)
        for done, lists in enumerate(results):
            parts.write(missing[done], lists)
            progress(resumed + done + 1, len(pieces))
        failed = parts.scan(len(pieces)).select(pl.col("error").count()).collect().item()
        if draft:
            parts.join_into(draft, len(pieces))
        parts.finish()
    return Summary(pieces.groups, failed, resumed, list(dict.fromkeys([*notices, *pieces.notices])))


def _plan(
    model: Recommender, query: Query, reasons: Reasons, threads: int | None, cluster: Cluster
) -> tuple[Job, Cluster, list[str]]:
    if not isinstance(model, Recommender):
        raise InputError("batch takes a model. Fit the data first: batch(fit(data), groups).")
    ledger = None
    if hasattr(model, "ledger"):
        if cluster.remote:
            raise InputError(
                f"A batch with {setting('ledger')} runs in this process, not on a cluster."
            )
        from evenhand.batching.turns import LedgerView

        ledger = LedgerView.of(model)
    threads = run.thread_count(1 if threads is None and cluster.remote else threads)
    usual = Occasion.of(model.data, query.context, query.at)
    current = ledger.now.preferences([]) if ledger else model.preferences
    preferences, rules, notices = resolve_rules(current, query)
    job = Job(model, preferences, query, rules, usual, reasons, threads, ledger)
    return job, cluster, notices


def _decided(
    job: Job, cluster: Cluster, pieces: Iterable[pl.DataFrame], notices: list[str]
) -> Iterator[pl.DataFrame]:
    for lists, said in cluster.map(Job.decide, job, pieces):
        notices += said[: max(0, _MOST_NOTICES - len(notices))]
        yield lists
