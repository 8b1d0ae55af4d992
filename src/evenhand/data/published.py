"""Public data sets, declared by their makers' file names and read as published."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.feedback import Scale
from evenhand.data.recipe import Recipe
from evenhand.data.shapes import FEEDBACK
from evenhand.data.table_reader import read_table
from evenhand.tables.columns import Wanted
from evenhand.tables.files import read_file
from evenhand.tables.source import Source
from evenhand.tables.table import Table, trimmed


@dataclass(frozen=True)
class Published:
    known_by: tuple[str, ...]
    """Files that its folder has. If there is just one, that file may be given in its place."""
    tables: Mapping[str, Source]
    """Each source holds a file's name. One that is absent is left out."""
    scale: Scale | None = None
    folds: str = "(?!)"
    """A pattern for further files that are laid out like the feedback."""


def published_recipe(folder: Path, feedback: Path | None = None) -> Recipe | None:
    """The tables of a published folder; with `feedback`, only if that file belongs to one."""
    for each in PUBLISHED.values():
        if feedback is None and not all((folder / name).is_file() for name in each.known_by):
            continue
        if (
            feedback
            and each.known_by != (feedback.name,)
            and not re.fullmatch(each.folds, feedback.name)
        ):
            continue
        tables = {name: replace(s, content=folder / s.content) for name, s in each.tables.items()}
        if feedback:
            tables["feedback"] = replace(tables["feedback"], content=feedback)
        present = {
            name: source for name, source in tables.items() if Path(source.content).is_file()
        }
        return Recipe(feedback.name if feedback else "", present, scale=each.scale)
    return None


def published_source(path: Path) -> Source | None:
    """How to read a test file that has no header, but a well-known name."""
    for each in PUBLISHED.values():
        for name, source in (*each.tables.items(), *_TEST_FILES):
            fold = name == "feedback" and re.fullmatch(each.folds, path.name)
            if source.header and (source.content == path.name or fold):
                return replace(source, content=path)
    return None


def _columns(*kept: str | pl.Expr) -> Callable[[Table, Path], Table]:
    """A reshaping to these columns, less any that the file has no cells for."""

    def reshape(table: Table, _: Path) -> Table:
        columns = [pl.col(each) if isinstance(each, str) else each for each in kept]
        present = (c for c in columns if set(c.meta.root_names()) <= set(table.frame.columns))
        table.frame = table.frame.select(present)
        return table

    return reshape


def _lastfm_tags(table: Table, folder: Path) -> Table:
    source = Source(folder / "tags.dat", {"id": "tagID", "tag": "tagValue"}, encoding="latin-1")
    names, _ = read_table(source, ["id", "tag"])
    tag = table.text("tagID").replace_strict(names["id"], names["tag"], default=None)
    table.frame = table.frame.with_columns(tag=tag)
    return table


def _people_with_details(table: Table, folder: Path) -> Table:
    """MovieTweetings has only an account number beside each user."""
    details = ("gender", pl.col("age").replace(_AGE_BANDS), "occupation")
    return _columns("user", *(details if "occupation" in table.frame else ()))(table, folder)


def _agree_cases(table: Table, _: Path) -> Table:
    """Each line is "(group,item)" and then the items to rank it against."""
    text = table.text("case")
    parts = text.str.extract_groups(r"^\((?<group>\w+),\s*(?<item>\w+)\)\s*(?<candidates>.*)$")
    frame = parts.struct.unnest()
    table.refuse(text.is_not_null() & frame["item"].is_null(), "case", "lacks its (group,item).")
    table.frame = frame.with_columns(pl.col("candidates").str.replace_all(r"\s+", "|"))
    return table


def _recipe_rankings(first: Table, folder: Path) -> Table:
    """Line n of each of three files is person n's ranking of ten recipes."""
    more = [Source(folder / f"sort{n}.csv", header=(), separator=",") for n in (2, 3)]
    sorts = [first, *(read_file(Path(s.content), s, Wanted(FEEDBACK), None) for s in more)]
    ranked = pl.concat(
        pl.DataFrame({"user": sort.lines, "item": place, "rating": 10 - rank})
        for sort in sorts
        for rank, place in enumerate(sort.frame.get_columns()[1:])
    )
    # As in recipes.csv. The survey has stray spaces, and another name for one dish.
    item = trimmed(ranked["item"].str.replace_all(r"\s+", " ")).replace("Arancini", "Arancine")
    table = Table("sort1.csv to sort3.csv", ranked.with_columns(item), np.asarray(ranked["user"]))
    table.note("read as rankings: the first of ten recipes counts 10, and the last 1.")
    return table


