"""Rows as numbers and masks, which are quicker to compare than columns."""

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.core.dataset import Dataset


def marked(indices: Ints, size: int) -> Bools:
    """A mask of the given places. An index of -1 marks nothing."""
    mask = np.zeros(size + 1, dtype=np.bool_)
    mask[indices] = True
    return mask[:-1]


def pair_codes(data: Dataset, users: Ints, items: Ints) -> Ints:
    """One number for each user and item, in the order of feedback rows."""
    return users.astype(np.int64) * len(data.items) + items


def among(ordered: Ints, wanted: Ints) -> Bools:
    """Which of the wanted numbers are in a sorted array."""
    if not len(ordered):
        return np.zeros(wanted.shape, dtype=np.bool_)
    return np.asarray(ordered.take(np.searchsorted(ordered, wanted), mode="clip") == wanted)
