"""What auto takes, what is refused, and the scorers as a user meets them."""

import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import evenhand as eh
from evenhand.core.dataset import Dataset
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.people import People
from evenhand.scorers import SCORERS, Auto, Content, Hybrid, Scorer, Situation, machine
from tests.real_data import ROOT
from tests.scorers.cases import all_of, ids, two_camps, without_features


def shaped(users, items, each, kind="rating"):
    user = np.repeat(np.arange(users), each)
    rows = Feedback.of(user, np.arange(len(user)) % items, np.full(len(user), 5.0))
    return Dataset(ids("u", users), ids("i", items), rows, kind, Scale(1, 5))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((6, 10, 8), "given"),
        ((16, 10, 4), "ease"),
        ((3, 10, 4), "given"),
        ((50, 200, 9, "amount"), "shares"),
        ((50, 20, 60, "count"), "shares"),
        ((50, 200, 9, "count"), "ease"),
        ((50, 9_000, 9, "amount"), "ease"),
        ((6_000, 6_000, 3), "item-knn"),
        ((6_000, 6_000, 25), "als"),
        ((1, 10, 1), "given"),
    ],
)
def test_auto_says_what_it_chose(shape, expected):
    scorer, notices = Auto().choose(shaped(*shape))
    assert scorer.name == expected
    assert notices[0].startswith(f"Scoring with {scorer.spec}: ")


def test_auto_steps_down_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(machine, "available", lambda: 10**8)
    scorer, notices = Auto().choose(shaped(4_000, 4_000, 1))
    assert scorer.name == "item-knn"
    assert "memory" in notices[0]


def test_a_model_too_large_is_refused_with_the_estimate_and_another(monkeypatch):
    monkeypatch.setattr(machine, "available", lambda: 10**9)
    with pytest.raises(eh.InputError, match=r"1\.3 GB .* 1\.0 GB is free. Use `scorer='als'`"):
        eh.fit(shaped(15_000, 10_000, 1), "ease")


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "CONTAINER_LIMITS", [limit := tmp_path / "memory.max"])
    limit.write_text("max\n")
    assert machine.available() > 0
    limit.write_text("1000\n")
    assert machine.available() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="psutil reads resource limits on Linux")
def test_an_address_space_limit_counts():
    code = (
        "import psutil; from evenhand.scorers import machine; me = psutil.Process();"
        "me.rlimit(psutil.RLIMIT_AS, (me.memory_info().vms + 10**8,) * 2);"
        "assert 0 < machine.available() <= 10**8"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec", ["auto", "user-knn", "item-knn", "given", "shares", "svd:factors=8"]
)
def test_nothing_is_users_by_users_or_users_by_items(spec):
    SCORERS.parse(spec).fit(small := two_camps()).score(all_of(small), Situation())
    data = shaped(150_000, 10_000, 1)
    tracemalloc.start()
    try:
        SCORERS.parse(spec).fit(data).score(People.of(data, np.arange(4)), Situation())
        assert tracemalloc.get_traced_memory()[1] < 1e8
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("efm", "opinions table.*user, item, feature and sentiment"),
        ("content", "items table.*tags"),
        ("content:features=genre", 'no feature "genre"'),
        ("hybrid:first=esae", 'Did you mean "ease"'),
        ("svd:rate=1,penalty=50", "diverged"),
        ("als:rank=3", "Its options are: factors, epochs"),
    ],
)
def test_what_is_wrong_is_named(spec, message):
    with pytest.raises(eh.InputError, match=message):
        eh.fit(without_features(two_camps()), spec)


def test_scorers_list_what_they_read():
    data = two_camps()
    assert Hybrid().fit(data).reads() == ("feedback", "items.genre", "tags")
    assert Hybrid().fit(without_features(data)).reads() == ("feedback",)
    assert Content(features="tags").fit(data).reads() == ("feedback", "tags")


@pytest.mark.parametrize("spec", ["auto", "als", "item-knn:centred=false", "hybrid"])
def test_a_guest_leaves_a_least_misery_list_to_the_members(spec):
    model = eh.fit(two_camps(), spec)
    members, asked = model.data.users.ids[1:4:2], {"strategy": "least-misery", "seen": "keep"}
    listed = model.recommend(members, guests={"new": {}}, **asked).items
    assert all(model.data.items.find(entry.item) % 2 == 1 for entry in listed)
    assert all(entry.score > 0.4 for entry in listed)


def test_a_second_fit_forgets_the_first_but_keeps_a_plain_subclasss_attributes():
    class Flat(Scorer):
        name = "flat"

        def __init__(self, level):
            self.level = level

        def score(self, people, situation):
            return np.full((len(people), len(self.data.items)), self.level)

    data = two_camps()
    assert Flat(0.3).fit(data).score(all_of(data), Situation()).max() == 0.3
    first = SCORERS.parse("popular").fit(data)
    assert first.score(all_of(data), Situation())[0, 1] > 0
    even = replace(data, feedback=data.feedback.take(data.feedback.item % 2 == 0))
    assert first.fit(even).score(all_of(data), Situation())[0, 1] == 0


def test_importing_the_scorers_loads_no_heavy_library():
    heavy = "{'scipy.sparse', 'scipy.linalg', 'sklearn', 'polars', 'psutil'}"
    code = f"import sys, evenhand.scorers; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_the_implicit_example_follows_the_groups_taste(tmp_path):
    pytest.importorskip("implicit")
    rows = [
        f"u{user},{('cat', 'dog')[user % 2]}{item}"
        for user in range(300)
        for item in range(12)
        if (user // 2 + item) % 3
    ]
    (path := tmp_path / "likes.csv").write_text("\n".join(["user,item", *rows]))
    command = [sys.executable, ROOT / "examples/implicit_scorer.py", path, "u0", "u6"]
    printed = subprocess.check_output(command, text=True)
    assert "cat" in printed
    assert "dog" not in printed
