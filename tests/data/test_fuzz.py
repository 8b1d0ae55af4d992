"""Whatever is in a table or a dataset.toml, nothing but an InputError comes out."""

import os
import random
from contextlib import suppress

import pytest

from evenhand.core.errors import InputError
from evenhand.data.reader import load, recipe_for
from evenhand.data.summary import summarise
from tests.data.plain import TABLES
from tests.data.test_answers import FILES
from tests.data.test_files import SAVED
from tests.data.test_survey import FORMS

ROUNDS = int(os.environ.get("EVENHAND_EXAMPLES", "40"))
SCRAPS = [
    *(b",", b";", b"\t", b"::", b"|", b'"', b"\n", b"\r", b"\0", b"\xff", b" ", b"-", b".", b"{"),
    *(b"NA", b"inf", b"1e400", b"9" * 30, b"0", b"-1", b"99999999999", b"03/04/26", b"0000-00-00"),
    *(b"9999-12-31 24:00", "٣".encode(), b"user", b"item", b",rating", b",day", b",session", b"*"),
    *(b"^.*$", b"timestamp", b",date", b",time", b"column 1", b"group", b",members", b"total"),
]
KEYS = [
    *("scale", "context", "timezone", "hierarchy", "hierarchy.day", "hierarchy.day.a", "columns"),
    *("columns.user", "columns.rating", "encoding", "date_order", "decimal", "criteria", "folder"),
    *("feedback", "feedback.file", "feedback.item", "feedback.separator", "feedback.sheet"),
    *("feedback.encoding", "feedback.amount", "choices", "choices.members", "users", "reviews"),
    *("ranks", "missing", "values", "values.yes", "layout", "includes_together", "scores"),
]
VALUES = [
    *("1", "true", "nan", "2026-03-14", "[]", "{}", "[1, 5]", "[0, inf]", "[[1]]", "{a = 1}"),
    *("''", "'day'", "['day', 'slot']", "['a']", "'user'", "'rating'", "'timestamp'", "'|'", "'.'"),
    *(
        "'feedback.csv'",
        '"\\u0000"',
        "'hex'",
        "'utf-16'",
        "'Asia/Tokyo'",
        "'dmy'",
        f"'{'x' * 300}'",
    ),
]


def mangled(content, rng):
    content = content if isinstance(content, bytes) else content.encode()
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        if rng.random() < 0.5:  # Whole cells get further than broken ones.
            cells = content.replace(b"\n", b",\n,").split(b",")
            cells[rng.randrange(len(cells))] = rng.choice([b"", *SCRAPS])
            content = b",".join(cells).replace(b",\n,", b"\n")
        else:
            content = content[:at] + rng.choice(SCRAPS) + content[at + rng.choice([0, 1, 9]) :]
    return content


def attempt(source, **options):
    with suppress(InputError):
        return summarise(load(recipe_for(source, **options)))["feedback"] > 0
    return False


def test_feedback_files(write):
    rng, seeds = (
        random.Random(0),
        [*SAVED.values(), *FORMS.values(), *FILES.values(), *[TABLES["feedback"]] * 9],
    )
    told = [{}, {}, {"ranks": True}, {"layout": "survey"}, {"missing": 3, "values": {"up": 2}}]
    zones = ["UTC", "Europe/Rome"]
    paths = (write(mangled(rng.choice(seeds), rng), "d/f.csv") for _ in range(2 * ROUNDS))
    outcomes = {
        attempt(path.parent, timezone=rng.choice(zones), **rng.choice(told)) for path in paths
    }
    assert outcomes == {True, False}


@pytest.mark.parametrize("table", [name for name in TABLES if name != "feedback"])
def test_side_tables(base_csv, write, table):
    rng, groups = random.Random(table), write(TABLES["groups"], "groups.csv")
    paths = (write(mangled(TABLES[table], rng)) for _ in range(ROUNDS // 3))
    assert {attempt(base_csv, **{"groups": groups, table: path}) for path in paths} == {True, False}


def test_toml(write):
    write(TABLES["feedback"], "d/feedback.csv")
    rng, outcomes = random.Random(0), set()
    for _ in range(3 * ROUNDS):
        text = "".join(
            f"{key} = {rng.choice(VALUES)}\n" for key in rng.sample(KEYS, rng.randint(0, 2))
        )
        text = mangled(text, rng) if rng.random() < 0.1 else text
        outcomes.add(attempt(write(text, "d/dataset.toml")))
    assert outcomes == {True, False}
