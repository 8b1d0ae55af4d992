"""A room that starts from a model."""

import tracemalloc

import numpy as np
import pytest

import evenhand as eh
from evenhand.core.builder import DatasetBuilder
from evenhand.explain import EXPLAINERS
from evenhand.strategies import STRATEGIES
from tests.scorers.cases import two_camps
from tests.scorers.test_conformance import CASES


def room_of(model, *names, **settings):
    room = model.room(**settings)
    for name in names:
        room.join(name)
    return room


def listed(room, k=1, **query):
    return [pick.item for pick in room.decide(k, **query).items]


def is_action(item):
    return item < "film06"


@pytest.fixture(scope="module")
def model(films):
    return eh.fit(films, "given")


def test_strangers_start_from_what_people_like(model):
    room = room_of(model, "x", "y")
    assert listed(room) == [room.question("x")] == ["film03"]


def test_an_answer_tells_of_the_items_that_go_with_it(model):
    room = room_of(model, "x")
    room.answer("x", "film07", 5), room.answer("x", "film01", 2)
    assert not any(map(is_action, listed(room, 6)))


@pytest.mark.parametrize(("scorer", "kind"), CASES)
def test_every_scorer_brings_a_member_s_history(scorer, kind):
    model = eh.fit(two_camps(kind), scorer)
    own = [
        model.data.items.find(item) % 2 == user % 2
        for user in range(10)
        for item in listed(room_of(model, model.data.users[user], seen="keep"), 3)
    ]
    # Popularity is the same for everyone, and without ratings nothing else is personal.
    assert np.mean(own) > 0.8 or (scorer == "popular" and kind != "rating")


def test_another_model_s_scores_lead_the_first_question(tmp_path):
    (tmp_path / "seen.csv").write_text("user,item\nana,a\nbo,a\nbo,b\nbo,c\nbo,d\n")
    (tmp_path / "scores.csv").write_text("user,item,score\nana,b,0.1\nana,c,0.9\nana,d,0.3\n")
    model = eh.fit(eh.read(tmp_path / "seen.csv", scores=tmp_path / "scores.csv"))
    assert room_of(model, "ana").question("ana") == "c"


def test_a_guest_is_not_the_person_of_that_name(model):
    room = room_of(model, "softie", "kid")
    assert len(listed(room, 12)) == 4
    room.join("kid", guest=True), room.join("softie", guest=True)
    assert listed(room, 12) == listed(room_of(model, "x", "y"), 12)
    assert room.decide().members == ["kid", "softie"]


def test_conditions_and_limits_bound_questions_and_picks(model):
    room, asked = room_of(model, "x", "kid", where="minutes>=85", veto="film02"), set()
    for name in room.members:
        while (item := room.question(name)) is not None:
            room.answer(name, item, 2), asked.add(item)
    assert asked == set(listed(room, 12)) == {"film01", "film03"}
    assert "film11" in room, "A member's limit is private."
    with pytest.raises(eh.InputError, match="not one of the room's options"):
        room.answer("x", "film00", 5)


def test_list_rules_hold(model):
    assert sum(map(is_action, listed(room_of(model, "fan", at_most={"genre": 1}), 2))) == 1


def test_a_suggestion_is_asked_about_and_can_win(model):
    room = room_of(model, "x", "y", only=["film03", "film04"])
    assert (room.add("FILM09"), room.add("Bowling")) == ("film09", "Bowling")
    assert room.options == ["Bowling", "film03", "film04", "film09"]
    for name in room.members:
        while (item := room.question(name)) is not None:
            room.answer(name, item, 5 if item == "Bowling" else 3)
    assert listed(room) == ["Bowling"]
    assert "Bowling" not in model.data.items
    room.join("kid")
    assert "Bowling" not in listed(room, 4), "It lacks the attribute that a limit asks about."


