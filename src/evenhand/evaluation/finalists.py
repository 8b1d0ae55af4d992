"""Run many strategies on one shortlist, wherever that provably changes no list.

The measures need every item's utility, so a chunk is scored in full once. Each strategy then reads
only the few hundred items that could win, and its own proof says for which groups that was enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Floats, Ints, offsets_of
from evenhand.core.panel import Panel, Slates
from evenhand.engine.decide import decide
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.shortlist_proofs import RemainderBounds, ShortlistPlan

LEAST_SAVING = 8
"""The catalogue must be this many times the shortlist, or making one costs more than it saves."""
_SPARE = 2
"""Favourites beyond those needed, which put a gap between them and the rest."""


def plan_for(rules: Rules) -> ShortlistPlan | None:
    """A filling changes the utilities, and list rules reach further down than a proof allows."""
    return None if rules.fill or rules.list_rules else rules.strategy.screen(rules.k)


@dataclass(frozen=True, eq=False)
class SharedShortlist:
    whole: Panel
    narrow: Panel
    columns: Ints
    """Groups x the narrow panel's columns: the item in each, in id order, then -1."""
    ceilings: Floats
    """For each seat, a utility that no other item exceeds."""
    limits: dict[str, Floats]
    """For each group, a sum and a minimum of its members' utilities that no other item exceeds."""

    @classmethod
    def of(cls, whole: Panel, runs: Sequence[Rules]) -> "SharedShortlist | None":
        plans = [(plan, rules.k) for rules in runs if (plan := plan_for(rules))]
        if len(plans) < 2:
            return None
        own = max(max(k, plan.favourites) for plan, k in plans) + _SPARE
        counts = {
            key: max(
                (p.finalists for p, _ in plans if (p.key == "min") == (key == "min")), default=0
            )
            for key in ("sum", "min")
        }
        if LEAST_SAVING * (sum(counts.values()) + own * whole.sizes.max()) > whole.width:
            return None
        favourites, limits = whole.favourites(own + 1), {}
        kept = np.zeros((len(whole), whole.width + 1), dtype=np.bool_)
        kept[whole.owners[:, None], favourites[:, :-1]] = True
        for key, count in counts.items():
            keys = whole.minimum() if key == "min" else whole.weighted_sum(np.ones(len(whole.rows)))
            keys *= whole.eligible
            limits[key] = np.partition(keys, -count - 1, axis=1)[:, -count - 1]
            kept[:, :-1] |= keys > limits[key][:, None]
        group, item = np.divmod(np.flatnonzero(kept[:, :-1]), whole.width)
        sizes = np.bincount(group, minlength=len(whole))
        columns = np.full((len(whole), max(sizes.max(), own)), -1, dtype=np.int32)
        columns[group, np.arange(len(group)) - offsets_of(sizes)[group]] = item
        items = columns[whole.owners]
        narrow = replace(
            whole,
            rows=np.arange(len(items), dtype=np.int32),
            table=whole.pick(items),
            known=whole.known[whole.rows[:, None], items],
            eligible=columns >= 0,
        )
        return cls(whole, narrow, columns, whole.pick(favourites[:, -1:])[:, 0], limits)

    def lists(self, preferences: Preferences, batch: Batch, rules: Rules) -> Slates:
        """What `decide` gives on the whole panel."""
        if (plan := plan_for(rules)) is None:
            return decide(preferences, batch, rules, self.whole).slates
        short = decide(preferences, batch, rules, self.narrow)
        rest = RemainderBounds(self.ceilings, self._limits(plan, short.panel))
        places = short.slates.items
        items = np.where(places >= 0, np.take_along_axis(self.columns, places, axis=1), places)
        proven = plan.proof(short.panel, short.slates, rest) & (places[:, -1] >= 0)
        if len(left := np.flatnonzero(~proven)):
            again = decide(preferences, batch.take(left), rules, self.whole.take(left)).slates
            items[left], short.slates.scores[left] = again.items, again.scores
        return Slates(items, short.slates.scores)

    def _limits(self, plan: ShortlistPlan, panel: Panel) -> Floats:
        if plan.key != "mean":
            return self.limits[plan.key]
        # A weighted mean is at most its least weight on the sum, plus the rest on the ceilings.
        least = np.minimum.reduceat(panel.shares, panel.offsets[:-1])
        above = panel.per_group((panel.shares - least[panel.owners]) * self.ceilings)
        return np.asarray(least * self.limits["sum"] + above)