def _recipes(table: Table, folder: Path) -> Table:
    if not {"Name", "Category Name", "Ingredient", "Preparation"} <= set(table.frame.columns):
        raise InputError(f"{table.name} lacks the columns of the Italian recipes data set.")
    lists = {
        f"{header.lower()}s": _joined([pl.col(rf"^{header}( \(\d+\))?$")])
        for header in ("Ingredient", "Preparation")
    }
    table.frame = table.frame.select(item="Name", category="Category Name", **lists)
    return table


_joined = partial(pl.concat_str, separator="|", ignore_nulls=True)
_piped = partial(Source, separator="|", encoding="latin-1", quoting=False)
_tabbed = partial(Source, separator="\t", quoting=False)
_colons, _spaced = partial(Source, separator="::"), partial(Source, separator=" ")

_RATINGS = ("user", "item", "rating", "timestamp")
_GROUP_RATINGS = ("group", *_RATINGS[1:])
_PROFILE = ("user", "gender", "age", "country")
_LASTFM_360K = "usersha1-artmbid-artname-plays.tsv"
_GENRES = (  # noqa: SIM905
    "Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "
    "Musical Mystery Romance Sci-Fi Thriller War Western"
).split()
_FLAGGED = _joined([pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in _GENRES])
_YEAR = pl.col("title").str.extract(r".*\((\d{4})\)").alias("year")
_FILMS = _columns(pl.exclude("genres"), pl.col("genres").replace("(no genres listed)", None), _YEAR)
_AGE_BANDS = {"1": "under 18", "56": "56+"} | {
    band[:2]: band for band in ("18-24", "25-34", "35-44", "45-49", "50-55")
}
"""MovieLens 1M gives each age as the code of its band."""

PUBLISHED = {
    "MovieLens 100K": Published(
        ("u.data",),
        {
            "feedback": _tabbed("u.data", header=_RATINGS),
            "users": _piped(
                "u.user",
                header=("user", "age", "gender", "occupation"),
                reshape=_columns("user", "age", "gender", "occupation"),
            ),
            "items": _piped(
                "u.item",
                header=("item", "title", "released", "on video", "url", "unknown", *_GENRES),
                reshape=_columns("item", "title", _FLAGGED.alias("genres"), _YEAR),
            ),
        },
        Scale(1, 5),
        folds=r"u[1-5ab]\.(base|test)",
    ),
    "MovieLens 1M and 10M, MovieTweetings": Published(
        ("ratings.dat",),
        {
            "feedback": Source("ratings.dat"),
            "items": _colons("movies.dat", header=("item", "title", "genres"), reshape=_FILMS),
            "users": _colons(
                "users.dat",
                header=("user", "gender", "age", "occupation"),
                reshape=_people_with_details,
            ),
            "tags": _colons("tags.dat", header=("user", "item", "tag", "timestamp")),
        },
    ),
    "Last.fm 2K": Published(
        ("user_artists.dat",),
        {
            "feedback": Source("user_artists.dat"),
            "items": Source("artists.dat", quoting=False),
            "tags": Source("user_taggedartists.dat", reshape=_lastfm_tags),
        },
    ),
    "Last.fm 360K": Published(
        (_LASTFM_360K,),
        {
            # Many rows lack the MusicBrainz id, so the artist's name is the item.
            "feedback": _tabbed(_LASTFM_360K, header=("user", "mbid", "item", "plays")),
            "users": _tabbed("usersha1-profile.tsv", header=_PROFILE, reshape=_columns(*_PROFILE)),
        },
    ),
    "Mafengwo and CAMRa2011, as laid out for AGREE (Cao et al. 2018)": Published(
        ("userRatingTrain.txt",),
        {
            "feedback": _spaced("userRatingTrain.txt", header=_RATINGS),
            "choices": _spaced("groupRatingTrain.txt", header=_GROUP_RATINGS),
            "groups": _spaced(
                "groupMember.txt",
                header=("group", "members"),
                reshape=_columns(pl.all().str.replace_all(",", "|")),
            ),
        },
        folds=r"userRatingTest\.txt",
    ),
    "MovieLens latest": Published(
        ("ratings.csv", "movies.csv", "links.csv"), {"items": Source("movies.csv", reshape=_FILMS)}
    ),
    "Italian recipes (Fossemò et al. 2022)": Published(
        ("recipes.csv", "sort1.csv", "sort2.csv", "sort3.csv"),
        {
            "feedback": Source("sort1.csv", header=(), separator=",", reshape=_recipe_rankings),
            "items": Source("recipes.csv", reshape=_recipes),
        },
        Scale(1, 10),
    ),
}
_TEST_FILES = (
    ("choices", _spaced("groupRatingTest.txt", header=_GROUP_RATINGS)),
    ("choices", _tabbed("groupRatingNegative.txt", header=("case",), reshape=_agree_cases)),
)
