"""Exports as a data set."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from evenhand.core.builder import DatasetBuilder
from evenhand.core.dataset import Attribute, Dataset, Marks
from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.feedback import Scale
from evenhand.core.words import some
from evenhand.data.assembly import LoadedData, assemble
from evenhand.data.coding import Ids, lookalike_notices
from evenhand.data.doubts import doubt_notices
from evenhand.data.exports.files import ExportFile, Unpacker, files_in, is_zip
from evenhand.data.exports.histories import LIKE, Histories
from evenhand.data.exports.layouts import NAMES, TRAKT
from evenhand.data.exports.recognising import Export, not_an_export, open_export
from evenhand.data.folders import folder_recipe
from evenhand.data.recipe import Recipe
from evenhand.tables.files import load, room_for
from evenhand.tables.source import Source

_TABLES = ("rows", "survey")


def read_exports(recipe: Recipe) -> LoadedData | None:
    """The exports that a recipe points to, or None if it is for the general reader."""
    layout = recipe.layout
    if layout not in (None, *_TABLES, *NAMES):
        known = (*_TABLES, *NAMES)
        raise InputError(
            f"There is no layout {quoted(layout)}.{did_you_mean(str(layout), known)} "
            f"The layouts are: {', '.join(known)}.",
            setting="layout",
        )
    if not recipe.origin or not all(path.is_file() or path.is_dir() for path in recipe.origin):
        return None  # A pipe can be read only once.
    alone = recipe.origin[0] if len(recipe.origin) == 1 else None
    packed = alone is not None and alone.is_file() and is_zip(alone.name, load(alone))
    described = layout in _TABLES or (layout is None and bool(recipe.named_headers("feedback")))
    exports, others = [], list[ExportFile]()
    if not described and (packed or layout or _may_be_exports(recipe)):
        for file in files_in(recipe.origin):
            export = open_export(file, layout, recipe.conventions)
            if export and (export.layout.name or not _is_side_table(recipe, file)):
                exports.append(export)
            elif file.path in recipe.origin and not alone:
                raise not_an_export(file.name, layout)
            elif not _is_side_table(recipe, file):
                others.append(file)
    if exports:
        return _loaded(recipe, exports, others)
    if layout in NAMES or not alone:
        raise not_an_export(recipe.name, layout if layout in NAMES else None)
    return _packed_tables(recipe, alone) if packed else None


def _may_be_exports(recipe: Recipe) -> bool:
    """A folder with an ordinary feedback table is that table's, whatever else lies in it."""
    main = recipe.tables.get("feedback")
    if main is None or main.content in recipe.origin:
        return main is None or main.header is None
    if not isinstance(main.content, Path) or not main.content.is_file():
        return False
    return any(open_export(file, None, recipe.conventions) for file in files_in([main.content]))


def _is_side_table(recipe: Recipe, file: ExportFile) -> bool:
    sides = (source for name, source in recipe.tables.items() if name != "feedback")
    return any(_is_file(source, file) for source in sides)


def _is_file(source: Source, file: ExportFile) -> bool:
    content = source.content
    return isinstance(content, str | Path) and Path(content).absolute() == file.path


def _packed_tables(recipe: Recipe, path: Path) -> LoadedData:
    """A ZIP of ordinary tables is read as their folder would be."""
    archive = ExportFile(path.name, (), load(path))
    members = Unpacker(room_for(len(archive.content))).members(archive, re.compile(""))
    depth = min(map(len, members), default=0)
    with tempfile.TemporaryDirectory() as scratch:
        for parts, content in members.items():
            if len(parts) == depth and re.fullmatch(r"[\w .-]{1,100}", parts[-1]):
                Path(scratch, parts[-1]).write_bytes(content)
        inner = folder_recipe(Path(scratch))
        given = {name: source for name, source in recipe.tables.items() if name != "feedback"}
        unpacked = replace(recipe, tables=inner.tables | given, scale=recipe.scale or inner.scale)
        return assemble(replace(unpacked, guess_contexts="any", unread=inner.unread))


