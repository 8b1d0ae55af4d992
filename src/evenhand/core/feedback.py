"""What people rated or consumed, and the scale that gives ratings their meaning."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.frames import rows_of
from evenhand.core.ordering import sorted_order

Kind: TypeAlias = Literal["rating", "amount", "count"]

USUAL_SCALES = ((0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100))


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def usual(cls, lowest: float, highest: float) -> "Scale | None":
        """The smallest usual scale that holds both values."""
        fitting = (cls(lo, hi) for lo, hi in USUAL_SCALES if lo <= lowest and highest <= hi)
        return next(fitting, None)

    def utility(self, ratings: Floats) -> Floats:
        return np.clip((ratings - self.low) / (self.high - self.low), 0.0, 1.0)

    def rating(self, utility: float) -> float:
        return self.low + utility * (self.high - self.low)

    def likes(self, ratings: Floats) -> Bools:
        """A like is a rating in the top quarter of the scale."""
        return self.utility(ratings) >= 0.75 - 1e-9


@dataclass(frozen=True, eq=False)
class Feedback:
    """Rows sorted by user, item, context, time and value, so that file order leaves no trace.

    Ratings are merged: one row per user, item and context. Amounts and counts keep one row per
    event, so that they can be cut in time; whatever reads them adds them up.
    """

    user: Ints
    item: Ints
    value: Floats
    context: Ints
    time: Floats
    """Seconds since 1970, or NaN."""
    choice: Ints
    """The row of `Dataset.choices` that this row's session gave rise to, or -1."""

    @classmethod
    def of(
        cls,
        user: Ints,
        item: Ints,
        value: Floats,
        context: Ints | int = 0,
        time: Floats | float = np.nan,
        choice: Ints | int = -1,
    ) -> "Feedback":
        """Build from columns in any row order."""
        rows = cls(
            np.asarray(user, dtype=np.int32),
            np.asarray(item, dtype=np.int32),
            np.asarray(value, dtype=np.float64),
            np.full(len(user), context, dtype=np.int64),
            np.full(len(user), time, dtype=np.float64),
            np.full(len(user), choice, dtype=np.int32),
        )
        return rows.take(
            sorted_order([rows.user, rows.item, rows.context], [rows.time, rows.value])
        )

    def __len__(self) -> int:
        return len(self.user)

    def take(self, rows: Ints | Bools) -> "Feedback":
        columns = (self.user, self.item, self.value, self.context, self.time, self.choice)
        return Feedback(*rows_of(columns, rows))
