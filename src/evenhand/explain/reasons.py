"""The one-line reason beside each listed item: the most telling fact that is true of it."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median_high

import numpy as np

from evenhand.core.compute.ranking import rounded
from evenhand.engine.case import Case
from evenhand.explain.base import those
from evenhand.explain.member_ranks import MemberRanks, in_effect, say_of
from evenhand.explain.wording import one_line
from evenhand.explain.wording.strategies import placings

_TOPS = (3, 5, 10, 20, 50, 100)
_PERCENTS = (1, 2, 5, 10, 25, 50)
_HIGH = 10
"""No rank beyond this is worth naming."""
_ALTERNATIVES = 2
_FAR = 0.5
"""Below this share of a member's best item, a high rank alone would flatter."""


def reasons(case: Case, detail: bool, turn: Sequence[str], gave_way: bool) -> list[str]:
    """One sentence per listed item.

    Without detail a sentence depends on the strategy and the item's place alone, so it reveals
    nothing that the list does not. Even "everyone likes it" would tell each member of the others.
    `turn` names the members whom the past makes count more, who need not have given way themselves:
    a newcomer counts more beside someone who has been getting their way.
    """
    strategy, say = in_effect(case), say_of(case)
    said = placings(strategy, len(case.names), len(case.listed), say)
    # Consensus pays no heed to liking, so how much anyone likes an item would be a false reason.
    if detail and said and strategy.ranker.heeds_liking:
        said = _detailed(case, said)
    for place in np.flatnonzero(case.without_evidence):
        said[place] = one_line.no_evidence(popular=not case.has_history.all())
    if turn and said and detail:
        theirs = case.utilities[np.isin(case.names, turn)].sum(axis=0)
        said[np.argmax(rounded(theirs))] += f" {one_line.counting_more(list(turn), gave_way)}"
    elif turn and said:
        said[0] += f" {one_line.counting_more([], gave_way)}"
    return said


def _detailed(case: Case, plain: list[str]) -> list[str]:
    ranks, said = MemberRanks.of(case), list[str]()
    best = case.best_totals[:, None]
    above = np.cumsum(case.utilities, axis=1) - case.utilities
    served = rounded(np.divide(above, best, out=np.full(above.shape, np.inf), where=best > 0))
    behind = served == served.min(axis=0)
    # Who is behind is a reason only under a rule that looks at the items above.
    looks_back = case.rules.strategy.ranker.looks_back
    behind &= (behind.sum(axis=0) == 1) & looks_back
    for place, fallback in enumerate(plain):
        # Twice running it would be true, but tedious.
        fresh = place and not said[-1].endswith(one_line.HAD_LEAST)
        last = those(case, behind[:, place]) if fresh else []
        facts, recent = _facts(case, ranks, place, last), said[-_HIGH:]
        first = next(facts, fallback)
        true = chain([first], islice(facts, _ALTERNATIVES))
        said.append(next((fact for fact in true if fact not in recent), first))
    return said


def _facts(case: Case, ranks: MemberRanks, place: int, behind: list[str]) -> Iterator[str]:
    """True sentences, the most telling first. `behind` is whom the items above serve least."""
    members, eligible = len(case.names), ranks.eligible
    # "In the top ten" has to hold however ties fall, so it goes by the worst rank.
    rank, reach = ranks.best_rank[place], ranks.worst_rank[place]
    best, worst, widest, high = min(rank), max(rank), max(reach), min(_HIGH, (eligible + 1) // 2)
    keenest = those(case, [own == best for own in rank])
    joint = any(own == best < last for own, last in zip(rank, reach, strict=True))
    if case.rules.strategy.ranker.takes_turns and members > 1:
        yield one_line.turn(case.names[place % members])
        return
    if members == 1:
        if best <= eligible:
            yield one_line.choice(best, joint, keenest)
        return
    if worst == 1:
        yield one_line.unanimous(joint)
    elif worst <= min(high, 5):
        far = rounded(case.utilities[:, place]) < rounded(_FAR * case.decided.plain.best_totals(1))
        yield one_line.never_below(worst, sorted(those(case, far)), members)
    shared = _shared(widest, eligible)
    floor = _floor(case, place) if worst <= eligible else None
    also = one_line.also(shared, floor)
    if behind and rank[seat := case.names.index(behind[0])] <= min(high, median_high(rank)):
        yield one_line.catching_up(rank[seat], reach[seat] > rank[seat], behind[0])
    if best == 1 < worst:
        yield one_line.choice(best, joint, keenest, also)
    if floor is not None:
        yield one_line.rated_at_least(floor)
    majority = median_high(reach)
    top = next((size for size in _TOPS if majority <= size <= eligible / 2), None)
    if top and top <= (20 if best <= 3 else _TOPS[-1]) and top < widest:
        yield one_line.in_top_of(top, those(case, [r <= top for r in reach]), members, also)
    if 1 < best <= high and best < worst:
        yield one_line.choice(best, joint, keenest, also)
    if shared:
        yield one_line.for_all(shared)


def _floor(case: Case, place: int) -> float | None:
    """The lowest rating that a member gave, if it is no lower than the middle of the scale."""
    scale, lowest = case.quoted_scale, float(case.utilities[:, place].min())
    return scale.rating(lowest) if scale and lowest >= 0.5 else None


def _shared(rank: int, eligible: int) -> str | None:
    """The tightest round bracket that holds a rank, if it is in the upper half."""
    for top in _TOPS:
        if rank <= top <= eligible / 2:
            return one_line.top(top)
    return next((one_line.top_share(p) for p in _PERCENTS if 100 * rank <= p * eligible), None)
