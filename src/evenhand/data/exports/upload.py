"""One person's uploaded export, as their history of an existing catalogue."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.matching import UNMATCHED, TitleIndex
from evenhand.core.words import some
from evenhand.data.doubts import Doubt
from evenhand.data.exports.files import PACKED, ExportFile, Unpacker, is_zip
from evenhand.data.exports.histories import LIKE, Histories
from evenhand.data.exports.recognising import Export, not_an_export, open_export
from evenhand.tables.table import Conventions

MOST_BYTES = 8 * 2**20
MOST_UNPACKED_BYTES = 32 * 2**20
MOST_FILES = 200
MOST_CELLS = 5_000_000
MOST_ROWS = 100_000
MOST_ITEMS = 20_000

HistoryRow = tuple[str, float | None, float | None]
"""An item's id; its rating or amount, or None if it was only seen; and the time, if known."""


@dataclass(frozen=True)
class UploadedHistory:
    rows: list[HistoryRow]
    wishes: list[str]
    unmatched: dict[str, dict[str, list[str]]]
    """The attributes of each item that the catalogue lacks, by its title."""
    doubts: list[Doubt]
    """Items that may be in the catalogue. They are in none of the other fields."""
    notices: list[str]
    seen_as_liked: bool
    """Whether the export rates nothing, so that the values stand for having seen an item."""


def read_upload(
    name: str,
    content: bytes,
    data: Dataset,
    person: str,
    *,
    profile: str | None = None,
    keep_unmatched: bool = False,
) -> UploadedHistory:
    """Read one export, which is a text file or a ZIP of some.

    Args:
        name: The file's name, which may say whether it is a watchlist.
        content: The file.
        data: Has the catalogue, and the kind and scale of feedback to give.
        person: Whose history it is. In a file of several profiles, the one of this name is read.
        profile: The profile to read instead.
        keep_unmatched: Whether to give rows for items that the catalogue lacks, with titles as ids.

    Raises:
        InputError: The file is no export, has a bad cell, or is past a limit.
    """
    exports = list(map(_undated, _exports(name, content)))
    _keep_own_profile(exports, person, profile)
    histories = Histories.of(exports, None)
    people = histories.rows["user"].unique().sort().to_list()
    if len(people) > 1:
        raise InputError(f"{name} holds the files of {some(people)}. Upload only your own.")
    catalogue = histories.catalogue
    if len(catalogue.titles) > MOST_ITEMS:
        raise InputError(f"{name} has more than {MOST_ITEMS:,} items, the most in one upload.")

    known = TitleIndex.of(data, [data.label(item) for item in range(len(data.items))])
    rows, doubtful = known.match(TitleIndex(catalogue.titles, catalogue.keys))
    ids: list[str | None] = [None if row == UNMATCHED else data.items[row] for row in rows]
    unmatched = {}
    for item, title in enumerate(catalogue.ids()):
        if ids[item] is not None or item in doubtful:
            continue
        if title in data.items:
            doubtful[item] = [data.items.find(title)]
        else:
            unmatched[title] = catalogue.attributes[item]
            ids[item] = title if keep_unmatched else None

    def named(frame: pl.DataFrame) -> pl.DataFrame:
        item = pl.Series(ids, dtype=pl.String).gather(frame["item"])
        return frame.with_columns(item=item).drop_nulls("item")

    history = named(_history(histories, data)).sort("time", "value", nulls_last=False)
    history = history.unique("item", keep="last").sort("item")
    wishes = named(histories.wishes()).join(history, on="item", how="anti")
    return UploadedHistory(
        history.rows(),
        wishes["item"].unique().sort().to_list(),
        unmatched,
        [
            Doubt(catalogue.titles[at], tuple(map(data.label, near)))
            for at, near in doubtful.items()
        ],
        [notice for export in exports for notice in export.table.notices],
        not len(histories.ratings()),
    )


def _exports(name: str, content: bytes) -> list[Export]:
    if len(content) > MOST_BYTES:
        raise InputError(f"{name} is larger than {MOST_BYTES >> 20} MiB, the most in one upload.")
    files = [ExportFile(name, (), content)]
    if is_zip(name, content):
        files = list(Unpacker(MOST_UNPACKED_BYTES, MOST_FILES).files(files[0]))
    elif content.startswith(PACKED):
        raise InputError(f"{name} is not CSV, JSON or a ZIP. Upload the file as the site gave it.")
    if sum(_cells(file.content[:]) for file in files) > MOST_CELLS:
        raise InputError(f"{name} has more than {MOST_CELLS:,} cells, the most in one upload.")
    exports = [export for file in files if (export := open_export(file, None, Conventions()))]
    if not exports:
        raise not_an_export(name, None)
    # Each typed list is matched to all before it, which a site's own files need not be.
    if sum(not export.layout.name for export in exports) > 1:
        raise InputError(f"{name} holds several typed lists. Upload one at a time.")
    if sum(len(export.table) for export in exports) > MOST_ROWS:
        raise InputError(f"{name} has more than {MOST_ROWS:,} rows, the most in one upload.")
    return exports


def _cells(content: bytes) -> int:
    """At most how many cells a text has once its short rows are padded, without parsing it."""
    lines = max(content.count(b"\n"), content.count(b"\r")) + 1
    start = re.sub(rb'"[^"]*"', b"", content[: 2**18])
    return lines * max(sum(map(line.count, b",;\t|")) + 1 for line in [b"", *start.splitlines()])


def _keep_own_profile(exports: list[Export], person: str, profile: str | None) -> None:
    owners = {
        export: export.table.text(header)
        for export in exports
        if export.layout.user and (header := export.header(export.layout.user))
    }
    profiles = sorted({name for each in owners.values() for name in each.drop_nulls().unique()})
    own = [name for name in profiles if name.casefold() == (profile or person).casefold()]
    if not own and len(profiles) > (0 if profile else 1):
        raise InputError(
            f"This export has the profiles {some(map(quoted, profiles))}. "
            f"Say which is yours with {setting('profile')}."
        )
    for export, owner in owners.items():
        export.table.keep(owner.is_in(own or profiles).fill_null(False).to_numpy())


def _undated(export: Export) -> Export:
    """A date such as 3/2/26 is ambiguous, and an upload can do without the day of a viewing."""
    rated = export.layout.rating is not None
    return export if rated else replace(export, layout=replace(export.layout, times=()))


def _history(histories: Histories, data: Dataset) -> pl.DataFrame:
    """Item, value and time. Where the data has no ratings, a like is its usual amount."""
    ratings, viewings = histories.ratings(), histories.viewings()
    seen = viewings.group_by("item").agg(pl.col("time").max(), utility=pl.lit(None, pl.Float64))
    if not len(ratings):
        seen = seen.with_columns(utility=LIKE)
    rows = pl.concat([ratings.select(seen.columns), seen])
    utility = pl.col("utility")
    if data.kind == "rating":
        value = (data.scale.low + utility * (data.scale.high - data.scale.low)).round(9)
    else:
        usual = float(np.median(data.feedback.value)) if len(data.feedback) else 1.0
        value = pl.when(utility.fill_null(LIKE) >= LIKE).then(usual)
    return rows.select("item", value.alias("value"), "time")
