"""The made-up people and channels of the sample."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats

# Per genre: its pull in each of the eight slots, at the weekend, and on the young, the middle-aged
# and the old.
_GENRES = {
    "news": ((1, 4, 2, 2, 1, 3, 1, 1), 0.6, (0.1, 1, 2.5)),
    "sport": ((1, 1, 1, 2, 3, 2, 3, 1), 2.0, (0.8, 1, 1)),
    "nature": ((1, 1, 2, 2, 2, 2, 2, 1), 1.2, (0.7, 1, 1.5)),
    "cartoons": ((1, 4, 3, 2, 4, 2, 1, 1), 1.3, (6, 0.2, 0.1)),
    "films": ((2, 1, 1, 1, 1, 1, 3, 3), 1.3, (0.7, 1.5, 1)),
    "drama": ((1, 1, 1, 2, 2, 2, 3, 2), 0.8, (0.3, 1.3, 1.5)),
    "comedy": ((2, 1, 1, 1, 2, 2, 2, 3), 1.0, (1.5, 1.3, 0.6)),
    "cooking": ((1, 1, 3, 4, 2, 3, 1, 1), 1.0, (0.3, 1, 1.2)),
    "music": ((3, 2, 2, 1, 2, 1, 1, 2), 1.0, (2, 0.8, 0.4)),
    "history": ((2, 1, 1, 1, 2, 1, 2, 2), 0.9, (0.2, 0.7, 1.8)),
}
GENRES = tuple(_GENRES)

# From the widest reach to the narrowest.
_CHANNELS = {
    "News 24": "news",
    "Cup Final": "sport",
    "Wild Coasts": "nature",
    "Toon Town": "cartoons",
    "Big Screen": "films",
    "Harbour Lights": "drama",
    "Laugh Track": "comedy",
    "Home Kitchen": "cooking",
    "Chart Beat": "music",
    "Long Ago": "history",
    "Family Matinee": "films|cartoons",
    "Great Outdoors": "nature|sport",
    "Bake Race": "cooking|comedy",
    "Crown and Castle": "drama|history",
    "World Report": "news",
    "Live Stage": "music|comedy",
    "Match Day": "sport",
    "Animal Pals": "nature|cartoons",
    "Midnight Movies": "films",
    "Cold Cases": "drama",
    "Little Owls": "cartoons",
    "Street Food": "cooking",
    "Deep Blue": "nature",
    "Open Mic": "comedy",
    "The Archive": "history|news",
    "Pit Lane": "sport",
    "Silver Classics": "films|history",
    "Ward Seven": "drama",
    "Sing Along": "music|cartoons",
    "Market Hour": "news",
    "Field to Fork": "cooking|nature",
    "Sitcom Lane": "comedy",
    "Concert Hall": "music",
    "Lost Cities": "history",
    "Centre Line": "sport|news",
    "Indie Reel": "films|drama",
    "Robot Club": "cartoons",
    "Slow Supper": "cooking",
    "Night Jazz": "music",
    "High Peaks": "nature",
}
# The first and last slot of the channels that are not on air around the clock.
_HOURS = {"Little Owls": (1, 5), "Market Hour": (1, 4), "Midnight Movies": (6, 7)}
_PROVIDERS = ("Northlight", "Bluebird", "Northlight", "Tall Tower", "Bluebird")

# Name, household, age, gender, clout and favourite genres.
_REGULARS = (
    ("ana", "maple-street", 44, "F", 6.0, ("drama", "cooking", "nature")),
    ("bo", "maple-street", 46, "M", 1.5, ("sport", "news", "nature")),
    ("cy", "maple-street", 9, "M", 1.0, ("cartoons", "comedy", "nature")),
    ("dee", "maple-street", 17, "F", 0.5, ("music", "films", "comedy")),
    ("eli", "mill-lane", 71, "M", 1.0, ("history", "news", "sport")),
    ("fay", "mill-lane", 68, "F", 4.0, ("cooking", "drama", "history")),
    ("gus", "flat-three", 24, "M", 5.0, ("sport", "comedy", "films")),
    ("hal", "flat-three", 26, "M", 1.0, ("films", "music", "history")),
    ("ivy", "flat-three", 23, "F", 1.0, ("nature", "cooking", "comedy")),
)
_NAMES = {
    "F": "ada bea cleo dora edda flo gia hana ines jo kira lea mia nora olga pia rosa sara tess "
    "uma vera wren yara zoe alba bria carla dina elsa freya greta hope iris jade kate lina maya",
    "M": "abe ben carl dan emil finn gil hugo ian jon kai leo max ned omar paul raj sam tom ugo "
    "vic will yuri zak amir boris colin dario enzo felix glen hans igor jude karl luca marco",
}


def genre_hours() -> Floats:
    """Situations x genres: the eight weekday slots, then the eight of the weekend."""
    weekday = np.array([hours for hours, _, _ in _GENRES.values()], dtype=np.float64).T
    weekday /= weekday.mean(axis=0)
    return np.vstack([weekday, weekday * [weekend for _, weekend, _ in _GENRES.values()]])


def channels(count: int) -> pl.DataFrame:
    names = list(_CHANNELS)
    rows = []
    for rank in range(count):
        sister, name = rank // len(names), names[rank % len(names)]
        provider = _PROVIDERS[rank % len(_PROVIDERS)] if rank < 0.7 * count else "independent"
        item = f"{name} +{sister}" if sister else name
        rows.append((item, _CHANNELS[name], provider, 1 / (6 + rank), *_HOURS.get(name, (0, 7))))
    columns = ["item", "genre", "provider", "reach", "first_slot", "last_slot"]
    return pl.DataFrame(rows, columns, orient="row")


def people(count: int, random: np.random.Generator) -> pl.DataFrame:
    """The regulars, then random households of two adults and up to three children."""
    rows = [(*regular[:5], 1.5) for regular in _REGULARS]
    names = {gender: listed.split() for gender, listed in _NAMES.items()}
    named = dict.fromkeys(names, 0)
    home = 3
    while len(rows) < count:
        home += 1
        size = random.choice([2, 3, 4, 5], p=[0.45, 0.25, 0.22, 0.08])
        elder = random.integers(22, 80) if size == 2 else random.integers(32, 54)
        for seat in range(size):
            gender = "FM"[random.integers(2)]
            lap, place = divmod(named[gender], len(names[gender]))
            named[gender] += 1
            name = f"{names[gender][place]}{lap + 1 if lap else ''}"
            age = int(elder + random.integers(-3, 4) if seat < 2 else random.integers(5, 18))
            clout, activity = random.lognormal(0, 1), random.lognormal(0, 0.6)
            rows.append((name, f"home-{home}", age, gender, clout, activity))
    columns = ["user", "group", "age", "gender", "clout", "activity"]
    table = pl.DataFrame(rows[:count], columns, orient="row")

    by_age = np.array([ages for _, _, ages in _GENRES.values()]).T
    likes = random.gamma(0.45, 1, (count, len(GENRES)))
    likes *= by_age[np.digitize(table["age"].to_numpy(), [18, 58])]
    for person, regular in enumerate(_REGULARS[:count]):
        likes[person] = 0
        likes[person, [GENRES.index(genre) for genre in regular[5]]] = (5, 3, 2.5)
    return table.with_columns(likes=likes / likes.sum(axis=1, keepdims=True) + 0.01)
