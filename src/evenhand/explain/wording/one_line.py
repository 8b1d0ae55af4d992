"""The short reasons that stand beside a list."""

import math

from evenhand.explain.wording.phrases import (
    MOST_NAMED,
    among,
    count,
    exactly,
    opening,
    ordinal,
    people,
    person,
    verb,
)

HAD_LEAST = ", who had got least so far."


def no_evidence(popular: bool) -> str:
    order = "popularity, then by id" if popular else "id"
    return f"Nothing known of the group tells it from the others, so it is placed by {order}."


def unanimous(joint: bool) -> str:
    return "No one ranks anything higher." if joint else "Everyone's first choice."


def never_below(rank: int, far_behind: list[str], members: int) -> str:
    though = f", though it is far behind the favourite of {among(far_behind, members)}"
    return f"No one ranks it below {ordinal(rank)}{though if far_behind else ''}."


def choice(rank: int, joint: bool, names: list[str], also: str = "") -> str:
    return f"{_choice(rank, joint)} for {people(names)}{also}."


def catching_up(rank: int, joint: bool, name: str) -> str:
    return f"{_choice(rank, joint)} for {person(name)}{HAD_LEAST}"


def turn(name: str) -> str:
    return f"The best that was left for {person(name)}, whose turn it was."


def counting_more(names: list[str], gave_way: bool) -> str:
    if not names and gave_way:
        return "Whoever has been giving way counts more this time."
    who = f"{people(names)} {verb(names, 'counts', 'count')}" if names else "some count"
    why = "having given way" if gave_way else "to even out earlier choices"
    return f"This time {who} more, {why}."


def rated_at_least(rating: float) -> str:
    return f"{opening(_at_least(rating))}."


def in_top_of(size: int, names: list[str], members: int, also: str) -> str:
    who = people(names) if len(names) <= MOST_NAMED else f"{len(names)} of the {members} members"
    return f"In the {top(size)} for {who}{also}."


def for_all(shared: str) -> str:
    return f"In everyone's {shared}."


def also(shared: str | None, floor: float | None) -> str:
    """What to add about the whole group to a reason that names only some of it."""
    if floor is not None:
        return f", and {_at_least(floor)}"
    return f", and in everyone's {shared}" if shared else ""


def top(size: int) -> str:
    return f"top {count(size)}"


def top_share(percent: int) -> str:
    return {25: "top quarter", 50: "top half"}.get(percent, f"top {percent}%")


def _choice(rank: int, joint: bool) -> str:
    return opening(f"{'joint ' * joint}{ordinal(rank)} choice")


def _at_least(rating: float) -> str:
    return f"everyone gives it at least {exactly(math.floor(rating * 10 + 1e-6) / 10)}"
