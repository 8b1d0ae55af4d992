"""The work on one chunk of cases: every strategy's lists, and every measure of them."""

from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from evenhand.core.arrays import Floats, Ints, distinct
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.feedback import Feedback
from evenhand.core.panel import Panel, Slates
from evenhand.engine.attempts import exact_lists
from evenhand.engine.decide import decide
from evenhand.engine.panels import plain_panel
from evenhand.engine.request import Batch, Rules
from evenhand.evaluation.ties import place_chances
from evenhand.metrics import Genres, Hits, Metric, Outcome
from evenhand.metrics.calibration import genre_mixes
from evenhand.preferences.influence import influences
from evenhand.preferences.utilities import Preferences
from evenhand.splitting.pairs import among, pair_codes


@dataclass(frozen=True, eq=False)
class Trials(Batch):
    """The groups to recommend to."""

    chosen: Ints | None = None
    """The held-out item that each group chose; None for sampled groups."""

    def take(self, groups: Ints) -> "Trials":
        part, chosen = super().take(groups), None if self.chosen is None else self.chosen[groups]
        return Trials(part.groups, part.weights, part.candidates, chosen)


@dataclass(frozen=True, eq=False)
class Likes:
    """Each user's held-out likes."""

    pairs: Ints
    """Sorted and distinct: user x the number of items + item."""
    counts: Ints

    @classmethod
    def of(cls, train: Dataset, held: Feedback, new_only: bool) -> "Likes":
        """`new_only` leaves out the items that a user had in training too."""
        liked = train.likes(held.value)
        pairs = distinct(pair_codes(train, held.user[liked], held.item[liked]))
        if new_only:
            pairs = pairs[
                ~among(pair_codes(train, train.feedback.user, train.feedback.item), pairs)
            ]
        return cls(pairs, np.bincount(pairs // len(train.items), minlength=len(train.users)))

    def hits(self, users: Ints, lists: Ints, items: int) -> Hits:
        wanted = users.astype(np.int64)[:, None] * items + lists
        found = among(self.pairs, wanted)
        return Hits((found & (lists >= 0)).astype(np.float64), self.counts[users])


@dataclass(frozen=True, eq=False)
class MeasurementPlan:
    runs: tuple[Rules, ...]
    """One for each strategy and k. They agree on which items are eligible."""
    metrics: tuple[Metric, ...]
    likes: Likes | None


Measured: TypeAlias = list[dict[str, Floats]]
"""For each run, each measure that applies, with one value for each case."""


def measure(preferences: Preferences, cases: Trials, plan: MeasurementPlan) -> Measured:
    plain, groups = plain_panel(preferences, cases, plan.runs[0]), cases.groups
    mixes = preferences.shared.get("genres", partial(genre_mixes, preferences.data))
    genres = None if mixes is None else Genres(mixes[0], mixes[1][groups.members])
    influence = {k: influences(preferences, groups, k) for k in {run.k for run in plan.runs}}
    measured = []
    for rules in plan.runs:
        if cases.candidates is None and rules.fill is None:
            panel, slates = plain, exact_lists(preferences, cases, rules, plain)
        else:  # Lots and fillings are read from the panel that the strategy saw.
            decided = decide(preferences, cases, rules, plain)
            panel, slates = decided.panel, decided.slates
        _check(slates, plain, rules)
        hits = likes = None
        if plan.likes is not None:
            hits = likes = plan.likes.hits(groups.members, slates.items[plain.owners], plain.width)
        if cases.chosen is not None:
            hits = _choice_hits(cases, cases.chosen, rules, panel, slates)
        filled = None
        if rules.fill is not None and cases.chosen is not None:
            filled = panel.utilities if panel.filled is None else panel.filled
        outcome = Outcome(plain, slates, rules.k, hits, influence[rules.k], genres, filled, likes)
        measured.append({m.name: m.by_group(outcome) for m in plan.metrics if m.applies(outcome)})
    return measured


def measure_each(
    shared: tuple[Preferences, MeasurementPlan], chunks: list[Trials]
) -> list[Measured]:
    """What a worker in a cluster does with one piece."""
    return [measure(shared[0], chunk, shared[1]) for chunk in chunks]


def _choice_hits(cases: Trials, chosen: Ints, rules: Rules, panel: Panel, slates: Slates) -> Hits:
    # Under list rules a lot could break a rule, so the list stands as it is.
    if cases.candidates is None or rules.list_rules:
        found: Floats = (slates.items == chosen[:, None]).astype(np.float64)
    else:
        found = place_chances(rules.strategy, panel, slates, chosen)
    return Hits(found, np.ones(len(cases), dtype=np.int64), chosen)


def _check(slates: Slates, plain: Panel, rules: Rules) -> None:
    """A strategy of the user's own must not score well by breaking the rules."""
    items = slates.items
    if items.shape == (len(plain), rules.k):
        ordered = np.sort(items, axis=1)
        repeats = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)
        allowed = np.take_along_axis(plain.eligible, items, axis=1) | (items < 0)
        if allowed.all() and not repeats.any():
            return
    raise InputError(
        f"{type(rules.strategy).__name__}.select must give each group k places, holding distinct "
        "eligible items and then -1. Build the lists with panel.top, or subclass ItemWise."
    )
