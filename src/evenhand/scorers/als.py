"""Matrix factorisation of implicit feedback by alternating least squares.

Each vector x minimises Σ c (p − x · y)² + penalty |x|² over all the other side's vectors y, where
an endorsed cell has p = 1 and c = 1 + confidence x taste, and any other has p = 0 and c = 1.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats, Ints, aligned
from evenhand.core.compute.kernels import fast_kernel
from evenhand.core.compute.simd_rows import add_dots, add_rows
from evenhand.core.contexts import UNIVERSAL
from evenhand.core.dataset import Dataset
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers import machine
from evenhand.scorers.base import SCORERS, Factors, Situation
from evenhand.scorers.calibration import CALIBRATION, RankingScorer
from evenhand.scorers.factorised import Factorised
from evenhand.scorers.features import NewItems, feature_sources
from evenhand.scorers.history import SIGNAL, ItemValues, Signal, everyone
from evenhand.scorers.popular import Popular
from evenhand.scorers.sparse import Rows, read_only, totals
from evenhand.scorers.weighting import PRIOR, RECENCY

# Conjugate-gradient steps from the previous epoch's vector (Takács et al. 2011).
TRAINING_STEPS = 3
ITEMS_PER_FACTOR = 8
_CHUNK = 4096
_GRAM_BLOCK = 4096
_RUN = 64
"""So many cells' vectors are read twice while they are in the first cache."""


