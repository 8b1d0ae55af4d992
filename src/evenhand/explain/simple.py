"""Ask four simple recommenders, and borrow the reason of one that agrees (after Shmaryahu 2020)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from evenhand.core.arrays import Floats, Ints, distinct
from evenhand.core.compute.ranking import rounded
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.engine.case import Case
from evenhand.explain.base import EXPLAINERS, Evidence, Explainer, Finding, named, those
from evenhand.explain.catalogue import catalogue_of
from evenhand.explain.public_facts import FEWEST_IN_PUBLIC
from evenhand.explain.seen_items import lacks_history, tried
from evenhand.scorers.sparse import Rows

_MODELS = ("item-item", "content", "user-user", "popularity")
_NEIGHBOURS = 50
"""A count of fewer likes than this could give away whose they are."""


@EXPLAINERS.register
@dataclass(frozen=True)
class Simple(Explainer):
    """The reason of a popularity, item-item, user-user or content recommender that agrees."""

    name: ClassVar[str] = "simple"
    top: int = option(
        20, "A recommender agrees if the item is in its best this many, and best quarter", 1
    )
    model: Literal["any", "item-item", "content", "user-user", "popularity"] = option(
        "any", "Which recommender to ask"
    )

    def lacks(self, case: Case) -> str | None:
        if self.model == "content" and not self.vocabulary(case):
            return "features for its content model. Add an items table or a tags table."
        return None if self.model in ("any", "popularity") else lacks_history(case)

    def vocabulary(self, case: Case) -> int:
        return len(catalogue_of(case).names) if self.model in ("any", "content") else 0

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        panel = case.plain.once("simple", lambda: _Recommenders(case))
        asked: tuple[str, ...] = _MODELS if self.model == "any" else (self.model,)
        eligible = case.plain.eligible[0]
        ranks = {m: r for m in asked if (r := self._rank(panel.scores[m], item, eligible))}
        if not ranks:
            return Finding(withheld="disagrees")
        model = min(ranks, key=lambda name: (name == "popularity", ranks[name]))
        evidence: Evidence = {"model": model, "agreeing": ranks} | panel.reasons[model](item)
        keys = tuple(f"{one['attribute']}={one['value']}" for one in evidence.get("features", ()))
        return Finding(evidence, length=1 + len(keys), features=keys)

    def explain_basic(self, case: Case, item: int, seed: int) -> Finding:
        """Popularity over the whole catalogue is the one reason that is no one's in particular."""
        likes = _crowd(case).counts
        rank = self._rank(likes, item, slice(None))
        if self.model not in ("any", "popularity") or not rank or likes[item] < FEWEST_IN_PUBLIC:
            return Finding(withheld="private")
        evidence = {"model": "popularity", "agreeing": {"popularity": rank}}
        return Finding(evidence | _Recommenders(case).popular(item), length=1)

    def _rank(self, scores: Floats, item: int, among: Any) -> int | None:
        """The item's rank, with ties against it, if that is high enough to count as agreeing."""
        rivals = rounded(scores[among])
        rank = int((rivals >= rounded(scores[item])).sum())
        return rank if rank <= min(self.top, -(-len(rivals) // 4)) and scores[item] > 0 else None


@dataclass(frozen=True, eq=False)
class _Crowd:
    likes: Any
    """Users x items, sparse."""
    counts: Floats

    @classmethod
    def of(cls, data: Dataset) -> "_Crowd":
        rows, width = data.feedback.take(data.likes(data.feedback.value)), len(data.items)
        user, item = np.divmod(distinct(rows.user.astype(np.int64) * width + rows.item), width)
        likes = Rows.of(user, item, np.ones(len(user)), (len(data.users), width)).to_scipy()
        return cls(likes, likes.sum(axis=0))


def _crowd(case: Case) -> _Crowd:
    return case.preferences.shared.get("crowd", lambda: _Crowd.of(case.data))


class _Recommenders:
    """Each recommends by what the members liked, every member counting the same."""

    def __init__(self, case: Case) -> None:
        self.case, self.crowd, self.catalogue = case, _crowd(case), catalogue_of(case)
        self.liked = tried(case, liked=True)
        self.taste = (self.liked / np.maximum(self.liked.sum(axis=1, keepdims=True), 1)).sum(axis=0)
        reasons = self.liked_too, self.resembles, self.peers_liked, self.popular
        self.reasons: dict[str, Callable[[int], Evidence]] = dict(
            zip(_MODELS, reasons, strict=True)
        )

    @cached_property
    def scores(self) -> dict[str, Floats]:
        likes, features = self.crowd.likes, self.catalogue.has.to_scipy()
        scores = (
            _cosines(likes.T, self.crowd.counts, self.taste),
            _cosines(features, self.catalogue.sizes, self.taste),
            likes[self.peers].sum(axis=0),
            self.crowd.counts,
        )
        return dict(zip(_MODELS, scores, strict=True))

    @cached_property
    def peers(self) -> Ints:
        """The users, other than members, whose likes are nearest to the group's."""
        likes, members = self.crowd.likes, self.case.batch.groups.members
        nearness = rounded(likes @ self.taste / np.sqrt(np.maximum(likes.sum(axis=1), 1)))
        nearness[members[members < len(nearness)]] = 0
        nearest = np.argsort(-nearness, kind="stable")[:_NEIGHBOURS]
        return nearest[nearness[nearest] > 0]

    def popular(self, item: int) -> Evidence:
        return {"people": int(self.crowd.counts[item]), "rated": self.case.data.kind == "rating"}

    def peers_liked(self, item: int) -> Evidence:
        liked = {"people": int(self.scores["user-user"][item]), "peers": len(self.peers)}
        return self.popular(item) | liked

    def liked_too(self, item: int) -> Evidence:
        likes, counts = self.crowd.likes, self.crowd.counts
        both = likes.T @ likes[:, [item]].toarray()[:, 0]
        past = self._strongest(both / np.sqrt(np.maximum(counts, 1)), item)
        told = {"people": int(counts[past]), "both": int(both[past])}
        return self.popular(item) | told | self._past(past)

    def resembles(self, item: int) -> Evidence:
        catalogue = self.catalogue
        shared = catalogue.shared_with(item)
        past = self._strongest(shared / np.sqrt(np.maximum(catalogue.sizes, 1)), item)
        common = np.intersect1d(catalogue.of_item(item), catalogue.of_item(past))[:3]
        return (
            self.popular(item) | self._past(past) | {"features": list(map(catalogue.told, common))}
        )

    def _strongest(self, cosines: Floats, item: int) -> int:
        pulls = rounded(cosines * self.taste)
        pulls[item] = -1
        return int(pulls.argmax())

    def _past(self, past: int) -> Evidence:
        return {
            "past": named(self.case.data, past),
            "members": those(self.case, self.liked[:, past]),
        }


def _cosines(items: Any, sizes: Floats | Ints, taste: Floats) -> Floats:
    """For each item, the sum over the other items of taste x the cosine of their binary rows."""
    norms = np.sqrt(np.maximum(sizes, 1))
    summed: Floats = items @ (items.T @ (taste / norms)) / norms - taste * (sizes > 0)
    return summed.round(9)
