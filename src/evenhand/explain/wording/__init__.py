"""Every sentence of an explanation. A sentence is made from the item's label and the evidence.

Basic evidence holds nothing about a member, so no wording can leak it.
"""

from collections.abc import Callable, Mapping
from typing import Any

from evenhand.explain.wording import exact, post_hoc, strategies
from evenhand.explain.wording.phrases import quote

SENTENCES: dict[str, Callable[[str, Mapping[str, Any]], str]] = {
    "strategy": lambda *found: strategies.strategy(*found) + exact.in_context(found[1]),
    "contribution": exact.contribution,
    "why-not": exact.why_not,
    "history": exact.history,
    "efm": exact.for_and_against,
    "features": post_hoc.features,
    "simple": post_hoc.simple,
    "rules": post_hoc.rules,
    "group-rules": post_hoc.group_rules,
    "lime": post_hoc.lime,
    "lore": post_hoc.lore,
}

NOTHING_LISTED = (
    "The list is empty, so there is nothing to explain. Name an item to learn why it is out."
)

WITHHELD = {
    "private": "it could reveal a member's taste, so it is given only in full detail",
    "unlisted": "it is not on the list. The method “why-not” says why",
    "disagrees": "the simpler model does not agree with the recommender here",
    "no-rule": "no pattern that is common enough points to it",
    "no-features": "it has no features that other items share",
    "unconfirmed": "the best rule did not hold on the items kept back to check it",
    "not-top": "it is outside the group's top quarter of all items, counting those already known",
    "not-for-all": "too few of the members rank it high on their own",
    "ordinary": "it is about average on every feature that the members care about",
    "robust": "it stayed on the list without any of the sets of past items that were tried",
    "too-large": "the group is too large to work it out over this catalogue",
}


def withheld(label: str, method: str, cause: str) -> str:
    why = WITHHELD.get(cause, cause)
    return f"The method {quote(method)} has no explanation for {quote(label)}: {why}."
