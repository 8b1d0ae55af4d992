"""Side tables, folders and dataset.toml."""

import numpy as np
import polars as pl
import pytest

from evenhand.core.feedback import Scale
from evenhand.data.reader import read
from tests.conftest import BASE
from tests.data.plain import TABLES, choices, everything, labels, refusal, rows, says


def test_every_table(folder):
    data = read(folder)
    assert data.name == "club"
    assert data.users.ids == ("1", "2", "3", "4", "5", "6", "idle", "new")
    assert data.named_groups == {"g": ("1", "2"), "h": ("idle",)}
    assert choices(data) == [("1|3|new", "z"), ("1|2", "a"), ("1|2", "b")]
    assert data.choices.chosen.tolist() == [False, True, True]
    gender = labels(data.user_attributes["gender"], data.users)
    assert gender == {"1": ["F"], "2": ["M"], "5": ["F"], "6": ["F"]}
    assert data.titles == ("Alpha", None, None, None, None, None)
    assert everything(data)["items"] == {"genres": {"a": ["x", "y"], "b": ["y"]}}
    assert labels(data.tags, data.items) == {"a": ["funny"], "b": ["slow"]}
    windows = [[0, 0, 1], [-np.inf, 7, 5], [3, 9, np.inf]]
    assert everything(data)["availability"] == windows
    assert everything(data)["opinions"] == [["plot"], [0, 1], [0, 0], [0, 0], [1, -0.5]]


def test_keywords_frames_and_any_row_order_give_the_same(folder):
    frames = {name: pl.read_csv(text.encode()).reverse() for name, text in TABLES.items()}
    assert everything(read(frames.pop("feedback"), **frames)) == everything(read(folder))


def test_a_keyword_takes_the_place_of_a_file(folder):
    data = read(folder, choices=pl.DataFrame({"members": [[4, 1]], "item": ["e"]}))
    assert (choices(data), data.titles[0]) == ([("1|4", "e")], "Alpha")


def test_shared_sessions_are_choices(write):
    data = read(
        write(
            "user,item,minutes,timestamp,session\n"
            "bo,a,1,20,s\nana,a,2,10,s\nana,a,3,30,s\ncy,b,4,10,s\n"
            "ana,b,5,1,t\nana,b,6,2,t\nana,c,7,1,NA\nbo,c,8,1,NA\nbo,d,9,5,u\ncy,d,10,5,u\n"
        )
    )
    assert choices(data) == [("bo|cy", "d"), ("ana|bo", "a")]
    assert data.choices.groups.time.tolist() == [5, 10]
    by_minutes = data.feedback.choice[np.argsort(data.feedback.value)]
    assert by_minutes.tolist() == [1, 1, 1, -1, -1, -1, -1, -1, 0, 0]


def test_an_end_date_takes_in_its_day(base_csv, write):
    windows = read(base_csv, availability=write("item,from,to\na,2026-03-14,2026-03-14\n"))
    assert (windows.availability.end - windows.availability.start).tolist() == [86_400]


def test_criteria_become_opinions(write):
    path = write("user,item,rating,Food,Service\nu,a,4,5,2\nv,a,3,,3\n")
    said = everything(read(path, criteria=["food", "Service"]))["opinions"]
    assert said == [["food", "service"], [0, 0, 1], [0, 0, 0], [0, 1, 1], [1, -0.5, 0]]
    says(refusal(path, criteria=["Fod"]), 'Did you mean "Food"')


def test_reviews_become_opinions_clause_by_clause():
    reviews = [
        "The battery is great but the screen is terrible.",
        "The screens are lovely! The battery was awful. My cat agrees.",
        "The screen is blue.",
        None,
    ]
    frame = pl.DataFrame({"user": [*"uvwx"], "item": [*"abab"], "review": reviews})
    said = read(frame, reviews="review").opinions
    assert said.features.ids == ("battery", "screen")
    signs = zip(said.user, said.feature, np.sign(said.sentiment), strict=True)
    assert list(signs) == [(0, 0, 1), (0, 1, -1), (1, 0, -1), (1, 1, 1)]
    assert read(frame).opinions is None
    assert not read(frame.tail(1), reviews="review").opinions.features


