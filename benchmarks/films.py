"""1,000 groups of 4 on MovieLens 100K with EASE, against grouprec."""

from functools import partial

import numpy as np
import polars as pl

import evenhand as eh
from benchmarks.catalogues import random_groups
from benchmarks.harness import Row, interleaved
from benchmarks.peers import peer
from evenhand.engine.panels import plain_panel
from evenhand.engine.query import Query
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_rules
from evenhand.preferences.utilities import Preferences
from tests.real_data import folder

GROUPS, K = 1000, 5


def measure():
    data = eh.read(folder("ml-100k"))
    model, groups = (
        eh.fit(data, "ease:signal=all,calibration=1"),
        random_groups(len(data.users), GROUPS),
    )
    members = groups.members.reshape(GROUPS, -1)
    named = ["|".join(data.users[user] for user in group) for group in members]
    table = pl.DataFrame({"group": range(GROUPS), "members": named})

    def ours(strategy, warm=False):
        # A new model remembers no one's scores, so every round scores the members again.
        asked = model if warm else eh.Model(Preferences.of(model.scorer))
        return eh.batch(asked, table, strategy=strategy, k=K, threads=1)

    rows, work = data.feedback, "1,000 groups of 4 on MovieLens 100K, EASE, k = 5"
    job = {"user": rows.user, "item": rows.item, "penalty": model.scorer.penalty}
    with peer("grouprec", **job, groups=members, k=K) as theirs:
        for strategy in ("average", "least-misery", "gfar", "ep-fuzzda"):
            lists, others = data.items.find_all(ours(strategy)["item"]), theirs(strategy)
            same = (lists.reshape(GROUPS, K) == others).all(axis=1).mean()
            assert follows_the_rule(model, groups, strategy, others).mean() >= 0.99
            assert follows_the_rule(model, groups, strategy, lists.reshape(GROUPS, K)).all()
            works = (
                partial(ours, strategy),
                partial(ours, strategy, True),
                partial(theirs, strategy),
            )
            cold, warm, other = interleaved(*works)
            note = f"{other / warm:.0f}× with scores remembered; {same:.0%} of the lists the same"
            yield Row(f"{work}: `{strategy}`", "grouprec 0.0.3", cold, other, faster=30, note=note)
            work = "The same"


def follows_the_rule(model, groups, strategy, lists):
    """Whether each list takes a best item at every place. The two break ties differently."""
    preferences, rules, _ = resolve_rules(model.preferences, Query(strategy=strategy, k=K))
    panel, follows = plain_panel(preferences, Batch(groups), rules), np.ones(len(lists), np.bool_)
    for place in range(K):
        free = panel.eligible & ~panel.mask(lists[:, :place])
        gains = np.where(free, rules.strategy.gains(panel, lists[:, :place], K), -np.inf)
        follows &= gains[np.arange(len(lists)), lists[:, place]] >= gains.max(axis=1) - 1e-6
    return follows
