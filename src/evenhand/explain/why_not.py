"""Why an item is not on the list: the constraint that removed it, or what would tip it in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.core.compute.ranking import rounded
from evenhand.core.conditions import items_lacking, items_meeting
from evenhand.core.cuts import Cut
from evenhand.core.feedback import Scale
from evenhand.engine.case import Case
from evenhand.engine.eligibility import PERSONAL_RULES, excluding_rules, limits_of
from evenhand.explain import counterfactual
from evenhand.explain.base import (
    EXPLAINERS,
    Evidence,
    Explainer,
    Finding,
    Kind,
    is_crowd,
    named,
    number,
    place_of,
    those,
)
from evenhand.explain.member_ranks import assumed, stated_rule
from evenhand.explain.public_facts import audience, average_place, waiting_list
from evenhand.explain.trials import ranked_panel
from evenhand.strategies.base import ItemWise

_ALIKE = 0.5
"""From this similarity up, why-not names the listed item that variety held against it."""


@EXPLAINERS.register
@dataclass(frozen=True)
class WhyNot(Explainer):
    """What ruled an item out, or the smallest change in one member's utility that lists it."""

    name: ClassVar[str] = "why-not"
    kind: ClassVar[Kind] = "exact"
    explains_unlisted: ClassVar[bool] = True

    def explain_basic(self, case: Case, item: int, seed: int) -> Finding:
        """In a pair, an item that someone has seen gets the same answer as one that lost."""
        evidence = _public(case, item)
        if evidence["place"] or evidence["constraint"]:
            return Finding(evidence)
        evidence["audience"] = audience(case, item)
        if evidence["drops_seen"] and not is_crowd(case):
            return Finding(evidence)
        if not case.eligible[item]:
            return Finding(evidence | {"constraint": "seen"})
        if len(behind := np.flatnonzero(waiting_list(case) == item)) and len(case.listed):
            evidence |= {"in_line": int(behind[0]) + 1, "last": named(case.data, case.listed[-1])}
        return Finding(evidence | {"average_place": average_place(case, item)})

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        evidence: Evidence = {"member": None, "from": None, "to": None} | _public(case, item)
        if evidence["constraint"] == "limit":
            limits = [
                limits_of(case.data, case.rules, u) for u in case.batch.groups.members.tolist()
            ]
            failed = zip(case.names, (_failed(case, own, item) for own in limits), strict=True)
            evidence["limits"] = {name: conditions for name, conditions in failed if conditions}
        if evidence["place"] or evidence["constraint"]:
            return Finding(evidence)
        if not case.eligible[item]:
            knows = ~case.preferences.unseen(case.batch.groups.members)[:, item]
            return Finding(evidence | {"constraint": "seen", "known_to": those(case, knows)})
        rated = case.data.feedback.item, case.preferences.people(case.batch.groups.members).item
        evidence["unrated"] = case.from_histories and not any(item in items for items in rated)
        evidence |= _defeat(case, item)
        if case.rules.strategy.pools_members and not counterfactual.rerates(case):
            return Finding(evidence | {"pooled": True})
        if not counterfactual.steps(case):
            return Finding(withheld="too-large")
        evidence["step"] = number(1 / counterfactual.steps(case))
        tip = counterfactual.tipping_point(case, item)
        return Finding(evidence | (_confirmed(case, item, tip) if tip else _coolest(case, item)))


def _public(case: Case, item: int) -> Evidence:
    """What follows from the question and the list alone. It does not say whose limit applied."""
    place = place_of(case, item)
    excluding = excluding_rules(case.preferences, case.batch, case.rules, item)
    constraint = next((name for name in excluding if name not in PERSONAL_RULES), None)
    evidence: Evidence = {
        "place": None if place is None else place + 1,
        "constraint": constraint,
        "rule": stated_rule(case),
        "drops_seen": case.rules.seen != "keep",
    }
    if constraint == "where":
        evidence["conditions"] = _failed(case, case.rules.where, item)
    elif place is None and not constraint and (rule := _list_rule(case, item)):
        evidence["list_rule"] = rule
    return evidence


def _failed(case: Case, conditions: Iterable[Cut], item: int) -> list[Evidence]:
    return [
        {
            "condition": str(cut),
            "lacks": cut.attribute if items_lacking(case.data, cut)[item] else None,
        }
        for cut in conditions
        if not items_meeting(case.data, [cut])[item]
    ]


def _list_rule(case: Case, item: int) -> Evidence | None:
    """The rule that the item would break even if the last listed item made room for it."""
    rules, asked = case.rules.list_rules, np.array([[item]], dtype=np.int32)
    above = np.array(case.listed[None, : case.rules.k - 1], dtype=np.int32)
    for cap in rules.caps:
        if not cap.allows(asked, above)[0, 0]:
            return {"rule": "at_most", "attribute": cap.attribute, "most": cap.most}
    for budget in rules.budgets:
        if not budget.allows(asked, above)[0, 0]:
            left = number(budget.total - budget.costs[above].sum())
            cost = float(budget.costs[item])
            return {"rule": "budget", "attribute": budget.attribute, "cost": cost, "left": left}
    if rules.similarity is not None and above.size:
        alike = rules.similarity(asked[0], above)[0]
        if alike.max() >= _ALIKE:
            return {"rule": "variety", "like": named(case.data, above[0, alike.argmax()])}
    return None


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
    if case.rules.list_rules:
        return {}
    order = np.lexsort((-rounded(panel.utilities.sum(axis=0)), -rounded(values)))
    rank = int(panel.eligible[0, order[: int(np.argmax(order == item)) + 1]].sum())
    return {"score": number(values[item]), "rank": rank, "last": named(case.data, case.listed[-1])}


def _assumed(case: Case, item: int) -> Bools:
    return assumed(case, np.array([item]))[:, 0]


def _coolest(case: Case, item: int) -> Evidence:
    """Who likes the item least of those whose taste is known, unless that is all of them."""
    panel, scale = case.plain, case.quoted_scale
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
    panel, scale = case.panel, case.quoted_scale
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
