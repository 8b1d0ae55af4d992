"""What a ledger holds. Ids, items and contexts are text, so that they outlive a refit."""

import hashlib
import hmac
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias

from typing_extensions import TypedDict

from evenhand.core.errors import InputError, quoted
from evenhand.ledger.limits import LONGEST_ID, LONGEST_KEY

KEY_PREFIX = "ehp_"
"""How every personal key begins."""

SEEN, WISH, WITHDRAWAL = "seen", "wish", "withdrawal"
"""The kinds of `Rating` that have no value."""

Value: TypeAlias = str | int | float
Attributes: TypeAlias = dict[str, Value | list[Value]]


class ChoiceDict(TypedDict):
    """A recorded choice. `reported` names those whose satisfaction is their own word."""

    id: int
    members: list[str]
    item: str
    title: str | None
    context: dict[str, str]
    time: str
    satisfaction: dict[str, float | None]
    reported: list[str]


class BalancePoint(TypedDict):
    """A balance as it stood after one choice."""

    choice: int
    time: str
    balance: float


class BalanceDict(TypedDict):
    """A member's balance, which is positive if they have been giving way."""

    member: str
    balance: float
    choices: int
    satisfaction: float | None
    history: list[BalancePoint]


class ItemDict(TypedDict):
    """An item of the catalogue."""

    item: str
    title: str | None
    attributes: Attributes


class PersonDict(TypedDict):
    """A person, with the conditions that hold whenever they are in the group."""

    user: str
    limits: list[str]


@dataclass(frozen=True)
class Choice:
    """What a group chose, and how well it served each member.

    Attributes:
        item: The chosen item's id.
        context: The situation, as dimension to value.
        time: Whole seconds since 1970.
        timed: Whether the time was given, so that availability applied, or is that of recording.
        predicted: Each member's satisfaction from 0 to 1; None if no item was worth anything.
        reported: What members said themselves.
        id: The choice's number in the ledger.
        title: The item's title. It is not stored: a model supplies it.
    """

    item: str
    context: dict[str, str]
    time: int
    timed: bool
    predicted: dict[str, float | None]
    reported: dict[str, float] = field(default_factory=dict)
    id: int = 0
    title: str | None = field(default=None, compare=False)

    @property
    def members(self) -> list[str]:
        """The members' ids, sorted."""
        return sorted(self.predicted)

    @property
    def satisfaction(self) -> dict[str, float | None]:
        """Each member's own word if they gave it, and otherwise the prediction."""
        return {name: self.reported.get(name, self.predicted[name]) for name in self.members}

    def to_dict(self) -> ChoiceDict:
        """The choice as plain values.

        Returns:
            What `--json` prints and the service sends.
        """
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


class Rating(NamedTuple):
    """One entry of a person's feedback."""

    member: str
    item: str
    context: dict[str, str]
    time: int
    kind: str
    """The data's kind of feedback, which a model of another kind cannot use, or one above."""
    value: float = 0.0


class Standing(NamedTuple):
    """A person's running totals after one of their choices."""

    choices: int = 0
    counted: int = 0
    """The choices at which they could be compared with another member."""
    total: float = 0.0
    """Their satisfaction, summed over the counted choices."""
    last: float | None = None
    balance: float = 0.0

    @property
    def mean(self) -> float:
        return self.total / self.counted if self.counted else math.nan


@dataclass(frozen=True, eq=False)
class Record:
    """What an answer needs to know of one person. Its size does not grow with repeated choices."""

    name: str
    revision: int = 0
    """It holds every entry up to this revision."""
    standing: Standing = Standing()  # noqa: RUF009 (a tuple)
    chosen: Mapping[str, bool] = field(default_factory=dict)
    """Each item that their groups chose, and whether a model, not a room, recorded it."""
    ratings: tuple[Rating, ...] = ()
    """In the order of recording, replaced ones included."""


@dataclass(frozen=True, eq=False)
class Erased:
    """The erased people. Only salted hashes are kept: it can answer for an id, and list none."""

    salt: str = ""
    revisions: Mapping[str, int] = field(default_factory=dict)
    """Each id's hash, with the revision of its latest erasure."""

    def __contains__(self, name: object) -> bool:
        return bool(self.revisions) and salted_hash(self.salt, str(name)) in self.revisions

    def __bool__(self) -> bool:
        return bool(self.revisions)

    @property
    def tags(self) -> tuple[int, ...]:
        """A number for each erasure. Erasing an id again gives another."""
        return tuple(int(key[:10], 16) + at for key, at in self.revisions.items())

    def other_than(self, tags: Iterable[int]) -> "Erased":
        known, entries = set(tags), zip(self.tags, self.revisions.items(), strict=True)
        return Erased(self.salt, dict(entry for tag, entry in entries if tag not in known))


@dataclass(frozen=True)
class Retry:
    """What makes a write safe to repeat: the caller's key, and what was asked."""

    key: str
    request: object

    def __post_init__(self) -> None:
        if not isinstance(self.key, str) or not 0 < len(self.key) <= LONGEST_KEY:
            raise InputError(f"An idempotency key is text of 1 to {LONGEST_KEY} characters.", "key")

    def hashes(self, salt: str) -> tuple[str, str]:
        request = json.dumps(self.request, sort_keys=True)
        return salted_hash(salt, self.key), salted_hash(salt, request)


def in_force(entries: Iterable[Rating]) -> list[Rating]:
    """The entries that no later one replaces or withdraws, from those in order of recording.

    A rating replaces one of the same member, item and context, unless it is dated before it.
    """
    cells: dict[tuple[str, str], list[Rating]] = {}
    for entry in entries:
        held = cells.setdefault((entry.member, entry.item), [])
        if entry.kind == WITHDRAWAL:
            held[:] = [old for old in held if entry.context and old.context != entry.context]
            continue
        if entry.kind == "rating":
            same = [old for old in held if (old.kind, old.context) == ("rating", entry.context)]
            if any(old.time > entry.time for old in same):
                continue
            held[:] = [old for old in held if old not in same]
        held.append(entry)
    return [entry for held in cells.values() for entry in held]


def salted_hash(salt: str, text: str) -> str:
    return hmac.digest(salt.encode(), text.encode(errors="surrogatepass"), hashlib.sha256).hex()


def is_plain(text: str) -> bool:
    """Whether text lacks NUL and lone surrogates, which PostgreSQL and UTF-8 cannot hold."""
    return "\0" not in text and (text.isascii() or text.encode(errors="replace").decode() == text)


def storable(text: str) -> bool:
    """Whether every database can hold and index this text."""
    return 0 < len(text) <= LONGEST_ID and is_plain(text)


def check_storable(*texts: str) -> None:
    for text in texts:
        if not storable(text):
            raise InputError(
                f"A ledger cannot hold the id {quoted(text)}. "
                f"Use from 1 to {LONGEST_ID} characters of plain text."
            )


def written_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
