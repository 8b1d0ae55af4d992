"""Several exports as one table of what each person rated, saw and wishes to see."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from evenhand.core.feedback import Scale
from evenhand.core.words import counted, joined, some
from evenhand.data.exports.catalogue import Catalogue
from evenhand.data.exports.layouts import LAYOUTS
from evenhand.data.exports.recognising import Export
from evenhand.data.exports.rows import export_rows

LIKE = 0.75
"""The utility at which a like begins."""
_ORDER = {layout.what: place for place, layout in enumerate(LAYOUTS)}
_PAIR = ("user", "item")
_COUNTED = {"rated": "rated", "seen": "seen", "wish": "wished for", "listed": "only listed"}


@dataclass(frozen=True, eq=False)
class Histories:
    rows: pl.DataFrame
    """As `export_rows` gives them, with `item`, a row of the catalogue."""
    catalogue: Catalogue
    scales: list[Scale]

    @classmethod
    def of(cls, exports: Sequence[Export], scale: Scale | None) -> "Histories":
        """Read each export, and note in its table what it holds."""
        sources, scales = defaultdict(list), []
        for number, export in enumerate(exports):
            rows, own = export_rows(export, scale)
            _note(export, rows, own)
            scales += [own] if own else []
            layout = export.layout
            # A site spells an item alike for everyone, while each typed list has its own spelling.
            source = _ORDER[layout.what], 0 if layout.name else number
            undated = pl.col("episode") & (not layout.describes_series) | (layout.year is None)
            sources[False, *source].append(rows.filter(~undated))
            sources[True, *source].append(rows.filter(undated))
        catalogue, parts = Catalogue(), []
        for _, frames in sorted(sources.items(), key=lambda each: each[0]):
            rows = pl.concat(frames)
            item = catalogue.add(rows) if len(rows) else pl.Series(dtype=pl.Int32)
            parts.append(rows.drop("identity", "keys", "attributes").with_columns(item=item))
        return cls(pl.concat(parts), catalogue, scales)

    def ratings(self) -> pl.DataFrame:
        """One utility for each person and item: the latest, or else the mean of the episodes'."""
        rows = self.rows.filter(status="rated")
        standing = pl.col("secondary") + 2 * pl.col("episode")
        rows = rows.filter(standing == standing.min().over(_PAIR))
        time = pl.col("time").fill_null(float("-inf"))
        rows = rows.filter(pl.col("episode") | (time == time.max().over(_PAIR)))
        return rows.group_by(_PAIR).agg(
            pl.col("utility").sort().mean(), pl.col("time").max(), pl.col("date_only").all()
        )

    def viewings(self) -> pl.DataFrame:
        """Each time that a person saw an item that they have not rated."""
        rows = self.rows.filter(status="seen")
        rows = rows.filter(pl.col("secondary") == pl.col("secondary").min().over(_PAIR))
        # Exports of two dates overlap, but two episodes of one day are two viewings.
        rows = rows.filter(
            pl.col("episode") & pl.col("date_only") | pl.struct(*_PAIR, "time").is_first_distinct()
        )
        return rows.join(self.rows.filter(status="rated"), on=_PAIR, how="anti")

    def wishes(self) -> pl.DataFrame:
        """What each person wishes to see, and has not."""
        done = self.rows.filter(pl.col("status").is_in(["rated", "seen"]))
        return self.rows.filter(status="wish").join(done, on=_PAIR, how="anti").unique(_PAIR)


def _note(export: Export, rows: pl.DataFrame, scale: Scale | None) -> None:
    counts = dict(rows.unique(["user", "identity", "status"])["status"].value_counts().iter_rows())
    if not counts:
        return
    parts = [f"{counts[status]:,} {word}" for status, word in _COUNTED.items() if status in counts]
    if scale and export.layout.thumbs:
        parts[0] += " (a thumb down is 1, a thumb up 4, and two up 5)"
    elif scale:
        parts[0] += f" from {scale.low:g} to {scale.high:g}"
    episodes = int(rows["episode"].sum())
    folded = f" Folded {counted(episodes, 'episode')} into series." if episodes else ""
    people = some(rows["user"].unique().sort(), 6)
    export.table.note(f"read as {export.layout.what}, of {people}: {joined(parts)}.{folded}")
