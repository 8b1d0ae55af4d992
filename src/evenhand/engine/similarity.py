"""How alike two items are, for `variety`: by their titles' words, or by their attributes."""

import re
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, Ints, owners_of
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.conditions import item_columns
from evenhand.core.contexts import folded
from evenhand.core.dataset import Attribute, Dataset
from evenhand.scorers.sparse import Rows

_WORD = re.compile(r"[^\W\d_]{2,}")
_SUBTITLE = re.compile(r"\s*[:(]| - ")
_FILLER = frozenset("an and at for from ii iii in iv of on part the to vi vii".split())  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class Similarity:
    """The larger of two cosines, in which a word or a value counts more the rarer it is."""

    vectors: tuple[Rows, ...]

    @classmethod
    def of(cls, data: Dataset) -> "Similarity":
        # A franchise shares the title before the colon, and not its numbers.
        names = (_SUBTITLE.split(folded(data.label(i)), 1)[0] for i in range(len(data.items)))
        words = Attribute.of(set(_WORD.findall(name)) - _FILLER for name in names)
        sources = [words], list(item_columns(data).values())
        found = (_unit_vectors(columns, len(data.items)) for columns in sources if columns)
        return cls(tuple(vectors for vectors in found if vectors is not None))

    def __call__(self, items: Ints, among: Ints | None) -> Floats:
        """These items x all items, or x a row of `among` each. Of `items`, -1 is like nothing."""
        cosines, *others = (_cosines(vectors, items, among) for vectors in self.vectors)
        for other in others:
            np.maximum(cosines, other, out=cosines)
        cosines[items < 0] = 0.0
        return np.minimum(cosines, 1.0, out=cosines)


def _cosines(vectors: Rows, items: Ints, among: Ints | None) -> Floats:
    own = vectors.take(np.maximum(items, 0))
    if among is None:
        return own.times(vectors.transposed)
    cosines, among = np.zeros(among.shape), np.maximum(among, 0).astype(np.int64)
    _paired(*own.arrays, *vectors.arrays, among, cosines)
    return cosines


@lean_kernel
def _paired(
    offsets: Ints,
    column: Ints,
    value: Floats,
    other_offsets: Ints,
    other_column: Ints,
    other_value: Floats,
    among: Ints,
    out: Floats,
) -> None:
    """Each row's dot products with some of the other's rows. Both have their columns in order."""
    for row in range(len(out)):
        for place in range(out.shape[1]):
            other, last = other_offsets[among[row, place]], other_offsets[among[row, place] + 1]
            for cell in range(offsets[row], offsets[row + 1]):
                while other < last and other_column[other] < column[cell]:
                    other += 1
                if other < last and other_column[other] == column[cell]:
                    out[row, place] += value[cell] * other_value[other]


def _unit_vectors(columns: list[Attribute], items: int) -> Rows | None:
    """Items x values, by inverse document frequency. None unless two items share a value."""
    starts = np.cumsum([0, *(len(column.labels) for column in columns)])
    item = np.concatenate([owners_of(column.offsets) for column in columns])
    value = np.concatenate([c.codes + start for c, start in zip(columns, starts, strict=False)])
    holders = np.bincount(value)[value]
    if not (holders > 1).any():
        return None
    weight = np.log((items + 1) / holders)
    weight /= np.sqrt(np.bincount(item, weight**2))[item]
    order = np.argsort(item, kind="stable")
    return Rows.of(item[order], value[order], weight[order], (items, int(starts[-1])))
