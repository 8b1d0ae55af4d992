"""The day and the time slot of a moment (the thesis's Table 5.1)."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.contexts import DAYS, Contexts, Dimension, value_key
from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id
from evenhand.core.threads import by_block

Moment: TypeAlias = date | np.datetime64 | str | float

DAY = 86_400
_WEEK = 7 * DAY
DATE_ALONE = r"^\d{4}-\d\d-\d\d$"
"""It has a day but no slot."""
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(\d{4}|\d{6})?")
_SECONDS = re.compile(r"-?\d+(\.\d*)?(e-\d+)?")

# The thesis leaves 17:00 to 18:00 out; here it belongs to the early fringe.
SLOT_START_MINUTES = {
    "graveyard": 2 * 60,
    "early-morning": 7 * 60,
    "morning": 9 * 60,
    "daytime": 12 * 60,
    "early-fringe": 15 * 60,
    "prime-access": 18 * 60,
    "prime-time": 20 * 60 + 30,
    "late-fringe": 22 * 60 + 30,
}
SLOTS = tuple(SLOT_START_MINUTES)

VALUES = {"day": DAYS, "slot": SLOTS}
HIERARCHIES: dict[str, dict[str, tuple[str, ...]]] = {
    "day": {"weekday": DAYS[:5], "weekend": DAYS[5:]},
    "slot": {"evening": SLOTS[-3:]},
}


class Times(NamedTuple):
    """A column of times."""

    seconds: Floats
    """Since 1970, or NaN where a row has no time."""
    dated: Bools | None = None
    """Rows that give a date but no time of day."""
    offsets: Floats | None = None
    """How many seconds each row's own clock is ahead of UTC, if any row says so."""


def slots_of(minute_of_day: Ints) -> Ints:
    """Indices into SLOTS. The late fringe runs past midnight."""
    starts = np.array(list(SLOT_START_MINUTES.values()))
    return (np.searchsorted(starts, minute_of_day, side="right") - 1) % len(SLOTS)


def written(at: Moment) -> str:
    """ISO 8601 or seconds since 1970, as text. 20260314 is a date, as it is in a table."""
    text = at.isoformat() if isinstance(at, date) else as_id(at)
    if not (parts := _COMPACT.fullmatch(text)):
        return text
    return parts.expand(r"\1-\2-\3T\4" if parts[4] else r"\1-\2-\3")


def moment(at: Moment, contexts: Contexts) -> datetime:
    """A time on the clock that gives its day and slot. A date alone stands for its first moment.

    That is the data's time zone, unless none was set and the time has an offset of its own.
    """
    zone, text = ZoneInfo(contexts.timezone), written(at)
    try:
        if _SECONDS.fullmatch(text):
            return datetime.fromtimestamp(float(text), zone)
        when = datetime.fromisoformat(text)
        if when.utcoffset() and contexts.follows_offsets:
            return when
        return when.astimezone(zone) if when.tzinfo else when.replace(tzinfo=zone)
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(
            f"{quoted(at)} is not a time. Write it as 2026-03-14T20:45 or as seconds since 1970."
        ) from error


def day_end(at: Moment | None, contexts: Contexts) -> float:
    """Where a date alone ends, in seconds since 1970. It is NaN for anything else."""
    if at is None or not re.match(DATE_ALONE, written(at)):
        return np.nan
    return moment(f"{written(at)}T23:59:59", contexts).timestamp() + 1


def situation(at: Moment, contexts: Contexts) -> dict[str, str]:
    """The day and slot of a moment, for those of the two that the data has."""
    when = moment(at, contexts)
    slot = int(slots_of(np.array([when.hour * 60 + when.minute]))[0])
    return implied(when.weekday(), None if re.match(DATE_ALONE, written(at)) else slot, contexts)


def implied(day: int, slot: int | None, contexts: Contexts) -> dict[str, str]:
    values = {"day": DAYS[day]} | ({} if slot is None else {"slot": SLOTS[slot]})
    return {
        dimension.name: values[name]
        for dimension in contexts.dimensions
        if (name := dimension.name.casefold()) in values and dimension.has(values[name])
    }


