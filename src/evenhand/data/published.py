"""Public data sets, recognised by their makers' file names and read as published."""

import re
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

_RATINGS = ("user", "item", "rating", "timestamp")
_MOVIELENS_FOLD = re.compile(r"u\.data|u[1-5ab]\.(base|test)")
_MOVIELENS_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_MOVIELENS_AGES = {"1": "under 18", "56": "56+"} | {
    band[:2]: band for band in ("18-24", "25-34", "35-44", "45-49", "50-55")
}
"""MovieLens 1M gives each age as the code of its band."""
_LASTFM_360K = "usersha1-artmbid-artname-plays.tsv"
_AGREE_COLUMNS = {
    "userRatingTrain.txt": _RATINGS,
    "userRatingTest.txt": _RATINGS,
    "groupRatingTrain.txt": ("group", *_RATINGS[1:]),
    "groupRatingTest.txt": ("group", *_RATINGS[1:]),
}
_MAIN_FILES = ("u.data", "ratings.dat", "user_artists.dat", _LASTFM_360K, "userRatingTrain.txt")


def published_source(path: Path) -> Source | None:
    """How to read a ratings or choices file that has no header, but a well-known name."""
    if _MOVIELENS_FOLD.fullmatch(path.name):
        return Source(path, header=_RATINGS, separator="\t")
    if path.name == _LASTFM_360K:
        # Many rows lack the MusicBrainz id, so the artist's name is the item.
        return Source(path, header=("user", "mbid", "item", "plays"), separator="\t", quoting=False)
    if path.name in _AGREE_COLUMNS:
        return Source(path, header=_AGREE_COLUMNS[path.name], separator=" ")
    if path.name == "groupRatingNegative.txt":
        return Source(path, header=("case",), separator="\t", reshape=_agree_cases)
    return None


def published_recipe(folder: Path, feedback: Path | None = None) -> Recipe | None:
    """The tables of a published folder; with `feedback`, only if that file belongs to one."""
    if feedback is None:
        main = next((folder / name for name in _MAIN_FILES if (folder / name).is_file()), None)
    else:
        known = feedback.name in _MAIN_FILES or _MOVIELENS_FOLD.fullmatch(feedback.name)
        main = feedback if known else None
    if main is None:
        return None if feedback else _by_several_files(folder)
    recipe = Recipe(main.name)
    if _MOVIELENS_FOLD.fullmatch(main.name):
        recipe.scale = Scale(1, 5)
        sides = _movielens_100k(folder)
    else:
        layouts = (_double_colons, _lastfm_2k, _lastfm_360k, _agree)
        sides = dict(zip(_MAIN_FILES[1:], layouts, strict=True))[main.name](folder)
    recipe.tables = {"feedback": published_source(main) or Source(main)}
    recipe.tables |= {name: side for name, side in sides.items() if Path(side.content).is_file()}
    return recipe


def _by_several_files(folder: Path) -> Recipe | None:
    def has(*names: str) -> bool:
        return all((folder / name).is_file() for name in names)

    if has("ratings.csv", "movies.csv", "links.csv"):
        return Recipe("", {"items": Source(folder / "movies.csv", reshape=_with_year)})
    if has("recipes.csv", "sort1.csv", "sort2.csv", "sort3.csv"):
        return _italian_recipes(folder)
    return None


def _movielens_100k(folder: Path) -> dict[str, Source]:
    piped = partial(Source, separator="|", encoding="latin-1", quoting=False)
    films = ("item", "title", "released", "on video", "url", *_MOVIELENS_GENRES.split())
    return {
        "users": piped(
            folder / "u.user",
            header=("user", "age", "gender", "occupation"),
            reshape=partial(_keeping, ("user", "age", "gender", "occupation")),
        ),
        "items": piped(folder / "u.item", header=films, reshape=_genres_from_flags),
    }


def _genres_from_flags(table: Table) -> Table:
    known = _MOVIELENS_GENRES.split()[1:]
    flagged = [pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in known]
    genres = pl.concat_str(flagged, separator="|", ignore_nulls=True)
    table.frame = table.frame.select("item", "title", genres=genres)
    return _with_year(table)


def _with_year(table: Table) -> Table:
    if {"title", "genres"} <= set(table.frame.columns):
        table.frame = table.frame.with_columns(
            pl.col("genres").replace("(no genres listed)", None),
            year=pl.col("title").str.extract(r".*\((\d{4})\)"),
        )
    return table


def _keeping(columns: tuple[str, ...], table: Table) -> Table:
    table.frame = table.frame.select(name for name in columns if name in table.frame)
    return table


