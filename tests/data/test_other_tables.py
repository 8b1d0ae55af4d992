"""Held-out tables, requests, predictions and output."""

import errno
from pathlib import Path

import polars as pl
import pytest

from evenhand.core.builder import DatasetBuilder
from evenhand.core.errors import InputError
from evenhand.data.batch_groups import read_requests
from evenhand.data.held_out import read_cases, read_held_out
from evenhand.data.reader import read
from evenhand.data.table_reader import read_table
from evenhand.data.writing import refuse_replacing_data, write_table, writing
from tests.data.plain import TABLES, choices, everything, labels, number, refusal, rows, says


def test_cases_widen_the_data_and_change_nothing_in_it(folder, write):
    data = read(folder)
    text = "group,members,item,candidates,day\ng,,A,c|c|aa,Sunday\n,0|1,b,b|d,\n,1|3,b,,\n"
    cases = read_cases(write(text), data)
    wide, found = cases.data, {}
    for case, choice in enumerate(choices(wide, cases.choices)):
        among = cases.candidates[slice(*cases.candidate_offsets[case : case + 2])]
        found[choice] = [wide.items[item] for item in among]
        day = wide.contexts.decode(cases.choices.groups.context[case]).get("day")
        assert day == ("sunday" if choice[1] == "A" else None)
    everyone = list(wide.items)
    assert found == {
        ("1|2", "A"): ["A", "aa", "c"],
        ("0|1", "b"): ["b", "d"],
        ("1|3", "b"): everyone,
    }

    write(TABLES["users"] + "0,\n", "club/users.csv")
    write(TABLES["items"] + "A,,,\naa,,,\n", "club/items.csv")
    assert everything(wide) == everything(read(folder))


def test_cases_in_a_context_that_training_lacks(write):
    data = read(write("user,item,mood\nu,a,calm\nv,a,calm\n"), context=["mood"])
    cases = read_cases(write("members,item,mood\nu|v,a,wild\n"), data)
    assert (cases.candidates, cases.choices.groups.context.tolist()) == (None, [0])
    says(cases.data.notices, "line 2", "in general")
    with pytest.raises(InputError, match="no choices"):
        read_cases(write("members,item\n"), data)


def test_held_out_feedback(base_csv, write):
    data = read(base_csv)
    held = read_held_out(write("user,item,rating,timestamp\n4,a,1,9\n0,0,2,9\n"), data)
    assert rows(held.data, held.feedback) == [("0", "0", 2), ("4", "a", 1)]
    assert rows(held.data) == rows(data)
    with pytest.raises(InputError, match="holds amounts"):
        read_held_out(write("user,item,plays\n4,a,1\n"), data)


def test_requests_are_left_unchecked(base_csv, write):
    contexts = read(base_csv).contexts
    text = "Group;Members;DAY;at\ng;1|nobody;funday;soon\n\nh;;NA;\n;007;;5\n"
    assert read_requests(write(text), contexts).to_dict(as_series=False) == {
        "group": ["g", "h", "5"],
        "members": ["1|nobody", None, "007"],
        "day": ["funday", None, None],
        "timestamp": ["soon", None, "5"],
    }


def test_requests_in_long_form(base_csv, write):
    notices = []
    text = "group,user,timestamp,mood\ng,1,13/01/1970,x\nh,3,,x\ng,2,13/01/1970,x\n"
    frame = read_requests(write(text), read(base_csv).contexts, notices=notices)
    assert frame.rows() == [("g", "1|2", "1970-01-13"), ("h", "3", None)]
    says(notices, "ignored", "mood")


def test_a_table_of_any_roles(write):
    roles = ["user", "item", "rating", "prediction"]
    frame, notices = read_table(write("uid;iid;score;est\n007;a;4;3,5\n2;b;4;\n"), roles)
    assert (frame.columns, frame.rows()) == (roles, [("007", "a", 4, 3.5)])
    says(notices, "no prediction", "line 3")
    with pytest.raises(InputError, match='line 2: "high"'):
        read_table(write("user,item,rating,prediction\nu,a,4,high\n"), roles)


