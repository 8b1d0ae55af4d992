"""The strategy that learns from the choice log how groups decide."""

from evenhand.strategies.learned.lesson import Lesson, Weights
from evenhand.strategies.learned.strategy import Learned

__all__ = ["Learned", "Lesson", "Weights"]
