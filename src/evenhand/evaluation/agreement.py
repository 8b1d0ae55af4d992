"""Which fairness measure? How far the measures agree in ranking the strategies."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.compute.ranking import rounded
from evenhand.core.words import joined
from evenhand.evaluation.intervals import json_number
from evenhand.metrics import Metric

FEWEST_STRATEGIES = 3
ALIKE = 0.8
"""At this Kendall's tau, two measures order nine pairs of strategies in ten the same way."""


@dataclass(frozen=True, eq=False)
class Agreement:
    k: int
    measures: tuple[str, ...]
    """The fairness measures that tell any strategies apart, like ones side by side."""
    tau: Floats
    """Kendall's tau-b between each two, after turning every measure so that higher is fairer."""
    redundant: tuple[tuple[str, ...], ...]
    """Sets of measures of which every two rank the strategies alike."""
    coupled: float
    """The same tau between held-out nDCG and predicted nDCG."""

    @property
    def sentences(self) -> list[str]:
        said = [
            f"{joined(names)} rank the strategies alike, so one of them is enough."
            for names in self.redundant
        ]
        if len(self.measures) < 2:
            said = ["Fewer than two fairness measures tell these strategies apart."]
        said = said or ["No two fairness measures rank the strategies alike, so none is redundant."]
        if len(self.measures) > 1 and (least := self.tau.min()) < 0:
            one, other = np.unravel_index(self.tau.argmin(), self.tau.shape)
            said.append(
                f"{self.measures[one]} and {self.measures[other]} pull in opposite directions "
                f"(Kendall's tau {least:.2f}), so the choice of measure matters."
            )
        if not math.isnan(self.coupled):
            how = "much alike" if self.coupled >= ALIKE else "differently"
            said.append(
                f"Held-out data and predicted utilities rank the strategies' accuracy {how} "
                f"(tau {self.coupled:.2f})."
            )
        return said

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": " ".join(self.sentences),
            "k": self.k,
            "measures": list(self.measures),
            "tau": [[json_number(value) for value in row] for row in self.tau],
            "redundant": [list(names) for names in self.redundant],
            "coupled_decoupled_tau": json_number(self.coupled),
        }


def agreement(means: Mapping[str, Floats], metrics: Mapping[str, Metric], k: int) -> Agreement:
    """From each measure's mean for each strategy."""
    turned = {
        name: values if metrics[name].better == "higher" else -values
        for name, values in means.items()
        if np.ptp(rounded(values)) > 0
    }
    names = [name for name in turned if metrics[name].about == "fairness"]
    tau = {(a, b): kendall(turned[a], turned[b]) for a in names for b in names}
    # Complete linkage: join the two closest sets until all are one, which also orders the map.
    sets: list[tuple[str, ...]] = [(name,) for name in names]
    redundant: list[tuple[str, ...]] = []
    while len(sets) > 1:
        pairs = [(one, other) for place, one in enumerate(sets) for other in sets[place + 1 :]]
        links = [min(tau[a, b] for a in one for b in other) for one, other in pairs]
        one, other = pairs[int(np.argmax(links))]
        sets = [one + other if each == one else each for each in sets if each != other]
        if max(links) >= ALIKE - 1e-9:
            redundant = [each for each in sets if len(each) > 1]
    order = sets[0] if sets else ()
    both = "ndcg" in turned and "predicted-ndcg" in turned
    return Agreement(
        k,
        order,
        np.array([[tau[a, b] for b in order] for a in order]),
        tuple(redundant),
        kendall(turned["ndcg"], turned["predicted-ndcg"]) if both else math.nan,
    )


def kendall(one: Floats, other: Floats) -> float:
    """Tau-b, with rounding noise counted as a tie. SciPy's costs a second to import."""
    a, b = (np.sign(np.subtract.outer(keys, keys)) for keys in map(rounded, (one, other)))
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum()))
