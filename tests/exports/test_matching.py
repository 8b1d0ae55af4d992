import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.core.matching import UNMATCHED, TitleIndex
from evenhand.core.titles import natural
from studies import titles as study


def match(asked, *known, keys=(), known_keys=()):
    """The title that is matched, or the list of those in doubt, or None."""
    rows, doubts = TitleIndex(known, known_keys).match(TitleIndex([asked], [keys]))
    doubted = [known[row] for row in doubts.get(0, ())]
    return doubted or None if rows[0] == UNMATCHED else known[rows[0]]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Lantern, The (1978)", "The Lantern (1978)"),
        ("Lantern, The", "The Lantern"),
        ("Mill, The: Grey Water (2005)", "The Mill: Grey Water (2005)"),
        ("Road, A (a.k.a. Route du sel, La) (2010)", "A Road (a.k.a. La Route du sel) (2010)"),
        ("Well, The (Ombre, L') (1960)", "The Well (L'Ombre) (1960)"),
        ("Salt, the Sea and Me, The (1999)", "The Salt, the Sea and Me (1999)"),
        ("Die, Darling, Die (1973)", "Die, Darling, Die (1973)"),
        ("Row 3, A", "Row 3, A"),
    ],
)
def test_a_title_is_shown_the_natural_way_round(written, shown):
    assert natural(written) == shown


@pytest.mark.parametrize(
    ("asked", "known"),
    [
        ("The Lantern (1978)", "Lantern, The (1978)"),
        ("Lantern (1978)", "The Lantern (1978)"),
        ("Creperie Zoe (2015)", "CRÊPERIE ZOÉ (2015)"),
        ("Ivo\u2019s Well-Spring (2001)", "Ivos Wellspring (2001)"),
        ("Salt & Sand (2001)", "Salt and Sand (2001)"),
        ("La route du sel (2010)", "Salt Road (Route du sel, La) (2010)"),
        ("Se7en Wells (1995)", "Seven Wells (a.k.a. Se7en Wells) (1995)"),
        ("Grey Mill II (2003)", "Grey Mill 2 (2003)"),
        ("Fen (1977)", "Fen: The Drowned Land (1977)"),
        ("Far Reach: The Wrath of Tides (1982)", "Far Reach II: The Wrath of Tides (1982)"),
        ("Salt Road (2011)", "Salt Road (2010)"),
        ("Salt Road", "Salt Road (2010)"),
        ("Tin Moon (2020)", "Tin Moon (2020\u20132023)"),
        ("灯籠 (1978)", "灯籠 (1978)"),
        ("!!! (2001)", "!!! (2001)"),
    ],
)
def test_one_item_is_found_under_another_spelling(asked, known):
    assert match(asked, "Another Film (1978)", known) == known
    assert match(known, asked, "Another Film (1978)") == asked


@pytest.mark.parametrize(
    ("asked", "known"),
    [
        ("The Lantern (2021)", "The Lantern (1978)"),
        ("The Long Grey Mill 2 (2003)", "The Long Grey Mill (2003)"),
        ("The Long Grey Mill: Part I (2003)", "The Long Grey Mill: Part II (2003)"),
        ("Tides (1986)", "Tide (1986)"),
        ("The Bureau (U.S.)", "The Bureau (U.K.)"),
        ("Fen (Director's Cut) (1999)", "Mill (Director's Cut) (1999)"),
        ("C#", "C"),
        ("灯籠 (1978)", "水車 (1978)"),
    ],
)
def test_remakes_sequels_and_lookalikes_stay_apart(asked, known):
    assert match(asked, known) is None


@pytest.mark.parametrize(
    ("asked", "known"),
    [
        ("The Lantern", ["The Lantern (1978)", "The Lantern (2021)"]),
        ("Fen (2005)", ["Fen (2005)", "Fen (2005)"]),
        ("Thirst (2009)", ["Thirst (2008)"]),
        ("The Night Squad", ["Night Squad (2016)"]),
        ("Fen (2005)", ["Fen: One (2005)", "Fen: Two (2005)"]),
    ],
)
def test_a_doubt_is_no_match(asked, known):
    assert match(asked, *known) == known


def test_an_id_goes_before_titles():
    known, ids = ["Fen (2005)", "Le marais (2004)"], [["imdb:tt1"], ["imdb:tt2"]]
    assert match("Fen (2005)", *known, keys=["imdb:tt2"], known_keys=ids) == known[1]
    assert match("Fen (2005)", *known, keys=["imdb:tt3"], known_keys=ids) == [known[0]]
    assert match("Marsh (2004)", *known, keys=["title:Le Marais"], known_keys=ids) == known[1]


def test_a_series_is_not_the_film_that_it_is_named_after():
    series = ["kind:series"]
    assert match("Salt Road", "Salt Road (2010)", keys=series) == ["Salt Road (2010)"]
    assert (
        match("Tin Moon", "Tin Moon (2020)", keys=series, known_keys=[series]) == "Tin Moon (2020)"
    )


def test_a_weaker_claim_to_an_item_gives_way():
    asked = TitleIndex(["Salt Road (2010)", "Salt Road (2011)", "Salt Road: Making It (2010)"])
    assert TitleIndex(["Salt Road (2010)"]).match(asked).rows.tolist() == [0, UNMATCHED, UNMATCHED]


def test_a_typed_title_needs_no_article_and_no_year_but_is_never_guessed():
    index = TitleIndex(["Lantern, The (1978)", "Lantern, The (2021)", "Salt Road, A (2010)", None])
    typed = ["the lantern (1978)", "Lantern (2021)", "salt road"]
    assert [index.find(title) for title in typed] == [0, 1, 2]
    assert {index.find(t) for t in ("The Lantern", "Salt Road (2011)", "Salt", "", "\ud800")} == {
        -1
    }


TITLES = st.lists(st.text("ab2 (),:'é", max_size=8) | st.just("A b, The (1999)"), max_size=5)


@given(TITLES, TITLES)
def test_the_order_of_a_catalogue_changes_no_match(asked, known):
    def found(titles):
        return [
            row >= 0 and titles[row] for row in TitleIndex(titles).match(TitleIndex(asked)).rows
        ]

    assert found(known) == found(known[::-1])


def test_movietweetings_films_are_found_in_movielens(real):
    real("movietweetings"), real("ml-latest-small")
    found, wrong = study.shares(list(study.outcomes()))
    assert found >= 0.98
    assert wrong < 0.003
