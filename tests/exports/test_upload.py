import gzip

import pytest

import evenhand as eh
from evenhand.core.builder import DatasetBuilder
from evenhand.data.exports import upload
from evenhand.data.exports.upload import read_upload
from tests.exports import files as f

TITLES = ["Lantern, The (1978)", "Lantern, The (2021)", "Grey Mill (1999)", "Crêperie Zoé (2015)"]


def catalogue(**options):
    return DatasetBuilder(**options).add_items("1234", titles=TITLES).build()


def uploaded(name, content, person="ivo", data=None, **options):
    content = f.zipped(content) if isinstance(content, dict) else content
    content = content.encode() if isinstance(content, str) else content
    return read_upload(name, content, data or catalogue(), person, **options)


def test_an_upload_is_matched_to_the_catalogue_and_put_on_its_scale():
    history = uploaded("x.zip", f.LETTERBOXD_ZIP)
    assert [row[:2] for row in history.rows] == [
        ("1", 5),
        ("2", pytest.approx(1 + 4 / 4.5)),
        ("3", None),
    ]
    assert history.rows[0][2] == 1767571200
    assert history.wishes == ["4"]
    assert history.unmatched == {"Salt Road (2010)": {"year": ["2010"]}}


def test_unmatched_items_can_be_kept_under_their_titles():
    rows = uploaded("una.csv", f.IMDB, keep_unmatched=True).rows
    assert [item for item, *_ in rows] == ["1", "Salt Road (2010)"]


def test_a_doubtful_title_is_neither_matched_nor_kept():
    history = uploaded("h.csv", "Title,Date\nThe Lantern,3/2/26\n", keep_unmatched=True)
    assert (history.rows, history.unmatched) == ([], {})
    assert [title[-6:] for title in history.doubts[0].candidates] == ["(1978)", "(2021)"]


def test_without_ratings_in_the_data_a_like_counts_and_a_dislike_is_only_seen():
    rows = uploaded("ivo.csv", f.LETTERBOXD, data=catalogue(kind="count")).rows
    assert [row[:2] for row in rows] == [("1", 1), ("2", None)]


def test_only_the_persons_own_profile_is_read():
    def items(**options):
        return [
            item for item, *_ in uploaded("v.csv", f.NETFLIX, keep_unmatched=True, **options).rows
        ]

    text = f.NETFLIX.replace("The Lantern", "Grey Mill")
    assert [row[0] for row in uploaded("v.csv", text, "IVO").rows] == ["3"]
    assert uploaded("v.csv", text, "una").rows == []
    assert items(person="zed", profile="una") == ["Tin Moon"]
    with pytest.raises(eh.InputError, match=r'the profiles "ivo", "una".*`profile`'):
        items(person="zed")


def test_a_profile_with_no_thumbs_does_not_get_anothers():
    only_unas = "\n".join(line for line in f.THUMBS.split("\n") if not line.startswith("ivo"))
    files = {"Ratings.csv": only_unas, "ViewingActivity.csv": f.NETFLIX}
    texts = {name: text.replace("The Lantern", "Grey Mill") for name, text in files.items()}
    assert [row[:2] for row in uploaded("n.zip", texts).rows] == [("3", 4)]


def film_rows(count, titles):
    return "Title,Rating\n" + "".join(f"f{n % titles},3\n" for n in range(count))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", lambda: b"0" * (upload.MOST_BYTES + 1), "larger than 8 MiB"),
        ("a.zip", lambda: {"a.csv": b"0" * (upload.MOST_UNPACKED_BYTES + 1)}, "32 MiB"),
        ("a.zip", lambda: {f"{n}.csv": "" for n in range(upload.MOST_FILES + 1)}, "200 files"),
        ("a.csv", lambda: film_rows(upload.MOST_ROWS + 1, 5), "100,000 rows"),
        ("a.csv", lambda: film_rows(upload.MOST_ITEMS + 1, 10**6), "20,000 items"),
        ("a.csv", lambda: "a," * 4_000 + "\n" * 2_000, "5,000,000 cells"),
        ("a.csv", lambda: gzip.compress(f.IMDB.encode()), "not CSV, JSON or a ZIP"),
        ("a.csv", lambda: "user,item,rating\nbo,1,5\n", "is no export"),
        ("a.csv", lambda: "", "is no export"),
        ("a.zip", lambda: dict.fromkeys(("a.csv", "b.csv"), film_rows(2, 2)), "one at a time"),
        ("a.zip", lambda: f.PEOPLE, "the files of ivo, pia, una"),
    ],
)
def test_an_upload_past_a_limit_or_of_another_kind_is_refused(name, content, message):
    with pytest.raises(eh.InputError, match=message):
        uploaded(name, content())
