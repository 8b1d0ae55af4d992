"""Which items go together, found by walking from items to whoever had them and back.

No items x items array is formed, so memory is linear in the catalogue.
"""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.scorers.sparse import Rows, ratio, totals

_CELLS = 2**18
_NARROWEST_BLOCK = 16


@dataclass(frozen=True, eq=False)
class Links:
    cells: Rows
    """Holders x items, each cell divided by the root of its row's sum times its column's."""

    @classmethod
    def of(cls, holder: Ints, item: Ints, strength: Floats, items: int) -> "Links":
        """Build from rows in any order. A holder's strongest row for an item is the one kept."""
        held = strength > 0
        keys, cell = np.unique(
            holder[held].astype(np.int64) * items + item[held], return_inverse=True
        )
        value = np.zeros(len(keys))
        np.maximum.at(value, cell, strength[held])
        holders, row = np.unique(keys // items, return_inverse=True)
        column = keys % items
        sums = totals(row, value, len(holders))[row] * totals(column, value, items)[column]
        return cls(Rows.of(row, column, ratio(value, np.sqrt(sums)), (len(holders), items)))

    def __len__(self) -> int:
        return len(self.cells.value)

    def walk(self, start: Floats, steps: int = 1) -> Floats:
        """Groups x items: `start` times (XᵀX) to the power `steps`."""
        reached = np.zeros(start.shape)
        moving = np.flatnonzero(start.any(axis=1))
        block = max(_NARROWEST_BLOCK, _CELLS // max(len(self.cells), self.cells.width))
        for first in range(0, len(moving), block):
            groups = moving[first : first + block]
            columns = np.ascontiguousarray(start[groups].T)
            for _ in range(steps):
                columns = self.cells.transposed.times(self.cells.times(columns))
            reached[groups] = columns.T
        return reached