def test_context_moves_the_first_question():
    model = eh.fit(eh.sample())
    slots = model.data.contexts.dimensions[-1]
    rooms = (room_of(model, "ana", context={slots.name: value}) for value in slots.values)
    assert len({room.question("ana") for room in rooms}) > 1


@pytest.mark.parametrize("strategy", [kind.name for kind in STRATEGIES])
def test_answers_overrule_the_model_under_every_strategy(strategy):
    room = room_of(eh.fit(eh.sample()), "ana", "bo", "stranger")
    wanted = listed(room, len(room.options))[-1]
    for name in room.members:
        for number, item in enumerate(room.options):
            room.answer(name, item, 5 if item == wanted else 2 + (number + len(name)) % 2)
    if strategy == "learned":  # It predicts what groups choose, partly from what they chose before.
        assert wanted in listed(room, len(room.options), strategy=strategy)
    else:
        assert wanted in listed(room, 1, strategy=strategy)


@pytest.mark.parametrize("method", [kind.name for kind in EXPLAINERS])
def test_every_explainer_answers_or_says_why_not(films, method):
    room = room_of(eh.fit(films, "ease"), "fan", "x")
    room.answer("x", "film04", 5), room.answer("fan", "film04", 5)
    item, decision = "film09" if method == "why-not" else "film04", room.decide()
    if method in ("efm", "history"):
        with pytest.raises(eh.InputError, match="needs"):
            decision.explain(item, method)
    else:
        assert decision.explain(item, method)[0].text


def test_a_ledger_says_whose_turn_it_is_and_records_what_was_said(model, tmp_path):
    with eh.Ledger(tmp_path / "home.db") as ledger:
        home, picks = model.remembering(ledger), []
        for _ in range(2):
            room = room_of(home, "fan", "softie", "visitor", only=["film02", "film08"])
            for name, keen in (("fan", (5, 3)), ("softie", (3, 5)), ("visitor", (4, 4))):
                room.answer(name, "film02", keen[0]), room.answer(name, "film08", keen[1])
            picks.append(room.record().item)
        assert picks == ["film02", "film08"]
        assert [standing["choices"] for standing in home.balance(["fan", "softie"])] == [2, 2]
        assert "visitor" not in home.data.users
    with pytest.raises(eh.InputError, match="ledger"):
        room_of(model, "fan").record()


def test_an_open_room_follows_the_ledger_s_items_and_limits(model, tmp_path):
    with eh.Ledger(tmp_path / "home.db") as ledger:
        home = model.remembering(ledger)
        room = room_of(home, "fan", "x", where="minutes>0")
        home.remove_item(gone := room.question("x"))
        assert gone not in [room.question("x"), *room.options]
        home.put_item("short", None, {"minutes": 9})
        room.answer("fan", "short", 5)
        home.put_person("fan", ["minutes<10"])
        assert room.question("x") == "short"


def test_recording_again_with_a_key_returns_the_first_record(films, tmp_path):
    with eh.Ledger(tmp_path / "home.db") as ledger:
        home = eh.fit(films, "ease").remembering(ledger)
        room = room_of(home, "fan", "softie")
        assert room.record(key="friday") == room.record(key="friday")
        assert len(home.choices()) == 1
        with pytest.raises(eh.InputError, match=r"not in the catalogue.*put_item"):
            room.record(room.add("Board games"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["rating", "count"])
def test_memory_is_linear_in_a_catalogue_of_100_000(kind):
    rng, items = np.random.default_rng(0), 100_000
    columns = rng.integers(2_000, size=items).tolist(), rng.permutation(items).tolist()
    values = rng.integers(1, 6, items) if kind == "rating" else 1
    data = DatasetBuilder(kind=kind).add_feedback(*columns, values).build()
    model = eh.fit(data, "popular")
    room_of(eh.fit(eh.sample()), "ana").question("ana")
    tracemalloc.start()
    room = room_of(model, "0", "1", "x", "y")
    for name in room.members * 2:
        room.answer(name, room.question(name), 5)
    assert room.decide().sureness > 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_500 * items
