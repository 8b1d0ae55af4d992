"""Decide from scores that any other recommender gave."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.ids import Vocabulary, as_id
from evenhand.engine.query import takes_query
from evenhand.recommender.decision import Decision
from evenhand.recommender.model import fit


@takes_query("members", "context", "at")
def aggregate(
    scores: Mapping[Any, Mapping[Any, float | None]],
    *,
    scale: tuple[float, float] | None = None,
    scorer: str = "given",
    **query: Any,
) -> Decision:
    """Choose a list from each member's scores by item, with no data set to read or fit.

    Args:
        scores: Member, then item, then score. None or NaN is a missing score.
        scale: The lowest and highest score possible. By default, the smallest usual scale that
            fits, else the range of the scores.
        scorer: `given` estimates a missing score, and `given:blank=zero` leaves it unknown.
        {query}

    Returns:
        The list, as from `Model.recommend`.

    Raises:
        InputError: A score is not a number or lies outside the scale, or a setting is wrong.

    Examples:
        >>> import evenhand as eh
        >>> eh.aggregate({"ana": {"x": 5, "y": 2}, "bo": {"x": 1, "y": 4}}, k=1).items[0].item
        'y'
    """
    cells = _cells(scores)
    values = np.array(list(cells.values()))
    low, high = float(values.min()), float(values.max())
    used = Scale(*scale) if scale else Scale.usual(low, high) or Scale(low, high + (high == low))
    if not (used.low <= low and high <= used.high and 0 < used.high - used.low < math.inf):
        raise InputError(
            f"The scores run from {low:g} to {high:g}, which the scale "
            f"{used.low:g} to {used.high:g} does not hold."
        )
    users = Vocabulary.of(map(as_id, scores))
    items = Vocabulary.of(as_id(item) for row in scores.values() for item, _ in row.items())
    rows = users.find_all(user for user, _ in cells), items.find_all(item for _, item in cells)
    data = Dataset(users, items, Feedback.of(*rows, values), scale=used, name="The table of scores")
    decision = fit(data, scorer).recommend(list(scores), **query)
    assumed = [] if scale else [f"Scores are read on a scale of {used.low:g} to {used.high:g}."]
    return replace(decision, notices=[*assumed, *decision.notices])


def _cells(scores: Mapping[Any, Mapping[Any, float | None]]) -> dict[tuple[str, str], float]:
    if not isinstance(scores, Mapping) or not all(hasattr(r, "items") for r in scores.values()):
        raise InputError(
            'Give scores by member and item, as in {"ana": {"x": 5, "y": 2}}. '
            'For a data frame, use fit(read(frame), "given").'
        )
    cells: dict[tuple[str, str], float] = {}
    for member, row in scores.items():
        for item, score in row.items():
            if score is None or (isinstance(score, numbers.Real) and math.isnan(score)):
                continue
            cell = as_id(member), as_id(item)
            where = f"The score of {quoted(member)} for {quoted(item)}"
            if not isinstance(score, numbers.Real) or math.isinf(score):
                raise InputError(f"{where} is {quoted(score)}, which is not a finite number.")
            if cell in cells:
                raise InputError(f'{where} is given twice. Ids are text, so 7 and "7" are one.')
            cells[cell] = float(score)
    if not cells:
        raise InputError("There are no scores to aggregate.")
    return cells
