"""FARGO and the scores that it is built from (thesis 3.5 and 4.1.2)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.contexts import UNIVERSAL, Contexts
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.groups import Groups
from evenhand.core.options import option
from evenhand.core.panel import Panel
from evenhand.preferences.utilities import Preferences, by_context
from evenhand.strategies.aggregates import Average
from evenhand.strategies.base import STRATEGIES, ItemWise, Weighting
from evenhand.strategies.shortlist_proofs import ShortlistPlan
from evenhand.strategies.tolerance import Replay

_LARGEST_TOLERANCE = 100
_ESTIMATE = "auto"


@STRATEGIES.register
@dataclass(frozen=True)
class Influence(Average):
    """Rank by the mean, weighted by how often each member gets their way (Quintarelli 2016)."""

    name: ClassVar[str] = "influence"
    default_weights: ClassVar[Weighting] = "influence"
    prior: float = option(0.0, "Choices won, and as many lost, added to each member's record", 0)


@STRATEGIES.register
@dataclass(frozen=True)
class Consensus(ItemWise):
    """Rank items by how closely the members agree, whether they like them or not (eq. 4.1)."""

    name: ClassVar[str] = "consensus"
    guarantees: ClassVar[tuple[str, ...]] = ("anonymity",)
    default_weights: ClassVar[Weighting] = "none"
    heeds_liking: ClassVar[bool] = False
    variance: Literal["sample", "population"] = option(
        "sample", "Divide by n - 1, as the thesis's examples do, or by n, as its formula does"
    )

    def values(self, panel: Panel) -> Floats:
        return panel.consensus(self.variance == "sample", _exponents(panel))


@STRATEGIES.register
@dataclass(frozen=True)
class ConsensusAverage(Consensus):
    """Rank by the mean utility, discounted where the members disagree (eq. 4.2)."""

    name: ClassVar[str] = "consensus-average"
    default_weights: ClassVar[Weighting] = "equal"
    heeds_liking: ClassVar[bool] = True

    def values(self, panel: Panel) -> Floats:
        return panel.mean_by_consensus(self.variance == "sample", _exponents(panel))

    def screen(self, k: int) -> ShortlistPlan:
        # Consensus is at most 1, so no score is above the mean.
        return ShortlistPlan("mean", 18 * k + 50, never_negative=True)


@STRATEGIES.register
@dataclass(frozen=True)
class Fargo(ConsensusAverage, Influence):
    """Rank by the influence-weighted mean, discounted where the members disagree (eq. 3.14)."""

    name: ClassVar[str] = "fargo"
    default_weights: ClassVar[Weighting] = "influence"
    unweighted: ClassVar[str] = "consensus-average"
    tolerance: str | float | Mapping[str, float] = option(
        "1",
        "A factor on the consensus exponent: one number, by context as weekend:0.5|evening:2, or "
        "auto to estimate it for each context from the log of choices",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        written = self.tolerance
        if isinstance(written, Mapping):
            written = "|".join(f"{where}:{factor}" for where, factor in written.items())
        object.__setattr__(self, "tolerance", str(written))
        if self.tolerance != _ESTIMATE:
            self._factors()

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        if self.tolerance == "1":
            return panel
        contexts = preferences.data.contexts
        factors = np.ones(len(groups))
        if self.tolerance == _ESTIMATE:
            replay = partial(Replay.of, preferences, self.variance == "sample", self.prior)
            replayed = preferences.shared.get((self, preferences.backoff), replay)
            for context, places in by_context(groups.context):
                factors[places] = replayed.factor(contexts, context)
        else:
            for where, factor in self._factors():
                factors[contexts.covers(_context(where, contexts), groups.context)] *= factor
        return panel.with_signal(factors)

    def notices(self, panel: Panel) -> list[str]:
        if self.tolerance != _ESTIMATE or panel.signal is None:
            return []
        if (factor := panel.signal[0]) == 1:
            return ["The log of choices gives no reason to move the tolerance from 1 here."]
        return [f"The log of choices puts the tolerance at {factor:g} here."]

    def screen(self, k: int) -> ShortlistPlan:
        return ConsensusAverage.screen(self, k)

    def _factors(self) -> list[tuple[str, float]]:
        factors = []
        for part in str(self.tolerance).split("|"):
            where, _, written = part.rpartition(":")
            try:
                factor = float(written)
            except ValueError:
                factor = math.nan
            if not 0 <= factor <= _LARGEST_TOLERANCE:
                raise InputError(
                    f"The tolerance of fargo is auto, a number from 0 to {_LARGEST_TOLERANCE}, or "
                    f"such numbers by context as in weekend:0.5|evening:2, not {quoted(part)}."
                )
            factors.append((where.strip(), factor))
        return factors


def _exponents(panel: Panel) -> Floats:
    """Each group's size, times its tolerance."""
    return np.asarray(panel.sizes * (1.0 if panel.signal is None else panel.signal))


def _context(where: str, contexts: Contexts) -> int:
    """The context written as `day=weekend`, as `weekend` where that is clear, or as nothing."""
    if not where:
        return UNIVERSAL
    name, equals, value = where.rpartition("=")
    names = [name] if equals else [dim.name for dim in contexts.dimensions if dim.has(value)]
    if not names:
        near = did_you_mean(value, [known for dim in contexts.dimensions for known in dim.values])
        raise InputError(f"The tolerance names {quoted(value)}, which no context has.{near}")
    if len(names) > 1:
        raise InputError(
            f"The tolerance names {quoted(value)}, which {len(names)} of the data's contexts have. "
            "Write it with its context, as in tolerance=day=weekend:0.5."
        )
    return contexts.encode({names[0]: value})
