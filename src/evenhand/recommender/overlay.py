"""A ledger laid over a fitted model: the data and the preferences that an answer reads.

It is built in three layers, each kept until something under it changes:

1. `Base`: the model over today's catalogue.
2. `Overlay.data`: with today's people, limits and groups.
3. `Member`: one person's history, and what they have seen.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.errors import InputError
from evenhand.core.feedback import Feedback
from evenhand.core.ids import Vocabulary
from evenhand.ledger.ledger import Ledger
from evenhand.ledger.records import SEEN, WISH, WITHDRAWAL, Erased, Rating, Record
from evenhand.ledger.standings import past_of
from evenhand.ledger.state import State
from evenhand.preferences.utilities import Preferences
from evenhand.recommender import ledger_data
from evenhand.recommender.histories import history, known_part, reconcile, usable
from evenhand.recommender.new_items import scorer_for
from evenhand.recommender.origin import Held, Origin
from evenhand.recommender.recent_choices import GroupLog, RecentChoices
from evenhand.scorers import SCORERS
from evenhand.strategies.learned.strategy import carry_weights
from evenhand.strategies.sequential import Past

_Value = TypeVar("_Value")

_FEW_RATINGS = 4_096
_FEW_ITEMS = 50_000
_EVERY_RATING = 256
_MEMBERS_KEPT = 10_000
_GROUPS_KEPT = 256


@dataclass(frozen=True, repr=False)
class LedgerUsers(Vocabulary):
    """The fitted users, then those whom only the ledger knows, so that no fitted index moves.

    An erased person keeps their index, but is neither found nor listed.
    """

    fitted: Vocabulary = field(default_factory=Vocabulary)
    erased: Erased = field(default_factory=Erased)
    newcomers: Mapping[str, int] = field(default_factory=dict)

    def joined_by(self, names: Iterable[str]) -> "LedgerUsers":
        if not (new := [name for name in names if name not in self]):
            return self
        places = dict(zip(new, range(len(self), len(self) + len(new)), strict=True))
        ids = [*self.ids, *new]
        # Someone who returns after erasure must not be matched with their old rows by name.
        for old in self.fitted.find_all(new):
            if old >= 0:
                ids[old] = ""
        return replace(self, ids=tuple(ids), newcomers={**self.newcomers, **places})

    def find(self, name: str) -> int:
        user = self.fitted.find(name)
        return user if user >= 0 and name not in self.erased else self.newcomers.get(name, -1)

    def positions_of(self, other: Vocabulary) -> Ints:
        return self.find_all(other.ids)

    def __iter__(self) -> Iterator[str]:
        yield from (name for name in self.fitted if name not in self.erased)
        yield from self.newcomers


class Member(NamedTuple):
    record: Record
    history: Feedback | None = None
    """None if it is the fitted one."""
    marked: Sequence[Rating] = ()
    """Their entries that say that they have seen an item, or wish to."""
    chosen: Ints = np.empty(0, np.int32)
    """The index of each item in `record.chosen`, or -1."""
    seen: Ints = np.empty(0, np.int32)
    unusable_ratings: bool = False
    unusable_choices: bool = False


@dataclass(frozen=True, eq=False)
class Base:
    preferences: Preferences
    held: Held
    erased: Erased
    """Those who were erased after the fit."""
    members: dict[str, Member] = field(default_factory=dict)
    logs: dict[tuple[str, ...], GroupLog] = field(default_factory=dict)

    @classmethod
    def of(cls, fitted: Preferences, origin: Origin, ledger: Ledger, state: State) -> "Base":
        data, held = fitted.data, origin.held_of(state.head.ledger_id)
        erased = state.erased.other_than(held.erasures)
        if state.head.last_undo > held.revision and held.choices.any():
            undone = (held.choices > 0) & ~np.isin(held.choices, ledger.choice_ids())
            data = ledger_data.without_choices(data, undone)
            held = replace(held, choices=held.choices[~undone])
        if count := _ratings_to_fit(fitted, origin, state):
            # The ledger's own choices are left to be read as recent ones.
            whole = ledger_data.without_choices(data, held.choices > 0)
            whole = ledger_data.with_catalogue(
                ledger_data.without_erased(whole, erased), state.items
            )
            whole = ledger_data.with_ratings(whole, ledger.ratings(count), derive=False)
            with suppress(InputError):  # The scorer needs more than there is so far.
                scorer = SCORERS.parse(origin.scorer or fitted.scorer).fit(whole, origin.seed)
                return cls(Preferences.of(scorer), Held(), Erased())
        if state.last_item != held.last_item:
            kept = np.isin(data.choices.item, data.items.find_all(state.removed_items), invert=True)
            held = replace(held, choices=held.choices[kept]) if len(held.choices) else held
            data = ledger_data.with_catalogue(data, state.items)
        if data is fitted.data:
            return cls(fitted, held, erased)
        changed = Preferences.of(scorer_for(fitted.scorer, data))
        carry_weights(fitted, changed)
        return cls(changed, held, erased)

    def member(self, record: Record, user: int, removed: Mapping[str, object]) -> Member:
        """A record in this model's indices. Only what changed since the last time is redone."""
        old = self.members.get(record.name) or Member(Record(record.name))
        if old.record is record:
            return old
        data, new = self.preferences.data, old._replace(record=record)
        if record.ratings is not old.record.ratings:
            new = self._rated(new, user, removed)
        if record.chosen is not old.record.chosen:
            before = list(old.record.chosen)
            start = len(before) if before == list(islice(record.chosen, len(before))) else 0
            added = {item: data.items.find(item) for item in islice(record.chosen, start, None)}
            lacking = (i for i in added if added[i] < 0 and record.chosen[i] and i not in removed)
            new = new._replace(
                chosen=np.append(old.chosen[:start], np.fromiter(added.values(), np.int32)),
                unusable_choices=(start > 0 and old.unusable_choices) or any(lacking),
            )
        if new.chosen is not old.chosen or new.marked is not old.marked:
            marked = data.items.find_all(entry.item for entry in new.marked if entry.kind == SEEN)
            new = new._replace(seen=np.append(new.chosen[new.chosen >= 0], marked))
        return _kept(self.members, record.name, new, _MEMBERS_KEPT)

    def _rated(self, member: Member, user: int, removed: Mapping[str, object]) -> Member:
        data, entries, unusable = self.preferences.data, [], False
        for entry in member.record.ratings:
            if usable(data, entry) and known_part(data.contexts, entry.context) == entry.context:
                entries.append(entry)
            elif entry.kind != WITHDRAWAL and entry.item not in removed:
                unusable = True
        changes = reconcile(data, user, entries)
        marked = [entry for entry in changes.added if entry.kind in (SEEN, WISH)]
        rows = history(data, user, changes) if changes.dropped or changes.added else None
        return member._replace(history=rows, marked=marked, unusable_ratings=unusable)


