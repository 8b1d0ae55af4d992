"""Plug a model of the `implicit` library in as a scorer.

pip install implicit
python examples/implicit_scorer.py [DATA MEMBER...]
"""

import sys
from dataclasses import dataclass

import numpy as np
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy.sparse import csr_matrix

import evenhand as eh
from evenhand.scorers import relative_to_best


@eh.SCORERS.register  # Lets a saved model be loaded, and "bpr:rank=8" be used as a name.
@dataclass(frozen=True)
class Bpr(eh.Scorer):
    """Bayesian personalised ranking, from the implicit library."""

    name = "bpr"
    rank: int = eh.option(32, "The length of each vector.", low=1)

    def learn(self, data, seed):
        likes = data.feedback.take(data.likes(data.feedback.value))
        shape = (len(data.users), len(data.items))
        model = BayesianPersonalizedRanking(self.rank, num_threads=1, random_state=seed)
        model.fit(csr_matrix((np.ones(len(likes)), (likes.user, likes.item)), shape), False)
        return {"users": model.user_factors, "items": model.item_factors}

    def score(self, people, situation):
        users = self.state["users"].astype(np.float64)
        # A guest's index is -1. This model cannot fold them in, so they are the average person.
        vectors = np.where(people.user[:, None] < 0, users.mean(axis=0), users[people.user])
        return relative_to_best(vectors @ self.state["items"].T)


if __name__ == "__main__":
    source, *members = sys.argv[1:] or ["sample"]
    data = eh.read(source)
    model = eh.fit(data, scorer=Bpr())
    print(model.recommend(members or data.users.ids[:3], k=3, seen="any" if members else "keep"))
