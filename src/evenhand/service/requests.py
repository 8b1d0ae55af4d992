"""The bodies that the service accepts. A field that it does not know is an error."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, model_validator

from evenhand.engine.request import Seen
from evenhand.engine.resolve import DEFAULT_K, DEFAULT_STRATEGY
from evenhand.ledger.ledger import LARGEST_ID
from evenhand.preferences.utilities import Backoff
from evenhand.service import limits

Text = Annotated[str, Field(max_length=limits.TEXT)]
Id = Text | Annotated[int, Field(gt=-(10**30), lt=10**30)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Items = Annotated[list[Id], Field(max_length=limits.ITEMS, fail_fast=True)]
Ratings = Annotated[dict[Text, Number], Field(max_length=limits.ITEMS)]
Context = Annotated[dict[Text, Id | None], Field(max_length=limits.CONTEXTS)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    def without(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in names}


class Gathering(Body):
    members: Annotated[list[Id], Field(max_length=limits.MEMBERS, fail_fast=True)]
    context: Context | None = None
    """Such as {"day": "saturday"}."""
    at: Text | Number | None = None
    """ISO 8601 or seconds since 1970. It sets the day and slot, and what is available."""
    guests: Annotated[dict[Text, Ratings], Field(max_length=limits.MEMBERS)] | None = None
    """Name, then item, then rating. Guests join the group and are never stored."""
    only: Items | None = None
    veto: Items | None = None
    seen: Seen | None = None
    backoff: Backoff = "member"

    @model_validator(mode="after")
    def _not_too_many(self) -> Self:
        if self.guests and len({*self.members, *self.guests}) > limits.MEMBERS:
            raise ValueError(f"a group has at most {limits.MEMBERS} members and guests")
        return self


class Question(Gathering):
    k: Annotated[int, Field(ge=1, le=limits.K)] = DEFAULT_K
    strategy: Text = DEFAULT_STRATEGY
    """A name from /v1/strategies, with options as in balanced:fairness=1."""
    fill: Text | None = None
    weights: Annotated[dict[Text, Number], Field(max_length=limits.MEMBERS)] | None = None
    detail: Literal["basic", "full"] = "basic"
    """Only "full" reveals a member's taste."""


class WhyQuestion(Question):
    item: Id | None = None
    """By default, each listed item."""
    method: Text | None = None


class NewChoice(Gathering):
    item: Id


class NewRatings(Body):
    """Ratings, or amounts, by item. An id that nobody has yet makes a new person."""

    member: Id
    ratings: Ratings
    context: Context | None = None


class SatisfactionReport(Body):
    """How satisfied a member says they were with a choice."""

    member: Id
    choice: Annotated[int, Field(ge=1, lt=LARGEST_ID)]
    satisfaction: Annotated[float, Field(ge=0, le=1)]


def _kind_of_feedback(body: object) -> str:
    """Telling the two apart first keeps the other kind's complaints out of an error."""
    is_word = isinstance(body, dict) and not body.keys().isdisjoint(("choice", "satisfaction"))
    return "[word]" if is_word else "[ratings]"


Feedback = Annotated[
    Annotated[NewRatings, Tag("[ratings]")] | Annotated[SatisfactionReport, Tag("[word]")],
    Discriminator(_kind_of_feedback),
]
