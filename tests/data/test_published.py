"""Public data sets: made-up files in their layouts, and the real ones where they are at hand."""

import functools
import hashlib
import http.server
import shutil
import threading

import pytest

from evenhand.core.feedback import Scale
from evenhand.data import downloads
from evenhand.data.held_out import read_cases, read_held_out
from evenhand.data.reader import read
from tests.data.plain import choices, everything, refusal, rows, says
from tests.real_data import ROOT


@pytest.fixture
def ml_100k(write):
    flags = "|".join("1" if at in (1, 18) else "0" for at in range(19))
    write(f'7|"Été" Noir (1990)|01-Jan-1990||http://x|{flags}\n'.encode("latin-1"), "ml/u.item")
    write("1|30|F|pilot|00000\n2|41|M|cook|00000\n", "ml/u.user")
    write("1\t7\t4\t100\n", "ml/u1.base")
    return write("1\t7\t4\t100\n2\t7\t3\t200\n", "ml/u.data").parent


def test_movielens_100k(ml_100k):
    data = read(ml_100k)
    assert (rows(data), data.scale) == ([("1", "7", 4), ("2", "7", 3)], Scale(1, 5))
    assert data.titles == ('"Été" Noir (1990)',)
    items = {"genres": {"7": ["Action", "Western"]}, "year": {"7": ["1990"]}}
    assert everything(data)["items"] == items
    assert list(data.user_attributes) == ["age", "gender", "occupation"]
    fold = read(ml_100k / "u1.base")
    assert (len(fold.feedback), fold.titles, fold.users) == (1, data.titles, data.users)


def test_movielens_1m(write):
    write("7::Été: Part 2, The (1990)::Drama|War\n".encode("latin-1"), "ml/movies.dat")
    write("1::F::25::10::00000\n", "ml/users.dat")
    data = read(write("1::7::4::100\n", "ml/ratings.dat").parent)
    assert (rows(data), data.titles) == ([("1", "7", 4)], ("Été: Part 2, The (1990)",))
    assert data.user_attributes["gender"][0] == ["F"]
    assert data.user_attributes["age"][0] == ["25-34"]


def test_lastfm_360k(write):
    write("aa\tf\t22\tPeru\tFeb 1, 2007\nbb\t\t\tChad\tFeb 2, 2007\n", "fm/usersha1-profile.tsv")
    plays = 'aa\t0-0\t"the" band\t12\nbb\t\tsolo\t3\n'
    data = read(write(plays, "fm/usersha1-artmbid-artname-plays.tsv").parent)
    assert (data.kind, rows(data)) == ("amount", [("aa", '"the" band', 12), ("bb", "solo", 3)])
    assert everything(data)["users"]["gender"] == {"aa": ["f"]}


def test_lastfm_2k_with_tags(write):
    write('id\tname\turl\n5\t"The" Band\thttp://x\n', "fm/artists.dat")
    write("tagID\ttagValue\n1\tfolk\n", "fm/tags.dat")
    write("userID\tartistID\ttagID\tday\n2\t5\t1\t1\n", "fm/user_taggedartists.dat")
    data = read(write("userID\tartistID\tweight\n2\t5\t900\n", "fm/user_artists.dat").parent)
    assert (rows(data), data.titles, data.tags[0]) == ([("2", "5", 900)], ('"The" Band',), ["folk"])


def test_agree(write):
    write("g 2,1\n", "a/groupMember.txt"), write("g 5\n", "a/groupRatingTrain.txt")
    data = read(write("1 5\n2 6\n", "a/userRatingTrain.txt").parent)
    assert (data.kind, choices(data)) == ("count", [("1|2", "5")])
    cases = read_cases(write("(g,6) 9 9 6 8 \n", "a/groupRatingNegative.txt"), data)
    assert choices(cases.data, cases.choices) == [("1|2", "6")]
    assert [cases.data.items[item] for item in cases.candidates] == ["6", "8", "9"]


@pytest.fixture
def served(ml_100k, tmp_path, monkeypatch):
    """Point the name at a loopback server. Gives a way to set the checksum, and the requests."""
    archive = shutil.make_archive(tmp_path / "site/ml", "zip", tmp_path, "ml")
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path / "site")
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server, open(archive, "rb") as file:  # noqa: PTH123
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        whole = hashlib.file_digest(file, "md5").hexdigest()

        def offer(md5=whole, name="ml.zip"):
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            monkeypatch.setitem(
                downloads.DOWNLOADS, "movielens-100k", downloads.Download(url, md5, "ml")
            )
            return asked

        yield offer
        server.shutdown()


def test_a_name_is_downloaded_once(served, ml_100k):
    asked = served()
    for _ in range(2):
        assert everything(read("movielens-100k")) == everything(read(ml_100k))
    assert asked == ["/ml.zip"]


@pytest.mark.parametrize(
    ("fault", "cause"), [({"md5": "0" * 32}, "checksum"), ({"name": "gone"}, "not be downloaded")]
)
def test_a_failed_download_leaves_nothing(served, tmp_path, fault, cause):
    served(**fault)
    says(refusal("movielens-100k"), cause)
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(
    ("name", "users", "items", "feedback", "logged"),
    [
        ("ml-100k", 943, 1682, 100_000, 0),
        ("ml-latest-small", 610, 9742, 100_836, 0),
        ("movietweetings", 16_554, 10_506, 100_000, 0),
        ("lastfm-2k", 1892, 17_632, 92_834, 0),
        ("depaulmovie", 97, 79, 5029, 0),
        ("itm-rec", 476, 70, 5230, 1117),
        ("opentable", 1309, 91, 6366, 0),
        ("instrument-reviews", 1429, 900, 10_261, 0),
        ("italian-recipes", 54, 101, 1134, 0),
        ("mafengwo", 5275, 1471, 38_011, 2600),
        ("camra2011", 602, 7686, 113_334, 143_618),
    ],
)
def test_real_folders(real, name, users, items, feedback, logged):
    data = read(real(name))
    sizes = map(len, (data.users, data.items, data.feedback, data.choices))
    assert tuple(sizes) == (users, items, feedback, logged)


def test_the_examples(real):
    def example(name):
        return read(ROOT / "examples" / name / "dataset.toml", folder=real(name))

    itm = example("itm-rec")
    assert (len(itm.named_groups), itm.opinions.features.ids) == (143, ("app", "data", "ease"))
    assert len(example("opentable").opinions.user) == 4 * 6366
    assert example("camra2011").choices.chosen.all()


def test_real_held_out_tables(real):
    films, trips = real("ml-100k"), real("mafengwo")
    fold = read_held_out(films / "u1.test", read(films / "u1.base"))
    both = rows(fold.data) + rows(fold.data, fold.feedback)
    assert sorted(both) == rows(read(films))
    cases = read_cases(trips / "groupRatingNegative.txt", read(trips))
    assert (len(cases), len(cases.data.items)) == (995, 1513)


@pytest.mark.slow
def test_features_of_real_reviews(real):
    said = read(real("instrument-reviews"), reviews="review").opinions
    assert {"sound", "price", "quality", "tone", "battery"} <= set(said.features)