def test_written_text_is_no_formula(tmp_path):
    texts = ["=1+1", "+A1", "-A1", " @x", "-7", "a=b", None]
    frame = pl.DataFrame({"=item": texts, "score": -0.5})
    write_table(frame, tmp_path / "out.csv")
    back = pl.read_csv(tmp_path / "out.csv")
    assert back["'=item"].to_list() == ["'=1+1", "'+A1", "'-A1", "' @x", "-7", "a=b", None]
    assert back["score"].equals(frame["score"])
    write_table(frame, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(frame)


def test_a_failed_write_leaves_the_old_file(write):
    path = write("old")
    with pytest.raises(pl.exceptions.PolarsError):
        write_table(pl.DataFrame({"nested": [[1]]}), path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.parametrize("cell", ['"a,b"', "a;b", "a b", "\"['a', 'b']\"", "[a b]"])
def test_candidates_that_run_together_are_no_new_item(base_csv, write, cell):
    with pytest.raises(InputError, match=r"line 2: .* holds several items"):
        read_cases(write(f"members,item,candidates\n1|2,c,{cell}\n"), read(base_csv))


def test_a_named_group_that_runs_together_is_no_new_person(base_csv, write):
    says(refusal(base_csv, groups=write('group,members\ng,"1, 2"\n')), "several people")


def test_a_name_may_hold_other_names(base_csv, write):
    assert read(base_csv, groups=write("group,user\ng,1|2\n")).named_groups == {"g": ("1|2",)}
    cases = read_cases(write("members,item,candidates\n1|2,c,d|a and b\n"), read(base_csv))
    assert "a and b" in cases.data.items


def test_a_test_table_is_read_with_the_settings_of_its_data(write):
    write("Wer,item,rating,date\nu,a,5,03/04/2026\nv,b,1,03/04/2026\n", "club/feedback.csv")
    data = read(write('date_order = "dmy"\n[columns]\nuser = "Wer"\n', "club/dataset.toml"))
    held = read_held_out(write("Wer,item,rating,date\nu,b,4,03/04/2026\n"), data)
    assert held.feedback.time.tolist() == data.feedback.time[:1].tolist()
    bare = read(write("u,a,5\nv,b,1\n"), columns={"user": 1, "item": 2, "rating": 3})
    for text in ("u,b,4\n", "item,user,rating\nb,u,4\n"):
        assert rows(bare, read_held_out(write(text), bare).feedback) == [("u", "b", 4)]


def test_the_feedback_tells_which_column_is_the_id(base_csv, write):
    for text in ("id,title,artist\na,Alpha,x\nb,Beta,x\n", "id,title,song\n1,Alpha,a\n2,Beta,b\n"):
        assert read(base_csv, items=write(text)).titles[:2] == ("Alpha", "Beta")
    data = read(base_csv, users=write("id,viewer,gender\n1,2,F\n2,9,M\n"))
    assert labels(data.user_attributes["gender"], data.users) == {"2": ["F"], "9": ["M"]}


@pytest.mark.parametrize(
    ("cells", "moments"),
    [
        (["14/03/2026", "soon"], ["2026-03-14", "soon"]),
        (["20260314", "20261301"], ["2026-03-14", "2026-13-01"]),
    ],
)
def test_a_bad_time_spoils_only_its_own_request(base_csv, write, cells, moments):
    path = write("members,timestamp\n" + "".join(f"1,{cell}\n" for cell in cells))
    assert read_requests(path, read(base_csv).contexts)["timestamp"].to_list() == moments


def test_a_private_file_stays_private_when_replaced(write):
    (path := write("old")).chmod(0o600)
    write_table(pl.DataFrame({"a": [1]}), path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_codes_for_no_answer_in_attributes(base_csv, write):
    users = write("user,budget,age,pets\n1,low,20,0\n2,?,0,1\n3,high,999.0,0\n")
    data = read(base_csv, users=users, missing=[999, "age=0"])
    assert {name: labels(each, data.users) for name, each in data.user_attributes.items()} == {
        "age": {"1": ["20"]},
        "budget": {"1": ["low"], "3": ["high"]},
        "pets": {"1": ["0"], "2": ["1"], "3": ["0"]},
    }
    says(data.notices, '2 values of "age" read as missing')


def test_standing_limits(base_csv, write):
    users = write("user,age,limits\n1,9,genres!=Horror|Crime; runtime<120;\n2,40,\n1,9,year>1990\n")
    data = read(base_csv, users=users)
    assert data.limits == {"1": ("genres!=Horror|Crime", "runtime<120", "year>1990")}
    assert list(data.user_attributes) == ["age"]
    items = write("item,genres\na,Horror\n", "items.csv")
    for slip in ("genres!=Horor", "no horror"):
        users = write(f"user,limits\n1,{slip}\n")
        says(refusal(base_csv, users=users, items=items), 'table.csv, limits of "1"', slip)


def test_a_tag_has_the_time_at_which_it_was_first_given(base_csv, write):
    tags = write("item,tag,timestamp\nb,slow,7\na,Fun,9\na,fun|dry,5\na,odd,\na,odd,3\n")
    data = read(base_csv, tags=tags)
    assert [data.tags.labels[code] for code in data.tags.codes] == ["dry", "fun", "odd", "slow"]
    assert [*map(number, data.tag_times)] == [5, 5, None, 7]
    assert DatasetBuilder(data).remove(items=["a"]).build().tag_times.tolist() == [7]


def test_a_test_table_has_its_own_encoding(write):
    data = read(write("user,item,rating\nZoë,a,5\n".encode("cp1252")), encoding="cp1252")
    assert read_held_out(write("user,item,rating\nZoë,b,4\n"), data).data.users.ids == ("Zoë",)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("method", ["write_csv", "write_parquet"])
def test_a_full_disk_is_one_plain_error(method):
    with pytest.raises(OSError, match="No space left") as caught, writing(Path("out")):
        getattr(pl.DataFrame({"a": range(100_000)}), method)("/dev/full")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, "out")


def test_earlier_lists_in_a_folder_named_like_a_pattern_may_be_replaced(tmp_path):
    write_table(pl.DataFrame({"group": ["g"]}), target := tmp_path / "x[1]" / "o.parquet")
    refuse_replacing_data(target, "lists", ["group"])
    with pytest.raises(InputError, match="something other"):
        refuse_replacing_data(target, "lists", ["user"])
