"""A ledger's cost as its past grows: answers after a write, and a refit's time and memory."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import evenhand as eh
from benchmarks import catalogues
from benchmarks.harness import Row, interleaved, peak_bytes
from evenhand.ledger.records import Choice, Rating
from evenhand.recommender.ledger_data import with_ledger
from evenhand.recommender.remembering import Remembering

USERS, ITEMS, ROWS = 1_000, 2_000, 50_000
GROUP = ["u0", "u1", "u2", "u3"]
ROUNDS = 25


def ratings() -> eh.Dataset:
    random = np.random.default_rng(0)
    users = [f"u{user}" for user in random.integers(USERS, size=ROWS)]
    items = [f"i{item}" for item in random.integers(ITEMS, size=ROWS)]
    return eh.DatasetBuilder().add_feedback(users, items, random.integers(1, 6, ROWS)).build()


def choices(count: int, members: Callable[[], list[str]]) -> list[Choice]:
    """Among half of the items, so that the others are still new to everyone."""
    random = np.random.default_rng(1)
    return [
        Choice(f"i{item}", {}, when, False, {name: random.random() for name in members()})
        for when, item in enumerate(random.integers(ITEMS // 2, size=count).tolist())
    ]


def after_a_write(model: eh.Model, folder: Path) -> Iterator[Row]:
    with ExitStack() as opened:
        homes: dict[int, Remembering] = {}
        for past in (100, 10_000, 100_000):
            ledger = opened.enter_context(eh.Ledger(folder / f"past-{past}.db"))
            with ledger.writing() as write:
                write.add_choices(choices(past, lambda: GROUP))
            homes[past] = model.remembering(ledger)
        times: dict[int, list[float]] = {past: [] for past in homes}
        for turn in range(ROUNDS):
            for past, home in homes.items():
                home.choose(GROUP, f"i{ITEMS - 1 - turn}")
                start = time.perf_counter()
                home.recommend(GROUP)
                times[past].append(time.perf_counter() - start)
        for past, home in homes.items():
            fresh = model.remembering(opened.enter_context(eh.Ledger(folder / f"past-{past}.db")))
            assert home.recommend(GROUP).to_dict() == fresh.recommend(GROUP).to_dict()
            assert home.balance(GROUP)[0]["choices"] == past + ROUNDS
    few = statistics.median(times.pop(100))
    for past, taken in times.items():
        work = f"Recommending after a write, for a group with {past:,} past choices"
        yield Row(work, "The same with 100", statistics.median(taken), few, at_most=2)


def at_ten_times(folder: Path) -> Iterator[Row]:
    """A service that began empty, so that the ledger is the whole job."""

    def filled(people: int) -> Callable[[], eh.Dataset]:
        random, path = np.random.default_rng(2), folder / f"people-{people}.db"
        names = [f"u{user}" for user in range(people)]
        rated = [(name, item) for name in names for item in random.choice(ITEMS, 20, replace=False)]
        with eh.Ledger(path) as ledger:
            empty.remembering(ledger).put_items({f"i{item}": {} for item in range(ITEMS)})
            new = [Rating(name, f"i{item}", {}, 0, "rating", 4) for name, item in rated]
            ledger.add_ratings(new, ledger.state())
            with ledger.writing() as write:
                write.add_choices(
                    choices(2 * people, lambda: [names[n] for n in random.integers(people, size=3)])
                )

        def read() -> eh.Dataset:
            with eh.Ledger(path) as ledger:
                return with_ledger(empty.data, ledger.contents())[0]

        data = read()
        assert (len(data.feedback), len(data.choices)) == (20 * people, 2 * people)
        return read

    empty = eh.fit(eh.DatasetBuilder().build(), "popular")
    large, small = filled(4_000), filled(400)
    note = f"Peak memory {peak_bytes(large) / peak_bytes(small):.3g}×"
    work = "Reading a ledger of 80,000 ratings and 8,000 choices for a refit"
    yield Row(work, "A tenth of that", *interleaved(large, small, rounds=3), at_most=12, note=note)

    def leaving(people: int, opened: ExitStack) -> Callable[[], None]:
        home = empty.remembering(opened.enter_context(eh.Ledger(folder / f"people-{people}.db")))
        names = (f"u{user}" for user in range(people))

        def leave() -> None:
            assert len(home.export_person(name := next(names))["ratings"]) == 20
            assert home.erase(name)["ratings"] == 20

        leave()
        return leave

    with ExitStack() as opened:
        times = interleaved(leaving(4_000, opened), leaving(400, opened), rounds=3)
    yield Row(
        "Exporting and erasing a person of that ledger", "A tenth of that", *times, at_most=12
    )


def after_a_change(model: eh.Model, folder: Path) -> Iterator[Row]:
    with eh.Ledger(folder / "changes.db") as ledger:
        home = model.remembering(ledger)
        changes: dict[str, Callable[[int], object]] = {
            "a choice": lambda turn: home.choose(GROUP, f"i{turn}"),
            "a sign-up": lambda turn: home.put_person(f"new{turn}"),
            "a new item": lambda turn: home.put_item(f"new{turn}"),
        }
        medians = {}
        for name, change in changes.items():
            taken = []
            for turn in range(ROUNDS):
                change(turn)
                start = time.perf_counter()
                home.recommend(GROUP)
                taken.append(time.perf_counter() - start)
            medians[name] = statistics.median(taken)
        assert home.recommend(["new0"], only=["new0"]).items[0].item == "new0"
    for name in ("a sign-up", "a new item"):
        work = f"The first answer after {name}, on 50,000 ratings"
        yield Row(work, "After a choice", medians[name], medians["a choice"])


def with_a_new_item(folder: Path) -> Row:
    """Until a refit, its estimate needs every other item's utility, and so no item is skipped."""
    model = catalogues.fitted(USERS, 100_000)
    groups = [model.data.users.ids[start : start + 4] for start in range(0, 40, 4)]
    with eh.Ledger(folder / "new.db") as ledger, eh.Ledger(folder / "old.db") as unchanged:
        homes = model.remembering(ledger), model.remembering(unchanged)
        homes[0].put_item("new")

        def lists(home: Remembering) -> list[list[str]]:
            answers = (home.recommend(group).to_dict(detail=False) for group in groups)
            return [[pick["item"] for pick in answer["items"]] for answer in answers]

        assert lists(homes[0]) == lists(homes[1])
        times = interleaved(*(partial(lists, home) for home in homes))
    work = "An answer on 100,000 items while a new one awaits a refit"
    return Row(work, "With none", *(taken / len(groups) for taken in times))


