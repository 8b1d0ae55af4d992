import json

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from tests.exports import files as f
from tests.exports.files import marked, values, write

FILMS = {
    1: "Lantern, The (1978)",
    2: "Lantern, The (2021)",
    3: "Route du sel, La (2010)",
    4: "Grey Mill (1999)",
    5: "Night Ferry, The (1981)",
    6: "Loud Engines (2020)",
    7: "Crêperie Zoé (2015)",
}


@pytest.fixture
def community(tmp_path):
    """In MovieLens's layout. Who likes the first Lantern likes Night Ferry; the rest, Engines."""
    tastes = [{1: 5, 3: 4, 4: 4, 5: 5, 6: 1}] * 20 + [{2: 5, 6: 5, 7: 3}] * 25
    rows = [
        f"{user},{film},{rating},{user}\n"
        for user, taste in enumerate(tastes, 1)
        for film, rating in taste.items()
    ]
    tables = {
        "ratings.csv": "userId,movieId,rating,timestamp\n" + "".join(rows),
        "movies.csv": "movieId,title,genres\n"
        + "".join(f'{n},"{t}",Drama\n' for n, t in FILMS.items()),
        "links.csv": "movieId,imdbId,tmdbId\n" + "".join(f"{n},990000{n},\n" for n in FILMS),
    }
    return write(tmp_path / "lens", tables)


@pytest.fixture
def people(tmp_path):
    return write(tmp_path / "people", f.PEOPLE)


def titles(decision):
    return [pick.title for pick in decision.items]


def test_with_a_community_people_get_films_that_none_of_them_has_seen(people, community):
    everyone = ["ivo", "una", "pia"]
    assert titles(eh.fit(eh.read(people)).recommend(everyone, seen="any")) == []
    data = eh.read(people, community=community)
    listed = titles(eh.fit(data).recommend(everyone))
    assert listed[0] == "The Night Ferry (1981)"
    assert set(listed) <= {"The Night Ferry (1981)", "Loud Engines (2020)", "Crêperie Zoé (2015)"}
    assert len(data.items) == len(FILMS)
    assert values(data) == values(eh.read(people))


def test_a_film_that_was_only_watched_is_not_offered_and_a_wish_comes_first(tmp_path, community):
    watched = f.WATCHED + "2026-01-09,The Night Ferry,1981,https://boxd.it/x7\n"
    write(tmp_path, {"ivo.zip": f.LETTERBOXD_ZIP | {"watched.csv": watched}})
    model = eh.fit(eh.read(tmp_path / "ivo.zip", community=community))
    model.save(tmp_path / "model")
    for each in (model, eh.load(tmp_path / "model")):
        listed = titles(each.recommend(["ivo"], k=9))
        assert listed[0] == "Crêperie Zoé (2015)"
        assert not {"The Night Ferry (1981)", "Grey Mill (1999)"} & set(listed)


def test_the_communitys_people_are_never_members(cli, people, community):
    data = eh.read(people, community=community)
    assert list(data.members) == ["ivo", "pia", "una"]
    model = eh.fit(data)
    for name in ("1", data.users[0], "community 01"):
        with pytest.raises(eh.InputError) as refusal:
            model.recommend(["ivo", name])
        assert "Did you mean" not in str(refusal.value)
    assert json.loads(cli("check", people, "--community", community, "--json")[1])["users"] == 3


def test_a_member_may_have_the_id_of_someone_in_the_community(community):
    own = pl.DataFrame({"user": ["1"], "item": ["The Lantern (2021)"], "rating": [2]})
    data = eh.read(own, scale=(1, 5), community=community)
    assert values(data) == {("1", "The Lantern (2021)"): 2}
    assert len(data.items) == len(FILMS)


def test_items_without_titles_are_matched_by_id(community):
    own = pl.DataFrame({"user": ["bo", "bo"], "item": [5, 99], "rating": [5, 1]})
    data = eh.read(own, community=community)
    assert values(data) == {("bo", "The Night Ferry (1981)"): 5, ("bo", "99"): 1}


