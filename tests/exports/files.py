"""Invented exports, in the sites' layouts."""

import io
import json
import zipfile

import numpy as np

LETTERBOXD = """Date,Name,Year,Letterboxd URI,Rating
2026-01-05,The Lantern,1978,https://boxd.it/x1,5
2026-01-06,The Lantern,2021,https://boxd.it/x2,1.5
2026-01-08,Salt Road,2010,https://boxd.it/x3,4
"""
WATCHED = """Date,Name,Year,Letterboxd URI
2026-01-05,The Lantern,1978,https://boxd.it/x1
2026-01-09,Grey Mill,1999,https://boxd.it/x4
"""
WATCHLIST = """Date,Name,Year,Letterboxd URI
2026-01-02,Grey Mill,1999,https://boxd.it/x4
2026-01-02,Crêperie Zoé,2015,https://boxd.it/x5
"""
DIARY = """Date,Name,Year,Letterboxd URI,Rating,Rewatch,Tags,Watched Date
2026-02-01,Salt Road,2010,https://boxd.it/e1,2,Yes,,2026-01-31
2026-02-02,Grey Mill,1999,https://boxd.it/e2,,,,2026-02-02
"""
IMDB = """Const,Your Rating,Date Rated,Title,Original Title,URL,Title Type,IMDb Rating,\
Runtime (mins),Year,Genres,Num Votes,Release Date,Directors
tt9900001,10,2026-02-01,The Lantern,The Lantern,u,Movie,7.1,104,1978,"Drama, Mystery",1200,,
tt9900003,3,2026-02-02,Salt Road,La route du sel,u,Movie,6.4,131,2010,Drama,800,2010-03-12,
"""
NETFLIX = """Profile Name,Start Time,Duration,Attributes,Title,Supplemental Video Type,\
Device Type,Bookmark,Latest Bookmark,Country
ivo,2026-03-01 20:00:00,01:40:00,,The Lantern,,TV,01:40:00,01:40:00,IT (Italy)
ivo,2026-03-01 19:58:00,00:00:20,Autoplayed: user action: None;,promo_clip_wide,HOOK,TV,,,IT (Italy)
una,2026-03-02 19:55:00,00:02:00,,Salt Road (Trailer),TRAILER,TV,00:02:00,00:02:00,IT (Italy)
ivo,2026-03-03 21:00:00,00:50:00,,Tin Moon: Season 1: Arrival (Episode 1),,TV,,,IT (Italy)
una,2026-03-04 21:00:00,00:45:00,,Tin Moon: Season 1: The Well (Episode 2),,TV,,,IT (Italy)
"""
THUMBS = """Profile Name,Title Name,Rating Type,Star Value,Thumbs Value,Device Model,\
Event Utc Ts,Region View Date
ivo,The Lantern,thumb,0,2,TV,2026-03-14 20:45:00,
ivo,Tin Moon,thumb,0,1,TV,2026-03-15 20:45:00,
una,The Lantern,thumb,0,3,TV,2026-03-16 20:45:00,
"""
NETFLIX_SHORT = """Title,Date
"Tin Moon: Season 1: Arrival","3/14/26"
"Tin Moon: Season 1: The Well","3/14/26"
"Salt Road","3/2/26"
"""
GOODREADS = '''Book Id,Title,Author,ISBN,ISBN13,My Rating,Average Rating,Number of Pages,\
Year Published,Original Publication Year,Date Read,Date Added,Exclusive Shelf,My Review
11,"Fen Light (Marsh, #1)",Ada Reed,"=""0000000011""","=""9780000000011""",5,3.9,310,2005,1998,\
2026/01/20,2026/01/02,read,"Slow,
then not."
12,Night Ferry,Bea Stone,"=""""","=""""",0,4.4,,2011,2011,,2026/01/03,read,
13,The Orchard,Cal Wren,"=""""","=""""",0,4.1,200,2020,2020,,2026/01/04,to-read,
'''
BOARDGAMEGEEK = """objectname,objectid,rating,numplays,weight,own,want,wanttoplay,wishlist,average,\
minplayers,maxplayers,playingtime,yearpublished
Quarry,101,8.5,12,0,1,0,0,0,7.1,2,4,60,2016
Lanternfish,102,0,3,0,1,0,0,0,6.5,1,5,30,2019
Tidal,103,0,0,0,0,0,1,0,7.9,2,2,0,2021
Old Maps,104,0,0,0,1,0,0,0,6.0,3,6,90,0
"""
IVO, UNA = "a" * 32, "b" * 32
JELLYFIN = "".join(
    f"2026-03-0{day} 20:00:00.1234567\t{user}\t{item * 32}\t{kind}\t{name}"
    f"\tDirectPlay\tWeb\tTV\t{seconds}\n"
    for day, user, item, kind, name, seconds in [
        (1, IVO, "1", "Movie", "The Lantern", 6000),
        (2, IVO, "2", "Episode", "Tin Moon - s01e01 - Arrival", 3000),
        (3, UNA, "3", "Episode", "Tin Moon - s01e02 - The Well", 2700),
        (4, UNA, "4", "Trailer", "Salt Road", 150),
        (5, UNA, "5", "Movie", "Grey Mill", 8),
    ]
)


def trakt_entry(title, year, number, about="movie", **fields):
    ids = {"trakt": number, "imdb": f"tt99{number:05}", "tmdb": 10 + number}
    return {"type": about, **fields, about: {"title": title, "year": year, "ids": ids}}


TRAKT = json.dumps(
    [
        trakt_entry("The Lantern", 1978, 1, rating=8, rated_at="2026-01-06T20:00:00.000Z"),
        trakt_entry("Grey Mill", 1999, 4, rating=6, rated_at="2026-01-07T20:00:00.000Z"),
    ]
)
PEOPLE = {"ivo.csv": LETTERBOXD, "una.csv": IMDB, "pia.json": TRAKT}
LETTERBOXD_ZIP = {
    "ratings.csv": LETTERBOXD,
    "watched.csv": WATCHED,
    "watchlist.csv": WATCHLIST,
    "diary.csv": DIARY,
    "profile.csv": "Date Joined,Username\n2020-01-01,ivo\n",
    "likes/films.csv": WATCHED,
    "likes/lists.csv": "Date,Content\n",
    "deleted/diary.csv": DIARY.replace("Salt Road", "Deleted Film"),
}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def write(folder, files):
    """Write text, bytes, or a mapping as a ZIP. Gives the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = zipped(content) if isinstance(content, dict) else content
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def values(data):
    """(user, label) to the sum of the members' feedback."""
    rows, found = data.feedback, {}
    for row in np.flatnonzero(data.is_member[rows.user]):
        pair = data.users[rows.user[row]], data.label(rows.item[row])
        found[pair] = found.get(pair, 0) + rows.value[row]
    return found


def marked(data, marks):
    pairs = zip(marks.user, marks.item, strict=True) if marks else ()
    return {(data.users[user], data.label(item)) for user, item in pairs}


def attributes(data, title):
    item = data.find_item(title)
    return {name: each[item] for name, each in data.item_attributes.items() if each[item]}
