"""Fits one model of scikit-surprise or Cornac. `studies.scorers` runs it with the peers' Python.

    python scorer_peers.py MODEL TASK.npz

It prints the predictions for the task's test rows as JSON.
EFM ranks by more than its predictions, so its scores go to ranking.npy beside the task.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np


def triples(task, *columns):
    return list(zip(*(task[column].tolist() for column in columns), strict=True))


def with_surprise(name, task):
    import surprise

    model = {
        "svd": surprise.SVD(random_state=0),
        "user-knn": surprise.KNNWithMeans(sim_options={"name": "pearson"}, verbose=False),
        "shrunk-knn": surprise.KNNWithMeans(
            sim_options={"name": "pearson_baseline", "shrinkage": 25}, verbose=False
        ),
    }[name]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "train.txt")
        rows = triples(task, "user", "item", "rating")
        path.write_text("".join(f"{user} {item} {rating}\n" for user, item, rating in rows))
        train = surprise.Dataset.load_from_file(str(path), surprise.Reader()).build_full_trainset()
    model.fit(train)
    asked = triples(task, "test_user", "test_item")
    return [model.predict(str(user), str(item)).est for user, item in asked]


def with_cornacs_efm(task):
    import cornac

    train = cornac.data.Dataset.from_uir(triples(task, "user", "item", "rating"), seed=0)
    # With a seed, Cornac trains on one thread.
    model = cornac.models.EFM(seed=0)
    reviews = {}
    for user, item, *said in triples(task, "said_by", "said_of", "feature", "sentiment"):
        reviews.setdefault((user, item), []).append((said[0], "", said[1]))
    sentiment = cornac.data.SentimentModality(data=[(*k, v) for k, v in reviews.items()])
    sentiment.build(train.uid_map, train.iid_map, dok_matrix=train.dok_matrix)
    train.add_modalities(sentiment=sentiment)
    model.fit(train)
    users, items = train.uid_map, train.iid_map
    ranking = np.zeros(task["shape"])
    for user, index in users.items():
        ranking[user, list(items)] = model.rank(index)[1][list(items.values())]
    np.save(Path(sys.argv[2]).with_name("ranking.npy"), ranking)
    return [
        float(model.rate(users.get(user, len(users)), items.get(item, len(items))))
        for user, item in triples(task, "test_user", "test_item")
    ]


if __name__ == "__main__":
    library, model_name = sys.argv[1].split(":")
    given = np.load(sys.argv[2])
    found = with_cornacs_efm(given) if library == "cornac" else with_surprise(model_name, given)
    print(json.dumps(found))