@dataclass(frozen=True, eq=False)
class Overlay:
    """One model with one state of a ledger."""

    ledger: Ledger
    state: State
    base: Base
    users: LedgerUsers
    data: Dataset

    @classmethod
    def of(
        cls,
        fitted: Preferences,
        origin: Origin,
        ledger: Ledger,
        state: State,
        old: "Overlay | None",
    ) -> "Overlay":
        """The overlay at `state`, with all that still holds of an earlier one."""
        if old is None or _outdates_base(fitted, origin, old.state, state):
            base = Base.of(fitted, origin, ledger, state)
            known = base.preferences.data.users
            users = LedgerUsers(known.ids, known, base.erased).joined_by(state.people)
            return cls(ledger, state, base, users, _with_people(base, users, state))
        base, before = old.base, old.state
        if state.head.last_undo != before.head.last_undo:
            base = replace(base, logs={})
        users = old.users.joined_by(state.people[len(before.people) :])
        same = (
            users is old.users and state.limits is before.limits and state.groups is before.groups
        )
        data = old.data if same else _with_people(base, users, state)
        return cls(ledger, state, base, users, data)

    def preferences(self, names: Iterable[str]) -> Preferences:
        """The preferences of these people as they are now. Unknown names are passed over."""
        return self.seated(names)[0]

    def seated(self, names: Iterable[str]) -> tuple[Preferences, list[str]]:
        """`preferences`, with notices about entries that could not be counted."""
        users = {name: user for name in names if (user := self.users.find(name)) >= 0}
        records = self.ledger.records(users, self.state)
        members = {
            user: self.base.member(record, user, self.state.items)
            for record, user in zip(records, users.values(), strict=True)
            if record.revision
        }
        data, notices = self.data, []
        if wishes := [e for member in members.values() for e in member.marked if e.kind == WISH]:
            data = _replaced(data, wishes=ledger_data.with_marks(data, data.wishes, wishes))
        if any(each.unusable_ratings or each.unusable_choices for each in members.values()):
            notices.append("Some entries of the ledger do not fit this model's items or contexts.")
        seen = {user: member.seen for user, member in members.items()}
        preferences = replace(
            self.base.preferences,
            overlay=data,
            histories={user: m.history for user, m in members.items() if m.history is not None},
            recent=RecentChoices(seen, partial(self._recent_choices, tuple(sorted(users)))),
        )
        return preferences, notices

    def past(self, names: Iterable[str]) -> Past:
        """One seat for each name. Someone with no choices has a blank past."""
        return past_of(record.standing for record in self.ledger.records(names, self.state))

    def _recent_choices(self, names: tuple[str, ...]) -> Choices:
        base, revision = self.base, self.state.revision
        if (log := base.logs.get(names)) is None or log.revision > revision:
            users, held = self.users.find_all(names), base.held
            log = GroupLog.start(base.preferences.log, users, held.revision, held.choices)
        if log.revision < revision:
            new = self.ledger.attended(names, log.revision, self.state)
            log = _kept(base.logs, names, log.extended(self.data, new, revision), _GROUPS_KEPT)
        return log.choices


