"""Ranks, words, codes for "no answer", short scales and known layouts."""

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.core.feedback import Scale
from evenhand.data.held_out import read_held_out
from evenhand.data.reader import read
from evenhand.tables.source import Source
from tests.data.plain import everything, refusal, rows, says

ORDER = "Put these in order (1 is your favourite)"
VOTES = [("ivo una pia rex tam", "Moss", 1), ("pia rex tam", "Thorn", 0), ("pia rex", "Fern", 1)]
REACTIONS = [(user, item, liked) for users, item, liked in VOTES for user in users.split()]
FILES = {
    "ranks": "Voter,Lakeside,Old Town,Harbour,Dunes\nivo,1,2,3,4\nuna,1,3,2,4\nrex,2,1,3,4\n",
    "ranks in a form": f"Name,{ORDER} [Lakeside],{ORDER} [Harbour],{ORDER} [Dunes]\n"
    "ivo,1,2,3\nuna,1,2,3\n",
    "partial ranks": "Voter,Lakeside,Harbour,Dunes,Pier\n"
    "ivo,1,2,,\nuna,1,,2,\npia,2,,,1\nrex,,,,\n",
    "ranks under a question": "Voter,Rank these,,\n,Lakeside,Harbour,Dunes\nivo,1,2,3\nuna,1,3,2\n",
    "ranks under codes": "Voter,Q1_1,Q1_2,Q1_3\nName,Lakeside,Harbour,Dunes\n"
    "ivo,1,2,3\nuna,1,3,2\n",
    "ranks over notes": "Voter,Lakeside,Harbour,Dunes\n,by train,by bus,on foot\nivo,1,2,3\n",
    "ranks down": "Place,ivo,una\nDunes,3,3\nLakeside,1,1\nHarbour,2,2\n",
    "ranks in rows": "user,item,rating\nivo,Lakeside,1\nivo,Dunes,2\nuna,Lakeside,1\nuna,Pier,2\n",
    "ranks with ties": "Voter,Lakeside,Harbour,Pier,Dunes\nivo,1,2,2,4\nuna,1,1,3,4\nrex,1,2,3,4\n",
    "ranks with many ties": "Voter,Rank [Lakeside],Rank [Pier],Rank [Dunes]\n"
    "ivo,1,2,2\nuna,1,1,2\n",
    "ranks as ordinals": "Voter,Rank [Lakeside],Rank [Pier]\n"
    "ivo,1st,2nd\nuna,1st choice,2nd choice\n",
    "ranks with labels": "Voter,Lakeside,Pier,Dunes\nivo,1 (best),2,2\nuna,1 (best),3,3\n",
    "ranks by name": "Timestamp,Name,First choice,Second choice,3rd choice,Comments\n"
    "2026-03-14 10:00,ivo,Lakeside,Pier,Dunes,\n2026-03-14 11:00,una,Lakeside,Dunes,,Fun\n",
    "a rank column": "user,item,rank\nivo,Lakeside,1\nivo,Dunes,2\nuna,Lakeside,1\nuna,Pier,2\n",
    "ninety-nine": "Name,Lakeside,Harbour,Dunes\nivo,5,2,99\nuna,5,3,1\npia,4,2,99\n",
    "slip": "Name,Lakeside,Harbour,Dunes\nivo,5,2,44\nuna,5,3,1\npia,4,2,2\n",
    "nine": "Name,Lakeside,Harbour,Dunes\nivo,5,2,9\nuna,5,3,1\npia,4,2,9\n",
    "zero": "user,book,rating\nivo,Salt Road,9\nuna,Salt Road,0\npia,Salt Road,0\n"
    "rex,Salt Road,10\n"
    "ivo,Grey Mill,4\nuna,Grey Mill,5\npia,Grey Mill,4\nrex,Grey Mill,0\n"
    "ivo,Tin Moon,0\nuna,Tin Moon,0\npia,Tin Moon,0\nrex,Tin Moon,0\n",
    "minus one": "user,item,rating\nivo,Salt Road,-1\nivo,Mill,9\nuna,Salt Road,10\nuna,Mill,6\n",
    "events": "feedback_type,user_id,item_id\n"
    + "".join(f"{'like' if liked else 'dislike'},{u},{i}\n" for u, i, liked in REACTIONS),
    "swipes": "user,movie,liked\n"
    + "".join(f"{u},{i},{'true' if liked else 'false'}\n" for u, i, liked in REACTIONS),
    "signs": "user,item,weight\nivo,Moss,3\nuna,Moss,2\nivo,Thorn,-3\nuna,Thorn,-2\n",
    "ends": "Name,Lakeside,Harbour,Dunes\nivo,5 (best),2,3\nuna,5 (best),3,2\npia,4,2,3\n",
    "labels": "Name,How about [Lakeside],How about [Harbour]\nivo,5 - Love it,2 - Meh\n"
    "una,4 - Good,3 - OK\n",
    "yes and no": "Name,Lakeside,Harbour,Dunes\nivo,Yes,No,Yes\nuna,Yes,No,No\n",
    "ticks": "Quiz night,,,\n,Wed 4,Tue 3,Mon 2\nivo,OK,,OK\nuna,OK,,\npia,OK,OK,\nCount,3,1,1\n",
    "words": "Name,Lakeside,Harbour\nivo,Love,Meh\nuna,love,Hate\n",
    "remakes": "user,title,year,rating,date\nivo,The Lantern,1978,5,2026-01-03\n"
    "una,The Lantern,1978,5,2026-01-04\nivo,The Lantern,2021,1,2026-02-03\n"
    "una,The Lantern,2021,1,2026-02-04\nivo,Salt Road,2010,3,2026-02-05\n"
    "una,Salt Road,2010,3,2026-02-06\n",
    "recbole": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
    "1\t10\t4\t1700000000\n1\t11\t1\t1700000100\n2\t10\t5\t1700000200\n",
    "spaces": "user_id item_id rating\n1 10 4\n1  11   1 \n2 10 5\n",
    "books": "User-ID,ISBN,Book-Rating\n1,10,4\n1,11,1\n2,10,5\n",
    "qualtrics": "RecordedDate,Duration (in seconds),ResponseId,Q1_1,Q1_2\n"
    "Recorded Date,Duration (in seconds),Response ID,Rate - Lakeside,Rate - Harbour\n"
    + ",".join(f'"{{""ImportId"":""{letter}""}}"' for letter in "abcde")
    + "\n2026-03-14 10:01:00,60,1,5,2\n2026-03-14 11:01:00,45,2,4,3\n",
    "surveymonkey": "Respondent ID,Collector ID,Start Date,Rate these,,Why?\n"
    ",,,Lakeside,Harbour,Open-Ended Response\n1,77,2026-03-14,5,2,Calm\n2,77,2026-03-14,4,3,Near\n",
    "secret": "Lakeside,Harbour\n5,2\n4,3\n",
    "anonymous form": "Timestamp,Rate [Lakeside],Rate [Harbour],Comments\n"
    "2026-03-14 10:00,5,2,\n2026-03-14 11:00,4,3,Fun\n",
    "zone name": "Timestamp,Name,Rate [Lakeside],Rate [Harbour]\n2026/01/14 8:45:10 PM EST,1,1,5\n"
    "2026/01/14 8:49:10 PM EST,2,4,3\n2026/01/15 9:10:00 AM EST,1,5,2\n",
}


