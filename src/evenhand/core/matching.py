"""One item in two catalogues: by a shared id, else by title and year. A doubt is no match.

Beside its title, an item may have keys, which say what else is known of it: an id
("imdb:tt0110877"), another title ("title:Il postino"), "author:Austen" or "kind:series".
"""

import re
import string
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from evenhand.core.arrays import Ints
from evenhand.core.folding import without_accents
from evenhand.core.titles import (
    AMBIGUOUS_ARTICLES,
    ARTICLES,
    LONGEST_TITLE,
    YEAR,
    has_year,
    with_year,
)

if TYPE_CHECKING:
    from evenhand.core.dataset import Dataset

UNMATCHED = -1

_IDS = ["imdb", "tmdb", "tmdb-tv", "trakt", "trakt-tv", "bgg"]
_EDITION_IDS = ["goodreads", "isbn", "letterboxd"]
"""Ids that join items when they are equal, but of which one item may have several."""
_EXCLUSIVE = [*_IDS, "kind", "author"]
"""Two items that differ in one of these are never the same."""

_ARTICLES = f"{ARTICLES}|{AMBIGUOUS_ARTICLES}".lower()
_ARTICLE = rf"^(?:(?:{_ARTICLES}) |l')|, (?:{_ARTICLES})(?:: |$)"
_SUBTITLE = r": | - |, or |'s |s' "
_MARKS = "[\u00a1-\u00bf\u2000-\u206f]"
"""Punctuation beyond ASCII."""
_SYMBOLS = {mark: "" for mark in string.punctuation + " " if mark not in "+#"} | {"&": "and"}

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve thirteen"
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLINGS = {
    **dict.fromkeys([*_ARTICLES.split("|"), "part", "and"], ""),
    **{word: str(n) for row in (_NUMBERS, _ROMAN) for n, word in enumerate(row.split(), 1)},
    **{word: str(10 * n) for n, word in enumerate(_TENS.split(), 2)},
    **{"doctor": "dr", "drive": "dr", "mister": "mr", "saint": "st", "volume": "vol"},
}

# How many letters make a name unlikely to be two items', and the per cent of them that two
# spellings share. These were set on the half of the films that studies/titles.py names.
_DISTINCTIVE, _DISTINCTIVE_IF_REWORDED = 10, 12
_SIMILAR, _NEARLY_EQUAL = 75, 90
_MOST_SIMILAR = 3
_BLOCK = 1_000
# These keep the work in proportion to the number of items, whatever their titles.
_MOST_NAMESAKES, _LONGEST_RESPELLED = 50, 64

# The evidence for a pair, strongest first. An alias, or another article, adds to _SAME_YEAR.
_SAME_ID, _SAME_YEAR, _ONLY_NAMESAKE, _NEAR, _NAMESAKE = 0, 1, 5, 6, 7


class Matches(NamedTuple):
    rows: Ints
    """For each item asked about, its row in the index, or UNMATCHED."""
    doubts: dict[int, list[int]]
    """For the unmatched items that resemble some rows, those rows."""


