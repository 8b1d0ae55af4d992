import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evenhand as eh
from evenhand.preferences.filling import FILLS

REGISTRIES = [eh.STRATEGIES, eh.SCORERS, FILLS]


@pytest.mark.parametrize(
    ("written", "built"),
    [
        (" Balanced : fairness = 1 ,", eh.Balanced(fairness=1)),
        ("fair-lin:lambda=.2,fairness=JAIN", eh.FairLin(lambda_=0.2, fairness="jain")),
        (
            "skyline:rank=(fargo:prior=1,variance=population),layers=3",
            eh.Skyline(layers=3, rank=eh.Fargo(prior=1, variance="population")),
        ),
    ],
)
def test_text_and_python_build_the_same_strategy(written, built):
    assert eh.STRATEGIES.parse(written) == built == eh.STRATEGIES.parse(built.spec)


@st.composite
def specs(draw):
    registry = draw(st.sampled_from(REGISTRIES))
    part = draw(st.sampled_from(list(registry)))
    keys = st.sampled_from([field.name for field in part.options()] or ["x"])
    words = ["1", "0.5", "-1", "nan", "1e999", "²", "true", "all", "fargo", "skyline", "hybrid"]
    values = st.lists(st.sampled_from([*words, *"():,=| "]) | st.text(max_size=2), max_size=4)
    pairs = draw(st.lists(st.tuples(keys, values.map("".join)), max_size=3))
    return registry, f"{part.name}:{','.join(map('='.join, pairs))}"


@settings(max_examples=600)
@given(specs())
def test_any_text_is_refused_clearly_or_parses_back_to_itself(case):
    registry, written = case
    part = None
    with contextlib.suppress(eh.InputError):
        part = registry.parse(written)
    assert part is None or registry.parse(part.spec) == part


def test_options_without_a_dataclass_are_named_as_the_cause():
    class Spread(eh.Average):
        width: float = eh.option(1.0, "How wide")

    with pytest.raises(eh.InputError, match="@dataclass"):
        Spread()
