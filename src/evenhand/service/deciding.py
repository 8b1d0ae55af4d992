"""The calls that ask and record. Each is one call on the model."""

from typing import Annotated

from fastapi import APIRouter, Header, Path, Query, Response

from evenhand.core.time_limit import within
from evenhand.ledger.ledger import LARGEST_ID, LONGEST_KEY
from evenhand.recommender.remembering import Remembering
from evenhand.service import limits, replies
from evenhand.service.replies import reply
from evenhand.service.requests import Feedback, NewChoice, NewRatings, Question, Text, WhyQuestion

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=LONGEST_KEY,
        description="A repeat with the same key and body records nothing new.",
    ),
]


def add_deciding(routes: APIRouter, model: Remembering) -> None:
    @routes.post("/v1/recommendations", response_model=replies.Recommendation)
    def recommend(body: Question) -> Response:
        """Choose a short list for a group. Nothing is written."""
        return reply(model.recommend(**body.without("detail")).to_dict(body.detail == "full"))

    @routes.post("/v1/explanations", response_model=replies.Explanations)
    def explain(body: WhyQuestion) -> Response:
        """Say why an item is, or is not, on that list."""
        decision = model.recommend(**body.without("detail", "item", "method"))
        with within(limits.EXPLAINING_SECONDS):
            found = decision.explain(body.item, body.method, body.detail == "full")
        return reply(found.to_dict())

    @routes.post("/v1/choices", response_model=replies.Choice, status_code=201)
    def choose(body: NewChoice, key: Key = None) -> Response:
        """Record what a group chose. It is on disk before the reply is sent."""
        return reply(model.choose(**body.without(), key=key).to_dict(), 201)

    @routes.get("/v1/choices", response_model=replies.Choices)
    def choices(
        member: Text | None = None,
        before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
    ) -> Response:
        """One member's choices, or everyone's, 100 at a time."""
        found = model.choices(member, before=before, limit=limits.PAGE + 1)
        page = found[: limits.PAGE]
        following = page[-1].id if len(found) > len(page) else None
        return reply({"choices": [choice.to_dict() for choice in page], "next": following})

    @routes.delete("/v1/choices/{choice}", response_model=replies.Choice)
    def undo(choice: int) -> Response:
        """Take back a choice that was recorded by mistake."""
        return reply(model.undo(choice).to_dict())

    @routes.post("/v1/feedback", response_model=replies.Recorded, status_code=201)
    def feedback(body: Feedback, key: Key = None) -> Response:
        """Record new ratings, or how satisfied a member was with a choice."""
        if isinstance(body, NewRatings):
            return reply({"recorded": model.rate(**body.without(), key=key)}, 201)
        model.report(body.choice, body.member, body.satisfaction, key=key)
        return reply({"recorded": 1}, 201)

    @routes.get("/v1/balance", response_model=replies.Balance)
    def balance(member: Annotated[list[Text], Query(max_length=limits.MEMBERS)]) -> Response:
        """Who has been giving way."""
        return reply({"members": model.balance(member)})

    @routes.delete("/v1/users/{user:path}", response_model=replies.Erasure)
    def erase(user: Annotated[str, Path(max_length=limits.TEXT)]) -> Response:
        """Remove a person from the ledger and from every later answer."""
        return reply({"erased": model.erase(user)})