class TitleIndex:
    """The items of one catalogue, numbered from 0."""

    def __init__(self, titles: Sequence[str | None], keys: Sequence[Collection[str]] = ()) -> None:
        """Index the items, with the keys of each or of none. One without a title has no name."""
        self.size = len(titles)
        flat = [(row, *key.split(":", 1)) for row, own in enumerate(keys) for key in own]
        schema = {"row": pl.UInt32, "kind": pl.String, "value": pl.String}
        self._keys = pl.DataFrame(flat, schema, orient="row")
        self._names = _names(pl.Series("title", titles, pl.String), self._keys)

    @classmethod
    def of(cls, data: "Dataset", titles: Sequence[str | None]) -> "TitleIndex":
        """Index a data set's items under these titles, with their years and keys."""
        if (years := data.item_attributes.get("year")) is not None:
            titles = [
                title if not title or has_year(title) else with_year(title, "".join(years[item]))
                for item, title in enumerate(titles)
            ]
        keys = data.item_keys
        return cls(titles, [keys[item] for item in range(len(keys.offsets) - 1)] if keys else ())

    def find(self, typed: str) -> int:
        """The only item that a typed title names, else UNMATCHED. Year and article are optional."""
        pairs = self._namesakes(TitleIndex([typed.encode(errors="replace").decode()]))
        dated = pl.col("asked_year").is_null() | (pl.col("asked_year") == pl.col("year"))
        rows = _strongest(pairs.filter(dated))["row"]
        return int(rows[0]) if len(rows) == 1 else UNMATCHED

    def match(self, asked: "TitleIndex") -> Matches:
        """Find another catalogue's items in this one.

        An id, or a name with its year, is certain. Failing that, the only item with the name and a
        year that is unknown or off by one, or with the year and nearly the name, is a match unless
        another item has a claim to it.
        """
        ids = asked._keys.filter(pl.col("kind").is_in(_IDS + _EDITION_IDS)).rename({"row": "asked"})
        shared = (
            _rare(ids, "value").join(self._keys, on=["kind", "value"]).select(_evidence(_SAME_ID))
        )
        namesakes = self._namesakes(asked)
        named = self._by_years(asked, self._compatible(asked, namesakes))
        # Sites renumber an item now and then, so a pair that only its keys part is a doubt.
        parted = namesakes.filter(pl.col("year") == pl.col("asked_year"))
        pairs = pl.concat([shared, named, parted.select(_evidence(_NAMESAKE))])
        certain = _strongest(pairs.filter(pl.col("evidence") < _ONLY_NAMESAKE))
        left = asked._names.join(certain, left_on="row", right_on="asked", how="anti")
        near = self._compatible(asked, self._near(left)).join(certain, on="row", how="anti")
        best = _strongest(pl.concat([pairs, near]))

        evidence, alone = pl.col("evidence"), pl.col("asked").is_unique()
        unclaimed = (evidence < _NAMESAKE).sum().over("row") == 1
        sure = alone & ((evidence < _ONLY_NAMESAKE) | ((evidence < _NAMESAKE) & unclaimed))
        matched = best.filter(sure)
        rows = np.full(asked.size, UNMATCHED, np.int32)
        rows[matched["asked"].to_numpy()] = matched["row"].to_numpy()
        doubts = best.filter(~sure).group_by("asked").agg(pl.col("row").sort()).sort("asked")
        return Matches(rows, dict(doubts.iter_rows()))

    def _namesakes(self, asked: "TitleIndex") -> pl.DataFrame:
        """Pairs that share a name, with their evidence should the years agree."""
        theirs = _rare(asked._names).rename(lambda c: "asked" if c == "row" else f"asked_{c}")
        pairs = self._names.join(theirs, left_on="letters", right_on="asked_letters")
        articles = [
            pl.col(name).str.extract(_ARTICLE, 0).str.strip_chars(",: ")
            for name in ("name", "asked_name")
        ]
        # Brackets that both have may hold a remark, such as "(Director's Cut)".
        pairs = pairs.filter(~(pl.col("bracketed") & pl.col("asked_bracketed")))
        pairs = pairs.with_columns(other_article=articles[0].ne_missing(articles[1]))
        alias = pl.col("alias") | pl.col("asked_alias")
        return pairs.with_columns(_evidence(_SAME_YEAR + 2 * alias + pl.col("other_article")))

    def _by_years(self, asked: "TitleIndex", pairs: pl.DataFrame) -> pl.DataFrame:
        """Weaken the evidence of namesakes whose years do not confirm it, and drop remakes."""
        year, asked_year = pl.col("year"), pl.col("asked_year")
        gap = (year - asked_year).abs()
        undated = year.is_null() & asked_year.is_null()
        confirmed = (gap == 0) | (undated & (pl.col("evidence") == _SAME_YEAR))
        # A festival and a release fall in different years, but so do two films called "Hunger".
        long = pl.col("letters").str.len_chars() >= _DISTINCTIVE
        distinctive = long | pl.col("asked_name").str.contains(" ", literal=True)
        # Many a series is named after a film.
        series = pl.col("row").is_in(self._series()), pl.col("asked").is_in(asked._series())
        dated_alike = pl.when(year.is_null()).then(series[0] <= series[1])
        alike = dated_alike.otherwise(series[1] <= series[0])
        plausible = pl.when(gap == 1).then(distinctive).otherwise(alike)
        only = pl.col("row").n_unique().over("asked") == 1
        weak = pl.when(only & plausible & ~pl.col("other_article")).then(_ONLY_NAMESAKE)
        evidence = pl.when(confirmed).then("evidence").otherwise(weak.otherwise(_NAMESAKE))
        return pairs.filter(gap.fill_null(0) <= 1).select(_evidence(evidence))

    def _series(self) -> pl.Series:
        return self._keys.filter(kind="kind", value="series")["row"].implode()

    def _compatible(self, asked: "TitleIndex", pairs: pl.DataFrame) -> pl.DataFrame:
        """The pairs that no key shows to be two items."""
        exclusive = asked._keys.filter(pl.col("kind").is_in(_EXCLUSIVE))
        both = pairs.select("asked", "row").join(exclusive, left_on="asked", right_on="row")
        both = both.join(self._keys, on=["row", "kind"])
        agree = (pl.col("value") == pl.col("value_right")).any().over("asked", "row", "kind")
        return pairs.join(both.filter(~agree), on=["asked", "row"], how="anti")

    def _near(self, asked: pl.DataFrame) -> pl.DataFrame:
        """Pairs of one year where a name lacks the other's subtitle, or is spelled otherwise."""
        asked = _rare(asked).drop_nulls("year").rename({"row": "asked"})
        known = self._names.join(asked, on="year", how="semi")
        pairs = [
            _rare(_shortened(asked), "letters", "year").join(known, on=["letters", "year"]),
            asked.join(_shortened(known), on=["letters", "year"]),
            pl.DataFrame(
                list(_respelled(asked, known)), {"asked": pl.UInt32, "row": pl.UInt32}, orient="row"
            ),
        ]
        return pl.concat(part.select(_evidence(_NEAR)) for part in pairs)