def _double_colons(folder: Path) -> dict[str, Source]:
    """MovieLens 1M and 10M, and MovieTweetings."""

    def people(table: Table) -> Table:
        # MovieTweetings has only an account number beside each user.
        attributes = ("gender", "age", "occupation") if "occupation" in table.frame else ()
        if attributes:
            table.frame = table.frame.with_columns(pl.col("age").replace(_MOVIELENS_AGES))
        return _keeping(("user", *attributes), table)

    colons = partial(Source, separator="::")
    return {
        "items": colons(
            folder / "movies.dat", header=("item", "title", "genres"), reshape=_with_year
        ),
        "users": colons(
            folder / "users.dat", header=("user", "gender", "age", "occupation"), reshape=people
        ),
        "tags": colons(folder / "tags.dat", header=("user", "item", "tag", "timestamp")),
    }


def _lastfm_2k(folder: Path) -> dict[str, Source]:
    def named(table: Table) -> Table:
        names, _ = read_table(
            Source(folder / "tags.dat", {"id": "tagID", "tag": "tagValue"}, encoding="latin-1"),
            ["id", "tag"],
        )
        tag = table.text("tagID").replace_strict(names["id"], names["tag"], default=None)
        table.frame = table.frame.with_columns(tag=tag)
        return table

    return {
        "items": Source(folder / "artists.dat", quoting=False),
        "tags": Source(folder / "user_taggedartists.dat", reshape=named),
    }


def _lastfm_360k(folder: Path) -> dict[str, Source]:
    profile = ("user", "gender", "age", "country")
    return {
        "users": Source(
            folder / "usersha1-profile.tsv",
            header=profile,
            separator="\t",
            quoting=False,
            reshape=partial(_keeping, profile),
        )
    }


def _agree(folder: Path) -> dict[str, Source]:
    """Mafengwo and CAMRa2011, as laid out for AGREE (Cao et al. 2018) and ConsRec."""

    def piped(table: Table) -> Table:
        table.frame = table.frame.with_columns(pl.all().str.replace_all(",", "|"))
        return table

    log = "groupRatingTrain.txt"
    members = ("group", "members")
    return {
        "groups": Source(folder / "groupMember.txt", header=members, separator=" ", reshape=piped),
        "choices": Source(folder / log, header=_AGREE_COLUMNS[log], separator=" "),
    }


def _agree_cases(table: Table) -> Table:
    """Each line is "(group,item)" and then the items to rank it against."""
    text = table.text("case")
    parts = text.str.extract_groups(r"^\((?<group>\w+),\s*(?<item>\w+)\)\s*(?<candidates>.*)$")
    frame = parts.struct.unnest()
    table.refuse(text.is_not_null() & frame["item"].is_null(), "case", "lacks its (group,item).")
    table.frame = frame.with_columns(pl.col("candidates").str.replace_all(r"\s+", "|"))
    return table


def _italian_recipes(folder: Path) -> Recipe:
    """Fossemò et al. 2022: line n of each of three files is person n's ranking of ten recipes."""

    def spelled(names: pl.Series) -> pl.Series:
        """As in recipes.csv. The survey has stray spaces, and another name for one dish."""
        return trimmed(names.str.replace_all(r"\s+", " ")).replace("Arancini", "Arancine")

    def rankings(first: Table) -> Table:
        more = [Source(folder / f"sort{n}.csv", header=(), separator=",") for n in (2, 3)]
        sorts = [first, *(read_file(Path(s.content), s, Wanted(FEEDBACK), None) for s in more)]
        ranked = pl.concat(
            pl.DataFrame({"user": sort.lines, "item": spelled(place), "rating": 10 - rank})
            for sort in sorts
            for rank, place in enumerate(sort.frame.get_columns()[1:])
        )
        first.name = "sort1.csv to sort3.csv"
        first.note("read as rankings: the first of ten recipes counts 10, and the last 1.")
        return Table(first.name, ranked, np.asarray(ranked["user"]), notices=first.notices)

    def dishes(table: Table) -> Table:
        def joined(header: str) -> pl.Expr:
            copies = pl.col(rf"^{header}( \(\d+\))?$")
            return pl.concat_str(copies, separator="|", ignore_nulls=True)

        if not {"Name", "Category Name", "Ingredient", "Preparation"} <= set(table.frame.columns):
            raise InputError(f"{table.name} lacks the columns of the Italian recipes data set.")
        table.frame = table.frame.select(
            item="Name",
            category="Category Name",
            ingredients=joined("Ingredient"),
            preparations=joined("Preparation"),
        )
        return table

    tables = {
        "feedback": Source(folder / "sort1.csv", header=(), separator=",", reshape=rankings),
        "items": Source(folder / "recipes.csv", reshape=dishes),
    }
    return Recipe("", tables, scale=Scale(1, 10))
