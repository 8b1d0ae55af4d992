"""What every registered scorer and strategy must do, through the whole engine."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.core.groups import Groups
from evenhand.engine import run
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings

NEEDED_OPTIONS = {"fair-mf": "fair-mf:by=gender"}
SCORERS = [
    NEEDED_OPTIONS.get(scorer.name, scorer.name)
    for scorer in eh.SCORERS
    if scorer is not eh.External
]
PAIRS = [
    *((scorer, "balanced") for scorer in SCORERS),
    *((scorer, "profile") for scorer in SCORERS),
    *((scorer, s.name) for s in eh.STRATEGIES for scorer in ("ease", "shares")),
]
every_pair = pytest.mark.parametrize(("scorer", "strategy"), dict.fromkeys(PAIRS))

GROUPS = [["u3"], ["u1", "u2"], ["u4", "u1", "u9", "u12"], ["u20", "u7", "u5"], ["u8", "u2"]]
CONTEXTS = [{}, {"day": "saturday"}, {"day": "weekend"}, {}, {"day": "monday"}]
VETO = ["m0", "m1"]


@cache
def tables():
    random = np.random.default_rng(0)
    days = ["saturday", "sunday", "monday", None]

    def pick(options):
        return options[random.integers(len(options))]

    rows = [
        (f"u{user}", f"m{item}", int(random.integers(1, 6)), pick(days), int(random.integers(1, 6)))
        for user in range(24)
        for item in random.choice(30, 7, replace=False)
    ]
    choices = [
        ("|".join(f"u{u}" for u in random.choice(24, 2, replace=False)), f"m{n % 9}", pick(days))
        for n in range(40)
    ]
    frames = {
        "source": (rows, ["user", "item", "rating", "day", "plot"]),
        "choices": (choices, ["members", "item", "day"]),
        "items": ([(f"m{n}", f"g{n % 4}|h{n % 3}") for n in range(30)], ["item", "genre"]),
        "users": ([(f"u{n}", "FM"[n % 2]) for n in range(24)], ["user", "gender"]),
    }
    return {name: pl.DataFrame(*frame, orient="row") for name, frame in frames.items()}


@cache
def fitted(scorer, backwards=False):
    frames = {name: frame.reverse() if backwards else frame for name, frame in tables().items()}
    return eh.fit(eh.read(**frames, context=["day"], criteria=["plot"]), scorer)


def answers(model, strategy, order=1):
    return [
        [
            (pick.item, pytest.approx(pick.score, abs=2e-9) if order < 0 else pick.score)
            for pick in model.recommend(
                members[::order], context=context, strategy=strategy, k=4, seen="any", veto=VETO
            ).items
        ]
        for members, context in zip(GROUPS, CONTEXTS, strict=True)
    ]


@every_pair
@pytest.mark.parametrize(("threads", "cells"), [(1, 2**20), (2, 100)])
def test_one_group_or_many(scorer, strategy, threads, cells, monkeypatch):
    monkeypatch.setattr("evenhand.engine.chunks.CHUNK_CELLS", cells)
    model = fitted(scorer)
    data, cold = model.data, type(model.preferences).of(model.scorer)
    cold = replace(cold, shared=model.preferences.shared)
    preferences, rules, _ = resolve_settings(cold, strategy=strategy, k=4, seen="any", veto=VETO)
    groups = Groups.of(
        [data.users.find_all(members) for members in GROUPS],
        [data.contexts.encode(context) for context in CONTEXTS],
    )
    slates = run.select(preferences, Batch(groups), rules, threads)
    together = [
        [(data.items[i], pytest.approx(s, abs=1e-9)) for i, s in zip(*row, strict=True) if i >= 0]
        for row in zip(slates.items, slates.scores, strict=True)
    ]
    assert together == answers(model, strategy)


@every_pair
def test_member_and_row_order_change_nothing(scorer, strategy):
    expected = answers(fitted(scorer), strategy)
    assert answers(fitted(scorer, backwards=True), strategy) == expected
    if strategy not in ("round-robin", "periodic-fai"):
        assert answers(fitted(scorer), strategy, order=-1) == expected


@every_pair
def test_no_ineligible_or_repeated_item(scorer, strategy):
    feedback, model = tables()["source"], fitted(scorer)
    for members in GROUPS:
        seen = set(feedback.filter(pl.col("user").is_in(members))["item"])
        decision = model.recommend(members, strategy=strategy, k=40, seen="any", veto=VETO)
        items = [pick.item for pick in decision.items]
        assert len(items) == len(set(items))
        assert not set(items) & (seen | set(VETO))
        assert any("of the 40 items asked for" in notice for notice in decision.notices)


@pytest.mark.parametrize("scorer", SCORERS)
def test_save_and_load(scorer, tmp_path):
    fitted(scorer).save(tmp_path / "model")
    loaded = eh.load(tmp_path / "model")
    for strategy in ("balanced", "fargo", "profile"):
        assert answers(loaded, strategy) == answers(fitted(scorer), strategy)
    guest = {"guests": {"zed": {"m3": 5, "m4": 1}}}
    assert (
        loaded.recommend(["u1"], **guest).to_dict()
        == fitted(scorer).recommend(["u1"], **guest).to_dict()
    )


def test_a_full_memo_changes_no_answer(monkeypatch):
    model = fitted("ease")
    expected = answers(model, "fargo")
    for room in (0, 25):
        monkeypatch.setattr("evenhand.preferences.memo._ROW_BYTES", room * 9 * 30)
        assert answers(eh.fit(model.data, "ease"), "fargo") == expected


@pytest.mark.parametrize("strategy", [strategy.name for strategy in eh.STRATEGIES])
def test_only_the_ratios_of_weights_matter(strategy):
    def items(scale):
        weights = {"u4": 4 * scale, "u1": scale, "u9": 2 * scale}
        decision = fitted("ease").recommend(list(weights), strategy=strategy, weights=weights)
        return [pick.item for pick in decision.items]

    assert items(1e-12) == items(1)
