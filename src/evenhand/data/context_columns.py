"""Contexts from columns and from timestamps."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from evenhand.core import calendar
from evenhand.core.arrays import Bools, Ints
from evenhand.core.contexts import Contexts, Dimension, folded
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.words import counted
from evenhand.data.recipe import Recipe
from evenhand.tables.columns import key, listed, named
from evenhand.tables.limits import MOST_CONTEXT_VALUES, MOST_CONTEXTS
from evenhand.tables.table import Table, is_nothing
from evenhand.tables.times import DAY, Times, to_local

_USUAL = re.compile(
    "day|slot|context|time|daytype|daypart|timeofday|weekday|weekend|season|weather|mood|location"
    "|companion|company|occasion|device|meal"
)
_NEVER = re.compile("title|name|comments?|notes?|remarks?|review|text|url|genres?|gender|sex")
_MOST_GUESSED_VALUES = 12
_SHORT_DAYS = {day[:letters]: day for day in calendar.DAYS for letters in (3, 4, 5)}
_WEEK = np.arange(7 * 24 * 60)
# For each minute of a week, its day and slot. 1970 began on a Thursday.
_BY_MINUTE = {"day": (_WEEK // 1440 + 3) % 7, "slot": calendar.slots_of(_WEEK % 1440)}


def contexts_of(recipe: Recipe, logs: Sequence[Table]) -> tuple[Contexts, list[str]]:
    """The dimensions of the feedback and choices tables, and those that keep ratings apart."""
    timed = any("timestamp" in log for log in logs)
    columns = list(dict.fromkeys(header for log in logs for header in log.extras()))
    guessed = _guessed(recipe, logs)
    ranked = [named(name, columns) or name for name in recipe.hierarchy]
    apart = {folded(name): name for name in (*ranked, *recipe.context, *guessed)}
    for name in apart.values():
        if not named(name, columns) and not (timed and folded(name) in calendar.VALUES):
            derived = " or timestamps to derive it from" if folded(name) in calendar.VALUES else ""
            others = f"Its other columns are {listed(columns)}." if columns else ""
            raise InputError(
                f"{logs[0].name} has no column for the context {quoted(name)}{derived}."
                f"{did_you_mean(name, columns)} {others}".strip()
            )
    if len(apart) > MOST_CONTEXTS:
        raise InputError(f"There are {len(apart)} contexts. The most is {MOST_CONTEXTS}.")
    if timed:
        # A hierarchy of days alone does not make a Monday's rating outlive a later one.
        for name in set(calendar.VALUES) - {folded(name) for name in (*recipe.context, *guessed)}:
            apart.pop(name, None)

    # The order is fixed, since back-off widens the later of two equally specific dimensions.
    names = [name for name in calendar.VALUES if timed or name in apart]
    names += [apart[name] for name in sorted(apart) if name not in calendar.VALUES]
    dimensions = []
    for name in names:
        values = _values(name, logs)
        if folded(name) not in apart and not all(map(_is_usual, values, [name] * len(values))):
            values = []
        dimensions.append(_dimension(name, values, recipe.hierarchy.get(folded(name), {})))
    return Contexts(tuple(dimensions), recipe.conventions.timezone), list(apart)


def context_codes(table: Table, when: Times | None, contexts: Contexts) -> Ints:
    """Each row's context. A value that `contexts` lacks means "in general", with a notice."""
    codes = np.zeros(len(table), np.int64)
    by_minute = {name: np.zeros(len(_WEEK), np.int64) for name in calendar.VALUES}
    for dimension, stride in zip(contexts.dimensions, contexts.strides, strict=True):
        name, header = dimension.name, named(dimension.name, table.extras())
        usual = calendar.VALUES.get(name, ())
        derivable = when is not None and bool(usual) and all(map(dimension.has, usual))
        if header is not None:
            values = [_spelled(value, name) for value in _cells(table, header)]
            strange = np.array([bool(value) and not dimension.has(value) for value in values])
            rows = table.labels(header).codes
            if not (derivable and strange[rows].any()):
                if strange[rows].any():
                    table.note(
                        f"the training data lacks the {name} of {table.where(strange[rows])}, so "
                        "it counts as in general."
                    )
                digits = [dimension.digit(value) if dimension.has(value) else 0 for value in values]
                codes += (np.array(digits) * stride)[rows]
                table.used[header] = "context"
                if derivable and when is not None:
                    _note_blanks(table, header, np.array([not v for v in values])[rows], when)
                continue
        if derivable:
            digits = [dimension.digit(value) for value in usual]
            by_minute[name] = (np.array(digits) * stride)[_BY_MINUTE[name]]
    if when is not None and any(lookup.any() for lookup in by_minute.values()):
        _add_derived(codes, when, contexts.timezone, by_minute["day"], by_minute["slot"])
    return codes


def _note_blanks(table: Table, header: str, blank: Bools, when: Times) -> None:
    if count := int((blank & ~np.isnan(when.seconds)).sum()):
        table.note(
            f"{quoted(header)} is blank in {counted(count, 'row')} with a timestamp, which means "
            "in general. To take it from the timestamps, delete the column."
        )