def _loaded(recipe: Recipe, exports: Sequence[Export], others: Sequence[ExportFile]) -> LoadedData:
    if recipe.conventions.ranks:
        raise InputError(f"Exports hold ratings, not places. Leave out {setting('ranks', True)}.")
    _refuse_nameless_rivals(exports)
    histories = Histories.of(exports, recipe.scale)
    scale = recipe.scale or max(histories.scales, key=lambda s: (s.high, -s.low), default=None)
    notices = [notice for export in exports for notice in export.table.notices]
    if scale and set(histories.scales) - {scale}:
        notices.append(f"All ratings are put on the scale {scale.low:g} to {scale.high:g}.")
    feedback, seen = _feedback(histories, scale, notices)
    if not len(feedback):
        said = " ".join(notices)
        raise InputError(f"{recipe.name} has nothing that anyone has rated or seen. {said}".strip())

    ids = pl.Series(histories.catalogue.ids())
    frame = feedback.with_columns(
        item=ids.gather(feedback["item"]), timestamp=_written_time(recipe)
    )
    sides = {
        name: source
        for name, source in recipe.tables.items()
        if name != "feedback" and not any(_is_file(source, export.file) for export in exports)
    }
    timed = frame["time"].is_not_null().any()
    log = Source(frame.drop("time", "date_only", *["timestamp"] * (not timed)))
    loaded = assemble(
        replace(
            recipe,
            tables={"feedback": log, **sides},
            scale=scale,
            layout="rows",
            unread=tuple(file.name for file in others),
        )
    )
    # What lies inside a site's ZIP or folder is mostly settings and the like.
    if strays := [quoted(file.name) for file in others if file.path and len(file.parts) == 1]:
        notices.append(f"Passed over what is no known export: {some(strays)}.")
    notices += lookalike_notices(Ids.of([histories.rows["user"]]), "users")
    notices += doubt_notices(histories.catalogue.doubts)
    own = set(loaded.tables.pop("feedback").notices)
    notices += (notice for notice in loaded.data.notices if notice not in own)
    data = _with_items(loaded.data, histories, seen)
    once = not all(export.layout.replayed for export in exports)
    return replace(
        loaded,
        data=replace(data, reactions=once, notices=tuple(notices)),
        tables={f"export {n}": export.table for n, export in enumerate(exports, 1)} | loaded.tables,
        doubts=tuple(histories.catalogue.doubts),
    )


def _refuse_nameless_rivals(exports: Sequence[Export]) -> None:
    """A person has one ratings file from a site, so two without names may be two people's."""
    first: dict[str, str] = {}
    for export in exports:
        layout, name = export.layout, export.file.name
        whole = layout.rating and not (layout.user or layout.secondary or layout is TRAKT)
        if whole and not export.file.named_person and first.setdefault(layout.what, name) != name:
            raise InputError(
                f"{quoted(first[layout.what])} and {quoted(name)} are both {layout.what}. "
                "Name each after its person, as in ivo.csv."
            )


def _feedback(
    histories: Histories, scale: Scale | None, notices: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that tell of taste, and those that only tell what has been seen."""
    ratings, viewings = histories.ratings(), histories.viewings()
    columns = ("user", "item", "time", "date_only")
    if scale is None or not len(ratings):
        amounts = [] if viewings["minutes"].has_nulls() else ["minutes"]
        return viewings.select(*columns, *amounts), viewings.clear()
    unrated = viewings.join(ratings, on="user", how="anti")
    if len(unrated):
        people = some(unrated["user"].unique().sort())
        notices.append(f"Nothing is rated by {people}, so what they have seen counts as liked.")
    liked = unrated.sort("time", "date_only", nulls_last=True).unique(
        ["user", "item"], keep="first"
    )
    rows = pl.concat([ratings, liked.with_columns(utility=LIKE).select(ratings.columns)])
    rating = (scale.low + pl.col("utility") * (scale.high - scale.low)).round(9)
    return rows.select(*columns, rating=rating), viewings.join(ratings, on="user", how="semi")


def _written_time(recipe: Recipe) -> pl.Expr:
    """As text, which can say that a row has a day but no time of day."""
    moment = (pl.col("time") * 1000).cast(pl.Int64).cast(pl.Datetime("ms", "UTC"))
    local = moment.dt.convert_time_zone(recipe.conventions.timezone or "UTC")
    day, instant = local.dt.strftime("%Y-%m-%d"), moment.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return pl.when("date_only").then(day).otherwise(instant)


def _with_items(data: Dataset, histories: Histories, seen: pl.DataFrame) -> Dataset:
    """The data with every person and item, and what is known of them. An items table stands."""
    catalogue = histories.catalogue
    ids, people = catalogue.ids(), histories.rows["user"].unique().to_list()
    builder = DatasetBuilder(kind=data.kind, scale=data.scale, name=data.name).add_users(people)
    known = builder.add_items(ids, titles=ids, attributes=catalogue.attributes).build()
    index = known.items.find_all(ids)

    def marks(rows: pl.DataFrame) -> Marks | None:
        user, item = known.users.find_all(rows["user"]), index[rows["item"].to_numpy()]
        return Marks(*np.unique([user, item], axis=1)) if len(rows) else None

    known = replace(
        known,
        contexts=data.contexts,
        spelling=data.spelling,
        seen=marks(seen),
        wishes=marks(histories.wishes()),
        item_keys=Attribute.of(catalogue.keys[row] for row in np.argsort(index)),
    )
    return DatasetBuilder(known).add(data).build()
