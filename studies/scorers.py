"""How well the scorers rank and predict, beside their peers.

    python -m studies.scorers [ranking] [recent] [new_items] [calibration] [context] [peers]

`peers` needs scikit-surprise and Cornac in the Python that $EVENHAND_PEERS names.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from threadpoolctl import threadpool_limits

import evenhand as eh
from evenhand.core.compute.ranking import favourites
from evenhand.core.people import People
from evenhand.scorers import SCORERS, Auto, Ease, Situation
from evenhand.splitting.splits import split
from studies.markdown import row, table
from tests.real_data import ROOT, folder
from tests.scorers.holdout import instrument_reviews, movielens_u1, predictions, rmse

PEERS = os.environ.get("EVENHAND_PEERS", ROOT / ".venv-peers/bin/python")
K = 10
MOST_USERS = 2_000

SETS = {
    "MovieLens 100K": lambda: eh.read(folder("ml-100k")),
    "MovieLens small": lambda: eh.read(folder("ml-latest-small")),
    "DePaulMovie": lambda: eh.read(
        folder("depaulmovie") / "ratings.txt", context=["Time", "Location", "Companion"]
    ),
    "ITM-Rec": lambda: eh.read(ROOT / "examples/itm-rec/dataset.toml", folder=folder("itm-rec")),
    "Last.fm": lambda: eh.read(folder("lastfm-2k")),
    "MovieTweetings": lambda: eh.read(folder("movietweetings")),
    "Instruments": lambda: eh.read(folder("instrument-reviews") / "reviews.csv.gz"),
}
RANKERS = (
    *("auto", "ease", "als", "item-knn:centred=false", "hybrid:first=ease", "popular"),
    *("item-knn", "user-knn", "svd", "content"),
)


def validation(name):
    """A fifth of the rows that remain after the usual random split has held its own out."""
    inner = split(split(SETS[name](), "random").train, "random", seed=1)
    return inner.train, inner.feedback


def ndcg(scorer, held, per_context=False, told=False, among=None):
    """Mean nDCG@K of held-out likes among unseen items, per user (and context)."""
    data, values = scorer.data, []
    likes = held.take(data.likes(held.value) & (np.diff(data.user_offsets)[held.user] > 0))
    sampled = np.random.default_rng(0).permutation(np.unique(likes.user))[:MOST_USERS]
    likes = likes.take(np.isin(likes.user, sampled))
    discounts = 1 / np.log2(np.arange(K) + 2)
    for context in np.unique(likes.context) if per_context else [None]:
        rows = likes if context is None else likes.take(likes.context == context)
        users, person = np.unique(rows.user, return_inverse=True)
        people = People.of(data, users)
        scores = scorer.score(people, Situation(int(context) if told else 0))
        scores = np.where(True if among is None else among, scores, -1)
        scores[people.owners, people.item] = -1
        liked = np.zeros(scores.shape, dtype=bool)
        liked[person, rows.item] = True
        seats, every = np.arange(len(users), dtype=np.int32), np.ones(scores.shape, dtype=bool)
        top = favourites(scores, every, seats, seats, every, K)
        ideal = discounts.cumsum()[np.minimum(liked.sum(axis=1), K) - 1]
        values.extend(np.take_along_axis(liked, top, axis=1) @ discounts / ideal)
    return np.mean(values)


def ranking():
    """On the rows that `evaluate --split random` holds out, which `auto` never sees."""

    def figure(spec, cut, seed):
        try:
            scorer = SCORERS.parse(spec).fit(cut.train, seed)
        except eh.InputError:
            return np.nan, ""
        return ndcg(scorer, cut.feedback), scorer.spec

    row("Data", *RANKERS, "auto against the best", "auto takes")
    for name, read in SETS.items():
        data = read()
        seeds = range(5 if len(data.feedback) < 20_000 else 1)
        cuts = [split(data, "random", seed=seed) for seed in seeds]
        found = [[figure(s, *pair) for pair in zip(cuts, seeds, strict=True)] for s in RANKERS]
        means = np.array([np.mean([value for value, _ in each]) for each in found])
        cells = ("–" if np.isnan(mean) else f"{mean:.3f}" for mean in means)
        row(name, *cells, means[0] / np.nanmax(means[1:]), " ".join(s for _, s in found[0]))


def recent():
    """With each user's latest fifth held out."""
    row("Data", "auto takes", "auto", "The same without recency", "ease")
    for name in ("MovieLens 100K", "MovieLens small"):
        cut = split(SETS[name](), "latest")
        chosen = Auto().choose(cut.train)[0]
        scorers = (chosen, replace(chosen, recency=0), Ease(calibration=1))
        row(name, chosen.spec, *(f"{ndcg(s.fit(cut.train), cut.feedback):.3f}" for s in scorers))


