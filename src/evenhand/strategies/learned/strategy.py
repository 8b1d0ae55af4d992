"""Rank items by how likely the group is to choose them, judging by the choice log."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats
from evenhand.core.dataset import Choices
from evenhand.core.errors import InputError
from evenhand.core.groups import Groups
from evenhand.core.options import option
from evenhand.core.panel import Panel
from evenhand.preferences.log import ChoiceLog
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.base import STRATEGIES, ItemWise, Weighting
from evenhand.strategies.learned import signals, training
from evenhand.strategies.learned.record import ChoiceRecord, GroupHistory, identities
from evenhand.strategies.learned.weights import LearnedWeights, Weights


@STRATEGIES.register
@dataclass(frozen=True)
class Learned(ItemWise):
    """Rank by the chance of being chosen, learned from the log of group choices.

    An item with chance p among the eligible ones scores 1 / (1 - log10 p): 1 if it is certain,
    1/2 at one in ten, 1/3 at one in a hundred. Unlike p, that keeps unlikely items apart.

    A group's row of the signal holds what history adds to each item's log-chance, and then the
    weights. The utilities' part is added in `values`, so that an explanation can vary them.
    """

    name: ClassVar[str] = "learned"
    guarantees: ClassVar[tuple[str, ...]] = ("anonymity",)
    default_weights: ClassVar[Weighting] = "influence"
    reads_histories: ClassVar[bool] = True
    penalty: float = option(3.0, "How firmly the weights are held to those of average", 0.001, 1e9)
    sample: int = option(4000, "The most logged choices to fit the weights to", 1, 20_000)
    seed: int = option(0, "The seed of the sample and its folds", 0)

    def lesson(self, preferences: Preferences) -> LearnedWeights | None:
        """Fit the weights, once for each model.

        Args:
            preferences: The model's scorer and its log of choices.

        Returns:
            The weights, or None if the log has nothing to learn from.
        """
        # Guests and later changes belong to one request, and the weights serve them all.
        fitted = replace(preferences, histories={}, recent=ChoiceLog(Choices()))
        return preferences.shared.get(
            (self, preferences.backoff),
            lambda: training.learn(fitted, self.sample, self.penalty, self.seed),
        )

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        if (lesson := self.lesson(preferences)) is None:
            return panel
        # Explanations and evaluations ask about one group many times over.
        asked = np.column_stack([identities(groups), groups.context])
        _, first, repeats = np.unique(asked, axis=0, return_index=True, return_inverse=True)
        history, weights = _from_history(lesson, groups.take(first), preferences)
        history, weights = history[repeats], weights[repeats]
        logits = history + _from_utilities(panel, weights)
        # A group with no eligible item gets no list, but its scores must stay finite.
        offered = panel.eligible | ~panel.eligible.any(axis=1, keepdims=True)
        logits[~offered] = -np.inf
        peak = logits.max(axis=1, keepdims=True)
        history -= peak + np.log(np.exp(logits - peak).sum(axis=1, keepdims=True))
        return panel.with_signal(np.hstack([history, weights]))

    def values(self, panel: Panel) -> Floats:
        if panel.signal is None:
            return panel.mean()
        history, weights = np.hsplit(panel.signal, [panel.width])
        decades = (history + _from_utilities(panel, weights)) / math.log(10)
        # Written so that it still rises where a changed utility takes p past 1.
        return np.asarray(1 + decades / (1 + np.abs(decades)))

    def notices(self, panel: Panel) -> list[str]:
        if panel.signal is None:
            return [
                "The fitted data has no group choices to learn from, so learned ranks by the "
                "mean utility. Add a choices table, or a session column to the feedback."
            ]
        rows = np.unique(panel.signal[:, panel.width :], axis=0)
        return [Weights.unpacked(row).sentence() for row in rows]


def _from_history(
    lesson: LearnedWeights, groups: Groups, preferences: Preferences
) -> tuple[Floats, Floats]:
    """What history adds to each group's log-odds, and the packed weights that apply to it."""
    record = preferences.shared.get(ChoiceRecord, lambda: ChoiceRecord.of(preferences.data))
    past = GroupHistory.of(preferences, groups)
    returning = past.established[:, None] & (lesson.returning.choices > 0)
    weights = np.where(returning, lesson.returning.packed(), lesson.first_time.packed())
    logits = np.zeros((len(groups), len(preferences.data.items)))
    for place, signal in signals.of_history(record, past, preferences):
        logits += weights[:, place, None] * signal
    return logits, weights


def _from_utilities(panel: Panel, weights: Floats) -> Floats:
    logits = np.zeros(panel.eligible.shape)
    for place, signal in signals.of_utilities(panel):
        logits += weights[:, place, None] * signal
    return logits


def saved_weights(preferences: Preferences) -> Arrays:
    """The weights at the default options, for a saved model to keep."""
    with suppress(InputError):  # The scorer cannot be fitted on part of the data.
        if (lesson := Learned().lesson(preferences)) is not None:
            return {"learned": np.stack([lesson.first_time.packed(), lesson.returning.packed()])}
    return {}


def restore_weights(preferences: Preferences, saved: Arrays) -> None:
    """Spare a loaded model the training."""
    if "learned" in saved:
        lesson = LearnedWeights(*map(Weights.unpacked, saved["learned"]))
        preferences.shared.get((Learned(), preferences.backoff), lambda: lesson)


def carry_weights(old: Preferences, new: Preferences) -> None:
    """Pass the default weights on to a model over a changed catalogue, if they were trained."""

    def untrained() -> LearnedWeights:
        raise LookupError

    with suppress(LookupError):
        lesson = old.shared.get((Learned(), old.backoff), untrained)
        new.shared.get((Learned(), new.backoff), lambda: lesson)
