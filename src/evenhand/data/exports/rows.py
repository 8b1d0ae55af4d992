"""An export's rows in the columns that all exports share."""

from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError, quoted
from evenhand.core.feedback import Scale
from evenhand.core.titles import LONGEST_TITLE, YEAR
from evenhand.data.answers import answers
from evenhand.data.exports.layouts import Layout
from evenhand.data.exports.recognising import Export
from evenhand.data.scales import scale_of
from evenhand.tables.numbers import numbers
from evenhand.tables.table import Table, is_nothing
from evenhand.tables.times import times

SHORTEST_VIEWING = 2
"""Minutes. Anything shorter is a preview, or was started by mistake."""


def export_rows(export: Export, given: Scale | None) -> tuple[pl.DataFrame, Scale | None]:
    """The rows, and the scale of their ratings. `given` is for a file with no scale of its own.

    The columns are user, status, utility (the rating from 0 to 1), minutes, time, date_only,
    secondary, episode; and of the item its title, identity, keys and attributes ("name:value").
    """
    layout, table = export.layout, export.table
    _assign_roles(export)
    table.tidy("item")
    table.require("user", "item")
    extras = _cells(export, layout.extra).with_columns(layout.extra.fill_null(False).alias("x"))
    table.skip(extras["x"].to_numpy(), "of trailers and clips")
    minutes = _minutes(table, layout)
    ratings, scale = _ratings(table, layout, given)
    seconds, date_only = _times(export)
    read = pl.DataFrame(
        {
            "user": table.text("user")
            if layout.user
            else pl.repeat(export.file.person, len(table), dtype=pl.String, eager=True),
            "utility": scale.utility(ratings) if scale else ratings,
            "minutes": minutes,
            "time": seconds,
            "date_only": date_only,
        },
        nan_to_null=True,
    )
    status = pl.when(pl.col("utility").is_null()).then("status").otherwise(pl.lit("rated"))
    rows = read.hstack(_described(export))
    return rows.with_columns(status, secondary=layout.secondary), scale


def _assign_roles(export: Export) -> None:
    """Say what becomes of each column, which `check` shows."""
    layout, table = export.layout, export.table
    named = {
        "item": layout.title,
        "user": layout.user,
        "year": layout.year,
        "rating": layout.rating,
        "thumbs": layout.thumbs and layout.thumbs[0],
        "amount": layout.duration,
    }
    table.roles = {role: at for role, name in named.items() if name and (at := export.header(name))}
    if "item" not in table:
        raise InputError(
            f"{table.name} looks like {layout.what}, but has no {quoted(layout.title)}."
        )
    uses = {
        "timestamp": map(pl.col, layout.times),
        "id": layout.keys.values(),
        "attribute": layout.attributes.values(),
        "status": (layout.status, layout.extra),
    }
    for use, expressions in uses.items():
        headers = (export.header(name) for each in expressions for name in each.meta.root_names())
        table.used |= {header: use for header in headers if header and header in table.extras()}


def _cells(export: Export, *expressions: pl.Expr) -> pl.DataFrame:
    """The text of the columns that these expressions read, under the layout's names for them."""
    table = export.table
    blank = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    names = {name for each in expressions for name in each.meta.root_names()}
    found = {name: export.header(name) for name in names}
    columns = {name: table.text(header) if header else blank for name, header in found.items()}
    return pl.DataFrame({"": blank, **columns})


