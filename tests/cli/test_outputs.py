"""An output replaces an earlier one, and never a file of the user's own."""

import pytest

import evenhand as eh
from tests.conftest import BASE

AUDIT = "audit views.csv --mitigate"
COMMANDS = [
    f"{AUDIT} weights --by activity --shuffles 100 -o out.csv",
    f"{AUDIT} cp --by popularity --shuffles 100 --rerank groups.csv -o out.csv",
    f"{AUDIT} cp --by popularity --shuffles 100 --rerank groups.csv -o out.parquet",
    "audit views.csv --by activity --shuffles 100 --report out.html",
    "evaluate views.csv --export-training out.csv",
    "evaluate views.csv --export-training out.parquet",
    "evaluate views.csv --strategy average --report out.html",
]


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_only_an_earlier_output_is_replaced(command, cli, tmp_path):
    eh.sample_tables(300, 20, 9000, 100)["feedback"].write_csv(tmp_path / "views.csv")
    (tmp_path / "groups.csv").write_text("group,members\npair,ana|bo\n")
    words = command.split()
    (output := tmp_path / words[-1]).write_text(BASE)
    code, _, error = cli(*words)
    assert (code, "left as it is" in " ".join(error.split()), output.read_text()) == (2, True, BASE)
    output.unlink()
    assert [cli(*words)[0], cli(*words)[0]] == [0, 0]
    assert output.stat().st_size
