"""A room from nothing, through its public calls."""

import json
import random

import numpy as np
import pytest

import evenhand as eh
from evenhand.strategies import STRATEGIES

OPTIONS = [f"place {letter}" for letter in "abcdefghijkl"]
NAMES = ["ana", "bo", "cy", "dee"]


def tastes_of(seed, names=NAMES, options=OPTIONS):
    rng = np.random.default_rng(seed)
    shares = [0.1, 0.2, 0.3, 0.3, 0.1]
    return {n: {o: int(rng.choice(5, p=shares)) + 1 for o in options} for n in names}


def joined(names=NAMES, options=OPTIONS, **settings):
    room = eh.Room(options, **settings)
    for name in names:
        room.join(name)
    return room


def told(tastes, options=None, **settings):
    room = joined(
        tastes, options or sorted({o for own in tastes.values() for o in own}), **settings
    )
    for name, own in tastes.items():
        for option, value in own.items():
            room.answer(name, option, value)
    return room


def play(room, tastes):
    asked = []
    while not room.settled:
        for name in room.members:
            if (item := room.question(name)) is not None:
                room.answer(name, item, tastes[name][item])
                asked.append((name, item))
    return asked


def pick(room, **query):
    return room.decide(**query).items[0].item


@pytest.mark.parametrize("questions", [1, 3, 10])
def test_nobody_is_asked_too_much_or_twice(questions):
    asked = play(joined(questions=questions), tastes_of(0))
    assert len(set(asked)) == len(asked)
    counts = [sum(name == who for who, _ in asked) for name in NAMES]
    assert min(3, questions) <= min(counts) <= max(counts) <= questions


@pytest.mark.parametrize("seed", range(5))
def test_a_room_rebuilt_in_any_order_is_the_same(seed):
    room, tastes = joined(questions=8, seed=seed), tastes_of(seed)
    for name in NAMES * 3:
        item = room.question(name)
        room.answer(name, item, tastes[name][item])
    room.answer("bo", OPTIONS[0], "veto")
    room.answer("cy", OPTIONS[1], "skip")
    rng = random.Random(seed)
    again = eh.Room(rng.sample(OPTIONS[2:], 10), questions=8, seed=seed)
    for name in ["eve", *rng.sample(NAMES, 4)]:
        again.join(name)
    again.answer("eve", OPTIONS[5], "veto")
    again.answer("ana", OPTIONS[7], 1)
    again.question("bo")
    again.add(OPTIONS[1]), again.add(OPTIONS[0])
    again.leave("eve"), again.undo("ana", OPTIONS[7])
    rows = [(name, *pair) for name in NAMES for pair in room.answers(name).items()]
    for row in rng.sample(rows, len(rows)):
        again.question(row[0])
        again.answer(*row)
    assert [again.question(name) for name in NAMES] == [room.question(name) for name in NAMES]
    assert again.decide(k=3).to_dict() == room.decide(k=3).to_dict()


def test_the_seed_and_not_the_alphabet_picks_the_first_question():
    assert len({joined(seed=seed).question("ana") for seed in range(12)}) > 4


def test_others_are_asked_about_what_one_loves_and_not_what_one_hates():
    room = joined()
    room.answer("ana", "place c", 1)
    room.answer("ana", "place h", 5)
    assert room.question("bo") == "place h"
    room.answer("bo", "place h", 1)
    assert room.question("cy") not in ("place c", "place h")


def test_it_stops_once_everyone_loves_one_option_and_starts_again_for_a_latecomer():
    tastes = {name: dict.fromkeys(OPTIONS, 3) | {"place e": 5} for name in [*NAMES, "eve"]}
    room = joined()
    room.answer("ana", "place e", 5)
    assert not room.settled
    assert len(play(room, tastes)) == 3 * len(NAMES) - 1
    assert (pick(room), room.decide().sureness) == ("place e", 1)
    room.join("eve")
    assert not room.settled
    assert room.question("eve") == "place e"


def test_whoever_comes_first_is_not_sent_away_before_the_others_arrive():
    room = joined(["ana"], questions=6)
    assert len(play(room, {"ana": dict.fromkeys(OPTIONS, 5)})) == 6


@pytest.mark.parametrize("strategy", [kind.name for kind in STRATEGIES])
def test_with_everything_answered_each_strategy_decides_as_on_the_ratings(strategy):
    tastes = tastes_of(1)
    decision = told(tastes).decide(k=3, strategy=strategy)
    assert isinstance(decision, eh.Decision)
    expected = eh.aggregate(tastes, scale=(1, 5), k=3, strategy=strategy)
    assert [(p.item, p.utilities) for p in decision.items] == [
        (p.item, p.utilities) for p in expected.items
    ]
    assert decision.sureness == 1


