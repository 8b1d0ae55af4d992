"""A person's own export from Letterboxd, IMDb, Netflix and the like."""

from itertools import islice
from typing import Annotated

from fastapi import HTTPException, Query
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from evenhand.core.ids import as_id
from evenhand.data.exports.upload import MOST_BYTES, read_upload
from evenhand.ledger.limits import MOST_ITEMS
from evenhand.service.calls import Call, Routes
from evenhand.service.requests import PathId, Text

routes = Routes()

_MOST_LISTED = 100
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class ImportQuery(BaseModel):
    name: Text = Field("export", description="The file's name, such as watchlist.csv.")
    profile: Text | None = Field(None, description="Which profile of a shared account to read.")
    add_items: bool = Field(False, description="Add what the catalogue lacks. Operator only.")


class DoubtfulTitle(TypedDict):
    title: str
    candidates: list[str]


class ImportReply(TypedDict):
    """What the file holds of the catalogue, and how many entries of that were new."""

    user: str
    rated: int
    seen_as_liked: bool
    seen: int
    wishes: int
    new_entries: int
    added_items: int
    can_add_items: bool
    unmatched_count: int
    unmatched: list[str]
    """The first 100 titles that the catalogue lacks."""
    doubtful_count: int
    doubtful: list[DoubtfulTitle]
    notices: list[str]


@routes.post(
    "/v1/users/{user:id}/imports",
    who="person",
    body_bytes=MOST_BYTES,
    openapi_extra={"requestBody": {"required": True, "content": _FILE}},
)
async def import_history(
    call: Call, user: PathId, query: Annotated[ImportQuery, Query()]
) -> ImportReply:
    """Add an export to a person's history. The body is the file. Sending it again adds nothing."""
    if query.add_items and not call.is_operator:
        raise HTTPException(403, "Only the operator can add items.")
    return await call.run(_imported, call, user, query, await call.body())


def _imported(call: Call, user: str, query: ImportQuery, content: bytes) -> ImportReply:
    model = call.model
    history = read_upload(
        query.name, content, model.data, user, profile=query.profile, keep_unmatched=query.add_items
    )
    lacking = {} if query.add_items else history.unmatched
    added = iter(history.unmatched.items() if query.add_items else ())
    while some := dict(islice(added, MOST_ITEMS)):
        model.put_items({name: {"title": name, "attributes": some[name]} for name in some})
    rows = history.rows
    if history.seen_as_liked and as_id(user) in model.data.users:
        # What a person has said of an item outranks having seen it.
        said = {rating["item"] for rating in model.ratings(user)}
        rows = [row for row in rows if row[0] not in said]
    rated = sum(value is not None for _, value, _ in history.rows)
    return {
        "user": user,
        "rated": rated,
        "seen_as_liked": history.seen_as_liked,
        "seen": len(history.rows) - rated,
        "wishes": len(history.wishes),
        "new_entries": model.add_history(user, rows, history.wishes),
        "added_items": len(history.unmatched) - len(lacking),
        "can_add_items": call.is_operator,
        "unmatched_count": len(lacking),
        "unmatched": list(islice(lacking, _MOST_LISTED)),
        "doubtful_count": len(history.doubts),
        "doubtful": [
            {"title": doubt.title, "candidates": list(doubt.candidates[:5])}
            for doubt in history.doubts[:_MOST_LISTED]
        ],
        "notices": history.notices,
    }
