"""Another model's scores are judged only if that model was trained on the training split."""

import json

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.evaluation import training_rows
from evenhand.scorers.external import External

USERS, ITEMS = 150, 90


@pytest.fixture(scope="module")
def rows():
    random, rated = np.random.default_rng(0), []
    for user in range(USERS):
        odds = np.where(np.arange(ITEMS) % 3 == user % 3, 6.0, 1.0)
        for item in random.choice(ITEMS, 20, replace=False, p=odds / odds.sum()):
            rated.append((f"u{user}", f"i{item}", 4.5 if item % 3 == user % 3 else 2.0))
    return pl.DataFrame(rated, ["user", "item", "rating"], orient="row")


def scores_from(rows, rank=3, seen=True):
    """Someone else's model: a truncated SVD of who rated what."""
    rated = np.zeros((USERS, ITEMS))
    rated[tuple(rows[side].str.slice(1).cast(int) for side in ("user", "item"))] = 1
    left, sizes, right = np.linalg.svd(rated, full_matrices=False)
    scores = left[:, :rank] * sizes[:rank] @ right[:rank]
    cells = zip(*np.nonzero(rated < 1 + seen), strict=True)
    scored = [(f"u{user}", f"i{item}", scores[user, item]) for user, item in cells]
    return pl.DataFrame(scored, ["user", "item", "score"], orient="row")


@pytest.mark.parametrize("command", ["evaluate --strategy average", "audit --by activity"])
def test_export_then_train_then_judge(rows, cli, command):
    rows.write_csv("r.csv")
    words = *command.split(), "r.csv", "--json"
    assert cli(*words, "--export-training", "train.csv")[:2] == (0, "")
    train = pl.read_csv("train.csv")
    assert len(train) == len(train.join(rows, rows.columns)) == 0.8 * len(rows)
    scores_from(train).write_csv("s.csv")
    words += "--scores", "s.csv", "--scorer", External.name
    code, _, err = cli(*words)
    assert (code, "--export-training" in err, "--trained-on" in err) == (2, True, True)
    code, out, _ = cli(*words, "--trained-on", "train.csv")
    assert (code, json.loads(out)["settings"]["scorer"]) == (0, "external")
    for wrong in (("train.csv", "--seed", 1), ("r.csv",)):
        code, _, err = cli(*words, "--trained-on", *wrong)
        assert (code, "was trained on are held out here" in err) == (2, True)


@pytest.mark.parametrize(
    ("model", "said"),
    [({"rank": 30}, "times as high"), ({"seen": False}, "skip the held-out likes")],
)
def test_scores_that_know_the_held_out_rows_are_refused_whatever_is_claimed(rows, model, said):
    train = training_rows(eh.read(rows))

    def judged(trained):
        data = eh.read(rows, scores=scores_from(trained, **model))
        return eh.evaluate(data, scorer=["popular", "external"], trained_on=train, metrics=[])

    assert judged(train).estimate("external", "ndcg").mean < 0.3
    with pytest.raises(eh.InputError, match=said):
        judged(rows)


def test_rows_of_other_data_prove_nothing(rows):
    data = eh.read(rows, scores=scores_from(rows))
    with pytest.raises(eh.InputError, match="are not those of"):
        eh.evaluate(
            data, scorer="external", trained_on=rows.with_columns(user="x" + pl.col("user"))
        )


def test_an_export_of_viewings_reads_back_as_the_training_part(tmp_path):
    data = eh.sample(users=30, items=8, viewings=900, events=80)
    training_rows(data).write_csv(tmp_path / "t.csv")
    again, train = eh.read(tmp_path / "t.csv").feedback, eh.evaluate(data, "average").protocol.train
    for column in ("item", "value", "time"):
        assert sorted(getattr(again, column)) == sorted(getattr(train.feedback, column))


def test_an_export_never_replaces_the_data(base_csv, cli):
    code, _, err = cli("evaluate", base_csv, "--export-training", base_csv)
    assert (code, "the data itself" in err) == (2, True)
