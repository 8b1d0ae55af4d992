"""Every field of the query reaches every door, both digests and the engine."""

import inspect
import json
from dataclasses import replace

import polars as pl
import pytest
from fastapi.testclient import TestClient

import evenhand as eh
from evenhand.core.dataset import Attribute
from evenhand.engine.query import FIELDS, GROUP_FIELDS, LIST_FIELDS
from evenhand.service.app import create_app

BASE = {"members": ["ana", "bo"]}
# For each field, a value that changes the answer, as a keyword and as it is typed.
SAMPLES = {
    "members": (["ana", "bo", "cy"], ["cy"]),
    "k": (2, ["-k", "2"]),
    "strategy": ("most-pleasure", ["--strategy", "most-pleasure"]),
    "context": ({"day": "saturday"}, ["--context", "day=saturday"]),
    "at": ("2026-03-14T20:45", ["--at", "2026-03-14T20:45"]),
    "guests": ({"zed": {"News 24": 9}}, ["--guest", "zed", "--rate", "zed:News 24=9"]),
    "weights": ({"ana": 9}, ["--weight", "ana=9"]),
    "only": (["News 24", "Cup Final"], ["--only", "News 24", "--only", "Cup Final"]),
    "veto": (["Cup Final"], ["--veto", "Cup Final"]),
    "where": (["genre!=sport"], ["--where", "genre!=sport"]),
    "limits": ({"bo": "genre=news|music"}, ["--limit", "bo:genre=news|music"]),
    "at_most": ({"provider": 1}, ["--at-most", "provider=1"]),
    "budget": ({"price": 9}, ["--budget", "price=9"]),
    "variety": (1, ["--variety", "1"]),
    "seen": ("any", ["--seen", "any"]),
    "backoff": ("group", ["--backoff", "group"]),
    "fill": ("constant:scope=all", ["--fill", "constant:scope=all"]),
}
NEEDS = {"backoff": ({"context": {"slot": "morning"}}, ["--context", "slot=morning"])}


@pytest.fixture(scope="module")
def model():
    data = eh.sample()
    prices = Attribute.of([str(item % 7)] for item in range(len(data.items)))
    return eh.fit(replace(data, item_attributes={**data.item_attributes, "price": prices}))


def unworded(text):
    """Each door words the settings that a notice names in its own way."""
    document = json.loads(text)
    return document | {"notices": len(document["notices"])}


def test_every_field_has_a_sample():
    assert set(SAMPLES) == set(FIELDS)


@pytest.mark.parametrize("name", FIELDS)
def test_a_field_changes_the_answer_alike_through_every_door(name, model, cli, tmp_path):
    (value, words), (beside, more_words) = SAMPLES[name], NEEDS.get(name, ({}, []))
    query = {**BASE, **beside, name: value}
    answer = unworded(model.recommend(**query).to_json())
    assert answer != unworded(model.recommend(**BASE, **beside).to_json())

    model.save("model")
    code, out, err = cli("recommend", "model", *BASE["members"], *words, *more_words, "--json")
    assert (code, unworded(out)) == (0, answer), err
    app = create_app(model.remembering(tmp_path / "ledger.db"))
    with TestClient(app, base_url="http://localhost") as client:
        reply = client.post("/v1/recommendations", json=query | {"detail": "full"})
        assert unworded(reply.text) == answer


@pytest.mark.parametrize("name", FIELDS)
def test_help_shows_the_field(name):
    assert name in inspect.signature(eh.Model.recommend).parameters
    assert f"{name}: " in eh.Model.recommend.__doc__ and f"{name}: " in eh.Query.__doc__


@pytest.mark.parametrize("name", [name for name in FIELDS if name not in GROUP_FIELDS])
def test_a_batch_does_not_resume_under_another_value(name, model, tmp_path):
    groups = pl.DataFrame({"group": ["pair"], "members": ["ana|bo"]})
    eh.batch_to(tmp_path / "parts", model, groups)
    assert eh.batch_to(tmp_path / "parts", model, groups).resumed_parts == 1
    with pytest.raises(eh.InputError, match="parts"):
        eh.batch_to(tmp_path / "parts", model, groups, **{name: SAMPLES[name][0]})


@pytest.mark.parametrize("name", [name for name in FIELDS if name not in LIST_FIELDS])
def test_a_key_does_not_cover_a_choice_under_another_value(name, model, tmp_path):
    home, choice = model.remembering(tmp_path / "ledger.db"), {"item": "News 24", "key": "once"}
    assert home.choose(**BASE, **choice).id == home.choose(**BASE, **choice).id
    with pytest.raises(eh.InputError, match="key"):
        home.choose(**{**BASE, name: SAMPLES[name][0]}, **choice)


def test_an_unknown_keyword_is_refused_with_a_suggestion(model):
    with pytest.raises(TypeError, match=r'no setting "vetos"\. Did you mean "veto"'):
        model.recommend(["ana"], vetos=["News 24"])


@pytest.mark.parametrize(
    "wrong",
    [
        {"k": 0},
        {"seen": "no"},
        {"strategy": "?"},
        {"fill": "?"},
        {"at": "?"},
        {"weights": {"x": 1}},
    ],
)
def test_an_error_carries_the_setting_at_fault(wrong, model):
    with pytest.raises(eh.InputError) as refusal:
        model.recommend(["ana"], **wrong)
    assert [refusal.value.setting] == list(wrong)
