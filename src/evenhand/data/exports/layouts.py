"""What the columns of each known export mean. A new export is one more entry in LAYOUTS."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl
from polars import col, lit, when

from evenhand.core.feedback import Scale

_NOTES = ("Notes", "Comment", "Comments", "Remark", "Remarks")
"""Columns that people add to a list, and that cannot be naming whose row it is."""


@dataclass(frozen=True, eq=False)
class Layout:
    """One kind of file. Expressions see each cell as text, and null for a column that is absent."""

    name: str
    what: str
    """How a notice calls such a file."""
    headers: tuple[str, ...]
    """The columns that tell it from other files."""
    title: str
    tidy_title: pl.Expr | None = None
    year: str | None = None
    user: str | None = None
    """Without it, the file is one person's."""
    rating: str | None = None
    scale: Scale | None = None
    """Without it, the scale is taken from the ratings."""
    zero_is_unrated: bool = False
    thumbs: tuple[str, Mapping[str, float]] | None = None
    """A column of codes, and the rating that each stands for."""
    secondary: bool = False
    """Whether a row gives way to one of the same item in the person's other files."""
    duration: str | None = None
    durations_per_minute: int = 1
    times: tuple[str, ...] = ()
    """Of these columns, the first that is filled."""
    utc: bool = False
    status: pl.Expr = field(default_factory=lambda: lit("seen"))
    """Of a row without a rating: "seen", "wish", or "listed" if it only names an item."""
    extra: pl.Expr = field(default_factory=lambda: lit(False))
    """Rows to skip, such as trailers."""
    series: pl.Expr = field(default_factory=lambda: lit(None, pl.String))
    """For an episode or a season, the title of its series."""
    describes_series: bool = False
    """Whether an episode's year, ids and attributes are those of its series."""
    keys: Mapping[str, pl.Expr] = field(default_factory=dict)
    """See core/matching.py."""
    identity: pl.Expr | None = None
    """What tells items apart, where that is not the title with its year."""
    attributes: Mapping[str, pl.Expr] = field(default_factory=dict)
    """Several values are parted by "|"."""
    replayed: bool = False
    """Whether people may well want what they know again, as with games."""
    file_name: str = ""
    """A pattern that the file's name must hold, where its columns are also another layout's."""
    only: tuple[str, ...] | None = None
    """Where the headers are everyday words, the other columns that the file may have."""


def _any_set(*flags: str) -> pl.Expr:
    return pl.any_horizontal(col(flag).cast(pl.Float64, strict=False) > 0 for flag in flags)


def _positive(header: str) -> pl.Expr:
    return when(_any_set(header)).then(col(header))


def _series_of(title: str, *patterns: str) -> pl.Expr:
    return pl.coalesce(col(title).str.extract(f"(?i)^(.+?){pattern}") for pattern in patterns)


def _kind(series: pl.Expr) -> pl.Expr:
    return when(series).then(lit("series")).when(~series).then(lit("film"))


_LETTERBOXD = Layout(
    "letterboxd",
    "Letterboxd's watched films",
    headers=("Name", "Year", "Letterboxd URI"),
    title="Name",
    year="Year",
    times=("Watched Date", "Date"),
    file_name="watched|films",
    # Two films may share a name and a year. Only the URI tells those apart.
    keys={
        "letterboxd": when(col("Letterboxd URI").n_unique().over("Name", "Year") > 1).then(
            "Letterboxd URI"
        )
    },
)
_LETTERBOXD_RATINGS = replace(
    _LETTERBOXD,
    what="Letterboxd ratings",
    headers=(*_LETTERBOXD.headers, "Rating"),
    rating="Rating",
    scale=Scale(0.5, 5),
    file_name="",
)

