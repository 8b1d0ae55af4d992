"""The bodies that the room calls accept."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, create_model

from evenhand.core.errors import InputError, quoted, setting
from evenhand.engine.query import listed_ids
from evenhand.service.requests import Body, Conditions, Id, Number, Text, query_fields
from evenhand.service.rooms import limits
from evenhand.service.rooms.records import Attributes, Setup, look, one_line

_Facts = Annotated[dict[Text, Text | int | Number | list[Text]], Field(max_length=20)]
_AT_MOST = Field(max_length=limits.OPTIONS)
# Telling the two forms apart first keeps the other form's complaints out of an error.
_Options = Annotated[
    Annotated[list[Text], _AT_MOST, Tag("[texts]")]
    | Annotated[dict[Text, _Facts], _AT_MOST, Tag("[described]")],
    Discriminator(lambda given: "[described]" if isinstance(given, dict) else "[texts]"),
]

_BY_ATTRIBUTE = ("where", "limits", "at_most", "budget", "variety")
_SETTINGS = (*_BY_ATTRIBUTE, "only", "veto", "seen", "context", "at")
"""The fields of a question that a room takes."""

if TYPE_CHECKING:
    _Settings = Body
else:
    _Settings = create_model("_Settings", __base__=Body, **query_fields(_SETTINGS))


class NewRoom(_Settings):
    title: Text | None = None
    options: _Options | None = None
    """Texts, or text to attributes. Without them the room chooses from the catalogue."""
    only: Annotated[list[Id], Field(min_length=1, max_length=limits.OPTIONS)] | None = None
    """A shortlist of the catalogue's items."""
    questions: Annotated[int, Field(ge=1, le=limits.QUESTIONS)] | None = None
    """The most that one member is asked: 10 by default."""

    def setup(self, before: Setup | None = None) -> Setup:
        """What is not given is as it was `before`, in the room that this one follows."""
        before, given = before or Setup(), self._given()
        title = before.title if self.title is None else self.title.strip()
        title = title and one_line(title, "A title", limits.TITLE)
        options = before.options if self.options is None else _distinct(self.options)
        setup = Setup(title, options, questions=self.questions or before.questions)
        if self.options is None and _misfits(setup, given):
            setup.options = None
        for name in _misfits(setup, filter(given.get, given)):
            raise InputError(
                f"{setting(name)} narrows the catalogue, so it cannot go with {setting('options')}"
                + (" that have no attributes." if name in _BY_ATTRIBUTE else "."),
                name,
            )
        same_kind = (setup.options is None) == (before.options is None)
        query = (before.query if same_kind else {}) | given
        unfit = _misfits(setup, query)
        setup.query = {name: value for name, value in query.items() if value and name not in unfit}
        return setup

    def _given(self) -> dict[str, Any]:
        sent = (name for name in _SETTINGS if name in self.model_fields_set)
        given = {name: value for name in sent if (value := getattr(self, name)) is not None}
        for name in given.keys() & {"where", "only", "veto"}:
            given[name] = list(listed_ids(given[name]))
        if given.get("limits"):
            # Each holds even if its member never joins, so the names need not be kept.
            texts = [text for own in given["limits"].values() for text in listed_ids(own)]
            given["limits"] = {"anyone": texts}
        return given


class NewMember(Body):
    name: Text | None = None
    """A guest's name. Someone who sends a personal key goes by their id."""
    limits: Conditions | None = None
    """Conditions that hold while they are in the room. Nobody else is told of them."""


class NewAnswer(Body):
    item: Id
    value: Annotated[int, Field(ge=1, le=5)] | Literal["skip", "veto"]


class NewOption(Body):
    title: Text


class RoomChoice(Body):
    item: Id | None = None
    """One of the result's items: by default, the pick."""


def _misfits(setup: Setup, names: Iterable[str]) -> list[str]:
    """Those of the settings that mean nothing for the setup's typed options, if it has any."""
    fitting = _BY_ATTRIBUTE if setup.has_facts else ()
    return [] if setup.options is None else [name for name in names if name not in fitting]


def _distinct(options: list[str] | dict[str, Any]) -> dict[str, Attributes]:
    """The options in order, with any that was typed twice kept once."""
    first: dict[str, tuple[str, Attributes]] = {}
    for text in options:
        title = one_line(text, "An option", limits.TITLE)
        attributes = options[text] if isinstance(options, dict) else {}
        if first.setdefault(look(title), (title, attributes))[1] != attributes:
            raise InputError(f"{quoted(title)} is given twice, with different attributes.")
    return dict(first.values())
