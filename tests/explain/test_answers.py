import itertools
import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

import evenhand as eh
from evenhand.cli.app import app
from evenhand.core import time_limit
from evenhand.explain import EXPLAINERS
from evenhand.explain.public_facts import waiting_list
from evenhand.explain.wording.phrases import ordinal, percent
from tests.explain.cases import FANS, NAMES, STRATEGIES, cinema, decide, listed, problems, sample

METHODS = [part.name for part in EXPLAINERS if part.name != "efm"]
RANKS = {ordinal(rank): rank for rank in range(1, 200)}
TOPS = {"three": 3, "five": 5, "ten": 10, "20": 20, "50": 50, "100": 100}


def reasons(decision, detail=True):
    return [item["reason"] for item in decision.to_dict(detail)["items"]]


def claims(reason, table, item, above, k):
    """Each claim that a reason makes, as whether it is true."""
    names, own = NAMES[: len(table)], table[:, [item]]
    rank = dict(zip(names, (table > own).sum(axis=1) + 1, strict=True))
    reach = dict(zip(names, (table >= own).sum(axis=1), strict=True))
    if found := re.match(r"No one ranks it below (\w+)", reason):
        yield max(rank.values()) == RANKS[found[1]]
    if reason.startswith(("Everyone's first", "No one ranks anything")):
        yield max((reach if "Everyone" in reason else rank).values()) == 1
    if found := re.match(r"(Joint )?(\w+) choice for (.*)", reason):
        for name in set(re.findall(r"\w+", found[3])) & set(names):
            yield (rank if found[1] else reach)[name] == RANKS[found[2].lower()]
    if found := re.match(r"In the top (\w+) for (.*)", reason):
        yield from (
            reach[n] <= TOPS[found[1]] for n in set(re.findall(r"\w+", found[2])) & set(names)
        )
    if found := re.search(r"everyone's top (\w+)(%?)", reason):
        share = {"quarter": 0.25, "half": 0.5}.get(found[1]) or (found[2] and int(found[1]) / 100)
        yield max(reach.values()) <= (share * table.shape[1] if share else TOPS[found[1]])
    if found := re.search(r"for (\w+), who had got least", reason):
        served = table[:, above].sum(axis=1) / np.sort(table)[:, -k:].sum(axis=1)
        yield names[served.argmin()] == found[1]
    if found := re.search(r"[Ee]veryone gives it at least (.*)\.$", reason):
        yield own.min() >= float(found[1])


@pytest.mark.parametrize("items", [6, 40, 900])
def test_every_claim_in_a_reason_is_true(items):
    random, checked = np.random.default_rng(items), []
    for strategy, members, levels in zip(
        ["balanced", "average", "gfar", "most-pleasure"] * 3,
        [1, 2, 3, 4, 5, 3] * 2,
        [5, 1000, 1000] * 4,
        strict=True,
    ):
        table = random.integers(0, levels + 1, (members, items)) / levels
        decision = decide(table, strategy, 4)
        places = [int(item[1:]) for item in listed(decision)]
        for place, reason in enumerate(reasons(decision)):
            truths = list(claims(reason, table, places[place], places[:place], 4))
            assert all(truths), reason
            checked += truths
    assert len(checked) > 40


def test_reasons_vary_and_never_quote_a_useless_rank():
    said = reasons(cinema().recommend(["p0", "p1", "p2"]))
    assert len(set(said)) == 5
    assert not re.search(r"\d(st|nd|rd|th)", " ".join(said))


def test_no_liking_is_claimed_for_a_blank_a_newcomer_or_someone_indifferent():
    blank = eh.aggregate({"ana": {"x": 5, "y": 1, "z": 2}, "bo": {"y": 2, "z": 3}}, k=1)
    newcomer = cinema().recommend(["p0"], guests=["bo"])
    indifferent = decide([[0.9, 0.1, 0.2], [0.5, 0.5, 0.5]], k=1)
    for decision in (blank, newcomer, indifferent):
        assert not re.search(r"\bbo\b|[Ee]veryone|No one", " ".join(reasons(decision)))


def test_a_reason_appeals_only_to_what_the_strategy_heeds():
    table = [[1, 0.1, 0.6, 0], [0.3, 1, 0.1, 0]]
    assert "had got least" in " ".join(reasons(decide(table, "balanced")))
    assert "had got least" not in " ".join(reasons(decide(table, "average")))
    assert reasons(decide(table, "consensus", 1)) == ["The best for agreement."]


