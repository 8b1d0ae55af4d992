from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evenhand as eh
from evenhand.batching import pieces


@pytest.fixture(scope="module")
def model():
    return eh.fit(eh.sample(users=24))


@pytest.fixture
def groups(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_GROUPS", 2)
    path = tmp_path / "groups.csv"
    path.write_text(
        "group,members,day,timestamp\n"
        "=1+1,ana|bo,Saturday,\n"
        "twice, cy | dee |cy,,2026-03-14T03:00\n"
        "stranger,ana|zzz,,\n"
        "nobody,,monday,\n"
        "someday,ana,caturday,\n"
        "sometime,ana,,soon\n"
        "007,eli|fay,,\n"
    )
    return path


def lists(frame):
    good = frame.filter(pl.col("error").is_null())
    return {g: rows.select("item", "score").rows() for (g,), rows in good.group_by("group")}


def test_each_group_gets_what_it_would_get_alone(model, groups):
    asked = {
        "=1+1": (["ana", "bo"], {"context": {"day": "saturday"}}),
        "twice": (["cy", "dee"], {"at": "2026-03-14T03:00"}),
        "007": (["eli", "fay"], {}),
    }
    assert lists(eh.batch(model, groups, strategy="fargo", k=40)) == {
        group: [(p.item, p.score) for p in model.recommend(m, strategy="fargo", k=40, **how).items]
        for group, (m, how) in asked.items()
    }


def test_a_date_alone_has_a_day_but_no_slot(model):
    asked = model.recommend(["ana", "bo"], at="2026-03-14", k=40)
    assert asked.context == {"day": "saturday"}
    expected = {"g": [(pick.item, pick.score) for pick in asked.items]}
    table = pl.DataFrame({"group": ["g"], "members": ["ana|bo"]})
    for day in (date(2026, 3, 14), "14 Mar 2026", "20260314"):
        assert lists(eh.batch(model, table.with_columns(timestamp=pl.lit(day)), k=40)) == expected
    for day in (date(2026, 3, 14), np.datetime64("2026-03-14"), "20260314"):
        assert lists(eh.batch(model, table, at=day, k=40)) == expected


def test_a_frame_keeps_its_labels_and_hears_what_was_ignored(model, caplog):
    table = pd.DataFrame({"members": ["ana|bo", "cy"], "mood": "calm"}, index=["a", "b"])
    assert eh.batch(model, table, k=1)["group"].to_list() == ["a", "b"]
    assert "ignored mood" in caplog.text
    with pytest.raises(eh.InputError, match="Give it the header members"):
        eh.batch(model, table.rename(columns={"members": "Who is coming"}))
    with pytest.raises(eh.InputError, match="Fit the data first"):
        eh.batch(model.data, table)


def test_a_bad_group_fills_its_error_and_the_rest_go_on(model, groups):
    frame = eh.batch(model, groups, k=1)
    assert frame.columns == ["group", "rank", "item", "score", "error"]
    errors = dict(frame.select("group", "error").rows())
    assert list(errors) == ["=1+1", "twice", "stranger", "nobody", "someday", "sometime", "007"]
    assert '"zzz"' in errors["stranger"]
    assert "no members" in errors["nobody"]
    assert '"caturday"' in errors["someday"]
    assert '"soon"' in errors["sometime"]


def test_a_group_with_nothing_to_choose_from_does_not_vanish(model):
    requests = pl.DataFrame({"group": ["g"], "members": ["ana|bo"]})
    frame = eh.batch(model, requests, only=["News 24"], veto=["News 24"])
    assert "No item" in frame["error"].item()


def test_the_tables_own_context_wins_over_the_default(model):
    requests = pl.DataFrame({"group": ["a", "b"], "members": "ana|bo", "day": ["monday", None]})
    spelled_out = requests.with_columns(pl.col("day").fill_null("sunday"))
    assert eh.batch(model, requests, context={"Day": "Sunday"}).equals(eh.batch(model, spelled_out))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "parts"])
