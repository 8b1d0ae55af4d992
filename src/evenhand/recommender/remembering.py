"""A model with a ledger: it records what groups choose, and its answers follow."""

import math
import numbers
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evenhand.core import calendar
from evenhand.core.calendar import Moment
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, blaming, quoted, setting
from evenhand.core.ids import as_id
from evenhand.engine import resolve
from evenhand.engine.case import Case
from evenhand.engine.item_names import find_item, reject_typos
from evenhand.engine.notices import notices_of
from evenhand.engine.query import LIST_FIELDS, Id, Query, listed_ids, takes_query
from evenhand.ledger.limits import MOST_HISTORY
from evenhand.ledger.records import SEEN, WISH, WITHDRAWAL, BalanceDict, Choice, Rating, Retry
from evenhand.recommender.decision import Decision
from evenhand.recommender.directory import Directory, known_person, new_or_known
from evenhand.recommender.overlay import Overlay
from evenhand.recommender.personal_data import RatingDict, ratings_of
from evenhand.recommender.turns import Turn, take_turns
from evenhand.strategies.sequential import Past

_YEARS = (1900, 3000)
_CLOCK_SKEW = 86_400
"""A timestamp up to this many seconds ahead is taken for now, from a clock that is wrong."""


@dataclass(frozen=True, eq=False, repr=False)
class Remembering(Directory):
    """A model with a ledger. `Model.remembering` makes one.

    Every call sees every write that was acknowledged before it, in any process. A call raises
    `LedgerUnavailableError` if the database does not answer.

    Attributes:
        ledger: The `Ledger`.

    Examples:
        >>> import evenhand as eh, tempfile
        >>> with tempfile.TemporaryDirectory() as folder, eh.Ledger(f"{folder}/home.db") as ledger:
        ...     home = eh.fit(eh.sample()).remembering(ledger)
        ...     home.choose(["ana", "bo"], "Cup Final").id
        ...     [standing["choices"] for standing in home.balance(["ana", "cy"])]
        1
        [1, 0]
    """

    def decide(self, query: Query) -> Decision:
        """Answer a query, counting everything in the ledger. Nothing is written.

        Args:
            query: The question.

        Returns:
            The list, in which whoever has been giving way counts for more.

        Raises:
            InputError: A member, a context or a setting is unknown or wrong.
        """
        case, notices, past = self.seat(query)
        case, overruled, turn = take_turns(case, past)
        return answered(case, [*notices, *overruled], turn, query.k)

    def seat(self, query: Query) -> tuple[Case, list[str], Past]:
        """Put a query in the engine's terms, without deciding. A room starts from this.

        Args:
            query: The question.

        Returns:
            The case, notices on how it was understood, and the members' past.

        Raises:
            InputError: A member, a context or a setting is unknown or wrong.
        """
        return seated(self._overlay(), query)

    @takes_query(*LIST_FIELDS)
    def choose(
        self,
        members: Iterable[Id],
        item: Id,
        *,
        key: str | None = None,
        repeat: bool = True,
        satisfaction: Mapping[Any, float] | None = None,
        **query: Any,
    ) -> Choice:
        """Record what a group chose. Nothing about a guest is recorded.

        Each member's satisfaction is the item's utility over that of their best eligible item, so
        pass the conditions that the group chose under.

        Args:
            members: Who chose.
            item: What they chose, by id or title.
            key: Makes a retry safe: a repeat with the same key returns the first record.
            repeat: If false, refuse the same item for the same people within 10 minutes.
            satisfaction: From 0 to 1 by member, in place of the model's estimate.
            {query}

        Returns:
            The choice as recorded.

        Raises:
            InputError: A member, the item or a condition is unknown or wrong.
            ConflictError: The key belongs to another request, or this is a refused repeat.
        """
        asked = Query(members, **query)
        question = {n: value for n, value in asked.to_dict().items() if n not in LIST_FIELDS}
        named, visitors = question.pop("members"), question.pop("guests") or {}
        # Keys never expire, so this must spell a request as every earlier release did.
        question |= {"veto": question["veto"] or None, "satisfaction": satisfaction}
        retry = _retry(key, sorted({*named, *visitors}), as_id(item), visitors, question)
        now = self._overlay()
        data = now.data
        if earlier := self.ledger.receipt(retry):
            return _titled(data, self.ledger.choice(earlier))
        # What the members missed is judged against the shortlist, and is recorded for good.
        reject_typos(data, question["only"] or [], "shortlist")
        case, chosen = seated(now, asked)[0], find_item(data, item)
        shares = {n: share for n, share in _satisfaction(case, chosen).items() if n not in visitors}
        if not shares:
            raise InputError("Guests are not remembered, so name at least one member.", "members")
        shares |= _stated(satisfaction or {}, shares)
        groups = case.batch.groups
        where, when = data.contexts.decode(groups.context[0]), _second(groups.time[0], "at")
        choice = Choice(data.items[chosen], where, when, asked.at is not None, shares)
        self._link()
        number = self.ledger.add_choice(choice, now.state, retry, repeat)
        return _titled(data, self.ledger.choice(number) if retry else replace(choice, id=number))

    def choices(
        self, member: Id | None = None, *, before: int | None = None, limit: int | None = None
    ) -> list[Choice]:
        """List recorded choices.

        Args:
            member: Only those that this person was part of.
            before: Only those with a lower id.
            limit: At most this many.

        Returns:
            The choices with their titles, newest first.
        """
        data, name = self.data, None if member is None else as_id(member)
        return [_titled(data, c) for c in self.ledger.choices(name, before=before, limit=limit)]

    def undo(self, choice: int) -> Choice:
        """Take back a choice that was recorded by mistake.

        Args:
            choice: Its id.

        Returns:
            The choice that was removed.

        Raises:
            NotFoundError: There is no such choice.
        """
        return _titled(self.data, self.ledger.undo(choice))

    def report(
        self, choice: int, member: Id, satisfaction: float, *, key: str | None = None
    ) -> Choice:
        """Record how satisfied a member says they were, in place of the prediction.

        Args:
            choice: The choice's id.
            member: Who speaks.
            satisfaction: From 0 to 1.
            key: Makes a retry safe.

        Returns:
            The choice as it now stands.

        Raises:
            NotFoundError: There is no such choice, or the member was not part of it.
        """
        retry = _retry(key, "report", choice, member, satisfaction)
        return _titled(self.data, self.ledger.report(choice, as_id(member), satisfaction, retry))

    def balance(self, members: Iterable[Id]) -> list[BalanceDict]:
        """See who has been giving way.

        Args:
            members: Whose balance.

        Returns:
            For each, the `balance`, which is positive if they have been giving way, their number
            of `choices`, their mean `satisfaction` and the `history` of the last 100 choices.

        Raises:
            InputError: A member is unknown.
        """
        now, names = self._overlay(), list(dict.fromkeys(listed_ids(members)))
        for name in names:
            resolve.find_user(now.data, name)
        return self.ledger.balances(names, now.state)

    def rate(
        self,
        member: Id,
        ratings: Mapping[Any, float | None],
        *,
        context: Mapping[str, str] | None = None,
        timestamp: Moment | None = None,
        key: str | None = None,
    ) -> int:
        """Record ratings, which replace earlier ones, or amounts, which add up.

        Args:
            member: Whose they are. An unknown id makes a new person.
            ratings: A value for each item, by id or title. None withdraws their feedback on it:
                in the context if one is given, and otherwise all of it.
            context: The situation that they hold for. By default they hold in general.
            timestamp: When they were given, if not now. A rating never replaces a later one.
            key: Makes a retry safe.

        Returns:
            The number of items.

        Raises:
            InputError: An item is unknown, a value is off the scale, or the time is yet to come.
            ConflictError: The key belongs to another request.
        """
        if not hasattr(ratings, "items"):
            raise InputError(f"Give {setting('ratings')} as pairs of item and value.")
        given = dict(ratings.items())
        spelled = {item: WITHDRAWAL if value is None else value for item, value in given.items()}
        retry = _retry(key, as_id(member), spelled, {"context": context, "timestamp": timestamp})
        now = self._overlay()
        if self.ledger.receipt(retry):
            return len(given)
        name, data, recorded = new_or_known(now, member), now.data, _second()
        values = {data.items[find_item(data, item)]: value for item, value in given.items()}
        if not values or len(values) < len(given):
            raise InputError(f"Give at least one {data.kind}, and name each item once.", "ratings")
        _check_values(data, {item: value for item, value in values.items() if value is not None})
        where = data.contexts.decode(resolve.situation(data, context, None)[0])
        when = recorded if timestamp is None else _past_second(data, timestamp, recorded)
        new = [
            Rating(name, item, where, recorded, WITHDRAWAL)
            if value is None
            else Rating(name, item, where, when, data.kind, float(value))
            for item, value in values.items()
        ]
        self._link()
        self.ledger.add_ratings(new, now.state, retry)
        return len(new)

    def add_history(
        self,
        member: Id,
        rows: Iterable[tuple[Id, float | None, float | None]],
        wishes: Iterable[Id] = (),
    ) -> int:
        """Record a history from elsewhere, all or none of it. Giving it again changes nothing.

        Args:
            member: Whose it is. An unknown id makes a new person.
            rows: Each an item, a value and a time in seconds since 1970. A value of None means
                seen but not rated, and a time of None means now.
            wishes: Items on their watchlist.

        Returns:
            How many entries were new.

        Raises:
            InputError: An item is unknown, a value is off the scale, or there are over 20,000.
        """
        now, recorded = self._overlay(), _second()
        name, data = new_or_known(now, member), now.data
        entries = [(item, value, when, SEEN) for item, value, when in rows]
        entries += [(item, None, None, WISH) for item in wishes]
        if len(entries) > MOST_HISTORY:
            raise InputError(f"A history holds at most {MOST_HISTORY:,} entries.")
        for value, item in {value: item for item, value, *_ in entries}.items():
            if value is not None:
                _check_values(data, {item: value})
        new = []
        for item, value, when, mark in entries:
            undated = when is None or math.isnan(when) or when > recorded
            second = recorded if undated else _second(when or 0, "timestamp")
            kind = (mark, 0.0) if value is None else (data.kind, float(value))
            new.append(Rating(name, data.items[find_item(data, item)], {}, second, *kind))
        with self._writing(now, [name]) as write:
            return write.add_missing_ratings(name, new, recorded)

    def ratings(self, member: Id) -> list[RatingDict]:
        """List a person's feedback as it stands, fitted rows included.

        Args:
            member: Their id.

        Returns:
            Each rating or amount with its `item`, `title`, `value`, `context` and `time`.

        Raises:
            NotFoundError: There is no such person.
        """
        now = self._overlay()
        return ratings_of(now, known_person(now, member))


