"""What a ledger holds. Ids, items and contexts are text, so that they outlive a refit."""

import hashlib
import hmac
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np

from evenhand.core.arrays import Floats, offsets_of
from evenhand.core.errors import InputError, quoted
from evenhand.core.lazy import cached_property
from evenhand.strategies.sequential import Past, given_way, running_balance

LONGEST_ID = 500
HISTORY_POINTS = 100
_DECIMALS = 9


@dataclass(frozen=True)
class Choice:
    item: str
    context: dict[str, str]
    time: int
    """Whole seconds since 1970, which any table can carry exactly."""
    timed: bool
    """Whether the time was given, so that availability applied, or is that of the recording."""
    predicted: dict[str, float | None]
    """Each member's satisfaction at the time; None if no item was worth anything to them."""
    reported: dict[str, float] = field(default_factory=dict)
    """What members said themselves."""
    id: int = 0
    title: str | None = field(default=None, compare=False)
    """Not stored: a model supplies it."""

    @property
    def members(self) -> list[str]:
        return sorted(self.predicted)

    @property
    def satisfaction(self) -> dict[str, float | None]:
        """A member's own word goes before the prediction."""
        return {name: self.reported.get(name, self.predicted[name]) for name in self.members}

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "members": self.members,
            "item": self.item,
            "title": self.title,
            "context": self.context,
            "time": written_time(self.time),
            "satisfaction": self.satisfaction,
            "reported": sorted(self.reported),
        }


@dataclass(frozen=True)
class Rating:
    member: str
    item: str
    context: dict[str, str]
    time: int
    kind: str
    """Rating, amount or count: a model of another kind cannot use it."""
    value: float


@dataclass(frozen=True, eq=False)
class Record:
    """Everything about one person, in the order in which it was recorded."""

    name: str
    choices: list[Choice] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.choices or self.ratings)

    @cached_property
    def past(self) -> Past:
        return Past.of(*self._columns)

    def standing(self, points: int = HISTORY_POINTS) -> dict[str, Any]:
        """The balance now, and after each of the last `points` choices."""
        balances, mean = running_balance(self._columns[1])[:, 0], self.past.mean[0]
        return {
            "member": self.name,
            "balance": _number(self.past.balance[0]),
            "choices": len(self.choices),
            "satisfaction": None if np.isnan(mean) else _number(mean),
            "history": [
                {"choice": choice.id, "time": written_time(choice.time), "balance": _number(after)}
                for choice, after in zip(self.choices[-points:], balances[-points:], strict=True)
            ],
        }

    @cached_property
    def _columns(self) -> tuple[Floats, Floats]:
        """This person's satisfaction at each choice, and how far below the group's it was."""
        if not self.choices:
            return np.empty((0, 1)), np.empty((0, 1))
        tables = [choice.satisfaction for choice in self.choices]
        everyone = np.array([share for table in tables for share in table.values()], np.float64)
        own = np.array([name == self.name for table in tables for name in table])
        given = given_way(everyone, offsets_of([len(table) for table in tables]))
        return everyone[own, None], given[own, None]


@dataclass(frozen=True)
class Erased:
    """The erased people. Only salted hashes are kept: it can answer for an id, and list none."""

    salt: str = ""
    marks: frozenset[str] = frozenset()

    def __contains__(self, name: object) -> bool:
        return bool(self.marks) and mark(self.salt, str(name)) in self.marks


def mark(salt: str, text: str) -> str:
    return hmac.new(salt.encode(), text.encode(errors="surrogatepass"), hashlib.sha256).hexdigest()


def storable(text: str) -> bool:
    """Whether every database can hold and index this text."""
    awkward = any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text)
    return 0 < len(text) <= LONGEST_ID and not awkward


def check_storable(*texts: str) -> None:
    for text in texts:
        if not storable(text):
            raise InputError(
                f"A ledger cannot hold the id {quoted(text)}. "
                f"Use from 1 to {LONGEST_ID} characters of plain text."
            )


def written_time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def _number(value: float) -> float:
    return round(float(value), _DECIMALS) + 0.0
