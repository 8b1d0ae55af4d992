"""Kept balances and incremental reads give what reading everything afresh would."""

import random

import pytest
import sqlalchemy as sa

import evenhand as eh
from evenhand.ledger.records import Choice
from evenhand.recommender.refitting import refit
from tests.household import films

PEOPLE = ["p0", "p1", "p2", "p3", "noor", "al"]


def balance_by_definition(choices, name):
    balance, shares = 0.0, []
    for choice in choices:
        known = {who: share for who, share in choice.satisfaction.items() if share is not None}
        if name in known and len(known) > 1:
            balance = 0.97 * balance + sum(known.values()) / len(known) - known[name]
            shares.append(known[name])
    return balance, sum(shares) / len(shares) if shares else None


def one_random_write(home, chance):
    people = [name for name in PEOPLE if name in home.data.users]
    item, choices = chance.choice(list(home.data.items)), home.choices()
    match chance.choice(["choose"] * 5 + ["rate"] * 2 + ["report", "undo", "item", "erase"]):
        case "choose":
            home.choose(chance.sample(people, chance.randint(1, min(3, len(people)))), item)
        case "rate":
            home.rate(chance.choice(PEOPLE), {item: chance.choice([1, 3, 5, None])})
        case "report" if choices:
            choice = chance.choice(choices)
            home.report(choice.id, chance.choice(choice.members), chance.random())
        case "undo" if choices:
            home.undo(chance.choice(choices).id)
        case "item" if chance.random() < 0.5:
            home.remove_item(item)
        case "item":
            home.put_item(chance.choice(["a1", "f10", "z9"]), None, {"genres": "Drama"})
        case "erase" if len(people) > 2:
            home.erase(chance.choice(people))


@pytest.mark.parametrize("seed", range(2))
def test_a_replica_that_follows_every_write_agrees_with_a_new_one(where, seed):
    chance, model = random.Random(seed), eh.fit(films(), "ease")
    with eh.Ledger(where) as writing, eh.Ledger(where) as following:
        writer, follower = model.remembering(writing), model.remembering(following)
        for step in range(70):
            one_random_write(writer, chance)
            if step == 35:
                model = refit(films(), writing, "ease")
                follower = model.remembering(following)
            if chance.random() < 0.4:
                continue
            people = [name for name in PEOPLE if name in follower.data.users]
            with eh.Ledger(where) as new:
                fresh = model.remembering(new)
                for strategy in ("balanced", "fargo"):
                    ours, theirs = (
                        m.recommend(people, strategy=strategy) for m in (follower, fresh)
                    )
                    assert ours.to_dict() == theirs.to_dict()
            choices = writer.choices()[::-1]
            for standing in follower.balance(people):
                expected = balance_by_definition(choices, standing["member"])
                found = standing["balance"], standing["satisfaction"]
                assert found == pytest.approx(expected, abs=1e-8)


def test_the_work_after_a_write_does_not_grow_with_the_past(model, tmp_path):
    """Counts the steps of SQLite's virtual machine, which no other load on the machine moves."""

    def steps(past):
        with eh.Ledger(tmp_path / f"{past}.db") as ledger:
            home, counted = model.remembering(ledger), []
            with ledger.writing() as write:
                write.add_choices([Choice("x", {}, 0, False, {"ana": 1, "bo": 0.5})] * past)
            home.recommend(["ana", "bo"])
            sa.event.listen(
                ledger.database.engine,
                "checkout",
                lambda connection, *_: connection.set_progress_handler(
                    lambda: counted.append(1), 1
                ),
            )
            choice = home.choose(["ana", "bo"], "y", repeat=False)
            for call in (
                lambda: home.rate("ana", {"x": 1}),
                lambda: home.report(choice.id, "bo", 1),
            ):
                home.recommend(["ana", "bo"])
                call()
            home.balance(["ana", "bo"])
            return len(counted)

    assert 0 < steps(5000) <= 1.05 * steps(200)
