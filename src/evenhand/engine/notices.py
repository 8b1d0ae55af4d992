"""What a decision says about how it was made. No notice reveals one member's taste or limits."""

from collections.abc import Iterator

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.core.conditions import items_lacking, items_meeting
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.cuts import Cut
from evenhand.core.errors import quoted, setting
from evenhand.core.words import counted, some
from evenhand.engine.case import Case
from evenhand.engine.eligibility import RULES, eligible_items, standing_limits
from evenhand.engine.panels import asked_weights
from evenhand.strategies.fargo import Consensus


def notices_of(case: Case, asked_k: int) -> list[str]:
    notices = [*_newcomers(case), *_context(case), *_weights(case), *_lacking(case)]
    notices += [*_no_evidence(case), *_length(case, asked_k)]
    fill, ranker = case.rules.fill, case.rules.strategy.ranker
    if fill is not None and fill.scope == "consensus" and not isinstance(ranker, Consensus):
        notices.append(
            f"{ranker.name} has no consensus term, so the filling changes nothing. "
            f"Use {fill.name}:scope=all to fill the utilities themselves."
        )
    return [*notices, *case.rules.strategy.notices(case.decided.panel)]


def _newcomers(case: Case) -> Iterator[str]:
    if case.has_history.all() or not len(case.listed):
        return
    silent = case.preferences.people(case.batch.groups.members).lengths == 0
    for who, said in (
        (silent, "There is no feedback to go on from {}"),
        (~silent, "The feedback from {} says nothing of other items"),
    ):
        if names := [quoted(case.names[seat]) for seat in np.flatnonzero(who & ~case.has_history)]:
            yield f"{said.format(some(names))}, so what is popular stands in."


def _context(case: Case) -> list[str]:
    groups = case.batch.groups
    if groups.context[0] == UNIVERSAL:
        return []
    lacking = int((case.preferences.contexts_reached(groups) != groups.context[0]).sum())
    if not lacking:
        return []
    if case.preferences.backoff == "group":
        return [
            "Not every member has feedback in this context, so everyone's general taste is used."
        ]
    return [
        f"For {lacking} of {len(case.names)} members there is no feedback in this context, "
        "so a more general one is used."
    ]


def _weights(case: Case) -> list[str]:
    ranker = case.rules.strategy.ranker
    if ranker.default_weights == "none":
        unused = case.batch.weights is not None
        return [f"{ranker.name} treats members alike, so the weights are not used."] * unused
    if case.carried or asked_weights(case.preferences, case.batch, case.rules).sum() > 0:
        return []
    what = "influence" if ranker.default_weights == "influence" else "weight"
    return [f"Every member's {what} is zero or unknown, so the weights are equal."]


def _conditions(case: Case) -> dict[Cut, bool]:
    """Every condition in force, and whether it may be quoted: a standing limit is private."""
    limited = case.data.limits or case.rules.limits
    members = case.batch.groups.members.tolist() if limited else []
    standing = (cut for user in members for cut in standing_limits(case.data, user))
    given = (cut for user in members for cut in case.rules.limits.get(user, ()))
    return dict.fromkeys(standing, False) | dict.fromkeys([*case.rules.where, *given], True)


def _lacking(case: Case) -> Iterator[str]:
    lacking: dict[str, Bools] = {}
    for cut, public in _conditions(case).items():
        what = f"the attribute {quoted(cut.attribute)}" if public else "what a limit asks about"
        lacking[what] = items_lacking(case.data, cut) | lacking.get(what, False)
    for budget in case.rules.list_rules.budgets:
        lacking[f"the attribute {quoted(budget.attribute)}"] = np.isnan(budget.costs)
    for what, items in lacking.items():
        if count := int(np.count_nonzero(items)):
            yield f"Left out for lacking {what}: {counted(count, 'item')}."


def _length(case: Case, asked_k: int) -> list[str]:
    listed, list_rules = len(case.listed), case.rules.list_rules
    if listed >= asked_k:
        return []
    short = f"The list has {listed} of the {counted(asked_k, 'item')} asked for:"
    if listed < case.eligible.sum():
        if list_rules and not list_rules.allows(case.plain, case.listed[None]).any():
            # Under a budget, k is only a ceiling.
            return [f"{short} no other item fits {setting('at_most')}."] * (not list_rules.budgets)
        return [f"{short} {case.rules.strategy.name} rules out the other eligible items."]
    if listed and list_rules.budgets:
        return []
    return [f"{short} no other item is eligible.{_what_to_drop(case)}"]


def _what_to_drop(case: Case) -> str:
    """The one condition or rule without which the most items would be eligible."""
    asked = case.preferences, case.batch, case.rules
    rules = (name for name in RULES if name not in ("where", "limit"))
    passing: dict[Cut | str, Bools] = {name: eligible_items(*asked, name)[0] for name in rules}
    conditions = _conditions(case)
    passing |= {cut: items_meeting(case.data, [cut]) for cut in conditions}
    failed_once = np.sum([~passed for passed in passing.values()], axis=0) == 1
    # The shortlist, the vetoes and the time say what the question is, and are not up for dropping.
    droppable: list[Cut | str] = [*conditions, "budget", "seen"]
    freed = {key: int((failed_once & ~passing[key]).sum()) for key in droppable}
    most = max(freed, key=freed.__getitem__)
    if not freed[most]:
        return " No one condition is the cause." * (len(conditions) > 1)
    if most == "seen":
        more = " Keeping what members have already seen would allow more."
        if case.data.reactions and case.data.is_member.all():
            more += f" For new items, add other people's ratings with {setting('community')}."
        return more
    items = counted(freed[most], "item")
    if isinstance(most, Cut) and most not in case.rules.where:
        limit = f"The limit {quoted(most)}" if conditions[most] else "A member's standing limit"
        return f" {limit} rules out the most: {items}."
    what = quoted(most) if isinstance(most, Cut) else "the budget"
    return f" Dropping {what} would free the most: {items}."


def _no_evidence(case: Case) -> Iterator[str]:
    if count := int(case.without_evidence.sum()):
        order = "by id" if case.has_history.all() else "by popularity, then by id"
        yield (
            f"Nothing is known of the group's taste that tells {count} of the listed items "
            f"from any other, so those are ordered {order}."
        )
