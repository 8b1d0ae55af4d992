"""An audit with `--test` judges by rows that its model has not seen."""

import polars as pl

import evenhand as eh
from evenhand.auditing.setup import AuditSetup


def test_rows_that_are_in_the_test_table_are_not_trained_on():
    rows = [(f"u{u}", f"i{i}", 1 + (u * i) % 5) for u in range(12) for i in range(10)]
    whole = pl.DataFrame(rows, ["user", "item", "rating"], orient="row")
    bench = AuditSetup.of(eh.read(whole), test=whole.gather_every(7))

    def pairs(feedback):
        return set(zip(feedback.user.tolist(), feedback.item.tolist(), strict=True))

    assert (len(bench.train.feedback), len(bench.held)) == (102, 18)
    assert not pairs(bench.train.feedback) & pairs(bench.held)
    assert any("are not trained on: 18." in notice for notice in bench.notices)
