import json
from datetime import UTC, datetime

import pytest

import evenhand as eh
from tests.exports import files as f
from tests.exports.files import attributes, marked, values, write

LANTERN, REMAKE, SALT, MILL = (
    "The Lantern (1978)",
    "The Lantern (2021)",
    "Salt Road (2010)",
    "Grey Mill (1999)",
)


@pytest.fixture
def read(tmp_path):
    def one(name, content, **options):
        return eh.read(write(tmp_path, {name: content}) / name, **options)

    return one


def test_three_peoples_exports_are_one_data_set_with_each_top_rating_at_the_top(tmp_path):
    data = eh.read(write(tmp_path, f.PEOPLE))
    assert list(data.items) == [MILL, SALT, LANTERN, REMAKE]
    assert (data.scale.low, data.scale.high) == (1, 10)
    assert values(data) == {
        **{("ivo", LANTERN): 10, ("ivo", REMAKE): 3, ("ivo", SALT): 8},
        **{("una", LANTERN): 10, ("una", SALT): 3, ("pia", LANTERN): 8, ("pia", MILL): 6},
    }
    expected = {"genres": ["Drama", "Mystery"], "runtime": ["104"], "year": ["1978"]}
    assert attributes(data, LANTERN) == expected
    assert data.label(data.find_item("la route du sel")) == SALT


def test_a_given_scale_is_the_one_that_all_are_put_on(tmp_path):
    data = eh.read(write(tmp_path, f.PEOPLE), scale=(0, 9))
    assert values(data)["ivo", LANTERN] == values(data)["una", LANTERN] == 9
    assert values(data)["una", SALT] == 2


def test_a_letterboxd_zip_has_ratings_seen_films_and_wishes(read):
    data = read("letterboxd-ivo-2026-02-03-10-22-utc.zip", f.LETTERBOXD_ZIP)
    assert (data.scale.low, data.scale.high) == (0.5, 5)
    assert values(data) == {("ivo", LANTERN): 5, ("ivo", REMAKE): 1.5, ("ivo", SALT): 4}
    assert marked(data, data.seen) == {("ivo", MILL)}
    assert marked(data, data.wishes) == {("ivo", "Crêperie Zoé (2015)")}
    assert len(data.items) == 5


def test_a_diary_alone_gives_the_latest_rating_of_each_film(read):
    again = "2026-03-01,Salt Road,2010,https://boxd.it/e3,4.5,Yes,,2026-03-01\n"
    assert values(read("ivo.csv", f.DIARY + again)) == {("ivo", SALT): 4.5}


def test_two_films_of_one_name_and_year_stay_apart_by_their_uris(read):
    data = read("ivo.csv", f.LETTERBOXD + "2026-01-09,Salt Road,2010,https://boxd.it/x9,1\n")
    assert {data.feedback.value[data.feedback.item == at][0] for at in (0, 1)} == {1, 4}
    assert list(data.items)[:2] == [SALT, f"{SALT} [2]"]


def test_letterboxd_films_without_ratings_need_a_name_that_says_what_they_are(read):
    with pytest.raises(eh.InputError, match='"watched" or "watchlist" in its name'):
        read("ivo.csv", f.WATCHED)
    assert values(read("ivo-watched.csv", f.WATCHED)) == {("ivo", LANTERN): 1, ("ivo", MILL): 1}


def test_imdb_episodes_fold_into_their_series_whose_own_rating_stands(read):
    episodes = (
        "tt9900011,9,2026-02-03,Tin Moon: Chapter One: Arrival,,u,TV Episode,8,50,2020,Drama,9,,\n"
        "tt9900012,6,2026-02-04,Tin Moon: The Well,,u,tvEpisode,8,50,2021,Drama,9,,\n"
    )
    series = "tt9900010,4,2026-01-01,Tin Moon,Tin Moon,u,TV Series,8,50,2020,Drama,99,,\n"
    assert values(read("una.csv", f.IMDB + episodes))["una", "Tin Moon"] == 7.5
    data = read("una.csv", f.IMDB + episodes + series)
    assert values(data) == {("una", LANTERN): 10, ("una", SALT): 3, ("una", "Tin Moon (2020)"): 4}


