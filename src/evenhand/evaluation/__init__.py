"""Compare strategies on held-out data, and say which to use."""

from evenhand.evaluation.comparison import evaluate, training_rows
from evenhand.evaluation.result import Evaluation

__all__ = ["Evaluation", "evaluate", "training_rows"]
