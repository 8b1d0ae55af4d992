"""Let the same groups choose again and again, each with a ledger of its own."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evenhand.core.arrays import Floats, Ints, take_ragged
from evenhand.core.errors import InputError
from evenhand.engine.decide import decide
from evenhand.engine.panels import plain_panel
from evenhand.engine.request import Batch, Rules
from evenhand.engine.run import map_chunks
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.sequential import PACE, Pace, Past, carried, given_way

MOST_ROUNDS = 1000


@dataclass(frozen=True, eq=False)
class Rounds:
    offsets: Ints
    satisfaction: Floats
    """Rounds x seats; NaN where nothing that was left was worth anything to the member."""

    def measures(self) -> dict[str, Floats]:
        """The measures of `long_run`, group by group; NaN for one that nothing could serve."""
        starts = self.offsets[:-1]
        overall = _mean(self.satisfaction)
        served = np.add.reduceat(~np.isnan(overall), starts)
        totals = np.add.reduceat(np.nan_to_num(overall), starts)
        return {
            "long-run-min-satisfaction": np.fmin.reduceat(overall, starts),
            "long-run-satisfaction": totals / np.where(served, served, np.nan),
            "round-min-satisfaction": _mean(np.fmin.reduceat(self.satisfaction, starts, axis=1)),
        }


def play(
    preferences: Preferences,
    batch: Batch,
    rules: Rules,
    rounds: int,
    threads: int | None = None,
    pace: Pace = PACE,
) -> Rounds:
    """Each group takes its whole list, `rounds` times. Tastes and influence stay as fitted.

    What a group took counts as seen from then on, so it returns only under `seen="keep"`.
    """
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"The number of rounds is from 1 to {MOST_ROUNDS:,}, not {rounds}.")
    satisfaction = np.empty((rounds, len(batch.groups.members)))
    work = partial(_play, preferences, rules, rounds, pace)
    for groups, part in map_chunks(work, batch, len(preferences.data.items), threads):
        satisfaction[:, take_ragged(batch.groups.offsets, groups)[1]] = part
    return Rounds(batch.groups.offsets, satisfaction)


def _play(preferences: Preferences, rules: Rules, rounds: int, pace: Pace, batch: Batch) -> Floats:
    plain = plain_panel(preferences, batch, rules)
    satisfaction, given = np.empty((2, rounds, len(plain.rows)))
    for done in range(rounds):
        past = Past.of(satisfaction[:done], given[:done], pace.kept)
        strategy, weights = carried(rules.strategy, past, plain.offsets, pace, taken=rules.k)
        weighted, ruling = batch, rules
        if batch.weights is None:
            weighted, ruling = replace(batch, weights=weights), replace(rules, strategy=strategy)
        lists = decide(preferences, weighted, ruling, plain).slates.items
        satisfaction[done] = plain.satisfaction(lists, rules.k)
        given[done] = given_way(satisfaction[done], plain.offsets)
        if rules.seen != "keep":
            plain = replace(plain, eligible=plain.eligible & ~plain.mask(lists))
    return satisfaction


def _mean(by_round: Floats) -> Floats:
    count = (~np.isnan(by_round)).sum(axis=0)
    return np.asarray(np.nansum(by_round, axis=0) / np.where(count, count, np.nan))