def winner(data, members=None):
    decision = eh.fit(data).recommend(members or data.users.ids, k=1)
    return decision.to_dict()["items"][0]["item"]


def likes(data):
    return int(data.likes(data.feedback.value).sum())


@pytest.mark.parametrize("name", [name for name in FILES if "rank" in name])
def test_ranks_are_refused_until_they_are_named(write, name):
    says(refusal(write(FILES[name])), "`ranks=True`")
    data = read(write(FILES[name]), ranks=True)
    assert (winner(data), data.scale) == ("Lakeside", Scale(1, len(data.items)))


def test_what_a_voter_leaves_out_comes_last(write):
    data = read(write(FILES["partial ranks"]), ranks=True)
    assert [value for user, _, value in rows(data) if user == "ivo"] == [1, 3, 4, 1]
    assert "rex" not in {user for user, _, _ in rows(data)}
    in_rows = read(write(FILES["a rank column"]), ranks=True)
    assert rows(in_rows)[:3] == [("ivo", "Dunes", 2), ("ivo", "Lakeside", 3), ("ivo", "Pier", 1)]


def test_top_lists_say_nothing_of_the_rest():
    frame = pl.DataFrame({"user": np.arange(200) // 2, "item": range(200), "rank": [1, 2] * 100})
    data = read(frame, ranks=True)
    assert (len(data.feedback), data.scale) == (200, Scale(1, 2))


def test_ranks_that_cannot_be(write):
    ballots = "Voter,A,B,C\nivo,1,2,3\nuna,{},1,2\n"
    for place in (0, 4):
        says(refusal(write(ballots.format(place)), ranks=True), "line 3", "not a place from 1 to 3")
    assert rows(read(write(ballots.format(0)), ranks=True, missing=0))[3] == ("una", "A", 1)
    says(refusal(write(FILES["ranks"]), ranks=True, scale=(1, 4)), "Leave out")
    says(refusal(write("user,item\nu,a\n"), ranks=True), "no column of ranks")
    assert winner(read(write(FILES["ranks"]), scale=(1, 4))) == "Dunes"


def test_a_test_table_is_read_with_the_same_settings(write):
    data = read(write(FILES["ranks"]), ranks=True)
    held = read_held_out(write("user,item,rank\npia,Dunes,1\n"), data)
    assert rows(held.data, held.feedback) == [("pia", "Dunes", 4)]
    data = read(write(FILES["remakes"]), missing=9)
    held = read_held_out(write("user,title,year,rating\npia,The Lantern,1978,4\npia,X,1,9\n"), data)
    assert rows(held.data, held.feedback) == [("pia", "The Lantern (1978)", 4)]


@pytest.mark.parametrize(("name", "code"), [("ninety-nine", 99), ("slip", 44), ("nine", 9)])
def test_values_far_from_the_rest_are_refused_by_line(write, name, code):
    says(refusal(write(FILES[name])), f'line 2: "{code}"', f"`missing=['{code}']`", "`scale=")
    data = read(write(FILES[name]), missing=[code])
    assert (len(data.feedback), data.scale) == (8 if name == "slip" else 7, Scale(1, 5))
    assert winner(data) == "Lakeside"
    assert len(read(write(FILES[name]), scale=(0, 100)).feedback) == 9


def test_one_slip_among_many_ratings():
    ratings = [*[1, 3, 5, 4] * 50, 6]
    says(refusal(pl.DataFrame({"user": "u", "item": range(201), "rating": ratings})), "row 201")


def test_codes_below_the_scale(write):
    says(refusal(write(FILES["zero"])), "`missing=['0']`", "`scale=")
    data = read(write(FILES["zero"]), missing=["0"])
    assert (len(data.feedback), data.scale, winner(data)) == (5, Scale(1, 10), "Salt Road")
    says(refusal(write(FILES["minus one"])), "line 2", "`missing=['-1']`")
    assert len(read(write(FILES["minus one"]), missing=[-1]).feedback) == 3


def test_a_code_in_one_column_and_in_a_frame(write):
    survey = write("Name,A,B\nivo,0,0\nuna,5,3\n")
    assert rows(read(survey, missing="a=0"))[0] == ("ivo", "B", 0)
    frame = pl.DataFrame({"user": "u", "item": ["a", "b"], "rating": [4.125, 99]})
    assert rows(read(frame, missing=99, decimal="comma")) == [("u", "a", 4.125)]


@pytest.mark.parametrize("name", ["events", "swipes"])
def test_a_dislike_is_no_like(write, name):
    data = read(write(FILES[name]))
    assert (rows(data), likes(data)) == (sorted(REACTIONS), 7)
    assert winner(data, ["ivo", "una"]) == "Fern"


def test_other_events_and_amounts_beside_likes(write):
    mixed = write(FILES["events"] + "view,ivo,Fern\n")
    says(refusal(mixed), 'line 12: "view"', "`values=", "`missing`")
    assert ("ivo", "Fern", 0.5) in rows(read(mixed, values={"view": 0.5}))
    assert len(read(mixed, missing="view").feedback) == 10
    assert read(mixed, columns={"rating": ""}).kind == "count"
    assert read(write("user,item,event\nu,a,view\nu,b,like\n")).kind == "count"
    both = write("user,item,minutes,liked\nu,a,90,no\n")
    says(refusal(both), "both amounts and likes")
    assert rows(read(both, columns={"rating": "liked"})) == [("u", "a", 0)]


def test_the_message_for_signs_names_what_works(write):
    says(refusal(write(FILES["signs"])), "`columns={'rating': 'weight'}`", "`scale='-3,3'`")
    assert winner(read(write(FILES["signs"]), columns={"rating": "weight"}, scale="-3,3")) == "Moss"


@pytest.mark.parametrize(
    ("name", "best", "ratings"),
    [
        ("ends", "Lakeside", 9),
        ("labels", "Lakeside", 4),
        ("yes and no", "Lakeside", 6),
        ("ticks", "Wed 4", 9),
    ],
)
def test_answers_in_known_words(write, name, best, ratings):
    data = read(write(FILES[name]))
    assert (winner(data), len(data.feedback)) == (best, ratings)


def test_other_words_need_values(write):
    says(refusal(write(FILES["words"])), "`values=")
    data = read(write(FILES["words"]), values={"Love": 5, "Meh": 3, "Hate": "1"})
    assert [value for _, _, value in rows(data)] == [3, 5, 1, 5]
    says(refusal(write(FILES["words"]), values={"Love": "much"}), "needs a number")
    poll = write("Name,A,B,C\nivo,Yes,No,Perhaps\nuna,Yes,Yes,Perhaps\n")
    says(refusal(poll), 'line 2: "Perhaps"', "`values=")
    assert rows(read(poll, values={"perhaps": 0.25}))[2] == ("ivo", "C", 0.25)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("Name,A,B,C\nivo,top,2,3\nuna,top,3,2\npia,4,2,3\n", "top"),
        ("Name,Rate [A],Rate [B],Rate [C]\nivo,top,2,3\nuna,top,3,2\n", "top"),
        ("Name,A,B\nivo,5,x\nuna,4,3\n", "x"),
        ("Name,A,B\nivo,✓,x\nuna,x,✓\n", "x"),
        ("Name,A,B\nivo,yes,5\nuna,no,no\npia,no,no\n", "5"),
        ("user,item,rating\nu,a,4\nu,b,no\n", "no"),
    ],
)
def test_an_odd_answer_is_neither_guessed_nor_dropped(write, text, cell):
    says(refusal(write(text)), f'"{cell}" in the column')


