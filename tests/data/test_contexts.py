"""Times, and contexts from columns and from times."""

import tracemalloc
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from evenhand.core import calendar
from evenhand.data.batch_groups import read_requests
from evenhand.data.reader import read
from tests.data.plain import refusal, rows, says, situations

EVENING = datetime(2026, 3, 14, 20, 45, tzinfo=UTC).timestamp()


def log(*times):
    items = [f"i{n:04}" for n in range(len(times))]
    return pl.DataFrame({"user": "u", "item": items, "timestamp": times})


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-14 20:45:00", "2026-03-14T20:45", "2026-03-14T20:45:00.000Z", "2026/3/14 20:45"),
        *("2026-03-14T21:45:00+01:00", "2026-03-14 15:15 -0530", "14/03/2026 20:45"),
        *("14.03.26 20.45", "14-03-26 20:45:00", "3/14/2026 8:45:00 PM", "14 Mar 2026 20:45"),
        *("Saturday, March 14th, 2026 at 8:45 p.m.", "2026/03/14 9:45:00 PM GMT+1"),
        *("20260314204500", "202603142045", "20260314T2045Z", 202603142045),
        *("1773521100", "1773521100000", "46095.864583333"),
        *(1773521100, 1773521100 * 10**9, 20260314204500, datetime(2026, 3, 14, 20, 45)),
    ],
)
def test_spellings_of_one_moment(written):
    data = read(log(written), timezone="UTC")
    assert data.feedback.time.tolist() == [EVENING]
    assert situations(data) == [{"day": "saturday", "slot": "prime-time"}]


@pytest.mark.parametrize("written", ["2026-03-14", "14-Mar-2026", 20260314, date(2026, 3, 14)])
def test_a_date_alone_has_no_slot(written):
    assert situations(read(log(written), timezone="America/Lima")) == [{"day": "saturday"}]


def test_date_and_time_in_two_columns(write):
    data = read(write("user,item,Date,Time\nu,a,2026-03-14,20:45\nu,b,2026-03-15,\nu,c,,\n"))
    assert data.feedback.time[0] == EVENING
    assert situations(data)[1:] == [{"day": "sunday"}, {}]


def test_day_against_month():
    says(refusal(log("03/03/2026", "03/04/2026")), 'row 2: "03/04/2026"', "date_order")
    says(refusal(log("13/04/2026", "04/13/2026")), "row 2", "row 1 has the day first")

    def first(*times, **options):
        return datetime.fromtimestamp(read(log(*times), **options).feedback.time[0], UTC).date()

    assert first("03/04/2026", date_order="dmy") == first("03/04/2026", "13/04/2026")
    assert first("03/04/2026", date_order="dmy") == date(2026, 4, 3)
    assert first("03/04/2026", "04/13/2026") == date(2026, 3, 4)
    assert first("26/03/04", date_order="ymd") == date(2026, 3, 4)


@pytest.mark.parametrize("written", ["soon", "2026-02-30", "2026-03-14 25:00", "inf", "1e30"])
def test_what_is_no_time(written):
    says(refusal(log("2026-03-14", written)), f'row 2: "{written}"', "not a time")


@pytest.mark.parametrize("zone", ["UTC", "Europe/Rome", "Asia/Kathmandu", "America/St_Johns"])
def test_day_and_slot_agree_with_the_standard_library(zone):
    seconds = np.random.default_rng(0).integers(-(10**8), 2 * 10**9, 500).tolist()
    data = read(log(*seconds), timezone=zone)
    moments = (calendar.moment(second, data.contexts) for second in seconds)
    assert situations(data) == [calendar.situation(when, data.contexts) for when in moments]


def test_clock_changes():
    written = ["2026-03-29 02:30", "2026-10-25 02:30", "2026-07-01 12:00"]
    rome = ZoneInfo("Europe/Rome")
    expected = [datetime.fromisoformat(text).replace(tzinfo=rome).timestamp() for text in written]
    assert read(log(*written), timezone="Europe/Rome").feedback.time.tolist() == expected
    says(refusal(log(1), timezone="Europe/Roma"), '"Europe/Rome"')


def test_days_keep_ratings_apart_only_when_named(write):
    path = write("user,item,rating,date\nu,a,5,2026-03-14\nu,a,2,2026-03-16\n")
    assert (rows(read(path)), situations(read(path))) == ([("u", "a", 2)], [{"day": "monday"}])
    assert len(read(path, context=["day"]).feedback) == 2


def covered(data, **situation):
    context = data.contexts.encode(situation)
    return data.contexts.covers(context, data.feedback.context).tolist()


def test_a_day_column_gets_the_usual_hierarchy_and_may_hold_inner_values(write):
    path = write("user,item,day\nu,a,Saturday\nu,b,weekend\nu,c,monday\nu,d,\nu,e,holiday\n")
    data = read(path, context=["day"])
    assert covered(data, day="weekend") == [True, True, False, False, False]
    assert covered(data, day="sunday") == [False] * 5
    own = read(path, hierarchy={"day": {"weekend": ["Monday", "holiday"]}})
    assert covered(own, day="weekend") == [False, True, True, False, True]
    assert not any(covered(own, day="weekday"))


def test_a_day_column_goes_before_the_timestamp(write):
    data = read(write("user,item,day,timestamp\nu,a,friday,2026-03-14 01:00\n"))
    assert situations(data) == [{"day": "friday", "slot": "late-fringe"}]
    data = read(write("user,item,day,timestamp\nu,a,14,2026-03-14 01:00\n"))
    assert situations(data) == [{"day": "saturday", "slot": "late-fringe"}]


