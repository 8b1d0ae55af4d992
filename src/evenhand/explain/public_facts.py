"""What a basic explanation may say of an item: its place in an order, and its wider audience.

Whoever may ask for a list may also ask for a longer one, or for the plain average's. So a place in
either order tells nothing new, whereas any score or count of members would.
"""

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute.ranking import rounded
from evenhand.engine.case import Case

FEWEST_IN_PUBLIC = 20
"""A count of people is given only from this many up."""


def average_place(case: Case, item: int) -> int:
    """Where an eligible item comes by the members' plain average, from 1."""
    order = case.panel.once("average order", lambda: _order(case, case.plain.mean()[0]))
    return int(np.flatnonzero(order == item)[0]) + 1


def waiting_list(case: Case) -> Ints:
    """The unlisted items that the strategy would take for the last place, best first."""

    def waiting() -> Ints:
        above = case.listed[None, :-1]
        gains = case.rules.strategy.gains(case.panel, above, case.rules.k)[0]
        order = _order(case, gains)
        return order[~np.isin(order, case.listed)]

    return case.panel.once("waiting list", waiting)


def audience(case: Case, item: int) -> int | None:
    """How many people outside the group like the item, if they are enough to hide any one."""
    rows = case.data.feedback
    held = np.flatnonzero(rows.item == item)
    fans = np.setdiff1d(
        rows.user[held[case.data.likes(rows.value[held])]], case.batch.groups.members
    )
    return len(fans) if len(fans) >= FEWEST_IN_PUBLIC else None


def _order(case: Case, values: Floats) -> Ints:
    """The eligible items that have a value, under the tie rule."""
    items = np.flatnonzero(case.eligible & ~np.isnan(values))
    sums = case.plain.utilities[:, items].sum(axis=0)
    return np.asarray(items[np.lexsort((-rounded(sums), -rounded(values[items])))])
