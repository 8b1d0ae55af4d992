"""Matrix factorisation of implicit feedback by alternating least squares.

Each vector x minimises Σ c (p − x · y)² + penalty |x|² over all the other side's vectors y, where
an endorsed cell has p = 1 and c = 1 + confidence x taste, and any other has p = 0 and c = 1.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats, Ints
from evenhand.core.compute.kernels import fast_kernel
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
        users = np.zeros((len(data.users), rank), dtype=np.float32)
        items = np.random.default_rng(seed).standard_normal((taste.width, rank), dtype=np.float32)
        items *= 0.1
        items[np.diff(taste.transposed.offsets) == 0] = 0.0
        with machine.one_blas_thread():
            for _ in range(self.epochs):
                for cell, fixed, out in ((taste, items, users), (taste.transposed, users, items)):
                    _solve(cell, confidence, fixed, _gram(fixed, penalty), TRAINING_STEPS, out)
            gram = _gram(items, penalty)
        if (new := NewItems.of(data)) is not None:
            new.fill_vectors(items)
        # The last column holds a newcomer's utilities, so that they too are a product.
        newcomer = Popular().fit(data).newcomer(Situation()).astype(np.float32)
        items = np.column_stack([items, newcomer])
        # Solve the users once more exactly as a guest is solved, so that the same history gets
        # the same vector either way.
        users[:] = 0.0
        if self.recency:
            history = ItemValues.of(data, everyone(data), Situation(), self.prior, self.recency)
            taste = history.taste(self.signal).nonzero()
        _solve(taste, confidence, items, gram, 2 * rank, users)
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
    model = (confidence * value).astype(np.float32), read_only(fixed), read_only(gram)

    def chunk(start: int) -> None:
        work = np.empty((3, len(gram)), dtype=np.float32)
        _descend(offsets[start:], column, *model, steps, work, out[start : start + _CHUNK])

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
    return gram.astype(np.float32)


@fast_kernel
def _descend(
    offsets: Ints,
    column: Ints,
    extra: Floats,
    fixed: Floats,
    gram: Floats,
    steps: int,
    work: Floats,
    out: Floats,
) -> None:
    """Conjugate gradients on (gram + Σ (c − 1) y yᵀ) x = Σ c y, for each row of `out`.

    `extra` is each cell's c − 1.
    """
    rank, zero = out.shape[1], np.float32(0)
    residual, direction, image = work[0], work[1], work[2]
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
            # Four rows at a time, so that the sums do not wait for each other. A row past the end
            # repeats the last one, with no weight.
            for g in range(0, rank, 4):
                g1, g2, g3 = min(g + 1, rank - 1), min(g + 2, rank - 1), min(g + 3, rank - 1)
                p, q = direction[g], direction[g1] if g1 > g else zero
                r, s = direction[g2] if g2 > g1 else zero, direction[g3] if g3 > g2 else zero
                for f in range(rank):
                    image[f] += p * gram[g, f] + q * gram[g1, f] + r * gram[g2, f] + s * gram[g3, f]
            last, target = offsets[row + 1] - 1, np.float32(step == 0)
            for c0 in range(offsets[row], last + 1, 4):
                c1, c2, c3 = min(c0 + 1, last), min(c0 + 2, last), min(c0 + 3, last)
                a, b = np.uint32(column[c0]), np.uint32(column[c1])
                c, d = np.uint32(column[c2]), np.uint32(column[c3])
                p = q = r = s = zero
                for f in range(rank):
                    along = direction[f]
                    p, q = p + fixed[a, f] * along, q + fixed[b, f] * along
                    r, s = r + fixed[c, f] * along, s + fixed[d, f] * along
                p = extra[c0] * (p - target) - target
                q = extra[c1] * (q - target) - target if c1 > c0 else zero
                r = extra[c2] * (r - target) - target if c2 > c1 else zero
                s = extra[c3] * (s - target) - target if c3 > c2 else zero
                for f in range(rank):
                    image[f] += (
                        p * fixed[a, f] + q * fixed[b, f] + r * fixed[c, f] + s * fixed[d, f]
                    )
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