def _evidence(strength: int | pl.Expr) -> list[pl.Expr]:
    """The columns of a table of pairs."""
    column = pl.repeat(strength, pl.len()) if isinstance(strength, int) else strength
    return [pl.col("asked", "row"), column.cast(pl.Int8).alias("evidence")]


def _rare(rows: pl.DataFrame, *shared: str) -> pl.DataFrame:
    """Without the names or ids that so many items share that they tell nothing."""
    return rows.filter(pl.len().over(shared or "letters") <= _MOST_NAMESAKES)


def _strongest(pairs: pl.DataFrame) -> pl.DataFrame:
    evidence = pl.col("evidence")
    return pairs.filter(evidence == evidence.min().over("asked")).unique(["asked", "row"])


def _names(titles: pl.Series, keys: pl.DataFrame) -> pl.DataFrame:
    """A row for each name of each item, with the item's year.

    Brackets hold other names only before a year. In "The Office (U.S.)" they are part of the name.
    """
    title, last = pl.col("title"), pl.col("pieces").list.last()
    dated = (pl.col("pieces").list.len() > 1) & last.str.contains(f"^{YEAR}$")
    items = (
        titles.to_frame()
        .lazy()
        .with_row_index("row")
        .with_columns(title.str.strip_chars().str.head(LONGEST_TITLE))
        .with_columns(pieces=title.str.split(" ("))
        .with_columns(year=pl.when(dated).then(last.str.head(4).cast(pl.Int16, strict=False)))
        .collect()
    )
    first = pl.when(pl.col("year").is_null()).then(title).otherwise(pl.col("pieces").list.first())
    between = pl.col("pieces").list.slice(1, pl.col("pieces").list.len() - 2)
    bracketed = items.filter(pl.col("year").is_not_null(), pl.col("pieces").list.len() > 2)
    bracketed = bracketed.select("row", "year", name=between).explode("name")
    bare = pl.col("name").cast(pl.String).str.strip_chars_end(") ").str.strip_prefix("a.k.a. ")
    given = keys.filter(kind="title").join(items.select("row", "year"), on="row")
    kinds = [
        (items.select("row", "year", name=first), False, False),
        (bracketed.with_columns(bare), True, True),
        (given.select("row", "year", name=pl.col("value").str.head(LONGEST_TITLE)), True, False),
    ]
    names = pl.concat(
        [rows.with_columns(alias=alias, bracketed=inside) for rows, alias, inside in kinds],
        rechunk=True,
    )
    names = names.filter(pl.col("name") != "")
    return names.with_columns(name=_unaccented(names["name"])).with_columns(_letters())


