import json

from typer.testing import CliRunner

from evenhand.cli.app import app
from evenhand.cli.options.reading import ReadingOptions
from tests.conftest import BASE
from tests.data.plain import says

MESSY = (
    BASE.replace("user,", "Viewer,").replace("timestamp", "timestamp,note") + "1,a,4,9\n2,b,,9\n"
)


def check(*arguments):
    result = CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)
    return result.stdout


def test_json(write):
    write("user,gender\n1,F\n2,M\n3,\n", "d/users.csv"), write("a,b\n", "d/other.csv")
    found = json.loads(check(write(MESSY, "d/ratings.csv").parent, "--json"))
    counts = [found[key] for key in ("users", "items", "feedback", "likes", "merged", "skipped")]
    assert counts == [4, 5, 8, 6, 1, 1]
    assert found["user_attributes"] == {"gender": {"values": 2, "unknown": 2}}
    assert (found["contexts"]["day"]["weekday"], found["unread_files"]) == (8, ["other.csv"])
    table = found["tables"][0]
    assert (table["rows"], table["ignored_columns"]) == (10, ["note"])


def test_text(write):
    shown = check(write(MESSY.replace("note", "\x1b[31m")))
    says(shown, "8 ratings from 1 to 5", "user=Viewer", "merged 1", "skipped 1", "line 11")
    assert "\x1b" not in shown


def test_each_setting_has_its_flag(write):
    poll = write("Name,A,B,C\nivo,top pick,2,-1\nuna,2,top pick,3\n")
    flags = ["--layout", "survey", "--ranks", "--missing", "-1", "--values", "Top pick=1"]
    found = json.loads(check(poll, *flags, "--json"))
    assert (found["feedback"], found["scale"], found["likes"]) == (6, [1, 3], 2)
    assert ReadingOptions(no_includes_together=True).arguments()["includes_together"] is False
    assert "includes_together" not in ReadingOptions().arguments()
