"""The bodies that the room calls accept."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from evenhand.core.errors import InputError, quoted, setting
from evenhand.service.requests import Body, Context, Id, Number, Text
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


class NewRoom(Body):
    title: Text | None = None
    options: _Options | None = None
    """Texts, or text to attributes. Without them the room chooses from the catalogue."""
    where: Text | Annotated[list[Text], _AT_MOST] | None = None
    """Conditions on the catalogue's items."""
    only: Annotated[list[Id], Field(min_length=1, max_length=limits.OPTIONS)] | None = None
    """A shortlist of the catalogue's items."""
    context: Context | None = None
    questions: Annotated[int, Field(ge=1, le=limits.QUESTIONS)] | None = None
    """The most that one member is asked: 10 by default."""

    def setup(self, before: Setup | None = None) -> Setup:
        """What is not given is as it was `before`, in the room that this one follows."""
        before = before or Setup()
        query = {
            name: value for name in ("where", "only", "context") if (value := vars(self)[name])
        }
        if self.options is not None and query:
            raise InputError(
                f"{setting(next(iter(query)))} narrows the catalogue, so it cannot go with "
                f"{setting('options')}."
            )
        title = before.title if self.title is None else self.title.strip()
        options = None if self.options is None else _distinct(self.options)
        if self.options is None and self.where is None and not query:
            options, query = before.options, before.query
        title = title and one_line(title, "A title", limits.TITLE)
        return Setup(title, options, query, self.questions or before.questions)


class NewMember(Body):
    name: Text | None = None
    """A guest's name. Someone who sends a personal key goes by their id."""


class NewAnswer(Body):
    item: Id
    value: Annotated[int, Field(ge=1, le=5)] | Literal["skip", "veto"]


class NewOption(Body):
    title: Text


class RoomChoice(Body):
    item: Id | None = None
    """One of the result's items: by default, the pick."""


def _distinct(options: list[str] | dict[str, Any]) -> dict[str, Attributes]:
    """The options in order, with any that was typed twice kept once."""
    first: dict[str, tuple[str, Attributes]] = {}
    for text in options:
        title = one_line(text, "An option", limits.TITLE)
        attributes = options[text] if isinstance(options, dict) else {}
        if first.setdefault(look(title), (title, attributes))[1] != attributes:
            raise InputError(f"{quoted(title)} is given twice, with different attributes.")
    return dict(first.values())