def test_an_imdb_watchlist_is_wishes_but_for_what_is_rated(tmp_path):
    watchlist = (
        "Position,Const,Created,Title,Title Type,IMDb Rating,Year,Your Rating,Date Rated\n"
        "1,tt9900004,2026-01-01,Grey Mill,Movie,9.9,1999,,\n"
        "2,tt9900001,2026-01-01,La lanterna,Movie,7.1,1978,10,2026-02-01\n"
    )
    data = eh.read(write(tmp_path, {"una.csv": f.IMDB, "una watchlist.csv": watchlist}))
    assert values(data) == {("una", LANTERN): 10, ("una", SALT): 3}
    assert marked(data, data.wishes) == {("una", MILL)}


def test_a_trakt_zip_has_ratings_history_and_a_watchlist(read):
    when = "2026-01-08T20:00:00.000Z"
    episode = f.trakt_entry("Tin Moon", 2020, 10, "show", type="episode", episode={"title": "A"})
    lists = {
        "ratings-movies.json": json.loads(f.TRAKT),
        "ratings-episodes.json": [episode | {"rating": n, "rated_at": when} for n in (4, 7)],
        "watched-history-1.json": [f.trakt_entry("Salt Road", 2010, 3, watched_at=when)],
        "lists-watchlist.json": [f.trakt_entry("The Lantern", 2021, 2, listed_at=when)],
        "lists-list-7-worst.json": [f.trakt_entry("Dross", 2001, 5, listed_at=when)],
        "user-settings.json": {"user": {"ids": {"slug": "pia"}}},
        "ratings-shows.json": [],
    }
    data = read("pia.zip", {f"trakt-export/{name}": json.dumps(v) for name, v in lists.items()})
    assert values(data) == {("pia", LANTERN): 8, ("pia", MILL): 6, ("pia", "Tin Moon (2020)"): 5.5}
    assert marked(data, data.seen) == {("pia", SALT)}
    assert marked(data, data.wishes) == {("pia", REMAKE)}


def test_a_film_and_a_show_with_one_trakt_number_are_two_items(read):
    film, show = f.trakt_entry("Fen", 2001, 1, rating=9), f.trakt_entry("Tin", 2020, 1, "show")
    show["show"]["ids"]["imdb"] = None
    assert len(read("pia.json", json.dumps([film, show | {"rating": 2}])).items) == 2


def test_netflix_viewing_has_no_trailers_folds_episodes_and_is_in_utc(read):
    data = read("ViewingActivity.csv", f.NETFLIX, timezone="Asia/Tokyo")
    assert data.kind == "amount"
    assert values(data) == {
        ("ivo", "The Lantern"): 100,
        ("ivo", "Tin Moon"): 50,
        ("una", "Tin Moon"): 45,
    }
    assert len(data.items) == 2
    assert data.feedback.time.min() == datetime(2026, 3, 1, 20, tzinfo=UTC).timestamp()


def test_netflix_thumbs_are_down_up_and_two_up(read):
    data = read("Ratings.csv", f.THUMBS + "una,Salt Road,star,3,0,TV,2016-03-16 20:45:00,\n")
    assert values(data) == {
        **{("ivo", "Tin Moon"): 1, ("ivo", "The Lantern"): 4},
        **{("una", "The Lantern"): 5, ("una", "Salt Road"): 3},
    }
    assert data.likes(data.feedback.value).sum() == 2


