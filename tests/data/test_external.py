"""Another model's scores and vectors, from the files to the list."""

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.core.builder import DatasetBuilder
from evenhand.core.people import People
from evenhand.scorers.base import Situation
from evenhand.scorers.external import External
from tests.data.plain import refusal, says

SCORES = "user,item,score\n1,a,9\n1,c,2\n1,d,6\n1,f,4\n2,b,-1\n2,c,7\n2,d,3\n2,f,-3\n"
USERS = pl.DataFrame({"user": ["1", "2"], "x": [1.0, 0.5], "y": [0.0, 2.0]})
ITEMS = pl.DataFrame({"item": [*"abcde"], "x": [4, 1, 0, 2, -1], "y": [0.0, 1, 3, 2, 0.5]})


def utilities(data, *users):
    people = People.of(data, data.users.find_all(users))
    return External().fit(data).score(people, Situation())


def test_scores_are_relative_to_the_best_and_unknown_where_absent(base_csv, write):
    data = eh.read(base_csv, scores=write(SCORES))
    expected = [[1, np.nan, 2 / 9, 6 / 9, np.nan, 4 / 9], [np.nan, 0.2, 1, 0.6, np.nan, 0]]
    np.testing.assert_allclose(utilities(data, "1", "2"), expected)
    assert (utilities(data, "3") >= 0.5).all()


def test_the_history_says_what_was_seen(base_csv, write):
    model = eh.fit(eh.read(base_csv, scores=write(SCORES)))
    listed = model.recommend(["1", "2"], k=2, strategy="average").to_dict()["items"]
    assert [entry["item"] for entry in listed] == ["d", "f"]


def one_cell(frame, join):
    return frame.select(pl.nth(0), vector=join(pl.concat_list("x", "y")))


@pytest.mark.parametrize(
    "saved",
    [
        lambda frame: frame,
        lambda frame: frame.write_csv(),
        lambda frame: frame.write_csv(separator=";", decimal_comma=True),
        lambda frame: frame.with_row_index("").write_csv(),
        lambda frame: frame.rename({frame.columns[0]: "", "x": "0", "y": "1"}).write_csv(),
        lambda frame: frame[:, [0, 2, 1]] if "item" in frame else frame,
        lambda frame: one_cell(frame, lambda cells: cells),
        lambda frame: one_cell(
            frame, lambda cells: "[" + cells.cast(pl.List(pl.String)).list.join(", ") + "]"
        ).write_csv(),
    ],
)
def test_vectors_give_their_products(base_csv, write, saved):
    tables = {"user_vectors": saved(USERS), "item_vectors": saved(ITEMS)}
    tables = {k: write(v, f"{k}.csv") if isinstance(v, str) else v for k, v in tables.items()}
    raw = (USERS[:, 1:].to_numpy() @ ITEMS[:, 1:].to_numpy().T).clip(0)
    found = utilities(eh.read(base_csv, **tables), "1", "2")
    np.testing.assert_allclose(found, raw / raw.max(axis=1, keepdims=True))


def test_products_that_are_all_negative_keep_their_best(base_csv):
    items = ITEMS.with_columns(x=pl.col("x") - 10)
    found = utilities(eh.read(base_csv, user_vectors=USERS, item_vectors=items), "1")[0]
    assert found[0] == 1 > found[3] > 0


def test_someone_without_a_vector_gets_one_from_their_history(base_csv):
    model = eh.fit(eh.read(base_csv, user_vectors=USERS, item_vectors=ITEMS), scorer=External())
    for liked, alike in (("a", "d"), ("d", "c")):
        decision = model.recommend(["new"], guests={"new": {liked: 5}}, only=["c", "d", "e"], k=1)
        assert decision.to_dict()["items"][0]["item"] == alike


def test_they_follow_their_ids_through_changes(base_csv, write):
    for tables in ({"scores": write(SCORES)}, {"user_vectors": USERS, "item_vectors": ITEMS}):
        data = eh.read(base_csv, **tables)
        changed = DatasetBuilder(data).add_users(["0"]).add_items(["0"]).remove(users=["1"]).build()
        np.testing.assert_allclose(utilities(changed, "2")[:, 1:], utilities(data, "2"))


def test_in_a_dataset_toml(base_csv, write):
    write(SCORES, "model.csv")
    settings = write(f'feedback = "{base_csv.name}"\nscores = "model.csv"\n', "dataset.toml")
    assert len(eh.read(settings).external.score) == 8


def test_what_cannot_be_used(base_csv, write):
    says(refusal(base_csv, scores=write(SCORES + "1,a,3\n")), "line 10", "second score")
    says(refusal(base_csv, user_vectors=USERS), "`item_vectors`")
    for items, cause in (
        (ITEMS.drop("y"), "has 2 numbers in a row"),
        (pl.concat([ITEMS, ITEMS[:1]]), "row 6"),
        (ITEMS.with_columns(y=None), "is blank"),
        (ITEMS.with_columns(y=pl.lit("high")), "is not a number"),
    ):
        says(refusal(base_csv, user_vectors=USERS, item_vectors=items), cause)
    with pytest.raises(eh.InputError, match="needs `scores`"):
        eh.fit(eh.read(base_csv), scorer=External())


def test_a_saved_model_keeps_them(base_csv, write, tmp_path):
    for tables in ({"scores": write(SCORES)}, {"user_vectors": USERS, "item_vectors": ITEMS}):
        model = eh.fit(eh.read(base_csv, **tables))
        model.save(tmp_path / "model")
        before, after = (
            m.recommend(["1", "2"]).to_dict() for m in (model, eh.load(tmp_path / "model"))
        )
        assert before == after
