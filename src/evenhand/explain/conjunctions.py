"""Conjunctions that predict one label, shortest first: Apriori with a fixed consequent.

A set of rows is the bits of one integer, so that intersecting and counting take a few
nanoseconds. A general miner would find every rule for every item, where one is wanted.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Bools, Ints


class Conjunction(NamedTuple):
    terms: tuple[int, ...]
    rows: int
    """The rows that have every term."""
    hits: int
    """How many of those have the label."""


def bits(marks: Bools) -> int:
    return int.from_bytes(np.packbits(marks, bitorder="little").tobytes(), "little")


def bits_at(rows: Ints, size: int) -> int:
    marks = np.zeros(size, dtype=np.bool_)
    marks[rows] = True
    return bits(marks)


def by_length(
    columns: Mapping[int, int], label: int, fewest_hits: int, longest: int, most_terms: int = 32
) -> Iterator[list[Conjunction]]:
    """For each length, every conjunction with enough hits.

    Only the `most_terms` columns with the most hits are combined with others.
    """
    singles = [
        Conjunction((term,), rows, hits)
        for term, rows in sorted(columns.items())
        if (hits := (rows & label).bit_count()) >= fewest_hits
    ]
    yield singles
    level = singles = sorted(sorted(singles, key=lambda one: -one.hits)[:most_terms])
    after = {one.terms[0]: singles[place + 1 :] for place, one in enumerate(singles)}
    for _ in range(longest - 1):
        level = [
            Conjunction(terms + added, rows, hits)
            for terms, before, _ in level
            for added, column, _ in after[terms[-1]]
            if (hits := ((rows := before & column) & label).bit_count()) >= fewest_hits
        ]
        yield level
