"""A person's upload, over HTTP and on the page."""

import pytest
from playwright.sync_api import expect

from evenhand.data.exports.upload import MOST_BYTES
from evenhand.recommender.live import LiveModel
from evenhand.service.access import Access
from tests.exports import files as f
from tests.service.clients import TOKEN, bearer, serving
from tests.service.pages import browser, check_screen, press, visit  # noqa: F401

TITLES = ["Lantern, The (1978)", "Lantern, The (2021)", "Grey Mill (1999)", "Crêperie Zoé (2015)"]
FILMS = {str(n): {"title": title} for n, title in enumerate([*TITLES, "Fen (1990)"], 1)}


@pytest.fixture
def live(tmp_path):
    with LiveModel(None, tmp_path / "ledger.db") as model:
        model.current.put_items(FILMS)
        model.current.put_person("ivo")
        yield model


def upload(client, content, user="ivo", key=TOKEN, **query):
    headers = bearer(key) | {"Content-Type": "application/octet-stream"}
    return client.post(f"/v1/users/{user}/imports", params=query, content=content, headers=headers)


@pytest.fixture
def client(live):
    return serving(live, Access(token=TOKEN))


def test_an_upload_counts_at_once_and_only_once(client, live):
    key, archive = live.current.add_key("ivo"), f.zipped(f.LETTERBOXD_ZIP)
    reply = upload(client, archive, key=key, name="export.zip").json()
    counts = [reply[name] for name in ("rated", "seen", "wishes", "new_entries", "unmatched")]
    assert counts == [2, 1, 1, 4, ["Salt Road (2010)"]]
    assert [pick.item for pick in live.current.recommend(["ivo"], seen="any").items] == ["4", "5"]
    assert {row["item"]: row["value"] for row in live.current.ratings("ivo")}["1"] == 5
    assert upload(client, archive, key=key).json()["new_entries"] == 0


def test_only_the_operator_adds_the_titles_that_the_catalogue_lacks(client, live):
    key = live.current.add_key("ivo")
    assert upload(client, f.IMDB, key=key, add_items=True).status_code == 403
    assert upload(client, f.IMDB, user="una", key=key).status_code == 403
    reply = upload(client, f.IMDB, add_items=True).json()
    assert (reply["rated"], reply["added_items"], reply["unmatched"]) == (2, 1, [])
    assert "Drama" in live.current.item("Salt Road (2010)")["attributes"]["genres"]
    again = upload(client, f.IMDB, add_items=True).json()
    assert (again["rated"], again["added_items"], again["new_entries"]) == (2, 0, 0)


def test_a_viewing_history_never_replaces_a_rating(client, live):
    live.current.rate("ivo", {"3": 1})
    reply = upload(client, "Title,Date\nGrey Mill,3/2/26\nFen,3/4/26\n").json()
    assert (reply["rated"], reply["seen_as_liked"], reply["new_entries"]) == (2, True, 1)
    assert {row["item"]: row["value"] for row in live.current.ratings("ivo")} == {"3": 1, "5": 4}


def test_an_empty_service_can_start_from_an_upload(tmp_path):
    with LiveModel(None, tmp_path / "empty.db") as live:
        assert upload(serving(live), f.TRAKT).json()["unmatched_count"] == 2
        assert upload(serving(live), f.TRAKT, add_items=True).json()["rated"] == 2


def test_a_bad_upload_is_refused_and_leaves_nothing(client, live):
    bad = upload(client, f.LETTERBOXD.replace(",4\n", ",40\n"), name="r.csv", add_items=True)
    assert (bad.status_code, bad.json()["detail"][:14]) == (422, "r.csv, line 4:")
    assert upload(client, f.NETFLIX, user="zed").json()["field"] == "profile"
    assert upload(client, b"0" * (MOST_BYTES + 1)).status_code == 413
    assert (live.current.ratings("ivo"), len(live.current.data.items)) == ([], len(FILMS))


@pytest.mark.slow
def test_on_the_page_a_person_names_their_profile_and_adds_what_is_missing(visit, live):  # noqa: F811
    live.current.put_person("zed")
    page = visit(live)
    press(page, "Add zed", "zed: ratings and limits")
    page.get_by_text("Bring your history").click()
    log = f.NETFLIX.replace("Tin Moon", "<b>Tin Moon</b>").encode()
    file = {"name": "ViewingActivity.csv", "mimeType": "text/csv", "buffer": log}
    page.get_by_label("Your export").set_input_files(file)
    page.get_by_label("Your profile").fill("ivo")
    check_screen(page)
    page.keyboard.press("Enter")
    page.get_by_text("1 title left out as doubtful").click()
    page.get_by_text("1 title not among the options").click()
    expect(page.get_by_text("<b>Tin Moon</b>")).to_be_visible()
    check_screen(page)
    press(page, "Add it to the options")
    expect(page.get_by_text("Found 1 seen, and taken as liked. Added 1 option.")).to_be_visible()
    assert [row["item"] for row in live.current.ratings("zed")] == ["<b>Tin Moon</b>"]
