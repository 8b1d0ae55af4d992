"""Sort millions of rows by several columns, at about the cost of sorting one."""

from collections.abc import Sequence

import numpy as np

from evenhand.core.arrays import Floats, Ints, offsets_of
from evenhand.core.threads import filled

_FEW_ROWS = 2**12
"""NumPy sorts so few at once, which also spares a small job the import of Polars."""


def sorted_order(codes: Sequence[Ints], numbers: Sequence[Floats | Ints]) -> Ints:
    """The stable order by each of `codes` (from 0 up), then by each of `numbers` (NaN last).

    As many leading bits as fit are packed above the row number, and those integers are sorted.
    Only rows that tie on them are then compared in full.
    """
    rows = len(codes[0])
    if rows < _FEW_ROWS:
        return np.lexsort([*codes, *numbers][::-1])
    import polars as pl

    row_bits = max(rows - 1, 1).bit_length()
    room = 63 - row_bits
    fields = []
    for column in codes:
        bits = int(column.max(initial=0)).bit_length()
        fields.append((column, min(bits, room), max(bits - room, 0)))
        room = max(room - bits, 0)
    spans = ((column, *span(column)) for column in numbers)
    coarse = next((each for each in spans if _varies(*each)), None) if room else None
    room = min(room, 40)

    def pack(block: slice) -> Ints:
        row = np.arange(*block.indices(rows))
        key = np.zeros(len(row), np.int64)
        for column, bits, dropped in fields:
            key <<= bits
            key |= column[block] >> dropped
        if coarse:
            values, low, high = coarse
            steps = (values[block] - low) / (high - low or 1) * (2**room - 2)
            key <<= room
            key |= np.fmin(steps, 2**room - 1).astype(np.int64)
        return row | key << row_bits

    order = ascending(filled(pack, rows, np.int64))
    before, after = order[:-1], order[1:]
    ties = filled(lambda block: (before[block] ^ after[block]) >> row_bits == 0, rows - 1, np.bool_)
    order &= 2**row_bits - 1
    tied = np.flatnonzero(np.append(ties, False) | np.append(False, ties))
    if len(tied):
        members = order[tied]
        full = pl.DataFrame([column[members] for column in (*codes, *numbers)], orient="col")
        by_all = pl.arg_sort_by(full.columns, maintain_order=True)
        order[tied] = members[full.select(by_all).to_series().to_numpy()]
    return order


def ascending(numbers: Ints) -> Ints:
    """Polars sorts on every core, and on some processors several times faster than NumPy on one."""
    if len(numbers) < _FEW_ROWS:
        return np.sort(numbers)
    import polars as pl

    return pl.Series(numbers).sort().to_numpy(writable=True)


def ragged(owner: Ints, code: Ints, owners: int) -> tuple[Ints, Ints]:
    """(owner, code) pairs as offsets and codes, with each owner's codes sorted and distinct."""
    pairs = ascending(owner.astype(np.int64) << 32 | code)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    sizes = np.bincount(pairs >> 32, minlength=owners)
    return offsets_of(sizes), (pairs & 0xFFFFFFFF).astype(np.int32)


def span(column: Floats | Ints) -> tuple[float, float]:
    """The least and the greatest value, leaving NaN aside."""
    return (np.fmin.reduce(column), np.fmax.reduce(column)) if len(column) else (np.nan, np.nan)


def _varies(column: Floats | Ints, low: float, high: float) -> bool:
    return bool(low < high or (low == high and np.isnan(column).any()))
