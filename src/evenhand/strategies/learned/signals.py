"""The signals that describe an item to a group. One unit is the step that its words name."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.core.panel import Panel
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.sparse import ratio
from evenhand.strategies.learned.record import ChoiceRecord, GroupHistory

_TENTHS = 10.0
_HUNDREDTHS = 100.0


@dataclass(frozen=True)
class Signal:
    name: str
    source: Literal["utilities", "everyone", "own past"]
    step: str
    """Completes "The odds are multiplied by 2 ..."."""


SIGNALS = (
    Signal("mean", "utilities", "for 0.1 more of the members' mean utility"),
    Signal("mean-ratio", "utilities", "if the members' mean utility is twice as high"),
    Signal("minimum", "utilities", "for 0.1 more of the least happy member's utility"),
    Signal("maximum", "utilities", "for 0.1 more of the happiest member's utility"),
    Signal("consensus", "utilities", "for 0.1 more of consensus"),
    Signal("influence", "utilities", "for 0.1 more of the mean weighted by influence"),
    Signal("known", "everyone", "if all the members know it rather than none"),
    Signal("liked", "everyone", "if all the members like it rather than only know it"),
    Signal("audience", "everyone", "if twice as many people know it"),
    Signal("popularity", "everyone", "if other groups chose it twice as often"),
    Signal(
        "popularity-here", "everyone", "if other groups chose it twice as often in this context"
    ),
    Signal("elsewhere", "everyone", "if the members chose it twice as often in other groups"),
    Signal(
        "near-elsewhere",
        "everyone",
        "if it is twice as close to the members' choices in other groups",
    ),
    Signal("repeat", "own past", "if the group has had it before"),
    Signal("habit", "own past", "if the group chose it twice as often"),
    Signal("habit-here", "own past", "if the group chose it twice as often in this context"),
    Signal(
        "near-by-groups",
        "own past",
        "if other groups link it twice as closely to the group's past choices",
    ),
    Signal(
        "near-by-people",
        "own past",
        "if people's histories link it twice as closely to the group's past choices",
    ),
)
PLACES = {signal.name: place for place, signal in enumerate(SIGNALS)}


def from_source(source: str) -> Bools:
    return np.array([signal.source == source for signal in SIGNALS])


def of_utilities(panel: Panel) -> Iterator[tuple[int, Floats]]:
    """Each signal that the panel alone settles: its place in SIGNALS and its groups x items."""
    mean = panel.weighted_sum(1.0 / panel.sizes[panel.owners])
    yield PLACES["mean"], _TENTHS * mean
    yield PLACES["mean-ratio"], _doublings(_HUNDREDTHS * mean)
    yield PLACES["minimum"], _TENTHS * panel.minimum()
    yield PLACES["maximum"], _TENTHS * panel.maximum()
    yield PLACES["consensus"], _TENTHS * panel.consensus()
    yield PLACES["influence"], _TENTHS * panel.mean()


def of_history(
    record: ChoiceRecord, past: GroupHistory, preferences: Preferences
) -> Iterator[tuple[int, Floats]]:
    """The other signals, one at a time. One that is left out is 0 throughout."""
    groups = past.groups
    known, liked = _acquaintance(past, preferences)
    yield PLACES["known"], known
    yield PLACES["liked"], liked
    yield PLACES["audience"], np.broadcast_to(_doublings(record.audience), known.shape)

    scopes = [("", np.zeros_like(groups.context), past.chosen)]
    if record.data.contexts.dimensions:
        scopes.append(("-here", groups.context, past.chosen & past.here))
    for suffix, contexts, chosen in scopes:
        others = record.times_chosen(contexts) - past.together(chosen & past.fitted)
        yield PLACES["popularity" + suffix], _doublings(others)
        yield PLACES["habit" + suffix], _doublings(past.together(chosen))

    elsewhere = past.elsewhere()
    yield PLACES["elsewhere"], _closeness(elsewhere)
    yield PLACES["near-elsewhere"], _closeness(record.among_groups.walk(elsewhere))

    had = past.together(past.own) > 0
    yield PLACES["repeat"], had.astype(np.float64)
    # A walk leads back to where it began, which says nothing that `habit` does not.
    start = np.minimum(past.together(past.enjoyment), 1.0)
    yield PLACES["near-by-groups"], _closeness(record.among_groups.walk(start, steps=2) * ~had)
    yield PLACES["near-by-people"], _closeness(record.among_people.walk(start) * ~had)


def _acquaintance(past: GroupHistory, preferences: Preferences) -> tuple[Floats, Floats]:
    """The share of members with feedback on each item, and the share with a like among it."""
    groups = past.groups
    people = preferences.people(groups.members)

    def share(rows: Bools | slice) -> Floats:
        marked = np.zeros((len(people), past.items), dtype=np.bool_)
        marked[people.owners[rows], people.item[rows]] = True
        counts = np.add.reduceat(marked, groups.offsets[:-1], axis=0, dtype=np.int32)
        return counts / groups.sizes[:, None]

    known = share(slice(None))
    if preferences.data.kind != "rating":
        return known, np.zeros(known.shape)
    return known, share(preferences.data.likes(people.value))


def _doublings(counts: Floats) -> Floats:
    return np.log2(1 + counts)


def _closeness(values: Floats) -> Floats:
    """Doublings of each value over its row's mean, so that long and short pasts compare."""
    scale = ratio(np.ones(len(values)), values.mean(axis=1))
    return _doublings(values * scale[:, None])
