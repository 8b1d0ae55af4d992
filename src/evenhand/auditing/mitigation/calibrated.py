"""Calibrated re-ranking (Steck 2018): keep the mix of genres in the members' histories."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from evenhand.auditing.minorities import group_means
from evenhand.auditing.mitigation.base import MITIGATIONS, Method, MitigationTrial, compared
from evenhand.auditing.mitigation.tilt import Wrapper
from evenhand.auditing.setup import AuditSetup
from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.errors import InputError, setting
from evenhand.core.groups import Groups
from evenhand.core.options import option
from evenhand.core.panel import Panel, Slates
from evenhand.core.segments import Segments
from evenhand.engine.request import Rules
from evenhand.metrics.calibration import GENRE_COLUMNS, genre_mixes
from evenhand.metrics.outcome import ratio
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.base import Strategy
from evenhand.strategies.list_rules import ListRules, keeps_rules

_SMOOTHING = 0.01
_LAPS = 2
_MOST_CELLS = 2**22


@MITIGATIONS.register
@dataclass(frozen=True)
class Calibrated(Method):
    """Swap items of each list for ones that bring it nearer the members' own mix of genres."""

    name: ClassVar[str] = "calibrated"

    strength: float = option(0.2, "The weight of calibration; the rest goes to the score", 0, 1)
    slack: float = option(0.05, "The share of satisfaction that the worst off may lose", 0, 1)
    candidates: int = option(30, "How many more items than k are considered", 1, 500)

    def trial(self, setup: AuditSetup, divisions: Mapping[str, Segments]) -> MitigationTrial:
        groups, before = setup.groups, setup.together
        after = setup.measure(groups, self._around(setup.rules.strategy, setup.preferences))
        old, new = (group_means(groups, j.members["miscalibration"]) for j in (before, after))
        return MitigationTrial(
            f"Each of {len(groups):,} groups' lists takes swaps from the strategy's best "
            f"{setup.rules.k + self.candidates} items. No attribute of users is read.",
            compared(before, after, {"miscalibration": (old, new)}),
        )

    def strategy(
        self,
        trial: MitigationTrial,
        preferences: Preferences,
        rules: Rules,
        groups: Groups,
        threads: int | None,
    ) -> Strategy:
        return self._around(rules.strategy, preferences)

    def _around(self, strategy: Strategy, preferences: Preferences) -> Strategy:
        if (mixes := genre_mixes(preferences.data)) is None:
            raise InputError(
                f"Calibration needs the items' genres. Give them with {setting('items')}, in a "
                f"column named {' or '.join(GENRE_COLUMNS)}."
            )
        return Calibrating(strategy, self, *mixes)


@dataclass(frozen=True, eq=False)
class _PanelWithGenres(Panel):
    tastes: Floats | None = None
    """Groups x genres: the mean of the members' mixes."""


@dataclass(frozen=True, eq=False)
class Calibrating(Wrapper):
    """Swaps that raise (1 - s) score - s KL(history, list), from the strategy's own list.

    Building a list afresh from the scores would undo what a list strategy did for the worst off.
    """

    name: ClassVar[str] = "calibrated"

    method: Calibrated
    of_items: Floats
    of_users: Floats

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        panel = super().prepare(panel, groups, preferences)
        tastes = panel.per_group(self.of_users[groups.members] * panel.shares[:, None])
        parts = {part.name: getattr(panel, part.name) for part in fields(panel) if part.init}
        return _PanelWithGenres(**parts, tastes=tastes)

    def select(self, panel: Panel, k: int) -> Slates:
        assert isinstance(panel, _PanelWithGenres) and panel.tastes is not None
        slates = self.inner.select(panel, k)
        length = min(k + self.method.candidates, panel.width)
        step = max(1, _MOST_CELLS // ((k + length) * self.of_items.shape[1]))
        for part in np.array_split(np.arange(len(panel)), len(panel) // step + 1):
            if not len(part):
                continue
            some, own = panel.take(part), slates.items[part]
            more = self.inner.select(some, length).items
            pool = np.hstack([own, np.where((more[..., None] == own[:, None]).any(2), -1, more)])
            gains = np.take_along_axis(self.inner.gains(some, own[:, :0], k), pool, axis=1)
            scores = np.where(pool >= 0, np.nan_to_num(gains), -np.inf)
            chosen = self._swapped(some, pool, scores, panel.tastes[part], k)
            changed = np.flatnonzero((chosen >= k).any(axis=1))
            order = np.argsort(-rounded(np.take_along_axis(scores, chosen, 1)), 1, kind="stable")
            ranked = changed[:, None], np.take_along_axis(chosen, order, axis=1)[changed]
            slates.items[part[changed]] = pool[ranked]
            slates.scores[part[changed]] = np.where(pool[ranked] >= 0, scores[ranked], np.nan)
        return slates

    def select_within(self, panel: Panel, k: int, rules: ListRules) -> Slates:
        """The calibrated list where it keeps the rules, else the strategy's own under them."""
        own, swapped = self.inner.select_within(panel, k, rules), self.select(panel, k)
        stands = (keeps_rules(panel, swapped, rules) & (not rules.variety))[:, None]
        items = np.where(stands, swapped.items, own.items)
        return Slates(items, np.where(stands, swapped.scores, own.scores))

    def _swapped(self, panel: Panel, pool: Ints, scores: Floats, tastes: Floats, k: int) -> Ints:
        """Groups x k places in the pool, whose first k are the list so far."""
        rows, seats = np.arange(len(pool)), np.arange(len(panel.rows))
        strength = self.method.strength
        worth = np.where(pool >= 0, scores, 0.0)
        # As a share of the list's total, so that the strength means the same for any strategy.
        worth /= np.maximum(np.abs(worth[:, :k]).sum(axis=1, keepdims=True), 1e-12)
        genres, history = self.of_items[pool] * (pool >= 0)[..., None], tastes[:, None]
        shares = ratio(panel.pick(pool[panel.owners]), panel.best_totals(k)[:, None])
        listed, served = genres[:, :k].sum(axis=1), shares[:, :k].sum(axis=1)
        floor = (1 - self.method.slack) * np.fmin.reduceat(served, panel.offsets[:-1])
        chosen, free = np.tile(np.arange(k), (len(pool), 1)), pool >= 0
        free[:, :k] = False
        for place in [*reversed(range(k))] * _LAPS:
            held = chosen[:, place].copy()
            mixes = (listed - genres[rows, held])[:, None] + genres
            totals = (served - shares[seats, held[panel.owners]])[:, None] + shares
            mix = mixes / np.maximum(mixes.sum(axis=2, keepdims=True), 1e-9)
            smoothed = np.maximum((1 - _SMOOTHING) * mix + _SMOOTHING * history, 1e-300)
            fit = rounded((history * np.log(smoothed)).sum(axis=2))
            gain = (1 - strength) * rounded(worth) + strength * fit
            worst = np.fmin.reduceat(totals, panel.offsets[:-1], axis=0)
            allowed = free & (fit > fit[rows, held, None]) & (gain > gain[rows, held, None])
            allowed &= ~(rounded(worst) < rounded(floor)[:, None]) & (pool[rows, held, None] >= 0)
            best = np.where(allowed.any(1), np.where(allowed, gain, -np.inf).argmax(1), held)
            listed, served = mixes[rows, best], totals[seats, best[panel.owners]]
            free[rows, held] = pool[rows, held] >= 0
            chosen[:, place], free[rows, best] = best, False
        return chosen
