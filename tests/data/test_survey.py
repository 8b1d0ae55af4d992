import pandas as pd
import pytest

from evenhand.core.feedback import Scale
from evenhand.data.reader import read
from tests.data.plain import refusal, rows, says, situations

RATINGS = [("Ana", "Pizza", 5), ("Ana", "Sushi", 3.5), ("Bo", "Pizza", 3)]
FORMS = {
    "plain": "Name,Pizza,Sushi\nAna,5,3.5\nBo,3,\n",
    "blank corner": "Dinner poll\n\n;Pizza;Sushi\nAna;5;3,5\nBo;3;-\nAverage;4;3,5\n",
    "two rows of totals": "Name,Pizza,Sushi\nAna,5,3.5\nBo,3,\nAverage,4,3.5\nTotal,8,3.5\n",
    "totals beside": "Name,Pizza,Sushi,Total points,Average rating\nAna,5,3.5,8.5,4\nBo,3,,3,3\n",
    "ranks under totals": "#,Name,Pizza,Sushi\n1,Ana,5,3.5\n2,Bo,3,\n,Total,8,3.5\n,Rank,1,2\n",
    "any corner": "Friend,Pizza,Sushi\nAna,5,3.5\nBo,3,n/a\n",
    "items down": "Restaurant,Ana,Bo\nPizza,5,3\nSushi,3.5,\n",
    "online form": "Timestamp,Email,What is your name?,Age,Rate [Pizza],Rate [Sushi],Comments\n"
    "3/4/2026 10:00:00,a@example.org,Ana,31,5,3.5,Yum\n3/4/2026 11:00:00,b@example.org,Bo,40,3,,\n",
    "other questions": "Name,Rate [Pizza],Rate [Sushi],How hungry are you?,Budget,Allergies?\n"
    "Ana,5,3.5,2,20,\nBo,3,,4,35,\n",
    "no grid": "Name,Pizza,Sushi,What is your age?,Avg,Any allergies?\n"
    "Ana,5,3.5,31,4.25,\nBo,3,,40,3,\n",
    "a grid called rating": "Name,Rating [Pizza],Rating [Sushi]\nAna,5,3.5\nBo,3,\n",
    "a quiz": "Score,Name,Pizza,Sushi\n0 / 0,Ana,5,3.5\n0 / 0,Bo,3,\n",
    "anonymous form": "ID,Email,Name,Last modified time,Your name,Pizza,Sushi\n"
    "1,anonymous,,,Ana,5,3.5\n2,anonymous,,,Bo,3,\n",
    "numbered rows": "#,Name,Pizza,Sushi\n1,Ana,5,3.5\n2,Bo,3,\n",
    "an index": "Unnamed: 0,Name,Pizza,Sushi\n0,Ana,5,3.5\n1,Bo,3,\n",
    "a note under the sum": "Name,Pizza,Sushi\nAna,5,3.5\nBo,3,\nSum,8,3.5\n\n5 = love it,,\n",
    "answered twice": "Timestamp,Name,Pizza,Sushi\n2026-03-04 10:00,Ana,1,1\n"
    "2026-03-04 11:00,Bo,3,\n2026-03-05 10:00,Ana,5,3.5\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_blank_is_no_rating_and_three_is_not_the_worst(write, form):
    data = read(write(FORMS[form]))
    assert (rows(data), data.scale) == (RATINGS, Scale(1, 5))
    says(data.notices, "read as a survey")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Name,Pizza,Sushi,Budget\nAna,5,3,20\nBo,3,,35\n", '"Budget" are on a scale of their own'),
        ("Name,Rank [Pizza],Rank [Sushi],Rank [Thai]\nAna,1,2,3\nBo,1,,2\n", "look like ranks"),
        ("Name,Rank [Pizza],Rank [Sushi],Rank [Thai]\nAna,1,1,3\nBo,3,1,2\n", "look like ranks"),
        ("Name,A,B,C\nAna,1,2,3\nTotal,1,2,3\nMax,1,2,3\n", '"Total" may hold totals'),
        ("Name,A,B,C\nAna,1,2,3\nBo,2,1,1\nCy,1,4,5\nSumme,4,7,9\n", '"Summe" holds the sums'),
    ],
)
def test_numbers_that_may_not_be_ratings_need_a_scale(write, text, why):
    says(refusal(write(text)), why, "`scale=")
    assert len(read(write(text), scale=(0, 100)).items) == 3


