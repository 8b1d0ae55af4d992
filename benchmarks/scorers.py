"""Lists from each ranking scorer, and from every strategy, against `balanced` with `als`."""

from dataclasses import replace
from functools import partial

import numpy as np

import evenhand as eh
from benchmarks.catalogues import log, random_groups
from benchmarks.harness import Row, interleaved
from evenhand.core.dataset import Attribute
from evenhand.engine import run
from evenhand.engine.decide import decide
from evenhand.engine.query import Query
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_rules
from evenhand.preferences.utilities import Preferences

GROUPS, CHECKED = 1_000, 20


def mid():
    """A million rows over 20,000 items, each with two of 20 genres and three of 1,000 tags."""
    data, random = log(20_000, 20_000, history=63), np.random.default_rng(0)
    genres, tags = (
        Attribute.of(random.integers(labels, size=(len(data.items), each)).astype(str).tolist())
        for labels, each in ((20, 2), (1_000, 3))
    )
    return replace(data, item_attributes={"genres": genres}, tags=tags)


def lists(scorer, strategy="balanced", size=4, groups=GROUPS):
    """The work, once some of its lists have been checked against those from every item."""
    preferences, rules, _ = resolve_rules(Preferences.of(scorer), Query(k=10, strategy=strategy))
    batch = Batch(random_groups(len(scorer.data.users), groups, size))
    some = batch.take(np.arange(CHECKED))
    expected = decide(preferences, some, rules).slates.items
    assert (run.select(preferences, some, rules, 1).items == expected).all()
    return partial(run.select, preferences, batch, rules, 1)


def strategies(als):
    """A row for the slowest that works from a shortlist, and for each that cannot."""
    kinds = [kind() for kind in eh.STRATEGIES if kind.name not in ("balanced", "learned")]
    counts = [GROUPS if kind.screen(10) else GROUPS // 10 for kind in kinds]
    works = (lists(als, kind, groups=count) for kind, count in zip(kinds, counts, strict=True))
    base, *times = interleaved(lists(als), *works, rounds=3)
    seconds = {kind: time * GROUPS / n for kind, time, n in zip(kinds, times, counts, strict=True)}
    proven = [kind for kind in kinds if kind.screen(10)]
    slowest = max(proven, key=seconds.get)
    work = f"The same with `als`: the slowest of {len(proven)} strategies with a shortlist"
    yield Row(work, "`balanced`", seconds[slowest], base, at_most=3, note=f"`{slowest.name}`")
    for kind in sorted(set(kinds) - set(proven), key=seconds.get):
        work = f"The same: `{kind.name}`, which reads every item"
        yield Row(work, "`balanced`", seconds[kind], base, note="Timed on a tenth of the groups")


def measure():
    data = mid()
    als, knn, content = (eh.fit(data, name).scorer for name in ("als", "item-knn", "content"))
    parts = {"first": als, "second": content}
    state = {f"{side}_{key}": a for side, part in parts.items() for key, a in part.state.items()}
    hybrid = eh.Hybrid("als", "content").restore(data, state)
    others = [
        *((f"`{scorer.name}`", "`als`", lists(scorer), 2) for scorer in (knn, content, hybrid)),
        ("40 members with `als`", "4 members", lists(als, size=40), 12),
    ]
    base, *times = interleaved(lists(als), *(other[2] for other in others), rounds=2)
    work = "1,000 groups of 4, a million rows over 20,000 items, k = 10"
    for (name, against, _, goal), time in zip(others, times, strict=True):
        yield Row(f"{work}: {name}", against, time, base, at_most=goal)
        work = "The same"
    yield from strategies(als)

    data = log(60_000, 1_000_000, history=11)
    # What auto tries first for such short histories. Fewer epochs do not change a list's cost.
    specs = "item-knn:centred=false,overlap=100,calibration=2", "als:epochs=2,calibration=3"
    models = [eh.fit(data, spec) for spec in specs]
    groups = [data.users.ids[start : start + 4] for start in range(0, 20, 4)]

    def answers(model):
        return [model.recommend(members).to_dict() for members in groups]

    for model in models:
        case = model.recommend(groups[0]).case
        assert (decide(case.preferences, case.batch, case.rules).slates.items == case.listed).all()
    times = interleaved(*(partial(answers, model) for model in models), rounds=3)
    work = "One group of 4 on a million items, with reasons: `item-knn`"
    yield Row(work, "`als`", *(time / len(groups) for time in times), at_most=2)