def test_netflixs_whole_archive_joins_thumbs_viewings_and_the_list(read):
    wanted = "Profile Name,Title Name,Country,Utc Title Add Date\nuna,Grey Mill,IT,2026-01-02\n"
    inside = {"Ratings.csv": f.THUMBS, "ViewingActivity.csv": f.NETFLIX, "MyList.csv": wanted}
    archive = {f"CONTENT_INTERACTION/{name}": text for name, text in inside.items()}
    data = read("netflix-report.zip", archive | {"Cover sheet.pdf": "%PDF", "ACCOUNT/a.csv": '"'})
    assert (list(data.users), len(data.items), len(data.feedback)) == (["ivo", "una"], 3, 3)
    assert marked(data, data.seen) == {("una", "Tin Moon")}
    assert marked(data, data.wishes) == {("una", "Grey Mill")}


@pytest.mark.parametrize(
    ("written", "item"),
    [
        ("Tin Moon: Limited Series: Arrival", "Tin Moon"),
        ("Tin Moon: Stagione 2: Il pozzo", "Tin Moon"),
        ("Tin Moon: Tin Moon 2: Chapter One: Arrival", "Tin Moon"),
        ("Tin Moon: Chapter One: Arrival", "Tin Moon"),
        ("Tin Moon: Episode 4", "Tin Moon"),
        ("Tin Moon: Arrival (Episode 1)", "Tin Moon"),
        ("Far Reach: Origins: Season 3: The End: Part 2", "Far Reach: Origins"),
        ("Salt Road: Part Two", "Salt Road: Part Two"),
        ("Salt Road: Vol. 2", "Salt Road: Vol. 2"),
        ("Far Reach: Episode VIII: The Last Well", "Far Reach: Episode VIII: The Last Well"),
    ],
)
def test_netflix_episodes_fold_and_films_with_subtitles_do_not(read, written, item):
    assert list(read("ivo.csv", f'Title,Date\n"{written}",3/14/26\n').items) == [item]


def test_netflixs_short_form_is_one_person_and_asks_about_an_ambiguous_date(read):
    assert values(read("ivo.csv", f.NETFLIX_SHORT)) == {
        ("ivo", "Tin Moon"): 2,
        ("ivo", "Salt Road"): 1,
    }
    with pytest.raises(eh.InputError, match=r"ivo.csv, line 2: .*date_order"):
        read("ivo.csv", "Title,Date\nSalt Road,3/2/26\n")


def test_someone_who_rates_nothing_is_taken_to_like_what_they_watched(tmp_path):
    data = eh.read(write(tmp_path, {"una.csv": f.IMDB, "ivo.csv": f.NETFLIX_SHORT}))
    assert values(data)["ivo", SALT] == values(data)["ivo", "Tin Moon"] == 7.75
    assert any("Nothing is rated by ivo" in notice for notice in data.notices)


def test_goodreads_zero_is_unrated_and_to_read_is_a_wish(read):
    data = read("bea.csv", f.GOODREADS)
    assert values(data) == {("bea", "Fen Light (1998)"): 5}
    assert marked(data, data.seen) == {("bea", "Night Ferry (2011)")}
    assert marked(data, data.wishes) == {("bea", "The Orchard (2020)")}
    expected = {"author": ["Ada Reed"], "pages": ["310"], "year": ["1998"]}
    assert attributes(data, "Fen Light") == expected
    assert "isbn:9780000000011" in data.item_keys[data.find_item("Fen Light")]


def test_editions_are_one_book_and_another_authors_namesake_is_not(tmp_path):
    edition = f.GOODREADS.replace("\n11,", "\n21,").replace("0011", "0021")
    edition = edition.replace("12,Night Ferry,Bea Stone", "22,Night Ferry,Dov Hale")
    data = eh.read(write(tmp_path, {"bea.csv": f.GOODREADS, "cal.csv": edition}))
    assert values(data) == {("bea", "Fen Light (1998)"): 5, ("cal", "Fen Light (1998)"): 5}
    assert len(data.items) == 4


