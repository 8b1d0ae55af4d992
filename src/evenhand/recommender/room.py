"""A room: ask each member a few questions, then decide."""

import copy
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from evenhand.asking.questions import NO_QUESTION
from evenhand.asking.session import Answer
from evenhand.core.arrays import Bools
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.ids import as_id
from evenhand.core.words import counted
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.item_names import find_item
from evenhand.engine.notices import notices_of
from evenhand.engine.query import Id, Query, takes_query
from evenhand.recommender.item_input import checked_item
from evenhand.recommender.room_decision import RoomDecision
from evenhand.recommender.room_members import RoomMember, Seated, known_members, seat_members
from evenhand.recommender.room_options import RoomModel, with_typed

if TYPE_CHECKING:
    from evenhand.ledger.records import Choice

Options = Iterable[Id] | Mapping[Any, Mapping[str, Any] | None]

_OPTIONS_PER_VETO, _MOST_VETOES = 4, 3
_PLAIN = Query()
_JOINED_FIELDS = ("members", "guests", "weights")
"""The query's fields that `join` takes the place of."""


class Room:
    """Asks each member a few well-chosen questions, and finds the pick that is fair to all.

    Members may join, answer and change their minds in any order. Questions and decisions depend
    only on who is there, the options, the latest answers and the seed, so a room can be rebuilt
    from those. One room is for one thread at a time. It also takes the fields of `Query` that can
    hold for a whole room, such as `where` and `limits`.

    Args:
        options: What to choose among: texts, or each text with its attributes. Options that share
            an attribute are expected to be liked by the same people.
        questions: The most that one member is asked. Any answer of theirs uses one.
        vetoes: The most for one member. By default one for every four options, and at most three.
        seed: Settles ties between equally good questions.
        model: What `Model.room` passes. The options are then suggestions beside its items.

    Raises:
        InputError: An option or a setting is wrong.

    Examples:
        >>> import evenhand as eh
        >>> room = eh.Room(["Pizza", "Sushi", "Thai"])
        >>> tastes = {"ana": {"Pizza": 5, "Sushi": 1, "Thai": 4}}
        >>> tastes["bo"] = {"Pizza": 2, "Sushi": 5, "Thai": 4}
        >>> for name in tastes:
        ...     room.join(name)
        >>> for name, taste in tastes.items():
        ...     while (item := room.question(name)) is not None:
        ...         room.answer(name, item, taste[item])
        >>> room.settled, room.decide().items[0].item
        (True, 'Thai')
    """

    @takes_query(*_JOINED_FIELDS, "k")
    def __init__(
        self,
        options: Options = (),
        *,
        questions: int = 10,
        vetoes: int | None = None,
        seed: int = 0,
        model: RoomModel | None = None,
        **query: Any,
    ) -> None:
        self.questions = _whole(questions, "questions", 1)
        self._vetoes = None if vetoes is None else _whole(vetoes, "vetoes", 0)
        self._seed, self._model = _whole(seed, "seed", 0), model
        self._query = Query(**query) if query else _PLAIN
        self._members: dict[str, RoomMember] = {}
        self._typed: dict[str, dict[str, Any]] = {}
        self._spellings: dict[str, str] = {}
        self._suggested: set[str] = set()
        self._live: Seated | None = None
        self._offer: tuple[Dataset, Bools] | None = None
        self._model_data = None if model is None else model.data
        self._records: dict[tuple[str, Id | None], Callable[[], Choice]] = {}
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise InputError(f"Give {setting('options')} as a list, not {quoted(options)}.")
        for option in options:
            self._put(option, options[option] if isinstance(options, Mapping) else None)
        if query and (self._typed or model is not None):
            self._check_settings()

    @property
    def members(self) -> list[str]:
        """Who has joined, in that order."""
        return list(self._members)

    @property
    def options(self) -> list[str]:
        """The ids that meet the room's own conditions, whatever members have ruled out."""
        self._catch_up()
        data, offered = self._offered()
        return [data.items[item] for item in np.flatnonzero(offered)]

    @property
    def data(self) -> Dataset:
        """The data set that holds the options, with their titles and attributes."""
        return self._offered()[0]

    @property
    def vetoes(self) -> int:
        """How many options one member may veto."""
        if self._vetoes is not None:
            return self._vetoes
        options = int(np.count_nonzero(self._offered()[1]))
        return min(math.ceil(options / _OPTIONS_PER_VETO), _MOST_VETOES)

    @property
    def settled(self) -> bool:
        """Whether nobody has a question left that is likely to improve the pick."""
        return bool(self._members) and all(self.question(name) is None for name in self._members)

    def join(
        self, name: Id, *, guest: bool = False, weight: float | None = None, balance: float = 0.0
    ) -> None:
        """Let someone in. Joining again keeps their answers, and replaces the rest.

        Args:
            name: Anyone. A person whom the model knows brings their history, limits and balance.
            guest: Treat them as a stranger, even if the model knows someone of that name.
            weight: How much they count, where the others count 1. It overrides taking turns.
            balance: How far they have been giving way, added to what a ledger holds on them.

        Raises:
            InputError: The name is empty, or a number is wrong.
        """
        member = RoomMember(guest, weight, balance)
        if not _is_id(name):
            raise InputError(f"A member needs a name, which is a text, not {quoted(name)}.", "name")
        name = as_id(name)
        if earlier := self._members.get(name):
            member.answers.update(earlier.answers)
        self._members[name], self._live = member, None

    def leave(self, name: Id) -> None:
        """Take someone out, with their answers and vetoes.

        Args:
            name: A member.

        Raises:
            InputError: They have not joined.
        """
        self._member(name)
        del self._members[as_id(name)]
        self._live = None

    def add(self, option: Id, attributes: Mapping[str, Any] | None = None) -> str:
        """Put an option forward. Adding one that is already there, in any case, changes nothing.

        Args:
            option: A text. In a model's room, an item's id or title suggests that item.
            attributes: For a new option: each name with a text, a number or a list of them.

        Returns:
            Its id.

        Raises:
            InputError: It is empty, or fails the room's own conditions.
        """
        query = self._query
        shortlisted = query.only is not None and self._model is None
        if not (query.where or query.veto or query.budget or query.at is not None or shortlisted):
            return self._put(option, attributes)
        trial = copy.copy(self)
        trial._typed, trial._spellings = dict(self._typed), dict(self._spellings)
        trial._suggested = set(self._suggested)
        if trial._put(option, attributes) not in trial:
            raise InputError(f"{quoted(option)} does not meet the room's conditions.", "option")
        return self._put(option, attributes)

    def question(self, name: Id) -> str | None:
        """Say what to ask a member next. Asking changes nothing.

        Args:
            name: A member.

        Returns:
            An option's id, or None if nothing is worth asking them. Others' answers, a new member
            or a new option can make something worth asking again.

        Raises:
            InputError: They have not joined.
        """
        if not self.questions_left(name):
            return None
        self._catch_up()
        if self._live is None:
            self._live = self._seated(self._own_query)
        case = self._live.session.case
        item = self._live.session.question(case.names.index(as_id(name)))
        return None if item == NO_QUESTION else case.data.items[item]

    def answer(self, name: Id, item: Id, value: Answer) -> None:
        """Record how keen a member is on an option now. A later answer replaces an earlier one.

        Args:
            name: A member.
            item: Any option, asked about or not, by id or title.
            value: From 1 to 5, "skip" for no opinion, or "veto" to rule it out.

        Raises:
            InputError: The member, the option or the value is wrong, or they have no veto left.
        """
        answers, option, value = self._member(name).answers, self._option(item), _answer(value)
        if value == "veto" and answers.get(option) != "veto" and not self.vetoes_left(name):
            raise InputError(
                f"Each member has {self.vetoes} {'veto' if self.vetoes == 1 else 'vetoes'} here. "
                "Answer 1 instead, or take a veto back.",
                "value",
            )
        answers[option] = value
        self._heard(name)

    def undo(self, name: Id, item: Id) -> None:
        """Take an answer back, if there is one. The member gets that question's use back.

        Args:
            name: A member.
            item: An option, by id or title.

        Raises:
            InputError: The member or the option is unknown.
        """
        answers = self._member(name).answers
        answers.pop(as_id(item) if as_id(item) in answers else self._option(item), None)
        self._heard(name)

    def answers(self, name: Id) -> dict[str, Answer]:
        """List what a member has said.

        Args:
            name: A member.

        Returns:
            Their latest answer by option, in the order in which they first answered.

        Raises:
            InputError: They have not joined.
        """
        return dict(self._member(name).answers)

    def questions_left(self, name: Id) -> int:
        """Count the most questions that a member may still be asked.

        Args:
            name: A member.

        Returns:
            `questions` less their answers, and at least 0.

        Raises:
            InputError: They have not joined.
        """
        return max(self.questions - len(self._member(name).answers), 0)

    def vetoes_left(self, name: Id) -> int:
        """Count the options that a member may still veto.

        Args:
            name: A member.

        Returns:
            `vetoes` less those that they have used.

        Raises:
            InputError: They have not joined.
        """
        return max(self.vetoes - list(self._member(name).answers.values()).count("veto"), 0)

    @takes_query(*_JOINED_FIELDS)
    def decide(self, k: int = 1, **query: Any) -> RoomDecision:
        """Choose from the answers so far. The room stays open, and nothing is written.

        Args:
            k: The list's length.
            {query}

        Returns:
            A `Decision` that also has `sureness` and `answers`. For this call, `where`, `limits`,
            `only` and `veto` hold together with the room's own, and any other keyword replaces
            it. If everything is ruled out, the list is empty.

        Raises:
            InputError: Nobody has joined, or a setting is wrong.
        """
        seated = self._seated(self._narrowed(k=k, **query))
        case = seated.session.closed()
        notices = [*seated.notices, *notices_of(case, k)]
        return RoomDecision(case, notices, *seated.turn)

    def satisfaction(self, item: Id) -> dict[str, float | None]:
        """Say how well an option would serve each member, for a record of who gave way.

        Args:
            item: An option, by id or title.

        Returns:
            By member: their answer, or else the expected one, as a share of their best option.
            It is None for someone to whom no option is worth anything.

        Raises:
            InputError: Nobody has joined, or the option is unknown.
        """
        option, session = self._option(item), self._seated(self._own_query).session
        keen = session.beliefs.expected[0, :, find_item(session.case.data, option)].clip(0, 1)
        best = np.maximum(session.beliefs.best[0], keen)
        shares = zip(session.case.names, keen.tolist(), best.tolist(), strict=True)
        return {name: round(own / most, 9) if most > 0 else None for name, own, most in shares}

    def record(self, item: Id | None = None, *, key: str | None = None) -> "Choice":
        """Write what the group went with to the model's ledger, so that turns carry over.

        Each member whom the model knows is recorded with their `satisfaction`. Guests are not.

        Args:
            item: An option of the model's catalogue. By default the room's pick.
            key: Makes a retry safe: a repeat with the same key returns the first record.

        Returns:
            The choice as recorded.

        Raises:
            InputError: There is no ledger, nobody but guests, or no item of the catalogue to pick.
        """
        if key is None:
            return self._recording(item, key)()
        # The first record changes the pick and the shares, so a retry must not work them out again.
        if (key, item) not in self._records:
            self._records[key, item] = self._recording(item, key)
        return self._records[key, item]()

    def __contains__(self, item: Id) -> bool:
        data, offered = self._offered()
        return (index := data.items.find(as_id(item))) >= 0 and bool(offered[index])

    def __repr__(self) -> str:
        options = int(np.count_nonzero(self._offered()[1]))
        answers = sum(len(member.answers) for member in self._members.values())
        sizes = (options, "option"), (len(self._members), "member"), (answers, "answer")
        return f"Room({', '.join(counted(*size) for size in sizes)})"

    def _put(self, option: Id, attributes: Mapping[str, Any] | None) -> str:
        if not _is_id(option):
            raise InputError(f"An option is a text, not {quoted(option)}.", "option")
        item = as_id(option)
        if self._model is not None and (known := self._model.data.find_item(item)) >= 0:
            item = self._model.data.items[known]
        elif (spelling := self._spellings.get(item.casefold())) is not None:
            return spelling
        else:
            self._typed[item] = checked_item(item, None, attributes)["attributes"]
            self._spellings[item.casefold()] = item
        if self._model is not None:
            self._suggested.add(item)
        self._live = self._offer = None
        return item

    def _recording(self, item: Id | None, key: str | None) -> "Callable[[], Choice]":
        if self._model is None or not (choose := getattr(self._model, "choose", None)):
            raise InputError("Only a room of a model with a ledger can record: use remembering.")
        if item is None:
            item = next((pick.item for pick in self.decide().items), None)
        if item is None:
            raise InputError("Every option is ruled out, so there is no pick to record.")
        if (item := self._option(item)) not in self._model.data.items:
            raise InputError(
                f"{quoted(item)} is not in the catalogue, so it cannot be recorded. "
                "Add it with put_item first.",
                "item",
            )
        known = known_members(self._model, self._members)
        shares = {n: s for n, s in self.satisfaction(item).items() if n in known and s is not None}
        if not known:
            raise InputError("Guests are not remembered, and the room has nobody else.")
        situation = {"context": self._query.context, "at": self._query.at}
        return partial(choose, known, item, satisfaction=shares, key=key, **situation)

    def _member(self, name: Id) -> RoomMember:
        if (member := self._members.get(as_id(name))) is None:
            near = did_you_mean(as_id(name), self._members)
            raise InputError(f"{quoted(name)} has not joined the room.{near}", "name")
        return member

    def _option(self, name: Id) -> str:
        if name not in self:
            self._catch_up()
        data, offered = self._offered()
        if not offered[item := find_item(data, name)]:
            raise InputError(f"{quoted(name)} is not one of the room's options.", "item")
        return data.items[item]

    def _heard(self, name: Id) -> None:
        if self._live is not None:
            session = self._live.session
            session.hear(session.case.names.index(as_id(name)), self._member(name).answers)

    def _catch_up(self) -> None:
        """Forget what was worked out, if a ledger has changed the model's items or limits."""
        if self._model is not None and (data := self._model.data) is not self._model_data:
            self._model_data, self._live, self._offer = data, None, None

    def _check_settings(self) -> None:
        """Refuse a wrong setting now, not at the first question."""
        self._offered()
        if limits := cast("Mapping[str, Any]", self._query.limits):
            model = with_typed(self._model, self._typed)
            model.seat(Query(guests=["|"], limits={"|": [*chain(*limits.values())]}))

    def _offered(self) -> tuple[Dataset, Bools]:
        """The data, and which of its items would be eligible for a stranger."""
        if self._offer is None:
            model = with_typed(self._model, self._typed)
            if self._query is _PLAIN:
                self._offer = model.data, np.ones(len(model.data.items), dtype=np.bool_)
            else:
                query = replace(self._own_query, limits=None, guests=["|"])
                case = model.seat(query)[0]
                self._offer = case.data, eligible_items(case.preferences, case.batch, case.rules)[0]
        return self._offer

    def _seated(self, query: Query) -> Seated:
        if not self._members:
            raise InputError("Nobody has joined the room.")
        model = with_typed(self._model, self._typed)
        return seat_members(
            model, query, self._members, self._suggested, self.questions, self._seed
        )

    @property
    def _own_query(self) -> Query:
        """The room's settings, with members' suggestions on any shortlist."""
        query = self._query
        return query if query.only is None else replace(query, only=[*query.only, *self._suggested])

    def _narrowed(self, **settings: Any) -> Query:
        """The room's query with these settings, none of which lets in what it rules out."""
        own, given = self._own_query, Query(**settings)
        limits = {name: [*each] for name, each in (own.limits or {}).items()}
        for name, each in (given.limits or {}).items():
            limits.setdefault(name, []).extend(each)
        return replace(
            replace(own, **settings),
            where=[*(own.where or ()), *(given.where or ())],
            veto=[*(own.veto or ()), *(given.veto or ())] or None,
            only=own.only if given.only is None else [*map(self._option, given.only)],
            limits=limits,
        )


def _is_id(value: object) -> bool:
    """NaN is how a frame spells a blank."""
    if isinstance(value, numbers.Real):
        return not isinstance(value, bool) and math.isfinite(value)
    return isinstance(value, str) and bool(as_id(value))


def _whole(value: object, keyword: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{setting(keyword)} is a whole number from {least}, not {quoted(value)}.")
    return int(value)


def _answer(value: object) -> Answer:
    if isinstance(value, str) and value in ("skip", "veto"):
        return cast("Answer", value)
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and value in range(1, 6):
        return int(float(value))
    given = f"the text {quoted(value)}" if isinstance(value, str) else quoted(value)
    raise InputError(f'An answer is 1, 2, 3, 4, 5, "skip" or "veto", not {given}.', "value")
