"""Whether a list keeps the mix of genres in each member's history."""

import math
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, owners_of
from evenhand.core.dataset import Dataset
from evenhand.metrics.base import METRICS, Metric
from evenhand.metrics.outcome import Outcome

GENRE_COLUMNS = ("genres", "genre", "categories", "category")
MOST_GENRES = 200
_SMOOTHING = 0.01


@METRICS.register
@dataclass(frozen=True)
class Miscalibration(Metric):
    """The divergence between the genres of a member's history and of the list (Steck 2018)."""

    name, better = "miscalibration", "lower"

    def applies(self, outcome: Outcome) -> bool:
        return outcome.genres is not None

    def values(self, outcome: Outcome) -> Floats:
        if outcome.genres is None:
            raise TypeError("This measure needs an outcome with genres.")
        of_items, history = outcome.genres.of_items, outcome.genres.of_members
        listed = np.zeros((len(outcome.panel), of_items.shape[1]))
        for items in outcome.slates.items.T:
            listed += of_items[items] * (items >= 0)[:, None]
        # KL(p, (1 - s) q + s p) = -sum of p log((1 - s) q / p + s), over the genres with p > 0.
        inverse = outcome.panel.once(self, lambda: (1 - _SMOOTHING) / np.maximum(history, 1e-200))
        logs = _normalised(listed)[outcome.panel.owners]
        logs *= inverse
        logs += _SMOOTHING
        divergence = -np.einsum("sg,sg->s", history, np.log(logs, out=logs))
        known = outcome.panel.once((self, "known"), lambda: history.any(axis=1))
        return np.where(known, divergence, np.nan)

    def ceiling(self, k: int) -> float:
        return -math.log(_SMOOTHING)


def genre_mixes(data: Dataset) -> tuple[Floats, Floats] | None:
    """Items x genres and users x genres, if the items have a column of genres."""
    columns = {name.casefold(): column for name, column in data.item_attributes.items()}
    genres = next((columns[name] for name in GENRE_COLUMNS if name in columns), None)
    if genres is None or not 0 < len(genres.labels) <= MOST_GENRES:
        return None
    from scipy.sparse import csr_array

    carries = np.zeros((len(data.items), len(genres.labels)))
    carries[owners_of(genres.offsets), genres.codes] = 1
    rows, of_items = data.feedback, _normalised(carries)
    weights = np.ones(len(rows)) if data.kind == "rating" else rows.value
    histories = csr_array((weights, rows.item, data.user_offsets), (len(data.users), len(carries)))
    return of_items, _normalised(histories @ of_items)


def _normalised(rows: Floats) -> Floats:
    sums = rows @ np.ones(rows.shape[1])
    return rows / np.where(sums > 0, sums, 1)[:, None]