def test_boardgamegeek_zero_is_unrated_and_an_unplayed_game_is_only_listed(read):
    data = read("dov.csv", f.BOARDGAMEGEEK)
    assert values(data) == {("dov", "Quarry (2016)"): 8.5}
    assert marked(data, data.seen) == {("dov", "Lanternfish (2019)")}
    assert marked(data, data.wishes) == {("dov", "Tidal (2021)")}
    expected = {"minplayers": ["3"], "maxplayers": ["6"], "playingtime": ["90"]}
    assert attributes(data, "Old Maps") == expected


def test_jellyfins_report_has_no_header_and_counts_seconds(read):
    data = read("PlaybackReportingBackup.tsv", f.JELLYFIN)
    assert values(data) == {
        (f.IVO, "The Lantern"): 100,
        (f.IVO, "Tin Moon"): 50,
        (f.UNA, "Tin Moon"): 45,
    }
    assert len(data.items) == 2


def test_a_typed_list_is_one_person_on_a_scale_of_its_own(tmp_path):
    lists = {
        "Mary Ann.csv": "title,year,rating\nlantern,1978,5\nSalt road,2010,2\n",
        "bo.csv": 'Film,Rating\n"Lantern, The (1978)",10\nGrey Mill,4\n',
    }
    data = eh.read(write(tmp_path, lists | {"una.csv": f.IMDB}))
    assert values(data)["Mary Ann", LANTERN] == values(data)["bo", LANTERN] == 10
    assert len(data.items) == 3


def test_a_list_may_have_notes_and_another_word_for_its_ratings(tmp_path):
    lists = {
        "ivo.csv": "Title,Rating,Notes\nFen,5,cried\nMill,1,\n",
        "una.csv": "Film,Score\nFen,1\nMill,5\n",
        "pia.csv": "Title,Date,Remarks\nFen,3/14/26,twice\n",
    }
    assert values(eh.read(write(tmp_path, lists))) == {
        **{("ivo", "Fen"): 5, ("ivo", "Mill"): 1, ("una", "Fen"): 1, ("una", "Mill"): 5},
        ("pia", "Fen"): 4,
    }


@pytest.mark.parametrize("spelled", ["Movie", "film", None])
def test_a_trakt_entry_with_a_movie_is_a_film_whatever_its_type_says(read, spelled):
    entry = f.trakt_entry("Fen", 2001, 1, rating=9, type=spelled)
    assert "kind:film" in read("pia.json", json.dumps([entry])).item_keys[0]


def test_a_typed_list_takes_words_and_codes_for_no_answer_but_not_ranks(read):
    text = "Title,Rating\nFen,love\nMill,99\nWell,2\n"
    data = read("bo.csv", text, values={"love": 5}, missing=["99"])
    assert values(data) == {("bo", "Fen"): 5, ("bo", "Well"): 2}
    with pytest.raises(eh.InputError, match="not places"):
        read("bo.csv", text, ranks=True)


def test_exports_pasted_together_keep_their_people(read):
    header, *rows = f.LETTERBOXD.splitlines()
    text = f"Person,{header}\nivo,{rows[0]}\nuna,{rows[2]}\n"
    assert values(read("all.csv", text)) == {("ivo", LANTERN): 5, ("una", SALT): 4}


