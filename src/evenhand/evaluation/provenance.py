"""What it takes to get the same figures again: the data, the settings and the versions."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.core.dataset import Dataset
from evenhand.evaluation.measurements import Measurements


def data_facts(data: Dataset) -> dict[str, Any]:
    return {
        "name": data.name,
        "users": len(data.users),
        "items": len(data.items),
        "feedback": len(data.feedback),
        "kind": data.kind,
        "choices": len(data.choices),
        "generated": data.generated,
        "checksum": _checksum(data),
    }


def settings(evaluation: Measurements) -> dict[str, Any]:
    """As they were used, with every default filled in."""
    protocol, runner = evaluation.protocol, evaluation.runner
    sampler, fill = protocol.sampler, runner.rules.fill
    return {
        "strategies": list(evaluation.strategies),
        "k": list(evaluation.ks),
        "groups": sampler and sampler.spec,
        "split": protocol.split,
        "ephemeral": protocol.ephemeral,
        "scorer": runner.preferences.scorer.spec,
        "fill": fill and fill.spec,
        "backoff": runner.preferences.backoff,
        "seen": runner.rules.seen,
        "rounds": runner.rounds,
        "seed": int(evaluation.seed),
        **vars(evaluation.goal),
    }


def command(evaluation: Measurements, options: Sequence[str]) -> str:
    words, used = ["evenhand", "evaluate", evaluation.data.name, *options], settings(evaluation)
    if evaluation.protocol.split is None and "--test" not in options:
        words += ["--test", "TEST"]
    words += [word for spec in used.pop("strategies") for word in ("--strategy", spec)]
    words += [word for k in used.pop("k") for word in ("-k", str(k))]
    for score in evaluation.explainers.scores if evaluation.explainers else ():
        words += ["--explainer", score.explainer]
    words += ["--ephemeral"] * used.pop("ephemeral")
    for name, value in used.items():
        words += [f"--{name.replace('_', '-')}", str(value)] * (value is not None)
    return shlex.join(words)


def _checksum(data: Dataset) -> str:
    """Of the ids, the feedback and the choices as they were read, whatever the files' format."""
    digest = hashlib.sha256(json.dumps([data.users.ids, data.items.ids]).encode())
    rows, groups = data.feedback, data.choices.groups
    columns = rows.user, rows.item, rows.value, rows.context, rows.time
    for column in (*columns, groups.offsets, groups.members, data.choices.item):
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()[:16]
