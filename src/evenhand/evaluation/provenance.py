"""What it takes to get the same figures again: the data, the settings and the versions."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.core.dataset import Dataset
from evenhand.evaluation.measurements import Measurements
from evenhand.evaluation.protocol import SET_BY_CASES

_FLAGS = {"strategies": "--strategy", "k": "-k", "limits": "--limit"}


def data_facts(data: Dataset) -> dict[str, Any]:
    return {
        "name": data.name,
        "users": len(data.members),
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
    strategies, scorers = (
        list(dict.fromkeys(each)) for each in zip(*evaluation.pairings.values(), strict=True)
    )
    fitted = runner.preferences.scorer.spec
    query = evaluation.query.to_dict()
    return {
        **{name: query[name] for name in query if name not in (*SET_BY_CASES, "strategy")},
        "strategies": strategies,
        "k": list(evaluation.ks),
        "groups": protocol.sampler and protocol.sampler.spec,
        "split": protocol.split,
        "ephemeral": protocol.ephemeral,
        "scorer": fitted if len(scorers) == 1 else scorers,
        "fill": runner.rules.fill and runner.rules.fill.spec,
        "seen": runner.rules.seen,
        "rounds": runner.rounds,
        "seed": int(evaluation.seed),
        **evaluation.goal.to_dict(),
    }


def command(evaluation: Measurements, options: Sequence[str]) -> str:
    """The command line that gives the same figures."""
    words, used = ["evenhand", "evaluate", evaluation.data.name, *options], settings(evaluation)
    if evaluation.protocol.split is None and "--test" not in options:
        words += ["--test", "TEST"]
    if evaluation.explainers:
        used["explainer"] = [score.explainer for score in evaluation.explainers.scores]
    used["ask"] = evaluation.asking and list(evaluation.asking.asked_for)
    words += ["--ephemeral"] * used.pop("ephemeral")
    for name, value in used.items():
        flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
        words += [word for entry in _entries(value) for word in (flag, entry)]
    return shlex.join(words)


def _entries(value: object) -> list[str]:
    """What follows each use of a flag that may repeat."""
    if not isinstance(value, dict):
        return [
            str(v) for v in (value if isinstance(value, list | tuple) else [value]) if v is not None
        ]
    return [
        f"{name}{':' if isinstance(own, list | tuple) else '='}{entry}"
        for name, own in value.items()
        for entry in _entries(own)
    ]


def _checksum(data: Dataset) -> str:
    """Of the ids, the feedback and the choices as they were read, whatever the files' format."""
    digest = hashlib.sha256(json.dumps([data.users.ids, data.items.ids]).encode())
    rows, groups = data.feedback, data.choices.groups
    columns = rows.user, rows.item, rows.value, rows.context, rows.time
    for column in (*columns, groups.offsets, groups.members, data.choices.item):
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()[:16]