def test_crosses_alone_are_ticks_and_a_blank_beside_a_no_is_no_answer(write):
    assert [row[2] for row in rows(read(write("Name,A,B\nivo,x,\nuna,X,x\n")))] == [1, 0, 1, 1]
    assert [row[2] for row in rows(read(write("Name,A,B\nivo,yes,\nuna,no,maybe\n")))] == [
        1,
        0,
        0.5,
    ]


@pytest.mark.parametrize(("low", "high"), [(1, 7), (0, 2), (1, 3), (1, 4), (1, 6)])
def test_a_short_scale_is_not_stretched(write, low, high):
    data = read(
        write(f"Name,Moss,Fern\nivo,{high},{low}\nuna,{high},{low}\npia,{high},{low + 1}\n")
    )
    assert (data.scale, likes(data)) == (Scale(low, high), 3)


@pytest.mark.parametrize("ratings", [(2, 3), (3, 3), (0.5, 2.5), (12, 18), (6, 7), (30, 70)])
def test_a_guessed_scale_leaves_a_like(ratings):
    assert likes(read(pl.DataFrame({"user": ["u", "v"], "item": "a", "rating": ratings})))


def test_remakes_stay_apart(write):
    choices = write("members,title,year\nivo|una,The Lantern,2021\n", "choices.csv")
    data = read(write(FILES["remakes"]), choices=choices)
    assert data.items.ids == ("Salt Road", "The Lantern (1978)", "The Lantern (2021)")
    assert (len(data.feedback), winner(data)) == (6, "The Lantern (1978)")
    assert len(read(write(FILES["remakes"]), layout="rows").items) == 2
    watched = write("user,title,year,plays\nu,Up,2024,1\nu,Up,2025,2\nv,Up,2026,1\n")
    assert read(watched).items.ids == ("Up",)


