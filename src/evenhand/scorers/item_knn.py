"""Item-based neighbourhoods. Only each item's nearest neighbours are kept."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats, Ints, offsets_of
from evenhand.core.compute.kernels import kernel_helper, lean_kernel
from evenhand.core.compute.simd import prefetch
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers import machine
from evenhand.scorers.base import SCORERS, Situation
from evenhand.scorers.calibration import CALIBRATION
from evenhand.scorers.history import SIGNAL, ItemValues, Signal
from evenhand.scorers.linear import Linear, new_items_state
from evenhand.scorers.ratings import from_utilities, item_means, user_biases
from evenhand.scorers.sparse import Rows, ratio
from evenhand.scorers.weighting import PRIOR, RECENCY

_BINS = 256
_NOT_MET = int(np.array(-0.0).view(np.int64))


@SCORERS.register
@dataclass(frozen=True)
class ItemKnn(Linear):
    """An item's mean rating, moved by how the person rated the most similar items."""

    name: ClassVar[str] = "item-knn"

    neighbours: int = option(100, "How many similar items each one keeps", low=1, high=10_000)
    centred: bool = option(True, "Predict ratings. If false, or with none, add up similarities")
    overlap: float = option(10.0, "Added to a cosine's divisor, against chance likeness", low=0)
    damping: float = option(0.2, "When centred, the weight of the usual rating", low=0)
    signal: Signal = option("graded", SIGNAL)
    prior: float = option(20.0, PRIOR, low=0)
    recency: float = option(0.0, RECENCY, low=0, high=0.99)
    calibration: int = option(0, CALIBRATION, low=0, high=7)

    def _learn(self, data: Dataset, seed: int) -> Arrays:
        history, state = ItemValues.whole(data), {}
        if self._predicts(data):
            state["means"] = item_means(data)
            ratings = history.ratings()
            bias = user_biases(data, history.people, state["means"])
            cells = ratings.with_values(
                ratings.value - state["means"][ratings.column] - bias[ratings.row]
            )
        else:
            cells, state = history.taste(self.signal).nonzero(), new_items_state(data)
        fans, items = cells.transposed, len(data.items)
        # An item has no more neighbours than its users have other items.
        reach = fans.sums(np.diff(cells.offsets)[fans.column] - 1.0)
        slots = offsets_of(np.minimum(reach, min(self.neighbours, items)).astype(np.int64))
        machine.require(48 * int(slots[-1]), self.name, data, instead="als")
        lengths = np.sqrt(fans.sums(fans.value**2))
        kept = Rows(slots, np.zeros(slots[-1], np.int32), np.zeros(slots[-1]), items)
        given, threads = (*fans.arrays, *cells.arrays, lengths, self.overlap), machine.cores()

        def share(first: int) -> None:
            met, histogram = np.empty(items + 1, np.int32), np.empty(_BINS, np.int32)
            room = np.full(items, -0.0), met, np.empty(items), np.empty(items), histogram
            own = np.arange(first, items, threads)
            _keep_nearest(own, *given, *room, slots, kept.column, kept.value)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(share, range(threads)))
        # Links run from a rated item to a scored one. To predict, the scored item's neighbours
        # count; to rank, the rated item's.
        links = kept.nonzero().transposed if self._predicts(data) else kept.nonzero()
        return state | links.to_state("links")

    def score(self, people: People, situation: Situation) -> Floats:
        if not self._predicts(self.data):
            return super().score(people, situation)
        history = self._history(people, situation)
        ratings, weights, means = history.ratings(), history.relevance, self.state["means"]
        bias = user_biases(self.data, people, means, history.weights)
        above = ratings.value - means[ratings.column] - bias[ratings.row]
        moved = self._raw(weights.with_values(weights.value * above))
        scores: Floats = ratio(moved, self._raw(weights) + self.damping) + means + bias[:, None]
        return np.clip(scores, 0.0, 1.0, out=scores)

    def predict(self, people: People, situation: Situation) -> Floats:
        if not self._predicts(self.data):
            raise InputError("The scorer item-knn predicts only from ratings, with centred=true.")
        return from_utilities(self.data, self.score(people, situation))

    def contributions(self, people: People, situation: Situation, item: int) -> Floats | None:
        return None if self._predicts(self.data) else super().contributions(people, situation, item)

    def _raw(self, taste: Rows) -> Floats:
        return taste.times(self._links)

    def _weights_to(self, mixture: Floats) -> Floats:
        links = self._links
        return links.sums(links.value * mixture[links.column])

    def _ranks(self, data: Dataset) -> bool:
        return not self._predicts(data)

    def _predicts(self, data: Dataset) -> bool:
        return self.centred and data.kind == "rating"

    @cached_property
    def _links(self) -> Rows:
        return Rows.from_state(self.state, "links", len(self.data.items))


