"""A room: ask each member a few questions, then decide."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from evenhand.asking.questions import NO_QUESTION
from evenhand.asking.session import Answer
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.ids import as_id
from evenhand.core.words import counted
from evenhand.engine.item_names import find_item
from evenhand.engine.notices import notices_of
from evenhand.engine.query import Id, Query, takes_query
from evenhand.recommender.room_decision import RoomDecision
from evenhand.recommender.room_members import RoomMember, Seated, known_members, seat_members
from evenhand.recommender.room_offer import NO_SETTINGS, Offer, is_id
from evenhand.recommender.room_options import RoomModel

if TYPE_CHECKING:
    from evenhand.ledger.records import Choice

Options = Iterable[Id] | Mapping[Any, Mapping[str, Any] | None]

_OPTIONS_PER_VETO, _MOST_VETOES = 4, 3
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
        self._seed = _whole(seed, "seed", 0)
        settings = Query(**query) if query else NO_SETTINGS
        self._members: dict[str, RoomMember] = {}
        self._live: Seated | None = None
        self._records: dict[tuple[str, Id | None], Callable[[], Choice]] = {}
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise InputError(f"Give {setting('options')} as a list, not {quoted(options)}.")
        given = options.items() if isinstance(options, Mapping) else zip(options, repeat(None))
        empty = Offer(model, None if model is None else model.data, settings)
        self._offer = empty.with_options(given)[0]
        if query and (self._offer.typed or model is not None):
            self._offer.check_settings()

    @property
    def members(self) -> list[str]:
        """Who has joined, in that order."""
        return list(self._members)

    @property
    def options(self) -> list[str]:
        """The ids that meet the room's own conditions, whatever members have ruled out."""
        return self._current_offer().ids

    @property
    def data(self) -> Dataset:
        """The data set that holds the options, with their titles and attributes."""
        return self._offer.data

    @property
    def vetoes(self) -> int:
        """How many options one member may veto."""
        if self._vetoes is not None:
            return self._vetoes
        return min(math.ceil(self._offer.count / _OPTIONS_PER_VETO), _MOST_VETOES)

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
        if not is_id(name):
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
        offer, (item,) = self._offer.with_options([(option, attributes)])
        if offer.can_refuse and item not in offer:
            raise InputError(f"{quoted(option)} does not meet the room's conditions.", "option")
        self._switch_to(offer)
        return item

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
        offer = self._current_offer()
        if self._live is None:
            self._live = self._seated(offer.query)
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
        seated = self._seated(self._current_offer().narrowed(k=k, **query))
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
        option, session = self._option(item), self._seated(self._offer.query).session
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
        return item in self._offer

    def __repr__(self) -> str:
        answers = sum(len(member.answers) for member in self._members.values())
        sizes = (self._offer.count, "option"), (len(self._members), "member"), (answers, "answer")
        return f"Room({', '.join(counted(*size) for size in sizes)})"

    def _recording(self, item: Id | None, key: str | None) -> "Callable[[], Choice]":
        model = self._offer.model
        if model is None or not (choose := getattr(model, "choose", None)):
            raise InputError("Only a room of a model with a ledger can record: use remembering.")
        if item is None:
            item = next((pick.item for pick in self.decide().items), None)
        if item is None:
            raise InputError("Every option is ruled out, so there is no pick to record.")
        if (item := self._option(item)) not in model.data.items:
            raise InputError(
                f"{quoted(item)} is not in the catalogue, so it cannot be recorded. "
                "Add it with put_item first.",
                "item",
            )
        known = known_members(model, self._members)
        shares = {n: s for n, s in self.satisfaction(item).items() if n in known and s is not None}
        if not known:
            raise InputError("Guests are not remembered, and the room has nobody else.")
        situation = {"context": self._offer.settings.context, "at": self._offer.settings.at}
        return partial(choose, known, item, satisfaction=shares, key=key, **situation)

    def _member(self, name: Id) -> RoomMember:
        if (member := self._members.get(as_id(name))) is None:
            near = did_you_mean(as_id(name), self._members)
            raise InputError(f"{quoted(name)} has not joined the room.{near}", "name")
        return member

    def _option(self, name: Id) -> str:
        return (self._offer if name in self._offer else self._current_offer()).find(name)

    def _heard(self, name: Id) -> None:
        if self._live is not None:
            session = self._live.session
            session.hear(session.case.names.index(as_id(name)), self._member(name).answers)

    def _current_offer(self) -> Offer:
        self._switch_to(self._offer.current())
        return self._offer

    def _switch_to(self, offer: Offer) -> None:
        if offer is not self._offer:
            self._offer, self._live = offer, None

    def _seated(self, query: Query) -> Seated:
        if not self._members:
            raise InputError("Nobody has joined the room.")
        model, suggested = self._offer.whole_model, self._offer.suggested
        return seat_members(model, query, self._members, suggested, self.questions, self._seed)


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