@SCORERS.register
@dataclass(frozen=True)
class Als(RankingScorer, Factorised):
    """Matrix factorisation of what people endorse (Hu, Koren and Volinsky 2008)."""

    name: ClassVar[str] = "als"

    factors_: int = option(64, "The length of each vector; small data gets fewer", low=1, high=1024)
    epochs: int = option(12, "How often users and items are solved in turn", low=1, high=1000)
    penalty: float = option(80.0, "The L2 penalty; small data gets less", low=0.001, high=1e6)
    confidence: float = option(20.0, "Most extra weight of an endorsed item", low=0, high=1e4)
    signal: Signal = option("graded", SIGNAL)
    prior: float = option(20.0, PRIOR, low=0)
    recency: float = option(0.0, RECENCY, low=0, high=0.99)
    calibration: int = option(0, CALIBRATION, low=0, high=7)

    def _learn(self, data: Dataset, seed: int) -> Arrays:
        cells = (len(data.users) + 2 * len(data.items)) * self.factors_
        machine.require(4 * cells + 80 * len(data.feedback), self.name, data, instead="popular")
        taste = ItemValues.whole(data).taste(self.signal).nonzero()
        rank, confidence, penalty = self._sized_for(taste)
        users, items = aligned(len(data.users), rank), aligned(taste.width, rank)
        users[:] = 0.0
        items[:] = 0.1 * np.random.default_rng(seed).standard_normal(items.shape, dtype=np.float32)
        items[np.diff(taste.transposed.offsets) == 0] = 0.0
        with machine.one_blas_thread():
            for _ in range(self.epochs):
                for cell, fixed, out in ((taste, items, users), (taste.transposed, users, items)):
                    _solve(cell, confidence, fixed, _gram(fixed, penalty), TRAINING_STEPS, out)
            gram = _gram(items, penalty)
        if (new := NewItems.of(data)) is not None:
            new.fill_vectors(items)
        # Solve the users once more exactly as a guest is solved, so that the same history gets
        # the same vector either way.
        users[:] = 0.0
        if self.recency:
            history = ItemValues.of(data, everyone(data), Situation(), self.prior, self.recency)
            taste = history.taste(self.signal).nonzero()
        _solve(taste, confidence, items, gram, 2 * rank, users)
        # The last column holds a newcomer's utilities, so that they too are a product.
        newcomer = Popular().fit(data).newcomer(Situation()).astype(np.float32)
        items = np.column_stack([items, newcomer])
        state = {"users": users, "items": items, "gram": gram, "confidence": np.array([confidence])}
        return state | {"recency": np.array([self.recency]), "new": np.array([new is not None])}

    def reads(self) -> tuple[str, ...]:
        described = "new" in self.state and self.state["new"][0]
        return ("feedback", *(feature_sources(self.data) if described else ()))

    def _sized_for(self, taste: Rows) -> tuple[int, float, float]:
        """The factors, confidence and penalty, lowered where the data is small or dense."""
        # With as many factors as items, the model would only repeat each history.
        rank = min(self.factors_, max(2, min(len(taste), taste.width) // ITEMS_PER_FACTOR))
        # If the endorsed cells outweighed all the others, everything would be predicted near 1.
        others = len(taste) * taste.width - len(taste.value)
        confidence = min(self.confidence, others / max(float(taste.value.sum()), 1.0))
        penalty = self.penalty * (1 + confidence) / (1 + self.confidence)
        # A penalty above the largest singular value of c·p, which is at least any column's
        # length, would shrink every vector to nothing.
        columns = totals(taste.column, (1 + confidence * taste.value) ** 2, taste.width)
        return rank, confidence, min(penalty, float(np.sqrt(columns.max(initial=1.0))) / 2)

    def factors(self, people: People, situation: Situation) -> Factors:
        vectors = self._vectors(people, situation)
        blank = np.abs(vectors).max(axis=1) == 0
        powers = np.where(blank, 1, self.power)
        return Factors(np.column_stack([vectors, blank]), self.state["items"], True, powers)

    def representations(self, people: People) -> Floats:
        return self._vectors(people, Situation())

    def _vectors(self, people: People, situation: Situation) -> Floats:
        rank = len(self.state["gram"])
        as_fitted = self.recency == self.state.get("recency", [0.0])[0]
        stored = ~people.fresh & (situation.context == UNIVERSAL and as_fitted)
        vectors = np.empty((len(people), rank))
        vectors[stored] = self.state["users"][people.user[stored]]
        if len(others := np.flatnonzero(~stored)):
            history = ItemValues.of(
                self.data, people.take(others), situation, self.prior, self.recency
            )
            solved = np.zeros((len(others), rank), dtype=np.float32)
            taste, confidence = history.taste(self.signal).nonzero(), self.state["confidence"][0]
            _solve(taste, confidence, self.state["items"], self.state["gram"], 2 * rank, solved)
            vectors[others] = solved
        return vectors


def _solve(
    taste: Rows, confidence: float, fixed: Floats, gram: Floats, steps: int, out: Floats
) -> None:
    """Improve each row of `out` in place. Rows are independent, so threads change nothing."""
    offsets, column, value = taste.arrays
    fixed, gram = (read_only(np.ascontiguousarray(matrix)) for matrix in (fixed, gram))
    model = (confidence * value).astype(np.float32), fixed, gram

    def chunk(start: int) -> None:
        room = np.arange(len(gram)), np.empty((4, max(len(gram), _RUN)), dtype=np.float32)
        _descend(offsets[start:], column, *model, steps, *room, out[start : start + _CHUNK])

    if len(out) <= _CHUNK:
        chunk(0)
        return
    with ThreadPoolExecutor(machine.cores()) as pool:
        list(pool.map(chunk, range(0, len(out), _CHUNK)))


def _gram(vectors: Floats, penalty: float) -> Floats:
    gram = penalty * np.eye(vectors.shape[1])
    for start in range(0, len(vectors), _GRAM_BLOCK):
        block = vectors[start : start + _GRAM_BLOCK]
        gram += block.T @ block
    single: Floats = aligned(*gram.shape)
    single[:] = gram
    return single


@fast_kernel
def _descend(
    offsets: Ints,
    column: Ints,
    extra: Floats,
    fixed: Floats,
    gram: Floats,
    steps: int,
    every: Ints,
    work: Floats,
    out: Floats,
) -> None:
    """Conjugate gradients on (gram + Σ (c − 1) y yᵀ) x = Σ c y, for each row of `out`.

    `extra` is each cell's c − 1, and `every` numbers the factors.
    """
    rank, zero = out.shape[1], np.float32(0)
    residual, direction, image = work[0, :rank], work[1, :rank], work[2, :rank]
    dots = work[3]
    for row in range(len(out)):
        x = out[row]
        if offsets[row] == offsets[row + 1]:
            x[:] = zero
            continue
        for f in range(rank):
            direction[f] = x[f]
        size = enough = zero
        # Step 0 finds the residual of the starting point, with the same product as the others.
        for step in range(steps + 1):
            for f in range(rank):
                image[f] = zero
            add_rows(gram, every, direction, image)
            target = np.float32(step == 0)
            for first in range(offsets[row], offsets[row + 1], _RUN):
                cells = column[first : min(first + _RUN, offsets[row + 1])]
                for place in range(len(cells)):
                    dots[place] = -target
                add_dots(fixed, cells, direction, dots)
                for place in range(len(cells)):
                    dots[place] = extra[first + place] * dots[place] - target
                add_rows(fixed, cells, dots, image)
            if step == 0:
                for f in range(rank):
                    residual[f] = -image[f]
            else:
                curvature = zero
                for f in range(rank):
                    curvature += direction[f] * image[f]
                if not curvature > 0:
                    break
                length = size / curvature
                for f in range(rank):
                    x[f] += length * direction[f]
                    residual[f] -= length * image[f]
            before, size = size, zero
            for f in range(rank):
                size += residual[f] * residual[f]
            if step == 0:
                enough = np.float32(1e-12) * size + np.float32(1e-30)
            if size <= enough:
                break
            turn = size / before if step else zero
            for f in range(rank):
                direction[f] = residual[f] + turn * direction[f]
