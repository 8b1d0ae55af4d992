"""Whose turn it is: the members' past applied to one case."""

from dataclasses import replace

from evenhand.engine.case import Case
from evenhand.strategies.sequential import Past, carried

_NOTICEABLE = 1.02
"""Weights closer than this ratio are not worth a sentence."""


def take_turns(case: Case, past: Past) -> tuple[Case, list[str], tuple[str, ...]]:
    """The case as the past weights it, notices, and those who count most if not everyone does."""
    strategy, weights = carried(case.rules.strategy, past, case.batch.groups.offsets)
    if weights is None:
        return case, [], ()
    if case.batch.weights is not None:
        return case, ["Weights were given, so who has been giving way is not counted."], ()
    batch, rules = replace(case.batch, weights=weights), replace(case.rules, strategy=strategy)
    counts = dict(zip(case.names, weights.tolist(), strict=True))
    most = max(counts.values()) / _NOTICEABLE
    owed = sorted(name for name, weight in counts.items() if weight > most)
    turn = tuple(owed) if len(owed) < len(case.names) else ()
    return replace(case, batch=batch, rules=rules, carried=True), [], turn
