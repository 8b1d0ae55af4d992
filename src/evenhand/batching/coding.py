"""Turn a table of requests into groups. A bad request gets its error and spoils no other."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from evenhand.core import calendar
from evenhand.core.arrays import Floats, Ints, offsets_of, owners_of
from evenhand.core.calendar import Moment
from evenhand.core.contexts import Contexts
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.groups import Groups
from evenhand.engine.panels import check_size
from evenhand.engine.request import Batch
from evenhand.engine.resolve import situation

# Seconds up to the year 9999; anything else is left to the calendar to refuse.
_LATEST = 253_402_128_000
_MOST_COMPARED = 200_000
"""A suggestion compares a name with every user's, so only a piece's first errors get one."""


@dataclass(frozen=True)
class Occasion:
    """What stands in where a request leaves its context or its time blank."""

    context: Mapping[str, str]
    at: str | None

    @classmethod
    def of(cls, data: Dataset, context: Mapping[str, str] | None, at: Moment | None) -> "Occasion":
        stated = data.contexts.decode(situation(data, context, None)[0])
        if at is None:
            return cls(stated, None)
        calendar.moment(at, data.contexts)  # A bad time here would spoil every group.
        return cls(stated, calendar.written(at))


def coded(
    requests: pl.DataFrame, data: Dataset, users: pl.Enum, usual: Occasion
) -> tuple[Batch, pl.Series]:
    """The good requests as a batch, and every request's error or null.

    A request's own context cells win over the usual ones, and both over what its time implies.
    """
    offsets, members, errors = coded_members(requests["members"], data, users)
    names = "timestamp", *(dimension.name for dimension in data.contexts.dimensions)
    if any(name in requests for name in names):
        context, time, until, own_errors = _occasions(requests, data.contexts, usual)
        errors = errors.fill_null(own_errors)
    else:
        shared = (
            *situation(data, usual.context, usual.at),
            calendar.day_end(usual.at, data.contexts),
        )
        context, time, until = (np.full(len(requests), each) for each in shared)
    groups = Groups(offsets, members, context, time)
    batch = Batch(groups, until=None if np.isnan(until).all() else until)
    return batch.take(np.flatnonzero(errors.is_null().to_numpy())), errors


def _occasions(
    requests: pl.DataFrame, contexts: Contexts, usual: Occasion
) -> tuple[Ints, Floats, Floats, pl.Series]:
    """Each request's context, its time, the end of its day if it gave a date alone, and error."""
    written = requests.get_column("timestamp", default=_repeated(None, len(requests)))
    written = written.fill_null(_repeated(usual.at, len(requests)))
    times, clocks, errors = _times(written, contexts)
    dated = written.str.contains(calendar.DATE_ALONE).fill_null(False)
    codes, context_errors = _contexts(requests, contexts, usual.context, clocks, dated)
    until: Floats = np.full(len(requests), np.nan)
    if dated.any():
        day_end = partial(calendar.day_end, contexts=contexts)
        until = _tried(day_end, [written.set(~dated, None)], pl.Float64())[0].to_numpy()
    return codes.fill_null(0).to_numpy(), times.to_numpy(), until, errors.fill_null(context_errors)


def coded_members(
    written: pl.Series, data: Dataset, users: pl.Enum
) -> tuple[Ints, Ints, pl.Series]:
    """Offsets into each request's different members, those members, and errors."""
    lists = written.fill_null("").str.split("|")
    names = lists.explode().str.strip_chars()
    owner = owners_of(offsets_of(lists.list.len().to_numpy()))
    user = names.cast(users, strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    kept = pl.Series(owner.astype(np.int64) << 32 | user + 1).is_first_distinct().to_numpy()
    kept = kept & (user >= 0)
    sizes = np.bincount(owner[kept], minlength=len(written))

    errors: dict[int, str] = {}
    unknown = np.flatnonzero(user < 0)
    for row, stranger in zip(owner[unknown].tolist(), names.gather(unknown), strict=True):
        if stranger and row not in errors:
            hint = " Put | between members." if {",", ";"} & set(stranger) else ""
            if not hint and (len(errors) + 1) * len(data.users) <= _MOST_COMPARED:
                hint = did_you_mean(stranger, data.members)
            errors[row] = f"{data.name} has no user {quoted(stranger)}.{hint}"
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        try:
            if size == 0:
                raise InputError("The group has no members.")
            check_size(size, len(data.items))
        except InputError as error:
            errors = dict.fromkeys(np.flatnonzero(sizes == size).tolist(), str(error)) | errors
    said = _repeated(None, len(written))
    if errors:
        rows = sorted(errors)
        said = said.scatter(rows, [errors[row] for row in rows])
    return offsets_of(sizes), user[kept], said


def _times(written: pl.Series, contexts: Contexts) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Seconds since 1970; the same as if the local clock were UTC; and errors."""
    seconds = written.cast(pl.Float64, strict=False)
    plain = seconds.is_between(0, _LATEST).fill_null(False)

    def read(text: str | None) -> float | None:
        return None if text is None else calendar.moment(text, contexts).timestamp()

    def clock(text: str | None) -> float | None:
        if text is None:
            return None
        return calendar.moment(text, contexts).replace(tzinfo=UTC).timestamp()

    others, errors = _tried(read, [written.set(plain, None)], pl.Float64())
    local = calendar.to_local(seconds.set(~plain, None).to_numpy(), contexts.timezone)
    clocks = _tried(clock, [written.set(plain, None)], pl.Float64())[0]
    clocks = pl.Series(local, nan_to_null=True).zip_with(plain, clocks)
    return seconds.zip_with(plain, others), clocks, errors


def _contexts(
    requests: pl.DataFrame,
    contexts: Contexts,
    context: Mapping[str, str],
    clocks: pl.Series,
    dated: pl.Series,
) -> tuple[pl.Series, pl.Series]:
    local = (clocks * 1000).cast(pl.Int64).cast(pl.Datetime("ms", "UTC"))
    minute = (local.dt.hour().cast(pl.Int64) * 60 + local.dt.minute()).fill_null(0)
    slots = pl.Series(calendar.slots_of(minute.to_numpy())).set(dated, None)
    moments = [local.dt.weekday() - 1, slots]
    names = [dimension.name for dimension in contexts.dimensions if dimension.name in requests]

    def encode(day: int | None, slot: int | None, *cells: str | None) -> int:
        implied = {} if day is None else calendar.implied(day, slot, contexts)
        own = {name: cell for name, cell in zip(names, cells, strict=True) if cell is not None}
        return contexts.encode({**implied, **context, **own})

    return _tried(encode, [*moments, *(requests[name] for name in names)], pl.Int64())


def _tried(
    function: Callable[..., Any], columns: Iterable[pl.Series], dtype: pl.DataType
) -> tuple[pl.Series, pl.Series]:
    """Each row's value and error, from one call for each distinct row."""

    def attempt(row: tuple[Any, ...]) -> tuple[Any, str | None]:
        try:
            return function(*row), None
        except InputError as error:
            return None, str(error)

    rows = pl.DataFrame({str(n): column for n, column in enumerate(columns)})
    distinct = rows.unique()
    schema = {"value": dtype, "error": pl.String()}
    outcomes = pl.DataFrame([attempt(row) for row in distinct.rows()], schema, orient="row")
    joined = rows.join(
        distinct.hstack(outcomes), rows.columns, "left", nulls_equal=True, maintain_order="left"
    )
    return joined["value"], joined["error"]


def _repeated(text: str | None, count: int) -> pl.Series:
    return pl.repeat(text, count, dtype=pl.String, eager=True)