def _ratings_to_fit(fitted: Preferences, origin: Origin, state: State) -> int:
    """How many of the ledger's ratings to fit on the spot, or 0 to keep the model as it is.

    Folding in needs a model that has learned something, so a small one that knows less than its
    ledger is fitted again: at first after every rating, then each time that they grow by an eighth.
    The number depends on the ledger alone, so that replicas agree.
    """
    count, held = state.head.ratings, origin.held_of(state.head.ledger_id).ratings
    if count > _EVERY_RATING:
        step = 1 << (count.bit_length() - 4)
        count = min(count - count % step, _FEW_RATINGS)
    small = len(fitted.data.items) + len(state.items) <= _FEW_ITEMS
    return count if small and count - held > len(fitted.data.feedback) else 0


def _outdates_base(fitted: Preferences, origin: Origin, old: State, new: State) -> bool:
    if new.erased is not old.erased or new.items is not old.items or new.revision < old.revision:
        return True
    if new.head.last_undo != old.head.last_undo and origin.held.choices.any():
        return True
    return _ratings_to_fit(fitted, origin, old) != _ratings_to_fit(fitted, origin, new)


def _with_people(base: Base, users: LedgerUsers, state: State) -> Dataset:
    data, erased = base.preferences.data, base.erased
    if not (users.newcomers or erased or state.limits or state.groups):
        return data
    groups, limits = data.named_groups, data.limits
    if erased:
        groups = {name: tuple(m for m in them if m not in erased) for name, them in groups.items()}
        limits = {name: own for name, own in limits.items() if name not in erased}
    data = _replaced(
        data,
        named_groups={name: them for name, them in {**groups, **state.groups}.items() if them},
        limits={name: own for name, own in {**limits, **state.limits}.items() if own},
    )
    if users.newcomers or erased:
        known, added = base.preferences.data, len(users.newcomers)
        data = replace(data, users=users)
        vars(data).update(
            user_offsets=np.pad(known.user_offsets, (0, added), "edge"),
            is_member=np.pad(known.is_member, (0, added), constant_values=True),
            members=users if known.members is known.users else _members(known, users),
        )
    return data


def _members(data: Dataset, users: LedgerUsers) -> Vocabulary:
    return LedgerUsers(data.members.ids, data.members, users.erased).joined_by(users.newcomers)


def _replaced(data: Dataset, **changes: Any) -> Dataset:
    """A copy that keeps what was worked out from the users, items and feedback."""
    changed = replace(data, **changes)
    vars(changed).update(vars(data) | changes)
    return changed


def _kept(cache: dict[Any, _Value], key: object, value: _Value, most: int) -> _Value:
    if len(cache) >= most:
        cache.clear()
    cache[key] = value
    return value
