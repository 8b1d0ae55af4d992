"""A generated household television panel. No person or channel in it is real.

People have a taste for a few genres, and genres suit some hours better than others. When several
watch together, each has a say in proportion to a hidden clout, so some usually get their way.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints, distinct, offsets_of, owners_of, take_ragged
from evenhand.core.calendar import DAY, SLOT_START_MINUTES
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.data import sample_cast as cast
from evenhand.data.assembly import assemble
from evenhand.data.recipe import Recipe
from evenhand.tables.source import Source

START = int(np.datetime64("2026-01-05", "s").astype(int))
"""The panel opens on a Monday, in UTC."""

_SLOT_STARTS = np.array([*SLOT_START_MINUTES.values(), 26 * 60]) * 60
_SLOT_AUDIENCE = np.array([1, 5, 6, 9, 11, 22, 32, 14]) / 100
_DAY_AUDIENCE = np.array([12, 12, 12, 12, 14, 19, 19]) / 100
_SITUATIONS = 2 * len(_SLOT_AUDIENCE)
_SHARE_WITH_VISITORS = 0.15


@dataclass(frozen=True)
class _Panel:
    homes: Ints
    """Offsets: the people of a household are neighbours."""
    clout: Floats
    activity: Floats
    taste: Floats
    """People x channels."""
    suits: Floats
    """Situations x channels; 0 while a channel is off air."""


def sample(
    users: int = 300,
    items: int = 40,
    viewings: int | None = None,
    events: int | None = None,
    weeks: int = 12,
    seed: int = 0,
) -> Dataset:
    """Generate a household television panel. Nobody in it is real.

    Args:
        users: How many people, at least 4.
        items: How many channels, at least 2.
        viewings: The number of feedback rows. By default 120 a person.
        events: How often a group watched together; those rows share a `session`. By default 10
            a person.
        weeks: How long the panel runs.
        seed: The same seed gives the same panel.

    Returns:
        The panel as a data set.

    Raises:
        InputError: The sizes are too small, or there are fewer than 6 viewings for each event.

    Examples:
        >>> import evenhand as eh
        >>> eh.sample(users=20, items=5).named_groups["maple-street"]
        ('ana', 'bo', 'cy', 'dee')
    """
    return assemble(sample_recipe(sample_tables(users, items, viewings, events, weeks, seed))).data


def sample_recipe(tables: dict[str, pl.DataFrame] | None = None) -> Recipe:
    sources = {name: Source(frame) for name, frame in (tables or sample_tables()).items()}
    return Recipe("sample", sources, generated=True)


def sample_tables(
    users: int = 300,
    items: int = 40,
    viewings: int | None = None,
    events: int | None = None,
    weeks: int = 12,
    seed: int = 0,
) -> dict[str, pl.DataFrame]:
    """The tables of `sample`. Written to a folder as NAME.csv, they read back as that data set.

    Args:
        users: How many people, at least 4.
        items: How many channels, at least 2.
        viewings: The number of feedback rows. By default 120 a person.
        events: How often a group watched together; those rows share a `session`. By default 10
            a person.
        weeks: How long the panel runs.
        seed: The same seed gives the same panel.

    Returns:
        The `feedback`, `groups`, `users`, `items` and `availability` tables, by name.

    Raises:
        InputError: The sizes are too small, or there are fewer than 6 viewings for each event.
    """
    viewings = 120 * users if viewings is None else viewings
    events = min(10 * users, viewings // 10) if events is None else events
    if users < 4 or items < 2 or weeks < 1 or not 0 <= 6 * events <= viewings:
        raise InputError(
            "The sample needs at least 4 users, 2 items, 1 week and 6 viewings for each event."
        )
    random = np.random.default_rng(seed)
    people, channels = cast.people(users, random), cast.channels(items)
    panel = _panel(people, channels, random)
    user, item, time, session = _viewings(panel, viewings, events, weeks, random)
    keenness = (panel.taste / panel.taste.max(axis=1, keepdims=True))[user, item]
    minutes = np.ceil((12 + 38 * np.sqrt(keenness)) * random.gamma(3, 1 / 3, len(user)))
    feedback = pl.DataFrame(
        {
            "user": people["user"].cast(pl.Enum(people["user"])).gather(user),
            "item": channels["item"].cast(pl.Enum(channels["item"])).gather(item),
            "minutes": minutes.astype(np.int32),
            "timestamp": time,
            "session": pl.Series(session).replace(0, None),
        }
    )
    return {
        "feedback": feedback,
        "groups": people.select("group", "user"),
        "users": people.select("user", "age", "gender"),
        "items": channels.select("item", "genre", "provider"),
        "availability": _schedule(channels, weeks),
    }


def _panel(people: pl.DataFrame, channels: pl.DataFrame, random: np.random.Generator) -> _Panel:
    carries = np.array(
        [[genre in listed.split("|") for listed in channels["genre"]] for genre in cast.GENRES]
    )
    carries = carries / carries.sum(axis=0)
    habit = random.gamma(5, 1 / 5, (len(people), len(channels)))
    taste = (people["likes"].to_numpy() @ carries) * channels["reach"].to_numpy() * habit
    slots = np.arange(len(_SLOT_AUDIENCE))
    first, last = channels["first_slot"].to_numpy(), channels["last_slot"].to_numpy()
    on_air = (first <= slots[:, None]) & (slots[:, None] <= last)
    suits = (cast.genre_hours() @ carries) ** 0.6 * np.tile(on_air, (2, 1))
    homes = offsets_of(people["group"].rle().struct.field("len").to_numpy())
    return _Panel(homes, people["clout"].to_numpy(), people["activity"].to_numpy(), taste, suits)


def _viewings(
    panel: _Panel, viewings: int, events: int, weeks: int, random: np.random.Generator
) -> tuple[Ints, Ints, Ints, Ints]:
    """User, channel, time and session (0 when alone) of each row, in order of time."""
    event, member = _company(panel, events, random)
    when, situation = _moments(events, weeks, random)
    # The largest of log clout plus Gumbel noise picks a member in proportion to clout.
    say = np.log(panel.clout[member]) + random.gumbel(size=len(member))
    starts = offsets_of(np.bincount(event, minlength=events))[:-1]
    decider = member[np.lexsort((-say, event))[starts]]
    # The one who decides picks among their favourites, with an eye on what the others like.
    shares = (panel.taste / panel.taste.sum(axis=1, keepdims=True)).astype(np.float32)
    options = _draw(panel, np.repeat(decider, 3), np.repeat(situation, 3), 1.5, random)
    options = options.reshape(events, 3)
    welcome = np.zeros((events, 3))
    np.add.at(welcome, event, np.sqrt(shares[member[:, None], options[event]]))
    chosen = options[np.arange(events), welcome.argmax(axis=1)]

    alone = viewings - len(member)
    counts = random.multinomial(alone, panel.activity / panel.activity.sum())
    viewer = owners_of(offsets_of(counts))
    time, setting = _moments(alone, weeks, random)
    time = np.concatenate([time, when[event]])
    order = np.argsort(time, kind="stable")
    return (
        np.concatenate([viewer, member])[order],
        np.concatenate([_draw(panel, viewer, setting, 1, random), chosen[event]])[order],
        time[order],
        np.concatenate([np.zeros(alone, np.int32), event + 1])[order],
    )


def _company(panel: _Panel, events: int, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Event and member: two or more of a household, or one or two of it with a visitor."""
    home = random.choice(np.flatnonzero(np.diff(panel.homes) > 1), events)
    offsets, member = take_ragged(panel.homes, home)
    event = owners_of(offsets)
    member = member[np.lexsort((random.random(len(member)), event))]
    seat = np.arange(len(member)) - offsets[event]
    visited = random.random(events) < _SHARE_WITH_VISITORS
    present = (seat < 2) | (~visited[event] & (random.random(len(member)) < 0.6))
    hosts = np.flatnonzero(visited)
    # Visitors come from the next few people along, so that friends meet more than once.
    visitor = (panel.homes[home[hosts] + 1] + random.integers(0, 12, len(hosts))) % len(panel.clout)
    seats = np.concatenate([event[present], hosts]).astype(np.int64) * len(panel.clout)
    seats = distinct(seats + np.concatenate([member[present], visitor]))
    return (seats // len(panel.clout)).astype(np.int32), seats % len(panel.clout)


def _moments(count: int, weeks: int, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Times, and their situations: the slot, plus 8 at the weekend."""
    slot = random.choice(len(_SLOT_AUDIENCE), count, p=_SLOT_AUDIENCE)
    day = random.choice(7, count, p=_DAY_AUDIENCE)
    second = (_SLOT_STARTS[slot] + random.random(count) * np.diff(_SLOT_STARTS)[slot]) % DAY
    time = START + (7 * random.integers(0, weeks, count) + day) * DAY + second.astype(np.int64)
    return time, slot + len(_SLOT_AUDIENCE) * (day >= 5)


def _draw(
    panel: _Panel, user: Ints, situation: Ints, focus: float, random: np.random.Generator
) -> Ints:
    """A channel for each row, in proportion to (taste x suitability) ** focus."""
    people, channels = panel.taste.shape
    drawn = np.empty(len(user), np.int32)
    for each in range(_SITUATIONS):
        rows = np.flatnonzero(situation == each)
        ladder = np.cumsum((panel.taste * panel.suits[each]) ** focus, axis=1)
        # Person p's cumulative shares run from p to p + 1, so one search serves everybody.
        ladder = ladder / ladder[:, -1:] + np.arange(people)[:, None]
        rung = user[rows] + random.uniform(1e-9, 1 - 1e-9, len(rows))
        drawn[rows] = np.searchsorted(ladder.ravel(), rung) % channels
    return drawn


def _schedule(channels: pl.DataFrame, weeks: int) -> pl.DataFrame:
    """Daily hours of the channels that close, from the eve of the panel to a year after it."""
    closing = channels.filter(pl.col("last_slot") - pl.col("first_slot") < len(_SLOT_AUDIENCE) - 1)
    days = START + np.arange(-1, 7 * weeks + 365)[:, None] * DAY
    hours = {
        "start": days + _SLOT_STARTS[closing["first_slot"].to_numpy()],
        "end": days + _SLOT_STARTS[closing["last_slot"].to_numpy() + 1],
    }
    return pl.DataFrame(
        {"item": closing["item"].gather(np.tile(np.arange(len(closing)), len(days)))}
        | {name: seconds.ravel() for name, seconds in hours.items()}
    )
