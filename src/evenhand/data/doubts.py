"""Items that were left unmatched although they resemble others."""

from collections.abc import Sequence
from typing import NamedTuple

from evenhand.core.errors import quoted
from evenhand.core.words import counted, some


class Doubt(NamedTuple):
    title: str
    candidates: tuple[str, ...]

    def __str__(self) -> str:
        return f"{quoted(self.title)} could be {' or '.join(map(quoted, self.candidates[:5]))}"


def doubt_notices(doubts: Sequence[Doubt]) -> list[str]:
    """One notice for them all, if there are any."""
    if not doubts:
        return []
    first = some((quoted(doubt.title) for doubt in doubts), 3)
    return [
        f"Left {counted(len(doubts), 'doubtful title')} unmatched: {first}. "
        "`evenhand check` lists what each could be."
    ]