def without(contexts: Contexts, codes: Ints, names: Iterable[str]) -> Ints:
    """The contexts with these dimensions left general."""
    for axis in map(contexts.axis, names):
        codes = codes - contexts.digits(codes, axis) * contexts.strides[axis]
    return codes


def _add_derived(codes: Ints, when: Times, zone: str, day: Ints, slot: Ints) -> None:
    local = to_local(when.seconds, zone)
    untimed = np.isnan(local)
    minute = (np.where(untimed, 0, local) if untimed.any() else local).astype(np.int64)
    # A column of nothing but midnights holds dates, and says nothing of the hour.
    only_dates = not (minute[:100] % DAY).any() and not (minute % DAY).any()
    minute //= 60
    minute -= minute // len(_WEEK) * len(_WEEK)
    derived = (day if only_dates else day + slot)[minute]
    if when.dated is not None:
        derived[when.dated] = day[minute[when.dated]]
    derived[untimed] = 0
    codes += derived


def _guessed(recipe: Recipe, logs: Sequence[Table]) -> list[str]:
    """In a folder, columns that look like a situation; beside a choices table, the likeliest."""
    spoken_for = [*recipe.criteria, recipe.reviews or ""]
    guessed: dict[str, str] = {}
    for log in logs:
        for header in log.extras():
            shared = all(named(header, other.extras()) for other in logs)
            likely = len(logs) > 1 and (shared or _USUAL.fullmatch(key(header)))
            allowed = {"any": True, "likely": likely, "none": False}[recipe.guess_contexts]
            if allowed and not named(header, spoken_for) and _is_situation(log, header):
                guessed.setdefault(folded(header), header)
    if unnamed := [name for name in guessed.values() if not named(name, recipe.context)]:
        logs[0].note(f"read as context: {listed(unnamed)}.")
    return list(guessed.values())


def _is_situation(log: Table, header: str) -> bool:
    if _NEVER.fullmatch(key(header)):
        return False
    cells = _cells(log, header).drop_nulls().str.to_lowercase().unique()
    if _USUAL.fullmatch(key(header)):
        return 0 < len(cells) <= 3 * _MOST_GUESSED_VALUES
    has_figures = cells.str.contains(r"^[\d\s.,:/+-]+$").any()
    if has_figures or not 2 <= len(cells) <= min(_MOST_GUESSED_VALUES, len(log) / 2):
        return False
    # What never changes for an item, or for a person, describes them and not the occasion.
    value = log.labels(header).codes
    for role in {"item", "user"} & set(log.roles):
        owner = log.labels(role)
        one_value = np.zeros(len(owner.values), value.dtype)
        one_value[owner.codes] = value
        if (one_value[owner.codes] == value).all():
            return False
    return True


def _cells(table: Table, header: str) -> pl.Series:
    """The column's different values, with null for "in general"."""
    values = table.labels(header).values
    return values.set(is_nothing(values), None)


def _spelled(value: str | None, dimension: str) -> str:
    """Usual days and slots in their usual spelling: "Sat" is saturday, "Prime Time" prime-time."""
    value = value or ""
    plain = folded(value).rstrip(".").replace(" ", "-").replace("_", "-")
    plain = _SHORT_DAYS.get(plain, plain)
    return plain if _is_usual(plain, dimension) else value


def _is_usual(value: str, dimension: str) -> bool:
    return value in (*calendar.VALUES.get(dimension, ()), *calendar.HIERARCHIES.get(dimension, ()))


def _values(name: str, logs: Sequence[Table]) -> list[str]:
    """The values in a context's columns. Of two spellings the commoner comes first."""
    uses: Counter[str] = Counter()
    for log in logs:
        if (header := named(name, log.extras())) is None:
            continue
        cells = _cells(log, header)
        if cells.count() > MOST_CONTEXT_VALUES:
            raise InputError(
                f"{log.name}: the context {quoted(header)} has {cells.count():,} values. The most "
                f"is {MOST_CONTEXT_VALUES:,}. Put them in broader classes."
            )
        counts = np.bincount(log.labels(header).codes, minlength=len(cells))
        for cell, count in zip(cells, counts.tolist(), strict=True):
            if cell and count:
                uses[_spelled(cell, name)] += count
    return sorted(uses, key=lambda value: (folded(value), -uses[value], value.swapcase()))


def _dimension(name: str, values: list[str], own: Mapping[str, Sequence[str]]) -> Dimension:
    tree = {
        _spelled(parent, name): [_spelled(child, name) for child in children]
        for parent, children in own.items()
    }
    usual = [_is_usual(value, name) for value in values]
    # "holiday" may stand beside "monday", but "morning" beside "afternoon" is another scheme.
    if name in calendar.VALUES and (all(usual) or (name == "day" and any(usual))):
        placed = {child for children in tree.values() for child in children}
        for parent, children in calendar.HIERARCHIES[name].items():
            if left := [child for child in children if child not in placed]:
                tree.setdefault(parent, left)
        values = [*calendar.VALUES[name], *values]
    if sum(map(len, tree.values())) > MOST_CONTEXT_VALUES:
        raise InputError(f"The hierarchy of {name} has more than {MOST_CONTEXT_VALUES:,} values.")
    return Dimension.of(name, values, tree)
