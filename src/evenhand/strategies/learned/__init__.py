"""The strategy that learns from the choice log how groups decide."""

from evenhand.strategies.learned.strategy import Learned
from evenhand.strategies.learned.weights import LearnedWeights, Weights

__all__ = ["Learned", "LearnedWeights", "Weights"]
