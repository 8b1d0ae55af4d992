"""The disagreement that groups accept in each context, estimated from choices (thesis 7.2.2)."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.contexts import Contexts
from evenhand.core.dataset import Choices
from evenhand.core.time_limit import check_time
from evenhand.preferences.influence import influences
from evenhand.preferences.log import ChoiceLog
from evenhand.preferences.utilities import Preferences

FACTORS = (1.0, 0.0, 0.5, 2.0, 4.0, 8.0, 16.0)
"""Those that are tried. The first is where the estimate starts."""
_FEWEST_CHOICES = 20
_ERRORS = 2.0
"""A context leaves the wider one's factor only for a gain of so many standard errors."""
_TOP = 5
"""The k of the influences with which choices are replayed."""
_MOST_CELLS, _CELLS_AT_ONCE = 2**25, 2**20


@dataclass(frozen=True, eq=False)
class Replay:
    """How well FARGO ranks the logged choices under each factor."""

    contexts: Ints
    reciprocal_ranks: Floats
    """Choices x FACTORS. An item that ties takes the middle of the tied ranks."""

    @classmethod
    def of(cls, preferences: Preferences, sample: bool, prior: float) -> "Replay":
        """From the fitted log, thinned evenly if it is too long to replay whole."""
        fitted = replace(preferences, histories={}, recent=ChoiceLog(Choices()), overlay=None)
        log, items = fitted.log.choices, len(fitted.data.items)
        rows = np.flatnonzero(log.chosen & (log.groups.sizes > 1))
        cells = int(log.groups.sizes[rows].sum()) * items
        rows = rows[:: max(1, -(-cells // _MOST_CELLS))]
        # Choices of one context share their lookups.
        rows = rows[np.argsort(log.groups.context[rows], kind="stable")]
        ranks: list[Floats] = [np.empty((0, len(FACTORS)))]
        for part in np.array_split(rows, 1 + min(cells, _MOST_CELLS) // _CELLS_AT_ONCE):
            check_time()
            if len(part):
                ranks.append(_ranks(fitted, log.take(part), sample, prior))
        return cls(log.groups.context[rows], 1 / np.concatenate(ranks))

    def factor(self, contexts: Contexts, context: int) -> float:
        """Work from the universal context down, changing the factor where the choices demand it."""
        held = 0
        for step in reversed(contexts.chain(context)):
            covered = self.reciprocal_ranks[contexts.covers(step, self.contexts)]
            if len(covered) >= _FEWEST_CHOICES:
                gains = covered - covered[:, [held]]
                best = gains[:, (place := int(np.argmax(rounded(gains.mean(axis=0)))))]
                if best.mean() > _ERRORS * best.std() / np.sqrt(len(best)) + 1e-9:
                    held = place
        return FACTORS[held]


def _ranks(preferences: Preferences, choices: Choices, sample: bool, prior: float) -> Floats:
    groups = choices.groups
    panel = preferences.panel(groups, preferences.data.available(groups.time))
    weights = np.nan_to_num(influences(preferences, groups, _TOP, prior))
    panel = replace(panel, weights=np.where(panel.per_group(weights)[panel.owners], weights, 1.0))
    ranks, each = [], np.arange(len(groups))
    panel.eligible[each, choices.item] = True
    for factor in FACTORS:
        scores = rounded(panel.mean_by_consensus(sample, panel.sizes * factor))
        own = scores[each, choices.item][:, None]
        ahead, level = (((scores > own) & panel.eligible), ((scores == own) & panel.eligible))
        ranks.append(ahead.sum(axis=1) + (level.sum(axis=1) + 1) / 2)
    return np.column_stack(ranks)
