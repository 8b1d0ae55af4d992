"""Contexts from columns and from timestamps."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from evenhand.core import calendar
from evenhand.core.arrays import Ints
from evenhand.core.contexts import Contexts, folded, value_key
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.data.recipe import Recipe
from evenhand.tables.columns import key, listed, named
from evenhand.tables.table import Table, blanked

MOST_CONTEXTS = 12
MOST_CONTEXT_VALUES = 1_000
_USUAL = re.compile(
    "day|slot|context|time|daytype|daypart|timeofday|weekday|weekend|season|weather|mood|location"
    "|companion|company|occasion|device|meal"
)
_NEVER = re.compile("title|name|comments?|notes?|remarks?|review|text|url|genres?|gender|sex")
_MOST_GUESSED_VALUES = 12


def contexts_of(recipe: Recipe, logs: Sequence[Table]) -> Contexts:
    """The dimensions of the feedback and choices tables."""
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
        # A hierarchy for day or slot does not by itself make that dimension keep ratings apart.
        for name in set(calendar.VALUES) - {folded(name) for name in (*recipe.context, *guessed)}:
            apart.pop(name, None)

    # The order is fixed, since back-off widens the later of two equally specific dimensions.
    names = [name for name in calendar.VALUES if timed or name in apart]
    names += [apart[name] for name in sorted(apart) if name not in calendar.VALUES]
    dimensions = []
    for name in names:
        values = _values(name, logs)
        if folded(name) not in apart and not all(calendar.is_usual(v, name) for v in values):
            values = []
        tree = recipe.hierarchy.get(folded(name), {})
        if sum(map(len, tree.values())) > MOST_CONTEXT_VALUES:
            raise InputError(
                f"The hierarchy of {name} has more than {MOST_CONTEXT_VALUES:,} values."
            )
        dimensions.append(calendar.dimension_of(name, values, tree))
    incidental = tuple(name for name in names if folded(name) not in apart)
    return Contexts(tuple(dimensions), recipe.conventions.timezone, incidental, recipe.zone_set)


def context_codes(table: Table, when: calendar.Times | None, contexts: Contexts) -> Ints:
    """Each row's context. A value that `contexts` lacks means "in general", with a notice.

    Where a row has no day or slot of its own, its timestamp supplies them.
    """
    codes, stated = np.zeros(len(table), np.int64), []
    for dimension, stride in zip(contexts.dimensions, contexts.strides, strict=True):
        name = dimension.name
        if (header := named(name, table.extras())) is None:
            continue
        values = [calendar.spelled(value or "", name) for value in _cells(table, header)]
        rows = table.labels(header).codes
        strange = np.array([bool(value) and not dimension.has(value) for value in values])[rows]
        if strange.any():
            if when is not None and calendar.is_derivable(dimension):
                continue
            table.note(
                f"the training data lacks the {name} of {table.where(strange)}, so it counts as "
                "in general."
            )
        digits = [dimension.digit(value) if dimension.has(value) else 0 for value in values]
        codes += (np.array(digits) * stride)[rows]
        table.used[header] = "context"
        stated.append(name)
    if when is not None:
        calendar.add_derived(codes, when, contexts, stated)
    return codes


def _guessed(recipe: Recipe, logs: Sequence[Table]) -> list[str]:
    """The columns to read as contexts without being told: see `Recipe.guess_contexts`."""
    spoken_for = [*recipe.criteria, recipe.reviews or ""]
    guessed: dict[str, str] = {}
    for log in logs:
        for header in log.extras():
            shared = all(named(header, other.extras()) for other in logs)
            likely = len(logs) > 1 and (shared or _USUAL.fullmatch(key(header)))
            allowed = {"any": True, "likely": likely, "none": False}[recipe.guess_contexts]
            if allowed and not named(header, spoken_for) and _looks_like_context(log, header):
                guessed.setdefault(folded(header), header)
    if unnamed := [name for name in guessed.values() if not named(name, recipe.context)]:
        logs[0].note(f"read as context: {listed(unnamed)}.")
    return list(guessed.values())


def _looks_like_context(log: Table, header: str) -> bool:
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
    return blanked(table.labels(header).values)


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
                uses[calendar.spelled(cell, name)] += count
    return sorted(uses, key=lambda value: (value_key(value, name), -uses[value], value.swapcase()))
