"""Members' utilities in a context, from a fitted scorer and whatever has changed since."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, offsets_of, owners_of
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.feedback import Feedback
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.core.panel import Panel
from evenhand.core.people import People
from evenhand.preferences.log import ChoiceLog
from evenhand.preferences.memo import NumberMemo, RowMemo, SharedMemo, split_unknown
from evenhand.scorers.base import Scorer, Situation
from evenhand.scorers.sparse import read_only

_WISH = 0.75
"""The least that an item on a watchlist is worth: a like."""

Backoff: TypeAlias = Literal["member", "group"]
UtilityRows: TypeAlias = tuple[Floats, Bools, Ints]
"""A table of utilities, which of them are known, and each person's row."""


@dataclass(frozen=True, eq=False)
class Preferences:
    scorer: Scorer
    log: ChoiceLog
    """The group choices in the fitted data."""
    numbers: NumberMemo
    rows: RowMemo
    shared: SharedMemo = field(default_factory=SharedMemo)
    backoff: Backoff = "member"
    histories: Mapping[int, Feedback] = field(default_factory=dict)
    """Whole histories that replace fitted ones. Indices past the data's users are guests."""
    recent: ChoiceLog = field(default_factory=lambda: ChoiceLog(Choices()))
    """Group choices made since the fit."""
    overlay: Dataset | None = None
    """The data as a ledger has changed it: more people after the fitted ones, other limits."""

    @classmethod
    def of(cls, scorer: Scorer) -> "Preferences":
        users, items = len(scorer.data.users), len(scorer.data.items)
        return cls(scorer, ChoiceLog(scorer.data.choices), NumberMemo(users), RowMemo(users, items))

    @property
    def data(self) -> Dataset:
        return self.overlay or self.scorer.data

    def with_histories(self, histories: Mapping[int, Feedback]) -> "Preferences":
        return replace(self, histories={**self.histories, **histories}) if histories else self

    def with_scorer(self, scorer: Scorer) -> "Preferences":
        """Swap the scorer. Cached utilities go, and what strategies have learned stays."""
        fresh = Preferences.of(scorer)
        return replace(self, scorer=scorer, numbers=fresh.numbers, rows=fresh.rows)

    def people(self, users: Ints) -> People:
        return People.of(self.scorer.data, users, self.histories)

    def situation(self, context: int) -> Situation:
        return Situation(context, shrink=self.backoff == "member")

    def group_contexts(self, groups: Groups) -> Ints:
        """Each group's context, or the universal one where the thesis's rule backs it off."""
        if self.backoff == "member":
            return groups.context
        asked = groups.context.repeat(groups.sizes)
        lacking = self.climb(groups.members, asked) != asked
        backs_off = np.logical_or.reduceat(lacking, groups.offsets[:-1])
        return np.where(backs_off, UNIVERSAL, groups.context)

    def contexts_used(self, groups: Groups) -> Ints:
        """The context that each seat's utilities come from."""
        if not np.count_nonzero(groups.context):
            return np.zeros(len(groups.members), dtype=np.int64)
        return self.scored_in(groups.members, self.group_contexts(groups).repeat(groups.sizes))

    def contexts_reached(self, groups: Groups) -> Ints:
        """The narrowest context with feedback of each seat's, which a decision reports."""
        return self.climb(groups.members, self.group_contexts(groups).repeat(groups.sizes))

    def scored_in(self, users: Ints, contexts: Ints) -> Ints:
        """The contexts in which to score users who are asked about in these."""
        if self.scorer.backs_off_per_item and self.backoff == "member":
            return contexts
        return self.climb(users, contexts)

    def climb(self, users: Ints, contexts: Ints) -> Ints:
        """Back off: widen each user's context until it covers some of their feedback."""
        used = np.zeros(len(users), dtype=np.int64)
        for context, seats in by_context(contexts):
            if context != UNIVERSAL:
                find = partial(self.climb_from, context)
                used[seats] = self.remembered(("climb", context), users[seats], find)
        return used

    def climb_from(self, context: int, users: Ints) -> Ints:
        return self.scorer.backed_off(self.people(users), context)

    def score(self, context: int, users: Ints) -> Floats:
        scores = self.scorer.score(self.people(users), self.situation(context))
        if self.data.wishes is not None:
            self._lift_wishes(scores, users)
        return scores

    def _lift_wishes(self, scores: Floats, users: Ints) -> None:
        """A wish beats any prediction: it is worth as much as the person's best new item."""
        place, item = self._marked("wishes", users)
        if len(place):
            new = self.unseen(users)
            best = np.fmax.reduce(scores, axis=1, where=new, initial=_WISH)
            place, item = place[new[place, item]], item[new[place, item]]
            scores[place, item] = best[place]

    def _marked(self, kind: Literal["seen", "wishes"], users: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `users` and an item that the data marks for them."""
        marks = getattr(self.data, kind)
        starts, stops = (marks.user.searchsorted(users, side) for side in ("left", "right"))
        offsets = offsets_of(stops - starts)
        place = owners_of(offsets)
        return place, marks.item[(starts - offsets[:-1])[place] + np.arange(len(place))]

    def utilities(self, users: Ints, contexts: Ints) -> UtilityRows:
        """Each user's utilities in their own, already backed-off, context."""
        return self.gather("utilities", users, contexts, self.score)

    def panel(self, groups: Groups, eligible: Bools) -> Panel:
        """The groups' utilities, with equal weights."""
        table, known, rows = self.utilities(groups.members, self.contexts_used(groups))
        return Panel(groups.offsets, rows, table, known, eligible, np.ones(len(rows)))

    def share_guessed(self, groups: Groups, eligible: Bools) -> Floats:
        """For each group, the share of its utilities for the eligible items that are guesses."""
        stated = np.empty(len(groups.members))
        for context, seats in by_context(self.contexts_used(groups)):
            marks = self.scorer.stated(self.people(groups.members[seats]), self.situation(context))
            if isinstance(marks, np.ndarray) and marks.shape[1] == eligible.shape[1]:
                among = eligible[groups.owners[seats]]
                stated[seats] = (marks & among).sum(axis=1) / np.maximum(among.sum(axis=1), 1)
            else:  # One answer for all, or a shortlist whose columns are not the catalogue's.
                stated[seats] = marks.mean(axis=1) if isinstance(marks, np.ndarray) else marks
        return np.asarray(1 - np.add.reduceat(stated, groups.offsets[:-1]) / groups.sizes)

    def gather(
        self, kind: Hashable, users: Ints, contexts: Ints, score: Callable[[int, Ints], Floats]
    ) -> UtilityRows:
        """Rows of `score(context, users)`, each computed once if the memo has room."""
        rows = np.full(len(users), -1, dtype=np.int32)
        fitted = self.unchanged(users)
        for context, seats in by_context(contexts) if self.rows.capacity else ():
            kept = seats if fitted.all() else seats[fitted[seats]]
            key = (kind, context, self.backoff)
            rows[kept] = self.rows.get(key, users.take(kept), partial(score, context))
        if (rows >= 0).all():
            return self.rows.table, self.rows.known, rows
        whole = kind == "utilities" and self.scorer.knows_all and (rows < 0).all()
        if whole and np.ptp(contexts) == 0:  # Nothing to merge or to mask, so nothing to copy.
            distinct, inverse = np.unique(users, return_inverse=True)
            table = score(int(contexts[0]), distinct)
            return table, np.ones(table.shape, dtype=np.bool_), inverse.astype(np.int32)
        table = np.empty((len(users), len(self.data.items)))
        known = np.empty(table.shape, dtype=np.bool_)
        held, lacking = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        start = len(held)
        table[:start], known[:start] = self.rows.table[rows[held]], self.rows.known[rows[held]]
        rows[held] = np.arange(start)
        for context, places in by_context(contexts[lacking]):
            distinct, inverse = np.unique(users[lacking[places]], return_inverse=True)
            stop = start + len(distinct)
            split_unknown(score(context, distinct), table[start:stop], known[start:stop])
            rows[lacking[places]], start = start + inverse, stop
        return table[:start], known[:start], rows

    def remembered(self, key: Hashable, users: Ints, compute: Callable[[Ints], Ints]) -> Ints:
        """`compute(users)`, from the memo for those whose history is the fitted one."""
        fitted = self.unchanged(users)
        if fitted.all():
            return self.numbers.get(key, users, compute)
        numbers = np.empty(len(users), dtype=np.int64)
        numbers[fitted] = self.numbers.get(key, users[fitted], compute)
        numbers[~fitted] = compute(users[~fitted])
        return numbers

    def unchanged(self, users: Ints) -> Bools:
        """Whose history is still the fitted one, so that cached results hold."""
        fitted = users < len(self.scorer.data.users)
        return fitted & ~np.isin(users, self._changed) if self.histories else fitted

    def clear_seen(self, marks: Bools, users: Ints, rows: Ints) -> None:
        """In each user's row, clear the items that they rated, saw or chose with a group."""
        starts, stops, history = self.people(users).stored()
        _clear(marks, rows, *map(read_only, (starts, stops, history.item)))
        if self.data.seen is not None:
            place, item = self._marked("seen", users)
            marks[rows[place], item] = False
        for log in (self.log, self.recent):
            place, item = log.chosen_items(users)
            if len(place):
                marks[rows[place], item] = False

    def unseen(self, users: Ints) -> Bools:
        """Users x items."""
        marks = np.ones((len(users), len(self.data.items)), dtype=np.bool_)
        self.clear_seen(marks, users, np.arange(len(users), dtype=np.int32))
        return marks

    @cached_property
    def _changed(self) -> Ints:
        return np.array(list(self.histories), dtype=np.int32)


@lean_kernel
def _clear(marks: Bools, rows: Ints, starts: Ints, stops: Ints, items: Ints) -> None:
    for person, row in enumerate(rows):
        own = marks[row]
        for item in items[starts[person] : stops[person]]:
            own[item] = False


def by_context(contexts: Ints) -> Iterator[tuple[int, Ints]]:
    """Each distinct context, with the places that hold it."""
    places = np.arange(len(contexts))
    while len(places):
        if (same := contexts == contexts[0]).all():
            yield int(contexts[0]), places
            return
        yield int(contexts[0]), places[same]
        places, contexts = places[~same], contexts[~same]
