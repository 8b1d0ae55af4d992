"""Fitting `svd` on a million generated ratings, against scikit-surprise and Cornac."""

from dataclasses import replace
from functools import partial

import numpy as np

import evenhand as eh
from benchmarks.catalogues import ratings
from benchmarks.harness import Row, interleaved
from benchmarks.peers import peer
from evenhand.scorers.history import everyone

RATINGS = 1_000_000
# Cornac starts from smaller vectors than scikit-surprise, so each is met on its own terms.
PEERS = (("surprise", "scikit-surprise", "svd", 10), ("cornac", "Cornac", "svd:spread=0.01", 1.5))


def measure():
    data = ratings(6_040, 3_706, RATINGS + RATINGS // 10)
    shuffled = np.random.default_rng(0).permutation(len(data.feedback))
    taught, held = data.feedback.take(shuffled[:RATINGS]), data.feedback.take(shuffled[RATINGS:])
    train = replace(data, feedback=data.feedback.take(np.sort(shuffled[:RATINGS])))
    triples = list(
        zip(*(c.tolist() for c in (taught.user, taught.item, taught.value)), strict=True)
    )
    pairs = np.column_stack([held.user, held.item]).tolist()

    def rmse(predictions):
        return np.sqrt(np.mean((predictions - held.value) ** 2))

    for job, name, scorer, goal in PEERS:
        predicted = eh.fit(train, scorer).scorer.predict(everyone(train), eh.Situation())
        with peer(job, train=triples, test=pairs) as theirs:
            times = interleaved(partial(eh.fit, train, scorer), partial(theirs, "fit"), rounds=2)
            own, other = rmse(predicted[held.user, held.item]), rmse(theirs("predict"))
        assert own <= other + 0.005
        note = f"RMSE {own:.3f} against {other:.3f}"
        yield Row(f"Fitting `{scorer}` on a million ratings", name, *times, faster=goal, note=note)
