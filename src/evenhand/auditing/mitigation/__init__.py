"""Ways to close a gap, each tried on held-out data. Importing a method registers it."""

from evenhand.auditing.mitigation import calibrated, cp, fair_ratings
from evenhand.auditing.mitigation.base import MITIGATIONS, Method
from evenhand.auditing.mitigation.result import Mitigation, mitigate, tried
from evenhand.auditing.mitigation.weights import MemberWeights

__all__ = [
    "MITIGATIONS",
    "MemberWeights",
    "Method",
    "Mitigation",
    "calibrated",
    "cp",
    "fair_ratings",
    "mitigate",
    "tried",
]
