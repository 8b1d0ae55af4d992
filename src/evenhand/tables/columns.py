"""Which column plays which role, going by the usual spellings of headers."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.lazy import cached_property
from evenhand.core.words import some

_SUFFIXES = ("id", "", "name")
_TOTAL = re.compile(
    r"(grand|group|overall)?(totals?|sum|count|averages?|avg|mean|median)(points|scores?|votes|ratings?)?"
)

CHOSEN, EXACT, COMMON, WEAK = range(4)
"""How well a header suits a role: the user named it, it is the role's name, usual, or possible."""


@dataclass(frozen=True)
class Role:
    """The headers that a role goes by, as `key` spells them and with spaces between."""

    usual: str
    weak: str = ""
    """Headers that count only where no usual one is there."""
    is_id: bool = False
    """Whether a header may also end in "id" or "name"."""
    numeric: bool = False


@dataclass(frozen=True)
class Shape:
    """The roles in a kind of table. A need written "a|b" is met by either."""

    name: str
    needed: tuple[str, ...]
    optional: tuple[str, ...] = ()
    vocabulary: Mapping[str, Role] = field(default_factory=dict)
    also: Mapping[str, str] = field(default_factory=dict)
    """Further weak headers for a role, in this table only."""
    rivals: tuple[str, ...] = ()
    """Two roles of which only the better suited is read."""
    positional: tuple[str, ...] | None = None
    """The columns of a file that has "::" between its cells and no header row."""
    main: bool = False
    """Whether the `columns` setting names this table's roles without the table's name."""
    advice: str = ""
    """Ends the message about a missing column."""

    @property
    def roles(self) -> list[str]:
        return [role for either in (*self.needed, *self.optional) for role in either.split("|")]

    def role(self, name: str) -> Role:
        return self.vocabulary.get(name) or Role(name)


def key(header: str) -> str:
    """A header without case, punctuation, a unit in brackets or a type: "User ID" is "userid"."""
    return re.sub(
        r"[(\[][^(\[]*[)\]]\s*$|:(token|float)(_seq)?$|[\W_]", "", header[:200].casefold()
    )


def is_total(label: str) -> bool:
    """Whether a header, or the start of a row, is such as "Total points" or "Avg."."""
    titled = re.search(r"[(\[][^\d%]*[)\]]\s*$", label[:200])  # As is "Mean (Live)".
    return not titled and bool(_TOTAL.fullmatch(key(label)))


def listed(names: Sequence[str]) -> str:
    return some(map(quoted, names))


def named(header: str, among: Sequence[str]) -> str | None:
    """The column that a user means by a header, whatever its case."""
    wanted = header.strip().casefold()
    same = (name for name in among if name.casefold() == wanted)
    return header if header in among else next(same, None)


@dataclass(frozen=True)
class Wanted:
    """A shape, with what the user has said about its columns."""

    shape: Shape
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role to header, for this table. An empty header turns the role off."""
    hints: Mapping[str, str] = field(default_factory=dict)
    """The same, but meant for whichever tables have such a header."""
    reserved: Collection[str] = ()
    """Headers that play no role, such as contexts."""
    settable: bool = True
    """Whether the `columns` setting applies to this table."""

    def candidates(self, headers: Sequence[str]) -> dict[str, tuple[int, list[str]]]:
        """For each role that some header suits, how well, and the headers that suit it best."""
        found: dict[str, tuple[int, list[str]]] = {}
        said = {**self.hints, **self.columns}
        roles = [role for role in self.shape.roles if said.get(role) != ""]
        for role in roles:
            if role in said and (header := named(said[role], headers)):
                found[role] = (CHOSEN, [header])
        taken = {named(header, headers) for header in (*said.values(), *self.reserved)}
        free = {
            name: plain
            for name in headers
            if (plain := key(name)) in self._spellings and name not in taken and name[-1] != ":"
        }
        for fit in (EXACT, COMMON, WEAK):
            for role in roles:
                if not free or role in found or role in self.columns:
                    continue
                if suited := self._suited(role, fit, free):
                    found[role] = (fit, suited)
                    free = {name: free[name] for name in free if name not in suited}
        return found

    @cached_property
    def _spellings(self) -> set[str]:
        known = (f"{role.usual} {role.weak}" for role in map(self.shape.role, self.shape.roles))
        words = " ".join([*self.shape.roles, *known, *self.shape.also.values()])
        return {word + suffix for word in words.split() for suffix in _SUFFIXES}

    def _suited(self, role: str, fit: int, free: Mapping[str, str]) -> list[str]:
        def spelled(spelling: str) -> list[str]:
            return [name for name in free if free[name] == spelling]

        known = self.shape.role(role)
        if fit == EXACT:
            return spelled(role)
        if fit == WEAK:
            weak = f"{self.shape.also.get(role, '')} {known.weak}".split()
            return next(filter(None, map(spelled, weak)), [])
        # `movie_id` goes before `movie_name`, but `movie` and `channel` are rivals.
        suffixes = _SUFFIXES if known.is_id else ("",)
        return [
            name
            for stem in known.usual.split()
            for name in next(filter(None, (spelled(stem + suffix) for suffix in suffixes)), [])
        ]

    def lacking(self, found: Collection[str]) -> list[str]:
        return [need for need in self.shape.needed if not set(need.split("|")) & set(found)]

    def _remedy(self, role: str) -> str:
        if not self.settable:
            return f"Give it the header {role}."
        return f"Name it with {self._option(role)}, or by its number if there is no header row."

    def _option(self, role: str) -> str:
        return setting(
            "columns", {role if self.shape.main else f"{self.shape.name}.{role}": "HEADER"}
        )

    def roles(self, table: str, headers: Sequence[str]) -> dict[str, str]:
        """Role to header, or an error that says how to name the column."""
        found = self.candidates(headers)
        have = f"Its columns are {listed(headers)}."
        for role, header in self.columns.items():
            if header and role not in found:
                near = did_you_mean(header, headers)
                raise InputError(f"{table} has no column {quoted(header)} ({role}).{near} {have}")
        for need in self.lacking(found):
            raise InputError(
                f"{table} has no {need.replace('|', ' or ')} column. {have} "
                f"{self._remedy(need.split('|')[0])}{self.shape.advice}"
            )
        if len(both := [role for role in self.shape.rivals if role in found]) > 1:
            if found[both[0]][0] == found[both[1]][0]:
                columns = ", and ".join(f"{role}s, {listed(found[role][1])}" for role in both)
                options = " or ".join(map(self._option, both))
                raise InputError(f"{table} has both {columns}. Choose one with {options}.")
            del found[max(both, key=found.__getitem__)]
        for role, (_, rivals) in found.items():
            if len(rivals) > 1:
                raise InputError(
                    f"{table} has several columns that could be the {role}: {listed(rivals)}. "
                    + (f"Choose one with {self._option(role)}." if self.settable else "Keep one.")
                )
        return {role: found[role][1][0] for role in self.shape.roles if role in found}