def told(decision):
    return f"{reasons(decision, False)} {decision.explain(method='strategy', detail=False)}"


@pytest.mark.parametrize(
    ("strategy", "claim"),
    [
        ("fargo", "get their way"),
        ("skyline", "get their way"),
        ("influence", "get their way"),
        ("expertise", "more feedback"),
    ],
)
def test_weights_that_were_given_are_not_put_down_to_the_strategy(strategy, claim):
    def said(weights):
        return told(sample().recommend(["ana", "bo"], k=1, strategy=strategy, weights=weights))

    assert claim in said(None)
    assert claim in said({"bo": 9})
    assert claim not in said({"ana": 1, "bo": 9})


def test_given_weights_are_mentioned_where_they_count():
    def said(strategy, weights):
        return told(decide([[1, 0], [0, 1], [1, 0]], strategy, 1, weights=weights))

    assert "by the weights given" in said("plurality", {"bo": 9})
    assert "counts by that weight" in said("plurality", {"bo": 9})
    assert "weight" not in said("plurality", dict.fromkeys(NAMES[:3], 0))
    assert "weight" not in said("least-misery", {"bo": 9})


@pytest.mark.parametrize(
    ("strategy", "claim"),
    [
        ("balanced", "counting most whoever has been giving way"),
        ("skyline:rank=balanced", "counting most whoever has been giving way"),
        ("sdaa", "last time"),
        ("siaa", "less satisfied before"),
    ],
)
def test_a_rule_speaks_of_the_past_exactly_when_the_past_counted(strategy, claim, tmp_path):
    with eh.Ledger(tmp_path / "ledger.db") as ledger:
        home, pair = sample().remembering(ledger), ["ana", "bo"]
        assert claim not in told(home.recommend(pair, strategy=strategy))
        home.choose(pair, "Cup Final")
        assert claim not in told(home.recommend(pair, strategy=strategy, weights={"bo": 2}))
        remembered = told(home.recommend(pair, strategy=strategy))
    assert claim in remembered
    assert not re.search("serves least|weight", remembered)


def test_an_assumed_score_is_not_passed_off_as_the_members_own():
    blank = eh.aggregate({"ana": {"x": 5, "y": 1, "z": 2}, "bo": {"y": 2, "z": 3}}, k=3)
    assert "What bo thinks of it is unknown" in str(blank.explain("x", "strategy"))
    assert "unknown" not in str(blank.explain("z", "strategy"))
    newcomer = cinema().recommend(["p0"], guests=["bo"], k=1)
    assert "What bo thinks of it is unknown" in str(newcomer.explain(method="strategy"))


def test_a_score_and_the_rating_that_it_stands_for_are_said_together():
    scores = {"ana": {"x": 5, "y": 1}, "bo": {"x": 3, "y": 2}}
    said = str(eh.aggregate(scores, strategy="average", k=1).explain())
    assert "Its average is 4," in said
    assert "scores 0.75 out of 1 (a rating of 4), thanks to ana (+0.62) and bo (+0.12)" in said
    assert "a rating" not in str(eh.aggregate(scores, strategy="borda", k=1).explain())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_pairs_basic_answers_depend_on_orders_alone(strategy):
    """Whatever the two members think, the same orders get the same words and evidence."""
    answers, methods = {}, ["strategy", "contribution", "why-not"]
    for table, _, _ in problems(9):
        decision = decide(table[:2, :3], strategy, 1)
        answer = [decision.explain(f"i{item}", methods, False).to_dict() for item in range(3)]
        answer += [reasons(decision, detail=False), decision.to_dict(detail=False)["items"]]
        by_average = listed(decide(table[:2, :3], "average", 3))
        orders = *listed(decision), None, *waiting_list(decision.case), None, *by_average
        blanks = tuple(decision.case.without_evidence)
        assert answers.setdefault((orders, blanks), answer) == answer


def test_basic_answers_name_no_member_and_no_past_item():
    decision = cinema().recommend(FANS, k=2)
    answer = decision.explain(method=METHODS, detail=False)
    text = answer.to_json() + decision.explain(detail=False).to_json()
    assert not re.search(r"\bp\d", text)
    assert set(re.findall(r"Film \d+", text)) == {pick.title for pick in decision.items} | {
        decision.case.data.title(waiting_list(decision.case)[0])
    }
    assert {one.method for one in answer if not one.withheld} == {
        "strategy",
        "why-not",
        "features",
        "lime",
    }


