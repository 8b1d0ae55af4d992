"""Notice a ledger that is used with another data set, whose user 7 is someone else.

A ledger keeps a sketch of each data set that it was written with: the lowest hashes of its rows.
Data that has grown or shrunk since still shares most of them (a bottom-k sample, Broder 1997).
"""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.ids import Vocabulary
from evenhand.ledger.ledger import Ledger

_SKETCH = 256
_SHARED = 0.5
_HASH = np.dtype("<u4")
_ODD = np.uint64(0x9E3779B97F4A7C15)


def sketch_of(data: Dataset) -> bytes:
    rows = data.feedback
    mixed = _hashes(data.users)[rows.user] << np.uint64(32) | _hashes(data.items)[rows.item]
    for part in (rows.value.view(np.uint64) if data.kind == "rating" else np.uint64(0), _ODD):
        mixed *= _ODD
        mixed ^= (mixed >> np.uint64(29)) + part
    hashes = (mixed * _ODD >> np.uint64(32)).astype(_HASH)
    # Sorting only what can be among the lowest, where there are enough distinct rows.
    low = np.unique(hashes[hashes < 16 * _SKETCH / max(len(hashes), 1) * 2**32])
    return (low if len(low) >= _SKETCH else np.unique(hashes))[:_SKETCH].tobytes()


def check_match(ledger: Ledger, data: Dataset, sketch: bytes) -> None:
    """Refuse data that is unlike the ledger's own, if they share a numbered id.

    A name such as "ana" or "Pizza" means the same anywhere, while "7" or "u17" does not.
    """
    kept = ledger.sketches()
    if not kept or any(_alike(sketch, other) for other in kept):
        return
    name = _shared_code(ledger.people(), data.users) or _shared_code(ledger.item_ids(), data.items)
    if name is not None:
        raise InputError(
            f"{ledger.database.name} was written with other data than {data.name}, so the id "
            f"{quoted(name)} may mean something else in each. Use another ledger or, if they "
            f"belong together, set {setting('link_ledger', True)} once."
        )


def _alike(first: bytes, second: bytes) -> bool:
    """Whether most rows of the smaller data set are in the other, judged where both have all."""
    sketches = [np.frombuffer(sketch, _HASH) for sketch in (first, second)]
    top = min(int(sketch[-1]) if len(sketch) == _SKETCH else 2**32 for sketch in sketches)
    one, other = (sketch[sketch <= top] for sketch in sketches)
    return len(np.intersect1d(one, other)) >= max(_SHARED * min(len(one), len(other)), 1)


def _shared_code(names: Iterable[str], known: Vocabulary) -> str | None:
    return min((n for n in names if any(map(str.isdigit, n)) and n in known), default=None)


def _hashes(ids: Vocabulary) -> NDArray[np.uint64]:
    hashes = (zlib.crc32(name.encode(errors="replace")) for name in ids)
    return np.fromiter(hashes, np.uint64, len(ids))
