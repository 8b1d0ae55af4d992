"""What is remembered, in memory or as machine code on disk, never changes an answer."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import evenhand as eh
from evenhand.preferences import memo
from tests.engine.test_conformance import CONTEXTS, SCORERS, fitted

ANSWER = """
import json, sys
from numba.core import event
import evenhand as eh

with event.install_recorder("numba:compile") as compiled:
    model = eh.load(sys.argv[1])
    asked = {"guests": {"zed": {"m3": 5}}, "context": {"day": "saturday"}}
    lists = [model.recommend(["u1", "u2"], strategy=s, **asked).items for s in sys.argv[2:]]
print(json.dumps([len(compiled.buffer), [[(p.item, p.score) for p in one] for one in lists]]))
"""


@pytest.mark.parametrize("rows", [0, 30, 10_000])
def test_threads_that_fill_the_memos_together_get_their_own_answers(rows, monkeypatch):
    model, random = fitted("ease"), np.random.default_rng(0)
    questions = [
        {
            "members": [f"u{user}" for user in random.choice(24, 3, replace=False)],
            "context": CONTEXTS[n % 5],
            "strategy": ("fargo", "balanced")[n % 2],
            "fill": (None, "similar", "constant:scope=all")[n % 3],
            "guests": {"zed": {f"m{n % 30}": 5}} if n % 7 == 0 else None,
        }
        for n in range(90)
    ]

    def answer(model, question):
        return [(pick.item, pick.score) for pick in model.recommend(**question).items]

    expected = [answer(model, question) for question in questions]
    monkeypatch.setattr(memo, "_ROW_BYTES", 9 * len(model.data.items) * rows)
    cold = replace(model, preferences=type(model.preferences).of(model.scorer))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(lambda question: answer(cold, question), questions)) == expected
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.slow
@pytest.mark.parametrize("scorer", SCORERS)
def test_a_new_process_answers_from_cached_kernels_alone(scorer, tmp_path):
    """Cached kernels load without the compiler's set-up, which any compiling would do for them."""
    fitted(scorer).save(tmp_path / "model")
    strategies = [strategy.name for strategy in eh.STRATEGIES] if scorer == "ease" else ["balanced"]
    command = [sys.executable, "-c", ANSWER, tmp_path / "model", *strategies]
    (_, first), (compiled, second) = (json.loads(subprocess.check_output(command)) for _ in "12")
    assert compiled == 0
    assert second == first