@pytest.mark.parametrize(
    ("table", "text", "cause"),
    [
        ("choices", "group,item\ngg,a\n", 'line 2: "gg"'),
        ("choices", 'members,item\n1|2,a\n"1, 2",b\n', 'line 3: "1, 2"'),
        ("choices", "members,item,rating\n1|2,a,high\n", 'line 2: "high"'),
        ("availability", "item,start,end\na,9,3\n", "before the row's start"),
        ("opinions", "user,item,feature,sentiment\n1,a,x,4\n", "-1 to 1"),
        ("tags", "item,word\na,x\n", "no tag column"),
    ],
)
def test_bad_side_tables(folder, write, table, text, cause):
    says(refusal(folder, **{table: write(text)}), "table.csv", cause)


@pytest.mark.parametrize("table", [name for name in TABLES if name != "feedback"])
def test_a_side_table_may_have_no_rows(base_csv, write, table):
    data = read(base_csv, **{table: write(TABLES[table].partition("\n")[0])})
    assert rows(data) == rows(read(base_csv))


def test_a_table_of_strangers_is_pointed_out(base_csv, write):
    says(read(base_csv, users=write("user,age\n001,9\n")).notices, "none of its users")


def test_which_file_is_the_feedback(write):
    folder = write(BASE, "d/March.CSV").parent
    write("Hello", "d/README.txt")
    assert len(read(folder).feedback) == 8
    write(BASE, "d/april.csv")
    says(refusal(folder), "no feedback table", '"March.CSV", "april.csv"')
    write(BASE, "d/ratings.csv"), write(BASE, "d/views.tsv")
    says(refusal(folder), "several files")


SETTINGS = """
scale = [0, 10]
context = ["day"]
timezone = "Europe/Rome"
[hierarchy.day]
weekend = ["friday", "saturday"]
[feedback]
file = "log.txt"
user = "Wer"
"""


def test_toml(write):
    write("Wer,item,rating,timestamp\nu,a,3,2026-03-12T23:30Z\n", "data/log.txt")
    write("item,title\na,Alpha\n", "data/items.csv")
    beside, apart = write("\ufeff" + SETTINGS, "data/dataset.toml"), write(SETTINGS, "other.toml")
    data = read(beside)
    assert (data.scale, data.titles) == (Scale(0, 10), ("Alpha",))
    assert data.contexts.covers(data.contexts.encode({"day": "weekend"}), data.feedback.context)
    assert everything(read(beside.parent)) == everything(data)
    assert everything(read(apart, folder=beside.parent)) == everything(data)
    assert read(beside, scale=(1, 5)).scale == Scale(1, 5)
    says(refusal(apart), "log.txt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scale = [1, 5", "not valid TOML"),
        ("scael = [1, 5]", 'Did you mean "scale"'),
        ("scale = 5", "lowest and the highest"),
        ("[feedback]\nscale = [1, 5]", "above the first"),
        ("[feedback]\nfile = 3", "text in quotes"),
        ("[users]\nuser = 'id'", "needs a file"),
        ("hierarchy = 3", "pairs"),
        ("date_order = 'first'", "dmy or mdy"),
    ],
)
def test_bad_toml(base_csv, write, text, cause):
    says(refusal(write(text, "dataset.toml")), "dataset.toml", cause)


def test_arrays_are_of_the_kind_that_kernels_are_compiled_for(folder):
    data = read(folder)
    parts = (data.feedback, data.choices, data.choices.groups, data.availability, data.opinions)
    for part in (*parts, data.tags):
        for name, array in vars(part).items():
            if isinstance(array, np.ndarray):
                assert array.flags.writeable and array.flags.c_contiguous, name
                index = name in ("user", "item", "members", "choice", "feature", "codes")
                assert (array.dtype == np.int32) == index, name
