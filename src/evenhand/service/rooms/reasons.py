"""The sentences that every phone shows. They name nobody, and give no answer or bound on one."""

from evenhand.core.arrays import Ints
from evenhand.engine.case import Case

_CROWD = 3
"""With fewer members, comparing two options would tell one member about the other."""
_TIE = 1e-6


def reasons_for(case: Case, picks: Ints, answering: int, taking_turns: bool) -> list[str]:
    """For the pick and then each runner-up. `answering` counts the members who gave an opinion."""
    if not len(picks):
        return []
    if answering == 0:
        return ["Nobody gave an opinion, so this is only a guess."] * len(picks)
    if len(case.names) == 1:
        lead = "It suits you best."
    elif taking_turns:
        lead = "It suits the group best, counting more for whoever gave way before."
    else:
        lead = "The best balance of pleasing you all and leaving nobody out."
    if answering < _CROWD:
        return [lead, "The next best.", "The next best after that."][: len(picks)]
    guessed = case.estimated(picks).max(axis=0)
    utilities = case.plain.table[case.plain.rows][:, picks]
    if not guessed[0]:
        lead += " Everyone had a say on it."
    sums, lows = utilities.sum(axis=0), utilities.min(axis=0)
    overall, lowest = sums[1:] - sums[0], lows[1:] - lows[0]
    return [lead, *map(_against, overall, lowest, guessed[1:] | guessed[0])]


def _against(overall: float, lowest: float, guessed: bool) -> str:
    """From how far a runner-up's sum and its lowest lie above the pick's."""
    hedge = "Probably liked" if guessed else "Liked"
    if overall < -_TIE:
        return f"{hedge} less overall."
    if lowest < -_TIE:
        more = "more" if overall > _TIE else "as much"
        return f"{hedge} {more} overall, but someone would enjoy it less."
    return "It was close."
