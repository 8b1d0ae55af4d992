"""A batch's `where`, `only`, `veto` and `k` columns: what each group asks for itself."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl

from evenhand.core.conditions import check_conditions
from evenhand.core.cuts import number_in
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.engine.item_names import find_items
from evenhand.engine.query import Query
from evenhand.engine.request import OwnConditions
from evenhand.engine.resolve import list_length

COLUMNS = ("where", "only", "veto", "k")
_CELLS_KEPT = 4096


def own_query(data: Dataset, usual: Query, cells: dict[str, Any]) -> Query:
    """The batch's query with one row's cells. Both sets of conditions hold, and its own k."""
    where = (*(usual.where or ()), *_parts(cells.get("where"), ";"))
    veto = (*(usual.veto or ()), *_items(data, cells.get("veto")))
    only = usual.only
    if own := _items(data, cells.get("only")):
        shared = None if only is None else {data.find_item(str(name)) for name in only}
        only = [name for name in own if shared is None or data.find_item(name) in shared]
    return replace(usual, where=where, veto=veto, only=only, k=_k(cells.get("k"), usual.k))


def own_conditions(
    requests: pl.DataFrame, data: Dataset, usual_k: int, notices: list[str]
) -> tuple[list[OwnConditions], list[int], pl.Series]:
    """Each request's conditions, its k, and its error or null."""

    @lru_cache(_CELLS_KEPT)
    def read(where: Any, only: Any, veto: Any, k: Any) -> tuple[OwnConditions, int, str | None]:
        try:
            own = OwnConditions(
                check_conditions(data, _parts(where, ";")),
                find_items(data, _items(data, only) or None, "only", notices),
                find_items(data, _items(data, veto) or None, "veto", notices),
            )
            return own, list_length(data, _k(k, usual_k)), None
        except InputError as error:
            return OwnConditions(), 0, str(error)

    cells = (requests.get_column(name, default=[None] * len(requests)) for name in COLUMNS)
    rows = list(map(read, *map(list, cells)))
    errors = pl.Series([error for _, _, error in rows], dtype=pl.String)
    return [own for own, _, _ in rows], [k for _, k, _ in rows], errors


def _parts(cell: str | None, separator: str) -> list[str]:
    return [part.strip() for part in (cell or "").split(separator) if part.strip()]


def _items(data: Dataset, cell: str | None) -> list[str]:
    """Items are parted by |, unless the whole cell is one title."""
    return [cell] if cell and data.find_item(cell) >= 0 else _parts(cell, "|")


def _k(cell: str | None, usual: int) -> Any:
    """A cell that is no whole number is passed on as it is, for the query's own error."""
    if cell is None:
        return usual
    return int(number) if (number := number_in(cell)).is_integer() else cell
