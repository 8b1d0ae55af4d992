"""The bodies that the service accepts. A field that it does not know is an error."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import Path
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, create_model

from evenhand.core.errors import InputError, setting
from evenhand.core.ids import as_id
from evenhand.engine.query import FIELDS, LIST_FIELDS, Query
from evenhand.ledger.errors import NotFoundError
from evenhand.ledger.limits import LARGEST_ID
from evenhand.recommender.base import Recommender
from evenhand.service import limits

Text = Annotated[str, Field(max_length=limits.TEXT)]
Id = Text | Annotated[int, Field(gt=-(10**30), lt=10**30)]
PathId = Annotated[str, Path(max_length=limits.TEXT)]
MemberIds = Annotated[list[Id], Field(max_length=limits.MEMBERS, fail_fast=True)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Items = Annotated[list[Id], Field(max_length=limits.ITEMS, fail_fast=True)]
Ratings = Annotated[dict[Text, Number], Field(max_length=limits.ITEMS)]
Share = Annotated[float, Field(ge=0, le=1)]
Conditions = Text | Annotated[list[Text], Field(max_length=limits.CONDITIONS, fail_fast=True)]
Context = Annotated[dict[Text, Id | None], Field(max_length=limits.CONTEXTS)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    def without(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in names}


_FORMS: dict[str, Any] = {
    "whole": Annotated[int, Field(ge=1, le=limits.K)],
    "text": Text,
    "time": Text | Number,
    "ids": Items,
    "values": Context,
    "numbers": Annotated[dict[Text, Number], Field(max_length=limits.MEMBERS)],
    "ratings": Annotated[dict[Text, Ratings], Field(max_length=limits.MEMBERS)],
    "texts": Conditions,
    "lists": Annotated[dict[Text, Conditions], Field(max_length=limits.MEMBERS)],
    "counts": Annotated[
        dict[Text, Annotated[int, Field(ge=1, lt=LARGEST_ID)]], Field(max_length=limits.CONDITIONS)
    ],
    "share": Share,
}


def query_fields(names: Iterable[str]) -> dict[str, Any]:
    """These fields of `Query`, as Pydantic declares fields."""
    declared = {}
    for name in names:
        about = FIELDS[name]
        kind = Literal[about.choices] if about.choices else _FORMS[about.form]
        default = getattr(Query, name)
        described = Field(default, description=about.summary)
        declared[name] = kind | None if default is None else kind, described
    return declared


def members_of(model: Recommender, members: Sequence[Id] | None, group: Id | None) -> list[Id]:
    """A named group's members, and then those who are named one by one."""
    if members is None and group is None:
        raise InputError(f"Give {setting('members')} or {setting('group')}.")
    try:
        return [*(() if group is None else model.group(as_id(group))), *(members or ())]
    except NotFoundError as error:
        # As with an unknown member, the request is wrong: its path is not missing.
        raise InputError(str(error), "group") from None


class MembersBody(Body):
    members: MemberIds | None = None
    group: Id | None = None
    """A named group, in place of `members` or beside them."""

    def query(self, model: Recommender, *without: str) -> dict[str, Any]:
        """The body as keywords of the library, with a group's members spelled out."""
        members = members_of(model, self.members, self.group)
        if len({*members, *(vars(self).get("guests") or ())}) > limits.MEMBERS:
            raise InputError(f"A group has at most {limits.MEMBERS} members and guests.", "members")
        return self.without("group", *without) | {"members": members}


if TYPE_CHECKING:
    GatheringBody = MembersBody
    ListBody = MembersBody
else:
    _GATHERING = [name for name in FIELDS if name not in ("members", *LIST_FIELDS)]
    GatheringBody = create_model("GatheringBody", __base__=MembersBody, **query_fields(_GATHERING))
    ListBody = create_model("ListBody", __base__=GatheringBody, **query_fields(LIST_FIELDS))


class RecommendationBody(ListBody):
    detail: Literal["basic", "shared", "full"] = "basic"
    """Only "full" reveals a member's taste. "shared" also refuses a list that is one person's."""


class ExplanationBody(RecommendationBody):
    item: Id | None = None
    """By default, each listed item."""
    method: Text | None = None


class ChoiceBody(GatheringBody):
    item: Id
    repeat: bool = True
    """If false, it is a 409 when the same people recorded this item within ten minutes."""


class RatingsBody(Body):
    """Ratings, or amounts, by item. An id that nobody has yet makes a new person."""

    member: Id
    ratings: Annotated[dict[Text, Number | None], Field(max_length=limits.ITEMS)]
    """Null withdraws what the member said of an item."""
    context: Context | None = None
    timestamp: Text | Number | None = None
    """When, as ISO 8601 or seconds since 1970. By default, now."""


class SatisfactionReport(Body):
    """How satisfied a member says they were with a choice."""

    member: Id
    choice: Annotated[int, Field(ge=1, lt=LARGEST_ID)]
    satisfaction: Share


def _kind_of_feedback(body: object) -> str:
    """Telling the two apart first keeps the other kind's complaints out of an error."""
    is_report = isinstance(body, dict) and not body.keys().isdisjoint(("choice", "satisfaction"))
    return "[report]" if is_report else "[ratings]"


FeedbackBody = Annotated[
    Annotated[RatingsBody, Tag("[ratings]")] | Annotated[SatisfactionReport, Tag("[report]")],
    Discriminator(_kind_of_feedback),
]
