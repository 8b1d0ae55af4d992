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
    "any corner": "Friend,Pizza,Sushi\nAna,5,3.5\nBo,3,n/a\n",
    "items down": "Restaurant,Ana,Bo\nPizza,5,3\nSushi,3.5,\n",
    "online form": "Timestamp,Email,What is your name?,Age,Rate [Pizza],Rate [Sushi],Comments\n"
    "3/4/2026 10:00:00,a@example.org,Ana,31,5,3.5,Yum\n3/4/2026 11:00:00,b@example.org,Bo,40,3,,\n",
    "answered twice": "Timestamp,Name,Pizza,Sushi\n2026-03-04 10:00,Ana,1,1\n"
    "2026-03-04 11:00,Bo,3,\n2026-03-05 10:00,Ana,5,3.5\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_blank_is_no_rating_and_three_is_not_the_worst(write, form):
    data = read(write(FORMS[form]))
    assert (rows(data), data.scale) == (RATINGS, Scale(1, 5))
    says(data.notices, "read as a survey")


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
    says(refusal(write(text)), "--column")


def test_an_item_may_be_called_like_an_item_column(write):
    data = read(write("Name,Film,Walk\nAna,5,3\nBo,4,2\n"))
    assert data.items.ids == ("Film", "Walk")
    assert read(write("Name,Film,Seat\nAna,Up,3\nBo,It,2\n")).items.ids == ("It", "Up")
