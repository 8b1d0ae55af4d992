"""Estimates of unknown utilities, so that "never tried" is not read as "disliked" (thesis 4.2)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.groups import Groups
from evenhand.core.options import Configured, Registry, option
from evenhand.core.panel import Panel
from evenhand.preferences.utilities import Preferences

_CELLS = 2**21


@dataclass(frozen=True)
class Fill(Configured, ABC):
    """A way to estimate the utilities that a scorer leaves unknown."""

    scope: Literal["consensus", "all"] = option(
        "consensus", "Fill inside the consensus term alone, as the thesis does, or everywhere"
    )

    @abstractmethod
    def estimates(self, preferences: Preferences, context: int, users: Ints) -> Floats:
        """Estimate every utility of some users.

        Args:
            preferences: The fitted scorer, with the histories.
            context: The context that the users have backed off to.
            users: Their indices.

        Returns:
            Users x items, with 0 where there is no estimate.
        """

    def apply(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        """Fill a panel's unknown utilities.

        Args:
            panel: A chunk of groups.
            groups: Their members and contexts.
            preferences: The fitted scorer, with the histories.

        Returns:
            A copy with the estimates in `filled` or, with `scope="all"`, in its utilities.
        """
        known = panel.known[panel.rows]
        if known.all():
            return panel
        estimate = partial(self.estimates, preferences)
        used = preferences.contexts_used(groups)
        table, _, rows = preferences.gather(self, groups.members, used, estimate)
        filled = np.where(known, panel.utilities, table[rows])
        if self.scope == "consensus":
            return replace(panel, filled=filled)
        seats = np.arange(len(filled), dtype=np.int32)
        return replace(panel, table=filled, known=known | (filled > 0), rows=seats)


FILLS: Registry[Fill] = Registry("filling")


@FILLS.register
@dataclass(frozen=True)
class SimilarFill(Fill):
    """The mean utility among similar users who know the item (Algorithm 3)."""

    name: ClassVar[str] = "similar"
    threshold: float = option(0.5, "Users count as similar above this cosine", 0, 1)

    def estimates(self, preferences: Preferences, context: int, users: Ints) -> Floats:
        own = _unit_rows(np.nan_to_num(preferences.score(context, users)))
        sums, counts = np.zeros(own.shape), np.zeros(own.shape)
        # Neighbours are as they were fitted, so that a guest in one request never reaches another.
        fitted = replace(preferences, histories={})
        everyone = np.flatnonzero(np.diff(fitted.scorer.data.user_offsets)).astype(np.int32)
        step = max(1, _CELLS // max(own.shape))
        for start in range(0, len(everyone), step):
            others = everyone[start : start + step]
            contexts = np.full(len(others), context, dtype=np.int64)
            present = fitted.climb(others, contexts) == context
            table, known, rows = fitted.utilities(others[present], contexts[present])
            cosines = own @ _unit_rows(table[rows]).T
            similar = (rounded(cosines) > rounded(self.threshold)).astype(np.float64)
            sums += similar @ table[rows]
            counts += similar @ known[rows]
        return sums / np.maximum(counts, 1)


@FILLS.register
@dataclass(frozen=True)
class PopularFill(Fill):
    """One over the item's position by popularity in the context (eq. 4.5)."""

    name: ClassVar[str] = "popular"

    def estimates(self, preferences: Preferences, context: int, users: Ints) -> Floats:
        data, rows = preferences.data, preferences.data.feedback
        amounts = data.likes(rows.value) if data.kind == "rating" else rows.value
        covered = amounts * data.contexts.covers(context, rows.context)
        popularity = np.bincount(rows.item, weights=covered, minlength=len(data.items))
        position = (
            np.argsort(np.argsort(-rounded(popularity.astype(np.float64)), kind="stable")) + 1
        )
        return np.tile((popularity > 0) / position, (len(users), 1))


@FILLS.register
@dataclass(frozen=True)
class ConstantFill(Fill):
    """The same benefit of the doubt for every unknown item (eq. 4.6)."""

    name: ClassVar[str] = "constant"
    value: float = option(0.9, "The utility of an unknown item", 0, 1)

    def estimates(self, preferences: Preferences, context: int, users: Ints) -> Floats:
        return np.full((len(users), len(preferences.data.items)), self.value)


@FILLS.register
@dataclass(frozen=True)
class CombinedFill(SimilarFill):
    """The mean of the non-zero estimates of `similar` and another, in context and in general."""

    name: ClassVar[str] = "combined"
    with_: Literal["popular", "constant"] = option("popular", "The filling beside similar")

    def estimates(self, preferences: Preferences, context: int, users: Ints) -> Floats:
        fills = SimilarFill(threshold=self.threshold), FILLS.parse(self.with_)
        contexts = sorted({context, UNIVERSAL})
        parts = np.stack([f.estimates(preferences, c, users) for f in fills for c in contexts])
        return np.asarray(parts.sum(axis=0) / np.maximum((parts > 0).sum(axis=0), 1))


def _unit_rows(table: Floats) -> Floats:
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    return table / np.where(lengths > 0, lengths, 1)
