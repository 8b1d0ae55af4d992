"""The rule that made the list, and the item's numbers under it (after Barile et al. 2024)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.engine.case import Case
from evenhand.explain.base import (
    EXPLAINERS,
    Evidence,
    Explainer,
    Finding,
    Kind,
    by_member,
    named,
    number,
    place_of,
    those,
)
from evenhand.explain.member_ranks import assumed, in_effect, stated_rule
from evenhand.explain.public_facts import audience, average_place, waiting_list
from evenhand.explain.trials import ranked_panel


@EXPLAINERS.register
@dataclass(frozen=True)
class ByStrategy(Explainer):
    """The rule that made the list and, in detail, the members and numbers behind the item."""

    name: ClassVar[str] = "strategy"
    kind: ClassVar[Kind] = "exact"

    def explain_basic(self, case: Case, item: int, seed: int) -> Finding:
        waiting, evidence = waiting_list(case), _placed(case, item)
        compared = len(case.names) > 1 and case.rules.strategy.name != "average"
        evidence["average_place"] = average_place(case, item) if compared else None
        evidence["runner_up"] = named(case.data, waiting[0]) if len(waiting) else None
        return Finding(evidence | {"audience": audience(case, item)})

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        panel, ranker, k = ranked_panel(case), case.rules.strategy.ranker, case.rules.k
        place, scale = place_of(case, item) or 0, case.quoted_scale
        utilities, best = panel.table[panel.rows, item], panel.best_totals(k)
        per_best = np.divide(1, best, out=np.zeros_like(best), where=best > 0)
        served = by_member(case, panel.totals(case.listed[None, : place + 1]) * per_best)
        guessed = panel.once("assumed", lambda: assumed(case, case.listed))
        evidence = _placed(case, item) | {
            "ranker": in_effect(case).ranker.name,
            "k": k,
            "score": number(case.slates.scores[0, place]),
            "mean": number(utilities @ panel.shares),
            "utilities": by_member(case, utilities),
            "assumed": those(case, guessed[:, place]),
            "weights": by_member(case, panel.weights),
            "relative": by_member(case, utilities * per_best),
            "satisfaction": {name: served[name] for name in those(case, best > 0)},
            "scale": [scale.low, scale.high] if scale else [0, 1],
        }
        if isinstance(threshold := ranker.settings().get("threshold"), float):
            evidence["threshold"] = threshold
        if (backers := ranker.backers(panel, case.listed[:place], item, k)) is not None:
            evidence["backers"] = those(case, backers & (panel.weights > 0))
        return Finding(evidence)


def _placed(case: Case, item: int) -> Evidence:
    place = place_of(case, item) or 0
    return {"strategy": case.rules.strategy.spec, "rule": stated_rule(case), "place": place + 1}
