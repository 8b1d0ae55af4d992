"""Cut a batch into chunks, which bound the memory and share their lookups."""

import math

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.groups import Groups

CHUNK_CELLS = 2**21
"""About how many members x items a chunk holds."""
_ROOMY_SEATS = 512
_SHORTLIST_BYTES = 2**24
_SHORTLIST_SEATS = 1024


def chunks(groups: Groups, items: int, roomy: bool = False) -> list[Ints]:
    """Cut a batch into runs of groups that are alike in context, and so share their lookups.

    Groups with the same first member come together, while their utilities are in the cache.
    `roomy` is for work with many steps, which on a large catalogue a few groups would not repay.
    """
    if not len(groups):
        return []
    # Keys of 16 bits are sorted by radix, several times faster. A clash only costs time.
    first = groups.members[groups.offsets[:-1]]
    order = np.lexsort((first.astype(np.uint16), groups.context.astype(np.uint16)))
    seats, room = np.cumsum(groups.sizes[order]), max(1, CHUNK_CELLS // max(items, 1))
    room = max(room, min(4 * room, _ROOMY_SEATS)) if roomy else room
    cuts = np.unique(np.searchsorted(seats, np.arange(room, seats[-1], room), side="right"))
    return np.split(order, cuts[cuts > 0])


def shortlist_chunks(groups: Groups, items: int, threads: int, large: bool) -> list[Ints]:
    """Runs of groups that are alike in size. Each group takes a byte for each item.

    On a catalogue that is not large, a run is long, since its people are scored once for all of it.
    """
    if not len(groups):
        return []
    order = np.lexsort((groups.context, groups.sizes))
    seats = _SHORTLIST_SEATS if large else 8 * _SHORTLIST_SEATS
    count = max(len(groups) * items / _SHORTLIST_BYTES, len(groups.members) / seats)
    return np.array_split(order, min(len(groups), threads * math.ceil(count / threads)))
