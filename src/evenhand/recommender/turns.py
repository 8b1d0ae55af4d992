"""Whose turn it is: the members' past applied to one case."""

from dataclasses import replace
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
    most = max(counts := weights.tolist())
    owed = [seat for seat, weight in enumerate(counts) if weight > most / _NOTICEABLE]
    names = tuple(sorted(case.names[seat] for seat in owed))
    gave_way = all(past.balance[seat] > 0 for seat in owed)
    turn = Turn() if len(owed) == len(counts) else Turn(names, gave_way)
    return replace(case, batch=batch, rules=rules, carried=True), [], turn
