"""What an audit measures, and what it finds for one measure and one segment."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from evenhand.evaluation.intervals import json_number

Verdict: TypeAlias = Literal["disparity", "within-chance", "too-few"]
Family: TypeAlias = Literal["ratings", "ranking", "groups", "providers"]

FEWEST = {"users": 10, "items": 5}
"""With fewer than this on either side of a comparison, there is no verdict."""


@dataclass(frozen=True)
class AuditMeasure:
    family: Family
    words: str
    folded: bool = False
    """Whether it is a size, never below 0. Any other is the segment's figure minus the others'."""
    better: Literal["higher", "lower"] | None = None


MEASURES = {
    "value": AuditMeasure("ratings", "item-by-item gap in signed error", folded=True),
    "absolute": AuditMeasure("ratings", "item-by-item gap in size of error", folded=True),
    "under": AuditMeasure("ratings", "item-by-item gap in underestimation", folded=True),
    "over": AuditMeasure("ratings", "item-by-item gap in overestimation", folded=True),
    "non-parity": AuditMeasure("ratings", "gap in mean predicted rating", folded=True),
    "mean-error": AuditMeasure("ratings", "mean of prediction minus rating"),
    "mae": AuditMeasure("ratings", "mean absolute error", better="lower"),
    "ndcg": AuditMeasure("ranking", "nDCG on personal lists", better="higher"),
    "recall": AuditMeasure("ranking", "recall on personal lists", better="higher"),
    "miscalibration": AuditMeasure("ranking", "genre miscalibration", better="lower"),
    "minority-satisfaction": AuditMeasure(
        "groups", "satisfaction when outnumbered in a group", better="higher"
    ),
    "minority-ndcg": AuditMeasure("groups", "nDCG when outnumbered in a group", better="higher"),
    "group-parity": AuditMeasure("groups", "unevenness of the group's prediction", folded=True),
    "exposure-share": AuditMeasure(
        "providers", "share of exposure against the catalogue", better="higher"
    ),
    "exposure-relevance": AuditMeasure(
        "providers", "share of exposure against likes", better="higher"
    ),
}


@dataclass(frozen=True)
class AuditFinding:
    """NaN stands for a figure that could not be had, and is null in JSON."""

    attribute: str
    measure: str
    segment: str
    value: float
    low: float
    high: float
    chance: tuple[float, float]
    """The middle 95% of the values with labels shuffled."""
    p: float
    """Corrected for every finding of the audit."""
    verdict: Verdict
    own: float
    """The segment's figure, where the value is a difference of two."""
    others: float
    compared: tuple[int, int]
    """How many people, or items, the segment and the others bring to this measure."""

    @property
    def could_hide(self) -> float:
        """The largest gap that the interval allows."""
        return max(abs(self.low), abs(self.high))

    @property
    def worse(self) -> bool | None:
        """Whether the segment is the one served worse, where a measure has a direction."""
        better = MEASURES[self.measure].better
        if better is None or self.verdict == "too-few":
            return None
        return self.value < 0 if better == "higher" else self.value > 0

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "segment": self.segment,
            **{name: json_number(getattr(self, name)) for name in ("value", "low", "high")},
            "chance": [json_number(end) for end in self.chance],
            "p": json_number(self.p),
            "verdict": self.verdict,
            **{name: json_number(getattr(self, name)) for name in ("could_hide", "own", "others")},
            "worse": self.worse,
            "compared": list(self.compared),
            "attribute": self.attribute,
        }