@lean_kernel
def _keep_nearest(
    items: Ints,
    fan_offsets: Ints,
    fan: Ints,
    fan_value: Floats,
    offsets: Ints,
    column: Ints,
    value: Floats,
    lengths: Floats,
    overlap: float,
    dots: Floats,
    met: Ints,
    cosines: Floats,
    spare: Floats,
    histogram: Ints,
    slots: Ints,
    neighbour: Ints,
    similarity: Floats,
) -> None:
    """Fill each item's slots with its highest positive cosines, ties going to the lower id."""
    bits = dots.view(np.int64)
    for item in items:
        count = 0
        for cell in range(fan_offsets[item], fan_offsets[item + 1]):
            weight, after = fan_value[cell], fan[min(cell + 1, len(fan) - 1)]
            prefetch(column[offsets[after] : offsets[after + 1]])
            prefetch(value[offsets[after] : offsets[after + 1]])
            for own in range(np.uint64(offsets[fan[cell]]), np.uint64(offsets[fan[cell] + 1])):
                # Without a branch: -0.0 marks an item not yet met, and no sum leaves it so.
                other = np.uint32(column[own])
                met[count] = other
                count += bits[other] == _NOT_MET
                dots[other] += weight * value[own] + 0.0
        # Gathering and dividing are apart, so that the divisions are vectorised.
        dots[item] = -0.0
        for place in range(count):
            other = np.uint32(met[place])
            cosines[place], spare[place], dots[other] = dots[other], lengths[other], -0.0
        length = lengths[item]
        for place in range(count):
            cosine = cosines[place] / (length * spare[place] + overlap)
            cosines[place] = 0.0 if cosines[place] < 1e-12 else np.rint(1e12 * cosine) / 1e12
        count = _contenders(cosines[:count], met, spare[: slots[item + 1] - slots[item]])
        highest = 1e-300
        for cosine in cosines[:count]:
            highest = cosine if cosine > highest else highest
        # A histogram finds the bin in which the slots run out. Only that bin is sorted.
        histogram[:], scale = 0, (len(histogram) - 1) / highest
        for place in range(count):
            histogram[np.uint32(cosines[place] * scale)] += 1
        edge, first, last = len(histogram) - 1, slots[item], slots[item + 1] - 1
        while edge and first + histogram[edge] <= last:
            edge, first = edge - 1, first + histogram[edge]
        sure = slots[item]
        for place in range(count):
            cosine, other, slot = cosines[place], met[place], last
            if cosine * scale < edge or cosine <= 0:
                continue
            if cosine * scale >= edge + 1:
                neighbour[sure], similarity[sure], sure = other, cosine, sure + 1
                continue
            while slot >= first and (
                cosine > similarity[slot]
                or (cosine == similarity[slot] and other < neighbour[slot])
            ):
                if slot < last:
                    neighbour[slot + 1], similarity[slot + 1] = neighbour[slot], similarity[slot]
                neighbour[slot], similarity[slot] = other, cosine
                slot -= 1


@kernel_helper
def _contenders(cosines: Floats, met: Ints, peaks: Floats) -> int:
    """Move to the front those that could be among the len(peaks) highest, and count them.

    Dealt into that many lanes, at least one in each reaches the lowest of the lanes' peaks.
    """
    peaks[:] = 0.0
    for start in range(0, len(cosines), max(len(peaks), 1)):
        dealt = cosines[start : start + len(peaks)]
        for lane in range(len(dealt)):
            peaks[lane] = dealt[lane] if dealt[lane] > peaks[lane] else peaks[lane]
    bar, count = np.inf, 0
    for peak in peaks:
        bar = peak if peak < bar else bar
    for place in range(len(cosines)):
        cosine = cosines[place]
        cosines[np.uint32(count)], met[np.uint32(count)] = cosine, met[place]
        count += cosine >= bar
    return count
