"""Measures of a list. Importing a family registers its measures."""

# In the order in which tables show them.
from evenhand.metrics import accuracy, satisfaction, disparity, shares, calibration  # isort: skip
from evenhand.metrics.base import METRICS, Metric
from evenhand.metrics.outcome import Genres, Hits, Outcome

__all__ = [
    "METRICS",
    "Genres",
    "Hits",
    "Metric",
    "Outcome",
    "accuracy",
    "calibration",
    "disparity",
    "satisfaction",
    "shares",
]
