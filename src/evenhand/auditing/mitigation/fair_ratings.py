"""The scorer fair-mf with a penalty, against the same model without one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from evenhand.auditing.minorities import group_means
from evenhand.auditing.mitigation.base import (
    MITIGATIONS,
    Change,
    Method,
    MitigationTrial,
    candidates,
)
from evenhand.auditing.mitigation.tilt import mean_of
from evenhand.auditing.predicting import Predictor
from evenhand.auditing.setup import AuditSetup
from evenhand.core.errors import InputError, setting
from evenhand.core.options import option
from evenhand.core.segments import Segments
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.fair_mf import FairMf


@MITIGATIONS.register
@dataclass(frozen=True)
class FairRatings(Method):
    """Train a rating model under one of Yao and Huang's penalties."""

    name: ClassVar[str] = "fair-mf"

    penalty: Literal["value", "absolute", "under", "over", "non-parity"] = option(
        "value", "The measure of unfairness that training reduces"
    )
    strength: float = option(FairMf.strength, "The weight of that measure in the loss", 0, 1000)
    segment: str = option("", "The segment to set against the others. Default: the smallest")

    def trial(self, setup: AuditSetup, divisions: Mapping[str, Segments]) -> MitigationTrial:
        if setup.train.kind != "rating":
            raise InputError(
                f"The mitigation fair-mf needs ratings, which {setup.data.name} lacks. "
                "Try weights or cp."
            )
        by, divided = self.only(divisions, "users")
        name = min(candidates(divided, self.segment), key=divided.counts().__getitem__)
        fair = FairMf(by=by, segment=name, penalty=self.penalty, strength=self.strength)

        def measured(scorer: FairMf) -> dict[str, float]:
            fitted = scorer.fit(setup.train, setup.seed)
            rows = Predictor(setup, fitted).held_out()
            figures: dict[str, float] = {}
            if not len(rows.user):
                raise InputError(
                    f"No held-out rating is left to judge by. Use {setting('split', 'random')}."
                )
            for statistic in (each.among(divided.known) for each in rows.statistics()):
                values = statistic.draw(1.0 * divided.classes[name][statistic.units, None])[0, :, 0]
                figures |= dict(zip(statistic.measures, values.tolist(), strict=True))
            del figures["mean-error"], figures["mae"]
            figures["rmse"] = float(np.sqrt(np.mean((rows.prediction - rows.rating) ** 2)))
            ndcg = replace(setup, preferences=Preferences.of(fitted)).together.members["ndcg"]
            return figures | {"ndcg": mean_of(group_means(setup.groups, ndcg))}

        before, after = measured(replace(fair, penalty="none")), measured(fair)
        audited = mean_of(group_means(setup.groups, setup.together.members["ndcg"]))
        return MitigationTrial(
            f"{fair.spec} is set against the same model without the penalty, on held-out ratings. "
            f"The groups' nDCG with {setup.preferences.scorer.spec} is {audited:.3f}.",
            [
                Change(m, before[m], after[m])
                for m in sorted(before, key=lambda m: m != self.penalty)
            ],
            scorer=fair,
        )
