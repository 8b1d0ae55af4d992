"""EASE: each item predicted from the others by ridge regression.

With P = (XᵀX + λI)⁻¹, the weights are B = I − P / diag(P). Where users are far fewer than items,
B is never formed: by Woodbury's identity λP = I − XᵀKX, with the smaller K = (XXᵀ + λI)⁻¹.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Floats
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.scorers import machine
from evenhand.scorers.base import SCORERS
from evenhand.scorers.calibration import CALIBRATION
from evenhand.scorers.history import SIGNAL, ItemValues, Signal
from evenhand.scorers.linear import Linear, new_items_state
from evenhand.scorers.rough import RoughScores, longest_row, product_errors
from evenhand.scorers.sparse import Rows
from evenhand.scorers.weighting import PRIOR, RECENCY

# Up to this many items B is cheap to form, and it scores faster than K.
SMALL_CATALOGUE = 2_500
_BLOCK = 256


@SCORERS.register
@dataclass(frozen=True)
class Ease(Linear):
    """Item-to-item weights learned in closed form (Steck 2019)."""

    name: ClassVar[str] = "ease"

    penalty: float = option(250.0, "The ridge penalty on the weights", low=0.001)
    signal: Signal = option("graded", SIGNAL)
    prior: float = option(20.0, PRIOR, low=0)
    recency: float = option(0.0, RECENCY, low=0, high=0.99)
    calibration: int = option(0, CALIBRATION, low=0, high=7)

    @staticmethod
    def side(data: Dataset) -> int:
        """Size the matrix to invert. Time grows with the cube of its side.

        Args:
            data: The data set.

        Returns:
            The side.
        """
        users, items = len(data.users), len(data.items)
        return items if items <= SMALL_CATALOGUE else min(users, items)

    @classmethod
    def bytes_needed(cls, data: Dataset) -> int:
        """Estimate the memory that a fit takes.

        Args:
            data: The data set.

        Returns:
            Bytes.
        """
        return 13 * cls.side(data) ** 2 + 80 * len(data.feedback)

    def _learn(self, data: Dataset, seed: int) -> Arrays:
        machine.require(self.bytes_needed(data), self.name, data, instead="als")
        return self._weights(data) | new_items_state(data)

    def _weights(self, data: Dataset) -> Arrays:
        taste = ItemValues.whole(data).taste(self.signal).nonzero()
        if self.side(data) == len(data.items):
            weights = _ridge_inverse(taste.transposed, taste, self.penalty)
            weights /= -weights.diagonal().copy()
            np.fill_diagonal(weights, 0.0)
            return {"weights": weights.astype(np.float32)}
        fans = taste.transposed
        inverse = _ridge_inverse(taste, fans, self.penalty)
        # The diagonal of XᵀKX, a block of items at a time.
        leverage = np.empty(len(fans))
        for start in range(0, len(fans), _BLOCK):
            items = np.arange(start, min(start + _BLOCK, len(fans)))
            block = fans.take(items)
            leverage[items] = block.sums(
                block.value * block.times(inverse)[block.row, block.column]
            )
        return {"inverse": inverse, "leverage": leverage, **fans.to_state("fans")}

    def _raw(self, taste: Rows) -> Floats:
        if "weights" in self.state:
            return taste.times(self.state["weights"])
        scores = self._fitted(taste)
        scores /= 1 - self.state["leverage"]
        return scores

    def _rough_raw(self, taste: Rows) -> RoughScores | None:
        if len(self.data.items) > SMALL_CATALOGUE or "weights" not in self.state:
            return None
        (columns, longest), lengths = self._columns, np.sqrt(taste.sums(taste.value**2))
        return RoughScores(
            taste.rough_times(self.state["weights"]),
            product_errors(np.diff(taste.offsets), lengths, longest),
            lambda who, items: taste.dots(who[:, None], columns, items),
        )

    @cached_property
    def _columns(self) -> tuple[Floats, float]:
        """The weights to each item as a row, and the length of the longest."""
        columns = np.ascontiguousarray(self.state["weights"].T)
        return columns, longest_row(columns)

    def _weights_to(self, mixture: Floats) -> Floats:
        if "weights" in self.state:
            used = np.flatnonzero(mixture)
            return np.asarray(self.state["weights"][:, used] @ mixture[used])
        return np.asarray(self._fitted(Rows.single(mixture / (1 - self.state["leverage"])))[0])

    def _fitted(self, taste: Rows) -> Floats:
        """taste x XᵀKX with a zero diagonal, so that no item predicts itself."""
        peers = taste.times(self._fans) @ self.state["inverse"]
        fitted = self._fans.against(peers)
        fitted[taste.row, taste.column] -= taste.value * self.state["leverage"][taste.column]
        return fitted

    @cached_property
    def _fans(self) -> Rows:
        return Rows.from_state(self.state, "fans", len(self.data.users))


def _ridge_inverse(rows: Rows, transposed: Rows, penalty: float) -> Floats:
    """(rows x rowsᵀ + penalty x I)⁻¹, in the memory of one such matrix."""
    from scipy.linalg import inv

    gram = rows.times(transposed)
    gram.flat[:: len(gram) + 1] += penalty
    with machine.one_blas_thread():
        inverse: Floats = inv(gram.T, overwrite_a=True, check_finite=False, assume_a="pos").T
    return np.ascontiguousarray(inverse)
