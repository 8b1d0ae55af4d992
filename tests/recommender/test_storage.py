import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import evenhand as eh
from tests.conftest import BASE

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def saved(base_csv, tmp_path):
    base_csv.write_text(BASE + "Zoë,f,5,9\n", encoding="utf-8")
    eh.fit(eh.read(base_csv), "ease").save(tmp_path / "model")
    return tmp_path / "model"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_saving_again_replaces_the_model_and_keeps_other_files(saved, base_csv):
    (saved / "notes.txt").write_text("mine")
    eh.fit(eh.read(base_csv), "svd").save(saved)
    assert eh.load(saved).scorer.name == "svd"
    assert sorted(path.suffix for path in saved.iterdir()) == [".json", ".npz", ".txt"]


@pytest.mark.parametrize("name", ["holiday.jpg", "model.json"])
def test_a_folder_that_is_not_a_model_is_left_alone(saved, tmp_path, name):
    (folder := tmp_path / "mine").mkdir()
    (folder / name).write_text("{}")
    with pytest.raises(eh.InputError, match="not an Evenhand model"):
        eh.load(saved).save(folder)
    assert contents(folder) == {name: b"{}"}


def test_a_failed_save_leaves_the_previous_model(saved, base_csv, monkeypatch):
    before, model = contents(saved), eh.fit(eh.read(base_csv), "svd")

    def interrupted(path, **_):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.save(saved)
    assert contents(saved) == before


def test_users_attributes_are_not_saved(tmp_path):
    model = eh.fit(eh.sample(users=12))
    model.save(tmp_path / "model")
    assert "gender" in model.data.user_attributes
    assert "gender" not in (tmp_path / "model/model.json").read_text()


def test_a_newer_format_says_to_upgrade(saved):
    manifest = json.loads((saved / "model.json").read_text())
    (saved / "model.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(eh.InputError, match=r"format 99.*Upgrade"):
        eh.load(saved)


def test_damage_is_refused_or_harmless(saved):
    expected, files = eh.load(saved).recommend(["Zoë", 1]).to_dict(), contents(saved)
    chance, refused = random.Random(0), 0
    for _ in range(300):
        name = chance.choice(sorted(files))
        whole, at = files[name], chance.randrange(len(files[name]))
        noise = chance.choice([chance.randbytes(1), b"[" * 5000, b"1e999", b"null", b""])
        (saved / name).write_bytes(
            chance.choice([whole[:at], whole[:at] + noise + whole[at + 1 :]])
        )
        try:
            assert eh.load(saved).recommend(["Zoë", 1]).to_dict() == expected
        except eh.InputError:
            refused += 1
        (saved / name).write_bytes(whole)
    assert refused > 250


@pytest.mark.parametrize("suffix", [".json", ".npz"])
def test_a_missing_file_is_damage(saved, suffix):
    next(saved.glob(f"*{suffix}")).unlink()
    with pytest.raises(eh.InputError, match="damaged"):
        eh.load(saved)


@pytest.mark.parametrize(
    "folder", sorted(FIXTURES.glob("models-*/*/")), ids=lambda p: f"{p.parent.name}-{p.name}"
)
def test_models_of_every_format_still_give_their_answers(folder, tmp_path):
    """These folders stand for what users have saved. Never write them again."""
    model = eh.load(shutil.copytree(folder, tmp_path / "model"))
    for question, answer in json.loads((folder / "answers.json").read_text()):
        scores = {pick.item: pick.score for pick in model.recommend(**question).items}
        assert scores == pytest.approx(answer, abs=1e-7)


def test_a_model_of_format_2_keeps_its_origin_limits_and_marks():
    model = eh.load(FIXTURES / "models-2" / "auto")
    origin, data = model.origin, model.data
    assert (origin.scorer, origin.seed, origin.held.choices.tolist()) == (
        "auto",
        3,
        [*range(6, 18)],
    )
    assert data.limits == {"Zoë": ("year<2010",)} and len(origin.held.erasures) == 1
    assert [data.items[marks.item[0]] for marks in (data.seen, data.wishes)] == ["f08", "f09"]


def test_a_model_of_format_1_can_be_refitted_and_saved_anew(tmp_path):
    old = eh.load(FIXTURES / "models-1" / "ease")
    assert old.data.contexts.incidental == ("day", "slot")
    with eh.Ledger(tmp_path / "ledger.db") as ledger:
        old.remembering(ledger).rate("noor", {"i1": 5})
        eh.refit(old, ledger).save(tmp_path / "model")
    assert len(eh.load(tmp_path / "model").data.feedback) == len(old.data.feedback) + 1
