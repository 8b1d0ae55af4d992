"""Names, numbers and lists as a sentence says them. An id is never respelled."""

from collections.abc import Iterable, Mapping
from typing import Any

from evenhand.core.words import joined

_ORDINALS = (
    *("first", "second", "third", "fourth", "fifth"),
    *("sixth", "seventh", "eighth", "ninth", "tenth"),
)
_COUNTS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
MOST_NAMED = 4


def person(name: str) -> str:
    return f"user {name}" if name.isdigit() else name


def people(names: list[str]) -> str:
    if len(names) > 1 and all(name.isdigit() for name in names):
        return f"users {series(names)}"
    return series(map(person, names))


def among(names: list[str], members: int) -> str:
    """Some of a group of so many members, or all of it."""
    return "every member" if len(names) == members > 1 else people(names)


def series(parts: Iterable[str], word: str = "and", most: int = MOST_NAMED) -> str:
    said = list(parts)
    if len(said) > most + 1:
        said = [*said[:most], f"{len(said) - most} more"]
    return joined(said, word)


def figures(parts: Iterable[str]) -> str:
    """Members with their numbers. Each will look for their own, so more are named than usual."""
    return series(parts, most=7)


def title(item: Mapping[str, Any]) -> str:
    return quote(item["title"] or item["item"])


def quote(label: str) -> str:
    return f"“{label}”"


def ordinal(rank: int) -> str:
    if rank <= len(_ORDINALS):
        return _ORDINALS[rank - 1]
    ending = (
        "th" if rank % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    )
    return f"{rank:,}{ending}"


def count(amount: int) -> str:
    return _COUNTS[amount] if amount < len(_COUNTS) else f"{amount:,}"


def counted(amount: int, one: str, many: str = "") -> str:
    return f"{count(amount)} {one if amount == 1 else many or one + 's'}"


def verb(subjects: list[Any], one: str, many: str) -> str:
    return one if len(subjects) == 1 else many


def figure(value: float) -> str:
    """Two decimals, or two significant digits of a small value."""
    if 0 < abs(value) < 0.1:
        return exactly(float(f"{value:.2g}"))
    return exactly(round(value, 2))


def exactly(value: float) -> str:
    return f"{value + 0.0:,.9f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    """Never rounded to all or to nothing."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def opening(words: str) -> str:
    """For our own words only: a user's id keeps its case."""
    return words[:1].upper() + words[1:]
