"""Whose turn it is: the members' past applied to one case."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from evenhand.engine.case import Case
from evenhand.strategies.sequential import Past, carried

_NOTICEABLE = 1.02
"""Weights closer than this ratio are not worth a sentence."""


class Turn(NamedTuple):
    members: tuple[str, ...] = ()
    """Those who count most, unless that is everyone."""
    gave_way: bool = False
    """Whether each of them has a balance that shows it."""


def take_turns(case: Case, past: Past) -> tuple[Case, list[str], Turn]:
    """The case as the past weights it, notices, and whose turn it is."""
    strategy, weights = carried(case.rules.strategy, past, case.batch.groups.offsets)
    if weights is None:
        return case, [], Turn()
    if case.batch.weights is not None:
        return case, ["Weights were given, so who has been giving way is not counted."], Turn()
    batch, rules = replace(case.batch, weights=weights), replace(case.rules, strategy=strategy)
    owed = weights > weights.max() / _NOTICEABLE
    names = tuple(sorted(compress(case.names, owed)))
    turn = Turn() if owed.all() else Turn(names, bool((past.balance[owed] > 0).all()))
    return replace(case, batch=batch, rules=rules, carried=True), [], turn
