"""A room and its members, as they are stored. Each request loads its own copy."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any, Literal

from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id
from evenhand.ledger.errors import ConflictError

Answer = int | Literal["skip", "veto"]
Attributes = dict[str, Any]

_REORDERING = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
# Unicode calls these letters or symbols, but they draw nothing.
_BLANKS = set("\u115f\u1160\u2800\u3164\uffa0\u034f\ufe0e\ufe0f")


@dataclass
class Setup:
    """What a room is opened with."""

    title: str = ""
    options: dict[str, Attributes] | None = None
    """None for a room over the catalogue."""
    query: dict[str, Any] = field(default_factory=dict)
    """Fields of a question, such as `where`. All of `limits` are under the name "anyone"."""
    questions: int = 10

    @property
    def has_facts(self) -> bool:
        """Whether any typed option has attributes, which conditions can name."""
        return any((self.options or {}).values())


@dataclass
class MemberRecord:
    seat: int
    key_hash: str
    person: str | None
    """The id of someone who joined with a personal key."""
    name: str
    balance: float = 0.0
    limits: list[str] = field(default_factory=list)
    """Those given on joining. Like answers, they are shown to nobody else."""
    answers: dict[str, Answer] = field(default_factory=dict)
    """Oldest first."""
    waiting: list[str] = field(default_factory=list)
    """The question that is being asked, then any that an undo put back behind it."""
    changes: int = 0
    options_added: int = 0
    satisfaction: dict[str, float | None] = field(default_factory=dict)
    """With each item of the result. It is worked out on closing, and shown to nobody."""
    kept: bool = False
    """Whether they added their answers to their history."""

    @property
    def engine_name(self) -> str:
        """A guest goes by their seat, so that no name that they type is mistaken for a person."""
        return self.person or f"|{self.seat}"


@dataclass
class RoomRecord:
    id: str
    series: str
    host_hash: str
    owner: str | None
    expires: int
    setup: Setup
    request: str
    """A hash of the setup as it was sent, by which a retry is told from another request."""
    seed: int
    revision: int = 0
    members: list[MemberRecord] = field(default_factory=list)
    seats_given: int = 0
    joins: list[float] = field(default_factory=list)
    """When people joined during the last minute."""
    added: dict[str, bool] = field(default_factory=dict)
    """Each added option, and whether it is an item of the catalogue."""
    vetoes: int | None = None
    """For each member. It is fixed on opening, so that a shrinking catalogue voids no veto."""
    settled: bool = False
    result: list[Any] | None = None
    """The pick and its runners-up, as every phone shows them."""
    chosen: str | None = None
    ledger_choice: int | None = None
    next: str | None = None

    @property
    def closed(self) -> bool:
        return self.result is not None

    @property
    def listed(self) -> list[str]:
        """The options that were typed or added, unlike those that the catalogue brings."""
        return [*(self.setup.options or ()), *self.added]

    def check_open(self) -> None:
        if self.closed:
            raise ConflictError("This room has closed, and cannot be changed or reopened.")

    def member_with(self, key_hash: str | None) -> MemberRecord | None:
        return next((member for member in self.members if member.key_hash == key_hash), None)

    def admits(self, key_hash: str | None) -> bool:
        return key_hash == self.host_hash or self.member_with(key_hash) is not None


def look(text: str) -> str:
    """What two texts share if they read the same: no case, spacing or invisible characters."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    drawn = (c for c in folded if unicodedata.category(c) != "Cf" and c not in _BLANKS)
    return " ".join("".join(drawn).split())


def one_line(text: str, what: str, longest: int) -> str:
    """A name or a title without the spaces around it, if it is fit to show on every phone."""
    text = as_id(text)
    if len(text) > longest:
        raise InputError(f"{what} has at most {longest} characters, unlike {quoted(text)}.")
    if any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in _REORDERING for c in text):
        raise InputError(f"{what} is one line of plain text, unlike {quoted(text)}.")
    if not look(text):
        raise InputError(f"{what} cannot be blank.")
    return text
