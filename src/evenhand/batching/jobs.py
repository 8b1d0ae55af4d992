"""Decide for every group of a table, in this process or on a cluster."""

import hashlib
import json
import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evenhand.batching.coding import Occasion, coded
from evenhand.batching.parts import Parts
from evenhand.batching.pieces import Pieces, pieces_of
from evenhand.core.atomic import replacing
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.data.writing import refuse_replacing_data
from evenhand.engine import run
from evenhand.engine.cluster import Cluster
from evenhand.engine.query import GROUP_FIELDS, Query, takes_query
from evenhand.engine.request import Batch, Rules
from evenhand.engine.resolve import resolve_rules
from evenhand.preferences.utilities import Preferences
from evenhand.recommender import storage
from evenhand.recommender.base import Recommender
from evenhand.tables.source import TableLike

_NOTHING_LISTED = "No item can be recommended: all are seen, ruled out or unavailable."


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


@dataclass(frozen=True, eq=False)
class _Job:
    preferences: Preferences
    query: Query
    rules: Rules
    usual: Occasion
    threads: int

    def decide(self, requests: pl.DataFrame) -> pl.DataFrame:
        data = self.preferences.data
        groups, errors = coded(requests, data, self._users, self.usual)
        slates = run.select(self.preferences, Batch(groups), self.rules, self.threads)
        good = np.flatnonzero(errors.is_null().to_numpy())
        group, place = np.nonzero(slates.items >= 0)
        lists = {
            "row": good[group],
            "rank": place + 1,
            "item": self._items.gather(slates.items[group, place]),
            "score": slates.scores[group, place].round(9) + 0.0,
        }
        errors = errors.scatter(good[slates.lengths == 0], _NOTHING_LISTED)
        failures = pl.DataFrame({"row": np.arange(len(errors)), "error": errors}).drop_nulls()
        rows = pl.concat([pl.DataFrame(lists), failures], how="diagonal")
        rows = rows.sort("row", maintain_order=True) if len(failures) else rows
        return rows.select(requests["group"].gather(rows["row"]), pl.exclude("row"))

    def stamp(self, pieces: Pieces) -> str:
        """A digest of all that decides the lists, so that parts of two jobs are never mixed."""
        # Two spellings of one strategy or one default give the same lists.
        resolved = {name: getattr(self.rules, name) for name in ("strategy", "fill", "seen")}
        query = replace(self.query, **resolved, **vars(self.usual)).to_dict()
        inputs = storage.fingerprint(self.preferences.scorer), pieces.digest(), len(pieces), query
        return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()

    @cached_property
    def _users(self) -> pl.Enum:
        return pl.Enum(self.preferences.data.users.ids)

    @cached_property
    def _items(self) -> pl.Series:
        return pl.Series(self.preferences.data.items.ids, dtype=pl.String)


@takes_query(*GROUP_FIELDS)
def batch(
    model: Recommender,
    groups: TableLike,
    *,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **query: Any,
) -> pl.DataFrame:
    """Recommend to every group in a table. Notices are logged as warnings.

    Args:
        model: What `fit` or `load` returned.
        groups: A file or a frame of `group`, `members` and context columns. `context` and `at`
            fill what it leaves blank.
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
    job, cluster, notices = _plan(model, Query(**query), threads, Cluster(workers, scheduler))
    pieces = pieces_of(groups, model.data.contexts)
    lists = pl.concat(cluster.map(_Job.decide, job, map(pieces.read, range(len(pieces)))))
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
    threads: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **query: Any,
) -> Summary:
    """Recommend to every group in a table, and write the lists.

    Args:
        output: A .csv or .parquet file, or else a folder of Parquet parts, which can resume.
        model: What `fit` or `load` returned.
        groups: A file or a frame, as for `batch`.
        encoding: The text encoding of `groups`.
        date_order: `dmy` or `mdy`, for its dates.
        progress: Called with the parts done and the parts in all.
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
    refuse_replacing_data(target, ["group", "rank", "item", "score", "error"])
    job, cluster, notices = _plan(model, Query(**query), threads, Cluster(workers, scheduler))
    pieces = pieces_of(groups, model.data.contexts, encoding=encoding, date_order=date_order)
    with ExitStack() as stack:
        draft = stack.enter_context(replacing(target)) if single else None
        parts = Parts(draft.with_name("parts"), "") if draft else Parts(target, job.stamp(pieces))
        missing = parts.missing(len(pieces))
        resumed = len(pieces) - len(missing)
        results = cluster.map(_Job.decide, job, map(pieces.read, missing))
        for done, lists in enumerate(results):
            parts.write(missing[done], lists)
            progress(resumed + done + 1, len(pieces))
        failed = parts.scan(len(pieces)).select(pl.col("error").count()).collect().item()
        if draft:
            parts.join_into(draft, len(pieces))
        parts.finish()
    return Summary(pieces.groups, failed, resumed, [*notices, *dict.fromkeys(pieces.notices)])


def _plan(
    model: Recommender, query: Query, threads: int | None, cluster: Cluster
) -> tuple[_Job, Cluster, list[str]]:
    if not isinstance(model, Recommender):
        raise InputError("batch takes a model. Fit the data first: batch(fit(data), groups).")
    if hasattr(model, "ledger"):
        raise InputError("A batch does not read a ledger. Give it the model without one.")
    threads = run.thread_count(1 if threads is None and cluster.remote else threads)
    usual = Occasion.of(model.data, query.context, query.at)
    preferences, rules, notices = resolve_rules(model.preferences, query)
    return _Job(preferences, query, rules, usual, threads), cluster, notices
