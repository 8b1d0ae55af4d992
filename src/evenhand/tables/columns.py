"""Which column plays which role, going by the usual spellings of headers."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.lazy import cached_property
from evenhand.core.words import some

USUAL = {
    "user": "user uid viewer person member customer listener student reviewer respondent "
    "participant rater account profile panelist panellist",
    "item": "item iid movie film channel artist product song track book restaurant recipe dish "
    "programme program show game place venue business asin isbn",
    "rating": "rating ratings score stars star grade vote overall overallrating",
    "amount": "amount duration minutes mins seconds hours plays playcount listens count views "
    "quantity watchtime minuteswatched minswatched",
    "timestamp": "timestamp datetime ts ratedat watchedat viewedat playedat createdat unixtime",
    "session": "session",
    "members": "members users people viewers participants",
    "group": "group gid household team family",
    "title": "title movietitle itemtitle",
    "tag": "tag tags keyword keywords",
    "start": "start starts starttime startdate from begin availablefrom",
    "end": "end ends endtime enddate to until stop availableuntil",
    "feature": "feature aspect criterion",
    "sentiment": "sentiment polarity",
    "candidates": "candidates negatives",
    "prediction": "prediction predicted predictedrating pred estimate est",
}
_WEAK = {
    "user": "name who yourname",
    "item": "title",
    "amount": "weight",
    "timestamp": "date at when start starttime startedat time",
    "title": "name",
}
_IDS = ("user", "item", "group", "session")
_SUFFIXES = ("id", "", "name")
_SURVEY = " A survey needs a row for each person, and two or more columns of numbers."
_TOTAL = re.compile(
    r"(grand|group|overall)?(totals?|sum|averages?|avg|mean|median)(points|scores?|votes|ratings?)?"
)

NUMERIC = ("rating", "amount", "timestamp", "start", "end", "sentiment", "prediction")
CHOSEN, EXACT, COMMON, WEAK = range(4)


@dataclass(frozen=True)
class Shape:
    """The roles in a kind of table. "members|group" needs at least one of the two."""

    name: str
    needed: tuple[str, ...]
    optional: tuple[str, ...] = ()
    also: Mapping[str, str] = field(default_factory=dict)
    """Further headers for a role, with spaces between, that count when no usual one is there."""

    @property
    def roles(self) -> list[str]:
        return [role for either in (*self.needed, *self.optional) for role in either.split("|")]


FEEDBACK = Shape("feedback", ("user", "item"), ("rating", "amount", "timestamp", "session"))
CHOICES = Shape("choices", ("item", "members|group"), ("rating", "timestamp", "candidates"))
SHAPES = {
    shape.name: shape
    for shape in (
        FEEDBACK,
        CHOICES,
        Shape("groups", ("group", "user|members")),
        Shape("users", ("user",), also={"user": "id"}),
        Shape("items", ("item",), ("title",), also={"item": "id name"}),
        Shape("tags", ("item", "tag")),
        Shape("availability", ("item", "start", "end")),
        Shape("opinions", ("user", "item", "feature", "sentiment"), also={"sentiment": "score"}),
    )
}


def key(header: str) -> str:
    """A header without case, punctuation or a unit in brackets: "User ID" is "userid"."""
    return re.sub(r"[(\[][^(\[]*[)\]]\s*$|[\W_]", "", header[:200].casefold())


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
    """Whether --column applies to this table."""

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
        words = " ".join(
            [*self.shape.roles, *USUAL.values(), *_WEAK.values(), *self.shape.also.values()]
        )
        return {word + suffix for word in words.split() for suffix in _SUFFIXES}

    def _suited(self, role: str, fit: int, free: Mapping[str, str]) -> list[str]:
        def spelled(spelling: str) -> list[str]:
            return [name for name in free if free[name] == spelling]

        if fit == EXACT:
            return spelled(role)
        if fit == WEAK:
            weak = f"{self.shape.also.get(role, '')} {_WEAK.get(role, '')}".split()
            return next(filter(None, map(spelled, weak)), [])
        # `movie_id` goes before `movie_name`, but `movie` and `channel` are rivals.
        suffixes = _SUFFIXES if role in _IDS else ("",)
        return [
            name
            for stem in USUAL.get(role, role).split()
            for name in next(filter(None, (spelled(stem + suffix) for suffix in suffixes)), [])
        ]

    def lacking(self, found: Collection[str]) -> list[str]:
        return [need for need in self.shape.needed if not set(need.split("|")) & set(found)]

    def _remedy(self, role: str) -> str:
        if not self.settable:
            return f"Give it the header {role}."
        return f"Name it with {self._option(role)}, or by its number if there is no header row."

    def _option(self, role: str) -> str:
        return f"--column {'' if self.shape is FEEDBACK else f'{self.shape.name}.'}{role}=HEADER"

    def roles(self, table: str, headers: Sequence[str]) -> dict[str, str]:
        """Role to header, or an error that says how to name the column."""
        found = self.candidates(headers)
        have = f"Its columns are {listed(headers)}."
        for role, header in self.columns.items():
            if header and role not in found:
                near = did_you_mean(header, headers)
                raise InputError(f"{table} has no column {quoted(header)} ({role}).{near} {have}")
        for need in self.lacking(found):
            survey = _SURVEY * (self.shape is FEEDBACK)
            raise InputError(
                f"{table} has no {need.replace('|', ' or ')} column. {have} "
                f"{self._remedy(need.split('|')[0])}{survey}"
            )
        if "rating" in found and "amount" in found:
            (rated, ratings), (summed, amounts) = found["rating"], found["amount"]
            if rated == summed:
                raise InputError(
                    f"{table} has both ratings, {listed(ratings)}, and amounts, {listed(amounts)}. "
                    "Choose one with --column rating=HEADER or --column amount=HEADER."
                )
            del found["amount" if rated < summed else "rating"]
        for role, (_, rivals) in found.items():
            if len(rivals) > 1:
                raise InputError(
                    f"{table} has several columns that could be the {role}: {listed(rivals)}. "
                    + (f"Choose one with {self._option(role)}." if self.settable else "Keep one.")
                )
        return {role: found[role][1][0] for role in self.shape.roles if role in found}
