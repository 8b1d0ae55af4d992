"""What a decision says about how it was made. No notice reveals one member's taste."""

from dataclasses import replace

from evenhand.core.contexts import UNIVERSAL
from evenhand.core.errors import quoted
from evenhand.core.words import some
from evenhand.engine.case import Case
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.panels import asked_weights
from evenhand.strategies.fargo import Consensus


def notices_of(case: Case, asked_k: int) -> list[str]:
    notices = [*_newcomers(case), *_context(case), *_weights(case), *_length(case, asked_k)]
    fill, ranker = case.rules.fill, case.rules.strategy.ranker
    if fill is not None and fill.scope == "consensus" and not isinstance(ranker, Consensus):
        notices.append(
            f"{ranker.name} has no consensus term, so the filling changes nothing. "
            f"Use {fill.name}:scope=all to fill the utilities themselves."
        )
    return [*notices, *case.rules.strategy.notices(case.decided.panel)]


def _newcomers(case: Case) -> list[str]:
    new = [quoted(n) for n, has in zip(case.names, case.has_history, strict=True) if not has]
    said = f"There is no feedback to go on from {some(new)}, so what is popular stands in."
    return [said] if new else []


def _context(case: Case) -> list[str]:
    groups = case.batch.groups
    if groups.context[0] == UNIVERSAL:
        return []
    lacking = int((case.preferences.contexts_used(groups) != groups.context[0]).sum())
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


def _length(case: Case, asked_k: int) -> list[str]:
    listed = len(case.listed)
    if listed >= asked_k:
        return []
    short = f"The list has {listed} of the {asked_k} items asked for:"
    if listed < case.eligible.sum():
        return [f"{short} {case.rules.strategy.name} rules out the other eligible items."]
    keeping = eligible_items(case.preferences, case.batch, replace(case.rules, seen="keep"))
    seen = " Keeping what members have already seen would allow more." * int(keeping.sum() > listed)
    return [f"{short} no other item is eligible.{seen}"]
