"""The choices that a ledger has recorded since the fit, in the indices of one model."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evenhand.core.arrays import Ints, distinct
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.core.merging import joined_choices
from evenhand.ledger.records import Choice
from evenhand.preferences.log import ChoiceLog
from evenhand.recommender.histories import known_part
from evenhand.recommender.ledger_data import copies_of

_NO_ITEMS = np.empty(0, np.int32)


class RecentChoices(ChoiceLog):
    """What was seen is at hand. The choices themselves are read only if a strategy asks."""

    _items: Mapping[int, Ints]
    _read: Callable[[], Choices]

    def __init__(self, items: Mapping[int, Ints], read: Callable[[], Choices]) -> None:
        vars(self).update(_items=items, _read=read)

    @cached_property
    def choices(self) -> Choices:
        return self._read()

    def chosen_items(self, users: Ints) -> tuple[Ints, Ints]:
        own = [self._items.get(user, _NO_ITEMS) for user in users.tolist()]
        place = np.arange(len(own), dtype=np.int32).repeat([len(items) for items in own])
        return place, np.concatenate([_NO_ITEMS, *own])

    def __reduce__(self) -> tuple[object, ...]:
        """Another process has no connection to the ledger, so it gets the choices."""
        return RecentChoices, (self._items, None), {"choices": self.choices}


@dataclass(frozen=True, eq=False)
class GroupLog:
    """The choices that any of some people were part of, up to a revision."""

    revision: int
    unmatched: Ints
    """Their rows of the data's own log that no entry has matched yet.

    An entry that was exported into the data is found there, and so counts once.
    """
    choices: Choices = field(default_factory=Choices)

    @classmethod
    def start(cls, log: ChoiceLog, users: Ints, revision: int, held: Ints) -> "GroupLog":
        """Before any entry after `revision`. `held` has the ledger's id of each fitted choice."""
        rows = distinct(log.attended(users)[1])
        return cls(revision, rows[held[rows] == 0] if len(held) else rows)

    def extended(self, data: Dataset, new: Sequence[Choice], revision: int) -> "GroupLog":
        members, items, contexts, times = [], [], [], []
        names = {name for choice in new for name in choice.predicted}
        users = {name: data.users.find(name) for name in names}
        copies = copies_of(new, data, self.unmatched)
        for choice, copy in zip(new, copies, strict=True):
            item = data.items.find(choice.item)
            present = sorted(users[name] for name in choice.predicted if users[name] >= 0)
            if copy < 0 and item >= 0 and present:
                members.append(present)
                items.append(item)
                contexts.append(data.contexts.encode(known_part(data.contexts, choice.context)))
                times.append(choice.time if choice.timed else math.nan)
        unmatched = self.unmatched[np.isin(self.unmatched, copies, invert=True)]
        groups, unrated = Groups.of(members, contexts, times), np.full(len(items), math.nan)
        added = Choices(groups, np.array(items, np.int32), unrated, np.isnan(unrated))
        return GroupLog(revision, unmatched, joined_choices([self.choices, added]))
