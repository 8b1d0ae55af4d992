"""A sparse linear model of the group's scores near the item (after Nóbrega and Marinho 2019)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.options import option
from evenhand.engine.case import Case
from evenhand.explain.base import EXPLAINERS, Finding, number
from evenhand.explain.catalogue import FromFeatures, group_scores, group_top


@EXPLAINERS.register
@dataclass(frozen=True)
class Lime(FromFeatures):
    """The item's features that raise the group's score most among items like it."""

    name: ClassVar[str] = "lime"
    speaks_of_group: ClassVar[bool] = True
    length: int = option(3, "The most features in the linear model", 1, 20)
    samples: int = option(1000, "How many items to draw, by popularity", 10, 10_000)
    width: float = option(0.5, "The kernel's width in cosine distance, which is at most 1", 0.05)
    fit: float = option(0.05, "The least weighted R² that counts as agreeing", 0, 1)

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        catalogue, scores, top = self.catalogue(case), group_scores(case), group_top(case)
        if not top[item]:
            return Finding(withheld="not-top")
        if not len(own := catalogue.of_item(item)):
            return Finding(withheld="no-features")
        drawn = case.panel.once(("lime", self.samples, seed), lambda: self._drawn(case, seed))
        drawn = drawn[(drawn != item) & np.isfinite(scores[drawn])]
        if len(drawn) <= self.length + 1:
            return Finding(withheld="no-rule")
        present, wanted = catalogue.table(drawn, own), scores[drawn]
        cosines = present.sum(axis=1) / np.sqrt(len(own) * np.maximum(catalogue.sizes[drawn], 1))
        weights = np.exp(-(((1 - cosines) / self.width) ** 2))
        chosen, slopes, intercept, r2 = sparse_fit(present, wanted, weights, self.length)
        predicted = intercept + slopes.sum()
        if r2 < self.fit or not (slopes > 0).any() or predicted < scores[top].min():
            return Finding(withheld="disagrees")
        evidence = {
            "features": [
                catalogue.told(own[chosen[place]]) | {"weight": number(slopes[place])}
                for place in np.argsort(-slopes.round(9), kind="stable")
            ],
            "intercept": number(intercept),
            "predicted": number(predicted),
            "score": number(scores[item]),
            "r2": number(r2),
            "items": len(drawn),
        }
        keys = tuple(map(catalogue.key, own[chosen]))
        return Finding(evidence, length=len(keys), features=keys)

    def _drawn(self, case: Case, seed: int) -> Ints:
        popularity = np.bincount(case.data.feedback.item, minlength=len(case.data.items)) + 1.0
        size, random = min(self.samples, len(popularity)), np.random.default_rng(seed)
        drawn = random.choice(len(popularity), size, replace=False, p=popularity / popularity.sum())
        return np.sort(drawn)


def sparse_fit(
    columns: Floats, wanted: Floats, weights: Floats, most: int
) -> tuple[Ints, Floats, float, float]:
    """Forward selection by weighted least squares: the columns, slopes, intercept and R²."""
    root = np.sqrt(weights / weights.sum())
    means, mean = root**2 @ columns, float(root**2 @ wanted)
    centred, target = (columns - means) * root[:, None], (wanted - mean) * root
    left, residual, total = centred.copy(), target.copy(), float(target @ target)
    chosen: list[int] = []
    while len(chosen) < most and total > 1e-18:
        norms = (left**2).sum(axis=0)
        gains = np.where(norms > 1e-12, (residual @ left) ** 2 / np.maximum(norms, 1e-12), 0)
        gains = (gains / total).round(9)
        if gains.max() < 1e-3:
            break
        chosen.append(int(gains.argmax()))
        direction = left[:, chosen[-1]] / np.sqrt(norms[chosen[-1]])
        left -= np.outer(direction, direction @ left)
        residual -= direction * (direction @ residual)
    slopes = np.linalg.lstsq(centred[:, chosen], target)[0]
    r2 = 1 - float(residual @ residual) / total if chosen else 0.0
    return np.array(chosen, dtype=np.int64), slopes, mean - float(means[chosen] @ slopes), r2