def test_a_frame_indexed_by_person():
    frame = pd.DataFrame({"Pizza": [5, 3], "Sushi": [3.5, None]}, index=["Ana", "Bo"])
    assert rows(read(frame)) == RATINGS


def test_unanswered_rows_and_columns_are_known(write):
    data = read(write("user,10,20,30\n1,5,4,\n2,,,\n"))
    assert (data.users.ids, data.items.ids) == (("1", "2"), ("10", "20", "30"))


def test_a_row_for_each_context(write):
    data = read(write("Name,meal,Pizza,Sushi\nAna,lunch,1,\nAna,dinner,5,\n"), context=["meal"])
    assert situations(data) == [{"meal": "dinner"}, {"meal": "lunch"}]


def test_a_slip_is_refused_with_its_line(write):
    says(refusal(write("Name,Pizza,Sushi\nAna,5,3\nBo,five,4\n")), 'line 3: "five"', '"Pizza"')
    says(refusal(write("Name,Pizza,Pizza\nAna,5,3\n")), "two columns")


@pytest.mark.parametrize(
    "text",
    [
        "user,Artikel,Note\nu,1,5\nu,2,4\nu,3,4\nv,1,3\n",
        "user,Artikel,Note\nu,4711,5\nv,4712,4\n",
        "user,Artikel,rating\nu,1,5\nv,2,4\n",
        "ana,1,5\nbo,2,4\ncy,2,4\n",
    ],
)
def test_a_long_table_with_strange_headers_is_no_survey(write, text):
    says(refusal(write(text)), "`columns=")


def test_an_item_may_be_called_like_an_item_column(write):
    data = read(write("Name,Film,Walk\nAna,5,3\nBo,4,2\n"))
    assert data.items.ids == ("Film", "Walk")
    films = read(write("Name,No,Time,Dune [1984],Dune [2021]\nAna,5,3,1,4\nBo,4,2,2,5\n"))
    assert films.items.ids == ("Dune [1984]", "Dune [2021]", "No", "Time")
    parts = read(write("Name,Up,Dune [Part One],Dune [Part Two]\nAna,5,3,1\nBo,4,2,2\n"))
    assert len(parts.items) == 3
    assert read(write("Name,Film,Seat\nAna,Up,31\nBo,It,22\n")).items.ids == ("It", "Up")


def test_a_column_of_means_in_another_language_is_no_item(write):
    text = "Name,A,B,C,{}\nAna,1,2,3,2\nBo,2,1,1,1.3\nCy,,4,5,{}\n"
    says(refusal(write(text.format("Media", 4.5))), '"Media" holds the sums or the means')
    assert "D" in read(write(text.format("D", 4))).items


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("Song,Ana,Bo\nHello,4,3\nMean (Live),5,2\n", ("Hello", "Mean (Live)")),
        ("item,user,rating\nUp,ana,4\nMean,ana,5\n", ("Mean", "Up")),
        ("Name,Max,B,Avg,Min\nAna,5,1,3,1\nBo,4,3,3.5,3\n", ("B", "Max")),
        ("note,item,user,rating\nx,Up,bo,4\n,Total,ana,5\n", ("Total", "Up")),
        ("Name,Rank 1 to 5 [A],Rank 1 to 5 [B]\nAna,5,5\nBo,4,3\n", ("A", "B")),
        ("Name,Rate [Part 1],Rate [Part 2],Hunger\nAna,5,5,1\nBo,4,3,2\n", ("Part 1", "Part 2")),
    ],
)
def test_what_only_resembles_totals_ranks_or_titles_is_read(write, text, items):
    assert read(write(text)).items.ids == items
