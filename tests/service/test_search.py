import gc

import pytest

from evenhand.service import search
from evenhand.service.search import SearchIndex, kept_with

TITLES = [
    *("Zoë", "La Crêperie", "Schindler's List", "WALL·E", "Spider-Man", "Straße", "Smørrebrød"),
    *("The Godfather II", "Godfather, The", "Up in the Air", "Up", "?", "🍕 night", "千と千尋"),
]


def found(query):
    return [TITLES[place] for place in SearchIndex(TITLES).find(query)]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        *[("zoe", "Zoë"), ("ZOË", "Zoë"), ("ｚｏｅ", "Zoë"), ("creperie", "La Crêperie")],
        *[(f"schindler{mark}s list", "Schindler's List") for mark in ("", "'", "’", "´")],
        *[(query, "WALL·E") for query in ("wall-e", "wall e", "walle")],
        *[(query, "Spider-Man") for query in ("spiderman", "spider man")],
        *[("strasse", "Straße"), ("smorrebrod", "Smørrebrød"), ("?", "?")],
        *[("🍕", "🍕 night"), ("千尋", "千と千尋")],
    ],
)
def test_accents_and_punctuation_do_not_matter(query, title):
    assert found(query) == [title]


def test_the_whole_title_comes_first_then_its_start_then_its_words_in_any_order():
    assert found("up") == ["Up", "Up in the Air"]
    assert found("the godfather") == ["The Godfather II", "Godfather, The"]
    assert found("nothing") == []
    assert found(" ") == TITLES
    assert len(SearchIndex([]).find("up")) == 0


def test_an_index_goes_with_its_owner_or_when_a_part_changes():
    class Owner:
        pass

    def build(_, part):
        return [part]

    owner, part = Owner(), object()
    key, first = (id(owner), build), kept_with(owner, build, part)
    assert kept_with(owner, build, part) is first
    assert kept_with(owner, build, "another") == ["another"]
    del owner
    gc.collect()
    assert key not in search._kept
