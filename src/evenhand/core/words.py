"""Counts and lists as a message says them."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(parts: Iterable[object], most: int = 12) -> str:
    """The first few, and how many more there are."""
    said = list(parts)
    more = f" and {len(said) - most:,} more" if len(said) > most else ""
    return ", ".join(map(str, said[:most])) + more


def joined(parts: Iterable[str], word: str = "and") -> str:
    """Such as "a, b and c"."""
    said = list(parts)
    return f"{', '.join(said[:-1])} {word} {said[-1]}" if len(said) > 1 else "".join(said)
