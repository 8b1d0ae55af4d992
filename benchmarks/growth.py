"""Time and memory of a room, and of contexts, at ten times the size."""

from dataclasses import replace

import numpy as np

import evenhand as eh
from benchmarks import catalogues
from benchmarks.harness import Row, interleaved, peak_bytes
from evenhand.core.contexts import Contexts, Dimension
from evenhand.core.feedback import Feedback

QUESTIONS = 5


def measure():
    few, many = (eh.fit(catalogues.log(2_000, items), "als") for items in (10_000, 100_000))
    yield ten_times("A room of 4 over 100,000 items, to its pick", room(many, 4), room(few, 4))
    yield ten_times("The same with 10,000 items, for 40 members", room(few, 40), room(few, 4))
    work = "Fitting and asking, a million rows in 3 contexts of 10 values"
    yield ten_times(work, contexts(1_000_000, 10), contexts(100_000, 10))
    work = "The same with 100,000 rows, in 3 contexts of 100 values"
    yield ten_times(work, contexts(100_000, 100), contexts(100_000, 10))


def ten_times(work, large, small):
    for warm in (large, small):
        warm()
    note = f"Peak memory {peak_bytes(large) / peak_bytes(small):.2g}×"
    times = interleaved(large, small, rounds=3)
    return Row(work, "A tenth of that", *times, at_most=12, note=note)


def room(model, members):
    names = model.data.users.ids[:members]

    def play():
        opened, random = model.room(questions=QUESTIONS), np.random.default_rng(0)
        for name in names:
            opened.join(name)
        for name in names * QUESTIONS:
            if (item := opened.question(name)) is not None:
                opened.answer(name, item, int(random.integers(1, 6)))
        assert all(len(opened.answers(name)) >= 3 for name in names)
        assert opened.decide().items

    return play


def contexts(rows, values):
    data, random = catalogues.ratings(rows // 50, 1_000, rows), np.random.default_rng(0)
    labels = [f"v{value}" for value in range(values)]
    known = Contexts(tuple(Dimension.of(name, labels) for name in "abc"))
    codes = random.integers(1, values + 1, (len(data.feedback), 3)) @ known.strides
    own = data.feedback
    data = replace(data, contexts=known, feedback=Feedback.of(own.user, own.item, own.value, codes))

    def ask():
        model = eh.fit(data, "ease:calibration=1")
        for label in labels[:10]:
            context = dict.fromkeys("abc", label)
            assert model.recommend(data.users.ids[:4], context=context).items

    return ask
