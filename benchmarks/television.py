"""FARGO over 300,000 group events at the thesis's size, against NumPy.

Every side starts with the members' utilities and influences worked out, and with the events coded.
"""

from dataclasses import replace
from functools import partial

import numpy as np

import evenhand as eh
from benchmarks.harness import Row, interleaved
from evenhand.core.calendar import SLOTS
from evenhand.engine import run
from evenhand.engine.panels import plain_panel, seat_weights, strategy_panel
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings
from evenhand.metrics import Outcome
from evenhand.metrics.disparity import RecommendationDisparity, ScoreDisparity

USERS, CHANNELS, EVENTS, K = 8000, 200, 300_000, 3
LOOPED = 10
"""The loop takes one event in so many, and its time is scaled up."""
CHUNK = 256


def measure():
    model = eh.fit(eh.sample(USERS, CHANNELS, viewings=2_000_000, events=EVENTS))
    preferences, rules, _ = resolve_settings(model.preferences, strategy="fargo", k=K)
    batch = Batch(events(model.data))
    groups, weights = batch.groups, seat_weights(preferences, batch, rules)
    table, _, rows = preferences.utilities(groups.members, preferences.contexts_used(groups))
    table = table[: rows.max() + 1]
    rough = table.astype(np.float32), rows, weights.astype(np.float32), groups

    def lists(threads=1):
        return run.select(preferences, batch, rules, threads)

    def loop():
        return per_group(table, rows, weights, groups.offsets)

    np.testing.assert_allclose(lists().scores[::LOOPED], loop(), atol=1e-9)
    ours, two, theirs = interleaved(lists, partial(lists, 2), loop, rounds=9)
    work = "FARGO for 300,000 events: 8,000 users, 200 channels, 16 contexts, k = 3"
    against, note = "A NumPy loop over the groups", "The loop is timed on every tenth event"
    yield Row(f"{work}, on two threads", against, two, theirs * LOOPED, faster=30, note=note)
    yield Row("The same, on one thread", against, ours, theirs * LOOPED, faster=30)

    def measured():
        return with_disparities(preferences, batch, rules)

    ways = {"`argpartition`": by_partition, "k passes of `argmax`": by_passes}
    others = [partial(batched, *rough, top) for top in ways.values()]
    for other in others:
        assert np.isclose(measured(), other(), atol=1e-4).all(axis=1).mean() >= 0.999
    ours, *times = interleaved(measured, *others, rounds=3)
    for way, theirs in zip(ways, times, strict=True):
        against = f"Batched float32 NumPy, with {way}"
        yield Row("The same, with both disparities", against, ours, theirs, faster=3)


def events(data):
    """The log's groups, each in its own of the 16 contexts, with every channel on the air."""
    contexts, logged = data.contexts, data.choices.groups
    days, codes = ("weekday", "weekend"), np.zeros(len(logged), dtype=np.int64)
    for code in (contexts.encode({"day": day, "slot": slot}) for day in days for slot in SLOTS):
        codes[contexts.covers(code, logged.context)] = code
    return replace(logged, context=codes, time=np.full(len(logged), np.nan))


def with_disparities(preferences, batch, rules):
    def work(chunk):
        plain = plain_panel(preferences, chunk, rules)
        slates = rules.strategy.select(strategy_panel(preferences, chunk, rules, plain), K)
        outcome = Outcome(plain, slates, K)
        measures = ScoreDisparity().values(outcome), RecommendationDisparity().values(outcome)
        return np.column_stack([slates.scores[:, 0], *measures])

    values = np.empty((len(batch), 3))
    for places, part in run.map_chunks(work, batch, CHANNELS, threads=1):
        values[places] = part
    return values


def per_group(table, rows, weights, offsets):
    best = []
    for first, last in zip(offsets[:-1:LOOPED], offsets[1::LOOPED], strict=True):
        utilities, weight = table[rows[first:last]], weights[first:last]
        consensus = 1 - utilities.var(axis=0, ddof=1)
        scores = weight @ utilities / weight.sum() * consensus ** len(weight)
        best.append(scores[np.argsort(-scores)[:K]])
    return np.array(best)


def batched(table, rows, weights, groups, top):
    """Groups of one size at a time, in chunks that stay in the processor's cache."""
    values = np.empty((len(groups), 3), dtype=np.float32)
    for size in np.unique(groups.sizes).tolist():
        alike = np.flatnonzero(groups.sizes == size)
        for part in np.array_split(alike, -(-len(alike) // CHUNK)):
            seats = groups.offsets[part, None] + np.arange(size)
            utilities, weight = table[rows[seats]], weights[seats]
            mean = (weight[:, None] @ utilities)[:, 0] / weight.sum(axis=1, keepdims=True)
            squares = np.einsum("gmi,gmi->gi", utilities, utilities)
            variance = (squares - utilities.sum(axis=1) ** 2 / size) / (size - 1)
            scores = mean * (1 - variance) ** size
            listed = top(scores)[:, None]
            own = top(utilities.reshape(-1, CHANNELS)).reshape(-1, size, K)
            got, best = (np.take_along_axis(utilities, each, 2) for each in (listed, own))
            shared = ((own[..., None] == listed[:, None]).any(axis=3) & (best > 0)).sum(axis=2)
            served = got.sum(axis=2) / best.sum(axis=2)
            values[part] = np.column_stack([scores.max(axis=1), gini(served), gini(shared / K)])
    return values


def by_partition(values):
    return np.argpartition(values, -K, axis=1)[:, -K:]


def by_passes(values):
    """Quicker than a partition while k is this small."""
    left, rows, best = values.copy(), np.arange(len(values)), []
    for _ in range(K):
        best.append(left.argmax(axis=1))
        left[rows, best[-1]] = -1
    return np.column_stack(best)


def gini(values):
    gaps = np.abs(values[:, :, None] - values[:, None]).sum(axis=(1, 2))
    return gaps / np.maximum(2 * values.shape[1] * values.sum(axis=1), 1e-30)