def in_words(dimension: str, value: str) -> str:
    """A context's value for a reader. A slot is its hours, since few know television's names."""
    slots = HIERARCHIES["slot"].get(value, (value,))
    if dimension.casefold() != "slot" or slots[0] not in SLOTS:
        return value
    following = SLOTS[(SLOTS.index(slots[-1]) + 1) % len(SLOTS)]
    ends = (divmod(SLOT_START_MINUTES[slot], 60) for slot in (slots[0], following))
    hours = " to ".join(f"{hour:02}:{minute:02}" for hour, minute in ends)
    return hours if value in SLOTS else f"{value} ({hours})"


def spelled(value: str, dimension: str) -> str:
    """Usual days and slots in their usual spelling: "Sat" is saturday, "Prime Time" prime-time."""
    plain = value_key(value, dimension)
    return plain if is_usual(plain, dimension) else value


def is_usual(value: str, dimension: str) -> bool:
    return value in (*VALUES.get(dimension, ()), *HIERARCHIES.get(dimension, ()))


def dimension_of(name: str, values: Sequence[str], own: Mapping[str, Sequence[str]]) -> Dimension:
    """A dimension with its own hierarchy, completed by the usual one if it is day or slot."""
    tree = {
        spelled(parent, name): [spelled(child, name) for child in children]
        for parent, children in own.items()
    }
    usual = [is_usual(value, name) for value in values]
    # "holiday" may stand beside "monday", but "morning" beside "afternoon" is another scheme.
    if name in VALUES and (all(usual) or (name == "day" and any(usual))):
        placed = {child for children in tree.values() for child in children}
        for parent, children in HIERARCHIES[name].items():
            if left := [child for child in children if child not in placed]:
                tree.setdefault(parent, left)
        values = [*VALUES[name], *values]
    return Dimension.of(name, values, tree)


def is_derivable(dimension: Dimension) -> bool:
    """Whether a timestamp tells this dimension's value."""
    return dimension.name in VALUES and all(map(dimension.has, VALUES[dimension.name]))


def add_derived(codes: Ints, when: Times, contexts: Contexts, stated: Collection[str]) -> None:
    """Give each row the day and slot of its time, in place.

    For the `stated` dimensions, only the rows that have no value yet get one.
    """
    axes = [axis for axis, each in enumerate(contexts.dimensions) if is_derivable(each)]
    if not axes:
        return
    local = to_local(when.seconds, contexts.timezone)
    if when.offsets is not None and contexts.follows_offsets:
        local = local + when.offsets
    # A column of nothing but midnights holds dates, and says nothing of the hour.
    only_dates = not any((np.floor(part) % DAY > 0).any() for part in (local[:100], local))
    minutes, tables = np.arange(_WEEK // 60), {}
    for axis in axes:
        dimension = contexts.dimensions[axis]
        if dimension.name == "day" or not only_dates:
            # 1970 began on a Thursday.
            index = (
                (minutes // 1440 + 3) % 7 if dimension.name == "day" else slots_of(minutes % 1440)
            )
            digits = np.array([dimension.digit(value) for value in VALUES[dimension.name]])
            tables[axis] = np.append(digits[index] * contexts.strides[axis], 0)

    def add(rows: slice) -> None:
        in_week = local[rows] - np.floor(local[rows] / _WEEK) * _WEEK
        # A row with no time gets the 0 at the end of each table.
        minute = np.fmin(in_week / 60, len(minutes)).astype(np.intp)
        for axis, table in tables.items():
            name, derived = contexts.dimensions[axis].name, table.take(minute)
            if name == "slot" and when.dated is not None:
                derived[when.dated[rows]] = 0
            if name in stated:
                derived[contexts.digits(codes[rows], axis) > 0] = 0
            codes[rows] += derived

    by_block(add, len(codes))


def to_local(seconds: Floats, zone: str) -> Floats:
    """What a clock in the zone shows, counted as if it were in UTC."""
    if zone == "UTC":
        return seconds
    import polars as pl

    micros = pl.Series(np.round(seconds * 1e6), nan_to_null=True).cast(pl.Int64)
    there = micros.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
    return np.asarray(there.dt.replace_time_zone(None).dt.epoch("us").to_numpy() / 1e6)