_IMDB_TYPE = col("Title Type").str.to_lowercase()
_IMDB = Layout(
    "imdb",
    "IMDb ratings",
    headers=("Const", "Title", "Your Rating"),
    title="Title",
    year="Year",
    rating="Your Rating",
    scale=Scale(1, 10),
    times=("Date Rated", "Created"),
    series=when(_IMDB_TYPE.str.contains("episod")).then(
        _series_of("Title", r": (?:(?:chapter|part|episode)\b.*|[^:]*)$")
    ),
    keys={
        "imdb": col("Const"),
        "title": col("Original Title"),
        "kind": _kind(_IMDB_TYPE.str.contains("s[eé]rie|episod")),
    },
    identity=col("Const"),
    attributes={
        "genres": col("Genres").str.replace_all(", *", "|"),
        "runtime": col("Runtime (mins)"),
        "directors": col("Directors").str.replace_all(", *", "|"),
    },
)

_TRAKT_SHOW = col("type") != "movie"
TRAKT = Layout(
    "trakt",
    "a Trakt export",
    headers=("type", "title", "trakt"),
    title="title",
    year="year",
    rating="rating",
    scale=Scale(1, 10),
    times=("rated_at", "watched_at", "last_watched_at", "listed_at"),
    utc=True,
    status=when(pl.coalesce("rated_at", "watched_at", "last_watched_at").is_not_null())
    .then(lit("seen"))
    .when(col("listed_at").is_not_null())
    .then(lit("wish"))
    .otherwise(lit("listed")),
    series=when(col("type").is_in(["season", "episode"])).then("title"),
    describes_series=True,
    # Trakt and TMDB number films and shows separately.
    keys={
        "imdb": col("imdb"),
        **{site: when(~_TRAKT_SHOW).then(site) for site in ("trakt", "tmdb")},
        **{f"{site}-tv": when(_TRAKT_SHOW).then(site) for site in ("trakt", "tmdb")},
        "kind": _kind(_TRAKT_SHOW),
    },
    identity=_kind(_TRAKT_SHOW) + col("trakt"),
    attributes={"genres": col("genres"), "runtime": col("runtime")},
)

# "Dune: Part Two" and "Star Wars: Episode VIII: The Last Jedi" are films.
_NETFLIX_EPISODES = (
    r": (?:[^:]* \d+|limited series|mini-?s[eé]ries?|collection|specials?|(?:book|chapter) \w+): .",
    r": (?:season|series|saison|staffel|stagione|temporada|seizoen|episode) \d+$",
    r": .*\((?:[eé]pis[oó]d(?:e|io)|folge|aflevering) \d+\)$",
)
_NETFLIX_SERIES = _series_of("Title", *_NETFLIX_EPISODES)
_NETFLIX_HISTORY = Layout(
    "netflix",
    "a Netflix viewing history",
    headers=("Title", "Date"),
    only=_NOTES,
    title="Title",
    times=("Date",),
    series=_NETFLIX_SERIES,
    keys={"kind": _kind(_NETFLIX_SERIES.is_not_null())},
)
_NETFLIX_LIST = Layout(
    "netflix",
    "Netflix's My List",
    headers=("Profile Name", "Title Name", "Utc Title Add Date"),
    user="Profile Name",
    title="Title Name",
    series=_series_of("Title Name", *_NETFLIX_EPISODES),
    status=lit("wish"),
)

_JELLYFIN_SERIES = _series_of("ItemName", r" \p{Pd} s\d+e\d+ \p{Pd} ")
JELLYFIN = Layout(
    "jellyfin",
    "Jellyfin's playback report",
    headers=(
        *("DateCreated", "UserId", "ItemId", "ItemType", "ItemName"),
        *("PlaybackMethod", "ClientName", "DeviceName", "PlayDuration"),
    ),
    user="UserId",
    title="ItemName",
    duration="PlayDuration",
    durations_per_minute=60,
    times=("DateCreated",),
    extra=col("ItemType") == "Trailer",
    series=_JELLYFIN_SERIES,
    keys={"kind": when(col("ItemType") == "Movie").then(lit("film"))},
    identity=col("ItemId"),
)