def test_remakes_stay_apart_in_a_sheet_with_a_row_for_each_film(write):
    sheet = write("Film,Year,Runtime,ivo,una\nFen,1984,137,2,3\nFen,2021,155,5,4\nUp,2009,96,4,\n")
    films = write("title,year,genre\nFen,1984,Drama\nFen,2021,Action\n", "items.csv")
    data = read(sheet, items=Source(films, {"item": "title"}))
    assert data.items.ids == ("Fen (1984)", "Fen (2021)", "Up")
    assert rows(data)[:3] == [("ivo", "Fen (1984)", 2), ("ivo", "Fen (2021)", 5), ("ivo", "Up", 4)]
    assert data.item_attributes["genre"][1] == ["Action"]


@pytest.mark.parametrize("name", ["recbole", "spaces", "books"])
def test_other_spellings_of_rows(write, name):
    assert rows(read(write(FILES[name]))) == [("1", "10", 4), ("1", "11", 1), ("2", "10", 5)]


@pytest.mark.parametrize(
    "name", ["qualtrics", "surveymonkey", "secret", "anonymous form", "zone name"]
)
def test_what_survey_tools_write(write, name):
    expected = [
        ("1", "Harbour", 2),
        ("1", "Lakeside", 5),
        ("2", "Harbour", 3),
        ("2", "Lakeside", 4),
    ]
    assert rows(read(write(FILES[name]))) == expected


