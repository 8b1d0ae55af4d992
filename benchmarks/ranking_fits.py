"""Fitting `als` and `item-knn` against implicit, and what `auto`'s validation costs."""

from functools import partial
from unittest.mock import patch

import numpy as np

import evenhand as eh
from benchmarks.harness import Row, interleaved
from benchmarks.peers import peer
from benchmarks.scorers import mid
from evenhand.scorers import machine
from evenhand.scorers.history import ItemValues
from evenhand.splitting.splits import split
from tests.real_data import folder

JUDGED, K = 2_000, 10


def ndcg(lists, held, items):
    """Of the first users' lists, on their held-out rows."""
    counts, worth = np.bincount(held.user)[:JUDGED], 1 / np.log2(np.arange(K) + 2)
    hits = np.isin(np.arange(JUDGED)[:, None] * items + lists, held.user * items + held.item)
    return np.mean((hits @ worth / worth.cumsum()[np.minimum(counts, K) - 1])[counts > 0])


def own_lists(scorer):
    people = eh.People.of(scorer.data, np.arange(JUDGED))
    scores = scorer.score(people, eh.Situation())
    scores[people.owners, people.item] = -1
    best = np.argpartition(-scores, K, axis=1)[:, :K]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1)


def measure():
    cut, als = split(mid(), "random", share=0.05), eh.Als()
    data, taste = cut.train, ItemValues.whole(cut.train).taste("graded")
    rank, confidence, penalty = als._sized_for(taste)
    job = {"offsets": taste.offsets, "items": taste.column, "values": taste.value}
    job |= {"width": taste.width, "neighbours": eh.ItemKnn().neighbours, "epochs": als.epochs}
    job |= {"factors": rank, "confidence": confidence, "penalty": penalty}
    with peer("implicit_fit", **job) as theirs, patch.object(machine, "cores", lambda: 1):
        for name in ("als", "item-knn"):
            fitted = eh.fit(data, name).scorer
            # implicit has no calibration, so the row is also given without that step.
            alone = partial(eh.fit, data, f"{name}:calibration={fitted.power}")
            works = partial(eh.fit, data, name), alone, partial(theirs, name)
            ours, bare, other = interleaved(*works, rounds=1)
            found = own_lists(fitted), theirs("lists")
            own, peers = (ndcg(lists, cut.feedback, taste.width) for lists in found)
            assert own >= 0.97 * peers
            note = f"nDCG@10 {own:.3f} against {peers:.3f}; {other / bare:.1f}× uncalibrated"
            work = f"Fitting `{name}` on a million rows"
            yield Row(work, "implicit", ours, other, faster=2, note=note)
    yield auto(data, "a million rows")
    yield auto(eh.read(folder("ml-100k")), "MovieLens 100K", rounds=2)


def auto(data, name, rounds=1):
    fits = []
    chosen = interleaved(lambda: fits.append(eh.fit(data).scorer), rounds=rounds)[0]
    alone = interleaved(partial(eh.fit, data, fits[0].spec), rounds=rounds)[0]
    work, note = f"Fitting with `auto` on {name}, on both cores", f"It takes `{fits[0].spec}`"
    return Row(work, "Its choice alone", chosen, alone, at_most=4, note=note)
