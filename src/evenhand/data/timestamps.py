"""Which column, or pair of columns, is a log's timestamp."""

import re

from evenhand.core.errors import InputError, quoted, setting
from evenhand.tables.columns import key
from evenhand.tables.table import Table, as_text, blanked, trimmed

_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d)?\s*([ap]m)?", re.IGNORECASE)
_SMALL_NUMBER = re.compile(r"\d{1,7}([.,]\d+)?")


def resolve_timestamp(table: Table, chosen: bool) -> None:
    """Join a date column to its clock column; give up a `time` column that holds words."""
    if "timestamp" not in table:
        return
    header = table.header("timestamp")
    if key(header) == "time" and not chosen:
        cells = _some_cells(table, header)
        if not any(re.search(r"\d", cell) and not _CLOCK.fullmatch(cell) for cell in cells):
            del table.roles["timestamp"]
        elif all(map(_SMALL_NUMBER.fullmatch, cells)) and not {"rating", "amount"} & set(
            table.roles
        ):
            raise InputError(
                f"{table.name}: the column {quoted(header)} could say when or for how long. "
                f"Set {setting('columns', {'timestamp': header})} "
                f"or {setting('columns', {'amount': header})}."
            )
    elif key(header) == "date":
        for clock in table.extras():
            cells = _some_cells(table, clock) if key(clock) in ("time", "starttime") else []
            if cells and all(map(_CLOCK.fullmatch, cells)):
                day = table.text(header).str.replace(r" 00:00:00(\.0+)?$", "")
                joined = day + " " + table.text(clock).fill_null("")
                table.roles["timestamp"] = f"{header} + {clock}"
                both = joined.alias(table.roles["timestamp"])
                table.frame = table.frame.with_columns(both).drop(header, clock)
                return


def _some_cells(table: Table, header: str) -> list[str]:
    """Some cells, which do not depend on the order of the rows."""
    cells = trimmed(as_text(table.column(header).drop_nulls().unique().top_k(100)))
    return blanked(cells).drop_nulls().to_list()