def test_equal_ids_with_other_titles_are_other_items(community):
    own = pl.DataFrame({"user": ["bo", "bo"], "item": [1, 2], "rating": [5, 1]})
    items = pl.DataFrame({"item": [1, 2], "title": ["Grey Mill", "Fen"], "year": [1999, 2001]})
    data = eh.read(own, items=items, community=community)
    assert values(data) == {("bo", "Grey Mill"): 5, ("bo", "Fen"): 1}
    assert len(data.items) == len(FILMS) + 1
    fans = np.bincount(data.feedback.item)
    assert [fans[data.find_item(t)] for t in ("1", "2", "The Lantern (1978)")] == [21, 1, 20]


def test_the_communitys_ratings_are_put_on_the_own_scale(people, community):
    data = eh.read(people, community=community)
    theirs = data.feedback.value[~data.is_member[data.feedback.user]]
    assert set(theirs) == {1, 5.5, 7.75, 10}


def test_beside_viewings_only_the_communitys_likes_count(tmp_path, community):
    log = f.NETFLIX.replace("The Lantern", "Grey Mill")
    data = eh.read(write(tmp_path, {"log.csv": log}) / "log.csv", community=community)
    theirs = data.feedback.value[~data.is_member[data.feedback.user]]
    assert (data.kind, set(theirs), len(theirs)) == ("amount", {50}, 20 * 4 + 25 * 2)
    assert "Grey Mill" not in titles(eh.fit(data).recommend(["ivo", "una"], k=9))


def test_two_own_items_that_are_one_there_are_both_seen():
    own = pl.DataFrame({"user": ["bo", "cy"], "item": ["Fen (1990)", "Le marais (1990)"]})
    other = pl.DataFrame({"user": ["x"], "item": ["Fen (Marais, Le) (1990)"]})
    data = eh.read(own, community=other)
    assert titles(eh.fit(data).recommend(["cy"])) == []
    assert len(marked(data, data.seen)) == 2


def test_a_film_that_the_community_lists_twice_is_unmatched_but_not_offered_as_new():
    own = pl.DataFrame({"user": ["bo"], "item": ["The Fen (1990)"]})
    films = ["Fen, The (1990)", "Fen, The (Marais, Le) (1990)", "Fen, The (2020)"]
    data = eh.read(own, community=pl.DataFrame({"user": "x", "item": films}))
    assert len(data.items) == 4
    assert [pick.item for pick in eh.fit(data).recommend(["bo"]).items] == films[2:]


def test_a_title_is_found_however_it_is_typed_and_shown_naturally(community):
    model = eh.fit(eh.read(community))
    guest = {"zed": {"The Lantern (1978)": 5, "la route du sel": 4}}
    only = ["The Night Ferry (1981)", "creperie zoe", "Grey Mill"]
    decision = model.recommend([], guests=guest, only=only, veto=["grey mill (1999)"])
    assert titles(decision)[0] == "The Night Ferry (1981)"
    assert "Grey Mill (1999)" not in titles(decision)
    assert "The Lantern (2021)" in str(decision.why_not("Lantern (2021)"))


def test_movielens_small_gives_a_household_films_that_are_new_to_it(real, tmp_path):
    ratings = "Title,Year,Rating\nThe Matrix,1999,5\nAmélie,2001,4\nSe7en,1995,5\nAlien,1979,1\n"
    path = write(tmp_path, {"bo.csv": ratings}) / "bo.csv"
    data = eh.read(path, community=real("ml-latest-small"))
    assert len(data.items) == 9_742
    listed = titles(eh.fit(data).recommend(["bo"], k=20))
    assert len(listed) == 20
    assert not any(name in title for title in listed for name in ("The Matrix (", "Se7en"))