def in_a_batch(model: eh.Model, folder: Path) -> Row:
    random = np.random.default_rng(3)
    groups = [[f"u{n}" for n in random.choice(USERS, 4, replace=False)] for _ in range(10_000)]
    table = pl.DataFrame({"group": range(len(groups)), "members": map("|".join, groups)})
    with eh.Ledger(folder / "batch.db") as ledger:
        with ledger.writing() as write:
            write.add_choices(choices(3_000, iter(groups).__next__))
        home = model.remembering(ledger)
        alone = [pick.item for group in groups[:50] for pick in home.recommend(group).items]
        assert eh.batch(home, table)["item"][: len(alone)].to_list() == alone
        times = interleaved(*(partial(eh.batch, each, table, threads=1) for each in (home, model)))
    work = "`batch` for 10,000 groups with a ledger of 3,000 choices, on 50,000 ratings"
    return Row(work, "With no ledger", *times, note="With a past, `balanced` decides twice")


def measure() -> Iterator[Row]:
    model = eh.fit(ratings(), "als")
    with tempfile.TemporaryDirectory() as folder:
        yield from after_a_write(model, Path(folder))
        yield from after_a_change(model, Path(folder))
        yield in_a_batch(model, Path(folder))
        yield with_a_new_item(Path(folder))
        yield from at_ten_times(Path(folder))
