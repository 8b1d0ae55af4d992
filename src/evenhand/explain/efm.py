"""What speaks for and against an item under the explicit factor model (Zhang et al. 2014).

A member's utility holds one term for each feature that they care about: attention x quality. A
feature speaks for the item as far as its term is above what an item of mean quality would get.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.compute.ranking import rounded
from evenhand.core.options import option
from evenhand.engine.case import Case
from evenhand.explain.base import EXPLAINERS, Evidence, Explainer, Finding, Kind, number, those
from evenhand.preferences.utilities import by_context
from evenhand.scorers.efm import CEILING, Efm

_MARGIN = 0.05
"""A quality closer than this to the mean is neither for nor against."""


@EXPLAINERS.register
@dataclass(frozen=True)
class ForAndAgainst(Explainer):
    """Where the item does well, and poorly, on the features that the members care about."""

    name: ClassVar[str] = "efm"
    kind: ClassVar[Kind] = "exact"
    rescores: ClassVar[bool] = True
    explains_unlisted: ClassVar[bool] = True
    length: int = option(2, "The most features on each side", 1, 20)

    def lacks(self, case: Case) -> str | None:
        if isinstance(case.preferences.scorer, Efm):
            return None
        table = " It reads an opinions table: user, item, feature and sentiment."
        return "the scorer efm. Fit with --scorer efm." + table * (case.data.opinions is None)

    def vocabulary(self, case: Case) -> int:
        return len(case.data.opinions.features) if case.data.opinions else 0

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        scorer, said = case.preferences.scorer, case.data.opinions
        assert isinstance(scorer, Efm)
        assert said is not None
        rates = case.panel.once("efm rates", lambda: _rates(case, scorer))
        usual = case.preferences.shared.get("efm quality", lambda: _mean_quality(scorer))
        quality = scorer.quality(np.array([item]))[0]
        effects = case.panel.shares @ rates * (quality - usual) * (abs(quality - usual) > _MARGIN)
        mentions = np.bincount(said.feature[said.item == item], minlength=len(quality))

        def side(sign: int) -> list[Evidence]:
            # What someone said of this item goes before what the model only infers.
            order = np.lexsort((-rounded(sign * effects), mentions == 0))
            return [
                {
                    "feature": said.features[feature],
                    "members": those(case, rates[:, feature] > 0),
                    "quality": number(quality[feature]),
                    "usual": number(usual[feature]),
                    "effect": number(effects[feature]),
                    "mentions": int(mentions[feature]),
                }
                for feature in order[sign * effects[order] > 0][: self.length]
            ]

        evidence: Evidence = {"for": side(1), "against": side(-1), "group": len(case.names)}
        keys = tuple(point["feature"] for point in evidence["for"] + evidence["against"])
        if not keys:
            return Finding(withheld="ordinary")
        return Finding(evidence, length=len(keys), features=keys)


def _rates(case: Case, scorer: Efm) -> Floats:
    """Members x features: the utility that one more point of quality brings."""
    preferences, groups = case.preferences, case.batch.groups
    rates = np.zeros((len(case.names), len(scorer.state["features"])))
    for context, seats in by_context(preferences.contexts_used(groups)):
        people = preferences.people(groups.members[seats])
        attention = scorer.attention(people, preferences.situation(context))
        cared = scorer.cared_for(attention)
        rate = scorer.weight / (cared.shape[1] * CEILING**2)
        rates[seats[:, None], cared] = rate * np.take_along_axis(attention, cared, axis=1)
    return rates


def _mean_quality(scorer: Efm) -> Floats:
    items = np.arange(len(scorer.data.items))
    blocks = np.array_split(items, -(-len(items) // 1024))
    total: Floats = np.sum([scorer.quality(block).sum(axis=0) for block in blocks], axis=0)
    return total / len(items)
