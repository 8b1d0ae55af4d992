"""The scale of ratings when nobody has given it, and the numbers that may not be ratings at all."""

from collections.abc import Sequence

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.feedback import Scale
from evenhand.data.answers import ARE_SCORES
from evenhand.data.ranks import ARE_RANKS, are_rankings
from evenhand.tables.columns import key
from evenhand.tables.table import Table

_SET_SCALE = setting("scale", "LO,HI")
_MOST_CODES = 3


def scale_of(given: Scale | None, rated: Sequence[tuple[Table, Floats]]) -> Scale:
    """The given scale if every rating is on it, else the smallest that fits."""
    known = np.concatenate([[], *(values[~np.isnan(values)] for _, values in rated)])
    if given is not None or not len(known):
        for table, values in rated:
            refuse_off_scale(table, "rating", values, given or Scale(0, 1))
        return given or Scale(0, 1)
    first = rated[0][0]
    if doubt := first.doubt or _doubt_about(*rated[0]):
        raise InputError(f"{first.name}: {doubt} If all are ratings, set {_SET_SCALE}.")
    low, high = _bulk(known)
    for table, values in rated:
        _refuse_outliers(table, values, (values < low) | (values > high))
    scale = _fitting(known)
    first.note(
        f"ratings are taken to run from {scale.low:g} to {scale.high:g}. If not, set {_SET_SCALE}."
    )
    return scale


def refuse_off_scale(table: Table, column: str, values: Floats, scale: Scale) -> None:
    table.refuse(
        (values < scale.low) | (values > scale.high),
        column,
        f"is outside the scale {scale.low:g} to {scale.high:g}. Correct it, set {_SET_SCALE}, or, "
        f'if it means "no answer", name it with {setting("missing")}.',
    )


def _fitting(ratings: Floats) -> Scale:
    """The smallest usual scale, cut short where ratings stop well below its top."""
    low, high = float(ratings.min()), float(ratings.max())
    usual = Scale.usual(low, high)
    assert usual is not None
    no_like = not usual.likes(np.array([high]))[0]
    # Scales that end at 8 or 9 are rare, while a few ratings out of 10 often do.
    at_top = np.count_nonzero(ratings == high) >= (2 if high < 8 else 8)
    both_ends = low == usual.low and high in range(10) and at_top
    return (
        Scale(usual.low, round(high) if high.is_integer() else high)
        if (no_like or both_ends) and high > usual.low
        else usual
    )


def _bulk(ratings: Floats) -> tuple[float, float]:
    """The range outside which a value is a slip or a code: rare there, or set apart by a gap."""
    for top, fewest in ((5, 8), (10, 3)):
        above = ratings[ratings > top]
        if len(ratings) >= fewest and 0 < len(above) < len(ratings) / 2:
            gap = above.min() >= 1.6 * max(ratings[ratings <= top].max(), top)
            # A few ratings out of 10 leave gaps by chance, so among few only 9 is taken for a code.
            code = above.min() == above.max() and (above[0] == 9 or len(ratings) >= 20)
            if (gap and (top == 10 or code)) or len(above) < len(ratings) / 50:
                return 0, top
    return 0, 100


def _refuse_outliers(table: Table, values: Floats, outside: Bools) -> None:
    if not outside.any():
        return
    cures = [f"set {_SET_SCALE} if it is a rating"]
    if len(np.unique(values[outside])) <= _MOST_CODES:
        code = setting("missing", [f"{values[outside][0]:g}"])
        cures.insert(0, f'set {code} if it means "no answer"')
    if not table.also_known:  # A survey has no amounts.
        cures.append(
            f"set {setting('columns', {'amount': table.header('rating')})} for minutes or plays"
        )
    problem = "is far outside the other ratings, or on no usual scale"
    if values[outside][0] < 0 and len(np.unique(values[outside])) > _MOST_CODES:
        problem = "is below 0, where no usual scale goes"
    table.refuse(outside, "rating", f"{problem}. Correct it, or {', or '.join(cures)}.")


def _doubt_about(table: Table, values: Floats) -> str | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    if "user" in table and are_rankings(table.labels("user").codes, values):
        return ARE_RANKS
    if key(header := table.header("rating")) in ("score", "scores"):
        steps = known * (4 if known.max() <= 1 else 20)  # People score in quarters or tenths.
        if np.mean(np.abs(steps - steps.round()) > 1e-4) > 1 / 2:
            return f"the numbers under {quoted(header)} {ARE_SCORES}."
    zeros, rest = np.count_nonzero(known == 0), known[known != 0]
    piled = zeros >= min(50, len(known) / 4) and len(rest) and 0 < rest.min() < rest.max()
    if piled and rest.max() > 2 and zeros > 3 + 2 * np.count_nonzero(rest <= rest.max() / 3):
        return (
            f"many ratings are 0, and few are just above it ({table.where(values == 0)}). "
            f'If 0 means "not rated", set {setting("missing", ["0"])}.'
        )
    return None