_OWN_LIST = Layout(
    "",
    "one person's ratings",
    headers=(),
    only=("Year", "Date", "Timestamp", *_NOTES),
    replayed=True,
    title="",
    year="Year",
    times=("Timestamp", "Date"),
)

LAYOUTS = (
    _IMDB,
    replace(
        _IMDB, what="an IMDb watchlist", headers=("Const", "Title", "Position"), status=lit("wish")
    ),
    TRAKT,
    _LETTERBOXD_RATINGS,
    # A diary's URI names the entry, and its rating is that of the day.
    replace(
        _LETTERBOXD_RATINGS,
        what="a Letterboxd diary",
        headers=(*_LETTERBOXD_RATINGS.headers, "Watched Date"),
        secondary=True,
        keys={},
    ),
    _LETTERBOXD,
    replace(_LETTERBOXD, what="a Letterboxd watchlist", file_name="watchlist", status=lit("wish")),
    Layout(
        "goodreads",
        "a Goodreads library",
        headers=("Book Id", "Title", "My Rating"),
        title="Title",
        tidy_title=col("Title").str.replace(r" \([^()]*#[\d.,\- ]+\)$", ""),
        year="Original Publication Year",
        rating="My Rating",
        scale=Scale(1, 5),
        zero_is_unrated=True,
        times=("Date Read", "Date Added"),
        status=when(col("Exclusive Shelf") == "to-read").then(lit("wish")).otherwise(lit("seen")),
        keys={
            "goodreads": col("Book Id"),
            "isbn": col("ISBN13").str.extract(r"\b(\d{13})\b"),
            "author": col("Author").str.to_lowercase().str.replace_all(r"\W", ""),
        },
        attributes={"author": col("Author"), "pages": _positive("Number of Pages")},
    ),
    Layout(
        "boardgamegeek",
        "a BoardGameGeek collection",
        headers=("objectname", "objectid", "rating"),
        title="objectname",
        year="yearpublished",
        rating="rating",
        scale=Scale(1, 10),
        zero_is_unrated=True,
        status=when(_any_set("numplays"))
        .then(lit("seen"))
        .when(_any_set("wanttoplay", "wishlist", "wanttobuy", "want"))
        .then(lit("wish"))
        .otherwise(lit("listed")),
        keys={"bgg": col("objectid"), "title": col("originalname")},
        identity=col("objectid"),
        replayed=True,
        attributes={name: _positive(name) for name in ("minplayers", "maxplayers", "playingtime")},
    ),
    *(
        replace(_OWN_LIST, headers=(title, rating), title=title, rating=rating)
        for title in ("Title", "Item", "Film", "Movie", "Book", "Game")
        for rating in ("Rating", "Score", "Stars")
    ),
    JELLYFIN,
    replace(
        _NETFLIX_HISTORY,
        what="Netflix's viewing activity",
        headers=("Profile Name", "Start Time", "Duration", "Title"),
        only=None,
        user="Profile Name",
        duration="Duration",
        times=("Start Time",),
        utc=True,
        extra=col("Supplemental Video Type").is_not_null(),
    ),
    _NETFLIX_HISTORY,
    # Netflix had stars until 2017. On their scale, a thumb up is a like and two are the top.
    replace(
        _NETFLIX_LIST,
        what="Netflix ratings",
        headers=("Profile Name", "Thumbs Value"),
        rating="Star Value",
        scale=Scale(1, 5),
        zero_is_unrated=True,
        thumbs=("Thumbs Value", {"1": 1, "2": 4, "3": 5}),
        times=("Event Utc Ts",),
        utc=True,
        status=lit("listed"),
    ),
    _NETFLIX_LIST,
)
"""Those that say most about an item come first, since the later ones are matched to them."""

NAMES = tuple(dict.fromkeys(layout.name for layout in LAYOUTS if layout.name))
