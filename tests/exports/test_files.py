import gzip
import json
import zipfile

import pytest

import evenhand as eh
from tests.exports import files as f
from tests.exports.files import values, write


def test_a_folder_a_zip_and_a_list_are_the_same_data(tmp_path):
    folder = write(tmp_path / "people", f.PEOPLE)
    write(tmp_path, {"flat.zip": f.PEOPLE, "all.zip": {f"a/{k}": v for k, v in f.PEOPLE.items()}})
    expected = values(eh.read(folder))
    listed = sorted(folder.iterdir())
    for source in (tmp_path / "flat.zip", tmp_path / "all.zip", listed, listed[::-1]):
        assert values(eh.read(source)) == expected


@pytest.mark.parametrize(
    ("files", "people"),
    [
        ({"ivo/ratings.csv": f.LETTERBOXD, "una/ratings.csv": f.IMDB}, ["ivo", "una"]),
        ({"letterboxd/ivo.csv": f.LETTERBOXD, "imdb/una.csv": f.IMDB}, ["ivo", "una"]),
        ({"ivo-letterboxd.csv": f.LETTERBOXD, "ivo_imdb (1).csv": f.IMDB}, ["ivo"]),
        ({"ivo/imdb.csv": f.IMDB, "ivo/letterboxd-x99.zip": f.LETTERBOXD_ZIP}, ["ivo"]),
        (
            {"ivo.zip": f.LETTERBOXD_ZIP, "una.csv.gz": gzip.compress(f.IMDB.encode())},
            ["ivo", "una"],
        ),
        ({"user_1.csv": f.IMDB, "user_2.csv": f.IMDB}, ["user_1", "user_2"]),
        ({"imdb.csv": f.IMDB, "trakt.json": f.TRAKT}, ["imdb", "trakt"]),
        ({"Bo's ratings.csv": f.IMDB, "Iris\u2019 films.csv": f.LETTERBOXD}, ["Bo", "Iris"]),
        (f.LETTERBOXD_ZIP, ["home"]),
    ],
)
def test_people_are_named_after_their_files_or_folders(tmp_path, files, people):
    assert list(eh.read(write(tmp_path / "home", files)).users) == people


def test_names_that_differ_only_in_case_are_pointed_out(tmp_path):
    data = eh.read(write(tmp_path, {"Ivo.csv": f.LETTERBOXD, "ivo-watchlist.csv": f.WATCHLIST}))
    assert '"Ivo", "ivo" are different users. If not, spell them alike.' in data.notices


def test_listed_files_of_one_name_belong_to_their_folders(tmp_path):
    write(tmp_path, {"ivo/ratings.csv": f.LETTERBOXD, "una/ratings.csv": f.IMDB})
    data = eh.read([tmp_path / "ivo/ratings.csv", str(tmp_path / "una/ratings.csv")])
    assert list(data.users) == ["ivo", "una"]


def test_two_peoples_files_that_only_a_number_tells_apart_are_refused(tmp_path):
    write(tmp_path, {"export.csv": f.IMDB, "export (1).csv": f.IMDB.replace(",10,", ",2,")})
    with pytest.raises(eh.InputError, match="Name each after its person"):
        eh.read(tmp_path)


def test_a_file_that_is_no_export_is_named(tmp_path):
    write(tmp_path, f.PEOPLE | {"bo.csv": "Movie,Verdict\nFen,good\n"})
    assert 'Passed over what is no known export: "bo.csv".' in eh.read(tmp_path).notices
    with pytest.raises(eh.InputError, match=r"bo\.csv is no export"):
        eh.read([tmp_path / "ivo.csv", tmp_path / "bo.csv"])


def test_a_folders_own_feedback_table_goes_before_an_export_beside_it(tmp_path):
    write(tmp_path, {"ratings.csv": "user,item,rating\nbo,Fen,5\n", "ivo.csv": f.LETTERBOXD})
    assert list(eh.read(tmp_path).users) == ["bo"]


def test_other_tables_join_the_exports(tmp_path):
    tables = {
        "groups.csv": "group,members\nflat,ivo|una\n",
        "items.csv": "item,runtime,service\nSalt Road (2010),125,disc\n",
    }
    data = eh.read(write(tmp_path, f.PEOPLE | tables))
    assert data.named_groups == {"flat": ("ivo", "una")}
    described = f.attributes(data, "Salt Road")
    assert (described["runtime"], described["service"]) == (["125"], ["disc"])


def test_a_zip_of_ordinary_tables_is_read_as_their_folder(tmp_path):
    tables = {"d/ratings.csv": "user,item,rating\nbo,1,5\n", "d/items.csv": "item,title\n1,Fen\n"}
    data = eh.read(write(tmp_path, {"d.zip": tables | {"../../x.csv": "a"}}) / "d.zip")
    assert values(data) == {("bo", "Fen"): 5}


@pytest.mark.parametrize("nested", [False, True])
def test_a_zip_has_gzips_limit_also_for_the_zips_in_it(tmp_path, nested):
    half = f.zipped({"ratings.csv": b"0" * 33 * 2**20})
    files = (
        {"a.zip": half, "b.zip": half}
        if nested
        else dict.fromkeys(("a.csv", "b.csv"), b"0" * 33 * 2**20)
    )
    with pytest.raises(eh.InputError, match="holds more than 64 MiB"):
        eh.read(write(tmp_path, {"big.zip": files}) / "big.zip")


def test_a_damaged_or_oddly_packed_zip_is_refused(tmp_path):
    write(tmp_path, {"cut.zip": f.zipped(f.PEOPLE)[:300]})
    with pytest.raises(eh.InputError, match=r"cut\.zip is a damaged"):
        eh.read(tmp_path / "cut.zip")
    with zipfile.ZipFile(tmp_path / "odd.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("ivo.csv", f.LETTERBOXD)
    with pytest.raises(eh.InputError, match="unusual compression"):
        eh.read(tmp_path / "odd.zip")


def test_a_large_export_is_known_by_its_first_line(tmp_path):
    rows = "".join(f"2026-01-01,Film {n},2000,https://boxd.it/{n},3\n" for n in range(30_000))
    write(tmp_path, {"ivo.csv": f.LETTERBOXD + rows})
    assert len(eh.read(tmp_path / "ivo.csv").feedback) == 30_003


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace("1.5", "1,5").encode("cp1252"),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        lambda text: (
            "\ufeffMy films\n\n" + text.lower().replace("zoé", "Zoé") + ",,,,\n"
        ).encode(),
    ],
)
def test_an_export_that_a_spreadsheet_has_saved_again_is_the_same(tmp_path, saved):
    text = f.LETTERBOXD.replace("Salt Road", "Zoé")
    data = eh.read(write(tmp_path, {"ivo.csv": saved(text)}) / "ivo.csv")
    assert sorted(data.feedback.value) == [1.5, 4, 5]
    assert "Zoé (2010)" in data.items


def test_check_lists_a_doubtful_title_which_stays_unmatched(cli, tmp_path):
    write(tmp_path / "home", f.PEOPLE | {"bo.csv": "Title,Date\nThe Lantern,3/14/26\n"})
    found = json.loads(cli("check", "home", "--json")[1])
    candidates = ["The Lantern (1978)", "The Lantern (2021)"]
    assert found["unmatched"] == [{"title": "The Lantern", "candidates": candidates}]
    assert (found["users"], found["items"]) == (4, 5)
    assert "could be" in cli("check", "home")[1]
