"""A date alone stands for all of that day."""

import polars as pl
import pytest

import evenhand as eh

SCHEDULE = {
    "over": ("2026-03-28 20:00", "2026-03-29 00:00"),
    "night": ("2026-03-28 23:00", "2026-03-29 01:00"),
    "evening": ("2026-03-29 20:00", "2026-03-29 22:00"),
    "next day": ("2026-03-30 00:00", "2026-03-30 02:00"),
}
# In Rome, that day has 23 hours.
ASKED = {
    "2026-03-29": {"always", "night", "evening"},
    "2026-03-29T00:00": {"always", "night"},
    "2026-03-30": {"always", "next day"},
}


@pytest.fixture(scope="module")
def model():
    ratings = pl.DataFrame({"user": "ana", "item": ["always", *SCHEDULE], "rating": 4})
    rows = [(item, *window) for item, window in SCHEDULE.items()]
    schedule = pl.DataFrame(rows, ["item", "start", "end"], orient="row")
    return eh.fit(eh.read(ratings, availability=schedule, timezone="Europe/Rome"), "given")


@pytest.mark.parametrize("at", ASKED)
def test_a_question_gets_what_is_on_at_some_time_that_day(model, at):
    assert {pick.item for pick in model.recommend(["ana"], at=at).items} == ASKED[at]


def test_so_does_each_group_of_a_batch(model):
    groups = pl.DataFrame({"group": list(ASKED), "members": "ana", "timestamp": list(ASKED)})
    lists = eh.batch(model, groups).group_by("group").agg("item")
    assert {group: set(items) for group, items in lists.rows()} == ASKED
