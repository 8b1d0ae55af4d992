"""What a member does while the room is open."""

from evenhand.core.errors import InputError, blaming, quoted
from evenhand.engine.item_names import find_item
from evenhand.ledger.errors import ConflictError
from evenhand.service.rooms import limits
from evenhand.service.rooms.asking import Asking
from evenhand.service.rooms.records import Answer, MemberRecord, look, one_line


def answer(asking: Asking, member: MemberRecord, item: str, value: Answer) -> None:
    """Set an answer, and ask the next question. Sending the same answer again changes nothing."""
    asking.room.check_open()
    if (item := _id_of(asking, item)) not in asking.engine:
        raise InputError(f"This room has no option {quoted(item)}.", setting="item")
    if member.answers.get(item) == value:
        return
    _count_change(member)
    asking.engine.answer(member.engine_name, item, value)
    member.answers.pop(item, None)
    member.answers[item] = value
    member.waiting = [other for other in member.waiting if other != item]
    asking.refresh()


def undo(asking: Asking, member: MemberRecord, item: str) -> None:
    """Take an answer back, and ask it again before the question that had followed it."""
    asking.room.check_open()
    if (item := _id_of(asking, item)) not in member.answers:
        return
    _count_change(member)
    del member.answers[item]
    member.waiting.insert(0, item)
    asking.refresh()


def add_option(asking: Asking, member: MemberRecord | None, title: str) -> str:
    """Add an option for a member or for the host, unless it is there. Returns its id."""
    room = asking.room
    room.check_open()
    title = one_line(title, "An option", limits.TITLE)
    listed = {look(item): item for item in room.listed}
    item = listed.get(look(title)) or _put_forward(asking, title)
    if item not in asking.engine:
        raise InputError(f"{quoted(item)} does not meet the room's conditions.", "title")
    if item in room.listed:
        return item
    if len(room.listed) >= limits.OPTIONS:
        raise ConflictError(f"This room has its {limits.OPTIONS} options.")
    if member is not None:
        if member.options_added >= limits.OPTIONS_ADDED_EACH:
            raise ConflictError(f"One member adds at most {limits.OPTIONS_ADDED_EACH} options.")
        member.options_added += 1
    room.added[item] = room.setup.options is None and item in asking.model.data.items
    asking.refresh()
    return item


def _put_forward(asking: Asking, title: str) -> str:
    try:
        return asking.engine.add(title)
    except InputError:
        # Loose text fails any condition. It was probably meant for an item, so suggest near ones.
        if asking.room.setup.options is None:
            with blaming("title"):
                find_item(asking.model.data, title)
        raise


def _id_of(asking: Asking, name: str) -> str:
    """An item of the catalogue may be named by its title, as in any question."""
    if name in asking.room.listed or asking.room.setup.options is not None:
        return name
    data = asking.model.data
    return name if (item := data.find_item(name)) < 0 else data.items[item]


def _count_change(member: MemberRecord) -> None:
    if member.changes >= limits.CHANGES_EACH:
        raise ConflictError(f"A member gives or changes at most {limits.CHANGES_EACH} answers.")
    member.changes += 1
