"""What the room calls give. `status_of` is all that one member ever learns of another."""

from typing import Any, Literal

from fastapi import HTTPException
from typing_extensions import TypedDict

from evenhand.ledger.records import written_time
from evenhand.service.facets import Facet
from evenhand.service.rooms.records import Answer, RoomRecord


class OpenedRoom(TypedDict):
    """`host_url` holds the host's key, and is for the host alone."""

    id: str
    join_url: str
    host_key: str
    host_url: str
    expires: str


class Invitation(TypedDict):
    """`person` is whose personal key was sent, if one was. A limit may name `attributes`."""

    title: str
    state: Literal["open", "closed"]
    series: str
    catalogue: bool
    members: int
    person: str | None
    attributes: list[Facet]


class RoomLink(TypedDict):
    """`qr` is the link's QR code, as rows of 0 for light and 1 for dark."""

    url: str
    qr: list[str]


class Seat(TypedDict):
    key: str
    seat: int
    name: str


class MemberStatus(TypedDict):
    """`answered` counts skips and vetoes too. `person`: they joined with a personal key."""

    seat: int
    name: str
    person: bool
    answered: int
    done: bool


class Card(TypedDict):
    """`image` is null unless the operator allows its host."""

    item: str
    title: str
    attributes: dict[str, Any]
    image: str | None


class RoomPick(Card):
    reason: str


class RoomResult(TypedDict):
    """The pick, then up to two runners-up. It is empty if every option was ruled out."""

    items: list[RoomPick]


class RoomStatus(TypedDict):
    """`options` counts those that were typed or added. `next` is the following room's id."""

    title: str
    state: Literal["open", "closed"]
    series: str
    catalogue: bool
    options: int
    members: list[MemberStatus]
    settled: bool
    result: RoomResult | None
    chosen: str | None
    next: str | None
    expires: str


class RoomQuestion(TypedDict):
    """`item` is null when there is nothing to ask. `left` is the most questions still to come."""

    item: str | None
    title: str | None
    attributes: dict[str, Any]
    image: str | None
    left: int
    vetoes_left: int


class OwnAnswer(Card):
    value: Answer


class OwnAnswers(TypedDict):
    """Oldest first."""

    seat: int
    answers: list[OwnAnswer]
    limits: list[str]
    can_keep: bool
    kept: bool


class RoomOptions(TypedDict):
    """Those that were typed or added. With `catalogue`, the catalogue's items are options too.

    The host also gets the `settings` that the next room would keep, as `POST /v1/rooms` takes them.
    """

    catalogue: bool
    options: list[Card]
    settings: dict[str, Any] | None


class RoomDeleted(TypedDict):
    deleted: Literal[True]


class AnswersKept(TypedDict):
    recorded: int


def status_of(room: RoomRecord) -> RoomStatus:
    members: list[MemberStatus] = [
        {
            "seat": member.seat,
            "name": member.name,
            "person": member.person is not None,
            "answered": len(member.answers),
            "done": not member.waiting,
        }
        for member in room.members
    ]
    return {
        "title": room.setup.title,
        "state": "closed" if room.closed else "open",
        "series": room.series,
        "catalogue": room.setup.options is None,
        "options": len(room.listed),
        "members": members,
        "settled": room.settled,
        "result": None if room.result is None else {"items": room.result},
        "chosen": room.chosen,
        "next": room.next,
        "expires": written_time(room.expires),
    }


def too_many(message: str, seconds: int) -> HTTPException:
    return HTTPException(429, message, {"Retry-After": str(seconds)})
