"""Decide for every group of a table, in this process or on a cluster."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from evenhand.batching.coding import Occasion, coded
from evenhand.batching.parts import Parts
from evenhand.batching.pieces import Pieces, pieces_of
from evenhand.core.atomic import replacing
from evenhand.core.calendar import Moment
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.data.writing import refuse_replacing_data
from evenhand.engine import run
from evenhand.engine.cluster import Cluster
from evenhand.engine.request import Batch, Rules
from evenhand.engine.resolve import Settings, resolve_settings
from evenhand.preferences.utilities import Preferences
from evenhand.recommender import storage
from evenhand.recommender.model import Model
from evenhand.tables.source import TableLike

_NOTHING_LISTED = "No item can be recommended: all are seen, ruled out or unavailable."


class BatchSettings(Settings, total=False):
    context: Mapping[str, str] | None
    """For the groups, and the dimensions, that the table leaves blank."""
    at: Moment | None
    threads: int | None
    workers: int | None
    scheduler: str | None


@dataclass(frozen=True)
class Summary:
    groups: int
    failed: int
    resumed_parts: int
    notices: list[str]


@dataclass(frozen=True, eq=False)
class _Job:
    preferences: Preferences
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
        rules, preferences = self.rules, self.preferences
        settings = [
            *(storage.fingerprint(preferences.scorer), pieces.digest(), len(pieces)),
            *(rules.strategy.spec, rules.fill and rules.fill.spec, rules.k, rules.seen),
            *(
                None if items is None else sorted(items.tolist())
                for items in (rules.only, rules.veto)
            ),
            *(preferences.backoff, vars(self.usual)),
        ]
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()

    @cached_property
    def _users(self) -> pl.Enum:
        return pl.Enum(self.preferences.data.users.ids)

    @cached_property
    def _items(self) -> pl.Series:
        return pl.Series(self.preferences.data.items.ids, dtype=pl.String)


def batch(model: Model, groups: TableLike, **settings: Unpack[BatchSettings]) -> pl.DataFrame:
    """Lists for a table of `group`, `members` and context columns.

    The result has `group`, `rank`, `item`, `score` and `error`. A bad group has one row, with its
    error. `settings` are those of `Model.recommend`, and `threads`, `workers` or `scheduler`.
    Notices are logged as warnings.
    """
    job, cluster, notices = _plan(model, settings)
    pieces = pieces_of(groups, model.data.contexts)
    lists = pl.concat(cluster.map(_Job.decide, job, map(pieces.read, range(len(pieces)))))
    for notice in dict.fromkeys([*notices, *pieces.notices]):
        logging.getLogger("evenhand").warning("%s", notice)
    return lists


def batch_to(
    output: str | os.PathLike[str],
    model: Model,
    groups: TableLike,
    *,
    encoding: str | None = None,
    date_order: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **settings: Unpack[BatchSettings],
) -> Summary:
    """Like `batch`, to a .csv or .parquet file or else to a folder of parts, which can resume."""
    target = Path(output)
    single = target.suffix.casefold() in (".csv", ".parquet")
    if isinstance(groups, str | os.PathLike) and target.resolve() == Path(groups).resolve():
        raise InputError(f"{target} is the table of groups itself. Choose another output.")
    if single and target.is_dir():
        raise InputError(f"{target} is a folder. Name a file, or a folder without that ending.")
    refuse_replacing_data(target, ["group", "rank", "item", "score", "error"])
    job, cluster, notices = _plan(model, settings)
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


def _plan(model: Model, settings: BatchSettings) -> tuple[_Job, Cluster, list[str]]:
    if not isinstance(model, Model):
        raise InputError("batch takes a model. Fit the data first: batch(fit(data), groups).")
    if hasattr(model, "ledger"):
        raise InputError("A batch does not read a ledger. Give it the model without one.")
    cluster = Cluster(settings.pop("workers", None), settings.pop("scheduler", None))
    threads = settings.pop("threads", None)
    threads = run.thread_count(1 if threads is None and cluster.remote else threads)
    usual = Occasion.of(model.data, settings.pop("context", None), settings.pop("at", None))
    preferences, rules, notices = resolve_settings(model.preferences, **settings)  # type: ignore[misc]
    return _Job(preferences, rules, usual, threads), cluster, notices
