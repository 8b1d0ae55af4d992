"""Each group's own conditions, vetoes and k; a ledger; titles and reasons."""

import polars as pl
import pytest

import evenhand as eh

TABLE = (
    "group,members,day,where,only,veto,k\n"
    "plain,ana|bo,saturday,,,,\n"
    "picky,ana|bo,,genre!=sport; provider=Bluebird|Northlight,,Wild Coasts|Deep Blue,2\n"
    "short,cy|dee,,,News 24|Cup Final|Toon Town,Cup Final,7\n"
    "typo,ana,,,,Cup Finl,\n"
    "genre,ana,,,,genre=sport,\n"
    "odd,ana,,genre=sprot,,,\n"
    "half,ana,,,,,1.5\n"
)
ASKED = {
    "plain": (["ana", "bo"], {"context": {"day": "saturday"}, "k": 3}),
    "picky": (
        ["ana", "bo"],
        {
            "where": ["genre!=sport", "provider=Bluebird|Northlight"],
            "veto": ["Wild Coasts", "Deep Blue"],
            "k": 2,
        },
    ),
    "short": (["cy", "dee"], {"only": ["News 24", "Toon Town"], "k": 7}),
}


@pytest.fixture(scope="module")
def model():
    return eh.fit(eh.sample(users=24))


@pytest.fixture
def groups(tmp_path):
    (tmp_path / "groups.csv").write_text(TABLE)
    return tmp_path / "groups.csv"


def check(lists, model, *columns):
    for group, (members, query) in ASKED.items():
        limits = {"bo": "genre!=news"} if "bo" in members else None
        picks = model.recommend(members, limits=limits, **query).items
        rows = lists.filter(group=group).select("item", "score", *columns).rows()
        assert rows == [(p.item, p.score, *(getattr(p, c) for c in columns)) for p in picks]
    failed = lists.filter(pl.col("error").is_not_null())
    assert failed["group"].to_list() == ["typo", "genre", "odd", "half"]
    assert lists["group"].unique(maintain_order=True).to_list() == [*ASKED, *failed["group"]]


def test_each_group_gets_what_it_would_get_alone(model, groups):
    check(eh.batch(model, groups, k=3, limits={"bo": "genre!=news"}), model)


def test_reasons_and_titles_are_those_of_the_decision(model, groups):
    lists = eh.batch(model, groups, k=3, limits={"bo": "genre!=news"}, reasons=True)
    check(lists, model, "title", "reason")
    basic = eh.batch(model, groups, reasons="basic")
    assert basic["score"].is_null().all() and not basic["reason"].str.contains(r"\bana\b").any()


def test_a_ledger_counts_and_a_changed_one_does_not_resume(model, groups, tmp_path):
    home = model.remembering(tmp_path / "home.db")
    home.rate("zed", {"News 24": 50})
    for _ in range(3):
        home.choose(["ana", "bo"], "Cup Final")
    lists = eh.batch(home, groups, k=3, limits={"bo": "genre!=news"})
    check(lists, home)
    assert not lists.equals(eh.batch(model, groups, k=3, limits={"bo": "genre!=news"}))
    newcomer = pl.DataFrame({"group": ["new"], "members": ["zed|ana"]})
    assert eh.batch(home, newcomer, limits={"zed": "genre=news"})["error"].is_null().all()

    eh.batch_to(tmp_path / "parts", home, groups)
    assert eh.batch_to(tmp_path / "parts", home, groups).resumed_parts == 1
    home.choose(["ana", "bo"], "Cup Final")
    with pytest.raises(eh.InputError, match="another model"):
        eh.batch_to(tmp_path / "parts", home, groups)


def test_the_command_line_writes_reasons_over_earlier_lists(cli, model, groups):
    model.save("model")
    for more in ([], ["--reasons"], []):
        assert cli("batch", "model", groups, "-o", "x[1]/o.parquet", *more)[0] == 0
        assert ("reason" in pl.read_parquet("x[1]/o.parquet", glob=False)) == bool(more)


def test_a_time_with_an_offset_is_on_its_own_clock(model):
    table = {"group": ["g"], "members": ["ana|bo"]}
    timed = pl.DataFrame(table | {"timestamp": ["2026-03-14T20:45:00-08:00"]})
    decision = model.recommend(["ana", "bo"], at="2026-03-14T20:45:00-08:00")
    assert decision.context == {"day": "saturday", "slot": "prime-time"}
    assert eh.batch(model, timed)["score"].to_list() == [pick.score for pick in decision.items]


@pytest.mark.parametrize("reasons", [False, True])
def test_a_misspelled_member_gets_a_suggestion_that_a_batch_can_follow(model, reasons):
    table = pl.DataFrame({"group": ["typo"], "members": ["ana|boo"]})
    error = eh.batch(model, table, reasons=reasons)["error"].item()
    assert error == 'sample has no user "boo". Did you mean "bo"?'