def test_a_column_that_could_name_people_is_not_passed_over(read):
    with pytest.raises(eh.InputError, match="user"):
        read("all.csv", "Taster,title,rating\nivo,Fen,5\nuna,Fen,1\n")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ivo.csv", f.LETTERBOXD.replace(",1.5", ",7"), 'ivo.csv, line 3: "7" .* 0.5 to 5'),
        ("ivo.zip", {"ratings.csv": f.LETTERBOXD.replace(",4\n", ",x\n")}, "ratings.csv, line 4"),
        ("ivo.csv", f.LETTERBOXD.replace("2021", "soon"), 'line 3: "soon" in the column "Year"'),
        ("ivo.csv", f.LETTERBOXD.replace("Salt", '"Salt'), "ivo.csv, line 4: a quote"),
        ("ivo.csv", f.LETTERBOXD.replace("2021", "2.021"), 'line 3: "2.021" .* not a year'),
        (
            "r.csv",
            f.THUMBS.replace("Title Name", "Name"),
            'Netflix ratings, but has no "Title Name"',
        ),
        ("una.csv", f.IMDB.replace("2026-02-02", "then"), 'una.csv, line 3: "then"'),
        ("bea.csv", f.GOODREADS.replace(",0,4.4", ",6,4.4"), "bea.csv, line 4"),
        ("r.csv", f.THUMBS.replace("0,3", "0,9"), 'line 4: "9" in the column "Thumbs Value"'),
        ("pia.json", f.TRAKT.replace('"rating": 6', '"rating": 60'), "pia.json, entry 2"),
        ("pia.json", f.TRAKT[:-5], "pia.json, line 1: this is not valid JSON"),
        ("j.tsv", f.JELLYFIN.replace("2700", "long"), "j.tsv, line 3"),
        ("ivo watchlist.csv", f.WATCHLIST, "nothing that anyone has rated or seen"),
    ],
)
def test_an_error_names_the_file_and_the_line(read, name, content, message):
    with pytest.raises(eh.InputError, match=message):
        read(name, content)


def test_a_named_layout_ends_all_guessing(read):
    assert len(read("ivo.csv", f.LETTERBOXD, layout="letterboxd").feedback) == 3
    with pytest.raises(eh.InputError, match='no imdb export, which has the columns "Const"'):
        read("ivo.csv", f.LETTERBOXD, layout="imdb")
    with pytest.raises(eh.InputError, match='Did you mean "letterboxd"'):
        read("ivo.csv", f.LETTERBOXD, layout="letterbox")
    assert "promo_clip_wide" in read("all.csv", f.NETFLIX, layout="rows").items


def test_naming_a_column_reads_the_file_as_plain_rows(read):
    columns = {"item": "Title Name", "rating": "Thumbs Value"}
    data = read("r.csv", f.THUMBS, columns=columns, scale=(1, 3))
    assert sorted(data.feedback.value) == [1, 2, 3]


def test_what_members_have_seen_is_not_offered_however_few_the_films(tmp_path, read):
    def offered(data, members):
        return {each.item for each in eh.fit(data).recommend(members).items}

    diaries = eh.read(write(tmp_path / "people", f.PEOPLE))
    assert offered(diaries, ["ivo", "una"]) == {MILL}
    assert offered(diaries, ["ivo", "una", "pia"]) == set()
    assert offered(read("ViewingActivity.csv", f.NETFLIX), ["una"]) == {"The Lantern"}


def test_an_empty_list_from_exports_points_to_a_community(tmp_path):
    model = eh.fit(eh.read(write(tmp_path / "people", f.PEOPLE)))
    assert "community" in model.recommend(["ivo", "una", "pia"]).notices[-1]


def test_games_that_people_have_played_stay_on_offer(read):
    pick = eh.fit(read("dov.csv", f.BOARDGAMEGEEK)).recommend(["dov"])
    assert "Quarry (2016)" in {each.item for each in pick.items}


def test_a_rating_that_was_cleared_in_trakt_still_tells_that_the_film_was_seen(read):
    cleared = f.trakt_entry("Salt Road", 2010, 3, rating=None, rated_at="2026-01-08T20:00:00.000Z")
    data = read("pia.json", json.dumps([*json.loads(f.TRAKT), cleared]))
    assert marked(data, data.seen) == {("pia", SALT)}


def test_jellyfins_episodes_fold_whatever_the_dash(read):
    dashed = f.JELLYFIN.replace(" - ", " \u2013 ")
    assert dashed != f.JELLYFIN
    assert values(read("a.tsv", dashed)) == values(read("b.tsv", f.JELLYFIN))


def test_a_header_in_wide_letters_is_the_same_column(read):
    wide = f.IMDB.replace("Year", "\uff39\uff45\uff41\uff52")
    assert values(read("una.csv", wide)) == {("una", LANTERN): 10, ("una", SALT): 3}
