"""The sentences that every phone shows. They name nobody, and give no answer or bound on one."""

from collections.abc import Sequence

from evenhand.recommender.decision import Pick

_CROWD = 3
"""With fewer members, comparing two options would tell one member about the other."""
_TIE = 1e-6


def reasons_for(picks: Sequence[Pick], answering: int, taking_turns: bool) -> list[str]:
    """For the pick and then each runner-up. `answering` counts the members who gave an opinion."""
    if not picks:
        return []
    best, *others = picks
    if answering == 0:
        return ["Nobody gave an opinion, so this is only a guess."] * len(picks)
    if len(best.utilities) == 1:
        lead = "It suits you best."
    elif taking_turns:
        lead = "It suits the group best, counting more for whoever gave way before."
    else:
        lead = "The best balance of pleasing you all and leaving nobody out."
    if answering < _CROWD:
        return [lead, "The next best.", "The next best after that."][: len(picks)]
    if not best.estimated:
        lead += " Everyone had a say on it."
    return [lead, *(_against(best, other) for other in others)]


def _against(best: Pick, other: Pick) -> str:
    hedge = "Probably liked" if best.estimated or other.estimated else "Liked"
    ours, theirs = best.utilities.values(), other.utilities.values()
    overall, lowest = sum(theirs) - sum(ours), min(theirs) - min(ours)
    if overall < -_TIE:
        return f"{hedge} less overall."
    if lowest < -_TIE:
        more = "more" if overall > _TIE else "as much"
        return f"{hedge} {more} overall, but someone would enjoy it less."
    return "It was close."
