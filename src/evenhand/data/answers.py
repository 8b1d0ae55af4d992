"""Answers as people give them: numbers, labelled numbers, words, and codes for "no answer"."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError, quoted, setting
from evenhand.tables.columns import key, named
from evenhand.tables.numbers import answered, numbers
from evenhand.tables.table import Table, blanked

_DISLIKES = ["dislike", "disliked", "thumbs down", "thumbs_down", "downvote", "👎"]
YES_NO = {
    **dict.fromkeys(["yes", "y", "true", "ok", "✓", "✔", "up"], 1.0),
    **dict.fromkeys(["like", "liked", "thumbs up", "thumbs_up", "upvote", "👍"], 1.0),
    **dict.fromkeys(["maybe", "if need be", "ifneedbe", "under reserve", "(ok)", "(yes)"], 0.5),
    **dict.fromkeys(["no", "n", "false", "down", *_DISLIKES], 0.0),
}
_CROSS = {"x": 1.0}
"""A tick where it stands alone, but beside a yes or a tick it may well mean no."""
_USUAL_RATINGS = [half / 2 for half in range(21)]
_REACTIONS = ("like", "liked", "thumb", "thumbs", "swipe", "reaction")
_RANKS = ("rank", "ranking")
_PREDICTIONS = ("prediction", "predicted", "predictedrating", "predictedscore")
_LABELLED = r"^([+-]?\d+(?:[.,]\d+)?)(?:\s*[-\u2013\u2014:=(]\s*\pL.*|\s+stars?)$"
"""Such as "5 (best)" and "2 - Meh"."""
_ORDINAL = r"(?i)^(\d+)(?:st|nd|rd|th)(?: choice| place| preference)?$"
_ONE_IS_BEST = r"(?i)^1(?:st\b|\W+(?:best|(?:my |most )?favou?rite|top|first)\b)"
_OPPOSITES = ({"yes", "no"}, {"left", "right"}, {"love", "hate"}, {"good", "bad"})
_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"
_REMEDY = (
    f"Correct it, leave it blank, say what it counts with {setting('values', {'WORD': 'NUMBER'})}, "
    f"or name it with {setting('missing')}."
)
ARE_SCORES = (
    f"look like a model's scores. Give this file as {setting('scores')}, beside the history"
)


def answers(
    table: Table, role: str, words: Mapping[str, float] | None = None, amounts: bool = False
) -> Floats:
    """A column of answers as numbers, with NaN for a blank. `words` stand for numbers too."""
    stored = table.column(role).dtype.is_numeric()
    if stored and not (table.conventions.missing or table.conventions.values):
        return numbers(table, role)
    labels = table.labels(role)
    if not words and (whole := _whole_numbers(table, role)) is not None:
        return whole[labels.codes]
    text, said = _translated(table, role, words or {})
    rest = text.set(said.is_not_null(), None)
    if not (table.conventions.ranks or amounts):
        table.refuse(
            labels.rows_with(labels.values.str.contains(_ONE_IS_BEST) & rest.is_not_null()),
            role,
            f"says that 1 is best. If the answers are places, set {setting('ranks', True)}. If "
            f"not, say what each of them counts with {setting('values', {'WORD': 'NUMBER'})}.",
        )
    given = numbers(table, role) if stored else numbers(table, role, amounts, rest, _REMEDY)
    if words:
        table.refuse((given < 0) | (given > 1), role, f"is no yes or no. {_REMEDY}")
    return np.where(labels.rows_with(rest.is_null()), said.to_numpy()[labels.codes], given)


class AnswerShares(NamedTuple):
    """What a column's answers are, as shares of them all. NaN if nobody answered."""

    figures: float
    named: float
    """Words that the `values` setting names."""
    yes_no: float

    @classmethod
    def of(cls, table: Table, header: str) -> "AnswerShares":
        if _whole_numbers(table, header) is not None:
            return cls(1.0, 0.0, 0.0)
        labels = table.labels(header)
        text, said = _translated(table, header, {})
        # Beside Love=5, a yes cannot count 1.
        graded = not all(0 <= value <= 1 for value in table.conventions.values.values())
        known = _as_words(text).is_in([] if graded else [*YES_NO, *_CROSS])
        kinds = (
            text.str.contains(_NUMBER) & said.is_null(),
            said.is_not_null(),
            known & said.is_null(),
        )
        filled = np.count_nonzero(labels.rows_with(text.is_not_null())) or np.nan
        return cls(*(np.count_nonzero(labels.rows_with(kind)) / filled for kind in kinds))

    @property
    def numeric(self) -> bool:
        return self.figures + self.named >= 0.5