@pytest.mark.parametrize(
    "asked",
    [
        {"members": FANS[:2]},
        {"members": FANS, "weights": {"p0": 50}},
        {"members": FANS[:1], "guests": ["x", "y", "z"]},
    ],
)
def test_the_groups_taste_is_private_where_it_is_nearly_one_members(asked):
    answer = cinema().recommend(**asked).explain(method=["features", "lime"], detail=False)
    assert {one.evidence["cause"] for one in answer} == {"private"}


def test_basic_why_not_does_not_say_that_someone_has_seen_it(base_csv):
    decision = eh.fit(eh.read(base_csv)).recommend([1, 2], k=1)
    (lost,) = {"d", "e"} - set(listed(decision))
    seen, beaten = (decision.why_not(item, detail=False)[0] for item in ("b", lost))
    assert seen.evidence == beaten.evidence
    assert seen.text.replace("“b”", f"“{lost}”") == beaten.text


def test_a_round_robin_score_is_one_members_utility_so_it_needs_detail():
    decision = decide([[0.9, 0.1], [0.5, 0.8]], "round-robin")
    assert [item["score"] for item in decision.to_dict()["items"]] == [0.9, 0.8]
    assert [item["score"] for item in decision.to_dict(detail=False)["items"]] == [None, None]


def test_the_default_is_the_few_that_suit_the_question():
    decision = cinema().recommend(FANS, k=1)

    def methods(explanations):
        return [one.method for one in explanations]

    assert methods(decision.explain()) == ["strategy", "contribution", "features"]
    alone = cinema().recommend(FANS[:1], k=1)
    assert methods(alone.why(alone.items[0].title)) == ["strategy", "history", "features"]
    assert methods(decision.why("film 1")) == ["why-not"]
    assert methods(sample().recommend(["ana"], k=1).explain()) == ["strategy"]
    assert "not on the list" in str(decision.explain("f1", "lore"))


def test_member_order_changes_no_explanation():
    def said(members):
        return [
            sorted(re.findall(r"\w+", one.text))
            for one in cinema().recommend(members, k=2).explain(method=METHODS)
        ]

    assert said(["p0", "p4", "p9"]) == said(["p9", "p0", "p4"])


@pytest.mark.parametrize("scorer", ["ease", "svd", "popular", "given", "shares", "als", "user-knn"])
def test_every_method_answers_on_tiny_data(base_csv, scorer):
    items = base_csv.with_name("items.csv")
    items.write_text("item,genre\na,x\nb,x\nc,y\nd,y\ne,\n")
    model = eh.fit(eh.read(base_csv, items=items), scorer)
    for decision in (
        model.recommend([1, 2], guests=["zoe"]),
        model.recommend([3], veto=list("abcde")),
    ):
        usable = [name for name in METHODS if not EXPLAINERS.parse(name).lacks(decision.case)]
        for item in "abcde":
            answer = json.loads(decision.explain(item, usable).to_json())["explanations"]
            assert [one["method"] for one in answer] == usable
    assert "empty" in str(decision.explain())


@pytest.mark.parametrize("method", ["contribution", "why-not", "history", "rules", "lore"])
def test_a_time_limit_stops_a_method_within_one_item(method, monkeypatch):
    decision = cinema().recommend(FANS, k=1, strategy="average", seen="keep")
    item = "f1" if method == "why-not" else listed(decision)[0]
    monkeypatch.setattr(time_limit, "thread_time", itertools.count().__next__)
    with time_limit.within(1.5), pytest.raises(eh.InputError, match="more than the limit"):
        decision.explain(item, method)
    assert len(decision.explain(item, method)) == 1


def test_titles_stay_text_in_a_notebook():
    decision = eh.aggregate({"ana": {"<script>{x}": 5, "y": 1}}, k=1)
    assert "&lt;script&gt;{x}" in decision.explain()._repr_html_()


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "1%", "99%", "100%"]


@pytest.mark.parametrize("basic", [False, True])
def test_the_command_line_gives_pythons_answer(basic):
    arguments = ["explain", "sample", "ana", "bo", "-k", "2", *["--basic"] * basic]
    expected = sample().recommend(["ana", "bo"], k=2).explain(detail=not basic)
    assert json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout) == expected.to_dict()
    assert expected[0].label in CliRunner().invoke(app, arguments).stdout
