"""The day and the time slot of a moment (the thesis's Table 5.1)."""

import re
from datetime import date, datetime
from typing import TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.contexts import Contexts
from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id

Moment: TypeAlias = date | np.datetime64 | str | float

DATE_ALONE = r"^\d{4}-\d\d-\d\d$"
"""It has a day but no slot."""
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(\d{4}|\d{6})?")
_SECONDS = re.compile(r"-?\d+(\.\d*)?(e-\d+)?")

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

# The thesis leaves 17:00 to 18:00 out; here it belongs to the early fringe.
SLOT_START_MINUTES = {
    "graveyard": 2 * 60,
    "early-morning": 7 * 60,
    "morning": 9 * 60,
    "daytime": 12 * 60,
    "early-fringe": 15 * 60,
    "prime-access": 18 * 60,
    "prime-time": 20 * 60 + 30,
    "late-fringe": 22 * 60 + 30,
}
SLOTS = tuple(SLOT_START_MINUTES)

VALUES = {"day": DAYS, "slot": SLOTS}
HIERARCHIES: dict[str, dict[str, tuple[str, ...]]] = {
    "day": {"weekday": DAYS[:5], "weekend": DAYS[5:]},
    "slot": {"evening": SLOTS[-3:]},
}


def slots_of(minute_of_day: Ints) -> Ints:
    """Indices into SLOTS. The late fringe runs past midnight."""
    starts = np.array(list(SLOT_START_MINUTES.values()))
    return (np.searchsorted(starts, minute_of_day, side="right") - 1) % len(SLOTS)


def written(at: Moment) -> str:
    """ISO 8601 or seconds since 1970, as text. 20260314 is a date, as it is in a table."""
    text = at.isoformat() if isinstance(at, date) else as_id(at)
    if not (parts := _COMPACT.fullmatch(text)):
        return text
    return parts.expand(r"\1-\2-\3T\4" if parts[4] else r"\1-\2-\3")


def moment(at: Moment, contexts: Contexts) -> datetime:
    """A time in the data's time zone. A date alone stands for its first moment."""
    zone, text = ZoneInfo(contexts.timezone), written(at)
    try:
        if _SECONDS.fullmatch(text):
            return datetime.fromtimestamp(float(text), zone)
        when = datetime.fromisoformat(text)
        return when.astimezone(zone) if when.tzinfo else when.replace(tzinfo=zone)
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(
            f"{quoted(at)} is not a time. Write it as 2026-03-14T20:45 or as seconds since 1970."
        ) from error


def situation(at: Moment, contexts: Contexts) -> dict[str, str]:
    """The day and slot of a moment, for those of the two that the data has."""
    when = moment(at, contexts)
    slot = int(slots_of(np.array([when.hour * 60 + when.minute]))[0])
    return implied(when.weekday(), None if re.match(DATE_ALONE, written(at)) else slot, contexts)


def implied(day: int, slot: int | None, contexts: Contexts) -> dict[str, str]:
    values = {"day": DAYS[day]} | ({} if slot is None else {"slot": SLOTS[slot]})
    return {
        dimension.name: values[name]
        for dimension in contexts.dimensions
        if (name := dimension.name.casefold()) in values and dimension.has(values[name])
    }
