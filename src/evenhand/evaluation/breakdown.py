"""The cases by group size and by context."""

from collections.abc import Iterator

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.contexts import Contexts
from evenhand.core.groups import Groups

_SIZE_BANDS = {"1": 1, "2": 2, "3": 3, "4": 4, "5-6": 5, "7-10": 7, "11+": 11}
_MOST_VALUES = 12


def by_size(groups: Groups) -> Iterator[tuple[str, Ints]]:
    """Each size, or band of sizes where there are many, with its cases."""
    sizes = np.unique(groups.sizes).tolist()
    bands = {str(size): size for size in sizes} if len(sizes) <= len(_SIZE_BANDS) else _SIZE_BANDS
    band = np.searchsorted(list(bands.values()), groups.sizes, side="right") - 1
    for place, name in enumerate(bands):
        if len(cases := np.flatnonzero(band == place)):
            yield name, cases


def by_context(groups: Groups, contexts: Contexts) -> Iterator[tuple[str, str, Ints]]:
    """Each dimension's most common values, in the dimension's order, with their cases."""
    for axis, dimension in enumerate(contexts.dimensions):
        digits = contexts.digits(groups.context, axis)
        present, counts = np.unique(digits[digits > 0], return_counts=True)
        for digit in np.sort(present[np.argsort(-counts, kind="stable")[:_MOST_VALUES]]):
            yield dimension.name, dimension.values[digit - 1], np.flatnonzero(digits == digit)
