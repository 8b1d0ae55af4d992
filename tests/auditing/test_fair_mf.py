import numpy as np
import pytest

import evenhand as eh
from evenhand.core.segments import segments
from evenhand.scorers.fair_mf import FairMf
from tests.auditing.blocks import PENALTIES, on_unobserved
from tests.auditing.simulated import labelled, ratings


@pytest.mark.parametrize("penalty", [*PENALTIES, "none"])
def test_the_gradient_is_that_of_the_stated_loss(penalty):
    data = labelled(ratings(people=12, items=9), side=["a", "b", "b", ""] * 3)
    rows, divided = data.feedback, segments(data, "side")
    scorer = FairMf(by="side", penalty=penalty, l2=2, bias_l2=0.5, strength=3)
    sides = [divided.classes[name][rows.user] for name in "ab"]
    shapes = {
        "value": float,
        "absolute": abs,
        "under": lambda e: max(-e, 0),
        "over": lambda e: max(e, 0),
    }

    def loss(vectors):
        predicted = rows.value.mean() + (vectors[rows.user] * vectors[12 + rows.item]).sum(axis=1)
        errors, gaps = predicted - rows.value, [0.0]
        if penalty == "non-parity":
            gaps = [predicted[sides[0]].mean() - predicted[sides[1]].mean()]
        elif penalty != "none":
            cells = [[errors[side & (rows.item == item)] for side in sides] for item in range(9)]
            shape = shapes[penalty]
            gaps = [shape(a.mean()) - shape(b.mean()) for a, b in cells if len(a) and len(b)]
        pull = 2 * (vectors[:, :2] ** 2).sum() + 0.5 * (vectors[:, 2:] ** 2).sum()
        unfair = np.mean([gap**2 if abs(gap) < 1 else abs(gap) for gap in gaps])
        return (errors**2).mean() + pull / len(rows) + 3 * unfair

    random = np.random.default_rng(0)
    vectors, step = random.normal(size=(21, 4)), 1e-6 * random.normal(size=(21, 4))
    step[:12, 3] = step[12:, 2] = 0
    expected = (loss(vectors + step) - loss(vectors - step)) / 2
    assert (scorer.gradient(data)(vectors) * step).sum() == pytest.approx(expected, rel=1e-5)


@pytest.mark.slow
def test_each_penalty_cuts_its_own_measure_on_the_block_model():
    before = on_unobserved("none", 0)
    cuts = {name: 1 - on_unobserved(name, 0)[name] / before[name] for name in PENALTIES}
    assert min(cuts.values()) >= 0.2
    assert cuts["value"] >= 0.6


def test_a_saved_model_answers_alike_without_the_attribute(people, tmp_path):
    model = eh.fit(people, "fair-mf:by=age>=50,steps=20")
    model.save(tmp_path / "model")
    loaded, question = eh.load(tmp_path / "model"), {"guests": {"new": {"item-00001": 5}}}
    assert not loaded.data.user_attributes
    answers = [each.recommend(["person-00003"], **question).to_json() for each in (model, loaded)]
    assert answers[0] == answers[1]


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("fair-mf", "needs an attribute"),
        ("fair-mf:by=genre", "two segments of users"),
        ("fair-mf:by=coin,segment=edge", "has no segment"),
    ],
)
def test_refusals(people, spec, said):
    with pytest.raises(eh.InputError, match=said):
        eh.fit(people, spec)
