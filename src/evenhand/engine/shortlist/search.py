"""Decide on a large catalogue from a shortlist, wherever that provably changes nothing.

A float32 sweep finds each group's finalists and bounds on every other item. The strategy runs as
it always does, on a float64 panel of the finalists. Groups whose proof fails are swept again for
more finalists, and are in the end left to the whole catalogue.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, row_counts, take_ragged
from evenhand.core.panel import Panel, Slates
from evenhand.engine.decide import Decided, select
from evenhand.engine.panels import is_large, seat_weights
from evenhand.engine.request import Batch, Rules
from evenhand.engine.shortlist.sources import Source, sources
from evenhand.engine.shortlist.tables import MemberTable, RoughTable
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.shortlist_proofs import RemainderBounds, ShortlistPlan, beats_the_key

_SPARE = 2
"""Favourites beyond those needed, which put a gap between them and the rest."""
_MEMBERS = 12
"""A plan's finalists suit this many members. More disagree more, and need more to choose from."""
_WIDENINGS = (1, 4, 24)
_LARGEST_SHARE = 1 / 4
"""A longer shortlist than this share of the catalogue saves nothing."""
_PANEL_CELLS = 2**22
_FEW_ELIGIBLE = 4000
"""Up to this many, scoring every eligible item is quicker than sweeping for the best of them."""
_START = 5 * _FEW_ELIGIBLE // 4
"""So many first items usually show that more than a few are eligible."""


@dataclass(frozen=True, eq=False)
class Shortlist(Decided):
    """Lists that were chosen from finalists, with whether each is proven to be the exact one."""

    groups: Ints
    """The groups' places in the batch."""
    vectors: Source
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
    lists_only: bool = False,
) -> Iterator[Shortlist]:
    """Try ever longer shortlists. A group is proven at most once, and perhaps never.

    Pass `plain` if every item is already scored. With `lists_only`, nothing but the slates may be
    read: a member's own best items may be missing from the panel, and the rest scored roughly.
    """
    items, k, sizes = len(preferences.data.items), rules.k, batch.groups.sizes
    by_key = lists_only and plan.proof is beats_the_key
    favourites = 0 if by_key else max(k, plan.favourites) + _SPARE
    # A large catalogue has more ties, and its sweep overrates keys until it has met each best.
    usual = max(plan.finalists, 3 * k + 20) if is_large(preferences) else plan.finalists
    # For someone alone, the best items by any key are their favourites.
    finalists = usual * -(-sizes // _MEMBERS) * (plan.finalists > 0) * (by_key | (sizes > 1))
    widths = finalists + sizes * favourites
    if not (waiting := widths <= _LARGEST_SHARE * items).any():
        return
    weights = seat_weights(preferences, batch, rules)

    def final(groups: Ints, members: Source, eligible: Bools, times: int) -> Shortlist:
        offsets, seats = take_ragged(batch.groups.offsets, groups)
        if times:
            key, most = _key_weights(plan, weights[seats], offsets), int(finalists[groups].max())
            short = members.shortlist(eligible, key, times * most, times * favourites)
            short = replace(
                short, limits=np.minimum(short.limits, _key(short.ceilings, key, offsets))
            )
        else:
            short = members.every_eligible(eligible)
        rows, known = np.arange(len(seats), dtype=np.int32), np.ones(short.table.shape, np.bool_)
        panel = Panel(offsets, rows, short.table, known, short.columns >= 0, weights[seats])
        panel = rules.strategy.prepare(panel, batch.groups.take(groups), preferences)
        columns = select(panel, rules, short.columns)
        listed = short.columns[np.arange(len(groups))[:, None], columns.items]
        slates = Slates(np.where(columns.items >= 0, listed, columns.items), columns.scores)
        rest = RemainderBounds(short.ceilings, short.limits)
        if not (proven := rest.limits == -np.inf).all():
            # An item outside the shortlist might be like none of the listed ones.
            picks = Slates(columns.items, rules.list_rules.discounted(slates))
            proven |= plan.proof(panel, picks, rest) & (by_key or _holds_bests(panel, k, rest))
        return Shortlist(
            panel, panel, columns, slates, eligible, groups, members, proven, short.share_read
        )

    rescored = widths * sizes if lists_only else None
    for places, members, eligible in sources(preferences, batch, rules, plain, rescored):
        most = widths[places] if isinstance(members, RoughTable) else _FEW_ELIGIBLE
        counts = row_counts(eligible[:, :_START])
        if items > _START and (unsure := counts <= most).any():
            counts[unsure] = row_counts(eligible if unsure.all() else eligible[unsure])
        few = counts <= most
        for times in (0, *_WIDENINGS):
            needed = times * widths[places] if times else np.where(few, counts + 1, items)
            if not len(own := np.flatnonzero(waiting[places] & (needed <= _LARGEST_SHARE * items))):
                continue
            step = max(1, _PANEL_CELLS // int((needed * sizes[places])[own].max()))
            for some in (own[start : start + step] for start in range(0, len(own), step)):
                allowed = eligible if len(some) == len(places) else eligible[some]
                finals = final(places[some], members.select(some), allowed, times)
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


def _holds_bests(panel: Panel, k: int, rest: RemainderBounds) -> Bools:
    """An item that only equals a member's last favourite leaves their best total as it is."""
    favourites = panel.favourites(k)
    least = panel.pick(favourites).min(axis=1)
    return panel.for_all((favourites[:, -1] >= 0) & (least >= rest.ceilings))
