"""What the rows of a feedback table mean."""

import random
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.core.feedback import Scale
from evenhand.core.ordering import sorted_order
from evenhand.data.reader import read
from tests.conftest import BASE
from tests.data.plain import everything, refusal, rows, says


def test_base(base_csv):
    data = read(base_csv)
    assert (data.name, data.kind, data.scale) == ("base.csv", "rating", Scale(1, 5))
    assert rows(data)[:3] == [("1", "a", 5), ("1", "b", 2), ("2", "a", 4)]
    assert data.feedback.time.tolist() == [1, 2, 3, 4, 5, 6, 7, 8]
    dtypes = [column.dtype for column in vars(data.feedback).values()]
    assert dtypes == [np.int32, np.int32, np.float64, np.int64, np.float64, np.int32]
    says(data.notices, "from 1 to 5")


def test_ids_are_text(write):
    data = read(write(BASE + "007,a,5,9\n7,a,5,9\nNA,a,5,9\nZoë,f,5,9\n"))
    assert data.users.ids == ("007", "1", "2", "3", "4", "7", "NA", "Zoë")


def test_ids_that_look_alike_stay_apart_with_a_notice(write):
    data = read(write("user,item\nbo,a\nBO,a\n"))
    assert len(data.users) == 2
    says(data.notices, '"BO", "bo" are different users')


def test_a_later_rating_replaces_an_earlier_one(write):
    data = read(write(BASE + "1,a,4,9\n"))
    assert rows(data)[:2] == [("1", "a", 4), ("1", "b", 2)]
    says(data.notices, "merged 1 repeated rating", "line 2")


@pytest.mark.parametrize("ratings", [(2, 4), (4, 2)])
def test_repeats_without_timestamps_are_averaged(write, ratings):
    text = "user,item,rating\n" + "".join(f"u,a,{rating}\n" for rating in ratings)
    assert rows(read(write(text))) == [("u", "a", 3)]


def test_amounts_stay_as_events_and_zero_is_no_like(write):
    data = read(write("user,channel,minutes\nu,a,5\nu,a,4\nu,b,0\n"))
    assert (data.kind, rows(data)) == ("amount", [("u", "a", 4), ("u", "a", 5)])
    assert "b" in data.items
    says(data.notices, "amount of 0", "line 4")


def test_rows_without_a_value_count_one_and_a_missed_column_is_named(write):
    data = read(write("user,item,Bewertung\nu,a,5\n"))
    assert (data.kind, rows(data)) == ("count", [("u", "a", 1)])
    says(data.notices, '"Bewertung"', "columns={'rating'")


@pytest.mark.parametrize("row", ["2,b,,9", "2,b,NA,9", ",b,3,9", "2,,3,9"])
def test_an_incomplete_row_is_skipped_with_its_line(write, base_csv, row):
    data = read(write(f"{BASE}{row}\n"))
    assert rows(data) == rows(read(base_csv))
    says(data.notices, "skipped 1 row", "line 10")


@pytest.mark.parametrize("value", ["inf", "five", "-inf", "1e99", "#DIV/0!", "-3", "550"])
def test_a_bad_rating_is_refused_with_line_and_value(write, value):
    says(refusal(write(f"{BASE}2,b,{value},9\n")), "table.csv, line 10", f'"{value}"')


def test_a_negative_amount_is_refused(write):
    says(refusal(write("user,item,plays\nu,a,-1\n")), "line 2", "negative")


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ((0, 1), (0, 1)),
        ((3, 5), (1, 5)),
        ((0.5, 4), (0, 5)),
        ((2, 8), (1, 10)),
        ((0, 80), (0, 100)),
    ],
)
def test_the_smallest_usual_scale(ratings, scale):
    frame = pl.DataFrame({"user": "u", "item": ["a", "b"], "rating": np.array(ratings)})
    assert read(frame).scale == Scale(*scale)


def test_a_given_scale(base_csv):
    data = read(base_csv, scale=(-10, 10))
    assert (data.scale, data.notices) == (Scale(-10, 10), ())
    says(refusal(base_csv, scale="1,4"), "line 2", '"5"', "1 to 4")
    says(refusal(base_csv, scale=(5, 1)), "lowest and the highest")


ROWS = st.lists(
    st.tuples(
        st.sampled_from("uv"),
        st.sampled_from("ab"),
        st.sampled_from([1.0, 2.1, 3.3, 5.0]),
        st.sampled_from([None, 1, 200_000, 400_000]),
        st.sampled_from([None, "x", "y"]),
        st.sampled_from([None, "s", "t"]),
    ),
    min_size=1,
    max_size=25,
)


def frame_of(table, value="rating"):
    text, number = pl.String, pl.Float64
    schema = {"user": text, "item": text, value: number, "timestamp": number}
    return pl.DataFrame(table, schema | {"mood": text, "session": text}, orient="row")


@given(ROWS)
def test_merging_agrees_with_a_plain_loop(table):
    repeats = defaultdict(list)
    for user, item, rating, time, mood, _ in table:
        repeats[user, item, mood].append((time, rating))
    expected = {}
    for key, timed in repeats.items():
        latest = max(time or 0 for time, _ in timed)
        expected[key] = np.mean([rating for time, rating in timed if (time or 0) == latest])
    data = read(frame_of(table), context=["mood"])
    moods = [data.contexts.decode(context).get("mood") for context in data.feedback.context]
    found = {(u, i, mood): value for (u, i, value), mood in zip(rows(data), moods, strict=True)}
    assert len(data.feedback) == len(expected)
    assert found == pytest.approx(expected)


@given(ROWS, st.sampled_from(["rating", "amount"]))
def test_row_order_leaves_no_trace(table, value):
    shuffled = random.Random(0).sample(table, len(table))
    first, second = (read(frame_of(each, value), context=["mood"]) for each in (table, shuffled))
    assert everything(first) == everything(second)


@pytest.mark.parametrize("largest", [1, 3, 2**20, 2**61])
@pytest.mark.parametrize("size", [0, 1, 5000])
def test_the_packed_sort_equals_lexsort(largest, size):
    rng = np.random.default_rng(size)
    codes = [rng.choice(rng.integers(0, largest, 9), size) for _ in range(3)]
    numbers = [rng.choice([np.nan, -1, 0, 1e-9, 1e9], size), rng.integers(-1, 3, size)]
    assert (sorted_order(codes, numbers) == np.lexsort([*codes, *numbers][::-1])).all()


def test_a_log_whose_session_column_was_not_recognised_says_so(write):
    log = write("user,item,minutes,Sitting\nana,x,30,s1\nbo,x,30,s1\n")
    says(read(log).notices, "Sitting", "{'session': 'HEADER'}")
