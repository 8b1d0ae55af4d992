import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand import InputError
from evenhand.core.cuts import parse_cuts
from evenhand.core.dataset import Attribute
from evenhand.core.segments import MOST_SEGMENTS, POOLED, divisions_of, segments
from tests.auditing.simulated import labelled, ratings

SIX = labelled(
    ratings(people=6, items=10),
    gender=["F", "f", "M", "M", "", "Unknown"],
    age=[18, 25, 40, "", 70, "n/a"],
    band=["20-25", "<20", "20-25", "<20", "<20", "<20"],
    unit=["R&D", "R&D", "HR", "HR", "HR", ""],
)


@pytest.mark.parametrize(
    ("by", "counts"),
    [
        (" Gender ", {"F": 2, "M": 2, "unknown": 2}),
        ("age<25", {"age<25": 1, "age>=25": 3, "unknown": 2}),
        ("AGE <= 25", {"age<=25": 2, "age>25": 2, "unknown": 2}),
        ("age>100", {"age<=100": 4, "unknown": 2}),
        ("age:60,25", {"age<25": 1, "25<=age<60": 2, "age>=60": 1, "unknown": 2}),
        ("gender==m", {"gender=m": 2, "gender!=m": 2, "unknown": 2}),
        ("band<20", {"band<20": 4, "band>=20": 2}),
        ("band<=25", {"band<=25": 6}),
        ("band=<20", {"band=<20": 4, "band!=<20": 2}),
        ("unit=R&D", {"unit=R&D": 2, "unit!=R&D": 3, "unknown": 1}),
        ("gender&age<25", {"F & age<25": 1, "F & age>=25": 1, "M & age>=25": 1, "unknown": 3}),
    ],
)
def test_counts(by, counts):
    assert segments(SIX, by).counts() == counts


@pytest.mark.parametrize(
    ("by", "said"),
    [
        ("gendr", 'Did you mean "gender"'),
        ("age<", "lacks"),
        ("age<old", '"old" is not a number'),
        ("age<nan", "not a number"),
        ("unit<25", "which are not numbers"),
        ("band<25", 'falls inside "20-25"'),
        ("band:18,26", 'falls inside "<20"'),
        ("gender=X", 'No gender is "X"'),
        ("gender & popularity", "mixes users and items"),
        ("age&" * 5 + "age", "more than 4"),
        ("x" * 10**6, "200 characters"),
        (None, "does not name"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(by, said):
    with pytest.raises(InputError, match=said):
        segments(SIX, by)


def test_many_numbers_fall_into_bands_and_codes_do_not(people):
    bands = segments(people, "age").counts()
    assert len(bands) == 5
    assert all(27 <= count <= 37 for count in bands.values())
    assert len(segments(labelled(people, job=np.arange(160) % 12), "job").classes) == 12


def test_the_rarest_of_very_many_values_are_pooled(people):
    counts = segments(labelled(people, town=[f"t{n // 2}" for n in range(160)]), "town").counts()
    assert len(counts) == MOST_SEGMENTS + 1
    assert (counts[POOLED], sum(counts.values())) == (60, 160)


def test_several_values_put_a_unit_in_several_segments():
    data = ratings(people=3)
    data.user_attributes["speaks"] = Attribute.of([["en", "it"], ["it"], []])
    assert segments(data, "speaks").counts() == {"en": 1, "it": 2, "unknown": 1}


def test_behaviours(people):
    lengths, fans = np.diff(people.user_offsets), np.bincount(people.feedback.item, minlength=80)
    least = segments(people, "activity").classes["least-active"]
    assert lengths[least].max() < lengths[~least].min()
    assert 32 <= least.sum() <= 45
    tail = segments(people, "popularity").classes["long-tail"]
    assert fans[tail].max() < fans[~tail].min()
    taste = np.array(
        [fans[people.feedback.item[people.feedback.user == u]].mean() for u in range(160)]
    )
    niche = segments(people, "mainstream").classes["niche"]
    assert set(np.flatnonzero(niche)) == set(np.argsort(taste)[:32])
    assert segments(people, "activity<10").counts()["activity<10"] == (lengths < 10).sum()


def test_two_spellings_count_once():
    assert len(divisions_of(SIX, ["gender", "GENDER ", "age<25", "age < 25"])) == 2


PIECES = [
    *"<>=!:&, .-",
    " & ",
    "age",
    "gender",
    "activity",
    "items.",
    "F",
    "25",
    "1e999",
    "٣",
    "\0",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=6).map("".join))
def test_any_text_is_refused_or_covers_everyone(text):
    try:
        cuts = parse_cuts(text)
        divided = segments(SIX, text)
    except InputError:
        return
    assert sum(divided.counts().values()) == 6
    assert segments(SIX, " & ".join(map(str, cuts))).counts() == divided.counts()


@given(st.sampled_from(["<", "<=", ">", ">="]), st.floats(-100, 100))
def test_a_cut_is_pythons_comparison(sign, edge):
    ages = [18, 25, 40, 70]
    counts = segments(SIX, f"age {sign} {edge!r}").counts()
    expected = sum(eval(f"{age} {sign} {edge!r}") for age in ages)
    assert counts.get(f"age{sign}{edge!r}", 0) == expected


def test_movielens_1m_has_ages_in_bands(cli, tmp_path):
    codes = [1, 18, 25, 35, 45, 50, 56] * 2
    tables = {
        "users": [f"{user}::F::{age}::1::00000" for user, age in enumerate(codes, 1)],
        "movies": [f"{item}::Film {item} (1990)::Drama" for item in range(1, 6)],
        "ratings": [
            f"{u}::{i}::{3 + u * i % 3}::9783007{i}0" for u in range(1, 15) for i in range(1, 6)
        ],
    }
    for name, lines in tables.items():
        (tmp_path / f"{name}.dat").write_text("\n".join(lines))
    code, _, err = cli("audit", tmp_path, "--by", "age<=20")
    assert (code, 'falls inside "18-24"' in err) == (2, True)
    assert "age<25: 4, age>=25: 10" in cli("audit", tmp_path, "--by", "age<25")[1]


def test_codes_for_no_answer_are_not_segments(cli, tmp_path):
    ages, budgets = [20] * 4 + [40] * 4 + [0, 0, 999, 999], ["low", "high", "?"] * 4
    rows = [f"u{n},{budgets[n]},{ages[n]}" for n in range(12)]
    (tmp_path / "people.csv").write_text("\n".join(["user,budget,age", *rows]))
    rows = [f"u{n},m{item},{1 + (n + item) % 5}" for n in range(12) for item in range(6)]
    (tmp_path / "r.csv").write_text("\n".join(["user,item,rating", *rows]))
    words = [
        "audit",
        "r.csv",
        "--users",
        "people.csv",
        "--by",
        "budget",
        "--by",
        "age<25",
        "--by",
        "age",
        "--json",
    ]
    _, out, err = cli(*words)
    counts = [(each["name"], each["users"]) for each in json.loads(out)["segments"]]
    names = ["high", "low", "unknown", "age<25", "age>=25", "unknown", "20", "40", "unknown"]
    assert counts == [(name, 4) for name in names]
    assert "--missing age=0 --missing age=999" in err
    _, declared, err = cli(*words, "--missing", "age=0", "--missing", 999)
    assert json.loads(declared)["segments"] == json.loads(out)["segments"]
    assert "Nobody's age" not in err
