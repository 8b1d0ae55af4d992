"""Who is calling: a member, the host or neither. The operator's token opens no room."""

from fastapi import HTTPException

from evenhand.service.calls import Call
from evenhand.service.rooms import keys
from evenhand.service.rooms.records import MemberRecord, RoomRecord


def key_hash_of(call: Call) -> str:
    return keys.hashed(call.key or "")


def member_or_host(call: Call, room: RoomRecord) -> MemberRecord | None:
    """The member who is calling, or None for the host."""
    if not room.admits(key_hash_of(call)):
        raise refused(call, "Send the key that you got on joining or opening this room.")
    return room.member_with(key_hash_of(call))


def member(call: Call, room: RoomRecord) -> MemberRecord:
    if (found := member_or_host(call, room)) is None:
        raise HTTPException(403, "The host's key is not a member's. Join the room to answer.")
    return found


def host(call: Call, room: RoomRecord) -> None:
    if member_or_host(call, room) is not None:
        raise HTTPException(403, "Only the host may do that.")


def has_room_key(call: Call) -> bool:
    return (call.key or "").startswith(keys.PREFIX) and not has_token(call)


def has_token(call: Call) -> bool:
    return call.service.access.token is not None and call.is_operator


def refused(call: Call, message: str) -> HTTPException:
    """403 for a key that the service knows, and 401 for any other or for none."""
    if has_token(call) or call.person:
        return HTTPException(403, message)
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
