"""The peers' half of the benchmarks. `benchmarks.peers` runs it with the peers' own Python.

Each function sets one job up, untimed, and returns the works to time, by name.
"""

import pickle
import sys

import numpy as np


def grouprec(user, item, penalty, groups, k):
    import pandas as pd
    from grouprec import Dataset, GroupRecommender, aggregators
    from grouprec.backends import EASE

    data = Dataset(pd.DataFrame({"user": user, "item": item}))
    ease, seen = EASE(penalty).fit(data), data.user_item_csr(value="binary").toarray() > 0

    class Utilities:
        """Its EASE on our scale. Known items are worth nothing, so that GFAR ranks the others."""

        def score(self, members, items=None):
            scores = np.maximum(ease.score(members), 0)
            return scores * (~seen[members].any(axis=0) / scores.max(axis=1, keepdims=True))

    def work(aggregator):
        model = GroupRecommender.from_fitted(Utilities(), aggregator, data)
        return lambda: np.array([model.recommend(group, k) for group in groups])

    return {
        "average": work(aggregators.AverageAggregator()),
        "least-misery": work(aggregators.LeastMiseryAggregator()),
        "gfar": work(aggregators.GFARAggregator()),
        "ep-fuzzda": work(aggregators.EPFuzzDAAggregator()),
    }


def grouprec_rounds(runs, k):
    from grouprec import aggregators

    def work(make, scaled=False):
        def lists(tables):
            aggregator = make()
            if scaled:  # As satisfaction, which is the scale of our ltp.
                tables = tables / np.sort(tables)[..., -k:].sum(axis=-1, keepdims=True)
            return [aggregator.aggregate(table, k).tolist() for table in tables]

        return lambda: list(map(lists, runs))

    return {
        "rlprop": work(lambda: aggregators.RLPropAggregator(with_norm=True)),
        "rlprop:normalise=none": work(aggregators.RLPropAggregator),
        "ltp": work(lambda: aggregators.LTPAggregator(avoid_repeats=False), scaled=True),
        "periodic-fai": work(aggregators.PeriodicFAIAggregator),
    }


def implicit_fit(offsets, items, width, values, factors, epochs, penalty, confidence, neighbours):
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.nearest_neighbours import CosineRecommender
    from scipy.sparse import csr_matrix

    known = csr_matrix((values.astype(np.float32), items, offsets), (len(offsets) - 1, width))
    confident, fitted = known.copy(), []
    confident.data = 1 + confidence * confident.data

    def als():
        model = AlternatingLeastSquares(
            factors, penalty, iterations=epochs, num_threads=1, random_state=0
        )
        model.fit(confident, show_progress=False)
        fitted[:] = [model]

    def knn():
        model = CosineRecommender(K=neighbours, num_threads=1)
        model.fit(known.astype(np.float64), show_progress=False)
        fitted[:] = [model]

    def lists():
        users = np.arange(min(known.shape[0], 2000))
        own = known[users].astype(getattr(fitted[0], "dtype", np.float64))
        return fitted[0].recommend(users, own, 10)[0]

    return {"als": als, "item-knn": knn, "lists": lists}


def implicit(users, items, offsets, seen, people, singles, k):
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    model = AlternatingLeastSquares(factors=users.shape[1], num_threads=1)
    model.user_factors, model.item_factors = users, items
    known = csr_matrix((np.ones(len(seen), np.float32), seen, offsets), (len(users), len(items)))
    theirs, rows = known[people], [known[user] for user in singles]
    return {
        "everyone": lambda: model.recommend(people, theirs, k)[0],
        "one by one": lambda: np.array(
            [model.recommend(user, row, k)[0] for user, row in zip(singles, rows, strict=True)]
        ),
    }


def surprise(train, test):
    import pandas as pd
    from surprise import SVD, Dataset, Reader

    ratings = Dataset.load_from_df(pd.DataFrame(train), Reader()).build_full_trainset()
    model = SVD(random_state=0)

    def fit():
        model.fit(ratings)

    return {"fit": fit, "predict": lambda: [model.predict(*pair).est for pair in test]}


def cornac(train, test):
    from cornac.data import Dataset
    from cornac.models import MF

    ratings, fitted = Dataset.from_uir(train, seed=0), []

    def fit():
        # With a seed, Cornac trains on one thread.
        model = MF(k=100, max_iter=20, learning_rate=0.005, lambda_reg=0.02, seed=0)
        fitted[:] = [model.fit(ratings)]

    def predict():
        users, items = ratings.uid_map, ratings.iid_map
        return [float(fitted[0].rate(users[user], items[item])) for user, item in test]

    return {"fit": fit, "predict": predict}


def serve():
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    works = globals()[sys.argv[1]](**pickle.load(requests))
    answer = "ready"
    while True:
        pickle.dump(answer, replies)
        replies.flush()
        if not (name := requests.readline().decode().strip()):
            return
        answer = works[name]()


if __name__ == "__main__":
    serve()
