"""How much each row of a history counts in a situation.

Without shrinking, a row counts 1 if the context covers it and 0 if not. With it, the estimate at
each step of the chain of contexts is (its n rows + prior x the next step's estimate) / (n + prior).
That is linear in the rows, so it comes down to one weight for each row.
"""

from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.compute.kernels import kernel_helper, lean_kernel
from evenhand.core.contexts import UNIVERSAL, Contexts
from evenhand.core.dataset import Dataset
from evenhand.core.people import People
from evenhand.scorers.base import Situation
from evenhand.scorers.sparse import read_only

PRIOR = "How many rows' worth of weight the next wider context has"
RECENCY = "The share of its weight that a row loses as later ones pile up"
HALF_LIFE = 3
"""After this many later rows, a row has lost half of what `recency` can take."""


def later_rows(people: People) -> Ints:
    """For each row, how many of its person's rows are later. Undated rows are the oldest."""
    if people.time is None:
        return np.zeros(len(people.item), dtype=np.int64)
    times = np.where(np.isnan(people.time), -np.inf, people.time)
    distinct, moment = np.unique(times, return_inverse=True)
    keys = people.owners * np.int64(len(distinct)) + moment
    _, place, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(people.offsets[1:][people.owners] - np.cumsum(counts)[place])


def row_weights(
    contexts: Contexts, situation: Situation, offsets: Ints, rows: Ints, prior: float
) -> Floats:
    """Weights for the contexts of ragged histories. A person's most relevant rows count 1."""
    weights = np.ones(len(rows))
    if situation.context != UNIVERSAL:
        _weigh(read_only(offsets), *_rule(contexts, situation, rows, prior), weights)
    return weights


def weighted_totals(
    data: Dataset, people: People, situation: Situation, prior: float, zero: float, least: float
) -> Floats:
    """People x items: Σ row weight x (value − zero), over the rows where that exceeds `least`."""
    starts, stops, rows = people.stored(in_place=data.contexts.few)
    totals = np.zeros((len(people), len(data.items)))
    columns = map(read_only, (starts, stops, rows.item, rows.value))
    rule = _rule(data.contexts, situation, rows.context, prior)
    _add_up(*columns, *rule, float(zero), least, totals)  # type: ignore[call-arg]
    return totals


class _Rule(NamedTuple):
    depth: Ints
    """For each code of a context, the first step of the chain that covers it."""
    prior: float
    """NaN where nothing is shrunk."""
    counts: Ints
    step: Floats
    """Room for one person's rows at each depth, and for their weights."""


def _rule(contexts: Contexts, situation: Situation, rows: Ints, prior: float) -> tuple[Ints, _Rule]:
    """A code for each row, and how those are weighed."""
    chain = contexts.chain(situation.context)
    rows, depth = contexts.depth_table(chain, rows)
    room = np.empty(len(chain), np.int64), np.empty(len(chain))
    return read_only(rows), _Rule(depth, float(prior) if situation.shrink else np.nan, *room)


@kernel_helper
def _steps(codes: Ints, rule: _Rule) -> None:
    """Fill `step` with the weight of one person's rows at each depth."""
    depth, prior, counts, step = rule
    last = len(step) - 1
    for level in range(last + 1):
        step[level], counts[level] = 0.0, 0
    if last == 0 or np.isnan(prior):
        step[0] = 1.0
        return
    for code in codes:
        counts[np.uint16(depth[np.uint64(code)])] += 1
    covered, left = 0.0, 1.0
    for level in range(last + 1):
        covered += counts[level]
        if covered:
            step[level] = left / (covered + (prior if level < last else 0.0))
            left *= prior / (covered + prior)
    # A row also belongs to every step above its own.
    for level in range(last - 1, -1, -1):
        step[level] += step[level + 1]
    for level in range(last, -1, -1):
        step[level] /= step[0]


@lean_kernel
def _weigh(offsets: Ints, codes: Ints, rule: _Rule, out: Floats) -> None:
    for person in range(len(offsets) - 1):
        _steps(codes[offsets[person] : offsets[person + 1]], rule)
        for row in range(offsets[person], offsets[person + 1]):
            out[row] = rule.step[rule.depth[codes[row]]]


@lean_kernel
def _add_up(
    starts: Ints,
    stops: Ints,
    item: Ints,
    value: Floats,
    codes: Ints,
    rule: _Rule,
    zero: float,
    least: float,
    out: Floats,
) -> None:
    # Unsigned indices spare the test for a negative one.
    for person in range(len(out)):
        _steps(codes[starts[person] : stops[person]], rule)
        for row in range(np.uint64(starts[person]), np.uint64(stops[person])):
            amount = value[row] - zero
            weight = rule.step[np.uint16(rule.depth[np.uint64(codes[row])])]
            out[person, np.uint32(item[row])] += weight * (amount if amount > least else 0.0)
