"""Fit the weights to a sample of the log, each choice described as if it had not been made."""

from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.dataset import Choices, Dataset
from evenhand.preferences.influence import influences
from evenhand.preferences.log import ChoiceLog
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.learned import logit, signals
from evenhand.strategies.learned.folds import folds
from evenhand.strategies.learned.logit import Contests
from evenhand.strategies.learned.record import ChoiceRecord, GroupHistory
from evenhand.strategies.learned.weights import LearnedWeights, Weights

RIVALS = 127
"""The most items that a choice is compared with. A uniform sample leaves the logit consistent."""
FAVOURITES = 5
"""The k of influence in training."""
PRIOR_MEAN = 0.5
"""The weight of the mean before any evidence, so that a short log ranks much as `average` does."""

_CHUNK_CELLS = 2**20
_FEWEST_CHOICES = 200
_MOST_WORK = 2**31
_WORK_PER_ITEM = 40
_MOST_INFLUENCE_CELLS = 2**27


def learn(
    preferences: Preferences, sample: int, penalty: float, seed: int
) -> LearnedWeights | None:
    """None if the log holds no choice that had an alternative."""
    data, random = preferences.data, np.random.default_rng(seed)
    if not data.choices.chosen.any():
        return None
    parts = []
    for hidden, rest, blind in folds(preferences, _affordable(data, sample), random):
        record, weights = ChoiceRecord.of(rest), _influences(blind, hidden, random)
        bucket = np.cumsum(hidden.groups.sizes) // max(1, _CHUNK_CELLS // len(data.items))
        for chunk in np.unique(bucket):
            rows = bucket == chunk
            chunk_weights = weights[rows[hidden.groups.owners]]
            parts.append(
                _described(hidden.take(np.flatnonzero(rows)), chunk_weights, record, blind, random)
            )
    contests = Contests(
        np.concatenate([part.signals for part, _ in parts], axis=1),
        np.concatenate([part.offered for part, _ in parts]),
    )
    contested = np.asarray(contests.offered[:, 1:].any(axis=1))
    if not contested.any():
        return None
    established = np.concatenate([part for _, part in parts])

    prior = np.zeros(len(signals.SIGNALS))
    prior[signals.PLACES["mean"]] = PRIOR_MEAN
    # Every choice teaches about first-time groups, once its group's own past is set aside.
    first_time = _fitted(contests, ~signals.from_source("own past"), contested, prior, penalty)
    everything = np.ones(len(prior), dtype=np.bool_)
    returning = _fitted(contests, everything, contested & established, first_time.values, penalty)
    return LearnedWeights(first_time, returning)


def _affordable(data: Dataset, sample: int) -> int:
    """Describing one choice takes a pass over the log, the feedback and the catalogue."""
    work = 3 * len(data.choices) + len(data.feedback) + _WORK_PER_ITEM * len(data.items)
    return min(sample, max(_FEWEST_CHOICES, _MOST_WORK // work))


def _influences(blind: Preferences, hidden: Choices, random: np.random.Generator) -> Floats:
    """Each seat's weight as the engine sets it, counted on a sample where the log is long."""
    groups, log = hidden.groups, blind.log.choices
    rows = np.unique(blind.log.attended(np.unique(groups.members))[1])
    rows = random.permutation(rows[log.chosen[rows]])
    rows = rows[: max(1, _MOST_INFLUENCE_CELLS // len(blind.data.items))]
    weights = influences(replace(blind, log=ChoiceLog(log.take(rows))), groups, FAVOURITES)
    usable = np.add.reduceat(weights, groups.offsets[:-1]) > 0
    return np.where(usable[groups.owners], weights, 1.0)


def _described(
    hidden: Choices,
    weights: Floats,
    record: ChoiceRecord,
    blind: Preferences,
    random: np.random.Generator,
) -> tuple[Contests, Bools]:
    """The signals of each choice and its rivals, and whether its group had a past."""
    available = blind.data.available(hidden.groups.time)
    items = _line_up(hidden.item, available, random)
    panel = replace(blind.panel(hidden.groups, available), weights=weights)
    past = GroupHistory.of(blind, hidden.groups)
    values = np.zeros((len(signals.SIGNALS), *items.shape))
    for source in (signals.of_utilities(panel), signals.of_history(record, past, blind)):
        for place, signal in source:
            values[place] = np.take_along_axis(signal, items, axis=1)
    return Contests(values, items >= 0), past.established


def _line_up(chosen: Ints, available: Bools, random: np.random.Generator) -> Ints:
    """Each chosen item and then its rivals, padded with -1."""
    items = np.full((len(chosen), min(1 + RIVALS, available.shape[1])), -1)
    items[:, 0] = chosen
    for case, item in enumerate(chosen):
        rivals = np.flatnonzero(available[case])
        rivals = rivals[rivals != item]
        if len(rivals) > RIVALS:
            rivals = random.choice(rivals, RIVALS, replace=False)
        items[case, 1 : 1 + len(rivals)] = rivals
    return items


def _fitted(
    contests: Contests, used: Bools, choices: Bools, prior: Floats, penalty: float
) -> Weights:
    values, leads = prior.copy(), np.zeros(len(prior))
    if choices.any():
        part = contests.take(np.flatnonzero(used), choices)
        # Liking an item more must not count against it, and offsetting weights cannot be read.
        non_negative = signals.from_source("utilities")[used]
        values[used] = logit.fit(part, prior[used], penalty, non_negative)
        leads[used] = part.leads()
    return Weights(values, leads, int(choices.sum()))
