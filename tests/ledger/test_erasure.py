import polars as pl
import pytest

import evenhand as eh
from evenhand.ledger.errors import ConflictError
from tests.household import balances, ratings


def test_shared_choices_stay_with_the_others(anywhere):
    anywhere.choose(["ana", "bo", "zelda"], "x")
    anywhere.choose(["zelda"], "w")
    anywhere.rate("zelda", {"x": 1, "y": 2})
    assert anywhere.erase("zelda") == {"choices": 2, "ratings": 2}
    assert [choice.members for choice in anywhere.ledger.choices()] == [["ana", "bo"]]
    assert (anywhere.ledger.ratings(), anywhere.ledger.people()) == ([], ["ana", "bo"])
    assert balances(anywhere, ["ana", "bo"]) == [-0.5, 0.5]
    assert anywhere.erase("zelda") == {"choices": 0, "ratings": 0}


def test_no_byte_of_the_id_stays_in_any_file(home, tmp_path):
    for evening in range(30):
        home.choose(["ana", "zelda"], "x", key=f"zelda-{evening}")
        home.rate("zelda", {"x": 2}, key=f"zelda-rates-{evening}")
    home.report(1, "zelda", 0.5)
    assert b"zelda" in (tmp_path / "ledger.db").read_bytes()
    home.erase("zelda")
    assert [b"zelda" in path.read_bytes() for path in tmp_path.iterdir()] == [False]


def test_every_replica_treats_them_as_never_known(anywhere, model, where):
    anywhere.choose(["ana", "zelda"], "x")
    anywhere.recommend(["ana", "zelda"])
    with eh.Ledger(where) as elsewhere:
        elsewhere.erase("zelda")
    for call in (anywhere.recommend, anywhere.balance, lambda who: anywhere.choose(who, "x")):
        with pytest.raises(eh.InputError, match='no user "zelda"'):
            call(["ana", "zelda"])
        with pytest.raises(eh.InputError) as near:
            call(["zeld"])
        assert "zelda" not in str(near.value)
    assert anywhere.group("flat") == ("ana", "bo")
    as_guest = anywhere.recommend([], guests=["zelda"]).items[0].utilities["zelda"]
    assert as_guest == model.recommend([], guests=["gil"]).items[0].utilities["gil"]


def test_someone_who_returns_starts_afresh(home):
    home.erase("zelda")
    for name in ("zelda", "noor"):
        home.rate(name, {"x": 5})
    picks = home.recommend(["zelda", "noor"]).items
    assert all(pick.utilities["zelda"] == pick.utilities["noor"] for pick in picks)


def test_a_late_retry_does_not_bring_them_back(anywhere):
    anywhere.rate("noor", {"x": 5}, key="rating")
    anywhere.choose(["ana", "noor"], "x", key="choice")
    anywhere.erase("noor")
    with pytest.raises(ConflictError, match="erased"):
        anywhere.rate("noor", {"x": 5}, key="rating")
    with pytest.raises(ConflictError, match="erased"):
        anywhere.choose(["ana", "noor"], "x", key="choice")
    assert anywhere.ledger.people() == ["ana"]


def test_nor_does_a_write_that_was_under_way(anywhere):
    choice, before = anywhere.choose(["ana", "zelda"], "x"), anywhere.ledger.state()
    anywhere.erase("zelda")
    with pytest.raises(ConflictError, match="meanwhile"):
        anywhere.ledger.add_choice(choice, before)
    assert anywhere.ledger.people() == ["ana"]


def test_nor_in_the_unused_space_of_a_page(home, tmp_path):
    """Splitting a page now and then leaves a copy of a row there. This plants one."""
    home.choose(["ana", "zelda"], "x")
    home.ledger.close()
    content = bytearray((path := tmp_path / "ledger.db").read_bytes())
    page = int.from_bytes(content[16:18])
    middle = content.index(b"zelda") // page * page + page // 2
    content[middle : middle + 5] = b"zelda"
    path.write_bytes(content)
    home.erase("zelda")
    assert b"zelda" not in path.read_bytes()


def test_a_mistyped_id_is_not_erased_unless_forced(home, cli):
    home.choose(["ana", "bo"], "x")
    code, _, error = cli("ledger", "ledger.db", "--erase", "Bo")
    assert code == 2 and 'Did you mean "bo"?' in error and "--force" in error
    assert not home.ledger.state().erased
    assert cli("ledger", "ledger.db", "--erase", "zelda", "--force")[0] == 0
    assert cli("ledger", "ledger.db", "--erase", "bo")[1] == "Erased bo. Choices: 1. Ratings: 0.\n"
    assert list(home.data.users) == ["ana", "cy"]


def test_their_limits_do_not_pass_to_whoever_takes_the_id(tmp_path):
    items = pl.DataFrame({"item": list("xyzw"), "genres": ["Horror", "Drama", "Drama", "Drama"]})
    users = pl.DataFrame({"user": ["zelda"], "limits": ["genres!=Horror"], "age": [41]})
    home = eh.fit(eh.read(ratings(), items=items, users=users)).remembering(tmp_path / "ledger.db")
    assert home.export_person("zelda")["attributes"] == {"age": ["41"]}
    home.erase("zelda")
    home.put_person("zelda")
    held = home.export_person("zelda")
    assert [part for part in held if held[part]] == ["user", "balance"]