def seated(now: Overlay, query: Query) -> tuple[Case, list[str], Past]:
    preferences, unusable = now.seated(listed_ids(query.members))
    case, notices = resolve.resolve(preferences, query)
    return case, [*notices, *unusable], now.past(case.names)


def answered(case: Case, notices: list[str], turn: Turn, k: int) -> Decision:
    return Decision(case, [*notices, *notices_of(case, k)], *turn)


def _satisfaction(case: Case, item: int) -> dict[str, float | None]:
    """The item's utility for each member, over that of their best among it and the eligible."""
    eligible = case.plain.eligible.copy()
    eligible[0, item] = True
    shares = replace(case.plain, eligible=eligible).satisfaction(np.array([[item]]), 1)
    return {
        name: None if math.isnan(share) else round(min(share, 1.0), 9)
        for name, share in zip(case.names, shares.tolist(), strict=True)
    }


def _stated(given: Mapping[Any, float], members: Mapping[str, object]) -> dict[str, float]:
    for name, share in given.items():
        if as_id(name) not in members or not (isinstance(share, numbers.Real) and 0 <= share <= 1):
            raise InputError(
                f"{setting('satisfaction')} gives members a number from 0 to 1, "
                f"not {quoted(name)} {quoted(share)}."
            )
    return {as_id(name): float(share) for name, share in given.items()}