def test_a_layout_ends_the_guessing(write):
    numbered = write("Teilnehmer,A,B\n1,5,2\n2,4,2\n3,5,5\n")
    says(refusal(numbered), "`layout='survey'`", "`columns=")
    assert len(read(numbered, layout="survey").items) == 3
    assert len(read(numbered, columns={"user": "Teilnehmer"}).items) == 2
    films = write("Name,Title,Score\nivo,5,2\nuna,4,2\n")
    assert read(films).items.ids == ("4", "5")
    assert read(films, layout="survey").items.ids == ("Score", "Title")
    says(refusal(write(FILES["ends"]), layout="rows"), "no item column")
    says(refusal(write(FILES["words"]), layout="survey"), "no column of answers")


@pytest.mark.parametrize("header", ["score", "prediction"])
def test_a_models_scores_are_no_ratings(write, header):
    scores = write(f"user,item,{header}\nu,a,0.91\nu,b,0.37\nv,a,0.62\n")
    says(refusal(scores), "`scores`", "`scale=" if header == "score" else "`columns=")
    assert len(read(scores, scale=(0, 1), columns={"rating": header}).feedback) == 3
    assert len(read(write("user,item,score\nu,a,7.3\nu,b,8.5\n")).feedback) == 2


def test_the_settings_are_the_same_in_a_dataset_toml(write):
    path = write("Name,A,B,C\nivo,first,2,-\nuna,2,skip,first\n", "d/poll.csv")
    write(
        'layout = "survey"\nranks = true\nmissing = ["skip"]\nvalues.first = 1\n', "d/dataset.toml"
    )
    told = read(path, layout="survey", ranks=True, missing="skip", values={"first": 1})
    assert everything(read(path.parent)) == everything(told)
    assert [value for _, _, value in rows(told)] == [3, 2, 1, 2, 1, 3]


