"""Hypothesis cases, and running the product on them."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from evenhand.core.panel import Panel
from tests.strategies.oracles import Problem

FEW_LEVELS = st.sampled_from([0.0, 0.5, 1.0])
TENTHS = st.integers(0, 10).map(lambda n: n / 10)
HUNDREDTHS = st.integers(0, 100).map(lambda n: n / 100)


@st.composite
def problems(draw, plain=False, items=None):
    """With `plain`: equal weights, every utility known and every item eligible."""
    members, items = draw(st.integers(1, 6)), items or draw(st.integers(1, 8))
    cell = draw(st.sampled_from([FEW_LEVELS, TENTHS, HUNDREDTHS]))
    if not plain and draw(st.booleans()):
        cell = st.none() | cell
    rows = tuple(tuple(draw(cell) for _ in range(items)) for _ in range(members))
    if plain:
        return whole(rows)
    dropped = draw(st.sets(st.integers(0, items - 1), max_size=3))
    weights = draw(st.lists(st.integers(0, 3), min_size=members, max_size=members))
    weights = weights if any(weights) and draw(st.booleans()) else [1] * members
    return Problem(rows, tuple(sorted(set(range(items)) - dropped)), tuple(weights))


def whole(rows):
    return Problem(tuple(map(tuple, rows)), tuple(range(len(rows[0]))), (1,) * len(rows))


def panel_of(*problems):
    rows = np.array([row for problem in problems for row in problem.rows], dtype=float)
    weights = np.array([weight for problem in problems for weight in problem.weights])
    return replace(
        Panel.single(rows, weights),
        offsets=np.cumsum([0, *(len(problem.rows) for problem in problems)]),
        eligible=np.array([np.isin(range(rows.shape[1]), p.eligible) for p in problems]),
    )


def decide(strategy, k, *problems):
    """Each problem's list as (item, score) pairs."""
    slates = strategy.select(panel_of(*problems), k)
    return [
        list(zip(items[:length].tolist(), scores[:length].tolist(), strict=True))
        for items, scores, length in zip(slates.items, slates.scores, slates.lengths, strict=True)
    ]


def listed(strategy, k, problem):
    return [item for item, _ in decide(strategy, k, problem)[0]]
