"""Fairness of the process, and to individuals: what the model reads, infers and treats alike."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evenhand.auditing.findings import FEWEST
from evenhand.auditing.setup import AuditSetup
from evenhand.core.arrays import Bools, Floats, take_ragged
from evenhand.core.dataset import Attribute
from evenhand.core.segments import Segments
from evenhand.evaluation.intervals import json_number
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.base import Situation
from evenhand.splitting.sampling import similarities

_MOST_PROBED = 2000
_MOST_FEATURES = 200
_FOLDS = 5
_NEIGHBOURS = 10
_BLOCK = 100


@dataclass(frozen=True)
class ProcessFairness:
    reads: tuple[str, ...]
    """The tables that the scorer declares, and the users' attributes that it was seen to open."""
    changed_lists: float
    """The share of lists that change when every attribute of users is shuffled among them."""
    inferable: dict[tuple[str, str], float]
    """By attribute and segment: the cross-validated AUC of telling it from the model."""
    neighbour_gap: float
    """The mean gap in nDCG between a person and each of their nearest neighbours in taste."""
    stranger_gap: float
    """The same between any two people."""

    @classmethod
    def of(cls, setup: AuditSetup, divisions: list[Segments]) -> "ProcessFairness":
        changed = changed_lists(setup)
        opened = (f"users.{name}" for name in sorted(setup.tracked.read))
        declared = (name for name in setup.preferences.scorer.reads() if "users." not in name)
        return cls((*declared, *opened), changed, inferable(setup, divisions), *consistency(setup))

    def to_dict(self) -> dict[str, Any]:
        return {
            "reads": list(self.reads),
            "changed_lists": json_number(self.changed_lists),
            "inferable": [
                {"attribute": attribute, "segment": segment, "auc": json_number(auc)}
                for (attribute, segment), auc in self.inferable.items()
            ],
            "neighbour_gap": json_number(self.neighbour_gap),
            "stranger_gap": json_number(self.stranger_gap),
        }


def changed_lists(setup: AuditSetup) -> float:
    """The counterfactual. If no attribute was opened, no list can change and nothing is rerun."""
    before = setup.alone, setup.together
    if not setup.tracked.read:
        return 0.0
    order = np.random.default_rng(setup.seed).permutation(len(setup.train.users))
    shuffled = {}
    for name, attribute in setup.train.user_attributes.items():
        offsets, places = take_ragged(attribute.offsets, order)
        shuffled[name] = Attribute(attribute.labels, offsets, attribute.codes[places])
    scorer = setup.preferences.scorer.fit(
        replace(setup.train, user_attributes=shuffled), setup.seed
    )
    preferences = replace(Preferences.of(scorer), backoff=setup.preferences.backoff)
    other = replace(setup, preferences=preferences)
    pairs = zip(before, (other.alone, other.together), strict=True)
    return float(
        np.concatenate([(a.slates.items != b.slates.items).any(1) for a, b in pairs]).mean()
    )


def inferable(setup: AuditSetup, divisions: list[Segments]) -> dict[tuple[str, str], float]:
    """A ridge probe on the model's vectors of people, or on their utilities for popular items."""
    divisions = [divided for divided in divisions if divided.side == "users"]
    if not divisions:
        return {}
    random, preferences = np.random.default_rng(setup.seed), setup.preferences
    users = random.permutation(setup.people)[:_MOST_PROBED]
    vectors = preferences.scorer.representations(preferences.people(users))
    if vectors is None or vectors.shape[1] > _MOST_PROBED:
        counts = np.bincount(setup.train.feedback.item)
        popular = np.argsort(-counts, kind="stable")[:_MOST_FEATURES]
        blocks = []
        for part in np.array_split(users, len(users) // _BLOCK + 1):
            table, _, rows = preferences.utilities(part, np.full(len(part), Situation().context))
            blocks.append(table[np.ix_(rows, popular)])
        vectors = np.vstack(blocks)
    found = {}
    for divided in divisions:
        known = divided.known[users]
        sides = {name: inside[users[known]] for name, inside in divided.classes.items()}
        sides = {n: s for n, s in sides.items() if min(s.sum(), (~s).sum()) >= FEWEST["users"]}
        if sides:
            guesses = _cross_validated(vectors[known], np.column_stack(list(sides.values())))
            for (name, inside), guess in zip(sides.items(), guesses.T, strict=True):
                found[divided.attribute, name] = auc(guess, inside)
    return found


def auc(scores: Floats, positive: Bools) -> float:
    """The chance that a positive outscores a negative, a tie counting half."""
    negatives = np.sort(scores[~positive])
    below = [np.searchsorted(negatives, scores[positive], side) for side in ("left", "right")]
    return float(np.mean(below) / len(negatives))


def _cross_validated(vectors: Floats, labels: Bools) -> Floats:
    features = (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 1e-9)
    fold, guesses = np.arange(len(features)) % _FOLDS, np.empty(labels.shape)
    for left_out in range(_FOLDS):
        rows, targets = features[fold != left_out], labels[fold != left_out]
        normal = rows.T @ rows + len(rows) * np.eye(rows.shape[1]) / 2
        weights = np.linalg.solve(normal, rows.T @ (targets - targets.mean(axis=0)))
        guesses[fold == left_out] = features[fold == left_out] @ weights
    return guesses.round(9)


def consistency(setup: AuditSetup) -> tuple[float, float]:
    ndcg = setup.alone.members["ndcg"]
    judged = np.flatnonzero(~np.isnan(ndcg))
    if len(judged) <= 2 * _NEIGHBOURS:
        return np.nan, np.nan
    judged = np.random.default_rng(setup.seed).permutation(judged)[:_MOST_PROBED]
    alike = similarities(setup.train, setup.people[judged]).round(9)
    np.fill_diagonal(alike, -np.inf)
    nearest = alike >= np.partition(alike, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS, None]
    gaps = np.abs(ndcg[judged, None] - ndcg[judged])
    near = (gaps * nearest).sum(axis=1) / nearest.sum(axis=1)
    return float(near.mean()), float(gaps.sum() / (gaps.size - len(gaps)))
