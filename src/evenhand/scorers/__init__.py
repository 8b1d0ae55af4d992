"""Scorers: each person's utility for each item, in a context."""

from evenhand.scorers.als import Als
from evenhand.scorers.auto import Auto
from evenhand.scorers.base import SCORERS, Factors, Scorer, Situation, relative_to_best
from evenhand.scorers.content import Content
from evenhand.scorers.ease import Ease
from evenhand.scorers.efm import Efm
from evenhand.scorers.external import External
from evenhand.scorers.fair_mf import FairMf
from evenhand.scorers.given import Given
from evenhand.scorers.hybrid import Hybrid
from evenhand.scorers.item_knn import ItemKnn
from evenhand.scorers.popular import Popular
from evenhand.scorers.shares import Shares
from evenhand.scorers.svd import Svd
from evenhand.scorers.user_knn import UserKnn

__all__ = [
    "SCORERS",
    "Als",
    "Auto",
    "Content",
    "Ease",
    "Efm",
    "External",
    "Factors",
    "FairMf",
    "Given",
    "Hybrid",
    "ItemKnn",
    "Popular",
    "Scorer",
    "Shares",
    "Situation",
    "Svd",
    "UserKnn",
    "relative_to_best",
]
