"""Another model's output: its scores, or its user and item vectors."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.dataset import ExternalScores, ExternalVectors
from evenhand.core.errors import InputError, setting
from evenhand.core.ordering import sorted_order
from evenhand.data.coding import Ids
from evenhand.tables.columns import key
from evenhand.tables.limits import LARGEST_NUMBER
from evenhand.tables.numbers import numbers
from evenhand.tables.table import Table

_NOT_DIMENSIONS = ("title", "name", "index", "column1", "unnamed0")
"""A label beside the id, or the row numbers that pandas writes."""


def external_model(
    tables: Mapping[str, Table], users: Ids, items: Ids
) -> ExternalScores | ExternalVectors | None:
    given = tables.keys() & {"scores", "user_vectors", "item_vectors"}
    if not given:
        return None
    if given == {"scores"}:
        return _scores(tables["scores"], users, items)
    if given != {"user_vectors", "item_vectors"}:
        raise InputError(
            f"Give either {setting('scores')}, or both {setting('user_vectors')} and "
            f"{setting('item_vectors')}."
        )
    people, things = tables["user_vectors"], tables["item_vectors"]
    left, right = _dimensions(people), _dimensions(things)
    if left.width != right.width:
        raise InputError(
            f"{people.name} has {left.width} numbers in a row, but {things.name} has "
            f"{right.width}. Each needs an id and then nothing but its vector."
        )
    if set(left.columns) == set(right.columns):
        right = right[left.columns]
    return ExternalVectors(
        _placed(people, "user", left, users), _placed(things, "item", right, items)
    )


def _scores(table: Table, users: Ids, items: Ids) -> ExternalScores:
    score = numbers(table, "score")
    table.skip(np.isnan(score), "with no score")
    if not len(table):
        raise InputError(f"{table.name} has no scores under its header.")
    user, item = users.rows(table, "user"), items.rows(table, "item")
    order = sorted_order([user, item], [])
    user, item = user[order], item[order]
    if len(again := order[1:][(np.diff(user) == 0) & (np.diff(item) == 0)]):
        table.fail(int(again.min()), "item", "has a second score for that user. Keep one.")
    return ExternalScores(user, item, score[~np.isnan(score)][order])


def _dimensions(table: Table) -> pl.DataFrame:
    """The vectors as a column for each dimension. A file may also hold each in one cell."""
    headers = [name for name in table.extras() if key(name) not in _NOT_DIMENSIONS]
    if not headers or not len(table):
        raise InputError(f"{table.name} has no vectors. Each row is an id and then numbers.")
    table.used |= dict.fromkeys(headers, "vector")
    if len(headers) == 1:
        cells = table.column(headers[0])
        if not isinstance(cells.dtype, pl.List):
            cells = table.text(headers[0]).str.extract_all(r"[^\s,;|\[\]()]+")
        places = range(int(cells.list.len().fill_null(0).to_numpy().max(initial=1)))
        parts = {f"{headers[0]} {at + 1}": cells.list.get(at, null_on_oob=True) for at in places}
        table = replace(table, frame=pl.DataFrame(parts))
        headers = list(parts)
    return pl.DataFrame({header: _dimension(table, header) for header in headers})


def _dimension(table: Table, header: str) -> Floats:
    # Nearly every cell is different, so `numbers` would be slow on what a program wrote plainly.
    values = table.column(header).cast(pl.Float64, strict=False).to_numpy()
    if not (np.abs(values) <= LARGEST_NUMBER).all():
        values = numbers(table, header)
        table.refuse(np.isnan(values), header, "is blank. A vector needs all of its numbers.")
    return values


def _placed(table: Table, role: str, vectors: pl.DataFrame, ids: Ids) -> Floats:
    rows = ids.rows(table, role)
    table.refuse(~pl.Series(rows).is_first_distinct(), role, "has a second vector. Keep one.")
    placed = np.zeros((len(ids), vectors.width), np.float32)
    placed[rows] = vectors.cast(pl.Float32).to_numpy()
    return placed
