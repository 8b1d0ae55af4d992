"""Variants of one group's panel, laid side by side so that a strategy decides them in one call."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, offsets_of
from evenhand.core.feedback import Feedback
from evenhand.core.groups import Groups
from evenhand.core.panel import Panel
from evenhand.core.time_limit import check_time
from evenhand.engine.case import Case
from evenhand.scorers.given import Given

_CELLS = 2**21


def ranked_panel(case: Case) -> Panel:
    """The panel that the strategy's ranker saw."""
    return case.rules.strategy.filtered(case.panel, case.rules.k)


def at_once(case: Case) -> int:
    """How many variants make a chunk."""
    return max(1, _CELLS // (len(case.names) * case.panel.width))


def coalitions(case: Case, present: Bools) -> Panel:
    """One group for each row of coalitions x members, with the whole group's candidates."""
    return _prepared(case, _copies(ranked_panel(case), present), present)


def altered(case: Case, item: int, seats: Ints, utilities: Floats) -> Panel:
    """One group for each trial, in which that seat has that utility for the item."""
    present = np.ones((len(seats), len(case.names)), dtype=np.bool_)
    return _prepared(case, varied(case.panel, item, seats, utilities), present)


def varied(panel: Panel, item: int, seats: Ints, utilities: Floats) -> Panel:
    """The same for any panel of one group, and without the strategy's signal."""
    members, trials = len(panel.rows), np.arange(len(seats))
    present = np.ones((len(seats), members), dtype=np.bool_)
    copies = _copies(panel, present)
    sources = panel.rows[np.append(np.arange(members), seats)]
    table, known = panel.table[sources], panel.known[sources]
    table[members + trials, item], known[members + trials, item] = utilities, True
    rows = np.tile(np.arange(members, dtype=np.int32), len(seats))
    rows[trials * members + seats] = members + trials
    if copies.filled is not None:
        copies.filled[trials * members + seats, item] = utilities
    return replace(copies, table=table, known=known, rows=rows)


def with_histories(case: Case, histories: Mapping[int, Feedback]) -> Case:
    """The whole question again, for these seats' new histories and among the same candidates."""
    check_time()
    changed = {int(case.batch.groups.members[seat]): rows for seat, rows in histories.items()}
    rules = replace(case.rules, only=np.flatnonzero(case.eligible), seen="keep")
    return replace(case, preferences=case.preferences.with_histories(changed), rules=rules)


def rerated(case: Case, item: int, seat: int, utility: float) -> Case:
    """The whole question again, had that member given the item the rating with that utility."""
    preferences, groups, scale = case.preferences, case.batch.groups, case.data.scale
    person = preferences.people(groups.members[[seat]])
    kept = person.item != item
    items = np.append(person.item[kept], item)
    values = np.append(person.value[kept], scale.rating(utility))
    contexts = np.append(person.context[kept], preferences.contexts_used(groups)[seat])
    times = np.nan if person.time is None else np.append(person.time[kept], np.nan)
    # A rating in the data, unlike a guest's, also moves the means that estimate others' blanks.
    if isinstance(preferences.scorer, Given) and not person.fresh[0]:
        scorer = preferences.scorer.rerated(int(person.user[0]), item, utility)
        case = replace(case, preferences=preferences.with_scorer(scorer))
    rows = Feedback.of(np.zeros_like(items), items, values, contexts, times)
    return with_histories(case, {seat: rows})


def _copies(panel: Panel, present: Bools) -> Panel:
    check_time()
    seats = np.nonzero(present)[1]
    return replace(
        panel,
        offsets=offsets_of(present.sum(axis=1)),
        rows=panel.rows[seats],
        eligible=np.repeat(panel.eligible, len(present), axis=0),
        weights=panel.weights[seats],
        filled=None if panel.filled is None else panel.filled[seats],
        signal=None,
        expected_best=None if panel.expected_best is None else panel.expected_best[seats],
    )


def _prepared(case: Case, panel: Panel, present: Bools) -> Panel:
    """A strategy's signal belongs to the members and utilities that it was worked out from."""
    asked, count = case.batch.groups, len(present)
    members = asked.members[np.nonzero(present)[1]]
    groups = Groups(panel.offsets, members, asked.context.repeat(count), asked.time.repeat(count))
    return case.rules.strategy.prepare(panel, groups, case.preferences)
