"""Decide for many groups at once under a ledger, each as its own past weights it."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from evenhand.core.panel import Slates
from evenhand.engine import run
from evenhand.engine.request import Batch, Rules
from evenhand.preferences.utilities import Backoff
from evenhand.recommender.base import Recommender
from evenhand.recommender.overlay import Overlay
from evenhand.recommender.with_ledger import WithLedger
from evenhand.strategies.sequential import carried


@dataclass(frozen=True, eq=False)
class LedgerView:
    """A model's ledger for one piece of a batch, within which no person's or item's index moves."""

    now: Overlay

    @classmethod
    def of(cls, model: Recommender) -> "LedgerView":
        return cls(cast("WithLedger", model)._overlay())

    def user_ids(self) -> list[str]:
        """By index. An erased person keeps theirs, under an id with the | that parts members."""
        users = self.now.users
        return [name if users.find(name) == at else f"|\0{at}" for at, name in enumerate(users.ids)]

    def lists(self, batch: Batch, rules: Rules, backoff: Backoff, threads: int) -> Slates:
        """What each group would get if it asked alone. The batch has no weights of its own."""
        groups, slates = batch.groups, Slates.empty(len(batch), rules.k)
        users, person = np.unique(groups.members, return_inverse=True)
        names = [self.now.users[user] for user in users.tolist()]
        preferences = replace(self.now.preferences(names), backoff=backoff)
        past = self.now.past(names).take(person)
        # A past can change the rule itself, so the groups that have none are decided apart.
        has_past = np.bincount(groups.owners, ~np.isnan(past.last), len(batch)) > 0
        for some in (has_past, ~has_past):
            part, seats = batch.take(np.flatnonzero(some)), np.flatnonzero(some[groups.owners])
            strategy, weights = carried(rules.strategy, past.take(seats), part.groups.offsets)
            asked = replace(part, weights=weights), replace(rules, strategy=strategy)
            lists = run.select(preferences, *asked, threads)
            slates.items[some], slates.scores[some] = lists.items, lists.scores
        return slates