def _check_values(data: Dataset, values: Mapping[Any, float]) -> None:
    with blaming("ratings"):
        given = resolve.history_of(data, values).value
        if data.kind == "count" and (given != 1).any():
            raise InputError(f"{data.name} only counts what people used. Give 1 for each item.")


def _titled(data: Dataset, choice: Choice) -> Choice:
    item = data.items.find(choice.item)
    return replace(choice, title=data.title(item)) if item >= 0 else choice


def _retry(key: str | None, *request: object) -> Retry | None:
    return None if key is None else Retry(key, _plain(request))


def _plain(value: object) -> object:
    """A request in one spelling: text for every value, and nothing for what was left out."""
    if isinstance(value, Mapping):
        return {as_id(name): _plain(part) for name, part in value.items() if part not in (None, {})}
    return [_plain(part) for part in value] if isinstance(value, list | tuple) else as_id(value)


def _second(moment: float = math.nan, keyword: str = "") -> int:
    """The whole second of a moment, or of now."""
    seconds = time.time() if math.isnan(moment) else moment
    if not _YEARS[0] <= 1970 + seconds / 31_556_952 < _YEARS[1]:
        raise InputError(f"{setting(keyword)} lies between the years {_YEARS[0]} and {_YEARS[1]}.")
    return math.floor(seconds)


def _past_second(data: Dataset, timestamp: Moment, now: int) -> int:
    """A rating dated ahead could be neither replaced nor withdrawn until then."""
    with blaming("timestamp"):
        second = _second(calendar.moment(timestamp, data.contexts).timestamp(), "timestamp")
    if second > now + _CLOCK_SKEW:
        raise InputError(f"{setting('timestamp')} lies in the future: {quoted(timestamp)}.")
    return min(second, now)
