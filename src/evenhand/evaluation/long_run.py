"""Measures of many choices in a row, in the form in which single lists are measured."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.engine.request import Batch, Rules
from evenhand.evaluation.rounds import play
from evenhand.metrics import Metric, Outcome
from evenhand.preferences.utilities import Preferences


class LongRun(Metric):
    """A measure over all the rounds. `played` computes it, so it applies to no single list."""

    def applies(self, outcome: Outcome) -> bool:
        return False

    def values(self, outcome: Outcome) -> Floats:
        raise TypeError(f"{self.name} is a measure of rounds, not of one list.")


@dataclass(frozen=True)
class LongRunSatisfaction(LongRun):
    """Satisfaction averaged over the rounds and the members."""

    name, about = "long-run-satisfaction", "accuracy"


@dataclass(frozen=True)
class LongRunMinSatisfaction(LongRun):
    """The worst-off member's satisfaction, averaged over the rounds."""

    name = "long-run-min-satisfaction"


@dataclass(frozen=True)
class RoundMinSatisfaction(LongRun):
    """Each round's lowest satisfaction, averaged over the rounds."""

    name = "round-min-satisfaction"


@dataclass(frozen=True)
class WithoutLedger(LongRun):
    """The worst-off member's long-run satisfaction if nobody remembers who gave way."""

    name, about = "long-run-min-without-ledger", "diagnosis"


LONG_RUN = (
    LongRunSatisfaction(),
    LongRunMinSatisfaction(),
    RoundMinSatisfaction(),
    WithoutLedger(),
)


def played(
    preferences: Preferences,
    batch: Batch,
    rules: Rules,
    rounds: int,
    metrics: list[LongRun],
    threads: int | None,
) -> dict[str, Floats]:
    values = play(preferences, batch, rules, rounds, threads).measures()
    if WithoutLedger() in metrics:
        # Given weights take the ledger's place, and NaN ones leave the strategy's own.
        forgetful = replace(batch, weights=np.full(len(batch.groups.members), np.nan))
        measures = play(preferences, forgetful, rules, rounds, threads).measures()
        values[WithoutLedger.name] = measures[LongRunMinSatisfaction.name]
    return {metric.name: values[metric.name] for metric in metrics}
