"""Decide on a large catalogue from a shortlist, wherever that provably changes nothing.

A float32 sweep finds each group's finalists and bounds on every other item. The strategy runs as
it always does, on a float64 panel of the finalists. Groups whose proof fails are swept again for
more finalists, and are in the end left to the whole catalogue.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, take_ragged
from evenhand.core.panel import Panel, Slates
from evenhand.engine.chunks import chunks
from evenhand.engine.decide import Decided, select
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.panels import plain_panel, seat_weights
from evenhand.engine.request import Batch, Rules
from evenhand.engine.shortlist.tables import MemberTable
from evenhand.engine.shortlist.vectors import MemberVectors
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.shortlist_proofs import RemainderBounds, ShortlistPlan

_SPARE = 2
"""Favourites beyond those needed, which put a gap between them and the rest."""
_MEMBERS = 12
"""A plan's finalists suit this many members. More disagree more, and need more to choose from."""
_WIDENINGS = (1, 4, 24)
_LARGEST_SHARE = 1 / 4
"""A longer shortlist than this share of the catalogue saves nothing."""
_PANEL_CELLS = 2**22
FEWEST_TABLE_CELLS = 400_000
"""Members x items from which a shortlist pays even where every item must be scored first."""
_FEW_ELIGIBLE = 4000
"""Up to this many, scoring every eligible item is quicker than sweeping for the best of them."""


@dataclass(frozen=True, eq=False)
class Shortlist(Decided):
    """Lists that were chosen from finalists, with whether each is proven to be the exact one."""

    groups: Ints
    """The groups' places in the batch."""
    vectors: MemberVectors | MemberTable
    proven: Bools
    share_read: float

    @property
    def scored(self) -> Panel:
        return self.vectors.panel if isinstance(self.vectors, MemberTable) else self.plain

    def count_reaching(self, keys: Floats) -> Ints:
        return self.vectors.reaching(self.eligible[0], keys)


def shortlists(
    preferences: Preferences,
    batch: Batch,
    rules: Rules,
    plan: ShortlistPlan,
    plain: Panel | None = None,
) -> Iterator[Shortlist]:
    """Try ever longer shortlists. A group is proven at most once, and perhaps never.

    Pass `plain` if every item is already scored.
    """
    items, k = len(preferences.data.items), rules.k
    favourites = max(k, plan.favourites) + _SPARE
    # For someone alone, the best items by any key are their favourites.
    finalists = plan.finalists * -(-batch.groups.sizes // _MEMBERS) * (batch.groups.sizes > 1)
    widths = finalists + batch.groups.sizes * favourites
    waiting = widths <= _LARGEST_SHARE * items
    if not waiting.any():
        return
    members: MemberVectors | MemberTable
    if plain is None and (vectors := MemberVectors.of(preferences, batch.groups)):
        members, eligible = vectors, eligible_items(preferences, batch, rules)
    else:
        cells = len(batch.groups.members) * items
        if not preferences.scorer.knows_all or cells < FEWEST_TABLE_CELLS:
            return
        if plain is None and len(parts := chunks(batch.groups, items)) > 1:
            for part in parts:
                some = batch.take(part)
                attempts = shortlists(
                    preferences, some, rules, plan, plain_panel(preferences, some, rules)
                )
                yield from (replace(short, groups=part[short.groups]) for short in attempts)
            return
        plain = plain_panel(preferences, batch, rules) if plain is None else plain
        members, eligible = MemberTable(plain), plain.eligible
    weights = seat_weights(preferences, batch, rules)

    def final(groups: Ints, times: int) -> Shortlist:
        offsets, seats = take_ragged(batch.groups.offsets, groups)
        some = members.select(groups)
        allowed = eligible if len(groups) == len(batch) else eligible[groups]
        if times:
            key, most = _key_weights(plan, weights[seats], offsets), int(finalists[groups].max())
            short = some.shortlist(allowed, key, times * most, times * favourites)
            short = replace(
                short, limits=np.minimum(short.limits, _key(short.ceilings, key, offsets))
            )
        else:
            short = some.every_eligible(allowed)
        rows, known = np.arange(len(seats), dtype=np.int32), np.ones(short.table.shape, np.bool_)
        panel = Panel(offsets, rows, short.table, known, short.columns >= 0, weights[seats])
        panel = rules.strategy.prepare(panel, batch.groups.take(groups), preferences)
        columns, rest = (
            select(panel, rules, short.columns),
            RemainderBounds(short.ceilings, short.limits),
        )
        if not (proven := rest.limits == -np.inf).all():
            proven |= plan.proof(panel, columns, rest) & _holds_best_totals(panel, k, rest)
        listed = short.columns[np.arange(len(groups))[:, None], columns.items]
        slates = Slates(np.where(columns.items >= 0, listed, columns.items), columns.scores)
        return Shortlist(
            panel, panel, columns, slates, allowed, groups, some, proven, short.share_read
        )

    counts = np.array([np.count_nonzero(row) for row in eligible])
    few = counts <= min(_FEW_ELIGIBLE, _LARGEST_SHARE * items)
    for times in (0, *_WIDENINGS):
        needed = times * widths if times else np.where(few, counts + 1, items)
        if not len(groups := np.flatnonzero(waiting & (needed <= _LARGEST_SHARE * items))):
            continue
        step = max(1, _PANEL_CELLS // int((needed * batch.groups.sizes)[groups].max()))
        for start in range(0, len(groups), step):
            finals = final(groups[start : start + step], times)
            waiting[finals.groups] = ~finals.proven
            yield finals


def _key_weights(plan: ShortlistPlan, weights: Floats, offsets: Ints) -> Floats | None:
    if plan.key == "mean":
        totals: Floats = np.add.reduceat(weights, offsets[:-1])
        return weights / np.repeat(totals, np.diff(offsets))
    return np.ones(len(weights)) if plan.key == "sum" else None


def _key(utilities: Floats, weights: Floats | None, offsets: Ints) -> Floats:
    if weights is None:
        return np.minimum.reduceat(utilities, offsets[:-1])
    return np.add.reduceat(weights * utilities, offsets[:-1])


def _holds_best_totals(panel: Panel, k: int, rest: RemainderBounds) -> Bools:
    """An item that only equals a member's last favourite leaves their best total as it is."""
    favourites = panel.favourites(k)
    least = panel.pick(favourites).min(axis=1)
    return panel.for_all((favourites[:, -1] >= 0) & (least >= rest.ceilings))