@pytest.mark.parametrize("strategy", [kind.name for kind in STRATEGIES])
def test_a_veto_holds_under_every_strategy_and_the_result_is_explained(strategy):
    room = joined()
    for name in NAMES:
        room.answer(name, "place a", "veto" if name == "dee" else 5)
        room.answer(name, "place b", 4)
    decision = room.decide(k=len(OPTIONS), strategy=strategy)
    assert "place a" not in [p.item for p in decision.items]
    assert "veto" in str(decision.why_not("place a"))
    assert str(room.decide(strategy=strategy).explain())


def test_vetoes_are_few_and_can_be_taken_back():
    room = joined(options=OPTIONS[:4])
    room.answer("ana", "place a", "veto")
    room.answer("ana", "place a", "veto")
    with pytest.raises(eh.InputError, match="1 veto"):
        room.answer("ana", "place b", "veto")
    assert room.answers("ana") == {"place a": "veto"}
    assert "place a" not in {item for _, item in play(room, tastes_of(0))}
    room.answer("ana", "place a", 2)
    assert room.vetoes_left("ana") == 1
    assert joined(options=range(100)).vetoes == 3


def test_with_everything_vetoed_the_list_is_empty():
    room = told({"ana": {"x": "veto"}, "bo": {"y": "veto"}})
    decision = room.decide()
    assert (decision.items, decision.sureness, room.settled) == ([], None, True)
    assert "no other item is eligible" in str(decision)


@pytest.mark.parametrize("value", [3, 4, 5])
@pytest.mark.parametrize("members", [1, 2, 4])
def test_a_confirmed_option_beats_guesses(value, members):
    room = told({name: {"place l": value} for name in NAMES[:members]}, OPTIONS)
    assert pick(room) == "place l"


def test_an_unknown_option_beats_one_that_someone_hates():
    assert pick(told({"ana": {"x": 5}, "bo": {"x": 1}}, ["x", "y"])) == "y"


def test_answers_are_told_from_guesses_and_a_basic_document_has_neither():
    room = told({"ana": {"x": 5}, "bo": {"x": 4}, "cy": {"x": "skip"}}, ["x", "y", "z"])
    decision = room.decide()
    assert decision.answers == {"x": {"ana": 5, "bo": 4}}
    assert decision.items[0].estimated == ["cy"]
    assert decision.items[0].reason == "Answered 4 or 5 by ana and bo. Estimated for cy."
    assert json.loads(decision.to_json())["sureness"] == decision.sureness < 1
    room.answer("ana", "x", 4), room.answer("cy", "x", 5)
    assert decision.answers == {"x": {"ana": 5, "bo": 4}}
    assert room.decide().to_dict(detail=False) == decision.to_dict(detail=False)


def test_why_not_names_the_answer_that_would_change_the_pick():
    room = told({"ana": {"x": 4, "y": 5}, "bo": {"x": 4, "y": 2}})
    assert "bo" in str(room.decide().why_not("y"))
    room.answer("bo", "y", 4)
    assert pick(room) == "y"


def test_someone_who_answers_only_1_or_5_loses_the_force_of_a_veto():
    others = dict.fromkeys(OPTIONS, 2) | {"place a": 5}
    loud = dict.fromkeys(OPTIONS, 1) | {"place b": 5}
    honest = loud | dict.fromkeys(OPTIONS[2:], 3)
    assert pick(told({"ana": others, "bo": others, "cy": honest})) != "place a"
    (first,) = told({"ana": others, "bo": others, "cy": loud}).decide().items
    assert first.item == "place a"
    assert first.reason.startswith("Everyone answered between 1 and 5. A 1 weighs less from cy")


def test_a_1_that_weighs_less_is_not_told_as_another_rating():
    others = dict.fromkeys(OPTIONS, 2) | {"place a": 5}
    room = told({"ana": others, "bo": others, "cy": dict.fromkeys(OPTIONS, 1) | {"place b": 5}})
    room.answer("bo", "place c", 3)
    assert "appeals least to ana" in (said := str(room.decide().why_not("place c")))
    assert "rated it" not in said


