"""Association rules mined from the recommender's own output.

Each user's best predicted items are one transaction (Peake and Wang 2018). A rule X ⇒ y explains y
when X is in a member's history; for a group, when enough members liked X (Yera and Martínez 2024).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import ClassVar, Literal

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute import ranking
from evenhand.core.options import option
from evenhand.core.time_limit import check_time
from evenhand.engine.case import Case
from evenhand.explain.base import EXPLAINERS, Evidence, Explainer, Finding, named, number, those
from evenhand.explain.conjunctions import bits, bits_at, by_length
from evenhand.explain.seen_items import lacks_history, tried
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.sparse import Rows

MOST_USERS = 5000
"""Beyond this, transactions come from users evenly spaced through the ids."""
_CELLS = 2**21


@dataclass(frozen=True)
class Rule:
    given: tuple[int, ...]
    people: int
    """How many transactions hold all of `given`."""
    hits: int
    """How many of those hold the item too."""
    support: float
    lift: float

    @property
    def merit(self) -> tuple[int, float, int]:
        """Shorter first; then confidence, discounted where few people stand behind it."""
        return -len(self.given), self.hits / (self.people + 2), self.hits


@dataclass(frozen=True)
class Mining(Explainer):
    top: int = option(30, "How many of a user's best predicted items are a transaction", 2, 1000)
    support: float = option(0.005, "The least share of transactions behind a rule", 0, 1)
    confidence: float = option(0.5, "The least confidence of a rule", 0, 1)
    lift: float = option(1.0, "A rule's lift must be above this", 0)
    length: int = option(3, "The most past items in a rule", 1, 3)

    def lacks(self, case: Case) -> str | None:
        return lacks_history(case)

    def transactions(self, case: Case) -> Rows:
        """Users x items, in the group's context."""
        preferences = case.preferences
        context = int(preferences.group_contexts(case.batch.groups)[0])
        key = ("transactions", context, preferences.backoff, self.size(case))
        return preferences.shared.get(key, lambda: _transactions(preferences, context, key[-1]))

    def size(self, case: Case) -> int:
        """A transaction that held most of a small catalogue would say nothing."""
        return min(self.top, max(2, case.plain.width // 3))

    def best_rule(
        self,
        transactions: Rows,
        item: int,
        usable: Bools,
        accepts: Callable[[tuple[int, ...]], bool] = lambda _: True,
    ) -> Rule | None:
        """The best rule for the item, from the usable items."""
        check_time()
        total, by_item = len(transactions), transactions.transposed
        holders = by_item.take(np.array([item])).column
        fewest = max(2, ceil(self.support * total - 1e-9))
        together = np.bincount(transactions.take(holders).column, minlength=len(usable))
        columns = {
            other: bits_at(by_item.column[slice(*by_item.offsets[other : other + 2])], total)
            for other in np.flatnonzero(usable & (together >= fewest)).tolist()
            if other != item
        }
        for level in by_length(columns, bits_at(holders, total), fewest, self.length):
            rules = [
                Rule(terms, people, hits, hits / total, hits * total / (people * len(holders)))
                for terms, rows, hits in level
                if hits >= self.confidence * (people := rows.bit_count()) - 1e-9
                and hits * total > self.lift * people * len(holders)
                and accepts(terms)
            ]
            if rules:
                return max(rules, key=lambda rule: rule.merit)
        return None


@EXPLAINERS.register
@dataclass(frozen=True)
class AssociationRules(Mining):
    """People who are predicted to like a member's past items are predicted to like this too."""

    name: ClassVar[str] = "rules"
    scope: Literal["global", "local"] = option("global", "Mine all users, or a member's neighbours")
    neighbours: int = option(50, "How many neighbours local rules are mined from", 2, MOST_USERS)

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        found = [
            (rule, seat)
            for seat in np.argsort(case.names).tolist()
            if (rule := self.best_rule(self._mined(case, seat), item, tried(case)[seat]))
        ]
        if not found:
            return Finding(withheld="no-rule")
        rule, seat = max(found, key=lambda pair: pair[0].merit)
        knows = tried(case)[:, rule.given].all(axis=1)
        members = [case.names[seat]] if self.scope == "local" else those(case, knows)
        evidence = _told(case, rule) | {"members": members, "scope": self.scope}
        return Finding(evidence, length=len(rule.given))

    def _mined(self, case: Case, seat: int) -> Rows:
        transactions, plain = self.transactions(case), case.plain
        if self.scope == "global":
            return transactions

        def nearest() -> Ints:
            own = _best_items(plain.table, plain.known, plain.rows[[seat]], self.size(case))
            overlap = transactions.sums(plain.mask(own)[0, transactions.column].astype(np.float64))
            return np.argsort(-overlap, kind="stable")[: self.neighbours]

        # Only the neighbours are kept: their transactions, for every member, could take gigabytes.
        return transactions.take(plain.once((self, seat), nearest))


@EXPLAINERS.register
@dataclass(frozen=True)
class GroupRules(Mining):
    """A rule from items that several members liked (type 1), or that cover everyone (type 2)."""

    name: ClassVar[str] = "group-rules"
    type: Literal["1", "2", "i", "ii"] = option(
        "1", "1: enough members liked all of the rule's items. 2: every member liked one of them"
    )
    k: int = option(0, "How many members are enough for type 1; 0 is half, rounded up", 0)

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        likes, members = tried(case, liked=True), len(case.names)
        first, enough = self.type in ("1", "i"), self.k or ceil(members / 2)
        usable = likes.sum(axis=0) >= (enough if first else 1)
        fans = case.plain.once(
            "fans", lambda: {i: bits(likes[:, i]) for i in np.flatnonzero(likes.any(0)).tolist()}
        )

        def accepts(given: tuple[int, ...]) -> bool:
            every, some = -1, 0
            for past in given:
                every, some = every & fans[past], some | fans[past]
            return every.bit_count() >= enough if first else some.bit_count() == members

        if (rule := self.best_rule(self.transactions(case), item, usable, accepts)) is None:
            return Finding(withheld="no-rule")
        liked = likes[:, rule.given]
        backers = those(case, liked.all(axis=1) if first else liked.any(axis=1))
        evidence = _told(case, rule) | {"members": backers, "type": 1 if first else 2}
        evidence |= {"group": members, "rated": case.data.kind == "rating"}
        return Finding(evidence, length=len(rule.given))


def _told(case: Case, rule: Rule) -> Evidence:
    return {
        "items": [named(case.data, past) for past in rule.given],
        "people": rule.people,
        "support": number(rule.support),
        "confidence": number(rule.hits / rule.people),
        "lift": number(rule.lift),
    }


def _transactions(preferences: Preferences, context: int, size: int) -> Rows:
    # Users are as they were fitted, so that a guest in one request never reaches another.
    fitted, width = replace(preferences, histories={}), len(preferences.data.items)
    users = np.flatnonzero(np.diff(fitted.data.user_offsets)).astype(np.int32)
    users = users[:: ceil(len(users) / MOST_USERS)]
    parts = np.array_split(users, min(len(users), ceil(len(users) * width / _CELLS)))
    asked = (fitted.utilities(p, fitted.scored_in(p, np.full(len(p), context))) for p in parts)
    lists = np.concatenate([_best_items(*rows, size) for rows in asked])
    user, place = np.nonzero(lists >= 0)
    return Rows.of(user, lists[user, place], np.ones(len(user)), (len(users), width))


def _best_items(table: Floats, known: Bools, rows: Ints, size: int) -> Ints:
    """Each person's best items over the whole catalogue, seen or not, padded with -1."""
    everything = np.ones((1, table.shape[1]), dtype=np.bool_)
    lists = ranking.favourites(table, known, rows, np.zeros_like(rows), everything, size)
    return np.where(table[rows[:, None], lists] > 0, lists, -1)