def new_items():
    """A tenth of the items lose all their rows. Their likes are ranked among those items alone."""
    row("Data", "Chance", *(specs := ("ease", "als", "item-knn:centred=false", "content")))
    for name in ("MovieLens 100K", "MovieLens small"):
        data, random = SETS[name](), np.random.default_rng(0)
        new = random.random(len(data.items)) < 0.1
        rows, held = data.feedback, new[data.feedback.item]
        train = replace(data, feedback=rows.take(~held))
        scores = [lambda people, _: random.random((len(people), len(new)))]  # noqa: B023
        scores += [SCORERS.parse(spec).fit(train).score for spec in specs]
        scorers = (SimpleNamespace(data=train, score=score) for score in scores)
        row(name, *(f"{ndcg(scorer, rows.take(held), among=new):.3f}" for scorer in scorers))


def calibration():
    """A person's share of held-out likes that an unseen item gets, by the item's utility."""
    edges = np.array([0.1, 0.2, 0.4, 0.6, 0.8, 1.0])
    row("Data", "Scorer", "Power", *(f"{a:g} to {b:g}" for a, b in pairwise(edges)))
    for name, spec in product(("MovieLens 100K", "Last.fm"), ("ease", "als")):
        cut = split(SETS[name](), "random")
        scorer, likes = SCORERS.parse(spec).fit(cut.train), cut.feedback
        likes = likes.take(cut.train.likes(likes.value))
        people = People.of(cut.train, np.intersect1d(likes.user, cut.train.feedback.user))
        utilities = scorer.score(people, Situation())
        utilities[scorer.uses_popularity_fallback(people, Situation(), utilities)] = 0
        utilities[people.owners, people.item] = 0
        liked = np.zeros((len(cut.train.users), len(cut.train.items)), dtype=bool)
        liked[likes.user, likes.item] = True
        liked = liked[people.user]
        for power in (1, scorer.power):
            scaled = utilities ** (power / scorer.power)
            person, item = np.nonzero(scaled > edges[0])
            own, hit = scaled[person, item], liked[person, item]
            bins, expected = np.digitize(own, edges[1:-1]), own * liked.sum(axis=1)[person]
            rates = np.bincount(bins, hit) / np.bincount(bins, expected)
            row(name, spec, power, *(rates / rates[-1]).tolist())


def context():
    def cell(spec, train, held):
        scorer = SCORERS.parse(spec).fit(train)
        return " → ".join(f"{ndcg(scorer, held, True, told):.3f}" for told in (False, True))

    names = ("MovieLens 100K", "DePaulMovie", "ITM-Rec")
    splits = [validation(name) for name in names]
    specs = ("popular", "ease", "als", "item-knn:centred=false", "svd")
    table(["Scorer", *names], [[f"`{s}`", *(cell(s, *pair) for pair in splits)] for s in specs])


def peer(model, train, held):
    """The peer's RMSE and, for EFM, its nDCG."""
    rows, said = train.feedback, train.opinions
    task = {"user": rows.user, "item": rows.item, "rating": rows.value}
    # The peers train in the order given, and our rows are sorted by user.
    order = np.random.default_rng(0).permutation(len(rows))
    task = {name: column[order] for name, column in task.items()}
    task |= {"test_user": held.user, "test_item": held.item}
    if said is not None:
        task |= {"said_by": said.user, "said_of": said.item}
        task |= {"feature": said.feature, "sentiment": said.sentiment}
        task["shape"] = (len(train.users), len(train.items))
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(path := Path(scratch, "task.npz"), **task)
        command = [PEERS, Path(__file__).with_name("scorer_peers.py"), model, path]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        output = subprocess.check_output(command, env=one_thread, text=True)
        figures = [rmse(json.loads(output.splitlines()[-1]), held)]
        if said is not None:
            scores = np.load(path.with_name("ranking.npy"))
            theirs = SimpleNamespace(data=train, score=lambda people, _: scores[people.user])
            figures.append(ndcg(theirs, held))
    return figures


def peers():
    u1, reviews = movielens_u1(folder("ml-100k")), instrument_reviews(folder("instrument-reviews"))
    rows = []
    for name, (train, held), spec, other in (
        ("MovieLens `u1`", u1, "svd", "surprise:svd"),
        ("MovieLens `u1`", u1, "user-knn:overlap=0,damping=0", "surprise:user-knn"),
        ("MovieLens `u1`", u1, "user-knn", "surprise:shrunk-knn"),
        ("Instruments", reviews, "efm", "cornac:efm"),
    ):
        ours = rmse(predictions(SCORERS.parse(spec).fit(train), held), held)
        theirs, *their_ndcg = peer(other, train, held)
        rows.append([name, f"`{spec}`", f"{ours:.4f}", other, f"{theirs:.4f}"])
    table(["Data", "Scorer", "RMSE", "Peer", "Its RMSE"], rows)
    ranks = [ndcg(SCORERS.parse(s).fit(reviews[0]), reviews[1]) for s in ("efm", "popular")]
    ranks += their_ndcg
    table(
        ["Instruments", "`efm`", "`popular`", "cornac:efm"],
        [["nDCG", *map("{:.4f}".format, ranks)]],
    )


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (ranking, recent, new_items, calibration, context, peers)
    }
    with threadpool_limits(1):
        for wanted in sys.argv[1:] or parts:
            parts[wanted]()
