import numpy as np
import pytest

from evenhand import InputError
from evenhand.core import calendar, contexts
from evenhand.core.contexts import Contexts, Dimension

CONTEXTS = Contexts(
    tuple(Dimension.of(n, calendar.VALUES[n], calendar.HIERARCHIES[n]) for n in ("day", "slot")),
    timezone="Europe/Rome",
)


def code(day="", slot=""):
    return CONTEXTS.encode({"day": day, "slot": slot})


def test_a_context_covers_itself_and_what_is_narrower():
    others = [
        code("saturday", "prime-time"),
        code("weekend"),
        code("monday"),
        code(slot="morning"),
        0,
    ]
    assert CONTEXTS.covers(code("Weekend "), np.array(others)).tolist() == [1, 1, 0, 0, 0]
    assert CONTEXTS.covers(code(), np.array(others)).all()


def test_a_chain_widens_the_most_specific_dimension_first():
    assert CONTEXTS.chain(code("saturday", "prime-time")) == [
        code("saturday", "prime-time"),
        code("saturday", "evening"),
        code("weekend", "evening"),
        code("weekend"),
        code(),
    ]


@pytest.mark.parametrize("table", [10_000, 0])
def test_a_row_is_met_at_the_narrowest_context_that_covers_both(monkeypatch, table):
    monkeypatch.setattr(contexts, "_LARGEST_TABLE", table)
    every, asked = np.arange(CONTEXTS.possible), code("saturday", "evening")
    codes, steps, wider = CONTEXTS.backoff_steps(asked, every[::-1])
    assert wider.tolist() == [
        *(asked, code("weekend", "evening"), code("saturday")),
        *(code("weekend"), code(slot="evening"), code()),
    ]
    covering = np.array([CONTEXTS.covers(context, every[::-1]) for context in wider])
    assert steps[codes].tolist() == covering.argmax(axis=0).tolist()


@pytest.mark.parametrize(
    ("time", "slot"),
    [
        *[("01:59", "late-fringe"), ("02:00", "graveyard"), ("07:00", "early-morning")],
        *[("09:00", "morning"), ("12:00", "daytime"), ("17:30", "early-fringe")],
        *[("18:00", "prime-access"), ("20:30", "prime-time"), ("22:30", "late-fringe")],
        ("19:30Z", "prime-time"),
    ],
)
def test_slots_follow_table_5_1_in_local_time(time, slot):
    moment = calendar.moment(f"2026-01-10T{time}", CONTEXTS)
    assert calendar.situation(moment, CONTEXTS) == {"day": "saturday", "slot": slot}


@pytest.mark.parametrize("hierarchy", [{"a": ["b"], "b": ["a"]}, {"a": ["c"], "b": ["c"]}])
def test_a_hierarchy_must_be_a_tree(hierarchy):
    with pytest.raises(InputError, match="hierarchy"):
        Dimension.of("mood", [], hierarchy)


@pytest.mark.parametrize("compact", ["202603142045", 20260314204500])
def test_a_time_in_figures_alone_is_not_seconds(compact):
    assert calendar.moment(compact, CONTEXTS) == calendar.moment("2026-03-14T20:45", CONTEXTS)