def test_ratings_under_a_strange_header_do_not_pass_for_likes(write, base_csv):
    log = write("user,item,Bewertung\nu,a,5\nu,b,1\n")
    says(refusal(log), "`columns={'rating': 'Bewertung'}`", "`columns={'rating': ''}`")
    assert likes(read(log, columns={"rating": "Bewertung"})) == 1
    for told in ({"columns": {"rating": ""}}, {"layout": "rows"}, {"context": "Bewertung"}):
        assert read(log, **told).kind == "count"
    together = write("members,item,Note\n1|2,a,1\n1|2,b,5\n")
    says(refusal(base_csv, choices=together), "{'choices.rating': 'Note'}")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("qualtrics", "\n", "\n\n"),
        ("qualtrics", "RecordedDate,", "RECORDED DATE,"),
        ("qualtrics", " - ", " \u2013 "),
        ("events", "\nlike,ivo", "\nLike.,ivo"),
        ("ticks", "ivo,OK", "ivo,\uff2f\uff2b"),
        ("secret", "Lakeside,Harbour\n5,2\n4,3", "Voter,Lakeside,Harbour\n,5,2\n,4,3"),
        ("secret", "Harbour\n5,2\n4,3", "Harbour,Remarks\n5,2,calm\n4,3,near"),
        ("yes and no", "Dunes\nivo,Yes,No,Yes", "Dunes,Remarks\nivo,Yes,No,Yes,late"),
    ],
)
def test_small_differences_change_nothing(write, name, old, new):
    assert old in FILES[name]
    changed = read(write(FILES[name].replace(old, new)))
    assert everything(changed) == everything(read(write(FILES[name])))


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("user,item,rating\nu,a,1\nu,b,2\nv,a,5\nw,b,4\n", (1, 5)),
        ("Name,A,B,C\nu,0,5,4\nv,5,0,3\nw,0,4,5\n", (0, 5)),
        ("Name,A,B,C\nu,10,4,3\nv,5,2,5\nw,4,10,1\n", (1, 10)),
        ("Name,A,B,C\nu,8,4,3\nv,5,2,5\nw,4,8,1\n", (1, 10)),
        ("Name,A,B,C\nu,9,4,7\nv,5,2,9\nw,6,8,1\n", (1, 10)),
        ("Name,A,B\n" + "".join(f"u{n},9,{n + 1}\n" for n in range(8)), (1, 9)),
    ],
)
def test_what_chance_leaves_in_a_few_ratings_is_no_code_and_no_short_scale(write, text, scale):
    assert read(write(text)).scale == Scale(*scale)


def test_zeros_for_what_is_not_ranked(write):
    ballots = write("Name,A,B,C,D,E\nivo,1,2,3,0,0\nuna,1,0,0,2,3\npia,2,1,0,0,3\n")
    says(refusal(ballots), "`ranks=True`")
    assert winner(read(ballots, ranks=True, missing=0)) == "A"


@pytest.mark.parametrize(("good", "bad"), [("Yes", "No"), ("right", "left"), ("love", "hate")])
def test_words_under_a_strange_header_do_not_pass_for_likes(write, good, bad):
    log = write(f"user,item,response\nu,a,{good}\nu,b,{bad}\n")
    says(refusal(log), "`columns={'rating': 'response'}`")
    data = read(log, columns={"rating": "response"}, values={good: 1, bad: 0})
    assert rows(data) == [("u", "a", 1), ("u", "b", 0)]


def test_ballots_that_name_the_options(write):
    expected = [("ivo", "Dunes", 1), ("ivo", "Lakeside", 3), ("ivo", "Pier", 2)]
    expected += [("una", "Dunes", 2), ("una", "Lakeside", 3), ("una", "Pier", 1)]
    assert rows(read(write(FILES["ranks by name"]), ranks=True)) == expected
    numbered = "Voter,Choice 2,Choice 1\nivo,Pier,Lakeside\nuna,Dunes,Lakeside\n"
    assert rows(read(write(numbered), ranks=True)) == expected
    twice = numbered.replace("Dunes", "Lakeside")
    says(refusal(write(twice), ranks=True), "line 3", "Lakeside", "twice")
    again = FILES["ranks by name"] + "2026-03-15 09:00,ivo,Pier,,,\n"
    assert [row[2] for row in rows(read(write(again), ranks=True))[:3]] == [1, 1, 3]
