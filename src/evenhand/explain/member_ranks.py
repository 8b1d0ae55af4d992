"""Where the listed items stand with each member, and how far that can be taken at its word."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.engine.case import Case
from evenhand.explain.wording.exact import kept_to
from evenhand.explain.wording.strategies import Say, rule_of
from evenhand.strategies.base import STRATEGIES, Strategy


@dataclass(frozen=True, eq=False)
class MemberRanks:
    """Ranks are among the eligible items, from 1, by place on the list and then by member.

    A rank lies past the last item unless the utility is the member's own and puts the item above
    some other, so that nothing is claimed for a blank, a newcomer or someone indifferent.
    """

    best_rank: list[list[int]]
    """The rank if the item comes first among those that it ties with."""
    worst_rank: list[list[int]]
    eligible: int

    @classmethod
    def of(cls, case: Case) -> "MemberRanks":
        (best, worst), eligible = case.ranks, int(case.eligible.sum())
        own = ~stand_ins(case, case.listed)
        ranks = np.where(own & (worst < eligible), [best, worst], eligible + 1)
        return cls(ranks[0].T.tolist(), ranks[1].T.tolist(), eligible)


def stand_ins(case: Case, items: Ints) -> Bools:
    """Members x these items: which utilities stand in for a blank, or for a newcomer's taste."""
    return case.estimated(items) | ~case.has_history[:, None]


def assumed(case: Case, items: Ints) -> Bools:
    """Members x these items: which are not the member's own, being unknown, filled or stand-ins."""
    return np.asarray(~case.plain.known[case.plain.rows[:, None], items] | stand_ins(case, items))


def in_effect(case: Case) -> Strategy:
    """The strategy to describe. One that is named for its source of weights may be without it."""
    strategy, given = case.rules.strategy, case.batch.weights
    ranker = strategy.ranker
    overruled = given is not None and not case.carried and not np.isnan(given).any()
    unweighted = (
        (overruled and ranker.default_weights in ("influence", "activity"))
        or (ranker.needs_past and not case.carried)
        or (ranker.reads_histories and case.panel.signal is None)
    )
    if not unweighted:
        return strategy
    if ranker is strategy:
        return STRATEGIES.parse(ranker.unweighted)
    return STRATEGIES.build(strategy.name, {**strategy.settings(), "rank": ranker.unweighted})


def say_of(case: Case) -> Say:
    """It goes by the question and the ledger, never by anyone's taste."""
    given = case.batch.weights
    if given is None or case.rules.strategy.ranker.default_weights == "none":
        return "rule"
    if case.carried:
        return "past"
    return "rule" if (given == given[0]).all() else "given"


def stated_rule(case: Case) -> str:
    return rule_of(in_effect(case), len(case.names), say_of(case)) + kept_to(case.rules.list_rules)
