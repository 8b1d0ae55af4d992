"""The contract of a measure."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from evenhand.core.arrays import Floats
from evenhand.core.options import Configured, Registry
from evenhand.metrics.outcome import Outcome


class Metric(Configured, ABC):
    """One value for each member or for each group; NaN where it has no meaning."""

    better: ClassVar[Literal["higher", "lower"]] = "higher"
    about: ClassVar[Literal["accuracy", "fairness", "diagnosis"]] = "fairness"
    coupled: ClassVar[bool] = False
    """Whether it judges lists by held-out data rather than by predicted utilities."""

    @abstractmethod
    def values(self, outcome: Outcome) -> Floats:
        """As long as the panel's seats, or as its groups."""

    def by_group(self, outcome: Outcome) -> Floats:
        """One value for each group: for a measure of members, their mean."""
        values = self.values(outcome)
        return values if len(values) == len(outcome.panel) else outcome.group_mean(values)

    def applies(self, outcome: Outcome) -> bool:
        """Whether the outcome carries what this measure reads."""
        return outcome.hits is not None or not self.coupled

    def ceiling(self, k: int) -> float:
        """No value is above this, or below 0."""
        return 1.0


METRICS: Registry[Metric] = Registry("measure")