def poll_words(table: Table, headers: list[str]) -> Mapping[str, float]:
    """What the words count in a poll with these columns."""
    cells = pl.concat([_translated(table, header, {})[0] for header in headers])
    return _CROSS if (_as_words(cells) == "x").all() else YES_NO


def _whole_numbers(table: Table, role: str) -> Floats | None:
    """A column's distinct values, if they are a few plain digits, as in most of a wide survey."""
    labels = table.labels(role)
    if len(labels.values) > 200 or table.conventions.missing or table.conventions.values:
        return None
    cells = [
        cell if here else None for cell, here in zip(labels.values, labels.present, strict=True)
    ]
    plain = any(cells) and all(re.fullmatch("[0-9]{1,9}", cell or "0") for cell in cells)
    return np.array([cell or "nan" for cell in cells], np.float64) if plain else None


def _as_words(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")


def _translated(table: Table, role: str, known: Mapping[str, float]) -> tuple[pl.Series, pl.Series]:
    """A column's distinct values without labels, null for no answer; and what each word counts."""
    text = answered(table, table.header(role), table.labels(role).values)
    words = {**known, **table.conventions.values}
    said = _as_words(text).replace_strict(words, default=None, return_dtype=pl.Float64)
    if table.conventions.ranks:
        text = text.str.replace(_ORDINAL, "$1")
    return text.str.replace(_LABELLED, "$1"), said


def find_answer_column(table: Table, reserved: Collection[str]) -> None:
    """In a log with no rating column, take a column of ranks or of likes and dislikes as that.

    Otherwise every row would count as a like, a dislike and a last place too.
    """
    free = [header for header in table.extras() if not named(header, list(reserved))]
    for header in () if "rating" in table else free:
        choose = setting("columns", {"rating": header})
        if key(header) in _RANKS and table.conventions.ranks:
            table.roles.pop("amount", None)
        elif key(header) in _RANKS + _PREDICTIONS and "amount" not in table:
            cure = (
                f"are places. Set {setting('ranks', True)}" if key(header) in _RANKS else ARE_SCORES
            )
            raise InputError(
                f"{table.name}: the numbers under {quoted(header)} "
                f"{cure}, or, if they are ratings, {choose}."
            )
        elif not _holds_reactions(table, header):
            continue
        if "amount" in table:
            raise InputError(
                f"{table.name} has both amounts and likes. Choose one with {choose} or "
                f"{setting('columns', {'amount': table.header('amount')})}."
            )
        table.roles["rating"] = header
        return


def refuse_unnamed_ratings(table: Table, role: str) -> None:
    """Refuse a log with no ratings or amounts if some other column looks like ratings."""
    for header in () if {"rating", "amount"} & set(table.roles) else table.ignored():
        if table.column(header).head(1000).n_unique() > 2 * len(_USUAL_RATINGS):
            continue
        cells = blanked(table.labels(header).values).drop_nulls()
        figures = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
        graded = figures.n_unique() > 1 and figures.is_in(_USUAL_RATINGS).fill_null(False).all()
        # Among other columns, one of yes and no is more likely a detail of the event.
        words = set(_as_words(cells.head(100))) if len(table.ignored()) == 1 else set()
        if graded or any(pair <= words for pair in _OPPOSITES):
            raise InputError(
                f"{table.name}: the answers under {quoted(header)} could be ratings. If so, set "
                f"{setting('columns', {role: header})}. If every row is a like, set "
                f"{setting('columns', {role: ''})}."
            )


def is_reaction_log(table: Table) -> bool:
    return "rating" in table and _holds_reactions(table, table.header("rating"))


def _holds_reactions(table: Table, header: str) -> bool:
    if key(header) in _REACTIONS:
        return True
    if table.column(header).dtype.is_numeric():
        return False
    words = table.labels(header).values
    return len(words) <= len(YES_NO) and _as_words(words).is_in(_DISLIKES).any()
