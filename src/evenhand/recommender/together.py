"""Answer several groups' plain questions in one pass, which costs little more than one does."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from evenhand.core.errors import InputError
from evenhand.engine.case import Case
from evenhand.engine.decide import decide
from evenhand.engine.panels import is_large
from evenhand.engine.query import Query
from evenhand.engine.request import Batch
from evenhand.recommender.decision import Decision
from evenhand.recommender.overlay import Overlay
from evenhand.recommender.remembering import Remembering, answered, seated
from evenhand.recommender.turns import take_turns

PLAIN_FIELDS = frozenset({"members", "k", "context", "at"})
"""A plain question sets no other field."""


def decide_together(model: Remembering, queries: Sequence[Query]) -> list[Decision | None]:
    """What `model.decide` would give for each plain query, or None where it has to be asked alone.

    That is so for one that is refused, and on a large catalogue, where nothing would be saved.
    """
    now = model._overlay()
    decisions: list[Decision | None] = [None] * len(queries)
    if is_large(now.base.preferences):
        return decisions
    asked, alike = {}, defaultdict[object, list[int]](list)
    for place, query in enumerate(queries):
        with suppress(InputError):
            case, notices, past = seated(now, query)
            case, overruled, turn = take_turns(case, past)
            asked[place] = case, [*notices, *overruled], turn
            # A past changes the rule itself.
            alike[case.rules.strategy, case.rules.k].append(place)
    for places in alike.values():
        # One group's error must not reach another.
        with suppress(InputError):
            _decide(now, [asked[place][0] for place in places])
            for place in places:
                decisions[place] = answered(*asked[place], queries[place].k)
    return decisions


def _decide(now: Overlay, cases: list[Case]) -> None:
    """Give each case the outcome that it would otherwise work out on first use."""
    preferences = now.preferences(name for case in cases for name in case.names)
    decided = decide(preferences, Batch.joined([case.batch for case in cases]), cases[0].rules)
    for group, case in enumerate(cases):
        vars(case)["decided"] = decided.take(np.array([group]))
