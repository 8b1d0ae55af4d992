"""Why an item is not on the list: the constraint that removed it, or what would tip it in."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.core.compute.ranking import rounded
from evenhand.core.feedback import Scale
from evenhand.engine.case import Case
from evenhand.engine.eligibility import PERSONAL_RULES, excluding_rules
from evenhand.explain import counterfactual
from evenhand.explain.base import (
    EXPLAINERS,
    Evidence,
    Explainer,
    Finding,
    Kind,
    named,
    number,
    place_of,
    those,
)
from evenhand.explain.member_ranks import assumed, quoted_scale, stated_rule
from evenhand.explain.trials import ranked_panel
from evenhand.strategies.base import ItemWise


@EXPLAINERS.register
@dataclass(frozen=True)
class WhyNot(Explainer):
    """What ruled an item out, or the smallest change in one member's utility that lists it."""

    name: ClassVar[str] = "why-not"
    kind: ClassVar[Kind] = "exact"
    explains_unlisted: ClassVar[bool] = True

    def explain_basic(self, case: Case, item: int, seed: int) -> Finding:
        """An item that someone has seen gets the same answer as one that lost."""
        place = place_of(case, item)
        return Finding(
            {
                "place": None if place is None else place + 1,
                "constraint": _asked_out(case, item),
                "rule": stated_rule(case),
                "drops_seen": case.rules.seen != "keep",
            }
        )

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        evidence: Evidence = {"member": None, "from": None, "to": None}
        evidence |= self.explain_basic(case, item, seed).evidence
        if evidence["place"] or evidence["constraint"]:
            return Finding(evidence)
        if "seen" in _excluding(case, item):
            knows = ~case.preferences.unseen(case.batch.groups.members)[:, item]
            return Finding(evidence | {"constraint": "seen", "known_to": those(case, knows)})
        evidence |= _defeat(case, item)
        if case.rules.strategy.pools_members and not counterfactual.rerates(case):
            return Finding(evidence | {"pooled": True})
        if not counterfactual.steps(case):
            return Finding(withheld="too-large")
        evidence["step"] = number(1 / counterfactual.steps(case))
        tip = counterfactual.tipping_point(case, item)
        return Finding(evidence | (_confirmed(case, item, tip) if tip else _coolest(case, item)))


def _asked_out(case: Case, item: int) -> str | None:
    """The first rule that shuts the item out, whoever the members are."""
    return next((name for name in _excluding(case, item) if name not in PERSONAL_RULES), None)


def _excluding(case: Case, item: int) -> list[str]:
    return excluding_rules(case.preferences, case.batch, case.rules, item)


def _defeat(case: Case, item: int) -> Evidence:
    """How an eligible item lost."""
    panel, ranker = ranked_panel(case), case.rules.strategy.ranker
    if not panel.eligible[0, item]:
        points = rounded(panel.utilities[:, case.panel.eligible[0]])
        lead = points - rounded(panel.utilities[:, [item]])
        rivals = int(((lead >= 0).all(axis=0) & (lead > 0).any(axis=0)).sum())
        return {"constraint": "dominated" if rivals else "strategy", "dominated_by": rivals}
    if not isinstance(ranker, ItemWise):
        return {}
    values = ranker.values(panel)[0]
    if np.isnan(values[item]) and (below := ranker.objectors(panel, item)) is not None:
        guessed = those(case, below & _assumed(case, item))
        return {"constraint": "threshold", "below": those(case, below), "assumed": guessed}
    if np.isnan(values[item]):
        return {"constraint": "strategy"}
    order = np.lexsort((-rounded(panel.utilities.sum(axis=0)), -rounded(values)))
    rank = int(panel.eligible[0, order[: int(np.argmax(order == item)) + 1]].sum())
    return {"score": number(values[item]), "rank": rank, "last": named(case.data, case.listed[-1])}


def _assumed(case: Case, item: int) -> Bools:
    return assumed(case, np.array([item]))[:, 0]


def _coolest(case: Case, item: int) -> Evidence:
    """Who likes the item least of those whose taste is known, unless that is all of them."""
    panel, scale = case.plain, quoted_scale(case)
    points = rounded(panel.utilities[:, item])
    known = ~_assumed(case, item)
    if len(set(points[known])) < 2:
        return {}
    least = known & (points == points[known].min())
    utility = float(panel.utilities[least, item][0])
    rating = round(scale.rating(utility), 2) if scale else None
    return {"coolest": those(case, least), "coolest_rating": rating, "all_known": bool(known.all())}


def _confirmed(case: Case, item: int, tip: counterfactual.Tip) -> Evidence:
    """Decide again for this group alone, with the exact figure and with the rounded one."""
    panel, scale = case.panel, quoted_scale(case)
    if not counterfactual.tips(case, item, tip.seat, np.array([tip.utility]))[0]:
        return {}
    start, axis = float(panel.utilities[tip.seat, item]), scale or Scale(0, 1)
    span, outward = axis.high - axis.low, math.ceil if tip.utility >= start else math.floor
    # The fewest decimals at which the figure, rounded away from the start, is close and still tips.
    for decimals in range(1 if scale else 2, 13):
        said = outward(round(axis.rating(tip.utility) * 10**decimals, 7)) / 10**decimals
        was, utility = round(axis.rating(start), decimals), (said - axis.low) / span
        close = abs(utility - tip.utility) <= max(abs(tip.utility - start) / 4, 0.01 / span)
        listed = counterfactual.lists_with(case, item, np.array([tip.seat]), np.array([utility]))[0]
        if item in listed and close and (said != was or tip.utility == start) and 0 <= utility <= 1:
            break
    gone = np.setdiff1d(case.listed, listed)
    return {
        "member": case.names[tip.seat],
        "from": number(start),
        "to": number(tip.utility),
        "in_words": [was, said],
        "rated": scale is not None,
        "unknown": not panel.known[panel.rows[tip.seat], item],
        "estimated": bool(_assumed(case, item)[tip.seat]),
        "replaces": named(case.data, gone[0]) if len(gone) == 1 else None,
    }
