"""Why a list is what it is."""

from evenhand.explain.base import EXPLAINERS, Explainer, Finding
from evenhand.explain.contribution import Contribution
from evenhand.explain.efm import ForAndAgainst
from evenhand.explain.features import Features
from evenhand.explain.history import History
from evenhand.explain.lime import Lime
from evenhand.explain.lore import Lore
from evenhand.explain.rules import AssociationRules, GroupRules
from evenhand.explain.simple import Simple
from evenhand.explain.strategy import ByStrategy
from evenhand.explain.why_not import WhyNot

__all__ = [
    "EXPLAINERS",
    "AssociationRules",
    "ByStrategy",
    "Contribution",
    "Explainer",
    "Features",
    "Finding",
    "ForAndAgainst",
    "GroupRules",
    "History",
    "Lime",
    "Lore",
    "Simple",
    "WhyNot",
]
