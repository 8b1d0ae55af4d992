"""How well the scorers rank and predict, beside their peers.

    python -m studies.scorers [ranking] [context] [peers]

`peers` needs scikit-surprise and Cornac in the Python that $EVENHAND_PEERS names.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from threadpoolctl import threadpool_limits

import evenhand as eh
from evenhand.core.people import People
from evenhand.scorers import SCORERS, Auto, Ease, Situation
from evenhand.scorers.auto import LARGEST_EASE
from evenhand.splitting.splits import split
from studies.markdown import table
from tests.real_data import ROOT, folder
from tests.scorers.holdout import instrument_reviews, movielens_u1, predictions, rmse

PEERS = os.environ.get("EVENHAND_PEERS", ROOT / ".venv-peers/bin/python")
K = 10
MOST_USERS = 2_000

SETS = {
    "MovieLens 100K": lambda: movielens_u1(folder("ml-100k"))[0],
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
    *("popular", "popular:signal=graded", "ease", "ease:signal=likes", "ease:signal=all"),
    *("als", "als:signal=likes", "item-knn:centred=false", "item-knn", "user-knn", "svd"),
    *("content", "hybrid"),
)


def validation(name):
    """A fifth of the rows that remain after the usual random split has held its own out."""
    inner = split(split(SETS[name](), "random").train, "random", seed=1)
    return inner.train, inner.feedback


def ndcg(scorer, held, per_context=False, told=False):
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
        scores = scorer.score(people, Situation(int(context) if told else 0)).round(9)
        scores[people.owners, people.item] = -1
        liked = np.zeros(scores.shape, dtype=bool)
        liked[person, rows.item] = True
        top = np.argsort(-scores, axis=1, kind="stable")[:, :K]
        ideal = discounts.cumsum()[np.minimum(liked.sum(axis=1), K) - 1]
        values.extend(np.take_along_axis(liked, top, axis=1) @ discounts / ideal)
    return np.mean(values)


def ranking():
    def cell(spec, train, held):
        # Past the limit each fit is slow, so only the default is tried.
        if spec.startswith("ease:") and Ease.side(train) > LARGEST_EASE:
            return "not run"
        try:
            return f"{ndcg(SCORERS.parse(spec).fit(train), held):.3f}"
        except eh.InputError:
            return "–"

    splits = [validation(name) for name in SETS]
    rows = [[f"`{spec}`", *(cell(spec, *pair) for pair in splits)] for spec in RANKERS]
    rows.append(["`auto` takes", *(Auto().choose(train)[0].name for train, _ in splits)])
    lengths = (len(train.feedback) / len(np.unique(train.feedback.user)) for train, _ in splits)
    table(["Scorer", *SETS], [*rows, ["Rows per user", *(f"{n:.0f}" for n in lengths)]])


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
    parts = {part.__name__: part for part in (ranking, context, peers)}
    with threadpool_limits(1):
        for wanted in sys.argv[1:] or parts:
            parts[wanted]()
