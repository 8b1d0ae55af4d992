"""The day and the time slot of a moment (the thesis's Table 5.1)."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.contexts import Contexts
from evenhand.core.errors import InputError, quoted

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


def moment(at: datetime | str | float, contexts: Contexts) -> datetime:
    """A time in the data's time zone, from a datetime, ISO 8601 text or seconds since 1970."""
    zone = ZoneInfo(contexts.timezone)
    try:
        if isinstance(at, str) and not at.strip().replace(".", "", 1).isdigit():
            at = datetime.fromisoformat(at.strip())
        if isinstance(at, datetime):
            return at.astimezone(zone) if at.tzinfo else at.replace(tzinfo=zone)
        return datetime.fromtimestamp(float(at), zone)
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(
            f"{quoted(at)} is not a time. Write it as 2026-03-14T20:45 or as seconds since 1970."
        ) from error


def situation(when: datetime, contexts: Contexts) -> dict[str, str]:
    """The day and slot of a moment, for those of the two that the data has."""
    return implied(when.weekday(), slots_of(np.array([when.hour * 60 + when.minute]))[0], contexts)


def implied(day: int, slot: int, contexts: Contexts) -> dict[str, str]:
    values = {"day": DAYS[day], "slot": SLOTS[slot]}
    return {
        dimension.name: values[name]
        for dimension in contexts.dimensions
        if (name := dimension.name.casefold()) in values and dimension.has(values[name])
    }