VISITS = "user,item,rating,Time,who_with,cuisine,food,comment\n" + "".join(
    f"{user},{item},4,{time},{company},{item}ish,3,ok\n"
    for user in "uv"
    for item in "ab"
    for time, company in [("Weekend", "kids"), ("NA", "alone")]
)


def test_a_bare_file_has_the_named_contexts_and_a_folder_the_likely_ones(write):
    path = write(VISITS, "visits/ratings.csv")

    def names(source, **options):
        return [dimension.name for dimension in read(source, **options).contexts.dimensions]

    assert names(path) == []
    assert names(path, context=["Time"]) == ["Time"]
    assert names(path.parent) == names(path.parent, context=["time"]) == ["Time", "who_with"]
    assert names(path.parent, context=["food"]) == ["food", "Time", "who_with"]
    assert names(path, choices=write("members,item,time\nu|v,a,Weekday\n")) == ["Time"]
    write("context = []", "visits/dataset.toml")
    assert names(path.parent) == []


def test_contexts_that_cannot_be(write):
    says(refusal(write(VISITS), context=["tme"]), 'Did you mean "Time"')
    says(refusal(write(VISITS), context=["day"]), "timestamps to derive it from")
    says(refusal(write(VISITS), hierarchy={"Time": {"a": ["b"], "b": ["a"]}}), "holds itself")
    many = pl.DataFrame({"user": "u", "item": "a", "seat": range(1001)})
    says(refusal(many, context=["seat"]), "1,001 values")


def test_a_time_column_of_small_numbers_is_ambiguous(write):
    path = write("user,item,time\nu,a,30\n")
    says(refusal(path), "{'timestamp': 'time'}", "{'amount': 'time'}")
    assert rows(read(path, columns={"amount": "time"})) == [("u", "a", 30)]
    assert read(path, columns={"timestamp": "time"}).feedback.time.tolist() == [30]


def test_appended_rows_leave_the_old_ones_their_context(write):
    old = "user,item,minutes,timestamp{}\nu,a,5,2026-03-14 20:45{}\nu,b,5,2026-03-16{}\n"
    before = read(write(old.format("", "", "")))
    after = read(write(old.format(",day,slot", ",,", ",,") + "u,c,5,,monday,morning\nu,d,5,,,\n"))
    assert situations(after) == [*situations(before), {"day": "monday", "slot": "morning"}, {}]


def test_a_dated_rating_replaces_an_undated_one(write):
    assert rows(read(write("user,item,rating,date\nu,a,1,\nu,a,5,2026-03-14\n"))) == [("u", "a", 5)]


PACIFIC = "2026-03-14T20:45:00-08:00"
SATURDAY_NIGHT = {"day": "saturday", "slot": "prime-time"}


@pytest.mark.parametrize(
    "source",
    [
        log(PACIFIC),
        log("3/14/2026 8:45 PM PST"),
        log(datetime(2026, 3, 14, 20, 45, tzinfo=ZoneInfo("America/Anchorage"))),
        pd.DataFrame({"user": ["u"], "item": "a", "timestamp": pd.Timestamp(PACIFIC)}),
    ],
)
def test_an_offset_is_its_own_clock_unless_a_zone_was_set(source):
    for options, expected in (
        ({}, SATURDAY_NIGHT),
        ({"timezone": "UTC"}, {"day": "sunday", "slot": "graveyard"}),
        ({"timezone": "Asia/Tokyo"}, {"day": "sunday", "slot": "daytime"}),
    ):
        data = read(source, **options)
        assert data.feedback.time.tolist() == [EVENING + 8 * 3600]
        assert situations(data) == [expected] == [calendar.situation(PACIFIC, data.contexts)]


def test_offsets_in_choices_and_requests():
    table = pl.DataFrame({"members": "u|v", "item": "a", "timestamp": [PACIFIC]})
    data = read(log(1), choices=table)
    assert data.contexts.decode(data.choices.groups.context[0]) == SATURDAY_NIGHT
    assert read_requests(table.drop("item"), data.contexts)["timestamp"].to_list() == [PACIFIC]


def test_a_zone_name_that_means_several_is_refused():
    says(refusal(log("2026-03-14 20:45 IST")), "not a time")


@pytest.mark.parametrize(
    ("dimension", "value", "spellings"),
    [
        ("day", "saturday", ["Sat", "SAT.", "Saturday "]),
        ("slot", "prime-time", ["Prime Time", "prime_time"]),
        ("company", "family", ["family.", "\uff46\uff41\uff4d\uff49\uff4c\uff59", "FAMILY"]),
    ],
)
def test_a_question_may_spell_a_value_as_a_file_may(dimension, value, spellings):
    cells = [value, value, *spellings]
    data = read(pl.DataFrame({"user": "u", "item": "a", dimension: cells}), context=[dimension])
    assert situations(data) == [{dimension: value}] * len(cells)
    assert {data.contexts.encode({dimension: cell}) for cell in cells} == {data.feedback.context[0]}


@pytest.mark.parametrize("sizes", [(500, 500, 30), (4,) * 12])
def test_backing_off_takes_memory_by_the_row(sizes):
    random = np.random.default_rng(0)
    columns = {f"c{axis}": random.integers(0, size, 3000) for axis, size in enumerate(sizes)}
    data = read(log(*range(3000)).with_columns(**columns), context=list(columns))
    tracemalloc.start()
    data.contexts.backoff_steps(int(data.feedback.context[0]), data.feedback.context)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22
