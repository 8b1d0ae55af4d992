"""Choose the cheapest form of the members' utilities in which to look for finalists."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Ints, distinct
from evenhand.core.panel import Panel
from evenhand.engine.chunks import CHUNK_CELLS, chunks
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.panels import is_large, plain_panel, suits_table
from evenhand.engine.request import Batch, Rules
from evenhand.engine.shortlist.tables import MemberTable, RoughTable
from evenhand.engine.shortlist.vectors import MemberVectors
from evenhand.preferences.utilities import Preferences

Source: TypeAlias = MemberVectors | MemberTable

_RESCORING = 20
"""Rescoring one finalist for one seat costs about what float32 saves on so many scores."""


def sources(
    preferences: Preferences, batch: Batch, rules: Rules, plain: Panel | None, rescored: Ints | None
) -> Iterator[tuple[Ints, Source, Bools]]:
    """Places in the batch, with their members' utilities and their eligible items.

    `rescored` is how many utilities each group would need of a rough table, or None for no such
    table. Groups that are left out are best decided from every item.
    """
    groups, places = batch.groups, np.arange(len(batch))
    if (
        plain is None
        and is_large(preferences)
        and (vectors := MemberVectors.of(preferences, groups))
    ):
        yield places, vectors, eligible_items(preferences, batch, rules)
    elif suits_table(preferences, len(groups.members)):
        if plain is None:
            yield from _tables(preferences, batch, rules, places, rescored)
        else:
            yield places, MemberTable(plain), plain.eligible


def _tables(
    preferences: Preferences, batch: Batch, rules: Rules, places: Ints, rescored: Ints | None
) -> Iterator[tuple[Ints, Source, Bools]]:
    items = len(preferences.data.items)
    cells = len(distinct(batch.groups.members)) * items
    pays = rescored is not None and _RESCORING * rescored[places].sum() < cells <= 2 * CHUNK_CELLS
    if pays and (rough := RoughTable.of(preferences, batch, rules)):
        yield places, rough, rough.panel.eligible
    elif len(parts := chunks(batch.groups, items)) > 1:
        for part in parts:
            yield from _tables(preferences, batch.take(part), rules, places[part], rescored)
    else:
        plain = plain_panel(preferences, batch, rules)
        yield places, MemberTable(plain), plain.eligible
