"""The shortest conjunction of an item's own features that predicts the group's top quarter.

The rule is found on one half of the catalogue and checked, once, on the other. The item itself is
in neither.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from evenhand.core.compute.ranking import rounded
from evenhand.core.options import option
from evenhand.engine.case import Case
from evenhand.explain.base import EXPLAINERS, Finding, number
from evenhand.explain.catalogue import (
    TAGS,
    FeatureTable,
    FromFeatures,
    best,
    group_scores,
    group_top,
)
from evenhand.explain.conjunctions import Conjunction, bits, by_length

_FEWEST_HITS = 2
_FEWEST_CHECKS = 3
_MOST_COMBINED = 24


class _Grades(NamedTuple):
    """The group's top tenth, quarter and half of the catalogue, as bits."""

    tenth: int
    quarter: int
    half: int

    @classmethod
    def of(cls, case: Case) -> "_Grades":
        keys = rounded(group_scores(case))
        tenth, half = (bits(best(keys, len(keys) // parts)) for parts in (10, 2))
        return cls(tenth, bits(group_top(case)), half)

    def promise(self, rule: Conjunction, size: int) -> float:
        """The precision to expect on other items.

        Few items stand behind a rule, so near misses and clear hits count too, and two items at
        chance are added: three of three is not certainty.
        """
        graded = (rule.rows & self.tenth).bit_count() + (rule.rows & self.half).bit_count()
        return ((rule.hits + graded) / 3 + 0.5) / (size + 2)


@EXPLAINERS.register
@dataclass(frozen=True)
class Features(FromFeatures):
    """Up to three of the item's features that mark out what the group ranks high."""

    name: ClassVar[str] = "features"
    speaks_of_group: ClassVar[bool] = True
    length: int = option(3, "The most features in a rule", 1, 3)
    target: float = option(0.9, "A rule that promises this precision is not made longer", 0, 1)
    floor: float = option(0.5, "A rule less precise than this, on either half, is withheld", 0, 1)

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        catalogue, top = self.catalogue(case), group_top(case)
        if not top[item]:
            return Finding(withheld="not-top")
        own = {feature: catalogue.holders(feature) for feature in catalogue.of_item(item).tolist()}
        if not own:
            return Finding(withheld="no-features")
        grades = case.panel.once("grades", lambda: _Grades.of(case))
        half = searched_half(len(top), seed)
        others = {feature: rows & ~(1 << item) for feature, rows in own.items()}
        if (rule := self._search(others, half, grades, catalogue)) is None:
            return Finding(withheld="no-rule")
        checked = rule.rows & ~half
        hits, tried = (checked & grades.quarter).bit_count(), checked.bit_count()
        if (precision := hits / tried) < self.floor:
            return Finding(withheld="unconfirmed", precision=precision)
        evidence = {
            "features": [catalogue.told(feature) for feature in rule.terms],
            "found": {"items": (rule.rows & half).bit_count(), "top": rule.hits},
            "held_out": {"items": tried, "top": hits},
            "precision": number(precision),
            "chance": number(grades.quarter.bit_count() / len(top)),
            "members": len(case.names),
        }
        keys = tuple(map(catalogue.key, rule.terms))
        return Finding(evidence, length=len(keys), features=keys, precision=precision)

    def _search(
        self, own: dict[int, int], half: int, grades: _Grades, catalogue: FeatureTable
    ) -> Conjunction | None:
        """Of the other half it sees how many items a rule covers, and never how they rank."""
        found: list[tuple[float, Conjunction]] = []
        seen = _Grades(*(grade & half for grade in grades))
        for level in by_length(own, seen.quarter, _FEWEST_HITS, self.length, _MOST_COMBINED):
            rated = [
                (seen.promise(rule, size), rule)
                for rule in level
                if rule.hits >= self.floor * (size := (rule.rows & half).bit_count())
                and rule.rows.bit_count() - size >= _FEWEST_CHECKS
            ]
            # Attributes are curated and tags are not, so attributes are said where they suffice.
            if enough := [
                (sum(catalogue.names[f][0] == TAGS for f in rule.terms), -promise, rule)
                for promise, rule in rated
                if promise >= self.target
            ]:
                return min(enough)[-1]
            found += rated
        promise, nearest = max(found, key=lambda pair: pair[0], default=(0.0, None))
        return nearest if promise > self.floor else None


@lru_cache(16)
def searched_half(items: int, seed: int) -> int:
    return bits(np.random.default_rng(seed).permutation(items) < items // 2)