def _described(export: Export) -> pl.DataFrame:
    """Each row's status, and its item. An episode stands for its series."""
    layout, table = export.layout, export.table
    title = pl.col(layout.title) if layout.tidy_title is None else layout.tidy_title
    identity = pl.lit(None, pl.String) if layout.identity is None else layout.identity
    expressions = [*layout.keys.values(), *layout.attributes.values(), layout.series]
    cells = _cells(export, title, identity, layout.status, *expressions)
    years = numbers(table, "year") if "year" in table else np.full(len(table), np.nan)
    table.refuse(years % 1 > 0, "year", "is not a year. Correct it, or leave it blank.")
    cells = cells.with_columns(_year=pl.Series(years, nan_to_null=True))
    episode = layout.series.is_not_null()

    def own(value: pl.Expr) -> pl.Expr:
        return value if layout.describes_series else pl.when(~episode).then(value)

    def pairs(values: dict[str, pl.Expr]) -> pl.Expr:
        texts = (pl.format(f"{name}:{{}}", value) for name, value in values.items())
        return pl.concat_list(texts).list.drop_nulls()

    year = own(pl.when(pl.col("_year") != 0).then(pl.col("_year").cast(pl.Int64).cast(pl.String)))
    name = pl.coalesce(layout.series, title).str.head(LONGEST_TITLE)
    dated = (year + ")").str.contains(f"^{YEAR}") & ~name.str.contains(rf" \({YEAR}$")
    label = pl.when(dated).then(pl.format("{} ({})", name, year)).otherwise(name)
    keys = {kind: own(value) for kind, value in layout.keys.items()}
    keys["kind"] = pl.when(episode).then(pl.lit("series")).otherwise(keys.get("kind"))
    attributes = {name: own(value) for name, value in layout.attributes.items()}
    apart = (keys[kind] for kind in ("kind", "author", "letterboxd") if kind in keys)
    described = cells.with_columns(
        _status=layout.status,
        _episode=episode,
        _title=label,
        _identity=pl.coalesce(own(identity), pl.concat_str(label, *apart, ignore_nulls=True)),
        _keys=pairs(keys),
        _attributes=pairs({**attributes, "year": year}),
    )
    columns = ("status", "episode", "title", "identity", "keys", "attributes")
    return described.select(pl.col(f"_{name}").alias(name) for name in columns)


def _minutes(table: Table, layout: Layout) -> Floats:
    if not layout.duration:
        return np.full(len(table), np.nan)
    minutes = numbers(table, "amount", amounts=True) / layout.durations_per_minute
    brief = ~(minutes >= SHORTEST_VIEWING)
    table.skip(brief, f"played for less than {SHORTEST_VIEWING} minutes")
    return np.asarray(minutes[~brief])


def _ratings(table: Table, layout: Layout, given: Scale | None) -> tuple[Floats, Scale | None]:
    ratings = answers(table, "rating") if "rating" in table else np.full(len(table), np.nan)
    if layout.zero_is_unrated:
        ratings = np.where(ratings == 0, np.nan, ratings)
    if layout.thumbs:
        codes, meanings = table.text("thumbs"), layout.thumbs[1]
        thumbs = codes.replace_strict(meanings, default=None, return_dtype=pl.Float64)
        unknown = thumbs.is_null() & ~is_nothing(codes) & (codes != "0")
        table.refuse(unknown, "thumbs", f"is none of 0, {', '.join(meanings)}. Correct it.")
        # Beside a thumb, the stars hold a code for "none".
        ratings = np.where(thumbs.is_null().to_numpy() & (ratings > 0), ratings, thumbs.to_numpy())
    if np.isnan(ratings).all():
        return ratings, None
    if (scale := layout.scale) is None:
        return ratings, scale_of(given, [(table, ratings)])
    table.refuse(
        (ratings < scale.low) | (ratings > scale.high),
        "rating",
        f"is outside this export's scale, {scale.low:g} to {scale.high:g}. Correct it.",
    )
    return ratings, scale


def _times(export: Export) -> tuple[Floats, np.ndarray]:
    """Seconds since 1970, and which rows have no time of day."""
    layout, table = export.layout, export.table
    if layout.utc:
        table.conventions = replace(table.conventions, timezone="UTC")
    seconds, date_only = np.full(len(table), np.nan), np.zeros(len(table), np.bool_)
    for header in filter(None, (export.header(name) for name in layout.times)):
        read, lacking = times(table, header), np.isnan(seconds)
        seconds[lacking] = read.seconds[lacking]
        date_only[lacking] = False if read.dated is None else read.dated[lacking]
    return seconds, date_only