def _unaccented(names: pl.Series) -> pl.Series:
    """In lower case, too. Decomposing is slow, and ASCII needs none."""
    names = names.str.to_lowercase()
    rows = (names.str.len_bytes() != names.str.len_chars()).arg_true()
    text = pl.lit(names.gather(rows)).str.replace_all("[\u2019\u00b4]", "'")
    plain = pl.select(without_accents(text).str.replace_all(_MARKS, "")).to_series()
    return names.scatter(rows, plain) if len(rows) else names


def _letters() -> pl.Expr:
    """A name without its article, spaces and punctuation, unless that is all of it."""
    letters = pl.col("name").str.replace(_ARTICLE, "").str.replace_many(_SYMBOLS)
    return letters.replace("", None).fill_null(pl.col("name")).alias("letters")


def _shortened(names: pl.DataFrame) -> pl.DataFrame:
    """What names are cut to: "Orca" of "Orca: The Killer Whale", or a long subtitle alone."""
    name = pl.col("name")
    names = names.filter(name.str.contains(_SUBTITLE))
    heads = names.filter(name.str.contains(": | - |, or "))
    heads = heads.with_columns(name.str.replace("(?:: | - |, or ).*", ""))
    tails = names.with_columns(name.str.replace(f"^.*?(?:{_SUBTITLE})", ""))
    long = pl.col("letters").str.len_chars() >= _DISTINCTIVE - 1
    return pl.concat([heads.with_columns(_letters()), tails.with_columns(_letters()).filter(long)])


def _respelled(asked: pl.DataFrame, known: pl.DataFrame) -> Iterator[tuple[int, int]]:
    """Pairs of one year whose names are rewordings of each other."""
    short = pl.col("letters").str.len_bytes() <= _LONGEST_RESPELLED
    by_year = known.filter(short).partition_by("year", as_dict=True)
    for year, questions in asked.filter(short).partition_by("year", as_dict=True).items():
        if (others := by_year.get(year)) is not None:
            for at, row, likeness in _similar(questions["letters"], others["letters"]):
                remark = questions["bracketed"][at] and others["bracketed"][row]
                if not remark and _is_rewording(
                    questions["name"][at], others["name"][row], likeness
                ):
                    yield questions["asked"][at], others["row"][row]


def _similar(asked: pl.Series, known: pl.Series) -> Iterator[tuple[int, int, int]]:
    """For each text, the places of the few most similar ones, and the per cent that they share."""
    choices = known.to_list()
    for start in range(0, len(asked), _BLOCK):
        block = asked[start : start + _BLOCK].to_list()
        shared = process.cdist(
            block, choices, scorer=fuzz.ratio, score_cutoff=_SIMILAR, dtype=np.uint8
        )
        for at in np.flatnonzero(shared.any(axis=1)).tolist():
            similar = np.flatnonzero(shared[at])
            for row in similar[np.argsort(shared[at, similar])[-_MOST_SIMILAR:]].tolist():
                yield start + at, row, shared[at, row]


def _is_rewording(one: str, other: str, likeness: int) -> bool:
    """Whether two similar names of one year are the same. A number tells a sequel apart."""
    words = _words(one), _words(other)
    letters = ["".join(each) for each in words]
    if letters[0] == letters[1]:
        return True
    if min(map(len, letters)) < _DISTINCTIVE_IF_REWORDED:
        return False
    numbers = [re.findall(r"\d+\b", " ".join(each)) for each in words]
    # "Star Trek II: The Wrath of Khan" needs no number, since its subtitle follows.
    final = any(each[-1].isdigit() for each in letters)
    if numbers[0] != numbers[1] and (all(numbers) or final):
        return False
    fewer, more = sorted(map(set, words), key=len)
    return likeness >= _NEARLY_EQUAL or (len(fewer) > 3 and fewer <= more)


def _words(name: str) -> list[str]:
    """A name's words, with one spelling for "II", "2" and "two", and for "Dr." and "Doctor"."""
    spelled = (_SPELLINGS.get(word, word) for word in re.findall(r"\w+", name.replace("'", "")))
    return [word for word in spelled if word]