def test_a_keyword_of_decide_lets_in_nothing_that_the_room_rules_out():
    menu = {name: {"nuts": "no", "price": 10} for name in "abcdefgh"}
    menu |= {"a": {"nuts": "yes", "price": 10}, "b": {"nuts": "no", "price": 90}}
    own = {"limits": {"ana": "nuts=no"}, "where": "price<50", "veto": "c", "only": list("abcdefg")}
    room = joined(["ana"], menu, **own)
    more = {"limits": {"ana": "price>1"}, "where": "price>2", "veto": "d"}
    assert {p.item for p in room.decide(k=8, **more).items} == {"e", "f", "g"}
    assert [p.item for p in room.decide(k=8, only=["e"]).items] == ["e"]
    with pytest.raises(eh.InputError, match="not one of the room's options"):
        room.decide(only=["h"])


def test_weights_and_balances_tip_an_even_choice():
    room = told({"ana": {"x": 5, "y": 3}, "bo": {"x": 3, "y": 5}})
    assert pick(room) == "x"
    room.join("bo", weight=2)
    assert pick(room) == "y"
    room.join("bo", balance=0.25)
    assert (pick(room), room.decide().turn) == ("y", ("bo",))
    assert room.satisfaction("y") == {"ana": 0.5, "bo": 1.0}


def test_attributes_carry_an_answer_over_and_serve_conditions():
    menu = {
        f"{kind} {n}": {"kind": kind, "price": 10 * n}
        for kind in ("fish", "veg")
        for n in (1, 2, 3)
    }
    for liked, other in (("fish", "veg"), ("veg", "fish")):
        room = joined(["ana"], menu)
        room.answer("ana", f"{liked} 1", 5), room.answer("ana", f"{other} 1", 2)
        assert {p.item.split()[0] for p in room.decide(k=3).items} == {liked}
    room = joined(["ana"], menu, where="price<25", limits={"bo": "kind=veg"})
    assert room.options == ["fish 1", "fish 2", "veg 1", "veg 2"]
    assert {p.item for p in room.decide(k=6).items} == {"veg 1", "veg 2"}
    with pytest.raises(eh.InputError, match="conditions"):
        room.add("lobster", {"price": 90})
    assert "lobster" not in room.data.items
    assert room.add("Soup", {"price": 5}) == room.add(" SOUP ") == "Soup"


def test_an_empty_room_can_be_filled_later():
    room = joined(["ana"], [])
    assert (room.question("ana"), room.decide().items) == (None, [])
    room.add("Pizza")
    assert room.question("ana") == "Pizza"
    assert repr(room) == "Room(1 option, 1 member, 0 answers)"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda room: room.answer("ana", "place a", 0), "An answer is"),
        (lambda room: room.answer("ana", "place a", 2.5), "An answer is"),
        (lambda room: room.answer("ana", "place a", True), "An answer is"),
        (lambda room: room.answer("ana", "place a", float("nan")), "An answer is"),
        (lambda room: room.answer("ana", "place a", "maybe"), "An answer is"),
        (lambda room: room.answer("ana", "plaice a", 3), 'mean "place a"'),
        (lambda room: room.question("anna"), 'has not joined the room. Did you mean "ana"'),
        (lambda room: room.join(" "), "needs a name"),
        (lambda room: room.join(["eve", "fay"]), "needs a name"),
        (lambda room: room.answer("ana", "place a", "4"), 'not the text "4"'),
        (lambda room: room.add(float("nan")), "An option is a text"),
        (lambda room: eh.Room({"a": {"has": "nuts"}}, limits={"bo": "has!=nutz"}), 'mean "nuts"'),
        (lambda room: room.join("eve", weight=-1), "weight"),
        (lambda room: room.join("eve", balance=float("nan")), "balance"),
        (lambda room: room.add(""), "An option is a text"),
        (lambda room: room.add("new", {"price": object()}), "attribute"),
        (lambda room: room.decide(k=0), "whole number"),
        (lambda room: eh.Room("Pizza"), "as a list"),
        (lambda room: eh.Room([["a", "b"]]), "An option is a text"),
        (lambda room: eh.Room(OPTIONS, questions=0), "questions"),
        (lambda room: eh.Room(OPTIONS, strategy="balancd"), "balanced"),
        (lambda room: eh.Room(OPTIONS).decide(), "Nobody has joined"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    room = joined()
    with pytest.raises(eh.InputError, match=message):
        call(room)
    assert (room.members, room.options, room.answers("ana")) == (NAMES, OPTIONS, {})


@pytest.mark.slow
def test_the_demo_shows_a_room_settling(cli):
    code, out, _ = cli("demo")
    assert (code, "Settled on Dumplings" in out) == (0, True)


def test_an_option_that_the_shortlist_would_hide_is_not_added():
    with pytest.raises(eh.InputError, match="conditions"):
        eh.Room(["x", "y"], only=["x"]).add("z")
