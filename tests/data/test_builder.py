"""The builder against the reader: the same rows must give the same data set."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.core.builder import DatasetBuilder
from evenhand.core.errors import InputError
from evenhand.core.feedback import Scale
from evenhand.data.reader import read
from tests.data.plain import TABLES, choices, everything, labels, rows, situations

ROWS = st.lists(
    st.tuples(
        st.sampled_from("uvw"),
        st.sampled_from("abc"),
        st.sampled_from([1.0, 2.5, 5.0]),
        st.integers(100_000, 900_000).map(lambda seconds: 2.0 * seconds + 1),
        st.sampled_from(["x", "y", "z"]),
    ),
    min_size=2,
    max_size=20,
    unique_by=lambda row: row[3],
)


def read_rows(table, kind):
    frame = pl.DataFrame(table, ["user", "item", kind, "timestamp", "mood"], orient="row")
    return read(frame, context=["mood"], scale=(1, 5))


def added(builder, table):
    users, items, values, times, moods = zip(*table, strict=True)
    contexts = [{"mood": mood} for mood in moods]
    return builder.add_feedback(users, items, values, times=times, contexts=contexts)


@settings(max_examples=20)
@given(ROWS, st.sampled_from(["rating", "amount"]))
def test_every_way_of_building_equals_reading(table, kind):
    early, late = table[: len(table) // 2], table[len(table) // 2 :]
    expected = everything(read_rows(table, kind))
    base = read_rows(early, kind)
    assert everything(added(DatasetBuilder(kind=kind), table).build()) == expected
    assert everything(added(DatasetBuilder(base), late).build()) == expected
    assert everything(DatasetBuilder(base).add(read_rows(late, kind)).build()) == expected


def test_an_empty_data_set():
    data = DatasetBuilder().build()
    assert (len(data.users), len(data.items), len(data.feedback)) == (0, 0, 0)
    assert (data.kind, data.scale) == ("rating", Scale(1, 5))
    dtypes = [column.dtype for column in vars(data.feedback).values()]
    assert dtypes == [np.int32, np.int32, np.float64, np.int64, np.float64, np.int32]


def test_building_changes_nothing_by_itself(folder):
    assert everything(DatasetBuilder(read(folder)).build()) == everything(read(folder))


def test_additions_equal_longer_files(folder, write):
    builder = DatasetBuilder(read(folder)).add_groups({"k": ["0", 1]})
    builder.add_items(["A"], titles=["First"], attributes=[{"Genres": ["Y", "w"]}])
    builder.add_users(["0"], attributes=[{"gender": "m"}])
    builder.add_choices([["0", "2"]], ["A"], ratings=[4], times=[4])
    more = {"groups": "k,0\nk,1\n", "items": "A,First,Y|w,\n", "users": "0,m\n"}
    for name, text in (more | {"choices": ",0|2,A,4,4\n"}).items():
        write(TABLES[name] + text, f"club/{name}.csv")
    assert everything(builder.build()) == everything(read(folder))


def test_removing_leaves_no_mention(folder):
    builder = DatasetBuilder(read(folder)).add_users(
        ["1", "2"], limits=[["genres=x"], ["genres=y"]]
    )
    data = builder.remove(users=["1"], items=["a"]).build()
    assert "1" not in data.users
    assert rows(data) == [row for row in rows(read(folder)) if row[0] != "1" and row[1] != "a"]
    assert sorted(choices(data)) == [("2", "b"), ("3|new", "z")]
    assert (data.limits, data.named_groups["g"]) == ({"2": ("genres=y",)}, ("2",))
    assert (data.titles, data.tags.labels.ids, len(data.opinions.user)) == ((), ("slow",), 0)
    assert [data.items[item] for item in data.availability.item] == ["b"]


def test_a_session_ends_with_its_second_to_last_member(write):
    log = "user,item,minutes,session\nu,a,5,s\nv,a,5,s\nu,b,5,t\nv,b,5,t\nw,b,5,t\n"
    data = DatasetBuilder(read(write(log))).remove(users=["u"]).build()
    assert choices(data) == [("v|w", "b")]
    assert data.feedback.choice.tolist() == [-1, 0, 0]


def test_changes_apply_in_order():
    builder = DatasetBuilder().add_feedback(["u", "u"], ["a", "b"], [1, 2])
    builder.add_feedback(["u"], ["a"], [5]).remove_feedback(["u", "nobody"], ["b", "a"])
    builder.add_items(["a"], titles=["Old"], attributes=[{"price": 3, "diet": "vegan"}])
    builder.add_items(["a"], attributes=[{"price": 4.0}])
    builder.add_groups({"g": ["u"]}).add_users(["u"], limits=[["price<5"]])
    data = builder.add_groups({"g": []}).add_users(["u"], limits=[[]]).build()
    assert rows(data) == [("u", "a", 5)]
    assert (data.titles, data.named_groups, data.limits) == ((), {}, {})
    described = {name: labels(each, data.items) for name, each in data.item_attributes.items()}
    assert described == {"diet": {}, "price": {"a": ["4"]}}


def test_a_dated_rating_replaces_an_undated_one_and_may_stay_general(write):
    base = read(write("user,item,rating\nu,a,1\n"), scale=(1, 5))
    data = DatasetBuilder(base).add_feedback(["u"], ["a"], [5], times=[9], derive=False).build()
    assert (rows(data), situations(data)) == ([("u", "a", 5)], [{}])


def test_another_scale_is_stretched(write):
    tens = read(write("user,item,rating\nu,a,10\nu,b,1\n"))
    assert rows(DatasetBuilder().add(tens).build()) == [("u", "a", 5), ("u", "b", 1)]


def test_what_does_not_fit_is_refused(write):
    with pytest.raises(InputError, match="not from 1 to 5"):
        DatasetBuilder().add_feedback(["u"], ["a"], [6])
    with pytest.raises(InputError, match="holds amounts"):
        DatasetBuilder().add(read(write("user,item,minutes\nu,a,5\n")))


def test_a_slot_with_its_own_scheme_keeps_it(write):
    log = "user,item,rating,timestamp,slot\nu,a,5,1773521100,afternoon\nu,b,1,1773521100,morning\n"
    builder = DatasetBuilder(read(write(log), context=["slot"]))
    builder.add_feedback("uv", "cc", [4, 2], times=1773607500, contexts=[{"slot": "Morning"}, {}])
    longer = read(write(log + "u,c,4,1773607500,Morning\nv,c,2,1773607500,\n"), context=["slot"])
    assert situations(builder.build()) == situations(longer)
    assert builder.build().contexts == longer.contexts