def test_every_form_of_output_holds_the_same_lists(model, groups, tmp_path, name):
    summary = eh.batch_to(tmp_path / name, model, groups)
    assert (summary.groups, summary.failed) == (7, 4)
    expected = eh.batch(model, groups)
    if name == "out.csv":
        written = pl.read_csv(tmp_path / name, schema=expected.schema)
        expected = expected.with_columns(pl.col("group").replace("=1+1", "'=1+1"))
    else:
        written = pl.read_parquet(tmp_path / name)
    assert written.equals(expected)
    assert {path.name for path in tmp_path.iterdir()} == {"groups.csv", name}


@pytest.mark.parametrize("as_list", [False, True])
def test_parquet_groups_stream_to_the_same_lists(model, groups, tmp_path, as_list):
    table = pl.read_csv(groups, infer_schema=False)
    table = table.with_columns(pl.col("members").str.split("|")) if as_list else table
    table.write_parquet(tmp_path / "groups.parquet")
    assert eh.batch(model, tmp_path / "groups.parquet").equals(eh.batch(model, groups))


def test_a_rerun_makes_only_the_missing_parts(model, groups, tmp_path):
    out = tmp_path / "parts"
    eh.batch_to(out, model, groups)
    kept = (out / "part-000000.parquet").stat().st_ino
    (out / "part-000002.parquet").unlink()
    model.save(tmp_path / "model")
    assert eh.batch_to(out, eh.load(tmp_path / "model"), groups, threads=1).resumed_parts == 3
    assert (out / "part-000000.parquet").stat().st_ino == kept
    assert pl.read_parquet(out).equals(eh.batch(model, groups))


@pytest.mark.parametrize("change", ["k", "strategy", "veto", "model", "groups"])
def test_parts_from_other_settings_are_refused(model, groups, tmp_path, change):
    out = tmp_path / "parts"
    eh.batch_to(out, model, groups)
    before = {path: path.read_bytes() for path in out.iterdir()}
    settings = {"k": 2, "strategy": "balanced:fairness=1", "veto": ["News 24"]}
    if change == "model":
        model = eh.fit(eh.sample(users=24, seed=1))
    if change == "groups":
        groups.write_text(groups.read_text().replace("eli|fay", "eli"))
    with pytest.raises(eh.InputError, match="other settings"):
        eh.batch_to(out, model, groups, **{k: v for k, v in settings.items() if k == change})
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_other_files_are_never_overwritten(model, groups, tmp_path):
    before = groups.read_bytes()
    for output in (tmp_path, groups):
        with pytest.raises(eh.InputError):
            eh.batch_to(output, model, groups)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_an_interrupted_run_leaves_the_previous_file_whole(model, groups, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("previous")

    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        eh.batch_to(out, model, groups, progress=interrupt)
    assert out.read_text() == "previous"
    assert {path.name for path in tmp_path.iterdir()} == {"groups.csv", "out.csv"}


@pytest.mark.parametrize("source", ["club", "club/dataset.toml", "base.csv --users club/users.csv"])
def test_no_table_of_the_data_is_overwritten(cli, base_csv, tmp_path, source):
    (tmp_path / "club").mkdir()
    (tmp_path / "club/feedback.csv").write_text(base_csv.read_text())
    (tmp_path / "club/dataset.toml").touch()
    (tmp_path / "club/users.csv").write_text("user,age\n1,30\n")
    (tmp_path / "pairs.csv").write_text("group,members\ng,1|2\n")
    code, _, errors = cli("batch", *source.split(), "pairs.csv", "-o", "club/users.csv")
    assert (code, "the data itself" in errors) == (2, True)
    assert (tmp_path / "club/users.csv").read_text() == "user,age\n1,30\n"
    for _ in range(2):
        assert cli("batch", *source.split(), "pairs.csv", "-o", "club/lists.csv")[0] == 0


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_lists_replace_earlier_lists_but_not_a_table_of_data(model, groups, tmp_path, form):
    for _ in range(2):
        eh.batch_to(output := tmp_path / f"out.{form}", model, groups)
    getattr(pl.DataFrame({"Friend": ["ana"], "Pizza": [5]}), f"write_{form}")(output)
    before = output.read_bytes()
    with pytest.raises(eh.InputError, match="other than earlier lists"):
        eh.batch_to(output, model, groups)
    assert output.read_bytes() == before
